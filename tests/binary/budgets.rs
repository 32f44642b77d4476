//! The byte budgets, in both languages and for the worst orders of events.

use std::collections::{BTreeMap, BTreeSet};

use inner_os::internals::{ALL_HOSTS, Hook, Machine, run_hook};

use crate::home::*;

const PERSONAS: [&str; 8] =
    ["cheerful", "cold", "default", "mentor", "philosopher", "reviewer", "sarcastic", "tsundere"];

#[test]
fn the_start_fits_for_every_persona_and_frequency() {
    let home = Home::new();
    assert_eq!(home.json("persona list").as_array().unwrap().len(), PERSONAS.len());
    for (language, budget, prefix) in [("en", 2000, "▎InnerOS: "), ("zh", 2600, "▎InnerOS：")]
    {
        for (persona, frequency) in PERSONAS
            .iter()
            .flat_map(|persona| ["low", "normal", "high"].map(|frequency| (persona, frequency)))
        {
            let preview = home.json(&format!(
                "preview --persona {persona} --language {language} --frequency {frequency}"
            ));
            let text = preview["text"].as_str().unwrap();
            assert!(
                text.len() <= budget && text.contains(prefix),
                "{persona} {language} {frequency}: {}",
                text.len()
            );
            assert!(!text.contains("description:") && preview["bytes"] == text.len());
        }
    }
}

/// Twenty calls with no aside. In process, as there are thousands.
fn spent(language: &str, failing: &[usize], command: impl Fn(usize) -> String) -> usize {
    let home = Home::new();
    let vars = [("INNER_OS_LANGUAGE", language), ("INNER_OS_PERSONA", "tsundere")]
        .map(|(k, v)| (k.into(), v.into()));
    let machine = Machine::new(home.root.clone(), home.path("project"), vars.into());
    let session = home.session("s");
    let send = |hook, fields| {
        context(&run_hook(&machine, ALL_HOSTS[0], hook, &session.payload(fields)).parse().unwrap())
            .len()
    };
    send(Hook::SessionStart, json!({}));
    let call = |step| {
        if failing.contains(&step) {
            send(Hook::PreTool, bash(&command(step)))
                + send(Hook::PostToolFailure, failure(&command(step)))
        } else {
            send(Hook::PostTool, bash(&format!("step{step} {}", command(step))))
        }
    };
    (0..20).map(call).sum()
}

#[test]
fn twenty_calls_fit_wherever_the_failures_fall() {
    let mut random = fastrand::Rng::with_seed(1);
    let runs = (0..16).map(|first| (first..first + 5).collect());
    let orders: Vec<Vec<usize>> =
        runs.chain((0..16).map(|_| random.choose_multiple(0..20, 5))).collect();
    for (language, padding) in [("en", "x".repeat(200)), ("zh", "测".repeat(200))] {
        let quiet = spent(language, &[], |_| padding.clone());
        assert!(quiet <= 400, "{language}: {quiet}");
        for failing in &orders {
            let same = spent(language, failing, |_| format!("make {padding}"));
            let varied = spent(language, failing, |step| format!("make {step} {padding}"));
            assert!(same.max(varied) <= 1200, "{language} {failing:?}: {same} and {varied}");
        }
    }
}

#[test]
fn english_neither_uses_nor_names_another_language() {
    for folder in ["protocol", "personas", "adapters"] {
        let files = walkdir::WalkDir::new(repository().join(folder))
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        for file in files {
            let name = file.file_name().to_str().unwrap();
            if name.contains(".zh.") || name.contains("demo") {
                continue;
            }
            let text = std::fs::read_to_string(file.path()).unwrap();
            assert!(
                text.chars().all(|c| c.is_ascii() || "▎→".contains(c)) && !text.contains("Chinese"),
                "{file:?}"
            );
        }
    }
}

#[test]
fn both_languages_have_every_sentence_with_the_same_blanks() {
    let blanks = |name| {
        let document: toml_edit::DocumentMut =
            std::fs::read_to_string(repository().join(name)).unwrap().parse().unwrap();
        let names = |text: &str| {
            text.split('{').skip(1).map(|rest| rest.split('}').next().unwrap().to_owned()).collect()
        };
        let pairs =
            document.iter().map(|(key, text)| (key.to_owned(), names(text.as_str().unwrap())));
        pairs.collect::<BTreeMap<_, BTreeSet<_>>>()
    };
    assert_eq!(blanks("protocol/notes.toml"), blanks("protocol/notes.zh.toml"));
}

#[test]
fn the_mood_rides_along_once_in_the_persona_s_words() {
    let home = Home::new().with_env("INNER_OS_PERSONA", "cold");
    let session = home.session("s");
    session.fails("a");
    assert_has(&session.fails("a"), "Mood, if it fits: frustrated (count the failures).");
    assert!(
        !session
            .send("post-tool-failure", with(failure("a"), json!({"error": "other"})))
            .to_string()
            .contains("Mood")
    );
    assert_eq!(session.runs("make test"), "");
    assert_eq!(session.status()["mood"], "relieved");
}
