//! Any bytes as a transcript: read from a hook, replayed for a score, and read as a journal.
#![no_main]

use inner_os::hook::Hook;
use inner_os::hosts::{self, Call};
use inner_os::machine::Machine;
use inner_os::os;
use inner_os::report::{export, replay, story::Story};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, data).unwrap();
    let (path, machine) = (file.path(), Machine::new(os::NOWHERE.into(), os::NOWHERE.into(), vec![]));
    let payload = serde_json::json!({"transcript_path": path, "transcriptPath": path, "tool_name": "Bash", "tool_use_id": "call_0002"});
    for host in hosts::ALL {
        host.decode(&Call { hook: Hook::PostTool, payload: &payload, machine: &machine });
    }
    let replayed = replay::records(&machine.store, &Default::default(), path).unwrap_or_default();
    assert!((0.0..=10.0).contains(&Story::of(replayed).score.score));
    export::markdown(path, &mut std::io::sink()).unwrap();
});
