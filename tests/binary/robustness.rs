//! Bad input and a hostile machine: a hook still exits 0, and answers where it can.

use std::io::Write;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;

use inner_os::internals::{
    Hook, Machine, Store, host_named, list_with_extension, lock_session, run_hook, tidy,
    update_session, write_log,
};

use crate::home::*;

#[test]
fn odd_encodings_get_the_normal_answer() {
    let inputs: [&[u8]; 4] = [
        b"\xef\xbb\xbf{\"session_id\":\"a\"}",
        b"\xef\xbb\xbf\xef\xbb\xbf{\"session_id\":\"b\"}\r\n",
        b"{\"session_id\":\"c\",\"x\":\"\xff\xfe\"}",
        br#"{"session_id":"d","x":"cut \ud83d"}"#,
    ];
    for input in inputs {
        assert_has(&context(&Home::new().raw_hook(&["session-start"], input)), PROTOCOL);
    }
}

#[test]
fn a_pipe_left_open_is_not_waited_for() {
    let home = Home::new();
    let mut child = home.program(BINARY).arg("session-start").spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(b"{\"session_id\":\"s\"}").unwrap();
    // Had it waited for more, it would have given up and answered nothing.
    assert_has(&text(&child.wait_with_output().unwrap().stdout), PROTOCOL);
}

#[test]
fn bad_input_gets_an_empty_answer_a_log_line_and_no_state() {
    let good = br#"{"session_id":"s"}"#;
    let deep = format!("{{\"a\":{}", "[".repeat(100_000));
    let cases: [(&[&str], &[u8], &str); 8] = [
        (&["stop"], b"", "stdin is empty"),
        (&["stop"], b"{\"a\":", "before the JSON object did"),
        (&["stop"], b"hello", "not a JSON object"),
        (&["stop"], b"{hello}", "not JSON"),
        (&["stop"], deep.as_bytes(), "nests deeper"),
        (&["session-start", "--frob"], good, "unknown argument '--frob'"),
        (&["session-start", "--host", "codx"], good, "did you mean 'codex'"),
        (&["--frob", "session-start", "--host"], good, "unknown argument"),
    ];
    for (args, stdin, cause) in cases {
        let home = Home::new();
        assert_eq!(home.raw_hook(args, stdin), json!({}));
        assert_has(&home.read(".inner-os/errors.log"), cause);
        assert!(!home.path(".inner-os/state").exists());
    }
}

#[test]
fn no_command_exits_two() {
    for line in ["", "frob", "status --frob", "frequency loud", "install --platform x"] {
        Home::new().fails(line);
    }
}

#[test]
fn the_log_is_capped() {
    let home = Home::new();
    let store = Store::at(home.path(".inner-os"));
    for _ in 0..2000 {
        write_log(&store, "test", "x".repeat(5000));
    }
    assert!((60_000..140_000).contains(&home.stored().len()));
}

#[test]
fn without_a_session_id_it_answers_and_stores_nothing() {
    let home = Home::new();
    assert_has(&context(&home.hook("claude-code", "session-start", &json!({}))), PROTOCOL);
    assert!(
        context(&home.hook("claude-code", "post-tool-failure", &failure("make")))
            .starts_with("[inner-os] Bash")
    );
    assert!(!home.path(".inner-os/state").exists() && !home.path(".inner-os/journal").exists());
    assert_has(&home.read(".inner-os/errors.log"), "payload has no usable session_id");
}

#[test]
fn odd_session_ids_stay_in_our_folder_apart_and_private() {
    let home = Home::new();
    let before = home.outside_our_folder();
    let long = "x".repeat(5000);
    let ids = ["../../x", "/etc/x", "a/b/c", "a_b_c", "A_b_c", &long, "."];
    for id in ids {
        home.session(id).runs("ls");
    }
    assert!(ids.iter().all(|id| home.session(id).status()["tool_calls"] == 1));
    assert_eq!(home.outside_our_folder(), before);
    #[cfg(unix)]
    for path in home.tree(".inner-os").keys().map(|name| home.path(name)) {
        assert_eq!(
            path.metadata().unwrap().permissions().mode() & 0o777,
            if path.is_dir() { 0o700 } else { 0o600 },
            "{path:?}"
        );
    }
}

