//! What earlier versions stored opens whole. The fixtures are never regenerated: a new format gets a
//! folder of its own.

use inner_os::internals::{Memory, Store, peek_session};

use crate::home::*;

fn as_version_one_left_it() -> Home {
    let home = Home::new();
    let fixtures = repository().join("tests/fixtures/format-1");
    home.copy_folder(&fixtures.join("inner-os"), ".inner-os");
    home.write(".cursor/hooks.json", std::fs::read(fixtures.join("cursor-hooks.json")).unwrap());
    home
}

#[test]
fn settings_personas_and_memory_open() {
    let home = as_version_one_left_it();
    assert_eq!(
        home.json("status"),
        json!({"enabled": true, "persona": "mine", "frequency": "low", "language": "en"})
    );
    assert_eq!(home.json("persona show")["moods"]["stuck"], "admit it plainly");
    let memory =
        Memory::load(&Store::at(home.path(".inner-os")), "/home/user/project".as_ref()).unwrap();
    assert_eq!(memory.notes, ["Run the tests with make"]);
    assert_eq!(home.json("bench --trend")[0]["tasks"][0]["solved"], true);
}

#[test]
fn the_journal_opens_with_every_record() {
    let home = as_version_one_left_it();
    assert_eq!(
        home.ok("journal --json --session sample"),
        home.read(".inner-os/journal/sample.jsonl")
    );
    let recap = home.json("recap --session sample");
    let expected = json!({
        "steps": 11,
        "asides": 4,
        "ending": "unchecked",
        "moods": ["stuck", "relieved"],
    });
    assert_fields(&recap, expected);
    assert_has(recap["receipt"][0].as_str().unwrap(), "refunds.py");
}

#[test]
fn a_session_carries_on_from_its_state() {
    let home = as_version_one_left_it();
    let state = peek_session(&Store::at(home.path(".inner-os")), "sample").unwrap();
    assert_eq!(state.handlers.activity.changed.len(), 3);
    home.session("sample").runs("ls");
    assert_eq!(home.session("sample").status()["tool_calls"], 12);
}

#[test]
fn the_install_record_still_restores_the_user_s_bytes() {
    let home = as_version_one_left_it();
    let records = home
        .read(".inner-os/installs.json")
        .replace("/home/user", &home.root.to_str().unwrap().replace('\\', "/"));
    home.write(".inner-os/installs.json", records);
    home.ok("uninstall");
    assert_eq!(
        home.read(".cursor/hooks.json"),
        "{\"version\": 1, \"hooks\": {\"stop\": [{\"command\": \"theirs\"}]}}\n"
    );
}

fn as_version_two_left_it() -> Home {
    let home = Home::new();
    home.copy_folder(&repository().join("tests/fixtures/format-1-ledger"), ".inner-os");
    home
}

#[test]
fn a_journal_with_receipts_opens_with_every_record() {
    let home = as_version_two_left_it();
    assert_eq!(
        home.ok("journal --json --session sample"),
        home.read(".inner-os/journal/sample.jsonl")
    );
    let recap = home.json("recap --session sample");
    assert_eq!(recap["ending"], "failing");
    assert_eq!(recap["checks"].as_array().unwrap().len(), 4);
    assert_eq!(recap["weakened"][0]["kind"], "skip");
    assert_has(&recap["receipt"].to_string(), "`ruff check .` is still failing (3 found).");
}

#[test]
fn a_stored_ledger_keeps_each_failure_until_its_own_check_passes() {
    let home = as_version_two_left_it();
    let session = home.session("sample");
    let stands = |text| session.status()["receipt"].to_string().contains(text);
    assert!(stands("pytest -q") && stands("ruff check") && stands("A skip was added"));
    let passes = |command| {
        let ran = json!({"cwd": "/home/user/project", "tool_response": {"stdout": "fine"}});
        session.send("post-tool", with(bash(command), ran));
    };
    passes("pytest tests/test_other.py");
    passes("ruff check .");
    assert_eq!(session.status()["ending"], "failing");
    passes("pytest tests/test_billing.py");
    assert_ne!(session.status()["ending"], "failing");
}

#[test]
fn stored_rules_memory_personas_plugins_and_assumptions_still_hold() {
    let home = Home::new();
    home.copy_folder(&repository().join("tests/fixtures/format-1-rules"), ".inner-os");
    assert_fields(&home.json("status"), json!({"persona": "mine", "frequency": "low"}));
    assert_eq!(home.json("config get second_thought")["value"], true);
    assert_has(&home.ok("plugin list"), "guard");
    let memory =
        Memory::load(&Store::at(home.path(".inner-os")), "/home/user/project".as_ref()).unwrap();
    assert_eq!(memory.notes, ["Run the tests with make"]);
    assert_eq!(
        home.ok("journal --json --session sample"),
        home.read(".inner-os/journal/sample.jsonl")
    );
    let assumptions = home.json("recap --session sample")["assumptions"].take();
    assert_fields(&assumptions[0], json!({"text": "Prices are in cents.", "open": true}));

    std::fs::remove_dir_all(home.path(".inner-os/plugins")).unwrap();
    let session = home.session("sample");
    assert_has(&session.status()["receipt"].to_string(), "app.py");
    for (line, decision) in [("npm install", "deny"), ("rm a.lock", "ask"), ("git commit", "deny")]
    {
        let call = with(bash(line), json!({"cwd": "/home/user/project"}));
        assert_eq!(decision_in(&session.send("pre-tool", call)), decision, "{line}");
    }
}

/// A repository with a real index, whose files a check has failed on, and then passed on with
/// `a.py` mended. It needs no Git, so it runs on every system.
#[test]
fn the_first_format_of_the_trees_opens_and_goes_on() {
    let home = Home::new();
    let fixtures = repository().join("tests/fixtures/trees-1");
    home.copy_folder(&fixtures.join("project"), "project");
    home.copy_folder(&fixtures.join("git"), "project/.git");
    home.ok("rule add --command 'git commit' --action deny --unless checked");
    let session = home.session("s");
    session.prompt("work");
    // The names of its folder and of its marks come from the repository's path.
    let marks =
        home.tree(".inner-os/trees").into_keys().find(|name| name.ends_with(".json")).unwrap();
    home.copy_folder(&fixtures.join("shelf"), marks.rsplit_once('/').unwrap().0);
    home.write(&marks, std::fs::read(fixtures.join("marks.json")).unwrap());

    let answer = || session.types("/inner-os checked").unwrap();
    assert_has(&answer(), "✓ pytest -q 7 passed on this tree (run by hand) Checked.");
    assert_eq!(decision_in(&session.before("git commit -am x")), "");
    home.write("project/a.py", "x = 1\n");
    assert_has(&answer(), "✗ pytest -q 1 failed on this tree (claude-code) Not checked: a.py");
    assert_eq!(decision_in(&session.before("git commit -am x")), "deny");
    session.runs("pytest -q");
    assert_has(&answer(), "Checked.");

    home.write("project/shop/b.py", "y = 2\r\n");
    assert_has(&home.fails("checked"), "shop/b.py has changed since");
    home.script("bin/pytest", "echo '7 passed in 0.1s'");
    assert_eq!(home.ok("run -- pytest -q").trim_end(), "7 passed in 0.1s");
    assert_has(&home.ok("checked"), "on this tree (run by hand)");
    assert_has(&home.fails("checked --staged"), "a.py has changed since");
}
