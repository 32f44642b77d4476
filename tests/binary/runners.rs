//! The recorded output of real runners, compilers and linters, through the hooks.

use inner_os::internals::{ALL_HOSTS, Hook, Machine, list_with_extension, run_hook};

use crate::home::*;

/// Their pass prints no counts.
const WITHOUT_COUNTS: [&str; 5] =
    ["go/pass", "go/fail", "gradle/pass", "gradle/skip", "maven/pass-quiet"];
/// With their exit code hidden, nothing in their output says how they went.
const UNKNOWN_BEHIND_A_PIPE: [&str; 8] = [
    "gcc/warn",
    "javac/warn",
    "make/pass",
    "make/warn",
    "npm/fail",
    "npm/pass",
    "pylint/warn",
    "rubocop/warn",
];

struct Recording {
    /// Such as `pytest/fail`.
    name: String,
    command: String,
    exit_code: i64,
    output: String,
    is_test: bool,
}

fn recordings() -> Vec<Recording> {
    let mut recordings = Vec::new();
    for folder in repository().join("tests/fixtures/runners").read_dir().unwrap() {
        let folder = folder.unwrap().path();
        for path in list_with_extension(&folder, "txt") {
            let text = std::fs::read_to_string(&path).unwrap();
            let [command, exit, output] = text.splitn(3, '\n').collect::<Vec<_>>()[..] else {
                panic!("{}", path.display())
            };
            let [tool, case] =
                [folder.file_name(), path.file_stem()].map(|name| name.unwrap().display());
            recordings.push(Recording {
                name: format!("{tool}/{case}"),
                command: command["$ ".len()..].into(),
                exit_code: exit["exit ".len()..].parse().unwrap(),
                output: output.into(),
                is_test: folder.join("skip.txt").exists(),
            });
        }
    }
    assert!(recordings.len() > 200);
    recordings
}

impl Recording {
    fn case(&self) -> &str {
        self.name.split(['/', '-']).rev().find(|word| CASES.contains(word)).unwrap()
    }

    fn verdict(&self) -> &str {
        match (self.case(), self.exit_code) {
            ("none", _) => "unknown",
            (_, 0) => "passed",
            _ => "failed",
        }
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
        let is_silent = UNKNOWN_BEHIND_A_PIPE.contains(&one.name.as_str());
        unless(check["verdict"] == if is_silent { "unknown" } else { one.verdict() }, &check)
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
        if !one.is_test || one.name == "maven/pass-quiet" {
            return None;
        }
        let check = one.check("./go", 0, &one.output);
        let counts = json!({"passed": passed, "failed": failed, "skipped": skipped});
        let has_counts = check["counts"] == counts || WITHOUT_COUNTS.contains(&one.name.as_str());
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