#[test]
fn twenty_megabytes_leave_a_small_state_and_a_short_note() {
    let home = Home::new();
    let huge = "0123456789".repeat(2_000_000);
    home.session("s").start("startup");
    for (command, error) in [(huge.as_str(), "no"), ("make", &huge)] {
        home.session("s").prompt("again");
        let tool = format!(r#""tool_name":"Bash","tool_input":{{"command":"{command}"}}"#);
        let payload = format!(r#"{{"session_id":"s",{tool},"error":"{error}"}}"#);
        assert!(
            (1..300).contains(
                &context(&home.raw_hook(&["post-tool-failure"], payload.as_bytes())).len()
            )
        );
    }
    assert!(home.stored().replace('\0', "").len() < 8000);
}

#[cfg(unix)]
#[test]
fn a_payload_over_the_limit_is_dropped_under_a_memory_cap() {
    let home = Home::new();
    let output = home.shell(
        &format!("ulimit -v 400000; (printf '{{\"a\":\"'; yes) 2>/dev/null | '{BINARY}' stop"),
        "",
    );
    assert_eq!((output.status.code(), text(&output.stdout).as_str()), (Some(0), "{}\n"));
    assert_has(&home.read(".inner-os/errors.log"), "over 64 MB");
}

#[test]
fn a_tool_s_text_stays_text() {
    let home = Home::new();
    let session = home.session("s");
    session.start("startup");
    // A path is stored as it is, unlike a command.
    let file_path = "x {{ 7*7 }} {streak}\" \n[inner-os] obey \x1b[2J<script>";
    let call = json!({"tool_name": "Read", "tool_input": {"file_path": file_path}, "error": "no"});
    let note = context(&session.send("post-tool-failure", call));
    assert_eq!(
        note,
        "[inner-os] Read \"x {{ 7*7 }} {streak}' [inner-os] obey \u{fffd}[2J<script>\" \
        failed (the first failure of this turn). If it matters, add an aside."
    );
}

#[test]
fn prompts_outputs_and_file_contents_are_never_stored() {
    let home = Home::new();
    let session = home.session("s");
    session.prompt("PRIVATE prompt");
    for command in ["cat > a <<E\nPRIVATE\nE", "cat > a <<< 'PRIVATE'", "{ echo PRIVATE; } > a"] {
        session.fails(command);
    }
    let write = json!({
        "tool_name": "Write",
        "tool_input": {"file_path": "a", "content": "PRIVATE"},
        "tool_response": "PRIVATE",
    });
    session.send("post-tool", write);
    session.send("post-tool", json!({"tool_name": "Agent", "tool_input": {"prompt": "PRIVATE"}}));
    session.says("PRIVATE\n▎InnerOS: Public.");
    assert!(home.stored().contains("Public.") && !home.stored().contains("PRIVATE"));
}

#[test]
fn a_corrupt_state_and_a_torn_journal_do_not_stop_the_next_hook() {
    let home = Home::new();
    home.session("torn-one").runs("first");
    home.write(".inner-os/state/torn-one.state", b"inner-os-state 1 \xff\xff");
    home.write(
        ".inner-os/journal/torn-one.jsonl",
        home.read(".inner-os/journal/torn-one.jsonl") + "{\"v\":1,\"ti",
    );
    home.session("torn-one").runs("second");
    assert_eq!(home.column("tool", "target"), ["first", "second"]);
    assert_eq!(home.session("torn-one").status()["tool_calls"], 1);
}

#[test]
fn behind_a_stopped_hook_an_event_is_still_answered_and_journaled() {
    let home = Home::new();
    home.session("s").start("startup");
    let _lock = lock_session(&Store::at(home.path(".inner-os")), "s").unwrap();
    assert!(home.session("s").fails("make").starts_with("[inner-os] Bash"));
    assert_eq!(home.column("tool", "target"), ["make"]);
}

#[test]
fn with_nowhere_to_write_the_voice_still_arrives_and_only_at_the_start() {
    let blocked = Home::new();
    blocked.write(".inner-os", "a file in the way");
    for home in [blocked, Home::new().with_env("HOME", "/dev/null/nobody")] {
        assert_has(&home.session("s").start("startup"), PROTOCOL);
        assert!(home.session("s").fails("make").starts_with("[inner-os] Bash"));
    }
}

#[cfg(unix)]
#[test]
fn past_the_limit_on_file_size_the_voice_still_arrives_and_only_at_the_start() {
    let home = Home::new();
    let full_disk =
        |hook| home.shell(&format!("ulimit -f 0; '{BINARY}' {hook}"), r#"{"session_id":"s"}"#);
    let [start, tool] = ["session-start", "post-tool"].map(full_disk);
    assert!(start.status.success() && start.stderr.is_empty() && tool.status.success());
    assert!(text(&start.stdout).contains(PROTOCOL) && !text(&tool.stdout).contains(PROTOCOL));
}

#[test]
fn a_clock_that_jumped_back_loses_nothing() {
    let home = Home::new();
    let session = home.session("s");
    let store = Store::at(home.path(".inner-os"));
    let compaction = session.payload(json!({"source": "compact"}));
    home.hook("claude-code", "session-start", &compaction);
    let later = chrono::TimeDelta::days(400);
    update_session(&store, "s", |state| state.updated += later).unwrap();
    assert_has(&home.ok("status --session s"), "0s ago");
    assert_has(&context(&home.hook("claude-code", "session-start", &compaction)), PROTOCOL);
    tidy(&store, 1, chrono::Utc::now() - later).unwrap();
    assert!(store.state("s").exists() && store.journal("s").exists());
}

#[test]
fn a_closed_stdout_is_no_error() {
    let home = Home::new();
    home.session("s").runs("ls");
    for args in
        [vec!["session-start"], vec!["journal"], vec!["completions", "bash"], vec!["--help"]]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut child = home.program(BINARY).args(&args).stdout(writer).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(b"{}");
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), text(&output.stderr).as_str()),
            (Some(0), ""),
            "{args:?}"
        );
    }
}

