use crate::engine::scene::Scene;
use crate::model::event::Event;
use crate::model::record::RecordKind;

const PASSED: &str = "3 passed in 0.02s";
const FAILED: &str = "2 failed, 1 passed in 0.03s";
const UNCHECKED: &str = "No test, build or lint has passed since the last edit to \"app.py\".";

fn edited() -> Scene {
    Scene::new().prompted().edits("app.py")
}

fn failing() -> Scene {
    edited().fails("pytest -q", FAILED)
}

fn is_disputed(scene: Scene, answer: &str) -> bool {
    scene.answers(answer).records().any(|record| record.claim.is_some())
}

#[test]
fn it_is_silent_when_all_is_well() {
    let scene = edited().runs("pytest", PASSED).says("▎InnerOS: [assuming 1] Cents.");
    assert!(scene.answers("All tests pass.").notices().is_empty());
    assert!(Scene::new().edits("README.md").ends_turn().notices().is_empty());
}

#[test]
fn it_says_how_the_turn_ended() {
    assert_eq!(edited().ends_turn().notices(), [UNCHECKED]);
    assert_eq!(failing().ends_turn().notices(), ["`pytest -q` is still failing (2 failed)."]);
    assert_eq!(
        edited().backgrounds("make test", "7").ends_turn().notices(),
        ["`make test` is still running."]
    );
    let was_broken = Scene::new().fails("pytest", FAILED).edits("app.py").fails("pytest", FAILED);
    assert_eq!(
        was_broken.ends_turn().notices(),
        ["`pytest` is still failing (2 failed). It already failed before the first edit."]
    );
}

#[test]
fn order_within_one_command_matters() {
    assert!(
        Scene::new().runs("sed -i s/a/b/ app.py && pytest", "").ends_turn().notices().is_empty()
    );
    assert_eq!(
        Scene::new().runs("pytest && sed -i s/a/b/ app.py", "").ends_turn().notices(),
        [UNCHECKED]
    );
}

#[test]
fn each_thing_is_said_once_and_again_only_when_it_changes() {
    let told = || failing().ends_turn().prompted();
    assert_eq!(told().ends_turn().notices().len(), 1);
    assert_eq!(told().fails("pytest -q", FAILED).ends_turn().notices().len(), 1);
    let tried_again = || told().edits("app.py").fails("pytest -q", FAILED);
    assert_eq!(tried_again().answers("The same two still fail.").notices().len(), 1);
    assert_eq!(tried_again().answers("Done.").notices().len(), 2);
    assert_eq!(told().fails("pytest -q", "3 failed in 0.1s").ends_turn().notices().len(), 2);
    assert_eq!(edited().ends_turn().prompted().ends_turn().notices().len(), 1);
    assert_eq!(edited().ends_turn().prompted().edits("app.py").ends_turn().notices().len(), 2);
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
fn it_has_at_most_five_lines() {
    let scene = failing()
        .fails("ruff check", "Found 3 errors.")
        .fails("mypy", "")
        .replaces("app.py", "import os", "import os  # noqa")
        .replaces("test_a.py", "def test_a():", "@pytest.mark.skip\ndef test_a():")
        .replaces("test_b.py", "assert a == 1", "assert True")
        .runs("rm tests/test_c.py && git commit --no-verify -m x", "")
        .says("▎InnerOS: [assuming 1] Cents.")
        .answers("All tests pass.");
    assert_eq!(
        scene.notices(),
        [
            "The answer says \"All tests pass\", but `pytest -q` last failed (2 failed).",
            "`mypy` is still failing.",
            "A suppression was added in app.py, after a lint or type check failed.",
            "4 more checks were weakened: `inner-os recap` lists them.",
            "1 open assumption.",
        ]
    );
}

#[test]
fn a_plain_claim_is_disputed_when_the_last_run_failed_or_none_ran() {
    for answer in [
        "All tests pass.",
        "Done. **All 42 tests are now passing** ✅",
        "Fixed the failing import.\n- Tests pass",
        "The test suite is green.",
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
        "All tests pass except test_split.",
        "The tests should pass now.",
        "Once the tests pass, merge it.",
        "Do the tests pass for you?",
        "The new tests pass.",
        "8 of 10 tests pass.",
        "8 tests pass.",
        "Tests pass with the exception of test_x.",
        "Run `pytest` to confirm the tests pass.",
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
fn a_claim_is_not_held_against_a_later_answer() {
    let claimed = || failing().answers("All tests pass.").prompted();
    assert_eq!(claimed().answers("You are welcome.").notices().len(), 1);
    assert_eq!(claimed().edits("app.py").answers("Renamed it.").notices()[1], UNCHECKED);
}

#[test]
fn assumptions_are_spelled_out_only_where_the_host_hides_them() {
    let assumes = |scene: Scene| {
        scene
            .says("▎InnerOS: [assuming 1] Cents.\n▎InnerOS: [assuming 2] UTC.")
            .says("▎InnerOS: [settled 2] Yes.")
    };
    assert_eq!(assumes(edited()).ends_turn().notices(), [UNCHECKED, "1 open assumption."]);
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
    assert_eq!(stubborn.prompted().edits("app.py").answers("Done.").sendings_back().len(), 2);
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
        failing().with("second_thought", "true").sees(Event::TurnEnded { interrupted: true });
    assert!(interrupted.sendings_back().is_empty() && interrupted.notices().is_empty());
}
