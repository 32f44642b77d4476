//! Runs another program under a deadline and an output limit.

use std::io::{Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use super::error::{Error, IoContext, Result, fail};
use super::os;
use super::text::label;

/// How long to go on reading after the program has exited. Something that it left in the background
/// may hold the pipes open, and we do not wait for that.
const READ_AFTER_EXIT: Duration = Duration::from_millis(100);
const CHUNK_BYTES: usize = 8192;
const MAX_QUEUED_CHUNKS: usize = 16;

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn successful(self) -> Result<Self> {
        if self.status.success() {
            return Ok(self);
        }
        match self.stderr.lines().rfind(|line| !line.trim().is_empty()) {
            Some(last_line) => fail!("ended with {}: {}", self.status, label(last_line)),
            None => fail!("ended with {}", self.status),
        }
    }
}

/// Past either limit the program is killed.
pub fn run(
    mut command: Command,
    input: &str,
    time: Duration,
    max_output: usize,
) -> Result<Finished> {
    wait_for(spawn(&mut command)?, None, input, time, max_output)
}

/// Runs a program whose children are killed with it. If we are killed first, they all end too.
pub fn run_tethered(
    mut command: Command,
    input: &str,
    time: Duration,
    max_output: usize,
) -> Result<Finished> {
    os::lead_a_group(&mut command);
    let child = spawn(&mut command)?;
    let tether = os::Tether::to_group_of(&child);
    wait_for(child, Some(&tether), input, time, max_output)
}

fn spawn(command: &mut Command) -> Result<Child> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().trying("run", command.get_program().as_ref())
}

fn wait_for(
    mut child: Child,
    tether: Option<&os::Tether>,
    input: &str,
    time: Duration,
    max_output: usize,
) -> Result<Finished> {
    let deadline = Instant::now() + time;
    if let Some(mut stdin) = child.stdin.take() {
        let input = input.to_owned();
        thread::spawn(move || stdin.write_all(input.as_bytes()));
    }
    let mut stdout = Capture::start(child.stdout.take());
    let mut stderr = Capture::start(child.stderr.take());
    let mut exited_at = None;
    loop {
        stdout.receive(max_output);
        stderr.receive(max_output);
        if stdout.bytes.len() > max_output || stderr.bytes.len() > max_output {
            return Err(stop(&mut child, tether, format!("printed more than {max_output} bytes")));
        }
        if let Some(status) = child.try_wait().map_err(Error::plain)? {
            let exited_at = exited_at.get_or_insert_with(Instant::now);
            if (stdout.is_closed && stderr.is_closed) || exited_at.elapsed() > READ_AFTER_EXIT {
                return Ok(Finished { status, stdout: stdout.text(), stderr: stderr.text() });
            }
        } else if Instant::now() >= deadline {
            let why = format!("did not finish in {}", humantime::format_duration(time));
            return Err(stop(&mut child, tether, why));
        }
        thread::sleep(Duration::from_millis(1));
    }
}

fn stop(child: &mut Child, tether: Option<&os::Tether>, why: String) -> Error {
    if matches!(child.try_wait(), Ok(None)) {
        if let Some(tether) = tether {
            tether.kill_group();
        }
        let _ = child.kill().and_then(|()| child.wait());
    }
    Error::Plain(why)
}

/// What the program prints to one pipe. A thread reads it, so that `run` never blocks.
struct Capture {
    chunks: Receiver<Vec<u8>>,
    bytes: Vec<u8>,
    is_closed: bool,
}

impl Capture {
    fn start(pipe: Option<impl Read + Send + 'static>) -> Self {
        let (sender, chunks) = mpsc::sync_channel(MAX_QUEUED_CHUNKS);
        thread::spawn(move || {
            let Some(mut pipe) = pipe else { return };
            let mut buffer = [0; CHUNK_BYTES];
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                let Ok(()) = sender.send(buffer[..count].to_vec()) else { return };
            }
        });
        Self { chunks, bytes: Vec::new(), is_closed: false }
    }

    /// Takes what has arrived, but stops once it has more than `max_bytes`.
    fn receive(&mut self, max_bytes: usize) {
        while self.bytes.len() <= max_bytes {
            match self.chunks.try_recv() {
                Ok(chunk) => self.bytes.extend(chunk),
                Err(error) => {
                    self.is_closed = error == TryRecvError::Disconnected;
                    return;
                }
            }
        }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}
