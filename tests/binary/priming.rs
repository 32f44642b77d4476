//! The model gets the voice once, again when it has lost it, and never from a scripted run.

use crate::home::*;

#[test]
fn the_voice_is_what_preview_shows_and_comes_once() {
    let home = Home::new();
    let mut told = Vec::new();
    let session = home.session("s");
    for source in ["startup", "resume", "resume", "resume"] {
        told.push(session.start(source));
    }
    assert_eq!(told, [home.json("preview")["text"].as_str().unwrap(), "", "", ""]);
    assert_eq!(session.status()["injected_bytes"], home.json("preview")["bytes"]);
    assert_has(&home.session("cleared").start("clear"), PROTOCOL);
}

#[test]
fn a_doubled_registration_gives_one_of_everything() {
    let home = Home::new();
    let session = home.session("s");
    let twice = |hook, fields| {
        let payload = session.payload(fields);
        [0, 1].map(|_| !context(&home.hook("claude-code", hook, &payload)).is_empty())
    };
    assert_eq!(twice("session-start", json!({"source": "startup"})), [true, false]);
    twice("prompt", json!({"prompt": "go"}));
    assert_eq!(twice("post-tool-failure", failure("make")), [true, false]);
    assert_eq!(twice("session-start", json!({"source": "compact"})), [true, false]);
    twice("stop", json!({"last_assistant_message": "▎InnerOS: Done."}));
    for kind in ["session", "prompt", "tool", "compaction", "thought", "turn"] {
        assert_eq!(home.column(kind, "kind").len(), 1, "{kind}");
    }
}

#[test]
fn a_real_repeat_is_not_taken_for_a_double() {
    let home = Home::new();
    for _ in 0..3 {
        home.hook("claude-code", "post-tool", &with(bash("ls"), json!({"session_id": "s"})));
    }
    assert_eq!(home.session("s").status()["tool_calls"], 3);
}

#[test]
fn after_compaction_the_voice_comes_again_with_where_things_stood() {
    let home = Home::new();
    let session = home.session("s");
    session.start("startup");
    session.uses("Edit", "/p/src/lib.rs");
    session.fails("cargo test");
    // The install registers no PreCompact, so this start is the first sign of it.
    let told = session.start("compact");
    assert_eq!(told.matches(PROTOCOL).count(), 1);
    assert_eq!(told.matches("Context was compacted").count(), 1);
    assert_has(
        &told,
        "compacted after 2 tool calls. Changed so far: \"lib.rs\". Still failing: \"cargo test\".",
    );
    assert!(session.status()["compacted_at"].is_string());
    assert_eq!(home.column("compaction", "kind").len(), 1);
}

#[test]
fn where_things_stood_comes_once_although_no_hook_announced_the_compaction() {
    let home = Home::new();
    home.session("s").fails("cargo test");
    assert_eq!(home.session("s").start("compact").matches("Context was compacted").count(), 1);
    assert_eq!(home.session("s").runs("ls"), "");
}

#[test]
fn claude_code_s_variables_tell_who_reads_a_run() {
    for (entry, attended, is_scripted) in [
        ("sdk-ts", "", true),
        ("sdk-py", "", true),
        ("claude-code-github-action", "", true),
        ("cli", "", false),
        ("claude-vscode", "", false),
        ("sdk-ts", "0", true),
        ("claude-vscode", "0", true),
        ("sdk-cli", "1", false),
        ("cli", "0", false),
    ] {
        let home = Home::new()
            .with_env("CLAUDE_CODE_ENTRYPOINT", entry)
            .with_env("CLAUDE_CODE_SESSION_ATTENDED", attended)
            .with_env("CLAUDE_CODE_SESSION_ID", "s");
        assert_eq!(
            home.session("s").start("startup").is_empty(),
            is_scripted,
            "{entry} {attended}"
        );
    }
}

#[test]
fn a_switch_sends_only_what_changed_at_the_next_event() {
    let home = Home::new();
    let session = home.session("s");
    session.start("startup");
    home.ok("persona use cold");
    let told = session.runs("ls");
    assert!(
        told.contains(COLD) && !told.contains(PROTOCOL) && !told.contains("How often"),
        "{told}"
    );
    home.ok("frequency low");
    assert_eq!(
        session.runs("pwd"),
        "[inner-os] How often: rarely. Keep asides for a real doubt, a risky assumption, \
        a mistake or a change of plan."
    );
    assert_eq!(session.runs("id"), "");
}

#[test]
fn off_says_so_once_then_nothing_is_sent_or_journaled() {
    let home = Home::new();
    let session = home.session("s");
    let unprimed = home.session("unprimed");
    session.start("startup");
    home.ok("off");
    let records = home.journal("--all").len();
    assert_has(&session.fails("make"), "turned the asides off");
    session.says("▎InnerOS: Unheard.");
    assert_eq!(
        [session.fails("make"), session.start("compact"), unprimed.start("startup")],
        ["", "", ""]
    );
    assert_eq!(home.journal("--all").len(), records);
    home.ok("on");
    assert_has(&session.prompt("go"), PROTOCOL);
}

