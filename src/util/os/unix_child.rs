//! What stands between a person's terminal and a program that we run for them, on Linux and macOS.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};

use rustix_openpty::rustix::termios::{self, OutputModes};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use signal_hook::iterator::{Handle, SignalsInfo};

/// For each of the program's output streams: where we read it, and where it is to go. Its input,
/// and the terminal that controls it, stay the real ones.
pub struct Taps(pub Vec<(File, File)>);

impl Taps {
    pub fn of(command: &mut Command) -> io::Result<Self> {
        let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let stderr = File::from(io::stderr().as_fd().try_clone_to_owned()?);
        let identity = |file: &File| file.metadata().map(|it| (it.dev(), it.ino())).ok();
        let (reader, writer) = channel_like(&stdout)?;
        command.stdout(writer.try_clone()?);
        // Through one channel, the two keep their order.
        if identity(&stdout) == identity(&stderr) {
            command.stderr(writer);
            return Ok(Self(vec![(reader, stdout)]));
        }
        let (errors_reader, errors_writer) = channel_like(&stderr)?;
        command.stderr(errors_writer);
        Ok(Self(vec![(reader, stdout), (errors_reader, stderr)]))
    }
}

/// A terminal for a terminal, and else a pipe.
fn channel_like(real: &File) -> io::Result<(File, OwnedFd)> {
    if !real.is_terminal() {
        let (reader, writer) = io::pipe()?;
        return Ok((OwnedFd::from(reader).into(), writer.into()));
    }
    let mut modes = termios::tcgetattr(real)?;
    // The real terminal turns the line ends.
    modes.output_modes.remove(OutputModes::OPOST);
    let pair = rustix_openpty::openpty(Some(&modes), Some(&termios::tcgetwinsize(real)?))?;
    Ok((pair.controller.into(), pair.user))
}

/// We must outlast a signal that ends the program, to end as it did.
pub struct Signals {
    caught: SignalsInfo<WithRawSiginfo>,
    terminals: Vec<(File, File)>,
}

pub struct Forwarding(Handle);

impl Signals {
    pub fn catch(taps: &Taps) -> io::Result<Self> {
        let terminals = taps.0.iter().filter(|(_, real)| real.is_terminal());
        let terminals = terminals.map(|(own, real)| Ok((own.try_clone()?, real.try_clone()?)));
        // Under `nohup`, the program must go on ignoring what we were told to ignore.
        let wanted = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH].into_iter();
        let caught = SignalsInfo::new(wanted.filter(|signal| !is_ignored(*signal)))?;
        Ok(Self { caught, terminals: terminals.collect::<io::Result<_>>()? })
    }

    pub fn forward_to(mut self, child: &Child) -> Forwarding {
        let (handle, child) = (self.caught.handle(), child.id().cast_signed());
        std::thread::spawn(move || {
            for signal in &mut self.caught {
                for (own, real) in &self.terminals {
                    let _ =
                        termios::tcgetwinsize(real).map(|size| termios::tcsetwinsize(own, size));
                }
                // SAFETY: the kernel has filled in the record, and `kill` takes no pointers.
                unsafe {
                    // What the terminal sends, such as Ctrl-C, has reached the program too.
                    if signal.si_pid() != 0 || matches!(signal.si_signo, SIGWINCH | SIGHUP) {
                        libc::kill(child, signal.si_signo);
                    }
                }
            }
        });
        Forwarding(handle)
    }
}

impl Drop for Forwarding {
    fn drop(&mut self) {
        self.0.close();
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// By the same signal, if one ended the program, so that a shell's loop stops at Ctrl-C.
pub fn end_as(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    std::process::exit(status.code().unwrap_or(128 + status.signal().unwrap_or(0)))
}
