//! Any text as a project's rules file. Its last line is also the command that the rules meet.
#![no_main]

use inner_os::internals::{Hook, Machine, NOWHERE, host_named, run_hook};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let project = tempfile::tempdir().unwrap();
    std::fs::write(project.path().join(".inner-os.toml"), data).unwrap();
    let machine = Machine::new(NOWHERE.into(), project.path().into(), vec![]);
    let text = String::from_utf8_lossy(data);
    let line = text.lines().last().unwrap_or_default().trim_start_matches('#');
    for (tool, key) in [("Bash", "command"), ("Edit", "file_path")] {
        let payload = json!({"session_id": "", "tool_name": tool, "tool_input": {key: line}});
        let reply = run_hook(&machine, host_named("claude-code").unwrap(), Hook::PreTool, &payload);
        // A clone can forbid, and never allow.
        assert!(!reply.contains(r#""permissionDecision":"allow""#) && reply.len() < 10_000);
    }
});
