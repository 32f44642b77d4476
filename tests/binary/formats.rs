//! What version 0.1 stored opens whole. The fixtures are never regenerated: a new format gets a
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
    assert_eq!(with(recap.clone(), expected), recap);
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
