//! A session whose state is lost, locked or cannot be saved, after an edit and a failing test.

use inner_os::internals::{Store, lock_session};

use crate::home::*;

const ID: &str = "session";
const STATE: &str = ".inner-os/state/session.state";

fn edited(settings: &str) -> Home {
    let home = Home::new();
    let rule = "[[rule]]\ncommand = 'git commit'\nunless = 'checked'\naction = 'deny'";
    home.write(".inner-os/config.toml", format!("{settings}\n{rule}"));
    home.session(ID).prompt("go");
    home.session(ID).uses("Edit", "a.py");
    home
}

fn is_shut(home: &Home) -> bool {
    decision_in(&home.session(ID).before("git commit -m a")) == "deny"
}

fn claims(home: &Home) -> String {
    let reply = home.session(ID).send("stop", json!({"last_assistant_message": "All tests pass."}));
    reply["systemMessage"].as_str().unwrap_or_default().into()
}

fn fails_under_the_lock(home: &Home) {
    home.session(ID).runs("pytest");
    let _lock = lock_session(&Store::at(home.path(".inner-os")), ID).unwrap();
    home.session(ID).fails("pytest");
}

#[test]
fn a_lost_state_is_rebuilt_from_the_journal() {
    let losses: [fn(&Home); 3] = [
        |home| drop(home.write(STATE, vec![0; 70_000])),
        |home| drop(home.write(STATE, "")),
        |home| std::fs::remove_file(home.path(STATE)).unwrap(),
    ];
    for lose in losses {
        let home = edited("");
        home.session(ID).fails("pytest tests/test_a.py");
        lose(&home);
        assert_has(&claims(&home), "but `pytest tests/test_a.py` last failed");
        assert!(is_shut(&home));
        home.session(ID).runs("pytest");
        assert!(!is_shut(&home));
        lose(&home);
        assert!(!is_shut(&home));
    }
}

#[test]
fn a_call_that_met_the_lock_is_taken_from_the_journal() {
    let home = edited("");
    fails_under_the_lock(&home);
    assert!(is_shut(&home));
    assert_has(&claims(&home), "but `pytest` last failed");
}

#[test]
fn with_no_journal_the_user_is_told_and_the_gate_is_shut_until_a_test_passes() {
    let losses: [fn(&Home); 2] =
        [|home| drop(home.write(STATE, vec![0; 70_000])), fails_under_the_lock];
    for lose in losses {
        let home = edited("journal = false");
        lose(&home);
        assert_has(&claims(&home), "Part of this session's record was lost");
        home.session(ID).runs("ruff check");
        assert!(is_shut(&home));
        home.session(ID).runs("pytest");
        assert!(!is_shut(&home));
    }
}

#[test]
fn with_a_store_that_cannot_be_written_the_user_is_told_and_the_gate_is_shut() {
    let home = edited("");
    for folder in [".inner-os/state", ".inner-os/journal"] {
        std::fs::remove_dir_all(home.path(folder)).unwrap();
        home.write(folder, "");
    }
    home.session(ID).fails("pytest");
    assert_has(&claims(&home), "This session cannot be recorded");
    assert!(is_shut(&home));
    assert_eq!(decision_in(&home.session(ID).before("pytest && git commit -m a")), "");
}

#[cfg(unix)]
#[test]
fn on_a_full_disk_the_gate_is_shut() {
    let home = edited("");
    home.session(ID).runs("pytest");
    let with_no_room = |hook, call| {
        let payload = home.session(ID).payload(call).to_string();
        let output = home.shell(&format!("ulimit -f 0; exec {BINARY:?} {hook}"), &payload);
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    };
    let failed = with_no_room("post-tool-failure", failure("pytest"));
    assert_has(&failed["systemMessage"].to_string(), "cannot be recorded");
    assert_eq!(decision_in(&with_no_room("pre-tool", bash("git commit -m a"))), "deny");
}