#[test]
fn a_subagent_is_not_primed_and_does_not_count() {
    let home = Home::new();
    let session = home.session("s");
    for _ in 0..3 {
        assert_eq!(
            session.send("post-tool-failure", with(failure("make"), json!({"agent_id": "a1"}))),
            json!({})
        );
    }
    assert_eq!(
        (&session.status()["failure_streak"], &session.status()["tool_calls"]),
        (&json!(0), &json!(0))
    );
    assert_eq!(
        home.journal("--all --kind tool")
            .iter()
            .filter(|record| record["subagent"] == true)
            .count(),
        3
    );
}

#[test]
fn an_interrupt_is_no_failure_and_a_turn_s_end_clears_only_the_streak() {
    let home = Home::new();
    let session = home.session("s");
    session.fails("a");
    session.send("post-tool-failure", with(failure("b"), json!({"is_interrupt": true})));
    assert_eq!(session.status()["failure_streak"], 1);
    for n in 0..12 {
        session.fails(&format!("c{n}"));
    }
    session.stop();
    let status = session.status();
    assert_eq!((&status["failure_streak"], &status["tool_calls"]), (&json!(0), &json!(14)));
    assert_eq!(status["recent_events"].as_array().unwrap().len(), 10);
}

#[test]
fn a_scripted_run_is_journaled_and_sent_nothing_unless_asked() {
    let home = Home::new()
        .with_env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
        .with_env("CLAUDE_CODE_SESSION_ID", "outer");
    assert_has(&home.session("inner").start("startup"), PROTOCOL);
    let session = home.session("outer");
    assert_eq!([session.start("startup"), session.fails("make")], ["", ""]);
    assert_eq!(home.column("tool", "outcome"), ["failed"]);
    assert_has(&session.types("/inner-os status").unwrap(), "silent: scripted run");
    home.ok("config set headless speak");
    assert_has(&session.prompt("go"), PROTOCOL);
}

fn codex_start(home: &Home, id: &str, meta: &Value) -> String {
    let rollout = home.write(
        &format!("{id}.jsonl"),
        format!("{}\n", json!({"type": "session_meta", "payload": meta})),
    );
    context(&home.hook(
        "codex",
        "session-start",
        &json!({"session_id": id, "transcript_path": rollout}),
    ))
}

#[test]
fn codex_s_rollout_tells_a_scripted_run_and_a_fork() {
    let home = Home::new();
    assert_has(
        &codex_start(
            &home,
            "parent",
            &json!({"source": "cli", "base_instructions": {"text": "x"}}),
        ),
        PROTOCOL,
    );
    assert_eq!(
        codex_start(&home, "exec", &json!({"source": "exec", "base_instructions": {"text": "x"}})),
        ""
    );
    assert_eq!(
        codex_start(&home, "fork", &json!({"forked_from_id": "parent", "source": "cli"})),
        ""
    );
    assert_has(
        &codex_start(&home, "orphan", &json!({"forked_from_id": "never-primed", "source": "cli"})),
        PROTOCOL,
    );
}

#[test]
fn an_ephemeral_codex_run_is_scripted_to_its_end() {
    let home = Home::new();
    let start = fixture("codex", "SessionStart-ephemeral");
    assert_eq!(home.hook("codex", "session-start", &start), json!({}));
    assert_eq!(home.hook("codex", "prompt", &with(start, json!({"prompt": "go"}))), json!({}));
}

#[test]
fn gemini_s_compression_is_seen_in_both_formats_and_a_resume_is_not_one() {
    let user = |text: &str| json!({"id": unique().to_string(), "type": "user", "content": [{"text": text}]});
    let copy = |text: &str| json!({"id": unique().to_string(), "type": "gemini", "content": [{"text": text}]});
    let history = |kept: &str| {
        vec![
            user("A summary."),
            copy("Got it. Thanks for the additional context!"),
            user(kept),
            copy("▎InnerOS: Old."),
        ]
    };
    let listed = |messages: Vec<Value>| json!({"$set": {"messages": messages}});
    let removal = vec![json!({"$patch": {"removeIds": ["a"]}})];
    for (rows, compactions, primes) in [
        ([history("go"), removal.clone()].concat(), 1, true),
        ([history("<hook_context>[inner-os: voice]"), removal].concat(), 1, false),
        (vec![listed(history("go"))], 1, true),
        (
            vec![json!({"projectHash": "x"}), listed(vec![user("context")]), listed(history("go"))],
            0,
            false,
        ),
    ] {
        let home = Home::new();
        let path = home.write("chat.jsonl", "{\"sessionId\": \"s\", \"projectHash\": \"x\"}\n");
        let prompt = |text| {
            context(&home.hook(
                "gemini",
                "prompt",
                &json!({"session_id": "s", "prompt": text, "transcript_path": path}),
            ))
        };
        prompt("first");
        home.write(
            "chat.jsonl",
            rows.iter().fold(home.read("chat.jsonl"), |text, row| format!("{text}{row}\n")),
        );
        assert_eq!(prompt("second").contains(PROTOCOL), primes, "{rows:?}");
        assert_eq!(home.column("compaction", "kind").len(), compactions);
        assert!(home.column("thought", "text").is_empty());
        // In the whole file, a resume shows the one compression that came before it.
        assert_eq!(home.json("recap ~/chat.jsonl")["compactions"], 1, "{rows:?}");
    }
}

