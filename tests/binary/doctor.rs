//! Each diagnosis: break the thing, and see it named.

use crate::home::*;

pub fn healthy(host: &str) -> Home {
    let home = Home::new().linked_at("old/inner-os");
    home.ok(&format!("install --platform {host}"));
    home
}

fn report(home: &Home) -> Value {
    let output = home.run("doctor --json");
    let report: Value = text(&output.stdout).parse().unwrap();
    assert_eq!(output.status.code(), Some(i32::from(report["ok"] == false)));
    report
}

pub fn codes(home: &Home) -> String {
    let report = report(home);
    let lists = report["hosts"]
        .as_array()
        .unwrap()
        .iter()
        .chain([&report])
        .map(|section| section["problems"].as_array().unwrap());
    let problems: Vec<_> = lists.flatten().collect();
    assert!(problems.iter().all(|problem| problem["cure"] != ""));
    problems.iter().map(|problem| problem["code"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_fresh_install_is_green_and_the_doctor_leaves_no_trace() {
    let home = healthy("claude-code,cursor,opencode,hermes,openclaw,gemini,copilot");
    let before = home.tree("");
    assert_has(&home.ok("doctor"), "No problems found");
    assert_eq!(home.tree(""), before);
    assert_eq!(codes(&Home::new()), "unregistered");
}

#[test]
fn it_tells_the_version_the_last_hook_and_the_latest_errors() {
    let home = healthy("claude-code")
        .with_env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
        .with_env("CLAUDE_CODE_SESSION_ID", "s");
    home.script("bin/claude", "echo '9.9.1 (Claude Code)'");
    home.session("s").runs("ls");
    home.raw_hook(&["stop"], b"junk");
    let said = home.ok("doctor");
    for fact in [
        "9.9.1; we tested 2.1.358",
        "last used",
        "silent: scripted run",
        "stdin is not a JSON object",
        "Not found: codex",
    ] {
        assert_has(&said, fact);
    }
}

#[test]
fn what_is_the_user_s_to_mend_is_named() {
    let stray =
        r#"{"hooks": {"Stop": [{"hooks": [{"command": "inner-os stop --host claude-code"}]}]}}"#;
    for (host, name, content, code) in [
        ("claude-code", ".claude/settings.json", r#"{"disableAllHooks": true}"#, "disabled"),
        (
            "claude-code",
            "project/.claude/settings.local.json",
            r#"{"disableAllHooks": true}"#,
            "disabled",
        ),
        (
            "claude-code",
            ".claude/settings.json",
            r#"{"enabledPlugins": {"inner-os@skills-dir": false}}"#,
            "disabled",
        ),
        (
            "claude-code",
            ".claude/settings.json",
            r#"{"enabledPlugins": {"inner-os@inner-os": true}}"#,
            "twice",
        ),
        ("claude-code", ".claude/settings.json", stray, "twice"),
        ("claude-code", ".claude/settings.json", "{,}", "unreadable"),
        ("codex", ".codex/config.toml", "", "untrusted"),
        ("codex", ".codex/config.toml", "[features]\nhooks = false", "disabled untrusted"),
        (
            "codex",
            ".codex/config.toml",
            "[plugins.\"inner-os@inner-os\"]\nenabled = true",
            "twice untrusted",
        ),
        ("codex", ".codex/hooks.json", "{\"a\":", "unreadable"),
        (
            "gemini",
            ".gemini/settings.json",
            r#"{"hooksConfig": {"disabled": ["inner-os"]}}"#,
            "disabled",
        ),
        (
            "gemini",
            ".gemini/extensions/extension-enablement.json",
            r#"{"inner-os": {"overrides": ["!/*"]}}"#,
            "disabled",
        ),
        ("copilot", ".copilot/settings.json", r#"{"disableAllHooks": true}"#, "disabled"),
        (
            "hermes",
            ".hermes/config.yaml",
            "plugins: {enabled: [inner-os], disabled: [inner-os]}",
            "disabled",
        ),
        ("cursor", ".inner-os/config.toml", "frequency = 'loud'", "config"),
        ("cursor", ".inner-os/config.toml", "persona = 'gone'", "persona"),
        ("cursor", ".inner-os/personas/unused.md", "---\n", "persona"),
        ("cursor", ".inner-os/protocol/notes.toml", "a =", "unreadable"),
        (
            "cursor",
            ".inner-os/plugins/p/plugin.toml",
            "command = 'x'\nevents = ['pre-toll']",
            "plugin",
        ),
        (
            "cursor",
            ".inner-os/plugins/p/plugin.toml",
            "command = 'no-such'\nevents = ['mood']",
            "plugin",
        ),
        ("cursor", ".inner-os/state", "a file in the way", "storage"),
    ] {
        let home = healthy(host);
        home.write(name, content);
        assert_eq!(codes(&home), code, "{name}: {content}");
    }
    assert_eq!(codes(&healthy("hermes").with_env("HERMES_SAFE_MODE", "1")), "disabled");
    for (host, name, from, to, code) in [
        (
            "openclaw",
            ".openclaw/openclaw.json",
            "\"entries\"",
            "\"deny\": [\"inner-os\"], \"entries\"",
            "disabled",
        ),
        ("cursor", ".cursor/hooks.json", "\"stop\"", "\"stopp\": [], \"stop\"", "unreadable"),
    ] {
        let home = healthy(host);
        home.replace(name, from, to);
        assert_eq!(codes(&home), code);
    }
}

#[test]
fn codex_s_trust_is_read_hook_by_hook() {
    let home = healthy("codex");
    let key = home.path(".codex/hooks.json:stop:0:0");
    home.write(
        ".codex/config.toml",
        format!("[hooks.state.{key:?}]\ntrusted_hash = 'sha256:0'\nenabled = false"),
    );
    assert_eq!(codes(&home), "untrusted modified disabled");
    assert_has(&home.fails("doctor --fix"), "7 of our hooks are not trusted yet");
}

#[test]
fn a_second_registration_or_copy_is_named() {
    let home = healthy("cursor");
    home.ok("install --platform cursor --project");
    assert_eq!(codes(&home), "no_binary twice");
    let home = healthy("claude-code --static");
    home.ok("install --platform claude-code --static --project");
    assert_eq!(codes(&home), "twice");
}

#[test]
fn what_is_ours_to_mend_is_named_and_fixed() {
    type Break = fn(&mut Home);
    fn moved(home: &mut Home) {
        std::fs::remove_file(&home.binary).unwrap();
        home.binary = BINARY.into();
    }
    let cases: [(&str, Break, &str); 7] = [
        ("cursor", |home| drop(home.write(".cursor/hooks.json", "{}")), "unregistered"),
        ("hermes", |home| drop(home.write(".hermes/config.yaml", "a: 1")), "unregistered"),
        (
            "openclaw",
            |home| home.replace(".openclaw/openclaw.json", "Access\": true", "Access\": false"),
            "outdated",
        ),
        (
            "opencode",
            |home| home.replace(".config/opencode/plugins/inner-os.js", "60_000", "9000"),
            "outdated",
        ),
        (
            "claude-code --static",
            |home| drop(home.write(".inner-os/config.toml", "persona = 'cold'")),
            "outdated",
        ),
        ("gemini", moved, "no_binary"),
        (
            "claude-code",
            |home| {
                moved(home);
                home.script("old/inner-os", "echo {}");
            },
            "no_answer",
        ),
    ];
    for (host, damage, code) in cases {
        let mut home = healthy(host);
        damage(&mut home);
        assert_eq!(codes(&home), code, "{host}");
        assert_has(&home.ok("doctor --fix"), "Fixed");
    }
}
