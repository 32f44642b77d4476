//! Promises through the real hooks, `frequency off`, and a project's choice of voice.

use crate::home::*;

const PROMISE: &str = "▎InnerOS: [promise 1] I won't change `data/prices.csv`.\n";

#[test]
fn a_dismissed_promise_is_lifted() {
    let home = Home::new();
    let session = home.session("s");
    session.prompt("go");
    session.says(PROMISE);
    assert_has(&context(&session.before("rm data/prices.csv")), "what you promised");
    session.stop();
    assert_has(&home.ok("recap"), "1. Promised: I won't change `data/prices.csv`.");
    home.ok("dismiss 1");
    session.prompt("again");
    assert_eq!(context(&session.before("rm data/prices.csv")), "");
    assert!(!session.start("compact").contains("prices.csv"));
}

#[test]
fn a_script_breaks_a_promise_only_if_it_wrote_the_file() {
    let home = Home::new();
    home.write("project/data/prices.csv", "1");
    home.age("project/data", "prices");
    let session = home.session("s");
    let script = "python3 -c \"open('out.csv', 'w').write(open('data/prices.csv').read())\"";
    session.prompt("go");
    session.says(PROMISE);
    session.runs(script);
    assert_eq!(session.stop(), json!({}));

    session.prompt("again");
    home.write("project/data/prices.csv", "2");
    session.runs("echo 2 > data/prices.csv");
    let sentence = "says \"I won't change `data/prices.csv`\", but data/prices.csv was changed.";
    assert_has(session.stop()["systemMessage"].as_str().unwrap(), sentence);
    assert_has(&home.ok("statusline"), "broken promise");
    assert_has(&home.ok("export --format markdown"), "I won't change");
}

#[test]
fn frequency_off_sends_only_rules_and_keeps_the_receipt() {
    let home = Home::new();
    home.ok("rule add make --say Slow.");
    let old = home.session("old");
    assert_has(&old.start("startup"), PROTOCOL);
    home.ok("frequency off");
    assert_has(&old.prompt("go"), "Write no more");
    assert_eq!(old.prompt("and"), "");
    assert_has(&home.ok("preview"), "nothing is sent");

    let session = home.session("s");
    let mut sent = session.start("startup") + &session.prompt("go");
    session.uses("Edit", "a.py");
    for _ in 0..4 {
        sent += &session.fails("pytest");
    }
    assert_eq!(sent + &session.start("compact"), "");
    assert_has(&session.runs("make --version"), "Slow.");
    assert_has(&session.stop().to_string(), "`pytest` is still failing");

    home.ok("frequency normal");
    assert_has(&session.prompt("again"), PROTOCOL);
}

#[test]
fn a_project_s_voice_is_set_above_its_rules() {
    let home = Home::new();
    home.write("project/.inner-os.toml", "# Ours\n[[rule]]\npath = 'a'\n");
    home.ok("persona use Cold --project");
    home.ok("config set --project frequency low");
    assert_has(&home.fails("config set journal false --project"), "may set only persona");
    let text = home.read("project/.inner-os.toml");
    assert_eq!(text, "persona = \"cold\"\nfrequency = \"low\"\n# Ours\n[[rule]]\npath = 'a'\n");
    assert_fields(&home.json("config get persona"), json!({"value": "cold", "origin": "project"}));
    assert!(!home.path(".inner-os/config.toml").exists());
}
