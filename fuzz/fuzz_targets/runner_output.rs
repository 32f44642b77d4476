//! Any text as a check's output, after an edit, and then as the agent's answer.
#![no_main]

use inner_os::internals::{Hook, Machine, NOWHERE, host_named, run_hook};
use serde_json::json;

const COMMANDS: [&str; 4] = ["make test", "pytest | tail", "cargo test && git push", "./ci"];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let machine = Machine::new(NOWHERE.into(), NOWHERE.into(), vec![]);
    let command = format!("sed -i s/a/b/ a.py; {}", COMMANDS[text.len() % COMMANDS.len()]);
    let payload = json!({
        "session_id": "",
        "tool_name": "Bash",
        "tool_input": {"command": command},
        "tool_response": text,
        "error": format!("Exit code 1\n{text}"),
        "last_assistant_message": text,
    });
    for hook in [Hook::PostTool, Hook::PostToolFailure, Hook::Stop] {
        let reply = run_hook(&machine, host_named("claude-code").unwrap(), hook, &payload);
        assert!(serde_json::from_str::<serde_json::Value>(&reply).is_ok() && reply.len() < 10_000);
    }
});
