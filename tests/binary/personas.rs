//! The user's own personas and wording.

use crate::home::*;

#[test]
fn a_persona_is_read_however_it_was_saved() {
    for (path, text, name) in [
        (
            "pirate.md",
            "---\nname: x\ndisplayName: Pirate\ndescription: Arr\n---\nSay {{ arr }}.",
            "Pirate",
        ),
        (
            "custom/pirate.md",
            "\u{feff}---\r\ndisplayName: Pirate\r\n---\r\nSay {{ arr }}.\r\n",
            "Pirate",
        ),
        (
            "pirate.md",
            "---\ndisplayName: Pirate\ndescription: Style: calm\n---\nSay {{ arr }}.",
            "Pirate",
        ),
        (
            "pirate.md",
            "---\ndisplayName: [WIP] Pirate\nmoods:\n  stuck: *sigh*: no\n---\nSay {{ arr }}.",
            "[WIP] Pirate",
        ),
        ("pirate.md", "Say {{ arr }}.", "pirate"),
        ("pirate.md", "---\n---\nSay {{ arr }}.", "pirate"),
    ] {
        let home = Home::new();
        home.write(&format!(".inner-os/personas/{path}"), text);
        home.ok("persona use pirate");
        assert!(
            home.session("s")
                .start("startup")
                .ends_with(&format!("Persona: {name}.\nSay {{{{ arr }}}}."))
        );
    }
}

#[test]
fn a_broken_persona_is_named_and_hooks_fall_back() {
    let too_large = vec![b'x'; 17_000];
    let cases: [(&[u8], &str); 6] = [
        (b"---\ndisplayName: [\n---\nx", "front matter"),
        (b"---\nname: x\nbody", "never closed"),
        (b"---\nname: x\n---\n", "no text"),
        (b"---\ncolor: puce\n---\nx", "unknown color"),
        (b"caf\xe9", "line 1 is not UTF-8"),
        (&too_large, "too large"),
    ];
    for (content, cause) in cases {
        let home = Home::new().with_env("INNER_OS_PERSONA", "mine");
        home.write(".inner-os/personas/mine.md", content);
        let said = home.fails("persona use mine");
        assert!(said.contains("mine.md") && said.contains(cause), "{said}");
        assert_has(&home.session("s").start("startup"), "Persona: Free voice");
        assert_has(&home.read(".inner-os/errors.log"), cause);
    }
}

#[test]
fn a_persona_is_made_added_and_removed_without_losing_anything() {
    let home = Home::new();
    home.ok("persona new 海盗");
    home.ok("persona use 海盗");
    assert_has(&home.fails("persona new 海盗"), "exists already");
    home.write("project/poet.md", "Rhyme.");
    home.ok("persona add poet.md");
    assert_eq!(home.json("persona show poet")["text"], "Rhyme.");
    home.ok("persona remove 海盗");
    assert_eq!(home.json("status")["persona"], "default");
    assert!(home.tree(".inner-os/backups").values().any(|text| text.contains("海盗")));
    assert_has(&home.fails("persona remove cold"), "built in");
    for line in [
        "persona new ../x",
        "persona use ../../project/poet",
        "persona show ../../project/poet",
        "persona remove ../../project/poet",
    ] {
        home.fails(line);
    }
}

#[test]
fn a_file_of_the_user_s_wins_and_an_edit_reaches_a_running_session() {
    let home = Home::new();
    home.write(".inner-os/protocol/SKILL.md", "---\nname: x\n---\nMy protocol.");
    home.write(".inner-os/protocol/notes.toml", "failed = 'Ouch: {target}'");
    let session = home.session("s");
    assert_has(&session.start("startup"), "My protocol.");
    home.write(".inner-os/personas/default.md", "My default.");
    let told = session.fails("make");
    assert!(
        told.contains("My default.")
            && told.contains("Ouch: \"make\"")
            && !told.contains("My protocol."),
        "{told}"
    );
}

#[test]
fn every_built_in_takes_every_mood_in_both_languages() {
    for language in ["en", "zh"] {
        for persona in Home::new()
            .with_env("INNER_OS_LANGUAGE", language)
            .json("persona list")
            .as_array()
            .unwrap()
        {
            assert_eq!(persona["moods"].as_object().unwrap().len(), 7, "{persona}");
            assert_eq!(persona["description"].as_str().unwrap().is_ascii(), language == "en");
        }
    }
}

#[test]
fn a_long_persona_loads_shows_its_cost_and_arrives_whole_within_the_host_s_cap() {
    let numbered = |count: usize| {
        let mut text = String::new();
        for line in 0..count {
            text += &format!("Line {line:04} of the style.\n");
        }
        text
    };
    for (text, messages) in
        [("测".repeat(1400), 1), (numbered(341), 1), (numbered(680), 2), ("测".repeat(5400), 2)]
    {
        let home = Home::new();
        let text = text.trim();
        home.write("project/long.md", text);
        let cost = format!("It adds {} bytes to each session", text.len());
        assert_has(&home.ok("persona add long.md"), &cost);
        assert_has(&home.ok("persona use long"), &cost);

        let session = home.session("s");
        let mut told = vec![session.start("startup"), session.prompt("go"), session.runs("ls")];
        told.retain(|message| !message.is_empty());
        assert!(told.len() == messages && told.iter().all(|message| message.len() <= 10_000));
        assert_has(&told.concat().replace("[inner-os] The persona, continued:\n", ""), text);
    }
}
