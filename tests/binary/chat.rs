//! Commands typed in the chat.

use crate::home::*;

#[test]
fn only_a_prompt_that_is_wholly_a_command_is_taken() {
    let home = Home::new();
    let session = home.session("s");
    for prompt in [
        "what does /inner-os off do?",
        "inner-os is slow, find out why",
        "/inner-os is slow, find out why",
        "inner-os off by one?",
        "inner-os off # why",
        "inner-os frequency matters",
        "/inner-os off\nthen fix the test",
        "inner-os uninstall",
        "inner-os --help is broken, find out why",
        "inner-os",
    ] {
        assert_eq!(session.types(prompt), None, "{prompt}");
    }
    assert_eq!(session.status()["enabled"], true);
    for prompt in
        ["/inner-os", "inner-os status", " $inner-os status ", "/inner-os:inner-os status"]
    {
        assert_has(&session.types(prompt).unwrap(), "on, frequency normal");
    }
}

#[test]
fn a_slip_is_answered_with_its_cure() {
    let home = Home::new();
    let answer = |prompt| home.session("s").types(prompt).unwrap();
    assert_has(&answer("/inner-os persona use clod"), "did you mean 'cold'");
    assert_has(&answer("/inner-os frequency loud"), "low, normal, high");
    assert_has(&answer("/inner-os stauts"), "status");
    assert!(!answer("/inner-os persona list").contains('\x1b'));
}

#[test]
fn off_is_for_that_session_and_outlasts_compaction_and_resume() {
    let home = Home::new();
    let a = home.session("a");
    let b = home.session("b");
    a.start("startup");
    b.start("startup");
    a.types("/inner-os off").unwrap();
    assert_has(&a.prompt("go"), "turned the asides off");
    assert_eq!([a.start("compact"), a.start("resume"), a.fails("make")], ["", "", ""]);
    assert_has(&b.start("compact"), PROTOCOL);
    assert_eq!(
        (&home.json("status")["enabled"], &home.json("status --session a")["enabled"]),
        (&json!(true), &json!(false))
    );

    home.ok("off");
    a.types("/inner-os on").unwrap();
    assert_has(&a.prompt("go"), PROTOCOL);
}

#[test]
fn persona_and_frequency_are_the_user_s_and_an_answer_never_primes() {
    let home = Home::new();
    let session = home.session("s");
    let reply = session.send("prompt", json!({"prompt": "/inner-os persona use cold"}));
    assert_eq!((context(&reply).as_str(), &reply["decision"]), ("", &json!("block")));
    session.types("/inner-os frequency low").unwrap();
    assert_eq!(
        (&home.json("status")["persona"], &home.json("status")["frequency"]),
        (&json!("cold"), &json!("low"))
    );
    assert_has(&session.prompt("go"), PROTOCOL);
    assert_eq!(session.prompt("on"), "");
    session.types("/inner-os reload").unwrap();
    assert_has(&session.prompt("again"), PROTOCOL);
}

#[test]
fn every_host_answers_in_its_own_way() {
    for (host, hook, payload, field) in [
        (
            "claude-code",
            "command",
            json!({"session_id": "s", "args": "persona use cold"}),
            "answer",
        ),
        (
            "codex",
            "prompt",
            json!({"session_id": "s", "prompt": "inner-os persona use cold"}),
            "stopReason",
        ),
        (
            "cursor",
            "prompt",
            json!({"conversation_id": "s", "prompt": "/inner-os persona use cold"}),
            "user_message",
        ),
        (
            "opencode",
            "command",
            json!({"input": {"sessionID": "s", "arguments": "persona use cold"}}),
            "answer",
        ),
        ("hermes", "command", json!({"args": "persona use cold"}), "answer"),
        ("openclaw", "command", fixture("openclaw", "command"), "answer"),
        (
            "gemini",
            "prompt",
            json!({"session_id": "s", "prompt": "/inner-os persona use cold"}),
            "reason",
        ),
        ("copilot", "command", fixture("copilot", "userPromptSubmitted-skill"), "responseContent"),
    ] {
        assert_has(
            Home::new().hook(host, hook, &payload)[field].as_str().unwrap(),
            "persona is now cold",
        );
    }
}

#[test]
fn with_no_session_a_switch_is_refused() {
    let home = Home::new();
    assert_has(
        home.hook("hermes", "command", &json!({"args": "off"}))["answer"].as_str().unwrap(),
        "which session",
    );
    assert_eq!(home.json("status")["enabled"], true);
}

#[test]
fn the_model_s_tool_manages_personas_and_nothing_else() {
    let home = Home::new();
    let call = |arguments| {
        home.hook(
            "opencode",
            "command",
            &json!({"input": {"sessionID": "s", "tool": "inner-os", "arguments": arguments}}),
        )
        .to_string()
    };
    assert_has(&call("persona use cold"), "now cold");
    for arguments in ["off", "config set leak_guard off", "persona add /etc/passwd"] {
        assert_has(&call(arguments), "only shows the status");
    }
}

#[test]
fn a_fork_of_a_session_that_is_off_is_off() {
    let home = Home::new();
    home.session("parent").start("startup");
    home.session("parent").types("/inner-os off").unwrap();
    assert!(!home.session("fork").start("fork").contains("Persona"));
    assert_eq!(home.session("fork").status()["enabled"], false);
}
