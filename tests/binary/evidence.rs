//! The evidence as hosts feed it and as reports show it. `engine::evidence` tests its rules.

use crate::home::*;

const FAILED: &str = "1 failed, 2 passed in 0.03s";

fn edited(home: &Home) -> Session<'_> {
    let session = home.session("s");
    session.uses("Edit", home.path("project/app.py").to_str().unwrap());
    session
}

fn prints(session: &Session, command: &str, output: &str) -> String {
    context(
        &session
            .send("post-tool", with(bash(command), json!({"tool_response": {"stdout": output}}))),
    )
}

fn ending(home: &Home) -> Value {
    home.json("recap --session s")["ending"].take()
}

#[test]
fn a_hidden_failure_is_failing_in_the_recap_the_journal_and_the_score() {
    let home = Home::new();
    let session = edited(&home);
    prints(&session, "cd api && pytest -k split tests | tail", FAILED);
    session.stop();
    let recap = home.json("recap");
    let check = json!({
        "step": 2, "command": "pytest -k split tests", "kind": "test", "verdict": "failed",
        "ground": "summary",
        "counts": {"passed": 2, "failed": 1, "skipped": 0},
        "scope": {"folder": "api", "files": ["tests"], "filter": "split"},
    });
    let expected = json!({"ending": "failing", "checks": [check], "failures": 1, "score": 6.0});
    assert_fields(&recap, expected);
    let record = &home.journal("--kind tool")[1];
    assert_eq!((&record["outcome"], &record["verdict"]), (&json!("ok"), &json!("failed")));
    assert_has(&home.ok("journal"), "✗ Bash cd api && pytest");
}

#[test]
fn a_turn_left_failing_scores_well_below_one_with_a_loop_that_was_resolved() {
    let score = |steps: fn(&Session)| {
        let home = Home::new();
        let session = edited(&home);
        steps(&session);
        session.stop();
        home.json("score")["score"].as_f64().unwrap()
    };
    let resolved = score(|session| {
        for _ in 0..4 {
            session.fails("pytest");
            session.uses("Edit", "app.py");
        }
        session.runs("pytest");
    });
    let scores = [
        score(|s| drop(s.runs("pytest"))),
        resolved,
        score(|_| ()),
        score(|s| drop(s.fails("pytest"))),
    ];
    assert_eq!(json!(scores), json!([10.0, 9.5, 8.0, 6.0]));
}

#[test]
fn a_call_that_was_refused_or_cancelled_neither_failed_nor_edited() {
    let home = Home::new();
    let session = home.session("s");
    session.start("startup");
    for error in [
        "The user doesn't want to proceed with this tool use.",
        "<tool_use_error>Cancelled: parallel tool call Bash(tsc) errored</tool_use_error>",
        "<tool_use_error>Sibling tool call errored</tool_use_error>",
    ] {
        let call = with(bash("sed -i s/a/b/ app.py && pytest"), json!({"error": error}));
        assert_eq!(session.send("post-tool-failure", call), json!({}));
    }
    let recap = home.json("recap");
    assert_eq!(
        with(recap.clone(), json!({"failures": 0, "ending": "no_code", "checks": []})),
        recap
    );
}

