//! What stands between a person's console and a program that we run for them, on Windows.

use std::io::{self, IsTerminal, PipeReader, Write};
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;

/// For each of the program's output streams that we read: where, and where it is to go. A console
/// is left to the program, which is then judged by its exit code alone.
pub struct Taps(pub Vec<(PipeReader, Box<dyn Write + Send>)>);

impl Taps {
    pub fn of(command: &mut Command) -> io::Result<Self> {
        let mut taps = Self(Vec::new());
        if !io::stdout().is_terminal() {
            let (reader, writer) = io::pipe()?;
            command.stdout(writer);
            taps.0.push((reader, Box::new(io::stdout())));
        }
        if !io::stderr().is_terminal() {
            let (reader, writer) = io::pipe()?;
            command.stderr(writer);
            taps.0.push((reader, Box::new(io::stderr())));
        }
        Ok(taps)
    }
}

/// We must outlast Ctrl-C, to end as the program did. The console sends it to both.
pub struct Signals;

impl Signals {
    pub fn catch(_: &Taps) -> io::Result<Self> {
        signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default()).map(|_| Self)
    }

    pub fn forward_to(self, _: &Child) -> Self {
        self
    }
}

pub fn end_as(status: ExitStatus) -> ! {
    std::process::exit(status.code().unwrap_or(1))
}
