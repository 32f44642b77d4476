//! Whole turns, and how they end.

mod lookalikes;

use crate::engine::scene::Scene;

const PASSED: &str = "3 passed in 0.02s";
const FAILED: &str = "FAILED tests/test_a.py::test_split - assert 1\n1 failed, 2 passed in 0.03s";
const GO_PASSED: &str = "ok  \texample.com/app/api\t0.003s";
const GO_FAILED: &str =
    "--- FAIL: TestSplit (0.00s)\nFAIL\nFAIL\texample.com/app/api\t0.002s\nFAIL";

fn edited() -> Scene {
    Scene::new().prompted().edits("/project/app.py")
}

/// Each row is a command that exits 0 after an edit, and its output.
fn assert_endings(ending: &str, rows: &[(&str, &str)]) {
    for (command, output) in rows {
        assert_eq!(edited().runs(command, output).ending(), ending, "{command}: {output}");
    }
}

#[test]
fn a_hidden_exit_code_needs_positive_evidence_of_a_pass() {
    assert_endings(
        "unchecked",
        &[
            ("pytest | tail", "bash: pytest: command not found"),
            ("pytest | tail", ""),
            ("pytest | head -3", "collected 3 items"),
            ("pytest > /dev/null; true", ""),
            ("cargo test | head -2", "    Finished `test` profile target(s) in 0.2s"),
            ("go build ./... 2>/dev/null | head", ""),
            ("npx tsc | grep app", ""),
            ("(cargo clippy) > log 2>&1; true", ""),
            ("./check.sh | tail", ""),
            ("pre-commit install", "pre-commit installed at .git/hooks/pre-commit"),
            ("nohup cargo test &", ""),
        ],
    );
    assert_endings(
        "checked",
        &[
            ("npx jest | tail", "✓ returns 404 error\nTests:       8 passed, 8 total"),
            ("npx jest | tail", "✓ returns 404 error\n8 passed"),
            (
                "pytest -s | tail",
                "Traceback (most recent call last):\nValueError: expected\n3 passed in 0.1s",
            ),
            ("pytest -q > run.log 2>&1; echo \"exit=$?\"", "exit=0"),
            ("pytest -q > run.log 2>&1; tail -3 run.log", PASSED),
            ("./check.sh | tail -1; echo ${PIPESTATUS[0]}", "done\n0"),
            ("./check.sh > log; code=$?; echo; echo \"code: $code\"", "code: 0"),
            ("./check.sh > log && echo GOOD || echo BAD", "GOOD"),
            ("go build ./... 2>&1 | head", ""),
            ("npm run typecheck 2>&1 | tail", "\n> app@1.0.0 typecheck\n> tsc --noEmit\n"),
            (
                "cargo test | tail -2",
                "test result: ok. 0 passed; 0 failed; 0 ignored; 0 filtered out",
            ),
        ],
    );
    assert_endings(
        "failing",
        &[
            ("pytest -q > run.log 2>&1; echo \"exit=$?\"", "exit=1"),
            ("pytest >/dev/null; echo $?", "1"),
            ("./check.sh > log && echo GOOD || echo BAD", "BAD"),
            ("bash -c 'pytest | tail'", FAILED),
            ("make test | tail -2", "3 passed in 0.1s\nmake: *** [Makefile:3: test] Error 1"),
        ],
    );
}

#[test]
fn the_exit_code_of_a_pipe_s_end_is_not_the_check_s() {
    assert_eq!(edited().runs("./check.sh | tail -1; echo $?", "0").ending(), "unchecked");
    assert_eq!(edited().runs("./check.sh | tail -1 && echo GOOD", "GOOD").ending(), "unchecked");
}

#[test]
fn a_check_is_known_through_its_wrapper_or_by_its_summary() {
    assert_endings(
        "checked",
        &[
            ("mise run test", ""),
            ("rtk cargo test", ""),
            ("uv run --extra dev pytest", ""),
            ("docker compose exec web pytest", ""),
            ("npm t", ""),
            ("./scripts/test", ""),
            ("./go all", PASSED),
            ("git commit -m done", "lint.....................Passed\n[main 1a2b3c4] done"),
            ("git push", GO_PASSED),
        ],
    );
    assert_endings("failing", &[("./go all", FAILED)]);
}

#[test]
fn a_summary_that_nothing_ran_for_is_no_check() {
    assert_endings(
        "unchecked",
        &[
            ("cat old.log", PASSED),
            ("tail -5 old.log", FAILED),
            ("./deploy; cat old.log", PASSED),
            ("pytest > /dev/null; cat old.log", PASSED),
            ("echo '3 passed in 0.02s'", PASSED),
            ("gh run view 7 --log", FAILED),
            ("git show HEAD:report.txt", PASSED),
        ],
    );
}

