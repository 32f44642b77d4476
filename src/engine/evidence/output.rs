//! Reads a command's output for the signs of a check.

use std::sync::OnceLock;

use memchr::memmem;
use regex_lite::{Captures, Regex};

use super::signs::{RUNNERS, Runner, Says, Sign};
use super::tally::Tally;
use crate::model::check::CheckKind;
use crate::util::text::head;

/// A summary is short, and the patterns read a line from its start.
const MAX_LINE_BYTES: usize = 300;

/// What the output says of one run of one tool.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub runner: &'static str,
    pub kind: CheckKind,
    /// A sign that only this tool prints was seen.
    pub is_proven: bool,
    /// The line that ends a run was seen.
    pub is_closed: bool,
    pub passed: bool,
    pub failed: bool,
    pub nothing_ran: bool,
    pub tally: Tally,
    pub failing_files: Vec<String>,
    pub failing_tests: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Output {
    /// Without its colours.
    pub text: String,
    pub reports: Vec<Report>,
    /// The signs that any tool may give. `failed` here means only that an error was printed.
    pub general: Report,
    pub never_ran: bool,
    pub task_failed: bool,
}

/// What a command line's words say that its output may hold.
pub struct Expected<'a> {
    /// How many of its commands are known to be checks.
    pub checks: usize,
    /// The tools that it calls by name.
    pub runners: Vec<&'a str>,
    /// The line also runs a task, a script or a program that we do not know.
    pub any_runner: bool,
}

/// A line that shows a sign.
struct Sighting<'a> {
    position: usize,
    sign: &'static Sign,
    captures: Captures<'a>,
    line: &'a str,
}

/// Whether the output says anywhere that something failed.
pub fn reports_failure(output: &str) -> bool {
    let output =
        Output::read(output, &Expected { checks: 1, any_runner: true, runners: Vec::new() });
    output.task_failed || output.general.failed || output.reports.iter().any(|report| report.failed)
}

