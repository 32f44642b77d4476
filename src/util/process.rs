//! Runs another program under a deadline and an output limit.

use std::io::{Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use super::error::{Error, IoContext, Result, fail};
use super::os;

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn successful(self) -> Result<Self> {
        if !self.status.success() {
            let last_words = self
                .stderr
                .lines()
                .rfind(|line| !line.trim().is_empty())
                .map(crate::util::text::label);
            fail!(
                "ended with {}{}",
                self.status,
                last_words.map_or(String::new(), |it| format!(": {it}"))
            );
        }
        Ok(self)
    }
}

/// Past either limit the program is killed, and its children too if it leads a group.
pub fn run(
    mut command: Command,
    input: &str,
    time: Duration,
    max_output: usize,
) -> Result<Finished> {
    let deadline = Instant::now() + time;
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().trying("run", command.get_program().as_ref())?;
    let (stdin, input) = (child.stdin.take(), input.to_owned());
    thread::spawn(move || stdin.map(|mut pipe| pipe.write_all(input.as_bytes())));
    let (stdout, stderr) = (chunks(child.stdout.take()), chunks(child.stderr.take()));
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let mut exited = None;
    loop {
        let open = drain(&stdout, &mut out, max_output) | drain(&stderr, &mut err, max_output);
        if out.len().max(err.len()) > max_output {
            return Err(stop(&mut child, format!("printed more than {max_output} bytes")));
        }
        if let Some(status) = child.try_wait().map_err(Error::plain)? {
            // Something it left in the background may hold the pipes open: do not wait for that.
            if !open
                || exited.get_or_insert_with(Instant::now).elapsed() > Duration::from_millis(100)
            {
                let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
                return Ok(Finished { status, stdout: text(&out), stderr: text(&err) });
            }
        } else if Instant::now() >= deadline {
            return Err(stop(
                &mut child,
                format!("did not finish in {}", humantime::format_duration(time)),
            ));
        }
        thread::sleep(Duration::from_millis(1));
    }
}

fn stop(child: &mut Child, why: String) -> Error {
    if matches!(child.try_wait(), Ok(None)) {
        os::kill_group(child);
        let _ = child.kill().and_then(|()| child.wait());
    }
    Error::Plain(why)
}

fn chunks(pipe: Option<impl Read + Send + 'static>) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::sync_channel(16);
    thread::spawn(move || -> Option<()> {
        let (mut pipe, mut buffer) = (pipe?, [0; 8192]);
        loop {
            let count = pipe.read(&mut buffer).ok().filter(|count| *count > 0)?;
            sender.send(buffer[..count].to_vec()).ok()?;
        }
    });
    receiver
}

/// Returns whether the pipe is still open.
fn drain(chunks: &Receiver<Vec<u8>>, into: &mut Vec<u8>, max: usize) -> bool {
    while into.len() <= max {
        match chunks.try_recv() {
            Ok(chunk) => into.extend(chunk),
            Err(error) => return error == mpsc::TryRecvError::Empty,
        }
    }
    true
}
