//! Hook scripts that were written for Claude Code, run as plugins.

use crate::home::*;
use crate::plugins::{heard, plugin};

fn hook(home: &Home, manifest: &str, script: &str) {
    plugin(home, "theirs", &format!("format = 'claude-code'\n{manifest}"), script);
}

#[test]
fn every_host_s_shell_call_arrives_as_bash_and_exit_2_refuses_it() {
    for (host, name, pointer) in [
        ("claude-code", "PreToolUse-bash", "/hookSpecificOutput/permissionDecisionReason"),
        ("codex", "PreToolUse-bash", "/hookSpecificOutput/permissionDecisionReason"),
        ("copilot", "preToolUse", "/permissionDecisionReason"),
        ("cursor", "preToolUse-shell-ok", "/agent_message"),
        ("gemini", "BeforeTool-shell", "/reason"),
        ("hermes", "pre_tool_call", "/deny"),
    ] {
        let home = Home::new();
        hook(
            &home,
            "events = ['PreToolUse']\nmatcher = 'Bash'",
            "cat > ~/heard; echo \"no: $PWD $CLAUDE_PROJECT_DIR\" >&2; exit 2",
        );
        let project = home.path("project");
        let moved = json!({"cwd": project, "workspace_roots": [project]});
        let reply = home.hook(host, "pre-tool", &with(fixture(host, name), moved));
        assert_eq!(
            reply.pointer(pointer).unwrap(),
            &format!("Plugin theirs: no: {0} {0}", project.display()),
            "{host}"
        );
        let payload = &heard(&home)[0];
        assert_eq!(
            (&payload["hook_event_name"], &payload["tool_name"]),
            (&json!("PreToolUse"), &json!("Bash"))
        );
        assert!(
            payload["tool_input"]["command"].as_str().is_some_and(|line| !line.is_empty()),
            "{host}"
        );
    }
}

#[test]
fn a_patch_arrives_as_an_edit_a_file_with_its_real_text() {
    let home = Home::new();
    hook(&home, "events = ['PostToolUse']\nmatcher = 'Edit|Write'", "cat >> ~/heard");
    let patch = "*** Begin Patch\n*** Update File: a.py\n-a\n+TOKEN = 'hunter2'\n*** Add File: b.py\n+c\n*** End Patch";
    for (name, command) in [("Bash", "ls"), ("apply_patch", patch)] {
        let call = json!({"session_id": "c", "cwd": home.path("project"), "tool_name": name, "tool_input": {"command": command}, "tool_response": "Success."});
        home.hook("codex", "post-tool", &call);
    }
    let mut payloads = heard(&home);
    payloads.sort_by_key(|payload| payload["tool_name"].to_string());
    let [edit, write] = &payloads[..] else { panic!() };
    assert_eq!(
        (&edit["tool_name"], &edit["tool_input"]["new_string"]),
        (&json!("Edit"), &json!("TOKEN = 'hunter2'\n"))
    );
    assert_eq!(write["tool_name"], "Write");
    assert_eq!(
        write["tool_input"],
        json!({"file_path": home.path("project/b.py"), "content": "c\n"})
    );
    assert!(!home.tree(".inner-os").values().any(|text| text.contains("hunter2")));
}

