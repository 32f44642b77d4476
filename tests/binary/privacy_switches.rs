//! A privacy switch that cannot be read is off, and the user is told in the session.

use inner_os::internals::{read_slots, write_slots};

use crate::home::*;

/// What the user is told as a session starts. The session then runs a private command.
fn play(home: &Home) -> String {
    let session = home.session("s");
    let notice = session.send("session-start", json!({}))["systemMessage"]
        .as_str()
        .unwrap_or_default()
        .to_owned();
    assert_eq!(
        session.send("post-tool-failure", failure("make PRIVATE"))["systemMessage"],
        Value::Null
    );
    notice
}

#[test]
fn however_the_journal_s_switch_is_misspelt_nothing_is_stored() {
    // With no byte order mark, nothing says what the encoding is.
    let utf16: Vec<u8> = "journal = false".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let configs: [&[u8]; 14] = [
        b"journal = False",
        b"Journal = false",
        b"journal = false # caf\xe9",
        b"journal: false",
        b"journal = 'nope'",
        b"jounral = false",
        b"journaling = false",
        b"journal = true\nJOURNAL = false",
        b"journal = false\njournal = true",
        b"[journal]\nenabled = false",
        b"[work]\njournal = false",
        b"[work]\njounral = false",
        b"journal = false\noops\n[work]\njournal = true",
        &utf16,
    ];
    for config in configs {
        let home = Home::new();
        home.write(".inner-os/config.toml", config);
        assert_has(&play(&home), "config.toml");
        assert!(
            !home.stored().contains("PRIVATE") && !home.path(".inner-os/journal").exists(),
            "{}",
            text(config)
        );
    }
    let home = Home::new().with_env("INNER_OS_JOURNAL", "flase");
    assert_has(
        &play(&home),
        "not 'flase'. Until that is corrected, these settings are off: journal.",
    );
    assert!(!home.stored().contains("PRIVATE"));
}

#[test]
fn memory_under_a_table_is_off_and_enabled_there_is_named() {
    let home = Home::new();
    home.ok("memory add REMEMBERED");
    home.write(".inner-os/config.toml", "[privacy]\nmemory = false");
    let reply = home.session("s").send("session-start", json!({"source": "startup"}));
    assert_has(reply["systemMessage"].as_str().unwrap(), "these settings are off: memory");
    assert!(context(&reply).contains(PROTOCOL) && !context(&reply).contains("REMEMBERED"));

    let home = Home::new();
    home.write(".inner-os/config.toml", "[work]\nenabled = false");
    assert_has(&play(&home), "enabled stands under a [table]");
}

#[cfg(unix)]
#[test]
fn a_link_to_settings_that_are_gone_is_not_taken_for_no_settings() {
    let home = Home::new();
    home.link(".inner-os/config.toml", &home.path("dotfiles/gone.toml"));
    assert_has(&play(&home), "a link to a file that is missing");
    assert!(!home.stored().contains("PRIVATE"));
}

#[test]
fn a_fault_elsewhere_leaves_the_journal_and_the_other_settings_as_they_are() {
    let configs: [&[u8]; 3] = [
        b"# journal = false\nfrequency = high\npersona = 'cold'",
        b"persona = 'cold' # caf\xe9",
        b"persona = 'cold'\noops\n[work]\npersona = 'mentor'\nenabled = false",
    ];
    for config in configs {
        let home = Home::new();
        home.write(".inner-os/config.toml", config);
        assert!(!play(&home).contains("are off"));
        assert!(
            home.stored().contains("PRIVATE") && home.json("status")["persona"] == "cold",
            "{}",
            text(config)
        );
    }
}

#[test]
fn the_other_switches_are_off_too_and_a_project_s_is_said_to_be_ignored() {
    for (key, line) in [("enabled", "enabled = False"), ("memory", "Memory = false")] {
        let home = Home::new();
        home.write(".inner-os/config.toml", line);
        assert_has(&play(&home), &format!("are off: {key}."));
        assert_eq!(home.ok(&format!("config get {key}")), "false\n");
    }
    let home = Home::new();
    home.write("project/.inner-os.toml", "journal = false");
    assert_has(&play(&home), "'journal' is ignored");
}

#[test]
fn where_a_host_shows_no_notice_the_model_is_asked_to_pass_it_on() {
    let home = Home::new();
    home.write(".inner-os/config.toml", "journal = False");
    let reply = home.hook("hermes", "prompt", &fixture("hermes", "pre_llm_call"));
    assert_has(reply["note"].as_str().unwrap(), "Tell the user");
    assert_has(&home.session("s").types("/inner-os status").unwrap(), "config.toml: line 1");
}

fn switched_off() -> Home {
    let home = Home::new();
    home.session("quiet").runs("ls");
    home.session("quiet").types("/inner-os off").unwrap();
    home
}

fn assert_still_off(home: &Home) {
    home.session("quiet").fails("make PRIVATE");
    assert!(
        home.session("quiet").status()["enabled"] == false && !home.stored().contains("PRIVATE")
    );
}

#[test]
fn a_session_s_off_outlasts_pruning_and_forgetting() {
    let home = switched_off();
    home.age(".inner-os/state", "quiet.state");
    std::fs::remove_file(home.path(".inner-os/state/tidied")).unwrap();
    home.session("today").start("startup");
    assert!(!home.read(".inner-os/state/quiet.state").contains("\"ls\""));
    assert_still_off(&home);
    home.ok("forget --all");
    assert_still_off(&home);
}

#[test]
fn a_session_s_off_outlasts_a_field_that_does_not_parse() {
    for (field, value) in [
        ("slices", json!({"mood": {"mood": "elated"}})),
        ("bookmark", json!(-1)),
        ("switch", json!("no")),
    ] {
        let home = switched_off();
        let path = home.path(".inner-os/state/quiet.state");
        let mut file = std::fs::File::options().read(true).write(true).open(path).unwrap();
        let (sequence, body) = read_slots(&mut file).unwrap();
        let state = with(serde_json::from_slice(&body).unwrap(), json!({field: value}));
        write_slots(&mut file, sequence + 1, state.to_string().as_bytes()).unwrap();
        assert_still_off(&home);
    }
}
