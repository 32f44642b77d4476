//! The user's plugins, and the two examples.

use inner_os::internals::PluginEvent;

use crate::home::*;

pub fn plugin(home: &Home, name: &str, manifest: &str, script: &str) {
    home.write(
        &format!(".inner-os/plugins/{name}/plugin.toml"),
        format!("command = 'run'\n{manifest}"),
    );
    home.script(&format!(".inner-os/plugins/{name}/run"), script);
}

fn example(home: &Home, name: &str) {
    home.link(&format!(".inner-os/plugins/{name}"), &repository().join("hooks/plugins").join(name));
}

fn heard(home: &Home) -> Vec<Value> {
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
fn where_a_host_cannot_ask_it_denies() {
    let home = Home::new();
    plugin(&home, "p", "events = ['pre-tool']", r#"echo '{"verdict": "ask", "reason": "Sure?"}'"#);
    for (host, name, pointer, expected) in [
        ("claude-code", "PreToolUse-bash", "/hookSpecificOutput/permissionDecision", "ask"),
        ("copilot", "preToolUse", "/permissionDecision", "ask"),
        ("codex", "PreToolUse-bash", "/hookSpecificOutput/permissionDecision", "deny"),
        ("cursor", "preToolUse-shell-ok", "/permission", "deny"),
        ("gemini", "BeforeTool-shell", "/decision", "deny"),
        ("hermes", "pre_tool_call", "/deny", "Plugin p: Sure?"),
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
        ("crash", "echo oops >&2; exit 2", "exit status: 2: oops"),
        ("hang", "sleep 600 & echo $! > ~/child; wait", "did not finish"),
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
    let state = text(&home.shell("ps -o stat= -p $(cat ~/child)", "").stdout);
    assert!(state.trim().is_empty() || state.contains('Z'), "its child lives on: {state}");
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
    home.script(".inner-os/plugins/mine/run.sh", "exit 1");
    assert_has(&home.fails("plugin test mine"), "exit status: 1");
}

#[test]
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
    ] {
        assert!(asks(command), "{command}");
    }
    for command in [
        "rm a.txt",
        "git push --force-with-lease",
        "grep -r 'rm -rf' .",
        "git commit -m 'drop table support'",
    ] {
        assert!(!asks(command), "{command}");
    }
}

#[test]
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
