//! Runs a program for a person, as if we were not there, and keeps a copy of what it prints.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::os;

/// Of a longer output, this much of the start and of the end is kept.
const KEPT_BYTES: usize = 1 << 20;
/// Something that the program has left in the background may hold its output open. We wait this
/// many milliseconds for more.
const PATIENCE_MILLISECONDS: u32 = 100;

/// Copies one stream of the program's to ours.
struct Relay {
    thread: JoinHandle<()>,
    is_writing: Arc<AtomicBool>,
}

/// Returns how it ended, and what it printed to both streams.
pub fn run(mut command: Command) -> io::Result<(ExitStatus, String)> {
    let taps = os::Taps::of(&mut command)?;
    let signals = os::Signals::catch(&taps)?;
    let mut child = command.spawn()?;
    // It holds the writing ends, which must close when the program ends.
    drop(command);
    let _forwarding = signals.forward_to(&child);
    let copy = Arc::default();
    let relays: Vec<_> =
        taps.0.into_iter().map(|(from, to)| Relay::start(from, to, &copy)).collect();
    let status = child.wait()?;
    relays.iter().for_each(Relay::finish);
    let copy = copy.lock().unwrap_or_else(PoisonError::into_inner);
    Ok((status, String::from_utf8_lossy(&copy).into_owned()))
}

impl Relay {
    fn start(
        mut from: impl Read + Send + 'static,
        mut to: impl Write + Send + 'static,
        copy: &Arc<Mutex<Vec<u8>>>,
    ) -> Self {
        let (copy, is_writing) = (Arc::clone(copy), Arc::<AtomicBool>::default());
        let is_busy = Arc::clone(&is_writing);
        let thread = thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = from.read(&mut buffer) {
                is_busy.store(true, Ordering::Relaxed);
                keep(&mut copy.lock().unwrap_or_else(PoisonError::into_inner), &buffer[..count]);
                // When our reader is gone, the program must find that its own is.
                let Ok(()) = to.write_all(&buffer[..count]).and_then(|()| to.flush()) else {
                    return;
                };
                is_busy.store(false, Ordering::Relaxed);
            }
        });
        Self { thread, is_writing }
    }

    /// A slow reader of ours, such as a pager, may take any time.
    fn finish(&self) {
        let mut waited = 0;
        while !self.thread.is_finished() && waited < PATIENCE_MILLISECONDS {
            waited += u32::from(!self.is_writing.load(Ordering::Relaxed));
            thread::sleep(Duration::from_millis(1));
        }
    }
}

fn keep(copy: &mut Vec<u8>, bytes: &[u8]) {
    copy.extend(bytes);
    if copy.len() > 3 * KEPT_BYTES {
        copy.drain(KEPT_BYTES..copy.len() - KEPT_BYTES);
    }
}
