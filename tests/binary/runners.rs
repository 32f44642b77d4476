//! The files in `runners/`: their samples through the hooks, and their signs.

use std::path::PathBuf;

use inner_os::internals::{ALL_HOSTS, Hook, Machine, list_with_extension, run_hook};
use regex_lite::Regex;
use toml_edit::{DocumentMut, Item, Table};

use crate::home::*;

pub struct Recording {
    /// Such as `pytest/fail`.
    name: String,
    command: String,
    exit_code: i64,
    pub output: String,
    /// The verdict, if the case and the exit code do not give it.
    verdict: Option<String>,
    /// The verdict with the exit code hidden, if that is not the true one.
    behind_a_pipe: Option<String>,
    /// Its runner's summary makes a test of any command, and this one gives the counts.
    has_proof: bool,
    has_counts: bool,
}

fn files() -> Vec<(String, DocumentMut)> {
    let read = |path: PathBuf| {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        (name, std::fs::read_to_string(path).unwrap().parse().unwrap())
    };
    list_with_extension(&repository().join("runners"), "toml").into_iter().map(read).collect()
}

fn tables<'a>(file: &'a DocumentMut, key: &str) -> impl Iterator<Item = &'a Table> {
    file.get(key).and_then(Item::as_array_of_tables).into_iter().flatten()
}

fn words(item: Option<&Item>) -> Vec<&str> {
    item.and_then(Item::as_array).into_iter().flatten().map(|word| word.as_str().unwrap()).collect()
}

pub fn recordings() -> Vec<Recording> {
    let mut recordings = Vec::new();
    for (_, file) in files() {
        let names: Vec<_> =
            tables(&file, "sample").map(|one| one["name"].as_str().unwrap()).collect();
        let has_proof = tables(&file, "sign").any(|sign| sign.contains_key("is_proof"));
        for sample in tables(&file, "sample") {
            let text = |key| sample.get(key).and_then(Item::as_str).map(String::from);
            let name = text("name").unwrap();
            let skip = format!("{}/skip", name.split('/').next().unwrap());
            recordings.push(Recording {
                command: text("command").unwrap(),
                exit_code: sample["exit"].as_integer().unwrap(),
                output: text("output").unwrap(),
                verdict: text("verdict"),
                behind_a_pipe: text("behind_a_pipe"),
                has_proof: has_proof && names.contains(&skip.as_str()),
                has_counts: !sample.contains_key("has_counts"),
                name,
            });
        }
    }
    assert!(recordings.len() > 300);
    recordings
}

impl Recording {
    fn case(&self) -> &str {
        self.name.split(['/', '-']).rev().find(|word| CASES.contains(word)).unwrap()
    }

    fn verdict(&self) -> &str {
        self.verdict.as_deref().unwrap_or(match (self.case(), self.exit_code) {
            ("none", _) => "unknown",
            (_, 0) => "passed",
            _ => "failed",
        })
    }

    /// The check that the journal has for this output, or null.
    fn check(&self, command: &str, exit_code: i64, output: &str) -> Value {
        let home = Home::new();
        let machine = Machine::new(home.root.clone(), home.path("project"), Vec::new());
        let (hook, result) = if exit_code == 0 {
            (Hook::PostTool, json!({"tool_response": {"stdout": output}}))
        } else {
            (Hook::PostToolFailure, json!({"error": format!("Exit code {exit_code}\n{output}")}))
        };
        run_hook(
            &machine,
            ALL_HOSTS[0],
            hook,
            &home.session("recorded").payload(with(bash(command), result)),
        );
        let journal = home.read(".inner-os/journal/recorded.jsonl");
        let record: Value = journal.lines().next().expect(&self.name).parse().unwrap();
        record["checks"][0].clone()
    }
}

const CASES: [&str; 7] = ["pass", "fail", "skip", "none", "colour", "broken", "warn"];