#[test]
fn a_failed_line_is_blamed_on_the_command_that_failed() {
    let verdicts = |command, output| edited().fails(command, output).checks();
    assert_eq!(verdicts("pytest && git push", "3 passed\nerror: failed to push"), ["passed"]);
    assert_eq!(verdicts("pytest && git push", ""), ["unknown"]);
    assert_eq!(verdicts("pytest && ruff check .", PASSED), ["passed", "failed"]);
    assert_eq!(verdicts("ruff check . && pytest", FAILED), ["passed", "failed"]);
    assert_eq!(verdicts("pytest && ruff check .", FAILED), ["failed", "unknown"]);
    assert_eq!(verdicts("pytest --cov-fail-under=90", PASSED), ["failed"]);
    assert_eq!(
        verdicts("cd api && pytest", "bash: cd: api: No such file or directory"),
        ["unknown"]
    );
    assert_eq!(verdicts("npm run lint", "npm error Missing script: \"lint\""), ["unknown"]);
    assert_eq!(edited().fails("pytest && git push", PASSED).ending(), "checked");
}

#[test]
fn each_check_of_a_line_gets_its_own_summary() {
    let output = format!("{FAILED}\n{PASSED}");
    assert_eq!(
        edited().runs("pytest a | tail; pytest b | tail", &output).checks(),
        ["failed", "passed"]
    );
    assert_eq!(
        edited().runs("go build ./... && make test | tail", GO_PASSED).checks(),
        ["passed"; 2]
    );
}

#[test]
fn a_failure_stands_until_a_pass_covers_it() {
    let after = |command, output| edited().fails("pytest", FAILED).runs(command, output).ending();
    for command in [
        "ruff check",
        "pytest -k 'not split'",
        "pytest tests/test_b.py",
        "npx jest",
        "pytest --deselect tests/test_a.py::test_split",
        "pytest tests/test_a.py::test_join",
    ] {
        assert_eq!(after(command, ""), "failing", "{command}");
    }
    for command in [
        "pytest && ruff check .",
        "python -m pytest -x tests",
        "pytest tests/test_a.py",
        "pytest tests/test_a.py::test_split",
        "pytest -k test_split",
        "make test",
    ] {
        assert_eq!(after(command, PASSED), "checked", "{command}");
    }
}

#[test]
fn a_task_stands_for_its_tool_and_not_for_its_siblings() {
    let ending =
        |failed, passed| edited().fails(failed, GO_FAILED).runs(passed, GO_PASSED).ending();
    assert_eq!(ending("go test ./api -run TestSplit", "mise run test"), "checked");
    assert_eq!(ending("mise run test", "go test ./api/..."), "checked");
    assert_eq!(ending("mise run test", "go test ./web/..."), "failing");
    assert_eq!(ending("mise run test:integration", "mise run test"), "failing");
    assert_eq!(ending("mise run test:integration", "mise run test:all"), "checked");
    assert_eq!(edited().fails("cargo build", "").runs("cargo test", "").ending(), "checked");
    assert_eq!(edited().fails("cargo clippy", "").runs("cargo test", "").ending(), "failing");
    assert_eq!(edited().fails("cargo test", "").runs("cargo build", "").ending(), "failing");
}

#[test]
fn a_check_vouches_only_for_its_own_part_of_the_project() {
    let api = || Scene::new().edits("/project/packages/api/a.ts");
    for command in [
        "cd packages/web && npm test",
        "npm --prefix packages/web test",
        "pnpm --filter @org/web test",
        "npx jest packages/web",
        "npx eslint packages/api/b.ts",
        "cd /tmp/try && npm test",
    ] {
        assert_eq!(api().runs(command, "").ending(), "unchecked", "{command}");
    }
    for command in [
        "cd packages/api && npm test",
        "npm test",
        "cd tests && npx jest",
        "pnpm --filter api test",
    ] {
        assert_eq!(api().runs(command, "").ending(), "checked", "{command}");
    }
    assert_eq!(api().in_folder("/project/packages/web").runs("npm test", "").ending(), "unchecked");
    // Claude Code reports the folder in which the line ended.
    let moved = Scene::new().in_folder("/project/api").runs("cd api && sed -i s/a/b/ a.py", "");
    assert_eq!(moved.unchecked(), ["api/a.py"]);
}

#[test]
fn a_check_in_the_background_is_running_until_its_result_comes() {
    let started = || edited().backgrounds("make test", "7");
    assert_eq!((started().checks(), started().ending()), (vec!["running"], "unchecked"));
    assert_eq!(started().runs("ruff check", "").ending(), "unchecked");
    assert_eq!(started().hears_of("8", Some(0), "").ending(), "unchecked");
    assert_eq!(started().hears_of("7", None, GO_PASSED).ending(), "unchecked");
    assert_eq!(started().hears_of("7", Some(0), "").ending(), "checked");
    assert_eq!(started().edits("b.py").hears_of("7", Some(0), "").unchecked(), ["b.py"]);
    let polled =
        started().hears_of("7", None, FAILED).hears_of("7", Some(2), "").hears_of("7", Some(2), "");
    assert_eq!((polled.checks(), polled.ending()), (vec!["running", "failed"], "failing"));
    assert_eq!(
        edited().backgrounds("make test | tail", "7").hears_of("7", Some(0), FAILED).ending(),
        "failing"
    );
    assert_eq!(
        edited().backgrounds("./go all", "7").hears_of("7", Some(0), PASSED).ending(),
        "checked"
    );
}

