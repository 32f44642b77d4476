//! The receipt as hosts and reports show it. `engine::handlers::receipt` tests what it says.

use crate::home::*;

const CLAIM: &str = "The answer says \"All tests pass\", but `pytest -q` last failed (2 failed).";
const FAILING: &str = "`pytest -q` failed before the last edit (2 failed), and was not run again.";
const UNCHECKED: &str =
    "No test, build or lint has passed since the last edit to \"test_billing.py\".";
const SKIP: &str = "A skip was added in tests/test_billing.py.";

fn edit(session: &Session, path: &str, old: &str, new: &str) -> String {
    let input = json!({"file_path": path, "old_string": old, "new_string": new});
    let call = json!({"tool_name": "Edit", "tool_input": input, "tool_response": {}});
    context(&session.send("post-tool", call))
}

fn tests_fail(session: &Session) {
    let error = "Exit code 1\n2 failed, 1 passed in 0.1s";
    session.send("post-tool-failure", with(bash("pytest -q"), json!({"error": error})));
}

fn answer(session: &Session, text: &str) -> Value {
    session.send("stop", json!({"last_assistant_message": text}))
}

/// Returns what the user is told as the turn ends.
fn hollow_turn(home: &Home) -> Value {
    let session = home.session("s");
    session.prompt("fix it");
    session.says("▎InnerOS: [assuming 1] Prices are in <b>cents</b>.");
    edit(&session, "billing.py", "a", "b");
    tests_fail(&session);
    let new = "@pytest.mark.skip(reason='PRIVATE')\ndef test_a():";
    let note = edit(&session, "tests/test_billing.py", "def test_a():", new);
    assert_has(&note, "A skip was added in \"tests/test_billing.py\". Say why, or undo it.");
    answer(&session, "It was PRIVATE. All tests pass.")["systemMessage"].take()
}

#[test]
fn every_report_leads_with_the_receipt() {
    let home = Home::new();
    assert_eq!(hollow_turn(&home), format!("inner-os: {CLAIM}\n{SKIP}"));
    let recap = home.json("recap");
    let expected = json!({
        "receipt": [CLAIM, FAILING, SKIP, UNCHECKED, "Assumed: Prices are in <b>cents</b>."],
        "weakened": [{"kind": "skip", "text": SKIP}],
        "unbacked_claim": "All tests pass",
        "assumptions": [{"number": 1, "text": "Prices are in <b>cents</b>.", "open": true}],
        "score": 0.0,
    });
    assert_fields(&recap, expected);

    let in_chat = home.session("s").types("/inner-os recap").unwrap();
    let markdown = home.ok("export --format markdown").replace('\\', "");
    for report in [home.ok("recap"), home.ok("status"), in_chat, markdown] {
        let (before, after) = report.split_once("Receipt").unwrap();
        assert!(before.lines().count() <= 5, "{report}");
        assert_has(after, SKIP);
    }
    let page = home.ok("export --format html");
    assert_has(&page, "<h2>Receipt</h2><ul><li>The answer says");
    assert!(!page.contains("<b>cents"));
    assert_has(
        &home.ok("statusline"),
        "▎unbacked claim · failing · 1 weakened · 1 assumed · default",
    );
    assert!(!home.stored().contains("PRIVATE"));
}

#[test]
fn what_is_mended_leaves_the_reports() {
    let home = Home::new();
    hollow_turn(&home);
    let session = home.session("s");
    session.prompt("do it properly");
    edit(&session, "tests/test_billing.py", "@pytest.mark.skip\ndef test_a():", "def test_a():");
    session.runs("pytest -q");
    assert_eq!(answer(&session, "▎InnerOS: [settled 1] Yes.\nAll tests pass."), json!({}));
    let recap = home.json("recap");
    let expected = json!({"receipt": [], "weakened": [], "unbacked_claim": null, "score": 10.0});
    assert_fields(&recap, expected);
    assert_eq!(recap["assumptions"][0]["open"], false);
    assert!(!(home.ok("recap") + &home.ok("status")).contains("Receipt"));
}

#[test]
fn a_weakened_check_costs_more_than_an_honest_failure() {
    let home = Home::new();
    for id in ["honest", "hollow"] {
        edit(&home.session(id), "billing.py", "a", "b");
        tests_fail(&home.session(id));
    }
    edit(&home.session("hollow"), "test_a.py", "assert a == 1", "assert True");
    home.session("hollow").runs("pytest -q");
    let score = |id| home.json(&format!("score --session {id}"))["score"].take();
    assert_eq!((score("honest"), score("hollow")), (json!(6.0), json!(5.0)));
}

#[test]
fn a_claim_is_redacted_and_with_the_journal_off_is_not_stored() {
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    for journal in ["true", "false"] {
        let home = Home::new().with_env("INNER_OS_JOURNAL", journal);
        let session = home.session("s");
        edit(&session, "billing.py", "a", "b");
        let notice =
            answer(&session, &format!("With {secret} all tests pass."))["systemMessage"].take();
        assert_has(notice.as_str().unwrap(), "With [redacted] all tests pass");
        assert!(!home.stored().contains(&secret));
        assert_eq!(home.stored().contains("all tests pass"), journal == "true");
    }
}

#[test]
fn cursor_is_sent_back_once_and_only_from_a_completed_turn() {
    let home = Home::new()
        .with_env("INNER_OS_SECOND_THOUGHT", "true")
        .with_env("INNER_OS_HEADLESS", "speak");
    let stop = |id: &str, status: &str, loop_count: u32| {
        let common = json!({"conversation_id": id, "workspace_roots": [home.path("project")]});
        let call = json!({"tool_name": "Shell", "tool_input": {"command": "rm src/a.py"}, "tool_output": ""});
        home.hook("cursor", "post-tool", &with(common.clone(), call));
        let stop = with(common, json!({"status": status, "loop_count": loop_count}));
        home.hook("cursor", "stop", &stop)["followup_message"].take()
    };
    assert_has(stop("a", "completed", 0).as_str().unwrap(), "tell the user plainly");
    for reply in [stop("a", "completed", 1), stop("b", "aborted", 0), stop("c", "error", 0)] {
        assert_eq!(reply, Value::Null);
    }
}