/// Fails with every recording that `fault` finds something wrong with.
fn assert_all(fault: impl Fn(&Recording) -> Option<String>) {
    let faults =
        recordings().into_iter().filter_map(|one| Some(format!("{}: {}", one.name, fault(&one)?)));
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn unless(is_right: bool, check: &Value) -> Option<String> {
    if is_right { None } else { Some(check.to_string()) }
}

#[test]
fn a_visible_exit_code_decides_unless_no_test_ran() {
    assert_all(|one| {
        let check = one.check(&one.command, one.exit_code, &one.output);
        unless(check["verdict"] == one.verdict(), &check)
    });
}

#[test]
fn behind_a_pipe_the_output_decides() {
    assert_all(|one| {
        let check = one.check(&format!("{} 2>&1 | tail -200", one.command), 0, &one.output);
        unless(check["verdict"] == one.behind_a_pipe.as_deref().unwrap_or(one.verdict()), &check)
    });
}

#[test]
fn no_end_of_a_failed_run_is_taken_for_a_pass() {
    assert_all(|one| {
        if one.verdict() != "failed" {
            return None;
        }
        let lines: Vec<_> = one.output.lines().collect();
        [3, 5, 10].into_iter().find_map(|count| {
            let end = lines[lines.len().saturating_sub(count)..].join("\n");
            let check = one.check(&format!("{} 2>&1 | tail -{count}", one.command), 0, &end);
            unless(check["verdict"] != "passed", &check)
        })
    });
}

#[test]
fn a_test_runner_is_known_by_its_summary_and_its_counts_are_read() {
    assert_all(|one| {
        let (passed, failed, skipped) = match one.case() {
            "pass" => (3, 0, 0),
            "skip" => (2, 0, 1),
            // Nextest stopped at the failure, before the third test.
            "colour" if one.name == "nextest/colour" => (1, 1, 0),
            "fail" | "colour" => (2, 1, 0),
            _ => return None,
        };
        if !one.has_proof || one.name == "maven/pass-quiet" {
            return None;
        }
        let check = one.check("./go", 0, &one.output);
        let counts = json!({"passed": passed, "failed": failed, "skipped": skipped});
        let has_counts = check["counts"] == counts || !one.has_counts;
        unless(check["verdict"] == one.verdict() && check["kind"] == "test" && has_counts, &check)
    });
}

#[test]
fn no_output_is_a_check_when_it_is_read_from_a_log() {
    assert_all(|one| {
        let check = one.check("cat old.log", 0, &one.output);
        unless(check.is_null(), &check)
    });
}

#[test]
fn every_sign_is_seen_in_its_example() {
    for (name, file) in files() {
        for sign in tables(&file, "sign") {
            let [pattern, example] = ["pattern", "example"].map(|key| sign[key].as_str().unwrap());
            let pattern = Regex::new(&format!("^(?:{pattern})")).unwrap();
            let without_tag = example.split_once("] ").map_or("", |(_, rest)| rest);
            assert!(
                pattern.is_match(example) || pattern.is_match(without_tag),
                "{name}: {example}"
            );
            let needles = words(sign.get("needles"));
            assert!(needles.iter().any(|needle| example.contains(needle)), "{name}: {example}");
        }
    }
}

#[test]
fn every_language_and_runner_that_a_file_names_is_there() {
    let files = files();
    let (_, languages) = files.iter().find(|(name, _)| name == "_languages").unwrap();
    let mut known: Vec<_> =
        tables(languages, "language").map(|one| one["name"].as_str().unwrap()).collect();
    known.extend(["other", "prose"]);
    for (name, file) in &files {
        for language in words(file.get("languages")) {
            assert!(known.contains(&language), "{name}: {language}");
        }
        for other in words(file.get("stands_for")) {
            assert!(files.iter().any(|(name, _)| name == other), "{name}: {other}");
        }
        if let Some(pattern) = file.get("task_in_package").and_then(Item::as_str) {
            assert_eq!(Regex::new(pattern).unwrap().capture_names().flatten().count(), 2, "{name}");
        }
    }
}

#[test]
fn no_runner_is_named_in_the_logic() {
    let files = files();
    let commands = files.iter().flat_map(|(_, file)| tables(file, "command"));
    let spellings = commands.flat_map(|command| words(command.get("words")));
    let programs: Vec<_> = spellings.filter_map(|words| words.split(' ').next()).collect();
    let literal = Regex::new(r#""([^"\\]*)""#).unwrap();
    for folder in ["src/engine/evidence", "src/shell/checks"] {
        for entry in walkdir::WalkDir::new(repository().join(folder)) {
            let path = entry.unwrap().into_path();
            let text = std::fs::read_to_string(&path).unwrap_or_default();
            for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
                // "task" is also a plain word.
                let named = literal
                    .captures_iter(line)
                    .find(|one| programs.contains(&&one[1]) && &one[1] != "task");
                assert!(named.is_none(), "{}: {line}", path.display());
            }
        }
    }
}