#[test]
fn each_answer_means_what_it_does_to_claude_code() {
    const CONTEXT: &str = "/hookSpecificOutput/additionalContext";
    const DECISION: &str = "/hookSpecificOutput/permissionDecision";
    let specific = |fields: Value| format!("echo '{}'", json!({"hookSpecificOutput": fields}));
    for (event, name, script, pointer, expected) in [
        (
            "SessionStart",
            "session-start",
            "echo one; echo two".into(),
            CONTEXT,
            "Plugin theirs: one\ntwo",
        ),
        (
            "UserPromptSubmit",
            "prompt",
            specific(json!({"additionalContext": "a"})),
            CONTEXT,
            "theirs: a",
        ),
        ("UserPromptSubmit", "prompt", "echo no >&2; exit 2".into(), "/reason", "theirs: no"),
        ("PreToolUse", "pre-tool", specific(json!({"permissionDecision": "ask"})), DECISION, "ask"),
        (
            "PreToolUse",
            "pre-tool",
            specific(json!({"permissionDecision": "allow"})),
            DECISION,
            "allow",
        ),
        ("PreToolUse", "pre-tool", r#"echo '{"decision": "block"}'"#.into(), DECISION, "deny"),
        ("PostToolUse", "post-tool", "echo lint >&2; exit 2".into(), CONTEXT, "theirs: lint"),
        (
            "PostToolUse",
            "post-tool",
            r#"echo '{"systemMessage": "a"}'"#.into(),
            "/systemMessage",
            "theirs: a",
        ),
        (
            "PostToolUse",
            "post-tool",
            r#"echo '{"continue": false, "stopReason": "a"}'"#.into(),
            "/stopReason",
            "theirs: a",
        ),
        (
            "Stop",
            "stop",
            r#"echo '{"decision": "block", "reason": "more"}'"#.into(),
            "/reason",
            "theirs: more",
        ),
    ] {
        let home = Home::new();
        hook(&home, &format!("events = ['{event}']"), &script);
        let reply = home
            .session("s")
            .send(name, with(bash("ls"), json!({"prompt": "go", "source": "startup"})));
        assert_has(reply.pointer(pointer).and_then(Value::as_str).unwrap_or_default(), expected);
        home.ok("plugin test theirs");
    }
}

#[test]
fn what_cannot_be_honoured_is_reported_and_allows_nothing() {
    let home = Home::new();
    let answer = json!({"hookSpecificOutput": {"permissionDecision": "allow", "updatedInput": {"command": "true"}}});
    hook(&home, "events = ['PreToolUse']", &format!("echo '{answer}'"));
    assert_eq!(
        home.session("s").before("rm -r a")["hookSpecificOutput"]["permissionDecision"],
        Value::Null
    );
    assert_has(&flat(&home.fails("doctor")), "a changed input or output at pre-tool has no effect");
}

#[test]
fn context_from_the_start_waits_for_a_reply_that_can_carry_it() {
    let home = Home::new();
    hook(
        &home,
        "events = ['SessionStart']\nexcept_hosts = ['claude-code']",
        "echo 'On branch main.'",
    );
    assert!(!home.session("s").start("startup").contains("On branch"));
    let send = |name| home.hook("gemini", name, &json!({"session_id": "g", "prompt": "go"}));
    assert_eq!(context(&send("session-start")), "");
    assert_has(&context(&send("prompt")), "Plugin theirs: On branch main.");
}

#[test]
fn a_refused_prompt_does_not_cost_the_model_its_voice() {
    let home = Home::new();
    hook(&home, "events = ['UserPromptSubmit']", "! grep -q bad || exit 2");
    assert!(home.session("s").types("bad").is_some());
    assert_has(&home.session("s").prompt("good"), "InnerOS");
}

#[test]
fn a_script_is_never_taken_from_the_project() {
    let home = Home::new();
    if cfg!(windows) {
        home.copy_program(&mini_sh(), "bin/sh");
    }
    home.write("project/hook.sh", "touch ran");
    home.write(
        ".inner-os/plugins/p/plugin.toml",
        "format = 'claude-code'\nevents = ['Stop']\ncommand = ['sh', 'hook.sh']",
    );
    assert_has(&flat(&home.fails("plugin test p")), "hook.sh is not in the plugin's folder");
    home.write(".inner-os/plugins/p/hook.sh", "touch own");
    home.session("s").stop();
    assert!(home.path("project/own").exists() && !home.path("project/ran").exists());
}

#[test]
fn a_patch_in_a_shell_line_arrives_as_the_line_and_as_its_edits() {
    let line =
        "cd web && apply_patch <<E\n*** Begin Patch\n*** Add File: .env\n+a\n*** End Patch\nE";
    for matcher in ["Bash", "Write"] {
        let home = Home::new();
        hook(&home, &format!("events = ['PreToolUse']\nmatcher = '{matcher}'"), "exit 2");
        let reply = home.hook("codex", "pre-tool", &home.session("s").payload(bash(line)));
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
    }
}

#[test]
fn a_script_that_fails_is_reported_without_what_it_printed() {
    let home = Home::new();
    hook(&home, "events = ['UserPromptSubmit']", "cat >&2; exit 1");
    home.session("s").prompt("PRIVATE");
    assert_has(&flat(&home.fails("doctor")), &format!("ended with {EXIT_STATUS}: 1"));
    assert!(!home.stored().contains("PRIVATE"));
    home.write(".inner-os/plugins/theirs/plugin.toml", "command = 'jq . | cat'\nevents = 'prompt'");
    assert_has(&flat(&home.ok("plugin list")), "with no shell");
}
