//! The folders of `src/` are layers that import one way, and the engine is pure.

use regex_lite::Regex;

use crate::home::repository;

/// Each may import only from those before it.
const LAYERS: [&str; 12] = [
    "util", "model", "shell", "git", "config", "engine", "store", "edit", "hosts", "plugins",
    "app", "cli",
];

/// The name and the text of each source file in a layer.
fn sources(layer: &str) -> Vec<(String, String)> {
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(repository().join("src").join(layer)) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            sources.push((path.display().to_string(), std::fs::read_to_string(&path).unwrap()));
        }
    }
    sources
}

#[test]
fn every_folder_is_a_layer() {
    for entry in std::fs::read_dir(repository().join("src")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(LAYERS.contains(&name.as_str()) || name == "lib.rs" || name == "main.rs", "{name}");
    }
}

#[test]
fn a_layer_imports_only_from_those_before_it() {
    // `crate::{a, b}` gives an empty name and fails, so that no import escapes the test.
    let through_crate = Regex::new(r"\bcrate::(\w*)").unwrap();
    let through_super = Regex::new(r"\b(?:super::)+(\w+)::").unwrap();
    for (index, layer) in LAYERS.iter().enumerate() {
        let (allowed, later) = LAYERS.split_at(index + 1);
        for (path, text) in sources(layer) {
            for import in through_crate.captures_iter(&text) {
                assert!(allowed.contains(&&import[1]), "{path} imports {}", &import[0]);
            }
            for import in through_super.captures_iter(&text) {
                assert!(!later.contains(&&import[1]), "{path} imports {}", &import[0]);
            }
        }
    }
}

#[test]
fn the_engine_has_no_clock_or_process_and_reads_files_only_for_its_texts_and_rules() {
    // `Voice` and `RuleBook` read files when they are asked. The rest of these is plain data.
    let known = ["voice", "rule_book", "touched", "settings"];
    let of_config = Regex::new(r"\bconfig::(\w+)").unwrap();
    let loads = Regex::new(r"\b(Layers|ProjectFile|Persona)::(load|read|from_files)\b").unwrap();
    for (path, text) in
        sources("engine").into_iter().filter(|(path, _)| !path.ends_with("scene.rs"))
    {
        for import in of_config.captures_iter(&text) {
            assert!(known.contains(&&import[1]), "{path} uses {}", &import[0]);
        }
        assert!(!loads.is_match(&text), "{path}");
    }
    let impure = Regex::new(r"::now\(|\b(fs|env|files|process|thread)::|\bMachine\b").unwrap();
    for (path, text) in sources("engine") {
        assert_eq!(impure.find(&text).map(|found| found.as_str()), None, "{path}");
    }
}

/// rustfmt leaves comments, strings and the insides of macros as long as they are.
#[test]
fn no_line_is_over_100_columns() {
    for (path, text) in LAYERS.into_iter().flat_map(sources) {
        for (index, line) in text.lines().enumerate() {
            assert!(line.chars().count() <= 100, "{path}:{}", index + 1);
        }
    }
}
