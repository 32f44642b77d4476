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

fn answering(specific: &Value) -> String {
    format!("echo '{}'", json!({"hookSpecificOutput": specific}))
}

fn codex_patch(home: &Home, files: &[&str]) -> Value {
    let files: String = files.iter().flat_map(|file| ["*** Add File: ", file, "\n+a\n"]).collect();
    let patch = format!("*** Begin Patch\n{files}*** End Patch");
    home.session("c").payload(json!({"tool_name": "apply_patch", "tool_input": {"command": patch}}))
}

#[test]
fn a_changed_command_runs_where_the_host_can_do_that_and_is_refused_elsewhere() {
    for (host, name, pointer) in [
        ("claude-code", "PreToolUse-bash", "/hookSpecificOutput/updatedInput/command"),
        ("codex", "PreToolUse-bash", "/hookSpecificOutput/updatedInput/command"),
        ("copilot", "preToolUse", "/modifiedArgs/command"),
        ("gemini", "BeforeTool-shell", "/hookSpecificOutput/tool_input/command"),
        ("hermes", "pre_tool_call", "/arguments"),
        ("cursor", "preToolUse-shell-ok", "/agent_message"),
    ] {
        let home = Home::new();
        hook(
            &home,
            "events = ['PreToolUse']",
            &answering(&json!({"updatedInput": {"command": "pnpm i"}})),
        );
        let reply = home.hook(host, "pre-tool", &fixture(host, name));
        assert_has(reply.pointer(pointer).and_then(Value::as_str).unwrap_or(host), "pnpm i");
        assert_eq!(reply["permission"] == "deny", host == "cursor");

        home.ok("rule add pnpm --action deny");
        let reply = home.hook(host, "pre-tool", &fixture(host, name)).to_string();
        assert!(
            reply.contains("deny") && (host == "cursor" || !reply.contains("pnpm i")),
            "{reply}"
        );
    }
    let home = Home::new();
    hook(&home, "events = ['PreToolUse']", &answering(&json!({"updatedInput": {"content": "b"}})));
    let reply = home.hook("codex", "pre-tool", &codex_patch(&home, &["a.py"]));
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[test]
fn to_allow_some_files_of_a_patch_is_no_verdict() {
    let allow = answering(&json!({"permissionDecision": "allow"}));
    let home = Home::new();
    hook(&home, "events = ['PreToolUse']", &format!("! grep -q .md || {allow}"));
    let decision = |files: &[&str]| {
        let patch = codex_patch(&home, files)["tool_input"]["command"].take();
        let call = json!({"sessionId": "c", "toolName": "apply_patch", "toolArgs": patch});
        home.hook("copilot", "pre-tool", &with(call, json!({"cwd": "/p"})))["permissionDecision"]
            .take()
    };
    assert_eq!(decision(&["README.md", "NEWS.md"]), "allow");
    assert_eq!(decision(&["README.md", "auth.py"]), Value::Null);
}

#[cfg(unix)]
#[test]
fn the_files_of_a_patch_are_run_one_after_another() {
    let home = Home::new();
    let takes_a_lock = "mkdir ~/lock || exit 1; sleep 0.05; cat >> ~/heard; rmdir ~/lock";
    hook(&home, "events = ['PreToolUse']", takes_a_lock);
    home.hook("codex", "pre-tool", &codex_patch(&home, &["a", "b", "c", "d", "e", "f"]));
    assert_eq!(heard(&home).len(), 6);
}

#[test]
fn its_json_counts_at_any_exit_code() {
    let deny =
        answering(&json!({"permissionDecision": "deny", "permissionDecisionReason": "Not so."}));
    let defer = answering(&json!({"permissionDecision": "defer"}));
    for (script, reason) in [
        (format!("{deny}; exit 1"), "Not so."),
        (format!("{deny}; echo noise >&2; exit 2"), "Not so."),
        ("echo '{}'; echo Not so. >&2; exit 2".into(), "Not so."),
        (defer, "put this call off"),
    ] {
        let home = Home::new();
        hook(&home, "events = ['PreToolUse']", &script);
        let output = home.session("s").before("ls")["hookSpecificOutput"].take();
        assert_eq!(output["permissionDecision"], "deny", "{script}");
        assert_has(output["permissionDecisionReason"].as_str().unwrap(), reason);
    }
}

#[test]
fn a_matcher_is_read_as_claude_code_reads_it() {
    for (matcher, tool, is_heard) in
        [("Task", "Agent", true), ("^(?!Read$).*", "Bash", true), ("^(?!Read$).*", "Read", false)]
    {
        let home = Home::new();
        hook(&home, &format!("events = ['PreToolUse']\nmatcher = '{matcher}'"), "exit 2");
        let reply =
            home.session("s").send("pre-tool", json!({"tool_name": tool, "tool_input": {}}));
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"] == "deny", is_heard, "{tool}");
    }
}

#[test]
fn it_runs_in_the_agent_s_folder_with_a_data_folder_of_its_own() {
    let home = Home::new().with_env("CLAUDE_PLUGIN_DATA", "~/ours");
    let script = "echo $PWD > $CLAUDE_PLUGIN_DATA/folder; echo A=1 >> $CLAUDE_ENV_FILE";
    hook(&home, "events = ['SessionStart']", script);
    let worktree = home.write("project/.claude/worktrees/w/a", "").with_file_name("");
    home.hook(
        "codex",
        "session-start",
        &json!({"session_id": "c", "source": "startup", "cwd": worktree}),
    );
    assert_has(&home.read(".inner-os/plugin-data/theirs/folder"), ".claude/worktrees/w");
    assert_eq!(home.tree(".inner-os/plugin-data/theirs").len(), 2);
    assert_has(&flat(&home.fails("doctor")), "CLAUDE_ENV_FILE at session-start has no effect");
}

#[test]
fn on_claude_code_it_hears_the_host_s_own_events() {
    let home = Home::new();
    hook(&home, "events = ['PostToolUseFailure', 'UserPromptSubmit']", "cat >> ~/heard");
    let session = home.session("s");
    let differs = json!({"hook_event_name": "PostToolUseFailure", "error": "Exit code 1\ndiffer"});
    session.send("post-tool-failure", with(bash("cmp a b"), differs));
    let rejected =
        json!({"tool_name": "Edit", "tool_input": {}, "tool_response": "<tool_use_error>"});
    session
        .send("post-tool", json!({"hook_event_name": "PostToolBatch", "tool_calls": [rejected]}));
    session.send(
        "prompt",
        json!({"hook_event_name": "UserPromptSubmit", "prompt": "<task-notification>"}),
    );
    let names: Vec<_> = heard(&home).iter().map(|it| it["hook_event_name"].clone()).collect();
    assert_eq!(names, ["PostToolUseFailure", "UserPromptSubmit"]);
}

#[test]
fn what_it_says_of_a_prompt_is_shown_and_never_stored() {
    for script in [
        r#"echo '{"systemMessage": "You said PRIVATE"}'"#,
        r#"echo '{"continue": false, "stopReason": "You said PRIVATE"}'"#,
        r#"echo '{"continue": "PRIVATE"}'"#,
    ] {
        let home = Home::new();
        hook(&home, "events = ['UserPromptSubmit', 'PostToolUse']", script);
        let shown = home.session("s").send("prompt", json!({"prompt": "PRIVATE"})).to_string();
        home.session("s").runs("ls");
        assert_eq!(shown.contains("You said PRIVATE"), script.contains("You said"));
        assert!(!home.stored().replace(script, "").contains("PRIVATE"), "{script}");
    }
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
