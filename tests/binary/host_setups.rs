//! Hosts as people really run them: older, under a policy, in a profile, with a config in parts.

use crate::doctor::{codes, healthy};
use crate::home::*;

#[test]
fn a_host_that_is_too_old_is_named_with_its_cure() {
    for host in inner_os::internals::ALL_HOSTS {
        let home = Home::new();
        home.script(&format!("bin/{}", host.programs[0]), "echo 'Version 0.0.9 (a host)'");
        let said = home.ok(&format!("install --platform {}", host.name));
        let expected =
            format!("{} 0.0.9 is too old: our hooks need {} or later", host.title, host.oldest[0]);
        assert_has(&said, &format!("{expected}: {}", host.upgrade));
        assert!(
            !said.contains("New sessions will") && codes(&home).starts_with("too_old"),
            "{said}"
        );
        home.script(&format!("bin/{}", host.programs[0]), &format!("echo {}", host.oldest[0]));
        assert!(!codes(&home).contains("too_old"));
    }
}

#[test]
fn an_older_codex_is_not_asked_to_trust_hooks_that_it_does_not_know() {
    for (version, count) in [("0.140.0", 6), ("0.145.0", 7), ("0.150.0", 8)] {
        let home = healthy("codex");
        home.script("bin/codex", &format!("echo codex-cli {version}"));
        assert_has(&home.fails("doctor"), &format!("{count} of our hooks are not trusted"));
    }
}

#[test]
fn a_team_s_settings_get_only_events_that_every_claude_code_knows() {
    let home = Home::new();
    let from_format_1 =
        json!([{"hooks": [{"command": "inner-os stop --host claude-code 2>/dev/null || true"}]}]);
    home.write(
        "project/.claude/settings.json",
        json!({"hooks": {"Interrupt": from_format_1}}).to_string(),
    );
    home.ok("install --platform claude-code --project");
    let settings: Value = home.read("project/.claude/settings.json").parse().unwrap();
    let events: Vec<_> = settings["hooks"].as_object().unwrap().keys().collect();
    assert_eq!(
        events,
        ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"]
    );
    assert!(!home.tree("project").into_values().any(|text| text.contains("Interrupt")));
}

#[test]
fn an_organisation_s_policy_is_named() {
    let other = json!({"source": "github", "repo": "team/plugins"});
    for (policy, code) in [
        (json!({"strictKnownMarketplaces": []}), "policy"),
        (json!({"strictKnownMarketplaces": [other]}), "policy"),
        (json!({"strictKnownMarketplaces": [other, {"source": "skills-dir"}]}), ""),
        (json!({"blockedMarketplaces": [{"source": "skills-dir"}]}), "policy"),
        (json!({"allowManagedHooksOnly": true}), "policy"),
        (json!({"disableAllHooks": true}), "policy"),
    ] {
        let home = Home::new();
        home.write(".claude/remote-settings.json", policy.to_string());
        assert_eq!(home.ok("install").contains("administrator"), code == "policy");
        assert_eq!(codes(&home), code, "{policy}");
    }
}

