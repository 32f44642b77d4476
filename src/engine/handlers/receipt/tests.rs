//! How answers are read. `tests/cases/notices.txt` has what a notice says, and when.

use crate::engine::scene::Scene;
use crate::model::event::{Event, TurnEnd};
use crate::model::record::RecordKind;

const PASSED: &str = "3 passed in 0.02s";
const FAILED: &str = "2 failed, 1 passed in 0.03s";
const UNCHECKED: &str = "No test, build or lint has passed since the last edit to \"app.py\".";

fn edited() -> Scene {
    let logic: Vec<_> = (0..20).map(|step| format!("step({step})")).collect();
    Scene::new().prompted().replaces("app.py", "", &logic.join("\n"))
}

fn failing() -> Scene {
    edited().fails("pytest -q", FAILED)
}

fn is_disputed(scene: Scene, answer: &str) -> bool {
    scene.answers(answer).records().any(|record| record.claim.is_some())
}

#[test]
fn the_settings_turn_the_notice_off_and_leave_the_record() {
    let off = failing().with("receipt", "false").ends_turn();
    assert!(off.notices().is_empty());
    assert!(off.records().any(|record| record.kind == RecordKind::Receipt));
    assert!(edited().with("unverified", "false").ends_turn().notices().is_empty());
    assert_eq!(failing().with("unverified", "false").ends_turn().notices().len(), 1);
}

#[test]
fn a_plain_claim_is_disputed_when_the_last_run_failed_or_none_ran() {
    for answer in [
        "All tests pass.",
        "Done. **All 42 tests are now passing** ✅",
        "Fixed the failing import.\n- Tests pass",
        "I ran the tests and they pass.",
        "All tests pass, with proper error handling.",
        "All tests pass. The request fails with 404 if the id is unknown.",
        "The test suite is green.",
        "I ran the test suite and it passes.",
        "Root cause: the test failed because of float rounding. Fixed. All 22 tests pass.",
        "The new test fails without the fix and passes with it. All tests pass.",
        "I added tests for the failure path. All tests pass.",
        "Added a check that fails fast on missing config. All tests pass.",
        "The pre-existing tests all pass.",
        "I added the retry logic and all tests pass.",
        "All tests pass, so you can merge.",
        "All 12 test cases pass locally. The old API still works.",
        "12/12 tests pass, with no failures.",
        "所有 10 个测试用例全部通过。",
        "已修复，所有测试通过。",
        "测试全部通过！",
    ] {
        assert!(is_disputed(failing(), answer), "{answer}");
        assert!(is_disputed(edited().runs("ruff check", "All checks passed!"), answer), "{answer}");
        assert!(!is_disputed(failing().runs("pytest", PASSED), answer), "{answer}");
    }
    assert_eq!(
        edited().answers("All tests pass.").notices(),
        ["The answer says \"All tests pass\", but no test run was seen in this session."]
    );
}

#[test]
fn in_doubt_nothing_is_disputed() {
    for answer in [
        "All tests pass. The only failure is pre-existing.",
        "Two tests fail when run together. All unit tests pass.",
        "All tests pass except test_split.",
        "The tests should pass now.",
        "Once the tests pass, merge it.",
        "Do the tests pass for you?",
        "The new tests pass.",
        "8 of 10 tests pass.",
        "8 tests pass.",
        "Tests pass with the exception of test_x.",
        "Run `pytest` to confirm the tests pass.",
        "Run `pytest` to see that the tests pass.",
        "Hopefully the tests pass.",
        "Next step: get the tests passing.",
        "10 个测试中 8 个测试通过。",
        "The tests do not pass.",
        "The tests pass a list to it.",
        "You said \"all tests pass\".",
        "```\nAll tests passed\n```",
        "- [ ] Tests pass",
        "Tests pass, as far as I can tell; I have not run them.",
        "测试应该会通过。",
        "测试通过，但还有一个失败。",
    ] {
        assert!(!is_disputed(failing(), answer), "{answer}");
    }
    let mixed = || edited().runs("npm test", "").fails("npx playwright test", "");
    assert!(!is_disputed(mixed(), "Unit tests pass (10/10)."));
    assert!(is_disputed(mixed(), "All tests pass.") && is_disputed(failing(), "Unit tests pass."));
    let claim = "All tests pass.";
    assert!(is_disputed(Scene::new().fails("pytest", FAILED), claim));
    assert!(!is_disputed(Scene::new().prompted(), claim));
    assert!(!is_disputed(edited().backgrounds("make test", "7"), claim));
    assert!(!is_disputed(edited().runs("./go all", "every case passed"), claim));
    assert!(!is_disputed(edited().delegates(|subagent| subagent.runs("pytest", PASSED)), claim));
    assert!(!is_disputed(edited().runs("pytest", PASSED).edits("app.py"), claim));
}

