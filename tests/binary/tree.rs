//! A check vouches for content: what the receipt, `checked` and the gate say as the files change.

use crate::home::*;
use crate::repo::*;

/// With an agent that has edited `a.py`, and whose tests have passed.
fn after_a_pass(then: impl FnOnce(&Home, &Session)) {
    let home = repo();
    let agent = home.agent("s");
    agent.edits("a.py");
    agent.tests(PASSED);
    home.checked("", 0);
    then(&home, &agent);
}

#[test]
fn an_edit_that_is_undone_is_none() {
    let home = repo();
    let agent = home.agent("s");
    agent.edits("a.py");
    assert_has(&home.checked("", 1), "fix, 1 file not committed Not checked: a.py");
    agent.writes("a.py", "# a.py\n");
    assert_eq!((agent.ending(), agent.refusal()), ("no_code".into(), String::new()));
    assert_has(&home.checked("", 1), "No check has passed on this code.");
    home.person_tests(PASSED);
    home.checked("", 0);
}

#[test]
fn undoing_and_redoing_keeps_a_pass() {
    after_a_pass(|home, agent| {
        let passed = home.read("project/a.py");
        agent.writes("a.py", "broken\n");
        assert_has(&home.checked("", 1), "! pytest -q 7 passed");
        assert_has(&agent.refusal(), r#"the present "a.py". `pytest -q` last checked it."#);
        agent.writes("a.py", &passed);
        assert_eq!(agent.ending(), "checked");
        assert_has(&home.checked("", 0), "✓ pytest -q 7 passed on this tree (claude-code)");
    });
}

#[test]
fn the_user_s_revert_ends_a_failing_session_and_a_stash_does_not() {
    for (line, ending) in [("git checkout -q .", "no_code"), ("git stash -q", "failing")] {
        let home = repo();
        let agent = home.agent("s");
        agent.edits("a.py");
        agent.calls("ruff check .", "", "All checks passed!");
        agent.tests(FAILED);
        assert_eq!(agent.ending(), "failing");
        home.sh(line);
        assert_eq!(home.json("watch --once")[0]["ending"], ending);
        assert_eq!(home.json("recap")["ending"], ending);
        assert_eq!(agent.refusal(), "");
    }
}

#[test]
fn a_file_that_the_agent_s_script_changes_is_named() {
    after_a_pass(|home, agent| {
        agent.calls("npm run codegen", "echo 'y = 1' >> b.py", "");
        assert_eq!(agent.ending(), "unchecked");
        assert_has(&home.ok("recap"), "b.py changed while `npm run codegen` ran.");
        assert_has(&home.checked("", 1), "b.py has changed since");
        assert_has(&agent.refusal(), "b.py");
    });
}

#[test]
fn a_formatter_voids_a_pass_only_if_bytes_change_and_is_no_edit() {
    after_a_pass(|home, agent| {
        agent.calls("ruff format .", "cp a.py ../a; cp ../a a.py", "");
        home.checked("", 0);
        agent.calls("ruff format .", "echo >> a.py", "");
        assert_eq!(agent.ending(), "checked");
        home.checked("", 1);
    });
}

#[test]
fn code_that_comes_in_from_the_base_voids_a_pass_and_prose_does_not() {
    for verb in ["merge --no-edit", "rebase"] {
        after_a_pass(|home, agent| {
            let on_main = |file| {
                format!(
                    "git switch -q main; echo 1 >> {file}; git commit -qam m; git switch -q fix"
                )
            };
            home.sh(&format!("git commit -qam x; {}", on_main("README.md")));
            agent.does(&format!("git {verb} -q main"));
            home.checked("", 0);
            home.sh(&on_main("b.py"));
            agent.does(&format!("git {verb} -q main"));
            assert_eq!(agent.ending(), "checked");
            assert_has(&home.checked("", 1), "only the base has moved: b.py");
            assert_has(&agent.refusal(), "b.py");
        });
    }
}

#[test]
fn a_pass_outlasts_a_commit_an_amend_a_squash_and_prose() {
    after_a_pass(|home, agent| {
        agent.writes("README.md", "More.\n");
        assert_eq!(agent.refusal(), "");
        home.sh("git add -A");
        home.checked("--staged", 0);
        let squash = "git switch -q main; git merge -q --squash fix; git commit -qm z";
        for line in ["git commit -qm x", "git commit -q --amend -m y", squash] {
            home.sh(line);
            home.checked("", 0);
            home.checked("HEAD", 0);
            home.checked("fix --since main~0", 0);
        }
        assert_eq!(agent.ending(), "checked");
    });
}

#[test]
fn a_commit_that_lacks_a_new_file_is_not_checked() {
    after_a_pass(|home, agent| {
        agent.edits("new.py");
        agent.edits("a.py");
        agent.tests(PASSED);
        home.sh("git add -u");
        assert_has(&home.checked("--staged", 1), "new.py has changed since");
        home.sh("git commit -qm x");
        assert_eq!(agent.ending(), "checked");
        home.checked("", 0);
        assert_has(&home.checked("HEAD", 1), "new.py has changed since");
    });
}

#[test]
fn a_lint_does_not_clear_failing_tests_in_this_session_or_the_next() {
    let home = repo();
    let agent = home.agent("s");
    agent.edits("a.py");
    agent.tests(FAILED);
    agent.edits("a.py");
    agent.calls("ruff check .", "", "All checks passed!");
    assert_eq!(agent.ending(), "failing");
    assert_has(&home.checked("", 1), "✗ pytest -q 1 failed");
    let next = home.agent("after-clear");
    assert_has(&next.refusal(), "It holds because `pytest -q` last failed (1 failed).");
    assert_has(&home.ok("rule test 'git commit'"), "`pytest -q` last failed");
    assert_has(&next.refusal_of("ruff check . && git commit -am x"), "last failed");
    assert_eq!(next.refusal_of("pytest -q && git commit -am x"), "");
    next.calls("pytest -q -k other", "", "1 passed, 6 deselected in 0.1s");
    home.checked("", 1);
    next.tests(PASSED);
    assert_eq!(next.refusal(), "");
    assert_eq!(agent.status()["ending"], "checked");
}

#[test]
fn the_person_s_edit_is_not_the_agent_s() {
    after_a_pass(|home, agent| {
        agent.calls("python report.py", "", "");
        home.sh("echo 1 >> b.py");
        assert_eq!((agent.stop(), agent.ending()), (json!({}), "checked".into()));
        assert_has(&home.checked("", 1), "Not checked: a.py, b.py");
        assert_has(&agent.refusal(), "b.py");
    });
}

#[test]
fn a_pass_by_the_person_clears_edits_and_failures() {
    let home = repo();
    let agent = home.agent("s");
    agent.edits("a.py");
    agent.tests(FAILED);
    agent.edits("b.py");
    assert_eq!(agent.ending(), "failing");
    home.person_tests(PASSED);
    assert_fields(
        &home.json("recap"),
        json!({"ending": "checked", "checked_by": ["test"], "receipt": []}),
    );
    assert_eq!(home.json("recap")["branch"], "fix");
    assert_eq!(home.journal("--all --kind tree").len(), 1);
    assert_has(&home.checked("", 0), "on this tree (run by hand)");
    assert_eq!(agent.refusal(), "");
    home.person_tests(FAILED);
    assert_has(&agent.refusal(), "last failed");
}

#[test]
fn a_pass_on_another_branch_clears_nothing() {
    let home = repo();
    let agent = home.agent("s");
    agent.edits("a.py");
    assert_eq!(agent.ending(), "unchecked");
    home.sh("git commit -qam x; git switch -q main");
    home.person_tests(PASSED);
    agent.prompt("again");
    assert_eq!(agent.ending(), "unchecked");
    home.checked("fix", 1);
}

#[test]
fn beside_another_session_the_files_only_clear() {
    after_a_pass(|home, agent| {
        let other = home.agent("other");
        agent.calls("npm run codegen", "echo 'y = 1' >> b.py", "");
        assert_eq!(agent.ending(), "checked");
        home.checked("", 1);
        agent.prompt("more");
        agent.edits("a.py");
        other.tests(PASSED);
        assert_eq!(agent.ending(), "checked");
        assert_has(&home.checked("", 0), "2 sessions (claude-code)");
    });
}

#[test]
fn a_change_during_the_call_fits_only_if_an_earlier_command_explains_it() {
    let edit = "echo 'y = 1' >> b.py";
    for (line, effect, code) in [
        ("python gen.py && pytest -q", edit, 0),
        ("sed -i s/a/b/ b.py && pytest -q", edit, 0),
        ("pytest -q && python gen.py", edit, 1),
        ("pytest -q; git rm -q b.py", "git rm -q b.py", 1),
        ("git stash; pytest -q; git stash pop", "git stash -q; git stash pop -q", 1),
    ] {
        let home = repo();
        home.sh("echo 1 >> a.py");
        home.agent("s").calls(line, effect, PASSED);
        assert_eq!(home.run("checked").status.code(), Some(code), "{line}");
    }
}

#[test]
fn a_check_that_writes_code_fits_the_second_time_and_one_that_writes_a_report_at_once() {
    let home = repo();
    let agent = home.agent("s");
    agent.edits("a.py");
    let effect = "echo 'fixed = 1' > a.py; date +%N > junit.xml";
    agent.calls("pytest -q", effect, PASSED);
    assert_eq!(agent.ending(), "checked");
    assert_has(&home.checked("", 1), "a.py changed while it ran");
    agent.calls("pytest -q", effect, PASSED);
    home.checked("", 0);
    agent.edits("b.py");
    agent.calls("pytest -q", "date +%N > junit.xml", PASSED);
    home.checked("", 0);
}

#[test]
fn an_edit_during_a_check_in_the_background_is_not_covered() {
    for (edits_meanwhile, ending, code) in [(true, "unchecked", 1), (false, "checked", 0)] {
        let home = repo();
        let agent = home.agent("s");
        agent.edits("a.py");
        let started = json!({"tool_response": {"stdout": "", "backgroundTaskId": "b1"}});
        agent.send("post-tool", with(bash("pytest -q"), started));
        home.checked("", 1);
        if edits_meanwhile {
            pause();
            agent.edits("b.py");
        }
        let task = json!({"task_id": "b1", "status": "completed", "exitCode": 0, "output": PASSED});
        let poll = json!({"tool_name": "TaskOutput", "tool_input": {"task_id": "b1"}});
        agent.send("post-tool", with(poll, json!({"tool_response": {"task": task}})));
        assert_eq!(agent.ending(), ending);
        assert_has(&home.checked("", code), "pytest -q 7 passed");
    }
}

#[test]
fn with_no_pre_tool_hook_the_host_s_duration_says_when_a_check_began() {
    for (duration, code) in [(json!(60_000), 1), (Value::Null, 0)] {
        let home = repo();
        let agent = home.agent("s");
        // A subagent's edit, made and reported while the check ran.
        agent.edits("a.py");
        let result = json!({"tool_response": {"stdout": PASSED}, "duration_ms": duration});
        agent.send("post-tool", with(bash("pytest -q"), result));
        home.checked("", code);
    }
}

#[test]
fn a_failure_and_then_a_pass_on_the_same_content_are_both_shown() {
    let home = repo();
    let agent = home.agent("s");
    agent.edits("a.py");
    agent.tests(FAILED);
    agent.tests(PASSED);
    assert_eq!(agent.ending(), "checked");
    let both = "· pytest -q 1 failed on this tree (claude-code) ✓ pytest -q 7 passed";
    assert_has(&home.checked("", 0), both);
    agent.tests(FAILED);
    home.checked("", 1);
}

#[test]
fn a_run_in_one_package_still_fits_when_another_changes() {
    let home = repo();
    let agent = home.agent("s");
    agent.edits("packages/web/a.ts");
    agent.calls("cd packages/web && npx vitest run", "", "Tests  3 passed (3)");
    home.checked("", 0);
    agent.edits("packages/api/a.ts");
    let text = home.checked("", 1);
    assert_has(&text, "✓ npx vitest run in packages/web 3 passed on this tree");
    assert_has(&text, "Not checked: packages/api/a.ts");
}

#[test]
fn a_lint_does_not_stand_in_for_tests_that_the_branch_has_run() {
    let home = repo();
    let agent = home.agent("s");
    agent.edits("a.py");
    agent.calls("pytest -q", "", PASSED);
    agent.edits("b.py");
    agent.calls("ruff check .", "", "All checks passed!");
    assert_has(&home.checked("", 1), "Not checked: a.py, b.py");
    assert_has(&agent.refusal_of("git commit -am x"), "pytest -q");
    agent.calls("pytest -q", "", PASSED);
    home.checked("", 0);
}

#[test]
fn by_demands_a_whole_run_of_that_check() {
    let home = repo();
    let agent = home.agent("s");
    agent.edits("a.py");
    agent.calls("ruff check .", "", "All checks passed!");
    assert_has(&home.checked("", 0), "No test has run on this code.");
    for narrow in ["pytest -q -k tax", "pytest -q tests/test_a.py", "pytest --lf"] {
        agent.calls(narrow, "", PASSED);
        assert_has(&home.checked("--by pytest", 1), "Not passed in full on this code: pytest");
    }
    agent.calls("uv run python -m pytest -q | tail -3", "", PASSED);
    home.checked("--by pytest --by ' ruff  check'", 0);
    home.checked("--by pytest --by mypy", 1);
}

#[test]
fn a_check_elsewhere_is_not_recorded_and_the_gate_then_asks_the_session() {
    let home = repo();
    let agent = home.agent("s");
    agent.edits("a.py");
    agent.calls("cd /var/folders/x && pytest -q", "", PASSED);
    assert_has(&agent.refusal(), "a.py");
    home.sh("git clone -q . ../.trial; echo 1 >> ../.trial/b.py");
    agent.calls("cd ../.trial && pytest -q", "", PASSED);
    assert!(!home.run_in(&home.path(".trial"), "checked").contains("pytest"));
    agent.calls("ssh box pytest -q", "", PASSED);
    assert_eq!(home.json("recap")["ending"], "checked");
    assert!(!home.checked("", 1).contains("pytest"));
    assert_eq!(agent.refusal(), "");
    agent.calls("ssh box pytest -q", "", FAILED);
    agent.calls("ruff check .", "", "All checks passed!");
    assert_ne!(agent.refusal(), "");
}

#[test]
fn worktrees_share_their_runs_and_each_has_its_own_gate() {
    after_a_pass(|home, agent| {
        home.sh("git commit -qam x; git worktree add -q -b second ../second");
        assert_has(&home.run_in(&home.path("second"), "checked"), "Checked.");
        agent.edits("../second/b.py");
        home.sh("cd ../second; git add -A");
        agent.calls("cd ../second && yamllint .", "", "");
        for line in ["cd ../second && git commit -m x", "git -C ../second commit -m x"] {
            assert_has(&agent.refusal_of(line), "b.py");
        }
        assert_eq!(agent.refusal(), "");
        agent.calls("cd ../second && pytest -q", "", PASSED);
        assert_eq!(agent.refusal_of("git -C ../second commit -m x"), "");
        home.sh("cd ../second; git commit -qm y");
        home.checked("second", 0);
    });
}

#[test]
fn a_session_above_two_repositories_has_each_by_itself() {
    let home = repo();
    home.sh("git clone -q . ../second");
    let above = json!({"cwd": home.root});
    let agent = home.session("s");
    agent.send("prompt", with(above.clone(), json!({"prompt": "work"})));
    let send = |call: Value| agent.send("post-tool", with(call, above.clone()));
    let edit = |path: &str| {
        home.sh(&format!("echo 1 >> ../{path}"));
        send(json!({"tool_name": "Edit", "tool_input": {"file_path": home.path(path)}}));
    };
    edit("project/a.py");
    edit("second/b.py");
    send(with(bash("cd project && pytest -q"), json!({"tool_response": {"stdout": PASSED}})));
    home.checked("", 0);
    assert_has(&home.run_in(&home.path("second"), "checked"), "Not checked: b.py");
    send(with(bash("cd second && pytest -q"), json!({"tool_response": {"stdout": PASSED}})));
    edit("project/a.py");
    assert_eq!(agent.ending(), "unchecked");
    home.person_tests(PASSED);
    assert_eq!(agent.status()["ending"], "checked");
}

#[test]
fn dismissed_work_passes_the_gate_until_it_changes() {
    let home = repo();
    let agent = home.agent("s");
    agent.edits("a.py");
    agent.stop();
    home.ok("dismiss 1");
    assert_eq!(home.agent("next").refusal(), "");
    home.checked("", 1);
    home.sh("echo 1 >> b.py");
    assert_has(&agent.refusal(), r#"the present "b.py"."#);
    home.person_tests(FAILED);
    let next = home.agent("next");
    assert_has(&next.types("/inner-os dismiss --all").unwrap(), "lets the code pass as it is now");
    assert_eq!(next.refusal(), "");
    next.types("/inner-os dismiss --all --undo");
    assert_has(&next.refusal(), "last failed");
}

#[test]
fn anyone_s_pass_ends_the_dismissal_of_a_failure() {
    let home = repo();
    let agent = home.agent("s");
    agent.edits("a.py");
    agent.calls("pytest -q", "", FAILED);
    agent.stop();
    home.ok("dismiss 1");
    assert_has(&home.checked("", 0), "Checked, but for a dismissed failure.");
    home.sh("echo 1 >> a.py");
    home.person_tests(PASSED);
    home.sh("echo 2 >> a.py");
    home.person_tests(PASSED);
    home.person_tests(FAILED);
    assert_has(&home.checked("", 1), "Not checked: a failure stands.");
    assert_has(&home.agent("next").refusal(), "last failed");
}

#[test]
fn a_project_s_own_word_for_a_check_does_not_open_the_user_s_gate() {
    let home = repo();
    home.write("project/.inner-os.toml", "checks = ['true']\n");
    let agent = home.agent("s");
    agent.edits("a.py");
    agent.calls("true", "", "");
    assert_has(&agent.refusal(), "a.py");
}

#[test]
fn the_markdown_has_what_ran_what_did_not_and_what_stands_all_as_text() {
    let home = repo();
    let agent = home.agent("s");
    agent.edits("a.py");
    agent.tests(FAILED);
    let test = "def test_tax():\n    assert tax(1) == 2\n";
    for new in [test.replace("== 2", "== 1"), format!("@pytest.mark.skip\n{test}")] {
        let input = json!({"file_path": "tests/test_a.py", "old_string": test, "new_string": new});
        agent.send("post-tool", json!({"tool_name": "Edit", "tool_input": input}));
    }
    agent.tests(PASSED);
    agent.says("▎InnerOS: [assuming 1] <b>@all</b> want [cents](x).");
    agent.edits("`<i>.py");
    agent.calls("ruff check a.py", "", "All checks passed!");
    agent.stop();
    let markdown = home.checked("--markdown", 1);
    let when = regex_lite::Regex::new(r"\d+ \w+, \d\d:\d\d").unwrap();
    insta::assert_snapshot!(when.replace_all(&markdown, "THEN"));
}

#[test]
fn the_chat_answers_without_git() {
    after_a_pass(|home, agent| {
        home.script("bin/git", "touch ~/started");
        assert_has(
            &agent.types("/inner-os checked").unwrap(),
            "on this tree (claude-code) Checked.",
        );
        assert_has(&agent.types("/inner-os checked HEAD").unwrap(), "no hook starts Git");
        agent.edits("b.py");
        assert_has(&agent.types("/inner-os checked").unwrap(), "Not checked: a.py, b.py");
        assert!(!agent.refusal().is_empty() && agent.ending() == "unchecked");
        assert!(!home.path("started").exists());
    });
}

#[test]
fn the_manual_s_hook_guards_a_commit() {
    let home = repo().linked_at("bin/inner-os");
    home.script("project/.git/hooks/pre-commit", "exec inner-os checked --staged");
    home.sh("echo 1 >> a.py; echo 1 >> b.py; ! git commit -qam x");
    home.person_tests(PASSED);
    home.sh("! git commit -qm x a.py && git commit -qam x");
}