#[test]
fn a_server_s_tool_and_a_patch_that_moves_a_file_are_edits() {
    let home = Home::new();
    let session = home.session("s");
    for (tool, input) in [
        ("mcp__filesystem__write_file", json!({"path": home.path("project/a.py"), "content": "x"})),
        ("mcp__serena__replace_symbol_body", json!({"relative_path": "a.py", "body": "x"})),
        ("mcp__filesystem__read_file", json!({"path": "b.py"})),
        ("mcp__github__create_or_update_file", json!({"repo": "r", "path": "c.py"})),
    ] {
        session.send(
            "post-tool",
            json!({"tool_name": tool, "tool_input": input, "tool_response": "ok"}),
        );
    }
    let patch =
        "*** Begin Patch\n*** Update File: old.py\n*** Move to: new.py\n@@\n+x\n*** End Patch";
    let call =
        json!({"tool_name": "apply_patch", "tool_input": {"command": patch}, "tool_response": ""});
    home.hook("codex", "post-tool", &session.payload(call));
    session.stop();
    let recap = home.json("recap");
    assert_has(recap["receipt"][0].as_str().unwrap(), r#"the last edit to "a.py", "new.py""#);
    assert_eq!(recap["files_changed"].as_array().unwrap().len(), 2);
}

#[test]
fn a_file_with_a_long_path_is_one_file_however_it_is_named() {
    let home = Home::new();
    let session = home.session("s");
    let inside = format!("src/{}.py", "a".repeat(70));
    let input = json!({"file_path": home.path(&format!("project/{inside}")), "content": "x"});
    let call = json!({"tool_name": "Write", "tool_input": input, "tool_response": "ok"});
    session.send("post-tool", call);
    session.runs(&format!("sed -i s/x/y/ {inside}"));
    assert_eq!(home.json("recap")["files_changed"], json!([inside]));
}

#[test]
fn scratch_files_are_not_among_the_changes() {
    let home = Home::new();
    let session = home.session("s");
    for command in ["gh api pulls > /tmp/pulls.json", "echo x > try.py", "rm try.py"] {
        session.runs(command);
    }
    assert_eq!(session.stop(), json!({}));
    assert_eq!(home.json("recap")["files_changed"], json!([]));
}

#[cfg(unix)]
#[test]
fn a_project_behind_a_link_is_still_the_project() {
    let home = Home::new();
    let link = home.link("linked", &home.path("project"));
    let call =
        json!({"cwd": link, "tool_name": "Edit", "tool_input": {"file_path": link.join("a.json")}});
    home.session("s").send("post-tool", with(call, json!({"tool_response": "ok"})));
    assert_eq!(ending(&home), "unchecked");
}

#[test]
fn claude_code_s_notification_settles_a_check_from_its_log() {
    for (tool, id_field) in [("Bash", "backgroundTaskId"), ("Monitor", "taskId")] {
        let home = Home::new();
        let session = edited(&home);
        let call = json!({"tool_name": tool, "tool_input": {"command": "make test | tail"}});
        session.send("post-tool", with(call, json!({"tool_response": {id_field: "b1"}})));
        session.stop();
        assert_eq!(home.json("recap")["checks"][0]["verdict"], "running");
        assert_eq!(ending(&home), "unchecked");

        let log = home.write("b1.output", FAILED);
        session.prompt(&format!(
            "<task-notification>\n<task-id>b1</task-id>\n<output-file>{}</output-file>\n\
             <status>completed</status>\n<summary>Done (exit code 0)</summary>\n\
             </task-notification>",
            log.display()
        ));
        let recap = home.json("recap");
        assert_eq!((&recap["ending"], &recap["turns"]), (&json!("failing"), &json!(1)));
        assert_eq!(recap["checks"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_project_s_file_names_its_checks_and_a_wrong_entry_is_reported() {
    for text in [
        "checks = [\"./go qa\"]",
        "\u{feff}checks = \"go  qa\"\r\n",
        "checks = [\n  '*', # all\n  './go q*',\n]",
    ] {
        let home = Home::new();
        home.write("project/.inner-os.toml", text);
        edited(&home).runs("./go qa");
        assert_eq!(ending(&home), "checked", "{text}");
    }
    let home = Home::new();
    for (text, cause) in
        [("checks = 3", "must be a list of commands"), ("checks = ['*']", "names no command")]
    {
        home.write("project/.inner-os.toml", text);
        assert_has(&flat(&crate::home::text(&home.run("doctor").stdout)), cause);
    }
    edited(&home).runs("./deploy");
    assert_eq!(ending(&home), "unchecked");
}

#[test]
fn an_agent_that_is_still_at_work_is_not_the_last_session() {
    let home = Home::new();
    let first = home.session("first");
    first.prompt("work");
    first.fails("pytest");
    assert!(!home.session("second").start("startup").contains("last session"));
    first.prompt("more");
    first.stop();
    assert_has(&home.session("third").start("startup"), "last session");
}

#[test]
fn a_worktree_has_its_repository_s_memory() {
    let home = Home::new();
    home.ok("memory add 'Use make'");
    home.write("project/.git/worktrees/fix/HEAD", "");
    let git_folder = home.path("project/.git/worktrees/fix");
    home.write("fix/.git", format!("gitdir: {}\n", git_folder.display()));
    let start = json!({"source": "startup", "cwd": home.path("fix")});
    assert_has(&context(&home.session("s").send("session-start", start)), "Use make");
}

#[test]
fn a_state_of_format_1_keeps_what_was_failing_and_unchecked() {
    let home = Home::new();
    let state = json!({"session": "older", "host": "claude-code", "slices": {
        "activity": {
            "failure_streak": 2, "changed": ["a.py", "b.py"],
            "turn": {"started": "2026-01-01T00:00:00Z"},
            "failing": {"target": "cd api && pytest | tail", "check": 7},
        },
        "unverified": {"files": ["b.py"], "edited_this_turn": true},
    }});
    let mut file = std::fs::File::create(home.write(".inner-os/state/older.state", "")).unwrap();
    inner_os::internals::write_slots(&mut file, 0, state.to_string().as_bytes()).unwrap();
    let session = home.session("older");
    let status = session.status();
    assert_eq!((&status["failure_streak"], &status["ending"]), (&json!(2), &json!("failing")));
    assert_eq!(session.stop()["systemMessage"], "inner-os: `pytest` is still failing.");
    let state = inner_os::internals::peek_session(
        &inner_os::internals::Store::at(home.path(".inner-os")),
        "older",
    );
    assert_eq!(json!(state.unwrap().ledger.unchecked()), json!(["b.py"]));
    session.runs("pytest");
    assert_eq!(session.status()["ending"], "checked");
}

#[test]
fn an_older_codex_rollout_gives_every_outcome() {
    let call = |id, name, arguments: Value| {
        let arguments = arguments.to_string();
        json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments})
    };
    let output =
        |id, text: &str| json!({"type": "function_call_output", "call_id": id, "output": text});
    let patch = "apply_patch <<'E'\n*** Begin Patch\n*** Update File: a.py\n*** End Patch\nE";
    let rows = [
        json!({"type": "user_message", "message": "work"}),
        call("1", "shell", json!({"command": ["bash", "-lc", patch]})),
        output("1", r#"{"output":"Success.","metadata":{"exit_code":0}}"#),
        call("2", "shell", json!({"command": ["bash", "-lc", patch]})),
        output("2", "patch rejected by user"),
        call("3", "exec_command", json!({"cmd": "ls", "workdir": "/no/such"})),
        output("3", "exec_command failed: CreateProcess"),
        call("4", "exec_command", json!({"cmd": "pytest"})),
        output("4", "Process running with session ID 9\nOutput:\n"),
        call("5", "write_stdin", json!({"session_id": 9})),
        output("5", &format!("Process exited with code 1\nOutput:\n{FAILED}")),
    ];
    let home = Home::new();
    let lines =
        rows.map(|payload| json!({"type": "event_msg", "payload": payload}).to_string() + "\n");
    home.write("project/rollout.jsonl", lines.concat());
    let records = home.ok("export rollout.jsonl --format jsonl");
    let records = records.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let outcomes: Vec<_> = records.filter_map(|record| record.get("outcome").cloned()).collect();
    assert_eq!(json!(outcomes), json!(["ok", "interrupted", "failed", "failed"]));
    assert_eq!(home.json("recap rollout.jsonl")["ending"], "failing");
}
