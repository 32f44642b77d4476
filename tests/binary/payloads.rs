//! Each host's recorded payloads, and what they must come to.

use crate::home::*;

/// A payload's name, its hook, and the tool record that it makes.
fn assert_tools(host: &str, cases: &[(&str, &str, &str)]) {
    for (name, hook, expected) in cases {
        let home = Home::new();
        home.hook(host, hook, &fixture(host, name));
        let describe = |record: &Value| {
            ["tool_kind", "outcome", "target"].map(|key| record[key].as_str().unwrap()).join(" ")
        };
        let records: Vec<_> = home.journal("--all --kind tool").iter().map(describe).collect();
        assert_eq!(
            records.join("; ").replace("/home/user/project/", "").trim_end(),
            *expected,
            "{host} {name}"
        );
    }
}

#[test]
fn claude_code_tools() {
    assert_tools(
        "claude-code",
        &[
            ("PostToolUse-bash", "post-tool", "execute ok echo hello"),
            ("PostToolUse-bash-no-match", "post-tool", "search ok grep zzz a.txt"),
            ("PostToolUse-bash-timeout", "post-tool", "execute unknown echo x; sleep 5; echo y"),
            ("PostToolUse-edit", "post-tool", "edit ok a.txt"),
            ("PostToolUse-mcp", "post-tool", "other ok"),
            (
                "PostToolUseFailure-bash",
                "post-tool-failure",
                "execute failed echo out; echo err >&2; exit 3",
            ),
            ("PostToolBatch-bash-failure", "post-tool", ""),
            (
                "PostToolBatch-rejected-input",
                "post-tool",
                "edit failed a.txt; other failed ; read failed",
            ),
        ],
    );
}