#[test]
fn cursor_gets_the_voice_once_more_at_the_first_tool_result() {
    let home = Home::new();
    let steps = [
        ("session-start", "sessionStart", true),
        ("prompt", "beforeSubmitPrompt", false),
        ("post-tool", "postToolUse-read", true),
        ("post-tool", "postToolUse-grep", false),
        ("pre-compact", "preCompact", false),
        ("post-tool", "postToolUse-write", true),
    ];
    for (hook, name, primes) in steps {
        assert_eq!(
            home.hook("cursor", hook, &fixture("cursor", name))["additional_context"]
                .to_string()
                .contains(PROTOCOL),
            primes,
            "{name}"
        );
    }
    let raw = home
        .spawn(&["session-start", "--host", "cursor"], b"{}")
        .wait_with_output()
        .unwrap()
        .stdout;
    assert!(raw.is_ascii() && text(&raw).contains("\\u258eInnerOS"));
}

#[test]
fn copilot_loses_on_resume_only_what_came_at_the_start() {
    let home = Home::new();
    let primes = |hook, fields| {
        home.hook("copilot", hook, &with(json!({"sessionId": "s", "timestamp": unique()}), fields))
            .to_string()
            .contains(PROTOCOL)
    };
    assert!(
        primes("session-start", json!({"source": "new"}))
            && primes("session-start", json!({"source": "resume"}))
    );
    assert!(
        !primes("pre-compact", json!({}))
            && primes("prompt", json!({"prompt": "a", "transformedPrompt": "a"}))
    );
    assert!(!primes("session-start", json!({"source": "resume"})));
}

#[test]
fn gemini_primes_with_the_prompt_and_again_only_after_a_manual_compression() {
    let home = Home::new();
    let steps = [
        ("session-start", "SessionStart-startup", false),
        ("prompt", "BeforeAgent", true),
        ("pre-compact", "PreCompress-auto", false),
        ("prompt", "BeforeAgent", false),
        ("pre-compact", "PreCompress-manual", false),
        ("prompt", "BeforeAgent", true),
    ];
    for (hook, name, primes) in steps {
        let payload =
            with(fixture("gemini", name), json!({"session_id": "s", "timestamp": unique()}));
        assert_eq!(
            context(&home.hook("gemini", hook, &payload)).contains(PROTOCOL),
            primes,
            "{name}"
        );
    }
}

#[test]
fn hermes_is_primed_whenever_its_history_lacks_the_voice() {
    let home = Home::new();
    let prompt = |history: Value| {
        let payload = with(
            fixture("hermes", "pre_llm_call"),
            json!({"conversation_history": history, "turn_id": unique()}),
        );
        home.hook("hermes", "prompt", &payload)["note"].as_str().unwrap_or_default().to_owned()
    };
    let voice = prompt(json!([]));
    assert!(!prompt(json!([{"role": "user", "api_content": voice}])).contains(PROTOCOL));
    let after =
        prompt(json!([{"role": "user", "content": "a summary", "_compressed_summary": true}]));
    assert!(after.contains(PROTOCOL) && after.contains("compacted"));
}

#[test]
fn a_system_prompt_gets_the_same_bytes_each_time_and_side_requests_get_none() {
    let home = Home::new();
    let id = &fixture("opencode", "event-tool-error-edit")["event"]["properties"]["sessionID"];
    let system = |start: &str| {
        home.hook(
            "opencode",
            "system",
            &json!({"input": {"sessionID": id}, "output": {"system": [start]}}),
        )
    };
    let first = system("You are OpenCode");
    assert_has(first["system"].as_str().unwrap(), PROTOCOL);
    let note = home.hook(
        "opencode",
        "post-tool-failure",
        &fixture("opencode", "event-tool-error-edit"),
    )["note"]
        .to_string();
    assert!(note.contains("failed") && !note.contains(PROTOCOL));
    assert_eq!(system("You are OpenCode"), first);
    assert_eq!(system("You are a title generator."), json!({}));
}

#[test]
fn openclaw_speaks_only_in_a_user_s_turn_and_a_reset_starts_over() {
    let home = Home::new();
    let prompt = |trigger| {
        let payload = json!({
            "event": {"prompt": unique()},
            "ctx": {"sessionKey": "agent:main:main", "trigger": trigger},
        });
        home.hook("openclaw", "prompt", &payload)["system"].is_string()
    };
    assert!(prompt("user") && !prompt("heartbeat"));
    home.ok("off --session agent:main:main");
    assert!(!prompt("user"));
    home.hook("openclaw", "session-start", &fixture("openclaw", "session_start-reset"));
    assert!(prompt("user"));
}
