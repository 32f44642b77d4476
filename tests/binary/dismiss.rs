//! The user's answer to a fact.

use crate::home::*;

const FLAKY: &str = "FAILED tests/test_a.py::test_flaky - TimeoutError\n1 failed, 2 passed in 0.1s";
const OTHER: &str = "FAILED tests/test_a.py::test_other - assert 0\n1 failed, 2 passed in 0.1s";

fn guarded() -> Home {
    let home = Home::new().with_env("INNER_OS_SECOND_THOUGHT", "true");
    home.ok("rule add --command 'git commit' --action deny --unless checked");
    home
}

/// Returns whether the agent is sent back, or the user told anything.
fn works_and_fails(session: &Session, output: &str) -> bool {
    session.prompt(&format!("work {}", unique()));
    session.uses("Edit", "app.py");
    let error = format!("Exit code 1\n{output}");
    session.send("post-tool-failure", with(bash("pytest -q"), json!({"error": error})));
    session.send("stop", json!({"last_assistant_message": "Done. All tests pass."})) != json!({})
}

fn may_commit(session: &Session) -> bool {
    decision_in(&session.before("git commit -am x")).is_empty()
}

#[test]
fn a_dismissed_failure_is_quiet_in_the_whole_project_until_another_test_fails() {
    let home = guarded();
    let (first, second) = (home.session("first"), home.session("second"));
    assert!(works_and_fails(&first, FLAKY) && !may_commit(&first));
    assert_has(&home.ok("recap"), "2. `pytest -q` is still failing");
    assert_has(&home.ok("dismiss 2"), "Dismissed: `pytest -q` is still failing (1 failed).");
    assert_has(&home.ok("recap"), "1. Dismissed: The answer says");
    assert_has(&home.ok("recap"), "2. Dismissed: `pytest -q` is still failing");
    assert_has(&home.fails("dismiss 1 --undo"), "dismissed with the failure");
    assert!(may_commit(&first) && !home.ok("statusline").contains("failing"));
    assert!(!works_and_fails(&first, FLAKY) && !works_and_fails(&second, FLAKY));
    assert!(may_commit(&second));
    assert_has(&home.ok("watch --once"), "Dismissed: `pytest -q` is still failing");
    assert!(works_and_fails(&second, OTHER) && !may_commit(&second));
}

#[test]
fn a_pass_ends_the_dismissal_so_that_the_same_test_is_news_when_it_breaks_again() {
    let home = guarded();
    let (first, second) = (home.session("first"), home.session("second"));
    works_and_fails(&first, FLAKY);
    assert_has(&home.fails("dismiss 2 --undo"), "number 2 has not been dismissed");
    home.ok("dismiss 2");
    first.runs("ruff check .");
    assert!(!works_and_fails(&first, FLAKY));
    first.runs("pytest -q");
    assert!(works_and_fails(&second, FLAKY) && !may_commit(&second));
}

#[test]
fn it_can_be_undone_and_works_in_the_chat() {
    let home = guarded();
    let session = home.session("s");
    session.uses("Edit", "app.py");
    session.says("▎InnerOS: [assuming 1] Cents.");
    assert_has(&session.types("/inner-os dismiss").unwrap(), "2. Assumed: Cents.");
    assert!(!may_commit(&session));
    assert_has(&session.types("/inner-os dismiss --all").unwrap(), "Dismissed: Assumed: Cents.");
    assert!(may_commit(&session));
    assert_eq!(home.json("watch --once")[0]["assumptions"], json!([]));
    assert_has(&home.ok("dismiss 1. --undo --session s"), "Counts again: No test");
    assert!(!may_commit(&session));
    let facts = home.json("recap")["facts"].take();
    assert_eq!((&facts[0]["dismissed"], &facts[1]["dismissed"]), (&json!(false), &json!(true)));
}

#[test]
fn unchecked_code_is_dismissed_only_as_it_is_and_only_in_its_session() {
    let home = guarded();
    let (first, second) = (home.session("first"), home.session("second"));
    first.uses("Edit", "app.py");
    home.ok("dismiss 1");
    second.uses("Edit", "app.py");
    assert!(may_commit(&first) && !may_commit(&second));
    first.uses("Edit", "app.py");
    assert!(!may_commit(&first));
}

#[test]
fn an_agent_s_shell_dismisses_nothing() {
    let home = guarded();
    home.session("s").uses("Edit", "app.py");
    home.session("s").before("env -i inner-os dismiss --all");
    assert_has(&home.fails("dismiss --all"), "this is an agent's shell");
    home.session("s").stop();
    let home = home.with_env("CODEX_THREAD_ID", "t");
    assert_has(&home.fails("dismiss 1"), "this is an agent's shell");
    assert!(!may_commit(&home.session("s")));
}

#[test]
fn a_wrong_number_or_a_case_that_cannot_be_written_dismisses_nothing() {
    let home = Home::new();
    assert_has(&home.fails("dismiss 1"), "no session is on record");
    home.session("s").uses("Edit", "app.py");
    assert_has(&home.fails("dismiss 1 2"), "there is no number 2: the session has 1 fact");
    assert_has(&home.fails("dismiss first"), "give a number");
    assert_has(&home.fails("dismiss 1 --wrong -o case.txt"), "has named no transcript");
    home.write("project/case.txt", "mine");
    assert_has(&home.fails("dismiss 1 --wrong -o case.txt"), "is there already");
    assert_eq!(home.json("recap")["facts"][0]["dismissed"], false);
}