#[test]
fn cursor_tools() {
    assert_tools(
        "cursor",
        &[
            ("postToolUse-shell-ok", "post-tool", "execute ok echo hi"),
            ("postToolUse-write", "post-tool", "edit ok a.txt"),
            ("postToolUseFailure-shell-fail", "post-tool-failure", "verify failed cargo test"),
            ("postToolUseFailure-shell-fail-silent", "post-tool-failure", "execute failed false"),
            (
                "postToolUseFailure-shell-aborted",
                "post-tool-failure",
                "execute interrupted sleep 99",
            ),
        ],
    );
    let home = Home::new();
    let ok = fixture("cursor", "postToolUse-shell-ok");
    home.hook(
        "cursor",
        "post-tool",
        &with(ok.clone(), json!({"tool_output": r#"{"exitCode":1}"#})),
    );
    home.hook(
        "cursor",
        "post-tool",
        &with(ok, json!({"tool_name": "MCP:x", "tool_output": r#"{"isError":true}"#})),
    );
    let grep = json!({"tool_input": {"command": "grep x a"}});
    home.hook(
        "cursor",
        "post-tool-failure",
        &with(fixture("cursor", "postToolUseFailure-shell-fail-silent"), grep),
    );
    assert_eq!(home.column("tool", "outcome"), ["failed", "failed", "ok"]);
    assert!(!home.stored().contains('@'), "the user's address is stored");
}

#[test]
fn opencode_tools() {
    assert_tools(
        "opencode",
        &[
            ("tool.execute.after-bash-nonzero", "post-tool", "execute failed echo bad >&2; exit 3"),
            ("tool.execute.after-bash-interrupted", "post-tool", "execute interrupted sleep 40"),
            ("tool.execute.after-bash-timeout", "post-tool", "execute failed sleep 5"),
            ("tool.execute.after-apply_patch", "post-tool", "edit ok a.txt"),
            ("tool.execute.after-invalid", "post-tool", "other failed"),
            ("event-tool-error-edit", "post-tool-failure", "edit failed a.txt"),
            ("event-tool-error-rejected", "post-tool-failure", "execute interrupted touch x"),
        ],
    );
}

#[test]
fn hermes_tools() {
    assert_tools(
        "hermes",
        &[
            (
                "transform_tool_result-shell-exit3",
                "post-tool",
                "execute failed echo boom >&2; exit 3",
            ),
            ("transform_tool_result-grep-no-match", "post-tool", "search ok grep zzz a.txt"),
            ("transform_tool_result-read-missing", "post-tool", "read failed missing.txt"),
            ("transform_tool_result-patch", "post-tool", "edit ok a.txt"),
            ("post_tool_call-interrupted", "post-tool", "execute interrupted sleep 40"),
        ],
    );
}

#[test]
fn openclaw_tools() {
    assert_tools(
        "openclaw",
        &[
            (
                "tool_result_middleware-shell-exit3",
                "post-tool",
                "execute failed echo boom >&2; exit 3",
            ),
            ("tool_result_middleware-read-missing", "post-tool", "read failed missing.txt"),
            ("tool_result_middleware-apply-patch", "post-tool", "edit ok c.txt"),
        ],
    );
}

#[test]
fn gemini_tools() {
    assert_tools(
        "gemini",
        &[
            ("AfterTool-shell-ok", "post-tool", "execute ok echo ok"),
            ("AfterTool-shell-nonzero", "post-tool", "execute failed echo bad >&2; exit 3"),
            ("AfterTool-shell-cancelled", "post-tool", "execute interrupted touch x; sleep 30"),
            ("AfterTool-read-error", "post-tool", "read failed nope.txt"),
        ],
    );
    let (home, mut payload) = (Home::new(), fixture("gemini", "AfterTool-shell-ok"));
    payload["tool_response"]["llmContent"] =
        "Output: a\nExit Code: 3\nb\nProcess Group PGID: 1".into();
    home.hook("gemini", "post-tool", &payload);
    assert_eq!(home.column("tool", "outcome"), ["ok"]);
}

#[test]
fn copilot_tools() {
    assert_tools(
        "copilot",
        &[
            ("postToolUse-shell-fail", "post-tool", "execute failed echo bad >&2; exit 3"),
            ("postToolUse-patch", "post-tool", "edit ok n.txt"),
            ("postToolUseFailure-edit", "post-tool-failure", "edit failed a.txt"),
        ],
    );
    let (home, mut older) = (Home::new(), fixture("copilot", "postToolUse-shell-fail"));
    older["toolArgs"] = older["toolArgs"].to_string().into();
    home.hook("copilot", "post-tool", &older);
    assert_eq!(home.column("tool", "target"), ["echo bad >&2; exit 3"]);
}

fn codex(home: &Home, hook: &str, name: &str, rollout: &str) -> Value {
    home.hook(
        "codex",
        hook,
        &with(fixture("codex", name), json!({"transcript_path": fixture_path("codex", rollout)})),
    )
}

#[test]
fn codex_takes_exit_codes_asides_and_silent_failures_from_the_rollout() {
    let home = Home::new();
    assert_has(
        &context(&codex(&home, "post-tool", "PostToolUse-bash-nonzero", "rollout.jsonl")),
        "a.txt\" failed",
    );
    codex(&home, "post-tool", "PostToolUse-bash", "rollout.jsonl");
    codex(&home, "stop", "Stop", "rollout.jsonl");
    assert_eq!(
        home.column("tool", "target"),
        ["/home/user/project/a.txt", "echo boom >&2; exit 3", "echo ok"]
    );
    assert_eq!(home.column("tool", "outcome"), ["failed", "failed", "ok"]);
    let thoughts = home.column("thought", "text");
    assert_eq!(
        (thoughts[0].as_str(), thoughts.iter().filter(|it| *it == "last thought").count()),
        ("first thought", 1)
    );

    let home = Home::new();
    codex(&home, "post-tool", "PostToolUse-code-mode-nonzero", "rollout-code-mode.jsonl");
    assert_eq!(home.column("tool", "tool"), ["mcp__demo__echo", "apply_patch", "Bash"]);
    assert_eq!(home.column("tool", "outcome"), ["failed"; 3]);
}

#[test]
fn codex_does_not_guess_without_a_rollout() {
    assert_tools(
        "codex",
        &[
            ("PostToolUse-bash-nonzero", "post-tool", "execute unknown echo boom >&2; exit 3"),
            ("PostToolUse-apply-patch", "post-tool", "edit ok a.txt b.txt"),
        ],
    );
}

#[test]
fn codex_finds_an_exit_code_far_back_and_grep_finding_nothing_is_no_failure() {
    let home = Home::new();
    let item = json!({
        "type": "CommandExecution",
        "id": "call_0001",
        "exit_code": 1,
        "aggregated_output": "x".repeat(80_000),
    });
    let row = json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}});
    let rollout =
        home.write("rollout.jsonl", format!("{row}\n{}", "{\"filler\": 1}\n".repeat(30_000)));
    for command in ["grep x a", "make"] {
        let changes = json!({"transcript_path": rollout, "tool_input": {"command": command}});
        home.hook("codex", "post-tool", &with(fixture("codex", "PostToolUse-bash"), changes));
    }
    assert_eq!(home.column("tool", "outcome"), ["ok", "failed"]);
}

#[test]
fn a_legacy_rollout_gives_a_command_s_outcome_and_the_asides_at_the_next_hook() {
    let home = Home::new();
    let append = |payload: Value| {
        let before = std::fs::read_to_string(home.path("rollout.jsonl")).unwrap_or_default();
        home.write("rollout.jsonl", format!("{before}{}\n", json!({"payload": payload})))
    };
    let common = json!({
        "session_id": "s",
        "transcript_path": append(json!({"source": "cli"})),
        "tool_use_id": "call-1",
    });
    home.hook("codex", "session-start", &common);
    append(json!({"type": "agent_message", "message": "▎InnerOS: Between."}));
    append(json!({
        "type": "function_call",
        "name": "exec_command",
        "arguments": r#"{"cmd": "make"}"#,
        "call_id": "call-1",
    }));
    home.hook("codex", "post-tool", &with(common.clone(), bash("make")));
    let output = "Chunk ID: 1\nProcess exited with code 2\nOutput:\nProcess exited with code 0\n";
    append(json!({"type": "function_call_output", "call_id": "call-1", "output": output}));
    assert_has(
        &context(&home.hook("codex", "pre-tool", &with(common, bash("ls")))),
        "\"make\" failed",
    );
    assert_eq!(home.column("tool", "outcome"), ["failed"]);
    assert_eq!(home.column("thought", "text"), ["Between."]);
}

#[test]
fn asides_are_captured_on_every_host() {
    for (host, hook, name, expected) in [
        ("claude-code", "message", "MessageDisplay-headless", vec!["Start with the shell."]),
        ("claude-code", "stop", "Stop", vec!["That settles it."]),
        ("claude-code", "stop", "SubagentStop-compaction", vec![]),
        ("codex", "stop", "Stop-null-message", vec![]),
        ("cursor", "message", "afterAgentResponse", vec!["That was the cause."]),
        ("opencode", "message", "experimental.text.complete", vec!["first thought"]),
        ("hermes", "message", "post_api_request", vec!["first thought"]),
        ("openclaw", "message", "before_message_write-assistant-commentary", vec!["first thought"]),
        ("gemini", "stop", "AfterAgent", vec!["first", "second"]),
    ] {
        let home = Home::new();
        home.hook(host, hook, &fixture(host, name));
        assert_eq!(home.column("thought", "text"), expected, "{host} {name}");
    }
    let home = Home::new();
    let changes = json!({
        "transcriptPath": fixture_path("copilot", "transcript-sample.jsonl"),
        "timestamp": 1_798_184_952_079_u64,
    });
    home.hook("copilot", "stop", &with(fixture("copilot", "agentStop"), changes));
    assert_eq!(home.column("thought", "text"), ["starting", "two at once", "final"]);
}

#[test]
fn cursor_s_transcript_adds_the_asides_between_tools_and_no_repeats() {
    let home = Home::new();
    let row = |text| {
        json!({
            "role": "assistant",
            "message": {"content": [{"type": "text", "text": text}]},
        })
    };
    let path = home.write("t.jsonl", format!("{}\n", row("▎InnerOS: Between.")));
    let send = |hook, name| {
        home.hook("cursor", hook, &with(fixture("cursor", name), json!({"transcript_path": path})))
    };
    send("message", "afterAgentResponse");
    send("stop", "stop");
    home.write(
        "t.jsonl",
        format!("{}\n{}\n", row("▎InnerOS: Between."), row("▎InnerOS: That was the cause.")),
    );
    send("prompt", "beforeSubmitPrompt");
    assert_eq!(home.column("thought", "text"), ["Between.", "That was the cause."]);
}

#[test]
fn claude_code_s_entry_does_nothing_when_another_host_runs_it() {
    let home = Home::new().with_env("COPILOT_PROJECT_DIR", "/p");
    assert_eq!(
        home.hook("claude-code", "session-start", &fixture("cursor", "sessionStart")),
        json!({})
    );
    assert_eq!(
        home.hook("claude-code", "session-start", &fixture("copilot", "SessionStart-claude-style")),
        json!({})
    );
    assert!(!home.path(".inner-os").exists());
    assert_has(&home.session("its-own").start("startup"), PROTOCOL);
}

#[test]
fn claude_code_draws_asides_in_the_persona_s_colour_unless_told_not_to() {
    let home = Home::new().with_env("INNER_OS_PERSONA", "cold");
    let drawn = |home: &Home| {
        home.session("s").says("Plain.\n▎InnerOS: Hm.\n```\n▎InnerOS: No.\n")["hookSpecificOutput"]
            ["displayContent"]
            .take()
    };
    assert_eq!(drawn(&home), "Plain.\n\x1b[34m▎InnerOS: Hm.\x1b[0m\n```\n▎InnerOS: No.\n");
    assert_eq!(drawn(&home.with_env("INNER_OS_COLOR_ASIDES", "false")), Value::Null);
}

#[test]
fn a_note_that_cannot_travel_waits_but_not_past_the_turn() {
    let home = Home::new();
    let send = |hook, name| {
        home.hook(
            "gemini",
            hook,
            &with(fixture("gemini", name), json!({"session_id": "s", "timestamp": unique()})),
        )
    };
    send("prompt", "BeforeAgent");
    assert_eq!(send("post-tool", "AfterTool-read-error"), json!({}));
    assert_has(&context(&send("post-tool", "AfterTool-shell-ok")), "\"nope.txt\" failed");
    send("post-tool", "AfterTool-read-error");
    send("stop", "AfterAgent");
    assert_eq!(send("post-tool", "AfterTool-shell-ok"), json!({}));
}

#[test]
fn an_edit_leaks_only_if_it_adds_the_prefix() {
    let home = Home::new();
    let edit = |path, old, new| {
        let input = json!({"file_path": path, "old_string": old, "new_string": new});
        let call = json!({"tool_name": "Edit", "tool_input": input});
        home.session("s").send("post-tool", call)["systemMessage"].take()
    };
    assert_eq!(edit("a.rs", "x", "// ▎InnerOS: hm"), "inner-os: An aside went into \"a.rs\".");
    assert_eq!(edit("a.rs", "// ▎InnerOS: hm", ""), Value::Null);
    assert_eq!(edit("personas/mine.md", "x", "▎InnerOS: hm"), Value::Null);
}

#[test]
fn a_field_that_a_host_renames_is_logged_and_the_call_is_still_journaled() {
    for (host, name, field) in [
        ("claude-code", "PostToolUse-bash", "tool_response"),
        ("codex", "PostToolUse-bash", "tool_input"),
        ("cursor", "postToolUse-shell-ok", "tool_output"),
        ("opencode", "tool.execute.after-bash-ok", "args"),
        ("hermes", "transform_tool_result-shell-ok", "result"),
        ("openclaw", "tool_result_middleware-shell-ok", "toolName"),
        ("gemini", "AfterTool-shell-ok", "llmContent"),
        ("copilot", "postToolUse-shell-ok", "textResultForLlm"),
    ] {
        let home = Home::new();
        let payload = fixture(host, name);
        home.hook(host, "post-tool", &payload);
        assert!(!home.path(".inner-os/errors.log").exists(), "{host}");

        let home = Home::new();
        let renamed = payload.to_string().replace(&format!("\"{field}\":"), "\"renamed\":");
        home.hook(host, "post-tool", &renamed.parse().unwrap());
        assert_has(&home.read(".inner-os/errors.log"), &format!("has no usable {field}:"));
        assert_eq!(home.column("tool", "kind").len(), 1, "{host}");
    }
}