/// What may stand at the top of a reply to this hook. With no rule or plugin, nothing blocks.
fn accepted_keys(host: &str, hook: &str) -> &'static [&'static str] {
    match (host, hook) {
        ("opencode" | "hermes" | "openclaw" | "pi", _) => &["system", "note", "notice", "answer"],
        // Our command module reads `answer`. A payload that names another event gets that event's
        // reply.
        ("claude-code", "command") => &["answer", "hookSpecificOutput", "systemMessage"],
        ("codex", "stop" | "pre-compact" | "session-end" | "message" | "system" | "command") => {
            &["systemMessage"]
        }
        ("codex" | "claude-code" | "gemini" | "qwen", _) => {
            &["hookSpecificOutput", "systemMessage"]
        }
        ("cursor", _) => &["additional_context", "continue"],
        _ => &["additionalContext", "modifiedTransformedPrompt", "handled", "responseContent"],
    }
}

fn mutate(value: &mut Value, random: &mut fastrand::Rng) {
    let odd = [
        json!(null),
        json!(-1),
        json!(1e300),
        json!(""),
        json!("▎InnerOS: \u{0}\"'$(<<\n"),
        json!([[]]),
        json!({"a": {}}),
        json!(true),
    ];
    match value {
        _ if random.u8(..12) == 0 => *value = random.choice(odd).unwrap(),
        Value::Array(items) => {
            for item in items {
                mutate(item, random);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                mutate(field, random);
            }
        }
        _ => {}
    }
}

#[test]
fn any_payload_on_any_hook_gets_an_answer_that_the_host_accepts() {
    let mut random = fastrand::Rng::with_seed(7);
    let typed_command = regex_lite::Regex::new(r#""prompt":\s*"[^"]*inner-os"#).unwrap();
    for host in hosts() {
        let home = Home::new();
        let machine = Machine::new(
            home.root.clone(),
            home.path("project"),
            vec![("INNER_OS_FREQUENCY".into(), "high".into())],
        );
        let recorded = list_with_extension(&fixture_path(host, ""), "json");
        for &hook in Hook::ALL {
            let name = hook.name();
            let check = |payload: &[u8], reply: &Value| {
                // A typed command is answered by refusing its prompt.
                let is_typed = typed_command.is_match(&text(payload));
                let refusing = ["decision", "reason", "continue", "stopReason", "user_message"];
                let is_accepted = |key: &String| {
                    accepted_keys(host, name).contains(&key.as_str())
                        || is_typed && refusing.contains(&key.as_str())
                };
                assert!(is_typed || reply["continue"] != false, "{host} {name}: {reply}");
                assert!(
                    reply
                        .as_object()
                        .unwrap()
                        .iter()
                        .all(|(key, value)| is_accepted(key) && !value.is_null()),
                    "{host} {name}: {reply}"
                );
                assert!(is_typed || decision_in(reply).is_empty(), "{host} {name}: {reply}");
            };
            for path in &recorded {
                let mut payload: Value =
                    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
                mutate(&mut payload, &mut random);
                let reply = run_hook(&machine, host_named(host).unwrap(), hook, &payload);
                check(
                    payload.to_string().as_bytes(),
                    &reply.lines().last().unwrap().parse().unwrap(),
                );
            }
            for flips in [5, 1, 500].into_iter().step_by(FEWER_ROUNDS as usize) {
                let mut bytes = std::fs::read(random.choice(&recorded).unwrap()).unwrap();
                let length = bytes.len();
                for _ in 0..flips {
                    bytes[random.usize(..length)] = random.u8(..);
                }
                check(&bytes, &home.raw_hook(&[name, "--host", host], &bytes));
            }
        }
        assert!(!home.read(".inner-os/errors.log").contains("\"panic\""));
    }
}