/// A host, and a file that it would write for a session now.
fn session_files() -> [(&'static str, &'static str, String); 7] {
    let (utc, local) = (chrono::Utc::now(), chrono::Local::now());
    [
        ("claude-code", ".claude/projects/-p/1.jsonl", "{}".into()),
        ("cursor", ".cursor/projects/p/agent-transcripts/1/1.jsonl", "{}".into()),
        ("gemini", ".gemini/tmp/p/chats/session-1.jsonl", "{}".into()),
        ("copilot", ".copilot/session-state/1/events.jsonl", r#"{"type":"user.message"}"#.into()),
        ("openclaw", ".openclaw/agents/main/agent/openclaw-agent.sqlite", String::new()),
        (
            "opencode",
            ".local/share/opencode/log/opencode.log",
            format!("timestamp={utc:?} message=loop session.id=ses_1"),
        ),
        (
            "hermes",
            ".hermes/logs/agent.log",
            format!("{} INFO conversation turn: x", local.format("%F %T,%3f")),
        ),
    ]
}

#[test]
fn a_session_since_the_install_with_no_hook_of_ours_is_a_problem() {
    for index in 0..session_files().len() {
        let home = Home::new();
        let (host, name, content) = &session_files()[index];
        home.write(name, content);
        // The times of files are coarse.
        std::thread::sleep(std::time::Duration::from_millis(20));
        home.ok(&format!("install --platform {host}"));
        assert_eq!(codes(&home), "", "{host}");

        std::thread::sleep(std::time::Duration::from_millis(20));
        home.write(name, &session_files()[index].2);
        assert_eq!(codes(&home), "never_fired", "{host}");
        let ids = json!({
            "session_id": "s",
            "sessionId": "s",
            "input": {"sessionID": "s"},
            "ctx": {"sessionKey": "s"},
        });
        home.hook(host, "prompt", &ids);
        assert_eq!(codes(&home), "", "{host}");
        home.ok("forget --all");
        assert_eq!(codes(&home), "", "{host}, after forgetting");
    }
}

#[test]
fn hooks_that_have_stopped_firing_are_a_problem() {
    let home = healthy("claude-code");
    home.age(".claude", "");
    home.session("s").runs("ls");
    let store = inner_os::internals::Store::at(home.path(".inner-os"));
    inner_os::internals::update_session(&store, "s", |state| {
        state.updated -= chrono::TimeDelta::days(2);
    })
    .unwrap();
    assert_eq!(codes(&home), "");
    home.write(".claude/projects/-p/1.jsonl", "{}");
    assert_has(&home.fails("doctor"), "none of our hooks has run since they last did");
}

#[test]
fn a_project_s_install_answers_only_for_that_project_s_sessions() {
    let home = Home::new();
    home.put_binary("bin/inner-os");
    home.ok("install --platform claude-code --project");
    std::thread::sleep(std::time::Duration::from_millis(20));
    home.write(".claude/projects/-elsewhere/1.jsonl", "{}");
    assert_eq!(codes(&home), "");
    let folder = home.path("project").to_str().unwrap().replace(['/', '\\', ':', '.', '_'], "-");
    home.write(&format!(".claude/projects/{folder}/1.jsonl"), "{}");
    assert_eq!(codes(&home), "never_fired");
}

#[test]
fn hermes_s_active_profile_gets_the_install_and_a_later_switch_is_noticed() {
    let home = healthy("hermes,cursor");
    home.write(".hermes/profiles/work/config.yaml", "model: x\n");
    home.write(".hermes/profiles/bot/config.yaml", "model: x\n");
    home.write(".hermes/active_profile", "work\n");
    assert_has(
        &home.fails("doctor"),
        "installed in ~/.hermes, but Hermes Agent now uses ~/.hermes/profiles/work",
    );
    assert_has(&home.ok("install"), "Other profiles (bot)");
    assert_has(&home.read(".hermes/profiles/work/config.yaml"), "inner-os");
    assert_eq!(codes(&home), "");
    home.ok("uninstall");
    assert!(!home.tree(".hermes").values().any(|text| text.contains("inner-os")));
}

#[test]
fn hermes_s_config_is_read_as_pyyaml_reads_it() {
    for (config, enabled) in [
        ("model: a\nmodel: b\nplugins:\n  enabled: [one]\n", json!(["one", "inner-os"])),
        ("plugins:\n  enabled: [dead]\nplugins:\n  enabled: [one]\n", json!(["one", "inner-os"])),
        ("plugins:\n  enabled: [dead]\n  enabled:\n  - one\n", json!(["one", "inner-os"])),
        (
            "base: &base\n  enabled: [one, two]\nplugins:\n  <<: *base\n",
            json!(["one", "two", "inner-os"]),
        ),
        ("base: &base\n  plugins: {enabled: [one]}\n<<: *base\n", json!(["one", "inner-os"])),
    ] {
        let home = Home::new();
        let path = home.write(".hermes/config.yaml", config);
        home.ok("install");
        assert_eq!(
            inner_os::internals::read_yaml(&path).unwrap()["plugins"]["enabled"],
            enabled,
            "{config}"
        );
        home.write(
            ".hermes/config.yaml",
            format!("later: 1\n{}", home.read(".hermes/config.yaml")),
        );
        home.ok("uninstall");
        assert_eq!(home.read(".hermes/config.yaml"), format!("later: 1\n{config}"));
    }
}

#[test]
fn openclaw_s_includes_are_followed() {
    for (config, part, edited) in [
        ("{plugins: {$include: './part.json5'}}", "{allow: ['theirs']}", "part.json5"),
        ("{$include: './part.json5'}", "{plugins: {allow: ['theirs']}}", "part.json5"),
        ("{$include: ['./part.json5'], a: 1}", "{plugins: {allow: ['theirs']}}", "openclaw.json"),
    ] {
        let home = Home::new();
        home.write(".openclaw/openclaw.json", config);
        home.write(".openclaw/part.json5", part);
        let before = home.outside_our_folder();
        home.ok("install");
        assert_eq!(
            home.read(&format!(".openclaw/{edited}")).matches("\"inner-os\"").count(),
            2,
            "{config}"
        );
        assert_eq!(codes(&home), "");
        home.ok("uninstall");
        assert_eq!(home.outside_our_folder(), before);
    }
    for (config, part) in [
        ("{$include: ['./part.json5']}", "{plugins: {deny: ['inner-os']}}"),
        ("{plugins: {allow: {$include: './part.json5'}}}", "['theirs']"),
    ] {
        let home = Home::new();
        home.write(".openclaw/openclaw.json", config);
        home.write(".openclaw/part.json5", part);
        home.ok("install");
        assert_eq!(codes(&home), "disabled", "{config}");
    }
}
