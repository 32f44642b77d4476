//! Any bytes, through every host's decoder, the handlers and the encoder.
//! Nothing can be written to disk.
#![no_main]

use inner_os::internals::{ALL_HOSTS, Hook, Machine, NOWHERE, read_payload, run_hook};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let read = read_payload(data);
    if let Ok(whole @ serde_json::Value::Object(_)) = serde_json::from_slice(data) {
        match &read {
            Ok(payload) => assert_eq!(*payload, whole),
            Err(error) => assert!(error.to_string().contains("nests")),
        }
    }
    let Ok(payload) = read else { return };
    let machine = Machine::new(NOWHERE.into(), NOWHERE.into(), vec![]);
    let hook = Hook::ALL[data.len() % Hook::ALL.len()];
    // Copilot's stop hook waits for a transcript.
    for host in ALL_HOSTS.iter().filter(|host| (host.name, hook.name()) != ("copilot", "stop")) {
        for line in run_hook(&machine, host, hook, &payload).lines() {
            assert!(serde_json::from_str::<serde_json::Value>(line).unwrap().is_object());
        }
    }
});