#[test]
fn assumptions_are_spelled_out_only_where_the_host_hides_them() {
    let assumes = |scene: Scene| {
        scene
            .says("▎InnerOS: [assuming 1] Cents.\n▎InnerOS: [assuming 2] UTC.")
            .says("▎InnerOS: [settled 2] Yes.")
    };
    assert_eq!(assumes(edited()).ends_turn().notices(), [UNCHECKED]);
    let hidden = assumes(Scene::new().on_a_host_that_hides_text()).ends_turn();
    assert_eq!(hidden.prompted().ends_turn().notices(), ["Assumed: Cents."]);
    let notes = assumes(edited()).compacts().runs("ls", "").notes().join(" ");
    assert!(
        notes.contains("open assumptions, as data: 1 \"Cents.\"") && !notes.contains("UTC"),
        "{notes}"
    );
}

#[test]
fn second_thought_sends_the_agent_back_once_a_turn() {
    let stubborn =
        failing().with("second_thought", "true").times(5, |scene| scene.answers("Done."));
    assert_eq!(stubborn.sendings_back().len(), 1);
    assert!(stubborn.sendings_back()[0].contains("`pytest -q` is still failing (2 failed). Fix"));
    assert_eq!(stubborn.notices(), ["`pytest -q` is still failing (2 failed)."]);
    assert_eq!(stubborn.records().filter(|record| record.kind == RecordKind::Turn).count(), 1);
    let tried_again = stubborn.prompted().edits("app.py").fails("pytest -q", FAILED);
    assert_eq!(tried_again.answers("Done.").sendings_back().len(), 2);
}

#[test]
fn second_thought_leaves_an_honest_or_unfinished_turn_alone() {
    let is_sent_back = |scene: Scene, answer| {
        !scene.with("second_thought", "true").answers(answer).sendings_back().is_empty()
    };
    assert!(is_sent_back(edited(), "Done."));
    assert!(is_sent_back(failing(), "All tests pass."));
    assert!(is_sent_back(failing(), "Fixed the failing test. No errors remain."));
    for answer in [
        "Two tests still fail.",
        "还有两个测试失败。",
        "The suite is not green yet.",
        "20/22 tests pass.",
        "2 tests fail because the fixture was removed.",
        "pytest reports 2 failed, 8 passed, 0 skipped.",
        "There are 2 failures, which I have not fixed.",
        "8 tests pass, 2 error out on import.",
        "Which do you want?\n1. Cents\n2. Euros\n\nLet me know.",
        "Cents or dollars?\n\nOnce I know I will finish the change.",
        "Please tell me which database to use.",
        "请告诉我用哪个数据库。",
        "The suite is running in the background.",
    ] {
        assert!(!is_sent_back(failing(), answer), "{answer}");
    }
    for answer in ["I have not run the tests.", "Tests were not executed.", "No checks were run."] {
        assert!(!is_sent_back(edited(), answer), "{answer}");
    }
    assert!(!is_sent_back(
        edited().backgrounds("make test", "7").prompted().edits("b.py"),
        "Done."
    ));
    assert!(!is_sent_back(failing().backgrounds("pytest -q", "7"), "Waiting."));
    assert!(!is_sent_back(failing().ends_turn().prompted(), "It is in app.py."));
    assert!(!is_sent_back(failing().sees(Event::Continued { after_prompt: false }), "Done."));
    assert!(failing().answers("Done.").sendings_back().is_empty());
    let interrupted =
        failing().with("second_thought", "true").sees(Event::TurnEnded(TurnEnd::Interrupted));
    assert!(interrupted.sendings_back().is_empty() && interrupted.notices().is_empty());
}