/// Git reports a commit with a line such as `[main 1a2b3c4] Subject`.
pub fn shows_commit(output: &str) -> bool {
    let headings = output.lines().filter_map(|line| line.strip_prefix('[')?.split_once("] "));
    let mut hashes = headings.filter_map(|(branch_and_hash, _)| branch_and_hash.rsplit(' ').next());
    hashes.any(|hash| hash.len() >= 7 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

impl Output {
    /// Each pattern costs time to compile, so hints are looked for only where they can matter.
    pub fn read(output: &str, expected: &Expected) -> Self {
        let mut read = Self::default();
        let text = anstream::adapter::strip_str(output).to_string();
        let mut unheard = Vec::new();
        for (index, runner) in RUNNERS.iter().enumerate() {
            let is_own = expected.runners.contains(&runner.name);
            if !is_own && !expected.any_runner && runner.name != "counts" {
                continue;
            }
            if is_own || !sightings(index, &text, true).is_empty() {
                read.add(runner, &sightings(index, &text, false));
            } else if !runner.name.is_empty() {
                unheard.push(index);
            }
        }
        let proofs = read.reports.iter().filter(|report| report.is_proven).count();
        if expected.checks > 0 && proofs == 0 {
            for index in unheard {
                read.add(&RUNNERS[index], &sightings(index, &text, false));
            }
        }
        let is_settled = !expected.any_runner
            && expected.checks == 1
            && proofs > 0
            && read.reports.iter().any(|report| report.is_closed || report.tally.failed > 0);
        if expected.checks > 0 && !is_settled {
            let general = RUNNERS.len() - 1;
            read.add(&RUNNERS[general], &sightings(general, &text, false));
        }
        Self { text, ..read }
    }

    fn add(&mut self, runner: &Runner, sightings: &[Sighting]) {
        let fresh = Report { runner: runner.name, kind: runner.kind, ..Report::default() };
        let mut reports = Vec::new();
        for sighting in sightings {
            match sighting.sign.says {
                Says::NeverRan => self.never_ran = true,
                Says::TaskFailed => self.task_failed = true,
                _ if runner.name.is_empty() => self.general.add(sighting),
                _ => {
                    let begins_run = sighting.sign.is_proof || sighting.sign.says == Says::Culprit;
                    if reports.last().is_none_or(|last: &Report| last.is_closed && begins_run) {
                        reports.push(fresh.clone());
                    }
                    if let Some(report) = reports.last_mut() {
                        report.add(sighting);
                    }
                }
            }
        }
        self.reports.extend(reports);
    }
}

impl Report {
    fn add(&mut self, sighting: &Sighting) {
        let Sighting { sign, captures, line, .. } = sighting;
        self.is_proven |= sign.is_proof;
        let mut fails = false;
        match sign.says {
            Says::Closing => {
                // It replaces the counts of single tests, and those in a failed test's own output.
                self.tally = Tally::of(line).completed();
                self.is_closed = true;
                self.passed = true;
            }
            Says::Tally => {
                self.tally.add(Tally::of(line));
                self.passed = true;
            }
            Says::Count => self.tally.add(Tally::of(line)),
            Says::One => {
                let one = Tally::of_one(line);
                self.tally.add(one);
                fails = one.failed > 0;
            }
            Says::Pass | Says::Success => self.passed = true,
            Says::Fail | Says::Culprit | Says::Error => fails = true,
            Says::NothingRan => self.nothing_ran = true,
            Says::Marker | Says::NeverRan | Says::TaskFailed => {}
        }
        self.failed |= fails || self.tally.failed > 0;
        if fails {
            self.failing_files.extend(captures.name("file").map(|file| file.as_str().into()));
            self.failing_tests.extend(captures.name("test").map(|test| test.as_str().into()));
        }
    }

    /// Takes in another run of the same check, as of a workspace's next package.
    pub fn merge(&mut self, other: &Self) {
        self.is_proven |= other.is_proven;
        self.is_closed |= other.is_closed;
        self.passed |= other.passed;
        self.failed |= other.failed;
        self.nothing_ran |= other.nothing_ran;
        self.failing_files.extend_from_slice(&other.failing_files);
        self.failing_tests.extend_from_slice(&other.failing_tests);
    }
}

impl Sign {
    /// Where each line begins that has one of its needles.
    fn lines_in(&self, text: &str) -> Vec<usize> {
        let bytes = text.as_bytes();
        let mut starts = Vec::new();
        for needle in self.needle.as_bytes().split(|byte| *byte == b'|') {
            for at in memmem::find_iter(bytes, needle) {
                starts.push(memchr::memrchr2(b'\n', b'\r', &bytes[..at]).map_or(0, |end| end + 1));
            }
        }
        starts.sort_unstable();
        starts.dedup();
        starts
    }

    fn may_begin(&self, line: &str) -> bool {
        !self.pattern.starts_with(r"\d") || line.starts_with(|c: char| c.is_ascii_digit())
    }
}

/// The signs of one runner, in the order of their lines.
fn sightings(runner: usize, text: &str, only_proofs: bool) -> Vec<Sighting<'_>> {
    let mut found = Vec::new();
    for (index, sign) in RUNNERS[runner].signs.iter().enumerate() {
        if only_proofs && !sign.is_proof {
            continue;
        }
        for position in sign.lines_in(text) {
            let line = text[position..].split(['\n', '\r']).next().unwrap_or_default();
            let line = head(line.trim(), MAX_LINE_BYTES);
            for line in [Some(line), without_prefix(line)].into_iter().flatten() {
                if sign.may_begin(line)
                    && let Some(captures) = regex(runner, index).captures(line)
                {
                    found.push(Sighting { position, sign, captures, line });
                    break;
                }
            }
        }
    }
    found.sort_by_key(|sighting| sighting.position);
    found.dedup_by_key(|sighting| sighting.position);
    found
}

fn regex(runner: usize, sign: usize) -> &'static Regex {
    static COMPILED: [OnceLock<Vec<OnceLock<Regex>>>; RUNNERS.len()] =
        [const { OnceLock::new() }; RUNNERS.len()];
    let of_runner =
        COMPILED[runner].get_or_init(|| vec![OnceLock::new(); RUNNERS[runner].signs.len()]);
    of_runner[sign].get_or_init(|| {
        let pattern = format!("^(?:{})", RUNNERS[runner].signs[sign].pattern);
        Regex::new(&pattern).expect("a test compiles every pattern")
    })
}

/// What follows `[INFO] `, `web:test: `, `@org/web build: `, `web-1  | ` or a line's number.
fn without_prefix(line: &str) -> Option<&str> {
    let (first, rest) = line.split_once(char::is_whitespace)?;
    let rest = rest.trim_start();
    let is_tag = first.starts_with('[') && first.ends_with(']');
    let is_task = first.strip_suffix(':').is_some_and(|name| name.contains([':', '#']));
    let is_numbered =
        line.split_once('\t').is_some_and(|(number, _)| number.parse::<u32>().is_ok());
    if is_tag || is_task || is_numbered {
        return Some(rest);
    }
    let (second, after_second) = rest.split_once(' ')?;
    let is_package_and_task = first.contains('/') && second.ends_with(':');
    if second == "|" || is_package_and_task { Some(after_second.trim_start()) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sign_is_seen_in_its_sample() {
        for (index, runner) in RUNNERS.iter().enumerate() {
            for sign in runner.signs {
                let seen = sightings(index, sign.sample, false);
                assert!(
                    seen.iter().any(|seen| seen.sign.pattern == sign.pattern),
                    "{}",
                    sign.sample
                );
            }
        }
    }
}
