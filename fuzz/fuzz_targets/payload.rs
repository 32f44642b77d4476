//! Any bytes, through every host's decoder, the handlers and the encoder. Nothing can be written to disk.
#![no_main]

use inner_os::hook::{self, HOOKS};
use inner_os::machine::Machine;
use inner_os::{hosts, os};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let read = hook::input::read(data);
    if let Ok(whole @ serde_json::Value::Object(_)) = serde_json::from_slice(data) {
        assert!(read.as_ref().map_or_else(|error| error.to_string().contains("nests"), |ours| *ours == whole));
    }
    let Ok(payload) = read else { return };
    let machine = Machine::new(os::NOWHERE.into(), os::NOWHERE.into(), vec![]);
    let (hook, ..) = HOOKS[data.len() % HOOKS.len()];
    // Copilot's stop hook waits for a transcript.
    for host in hosts::ALL.iter().filter(|host| (host.about().name, hook.name()) != ("copilot", "stop")) {
        for line in hook::run(&machine, *host, hook, &payload).lines() {
            assert!(serde_json::from_str::<serde_json::Value>(line).unwrap().is_object());
        }
    }
});
