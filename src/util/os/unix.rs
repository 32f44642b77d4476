//! Linux and macOS.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// The endings that a program may have without their being named.
pub const PROGRAM_ENDINGS: &[&str] = &[];
pub const NOWHERE: &str = "/dev/null";

/// Opens as 0600 if new, and without waiting on a named pipe left where a file should be.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600).custom_flags(libc::O_NONBLOCK);
    options
}

pub fn private_folder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.recursive(true).mode(0o700);
    builder
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Best effort: it matters under `sudo`, which is also the only place where it is allowed.
pub fn keep_owner(file: &File, old: &Metadata) {
    let _ = std::os::unix::fs::fchown(file, Some(old.uid()), Some(old.gid()));
}

/// The mode counts too, although the superuser could ignore it and a rename would get around it.
pub fn forbids_writing(path: &Path, metadata: &Metadata) -> bool {
    let path = std::ffi::CString::new(path.as_os_str().as_encoded_bytes());
    // SAFETY: the pointer is to a live string that ends in NUL.
    let may_write = path.is_ok_and(|path| unsafe { libc::access(path.as_ptr(), libc::W_OK) == 0 });
    metadata.permissions().readonly() || !may_write
}

/// When the file or its entry last changed. Unlike the time of its content, no program can set it.
pub fn changed_at(metadata: &Metadata) -> i64 {
    metadata.ctime().saturating_mul(1_000_000_000).saturating_add(metadata.ctime_nsec())
}

pub fn is_own(metadata: &Metadata) -> bool {
    // SAFETY: `geteuid` takes nothing, and cannot fail.
    metadata.uid() == unsafe { libc::geteuid() }
}

pub fn variable_name(name: &str) -> String {
    name.into()
}

/// Standard input, whose reads give up after a time.
pub struct PatientStdin(Duration);

impl PatientStdin {
    pub fn new(patience: Duration) -> Self {
        Self(patience)
    }
}

impl Read for PatientStdin {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let mut stdin = libc::pollfd { fd: 0, events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer is to one live `pollfd`, and the count says one.
        let is_ready = unsafe { libc::poll(&raw mut stdin, 1, self.0.as_millis() as i32) != 0 };
        if is_ready { io::stdin().read(into) } else { Err(io::ErrorKind::TimedOut.into()) }
    }
}

/// Makes a write past `ulimit -f` an error, rather than a signal that kills the process.
pub fn survive_file_size_limit() {
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

pub fn command_for(program: &Path) -> Command {
    Command::new(program)
}

pub fn lead_a_group(command: &mut Command) {
    command.process_group(0);
}

/// Kills a child's group if we die before this is dropped. A host may end a hook with SIGKILL,
/// which no handler sees, so a small shell waits for its pipe from us to close.
pub struct Tether {
    group: u32,
    watcher: Option<Child>,
}

impl Tether {
    pub fn to_group_of(child: &Child) -> Self {
        let mut watcher = Command::new("/bin/sh");
        watcher.args(["-c", r#"read -r _; kill -s KILL -- "-$0""#, &child.id().to_string()]);
        watcher.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Self { group: child.id(), watcher: watcher.env_clear().process_group(0).spawn().ok() }
    }

    /// Only before the child has been waited for, so that its id cannot have been reused.
    pub fn kill_group(&self) {
        // SAFETY: `kill` takes no pointers.
        unsafe { libc::kill(-self.group.cast_signed(), libc::SIGKILL) };
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        if let Some(watcher) = &mut self.watcher {
            let _ = watcher.kill().and_then(|()| watcher.wait());
        }
    }
}
