//! Windows. Files have no modes: they take the permissions of the user's profile.

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, Read};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::ptr;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

pub const PROGRAM_ENDINGS: &[&str] = &[".exe", ".cmd", ".bat"];
pub const NOWHERE: &str = "NUL";
const STDIN_CHUNK_BYTES: usize = 64 * 1024;

/// What runs a script with this extension, as Windows reads no `#!` line.
const INTERPRETERS: [(&str, &[&str]); 5] = [
    ("py", &["python3"]),
    ("js", &["node"]),
    ("mjs", &["node"]),
    ("sh", &["sh"]),
    ("ps1", &["powershell", "-NoProfile", "-ExecutionPolicy", "Bypass", "-File"]),
];

pub fn private_file() -> OpenOptions {
    OpenOptions::new()
}

pub fn private_folder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.recursive(true);
    builder
}

#[expect(clippy::unnecessary_wraps, reason = "it can fail on Unix")]
pub fn set_mode(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}

pub fn keep_owner(_: &File, _: &Metadata) {}

/// On a folder, the read-only mark says only that Explorer shows it in a special way.
pub fn forbids_writing(_: &Path, metadata: &Metadata) -> bool {
    metadata.is_file() && metadata.permissions().readonly()
}

/// When the file's content last changed, as Windows keeps no other such time.
pub fn changed_at(metadata: &Metadata) -> i64 {
    super::modified_at(metadata)
}

pub fn is_own(_: &Metadata) -> bool {
    true
}

/// The names of variables ignore case, and the path is usually spelled `Path`.
pub fn variable_name(name: &str) -> String {
    name.to_ascii_uppercase()
}

/// Standard input, whose reads give up after a time. A pipe cannot be waited on, so a thread
/// reads it.
pub struct PatientStdin {
    patience: Duration,
    chunks: Receiver<Vec<u8>>,
    chunk: io::Cursor<Vec<u8>>,
}

impl PatientStdin {
    pub fn new(patience: Duration) -> Self {
        let (sender, chunks) = mpsc::sync_channel(1);
        std::thread::spawn(move || {
            let mut buffer = vec![0; STDIN_CHUNK_BYTES];
            while let Ok(count @ 1..) = io::stdin().read(&mut buffer) {
                let Ok(()) = sender.send(buffer[..count].to_vec()) else { return };
            }
        });
        Self { patience, chunks, chunk: io::Cursor::default() }
    }
}

impl Read for PatientStdin {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if let count @ 1.. = self.chunk.read(into)? {
            return Ok(count);
        }
        match self.chunks.recv_timeout(self.patience) {
            Ok(chunk) => self.chunk = io::Cursor::new(chunk),
            Err(RecvTimeoutError::Timeout) => return Err(io::ErrorKind::TimedOut.into()),
            Err(RecvTimeoutError::Disconnected) => return Ok(0),
        }
        self.chunk.read(into)
    }
}

pub fn survive_file_size_limit() {}

/// The command that runs this program or script.
pub fn command_for(program: &Path) -> Command {
    let extension = program.extension().unwrap_or_default();
    let interpreter = INTERPRETERS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known));
    let Some((_, [interpreter, flags @ ..])) = interpreter else {
        return Command::new(on_path(program));
    };
    let mut command = Command::new(on_path(interpreter.as_ref()));
    command.args(flags).arg(program);
    command
}

/// `Command` finds only an `.exe`, and npm installs its programs as `.cmd`. Python's own installer
/// makes no `python3`: that name opens the Store.
fn on_path(program: &Path) -> PathBuf {
    let is_python = program == Path::new("python3");
    let names = if is_python { vec![Path::new("py"), Path::new("python")] } else { vec![program] };
    names.iter().find_map(|name| which::which_global(name).ok()).unwrap_or_else(|| program.into())
}

pub fn lead_a_group(command: &mut Command) {
    command.creation_flags(CREATE_NO_WINDOW);
    // Otherwise a child that outlives us would keep the host's pipes open.
    let streams =
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()];
    for stream in streams {
        // SAFETY: a handle that is not valid only makes the call fail.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// Kills a child and its own children if we die before this is dropped. They are in a job, which
/// the system ends as its last handle closes.
pub struct Tether(Option<OwnedHandle>);

impl Tether {
    pub fn to_group_of(child: &Child) -> Self {
        // SAFETY: both pointers may be null.
        let job = unsafe { CreateJobObjectW(ptr::null(), ptr::null()) };
        if job.is_null() {
            return Self(None);
        }
        // SAFETY: the job's handle is new and ours alone, and the child's is open.
        let job = unsafe {
            AssignProcessToJobObject(job, child.as_raw_handle());
            OwnedHandle::from_raw_handle(job)
        };
        set_limits(&job, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
        Self(Some(job))
    }

    pub fn kill_group(&self) {
        if let Some(job) = &self.0 {
            // SAFETY: the handle is open.
            unsafe { TerminateJobObject(job.as_raw_handle(), 1) };
        }
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        if let Some(job) = &self.0 {
            set_limits(job, 0);
        }
    }
}

fn set_limits(job: &OwnedHandle, flags: u32) {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = flags;
    // SAFETY: the pointer is to a live struct of the class and the size that are named.
    unsafe {
        SetInformationJobObject(
            job.as_raw_handle(),
            JobObjectExtendedLimitInformation,
            (&raw const limits).cast(),
            size_of_val(&limits) as u32,
        )
    };
}
