//! A home in which an earlier version installed its hooks, and the binary replaced since.

use crate::home::*;

fn upgraded(version: &str) -> Home {
    let home = Home::new().linked_at("bin/inner-os");
    home.copy_folder(&repository().join(format!("tests/fixtures/installed-by-{version}")), "");
    let root = home.root.to_str().unwrap().replace('\\', "/");
    let binary = home.binary.to_str().unwrap().replace('\\', "/");
    for (name, text) in home.tree("") {
        if text.contains("/home/user") && !name.starts_with("bin/") {
            let text = text.replace("/home/user/bin/inner-os", &binary);
            home.write(&name, text.replace("/home/user", &root));
        }
    }
    home
}

fn doctor(home: &Home) -> Vec<(String, String)> {
    let report: Value = serde_json::from_slice(&home.run("doctor --json").stdout).unwrap();
    let mut problems = Vec::new();
    for host in report["hosts"].as_array().unwrap() {
        for problem in host["problems"].as_array().unwrap() {
            let code = format!("{} {}", host["host"], problem["code"]).replace('"', "");
            problems.push((code, problem["what"].as_str().unwrap().into()));
        }
    }
    problems
}

#[test]
fn the_doctor_names_old_hooks_and_one_install_mends_them() {
    let home = upgraded("0.1");
    let problems = doctor(&home);
    let says = |host: &str, part: &str| {
        let code = format!("{host} outdated");
        assert!(problems.iter().any(|it| it.0 == code && it.1.contains(part)), "{problems:#?}");
    };
    // That version did not know these two.
    for host in hosts().into_iter().filter(|host| !["pi", "qwen"].contains(host)) {
        says(host, "is from an earlier version");
    }
    says("codex", "Codex asks you to trust each hook that is new or changed");

    home.ok("install");
    let left: Vec<_> = doctor(&home).into_iter().map(|(code, _)| code).collect();
    assert_eq!(left, ["codex untrusted"]);
    home.ok("uninstall");
    let mut files = home.outside_our_folder().into_iter();
    assert_eq!(files.find(|(name, text)| !name.starts_with("bin/") && !text.is_empty()), None);
}

#[test]
fn hooks_that_lack_the_gate_are_named_once_and_the_doctor_mends_them() {
    let home = upgraded("0.2");
    let lacking: Vec<_> =
        doctor(&home).into_iter().filter(|it| it.0.ends_with("no_gate")).collect();
    assert_eq!(lacking.len(), 6, "{lacking:?}");
    assert_has(
        &home.ok("rule add npm --action deny"),
        "one more hook in Copilot CLI, Cursor, Gemini",
    );

    let told = |host, id| {
        let prompt = json!({"session_id": id, "prompt": "go", "user_message": "go"});
        home.hook(host, "prompt", &prompt).to_string().contains("doctor --fix")
    };
    for host in ["gemini", "hermes"] {
        let ids = [format!("{host}-1"), format!("{host}-1"), format!("{host}-2")];
        assert_eq!(ids.map(|id| told(host, id)), [true, false, false], "{host}");
    }
    assert!(!told("claude-code", "claude".into()));

    home.run("doctor --fix");
    let left: Vec<_> = doctor(&home).into_iter().map(|(code, _)| code).collect();
    assert_eq!(left, ["codex untrusted"]);
    assert!(!home.ok("rule add pip --action deny").contains("doctor"));
}

#[test]
fn under_old_limits_a_slow_plugin_is_stopped_before_it_costs_a_rule_its_verdict() {
    let home = upgraded("0.2");
    home.ok("rule add npm --action ask");
    crate::plugins::plugin(
        &home,
        "slow",
        "events = 'pre-tool'\ntimeout = 60",
        "sleep 50; touch ~/ended",
    );
    let reply = home.session("s").before("npm install");
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "ask");
    assert_has(reply["systemMessage"].as_str().unwrap(), "only 5 s. Run `inner-os doctor --fix`");
    assert!(!home.path("ended").exists());
}

#[test]
fn a_project_s_old_entries_are_replaced_and_not_doubled() {
    let home = Home::new();
    let cursor = "sh -c 'inner-os stop --host cursor 2>/dev/null || echo {}'";
    let claude = "inner-os stop --host claude-code 2>/dev/null || true";
    let files = [
        ("project/.cursor/hooks.json", json!({"stop": [{"command": cursor}]})),
        ("project/.claude/settings.json", json!({"Stop": [{"hooks": [{"command": claude}]}]})),
    ];
    for (name, hooks) in &files {
        home.write(name, json!({"hooks": hooks}).to_string());
    }
    home.ok("install --project --platform cursor claude-code");
    for (name, _) in files {
        assert_eq!(home.read(name).matches("inner-os stop").count(), 1, "{name}");
    }
}

#[test]
fn from_a_runner_s_cache_hooks_get_a_copy_that_can_be_replaced_while_it_runs() {
    let mut home = Home::new();
    home.binary = home.copy_program(BINARY.as_ref(), ".npm/_npx/1f/node_modules/x/bin/inner-os");
    let copy = home.path(&format!(".inner-os/bin/inner-os{}", std::env::consts::EXE_SUFFIX));
    assert_has(&home.ok("install --platform claude-code --dry-run"), "would be copied");
    assert!(!copy.exists());
    assert_has(&home.ok("install --platform claude-code"), "copied to ~/.inner-os/bin/inner-os");
    let hooks: Value = home.read(".claude/skills/inner-os/hooks/hooks.json").parse().unwrap();
    assert_eq!(hooks["hooks"]["Stop"][0]["hooks"][0]["command"], json!(copy));

    // The copy is made to differ from the next version, and is then kept running.
    let mut older = std::fs::read(&copy).unwrap();
    older.push(0);
    home.copy_program(&home.write("older", older), ".inner-os/bin/inner-os");
    #[cfg(unix)]
    home.chmod(".inner-os/bin/inner-os", 0o700);
    let mut running = home.program(&copy).args(["journal", "--follow"]).spawn().unwrap();
    home.ok("install --platform claude-code");
    assert!(running.try_wait().unwrap().is_none());
    running.kill().and_then(|()| running.wait()).unwrap();
    assert!(std::fs::read(&copy).unwrap() == std::fs::read(BINARY).unwrap());

    let cached = std::mem::replace(&mut home.binary, copy);
    std::fs::remove_file(cached).unwrap();
    assert_has(&home.ok("doctor"), "No problems found");
    home.binary = BINARY.into();
    home.ok("uninstall --purge");
    assert!(!home.path(".inner-os").exists());
}
