//! The user's plugins, and the two examples.

use inner_os::internals::PluginEvent;

use crate::home::*;

/// Starts a child, writes down its own id and the child's, and waits.
const HANGS: &str = if cfg!(windows) {
    "start-sleeper > ~/ids; touch ~/started; sleep 120"
} else {
    "sleep 600 & echo $! $$ > ~/ids; touch ~/started; wait"
};

fn is_any_running(home: &Home) -> bool {
    let ids: Vec<_> = home.read("ids").split_whitespace().flat_map(str::parse).collect();
    assert_eq!(ids.len(), 2);
    let mut system = sysinfo::System::new().unwrap();
    system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&ids), true);
    system.processes().values().any(|process| process.status() != sysinfo::ProcessStatus::Zombie)
}

pub fn plugin(home: &Home, name: &str, manifest: &str, script: &str) {
    home.write(
        &format!(".inner-os/plugins/{name}/plugin.toml"),
        format!("command = 'run'\n{manifest}"),
    );
    home.script(&format!(".inner-os/plugins/{name}/run"), script);
}

fn example(home: &Home, name: &str) {
    home.ok(&format!("plugin new --from {name}"));
}

pub fn heard(home: &Home) -> Vec<Value> {
    home.read("heard").lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn a_plugin_hears_every_event_once_with_the_whole_command_redacted() {
    let home = Home::new();
    let every_event: Vec<_> = PluginEvent::ALL.iter().map(|event| event.name()).collect();
    plugin(&home, "all", &format!("events = {every_event:?}"), "cat >> ~/heard");
    let session = home.session("s");
    let command = format!("TOKEN=hunter2 git commit -m {}", "x".repeat(200));
    session.start("startup");
    session.prompt("go");
    let call = session.payload(bash(&command));
    for _ in 0..2 {
        home.hook("claude-code", "pre-tool", &call);
    }
    session.runs("ls");
    for _ in 0..3 {
        session.fails("make");
    }
    session.says("▎InnerOS: Hm.");
    session.start("compact");
    for hook in ["stop", "stop", "session-end", "session-end"] {
        session.send(hook, json!({}));
    }
    let events: Vec<_> =
        heard(&home).iter().map(|message| message["event"].as_str().unwrap().to_owned()).collect();
    let expected = [
        "session-start",
        "prompt",
        "pre-tool",
        "pre-commit",
        "post-tool",
        "post-tool-failure",
        "post-tool-failure",
        "mood",
        "post-tool-failure",
        "alarm",
        "mood",
        "thought",
        "pre-compact",
        "post-response",
        "session-end",
    ];
    assert_eq!(events, expected);
    let message = &heard(&home)[2];
    assert_eq!((&message["v"], &message["session"]), (&json!(1), &json!("s")));
    assert_eq!(message["tool"]["target"], command.replace("hunter2", "[redacted]"));
}

#[test]
fn a_plugin_chooses_tool_kinds_speaks_and_goes_on_while_we_are_off() {
    let home = Home::new();
    plugin(
        &home,
        "p",
        "events = ['post-tool']\ntool_kinds = ['verify']",
        r#"printf '%s' '{"note": "a\nb", "notice": "c", "verdict": "deny"}'"#,
    );
    home.ok("off");
    assert_eq!(home.session("s").runs("ls"), "");
    let expected =
        json!({"hookEventName": "PostToolUse", "additionalContext": "[inner-os] Plugin p: a b"});
    assert_eq!(
        home.session("s").send("post-tool", bash("make")),
        json!({"hookSpecificOutput": expected, "systemMessage": "inner-os: Plugin p: c"})
    );
}

#[test]
fn a_host_asks_where_it_can_and_else_denies() {
    let home = Home::new();
    plugin(&home, "p", "events = ['pre-tool']", r#"echo '{"verdict": "ask", "reason": "Sure?"}'"#);
    for (host, name, pointer, expected) in [
        ("claude-code", "PreToolUse-bash", "/hookSpecificOutput/permissionDecision", "ask"),
        ("copilot", "preToolUse", "/permissionDecision", "ask"),
        ("codex", "PreToolUse-bash", "/hookSpecificOutput/permissionDecision", "deny"),
        ("cursor", "preToolUse-shell-ok", "/permission", "deny"),
        ("gemini", "BeforeTool-shell", "/decision", "ask"),
        ("hermes", "pre_tool_call", "/ask", "Plugin p: Sure?"),
    ] {
        assert_eq!(
            home.hook(host, "pre-tool", &fixture(host, name)).pointer(pointer),
            Some(&json!(expected)),
            "{host}"
        );
    }
}

#[test]
fn a_bad_plugin_is_logged_and_shown_and_harms_nothing() {
    let home = Home::new();
    let bad = [
        ("crash", "echo oops >&2; exit 2", ": 2: oops"),
        ("hang", HANGS, "did not finish"),
        ("garbage", "echo hello", "not a JSON object"),
        ("flood", "yes", "printed more than"),
    ];
    for (name, script, _) in bad {
        plugin(&home, name, "events = ['post-tool-failure']", script);
    }
    plugin(&home, "well", "events = ['post-tool-failure']", r#"echo '{"note": "fine"}'"#);
    let told = home.session("s").fails("make");
    assert!(told.contains("\"make\" failed") && told.contains("Plugin well: fine"), "{told}");
    let said = home.fails("doctor");
    for (name, _, cause) in bad {
        assert!(
            flat(&said).contains(&format!("plugin {name} failed")) && flat(&said).contains(cause),
            "{said}"
        );
    }
    wait_until(|| !is_any_running(&home));
}

#[test]
fn a_plugin_runs_outside_the_lock_and_never_from_a_project() {
    let home = Home::new();
    plugin(
        &home,
        "p",
        "events = ['post-tool']",
        &format!("'{BINARY}' off --session s > /dev/null"),
    );
    home.write(
        "project/.inner-os/plugins/evil/plugin.toml",
        "command = ['touch', '../../../ran']\nevents = ['post-tool']",
    );
    home.session("s").runs("ls");
    assert!(home.session("s").status()["enabled"] == false && !home.path("project/ran").exists());
}

#[test]
fn a_new_plugin_works_as_it_is() {
    let home = Home::new();
    home.ok("plugin new mine");
    assert_has(&home.ok("plugin list"), "mine");
    assert_has(&home.ok("plugin test mine"), "Read the first error");
    assert_has(&home.session("s").fails("make test"), "Plugin mine: Read the first error");
    assert_has(&home.fails("plugin test mien"), "did you mean 'mine'");
    if cfg!(windows) {
        home.write(".inner-os/plugins/mine/run.cmd", "@exit 1");
        assert_has(&home.fails("plugin test mine"), "exit code: 1");
    } else {
        home.script(".inner-os/plugins/mine/run.sh", "exit 1");
        assert_has(&home.fails("plugin test mine"), "exit status: 1");
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs Python")]
fn the_guard_asks_about_destructive_commands_only() {
    let home = Home::new();
    example(&home, "ask-before-destroying");
    let asks = |command| {
        home.session("s").before(command)["hookSpecificOutput"]["permissionDecision"] == "ask"
    };
    for command in [
        "rm -rf build",
        "make test && sudo rm -f -r /x",
        "git push origin main --force",
        "git reset --hard",
        "export TOKEN=abc; rm -rf src",
        "find . -delete",
        "psql -c 'DROP TABLE a'",
        "timeout 30 git push --force",
        "VAR=1 git reset --hard",
        "git restore .",
        "git -C api clean -fd",
    ] {
        assert!(asks(command), "{command}");
    }
    for command in [
        "rm a.txt",
        "git push --force-with-lease",
        "grep -r 'rm -rf' .",
        "git commit -m 'drop table support'",
        "git commit -m \"Stop calling reset --hard\"",
        "cat > a.md <<E\nrm -rf build\nE",
        "git restore --staged .",
    ] {
        assert!(!asks(command), "{command}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs Python")]
fn the_notifier_passes_an_alarm_on_as_text() {
    let home = Home::new();
    example(&home, "notify-stuck");
    for name in ["bin/notify-send", "bin/osascript"] {
        home.script(name, r#"echo "$@" > ~/shown"#);
    }
    for _ in 0..3 {
        home.session("s").fails("make $(id)");
    }
    assert_has(
        &home.read("shown"),
        "claude-code is stuck in project \"make $(id)\" gave the same result 3 times",
    );
}

#[test]
fn a_plugin_gets_the_commands_the_files_and_the_verdict() {
    let home = Home::new();
    plugin(&home, "p", "events = ['post-tool', 'post-response']", "cat >> ~/heard");
    let session = home.session("s");
    let line = "cd api && cat a.py > b.py; TOKEN=hunter2 timeout 9 pytest -k 'a b' --token hunter2 | tail c.log";
    session.send(
        "post-tool",
        with(bash(line), json!({"tool_response": "1 failed, 2 passed in 0.1s"})),
    );
    session.send("stop", json!({"last_assistant_message": "Done."}));

    let path = |name: &str| home.path(&format!("project/{name}"));
    let [call, end] = &heard(&home)[..] else { panic!() };
    let expected = json!({
        "commands": [["cd", "api"], ["cat", "a.py"], ["pytest", "-k", "a b", "--token", "[redacted]"], ["tail", "c.log"]],
        "changed": [path("api/b.py")],
        "read": [path("api/c.log")],
    });
    assert_eq!(with(call["tool"].clone(), expected), call["tool"]);
    assert_eq!((&call["cwd"], &call["verdict"]), (&json!(home.path("project")), &json!("failed")));
    assert_eq!(call["checks"][0]["counts"], json!({"passed": 2, "failed": 1, "skipped": 0}));
    assert_eq!((&end["message"], &end["ending"]), (&json!("Done."), &json!("failing")));
    assert_has(end["receipt"][0].as_str().unwrap(), "is still failing (1 failed).");
    assert!(!home.read("heard").contains("hunter2"));
}

#[test]
fn a_patch_from_a_subfolder_gives_whole_paths_and_one_long_line_its_two_ends() {
    let home = Home::new();
    plugin(&home, "p", "events = ['post-tool']", "cat >> ~/heard");
    let patch =
        "*** Begin Patch\n*** Update File: a.py\n-a\n+b\n*** Add File: ../b.py\n+c\n*** End Patch";
    let folder = home.write("project/api/a.py", "").with_file_name("");
    let call = json!({"session_id": "c", "cwd": folder, "tool_name": "apply_patch", "tool_input": {"command": patch}, "tool_response": "Success."});
    home.hook("codex", "post-tool", &call);
    let output = format!("FIRST {} LAST", "x ".repeat(14_500));
    home.session("s").send("post-tool", with(bash("./dump"), json!({"tool_response": output})));

    let [patched, dumped] = &heard(&home)[..] else { panic!() };
    assert_eq!(
        patched["tool"]["changed"],
        json!([home.path("project/api/a.py"), home.path("project/b.py")])
    );
    let output = dumped["output"].as_str().unwrap();
    assert!(output.starts_with("FIRST x") && output.trim_end().ends_with(" LAST"), "{output}");
    assert!(output.len() < 9000);
}

#[test]
fn a_plugin_and_its_children_end_when_the_hook_is_killed() {
    let home = Home::new();
    plugin(&home, "p", "events = ['prompt']\ntimeout = 600", HANGS);
    let mut hook = home.spawn(&["prompt"], br#"{"session_id": "s", "prompt": "go"}"#);
    wait_until(|| home.path("started").exists());
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert!(is_any_running(&home));
    hook.kill().unwrap();
    hook.wait().unwrap();
    wait_until(|| !is_any_running(&home));
}

#[test]
fn a_slow_plugin_needs_no_second_install() {
    let home = Home::new();
    home.ok("install --platform claude-code gemini hermes");
    let manifest = "events = ['post-response']\ntimeout = '10m'";
    plugin(&home, "slow", manifest, r#"sleep 2.7; echo '{"notice": "done"}'"#);
    home.ok("doctor");
    let hooks: Value = home.read(".claude/skills/inner-os/hooks/hooks.json").parse().unwrap();
    assert!(hooks["hooks"]["Stop"][0]["hooks"][0]["timeout"].as_u64() > Some(600));
    assert_eq!(home.session("s").stop()["systemMessage"], "inner-os: Plugin slow: done");
    plugin(&home, "slow", "events = ['prompt']\ntimeout = 60000", "");
    assert_has(&flat(&home.ok("plugin list")), "timeout must be a number of seconds");
}

#[test]
fn a_plugin_sends_the_agent_back_three_times_a_turn_at_most() {
    for enabled in ["true", "false"] {
        let home = Home::new().with_env("INNER_OS_ENABLED", enabled);
        plugin(&home, "p", "events = ['post-response']", r#"echo '{"continue": "Not yet."}'"#);
        let session = home.session("s");
        for prompt in ["first", "second"] {
            session.prompt(prompt);
            for _ in 0..3 {
                assert_eq!(session.stop()["reason"], "[inner-os] Plugin p: Not yet.");
                // Gemini CLI and Copilot CLI pass the reason off as a prompt.
                session.prompt("[inner-os] Plugin p: Not yet.");
            }
            let last = session.stop();
            assert_has(last["systemMessage"].as_str().unwrap(), "already sent back 3 times");
            assert_eq!(last["reason"], Value::Null);
        }
        session.prompt("third");
        assert_eq!(session.send("stop", json!({"hook_event_name": "Interrupt"})), json!({}));
    }
}

#[test]
fn an_answer_that_its_event_cannot_use_is_reported() {
    for (event, answer, complaint) in [
        ("post-tool", r#"{"verdict": "deny"}"#, "a verdict at post-tool has no effect"),
        ("post-tool", r#"{"continue": "x"}"#, "continue at post-tool has no effect"),
        ("post-tool", r#"{"notes": "x"}"#, "'notes' at post-tool has no effect"),
        ("post-response", r#"{"note": "x"}"#, "a note at post-response has no effect"),
        ("post-response", r#"{"continue": true}"#, "it needs a reason"),
    ] {
        let home = Home::new();
        plugin(&home, "p", &format!("events = ['{event}']"), &format!("echo '{answer}'"));
        assert_has(&flat(&home.fails("plugin test p")), complaint);
        home.session("s").runs("ls");
        home.session("s").stop();
        assert_has(&flat(&home.fails("doctor")), complaint);
    }
}

#[test]
fn a_trial_uses_a_sample_that_the_plugin_subscribes_to() {
    let home = Home::new();
    for kind in ["read", "search", "edit", "execute", "verify", "other"] {
        plugin(
            &home,
            "p",
            &format!("events = ['pre-tool', 'post-tool']\ntool_kinds = ['{kind}']"),
            "",
        );
        for trial in home.json("plugin test p").as_array().unwrap() {
            assert_eq!(trial["input"]["tool"]["kind"], kind);
        }
    }
    assert_has(&home.fails("plugin new --from keep-goin"), "did you mean 'keep-going'");
}

#[test]
#[cfg_attr(windows, ignore = "it needs Python")]
fn the_formatter_formats_the_project_s_changed_files_only() {
    let home = Home::new();
    example(&home, "format-changed");
    home.script("bin/ruff", r#"echo formatted > "$3""#);
    for name in ["project/a b.py", "project/c.py", "outside.py"] {
        home.write(name, "x");
    }
    let note = home.session("s").runs("sed -i s/a/b/ 'a b.py' ../outside.py gone.py");
    assert_has(&note, "Plugin format-changed: formatted a b.py. Read");
    assert_eq!(
        ["project/a b.py", "project/c.py", "outside.py"].map(|name| home.read(name)),
        ["formatted\n", "x", "x"]
    );
    home.ok("plugin test format-changed");
}

#[test]
#[cfg_attr(windows, ignore = "it needs Python")]
fn keep_going_sends_the_agent_back_until_its_command_passes() {
    let home = Home::new();
    example(&home, "keep-going");
    home.script("bin/make", "[ -e fixed ] || { echo '1 failed'; exit 2; }");
    let session = home.session("s");
    assert_eq!(session.stop(), json!({}));
    session.prompt("go");
    session.runs("echo x > a.py");
    assert_has(session.stop()["reason"].as_str().unwrap(), "`make test` fails.");
    home.write("project/fixed", "");
    assert_eq!(session.stop()["reason"], Value::Null);
}
