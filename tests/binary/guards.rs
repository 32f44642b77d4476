//! A guard holds, or the user is told that it does not.

use crate::home::*;
use crate::plugins::plugin;

fn denying_npm() -> Home {
    let home = Home::new();
    home.ok("rule add 'npm install' --action deny");
    home
}

fn under_id(id: &str, fields: Value) -> Value {
    with(fields, json!({"tool_use_id": id}))
}

#[test]
fn a_call_that_is_tried_again_under_the_same_id_is_judged_again() {
    let home = denying_npm();
    home.ok("config set leak_guard block");
    plugin(&home, "p", "events = 'pre-tool'", r#"! grep -q pip || echo '{"verdict": "deny"}'"#);
    for command in ["npm install", "pip install", "git commit -m '▎InnerOS: hm'"] {
        for _ in 0..3 {
            let reply = home.session("s").send("pre-tool", under_id("call_0", bash(command)));
            assert_eq!(decision_in(&reply), "deny", "{command}");
        }
    }
}

#[test]
fn a_test_that_is_run_again_under_the_same_id_counts() {
    for has_gate in [true, false] {
        let home = Home::new();
        let session = home.session("s");
        let call = |hook, fields: Value| {
            if has_gate {
                session.send("pre-tool", under_id("call_0", fields.clone()));
            }
            // As from a hook that is registered twice.
            session.send(hook, under_id("call_0", fields.clone()));
            session.send(hook, under_id("call_0", fields));
        };
        let edit =
            json!({"tool_name": "Edit", "tool_input": {"file_path": "a.py"}, "tool_response": {}});
        for _ in 0..2 {
            call("post-tool", edit.clone());
            call("post-tool-failure", failure("pytest"));
        }
        call(
            "post-tool",
            with(bash("pytest"), json!({"tool_response": {"stdout": "1 passed in 1s"}})),
        );
        assert_eq!(home.column("tool", "outcome"), ["ok", "failed", "ok", "failed", "ok"]);
    }
}

#[test]
fn parallel_calls_of_a_hook_that_is_registered_twice_count_once() {
    let home = Home::new();
    let edit =
        |name| under_id(name, json!({"tool_name": "Edit", "tool_input": {"file_path": name}}));
    for hook in ["pre-tool", "post-tool"] {
        for name in ["a.py", "b.py", "a.py", "b.py"] {
            home.session("s").send(hook, edit(name));
        }
    }
    assert_eq!(home.column("tool", "target"), ["a.py", "b.py"]);
}

#[test]
fn a_refusal_waits_for_no_plugin() {
    let home = denying_npm();
    home.ok("rule add 'git push' --action ask");
    plugin(&home, "p", "events = 'pre-tool'", "touch ~/ran");
    for (host, command) in [("claude-code", "npm install"), ("codex", "git push")] {
        let reply = home.hook(host, "pre-tool", &home.session(host).payload(bash(command)));
        assert!(decision_in(&reply) == "deny" && !home.path("ran").exists(), "{host}");
    }
    // The user may say yes, so the plugin must have had its say.
    assert_eq!(decision_in(&home.session("s").before("git push")), "ask");
    assert!(home.path("ran").exists());
}

#[test]
fn a_plugin_that_does_not_load_or_fails_is_named_once_in_the_session() {
    for (manifest, script, complaint) in [
        ("event = 'pre-tool'", "true", "does not load, so it guards nothing: unknown key 'event'"),
        ("events = 'pre-tool'", "echo PRIVATE >&2; exit 3", "failed at pre-tool"),
        ("events = 'pre-tool'\ntimeout = 0.1", "sleep 9", "did not finish"),
        ("events = 'pre-tool'", r#"echo '{"decision": "deny"}'"#, "an answer that has no effect"),
    ] {
        let home = Home::new();
        plugin(&home, "guard", manifest, script);
        let notice = || home.session("s").before("ls")["systemMessage"].take();
        let first = notice().to_string();
        assert!(first.contains("Plugin guard") && first.contains(complaint), "{first}");
        assert!(!first.contains("PRIVATE") && notice().is_null());

        // Hermes draws no notice, and its gate carries no note.
        let call = json!({"session_id": "h", "tool_name": "terminal", "args": {"command": "ls"}});
        home.hook("hermes", "pre-tool", &call);
        assert_has(&home.hook("hermes", "post-tool", &call)["note"].to_string(), complaint);
    }
}

#[test]
fn a_command_through_a_server_s_tool_meets_the_rules() {
    let home = denying_npm();
    home.ok("rule add --path 'db/**' --action deny");
    for (input, is_denied) in [
        (json!({"command": "cd web && npm install"}), true),
        (json!({"cmd": "npm install"}), true),
        (json!({"command": ["npm", "install"]}), true),
        (json!({"command": "npm", "args": ["install"]}), true),
        (json!({"commands": ["ls", "npm install"]}), true),
        (json!({"command": "rm a", "cwd": "db"}), true),
        (json!({"command": ["echo", "a; npm install"]}), false),
        (json!({"query": "npm install"}), false),
    ] {
        let call = json!({"tool_name": "mcp__box__run", "tool_input": input});
        assert_eq!(
            decision_in(&home.session("s").send("pre-tool", call)) == "deny",
            is_denied,
            "{input}"
        );
    }
    let moved = json!({"tool_name": "mcp__fs__move_file", "tool_input": {"source": "db/a", "destination": "a"}});
    assert_eq!(decision_in(&home.session("s").send("pre-tool", moved)), "deny");
}

#[test]
fn a_payload_past_the_limit_is_refused_only_where_something_guards_calls() {
    let payload = format!(r#"{{"tool_input": {{"command": "{}"}}}}"#, "a".repeat(65 << 20));
    let reply = denying_npm().raw_hook(&["pre-tool"], payload.as_bytes());
    assert_has(&reply["hookSpecificOutput"]["permissionDecisionReason"].to_string(), "64 MB");
    assert_eq!(Home::new().raw_hook(&["pre-tool"], payload.as_bytes()), json!({}));
}

#[test]
fn where_the_host_cannot_ask_only_allow_lets_a_call_through() {
    let home = Home::new();
    home.ok("rule add 'git push' --action ask");
    plugin(&home, "p", "events = 'pre-tool'", r#"! grep -q deploy || echo '{"verdict": "ask"}'"#);
    let send = |hook, fields| home.hook("codex", hook, &home.session("s").payload(fields));
    let says = |prompt| send("prompt", json!({"prompt": prompt}))["stopReason"].to_string();
    assert_has(&says("inner-os allow"), "No call is waiting");
    for command in ["git push", "deploy"] {
        let held = send("pre-tool", bash(command));
        assert_has(
            &held["hookSpecificOutput"]["permissionDecisionReason"].to_string(),
            "/inner-os allow",
        );
        says("No");
        assert_eq!(decision_in(&send("pre-tool", bash(command))), "deny");
        assert_has(&says("inner-os allow"), &format!("`{command}` may run once"));
        says("Go on");
        assert_eq!(decision_in(&send("pre-tool", bash(command))), "");
        assert_eq!(decision_in(&send("pre-tool", bash(command))), "deny");
    }
    assert_has(&home.fails("allow"), "in the chat");
    let by_the_model =
        json!({"input": {"sessionID": "s", "tool": "inner-os", "arguments": "allow"}});
    assert_has(&home.hook("opencode", "command", &by_the_model).to_string(), "This tool only");
}

#[test]
fn the_gate_is_registered_on_every_host_with_no_rule_in_sight() {
    for host in hosts() {
        let home = Home::new();
        home.ok(&format!("install --platform {host}"));
        assert!(home.outside_our_folder().values().any(|text| text.contains("pre-tool")), "{host}");
        assert!(!home.ok("rule add npm --action deny").contains("doctor"), "{host}");
    }
}

#[test]
fn the_marketplace_plugin_counts_as_an_install() {
    for (file, text) in [
        (".claude/settings.json", r#"{"enabledPlugins": {"inner-os@inner-os": true}}"#),
        (".codex/config.toml", "[plugins.\"inner-os@inner-os\"]\nenabled = true"),
    ] {
        let home = Home::new();
        home.write(file, text);
        let report = home.ok("doctor");
        assert!(
            report.contains("marketplace plugin") && !report.contains("not installed"),
            "{report}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_removal_of_more_files_than_can_be_looked_at_is_refused_if_a_rule_may_cover_one() {
    let home = Home::new();
    let folder = home.write("project/data/0", "").with_file_name("");
    for name in 1..100_010 {
        std::fs::File::create(folder.join(name.to_string())).unwrap();
    }
    home.ok("rule add --path .env --action deny");
    let reply = home.session("s").before("rm -rf data");
    assert_eq!(decision_in(&reply), "deny");
    assert_has(&reply.to_string(), "100,000 for a removal");
}
