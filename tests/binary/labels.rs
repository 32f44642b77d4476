//! What is stored of a command: the words that are understood, and no other.

use inner_os::internals::shell_tool;

use crate::home::*;

/// `S` stands for the secret.
const WITH_A_SECRET: &[&str] = &[
    "export API_KEYS=S,b",
    "curl -u S: x",
    "cargo login S",
    "psql 'postgres://me:S;x@db'",
    "curl 'https://a.example/v1/items?k=S&page=2'",
    "curl https://a.example/hook/S",
    "frob S",
    "frob connect -x S",
    "frob -xS",
    "frob --with=S",
    "frob me:S@box",
    "frob me/S@box",
    "frob '{\"k\": \"S\"}'",
    "frob k=S",
    "K=S frob",
    "env K=S cargo test",
    "sudo frob S && ls",
    "ssh box 'frob S'",
    "echo S | frob",
    "frob <<< S",
    "frob <<E\nS\nE",
    "frob $(printf S)",
    "frob # S",
    "pytest --dsn S",
    "mvn test -Dk=S",
    "git clone https://S@forge.example/a.git",
    "git commit -m 'use S'",
    "grep S .env",
];

fn label(command: &str) -> String {
    shell_tool("Bash", command).label.to_string()
}

#[test]
fn a_secret_is_not_stored_whatever_tool_is_given_it() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut keys: Vec<String> = vec!["Tr0ub4dor".into(), "Winter2031".into(), "hunter22".into()];
    for length in [12, 20, 40] {
        keys.extend((0..30).map(|_| (0..length).map(|_| random.alphanumeric()).collect()));
    }
    keys.extend((0..30).map(|_| format!("{:032x}", random.u128(..))));
    for (shape, key) in
        WITH_A_SECRET.iter().flat_map(|shape| keys.iter().map(move |key| (shape, key)))
    {
        let (before, after) = shape.rsplit_once('S').unwrap();
        let stored = label(&format!("{before}{key}{after}"));
        assert!(!stored.contains(&key[1..7]), "{stored}");
    }
}

#[test]
fn a_password_that_is_a_plain_word_is_known_by_its_place() {
    for (command, stored) in [
        ("export API_KEYS=letmein,b", "export API_KEYS=…"),
        ("curl -u letmein: x", "curl -u …: x"),
        ("cargo login letmein", "cargo login …"),
        ("frob --password letmein up", "frob --password … up"),
        ("pytest --password=letmein tests", "pytest --password=… tests"),
        ("mvn deploy -Ddb.password=letmein", "mvn deploy -Ddb.password=…"),
        ("ngrok authtoken letmein", "ngrok authtoken …"),
        ("frob -u admin:letmein up", "frob -u … up"),
        ("frob 'correct horse battery'", "frob …"),
        ("psql 'postgres://me:letmein;x@db'", "psql 'postgres://…@db'"),
    ] {
        assert_eq!(label(command), stored);
    }
}

#[test]
fn a_person_can_recognise_the_command() {
    for command in [
        "cargo test login -p server",
        "cargo run -p server",
        "ls /absent-7431",
        "find . -path ./mysql -prune",
        "git commit -m '修复登录问题'",
        "grep -rn привет документы/",
        "frob 設定 ファイル",
        "uv run python3 scripts/check.py --skip-smoke 2>&1 | tail -10",
        "npm run db:migrate",
        "git show cca17b9a3 --stat",
        "sed -n '240,275p' src/UserCodeCC.ts",
        "rg -n 'parseArgs|toJson' src",
        "xcodebuild test -project Cee.xcodeproj -scheme Cee -only-testing:CeeTests/Scroll",
        "go test ./pkg/... -run TestOAuth2Login",
        "curl -X POST http://localhost:8080/api/v1/users",
        "docker run -p 8080:80 nginx",
    ] {
        assert_eq!(label(command), command);
    }
    let far = "cd /home/me/work/company/monorepo/packages/frontend/apps/dashboard && npm run build";
    assert_eq!(label(far), "cd …/dashboard && npm run build");
}

#[test]
fn a_check_keeps_its_tool_files_and_filter_after_any_prefix() {
    let home = Home::new();
    let prefix: String =
        "ABCDEFGHIJKL".chars().map(|c| "SOME_SETTING_?=1 ".replace('?', &c.to_string())).collect();
    let check = "pytest tests/test_s3.py -k TestOAuth2";
    home.session("s").fails(&format!("env {prefix}{check}"));
    let record = home.journal("--kind tool").remove(0);
    assert_eq!(record["target"], format!("env … {check}"));
    assert_eq!(record["checks"][0]["command"], check);
}

#[test]
fn a_fetch_a_rule_and_an_aside_store_no_secret() {
    let home = Home::new();
    home.write(".inner-os/config.toml", "[[rule]]\ncommand = 'echo *'\naction = 'deny'\n");
    let session = home.session("s");
    let url = "https://a.example/items?k=letmein";
    session.send("post-tool", json!({"tool_name": "WebFetch", "tool_input": {"url": url}}));
    session.send("pre-tool", bash("echo letmein | docker login --password-stdin"));
    session.says("▎InnerOS: `API_KEY` is set to `letmein`");
    assert_eq!(home.journal("--kind tool")[0]["target"], "https://a.example/items?…");
    assert_eq!(home.journal("--kind rule")[0]["target"], "echo …");
    assert_eq!(home.journal("--kind thought")[0]["text"], "`API_KEY` is set to `[redacted]`");
    assert!(!home.stored().contains("letmein"));
}

#[test]
fn an_export_labels_a_record_that_holds_a_command_in_full() {
    let home = Home::new();
    let command = "frob Tr0ub4dor && pytest tests/test_a.py";
    let alarm = format!("\"{command}\" gave the same result 3 times, with no edit between.");
    let check = json!({"command": "pytest --dsn Tr0ub4dor", "kind": "test", "verdict": "failed"});
    let records = [
        json!({"kind": "tool", "tool": "Bash", "tool_kind": "verify", "target": command, "outcome": "failed", "checks": [check], "failing": command, "later": 1}),
        json!({"kind": "tool", "tool": "WebFetch", "tool_kind": "other", "target": "https://a.example/?k=Tr0ub4dor", "outcome": "ok"}),
        json!({"kind": "tool", "tool": "Read", "tool_kind": "read", "target": "My Notes/Q3x9.md", "outcome": "ok"}),
        json!({"kind": "alarm", "rule": "repeat", "text": alarm}),
        json!({"kind": "notice", "text": format!("The answer says \"OK\", but `{command}` last failed.")}),
        json!({"kind": "rule", "rule": "frob", "action": "deny", "tool": "Bash", "target": command}),
        json!({"kind": "thought", "text": "`API_KEY` is set to `Tr0ub4dor`"}),
        json!({"kind": "receipt", "ending": "failing", "lines": [format!("\"{command}\" is still failing.")]}),
    ];
    let common =
        json!({"v": 1, "time": "2026-12-01T10:00:00Z", "host": "codex", "session": "older"});
    let lines: Vec<_> = records.map(|record| format!("{}\n", with(common.clone(), record))).into();
    home.write(".inner-os/journal/older.jsonl", lines.concat());

    for format in ["md", "html", "jsonl"] {
        let export = home.ok(&format!("export --session older --format {format}"));
        assert!(!export.contains("Tr0ub4dor"), "{export}");
        assert_has(&export, "frob … ");
        assert_has(&export, "Q3x9.md");
    }
    assert_has(&home.ok("export --session older --format jsonl"), "\"later\":1");
    assert_eq!(home.read(".inner-os/journal/older.jsonl"), lines.concat());
}