#[test]
fn a_log_that_this_session_s_check_wrote_gives_its_result() {
    for command in ["nohup pytest > /tmp/t.log 2>&1 &", "pytest > /tmp/t.log; true"] {
        assert_eq!(edited().runs(command, "").runs("tail /tmp/t.log", PASSED).ending(), "checked");
        assert_eq!(edited().runs(command, "").runs("tail /tmp/t.log", FAILED).ending(), "failing");
        assert_eq!(edited().runs(command, "").runs("tail old.log", PASSED).ending(), "unchecked");
    }
}

#[test]
fn a_subagent_s_edits_and_checks_count_and_its_loops_do_not() {
    assert_eq!(edited().delegates(|subagent| subagent.runs("pytest", "")).ending(), "checked");
    assert_eq!(Scene::new().delegates(|subagent| subagent.edits("a.py")).ending(), "unchecked");
    let looped =
        edited().delegates(|subagent| subagent.times(9, |scene| scene.fails("pytest", FAILED)));
    assert_eq!(looped.ending(), "failing");
    assert!(looped.alarms().is_empty() && looped.notes().is_empty() && looped.moods().is_empty());
}

#[test]
fn scratch_files_and_prose_are_no_code() {
    for command in [
        "gh api repos/a/b/pulls > /tmp/pulls.json",
        "./report > results.json",
        "echo x >> README.md",
        "cat > /tmp/try.py <<E\nx\nE",
        "cat > ~/.claude/plans/a.json <<E\nx\nE",
        "f=$(mktemp); echo x > $f",
        "cat > try.py <<E\nx\nE\npython try.py; rm try.py",
        "mkdir try && echo x > try/a.py && rm -rf try",
        "echo x > reproduce_issue.py",
        "rm -rf build node_modules a.py.bak",
    ] {
        assert_eq!(Scene::new().runs(command, "").ending(), "no_code", "{command}");
    }
    let tried = edited()
        .runs("pytest", "")
        .runs("echo x > test_try.py", "")
        .fails("pytest test_try.py", "");
    assert_eq!(tried.runs("rm test_try.py", "").ending(), "checked");
}

#[test]
fn each_edited_file_is_named_once() {
    let scene =
        edited().runs("sed -i s/a/b/ app.py README.md ./app.py", "").runs("rm src/lib.rs", "");
    assert_eq!(scene.unchecked(), ["app.py", "src/lib.rs"]);
    let patcher = "cat > /tmp/fix.py <<E\nf.write(text.replace('a', 'b'))\nE";
    assert_eq!(Scene::new().runs(patcher, "").runs("python /tmp/fix.py", "").ending(), "unchecked");
    assert_eq!(Scene::new().fails("pytest && sed -i s/a/b/ a.py", FAILED).ending(), "no_code");
}

#[test]
fn a_run_on_stashed_code_says_nothing_of_the_edits() {
    let baseline = "git stash; pytest; git stash pop";
    assert_eq!(edited().runs(baseline, PASSED).ending(), "unchecked");
    assert_eq!(edited().runs("pytest", "").runs(baseline, FAILED).ending(), "checked");
}

#[test]
fn trouble_carries_across_turns_until_a_check_clears_it() {
    let next_turn = || edited().fails("pytest", FAILED).ends_turn().prompted();
    assert_eq!(next_turn().runs("ls", "").ending(), "failing");
    assert_eq!(next_turn().runs("pytest", "").ending(), "checked");
    assert_eq!(next_turn().runs("pytest", "").ends_turn().prompted().ending(), "no_code");
    assert_eq!(edited().ends_turn().prompted().ending(), "unchecked");
}

#[test]
fn it_all_works_with_no_text_stored() {
    let failed = || Scene::new().with("journal", "false").edits("a.py").fails("pytest", FAILED);
    assert_eq!(failed().runs("pytest tests/test_b.py", "").ending(), "failing");
    assert_eq!(failed().runs("pytest tests/test_a.py", "").ending(), "checked");
}

#[test]
fn a_project_names_its_own_checks_by_their_first_words() {
    let named = || edited().with_project_check("./go qa*");
    assert_eq!(named().runs("timeout 60 ./go qa-all --fast", "").ending(), "checked");
    assert_eq!(named().fails("./go qa", "").ending(), "failing");
    assert_eq!(named().runs("./go deploy; echo ./go qa", "").ending(), "unchecked");
}

#[test]
fn a_check_s_record_holds_no_secret() {
    let scene = edited().fails("./scripts/test --token abc/def+Hunter2Hunter2 -k a", "");
    let records: Vec<_> = scene.records().collect();
    assert!(!serde_json::to_string(&records).unwrap().contains("Hunter2"));
}
