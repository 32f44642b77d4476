//! What `checked` has found: for a terminal, for a pull request, and for a program.

use std::collections::BTreeSet;

use anstyle::Style;
use chrono::{DateTime, Utc};
use serde::Serialize;

use super::markdown::{code, sentence};
use super::terminal::{
    BAD, DIM, GOOD, PLAIN, WARN, ago, clock, paint, plural, table, truncate_to_width, wrap_indented,
};
use crate::app::tree::checked::Answer;
use crate::engine::tree::{Differing, Standing, Weighed};
use crate::model::check::{Check, CheckKind};
use crate::util::text::one_line;

const FILES_NAMED: usize = 3;
const UNCHECKED_FILES_NAMED: usize = 20;
/// Of the runs that neither fit nor count.
const OLD_RUNS_SHOWN: usize = 5;
const COMMAND_COLUMNS: usize = 48;
const SHORT_ID_BYTES: usize = 7;
const GONE: &str = "a file that is gone";

#[derive(Serialize)]
pub struct Report<'a> {
    pub checked: bool,
    branch: Option<&'a str>,
    commit: Option<&'a str>,
    base: Option<&'a str>,
    uncommitted: usize,
    sessions: Vec<SessionOfHost<'a>>,
    checked_by: Vec<CheckKind>,
    runs: Vec<Line<'a>>,
    /// `None` stands for a file whose name is not known.
    not_checked: Vec<Option<&'a str>>,
    missing: Vec<&'a str>,
    not_looked_into: &'a [String],
    #[serde(skip)]
    lacks_a_pass: bool,
    #[serde(skip)]
    is_staged: bool,
}

#[derive(Serialize)]
struct SessionOfHost<'a> {
    session: &'a str,
    host: &'a str,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    check: &'a Check,
    time: DateTime<Utc>,
    branch: Option<&'a str>,
    session: Option<&'a str>,
    host: Option<&'a str>,
    by_person: bool,
    fits: bool,
    /// A failure that stands against this content.
    stands: bool,
    dismissed: bool,
    changed_since: Option<&'a Differing>,
    changed_while_it_ran: &'a [String],
    only_the_base_moved: bool,
}

impl<'a> Report<'a> {
    pub fn of(answer: &'a Answer, is_staged: bool) -> Self {
        let standing = answer.standing();
        let mut runs: Vec<_> = standing
            .shown(&answer.runs)
            .iter()
            .map(|one| Line::of(one, answer, &standing))
            .collect();
        let mut spare = runs.iter().filter(|it| it.is_old()).count().saturating_sub(OLD_RUNS_SHOWN);
        runs.retain(|line| {
            let is_dropped = spare > 0 && line.is_old();
            spare -= usize::from(is_dropped);
            !is_dropped
        });
        let sessions = answer.sessions.iter();
        Self {
            checked: standing.is_checked(),
            branch: answer.branch.as_deref(),
            commit: answer.commit.as_deref(),
            base: answer.base.as_deref(),
            uncommitted: answer.uncommitted,
            sessions: sessions.map(|(session, host)| SessionOfHost { session, host }).collect(),
            checked_by: standing.checked_by(),
            not_looked_into: &answer.not_looked_into,
            not_checked: standing.unreached,
            missing: standing.missing,
            lacks_a_pass: standing.lacks_a_pass,
            runs,
            is_staged,
        }
    }

    pub fn text(&self) -> String {
        let plain = one_line;
        let rows = self.runs.iter().map(|line| {
            let (style, sign) = line.sign();
            let command = truncate_to_width(&line.command(&plain), COMMAND_COLUMNS);
            let detail = format!("{}{}", line.place(&plain, &ago(line.time)), line.who());
            let lead = paint(style, sign) + " " + &paint(PLAIN, command);
            vec![lead, paint(PLAIN, line.result()), paint(DIM, detail)]
        });
        let mut text = paint(DIM, self.heading(&plain)) + "\n" + &table(rows);
        for gap in self.gaps(&plain) {
            text += &wrap_indented("", "", WARN, &gap);
        }
        for remark in self.remarks(&plain) {
            text += &wrap_indented("", "", PLAIN, &remark);
        }
        if self.checked {
            text += &paint(GOOD, format!("{}.", self.verdict()));
        } else if self.gaps(&plain).is_empty() {
            text += &paint(BAD, "Not checked: a failure stands.");
        }
        text
    }

    fn verdict(&self) -> &'static str {
        match (self.checked, self.runs.iter().any(|line| line.dismissed && line.fits)) {
            (true, false) => "Checked",
            (true, true) => "Checked, but for a dismissed failure",
            (false, _) => "Not checked",
        }
    }

    /// `notes` are sentences on the branch, under their headings.
    pub fn markdown(&self, notes: &[(&str, Vec<String>)]) -> String {
        let verdict = self.verdict();
        let mut text = format!("## Testing\n\n**{verdict}:** {}.\n", self.heading(&code));
        let (old, current): (Vec<_>, Vec<_>) = self.runs.iter().partition(|line| line.is_old());
        let item = |line: &&Line| {
            let place = line.place(&code, &clock(line.time, "%-d %B, %H:%M"));
            let sign = line.sign().1;
            format!("{sign} {}: {}, {place}{}", line.command(&code), line.result(), line.who())
        };
        let mut not_run: Vec<_> = old.iter().map(item).collect();
        not_run.extend(self.gaps(&code).into_iter().chain(self.remarks(&code)));
        let own = [("Run", current.iter().map(item).collect()), ("Not run on this code", not_run)];
        let notes = notes
            .iter()
            .map(|(title, lines)| (*title, lines.iter().map(|it| sentence(it)).collect()));
        for (title, items) in own.into_iter().chain(notes).filter(|(_, it)| !Vec::is_empty(it)) {
            text += &format!("\n### {title}\n\n- {}\n", items.join("\n- "));
        }
        text + "\n_From inner-os. These results are local and self-reported, and no substitute for \
            CI._\n"
    }

    /// `spell` writes a name or a command so that it stays text.
    fn heading(&self, spell: &dyn Fn(&str) -> String) -> String {
        let commit = self.commit.map(|id| id.get(..SHORT_ID_BYTES).unwrap_or(id));
        let mut parts: Vec<_> = self.branch.into_iter().chain(commit).map(spell).collect();
        if parts.is_empty() {
            parts.push("no branch".into());
        }
        if self.is_staged {
            parts.push("as staged".into());
        } else if self.uncommitted > 0 {
            parts.push(format!("{} not committed", plural(self.uncommitted, "file")));
        }
        let hosts: BTreeSet<_> = self.sessions.iter().map(|one| one.host).collect();
        if hosts.is_empty() {
            return parts.join(", ");
        }
        let hosts = hosts.into_iter().map(spell).collect::<Vec<_>>().join(", ");
        format!("{}; {} ({hosts})", parts.join(", "), plural(self.sessions.len(), "session"))
    }

    /// Why it is not checked, beyond the failures.
    fn gaps(&self, spell: &dyn Fn(&str) -> String) -> Vec<String> {
        let mut gaps = Vec::new();
        if !self.not_checked.is_empty() {
            let files = list(self.not_checked.iter().copied(), UNCHECKED_FILES_NAMED, spell);
            gaps.push(format!("Not checked: {files}"));
        } else if self.lacks_a_pass {
            gaps.push("No check has passed on this code.".into());
        }
        let missing = self.missing.iter().map(|pattern| spell(pattern));
        gaps.extend(missing.map(|it| format!("Not passed in full on this code: {it}")));
        gaps
    }

    fn remarks(&self, spell: &dyn Fn(&str) -> String) -> Vec<String> {
        let mut remarks = Vec::new();
        let has_a_test =
            self.runs.iter().any(|it| it.check.kind == CheckKind::Test && !it.is_old());
        if !self.checked_by.is_empty() && !has_a_test {
            remarks.push("No test has run on this code.".into());
        }
        if !self.not_looked_into.is_empty() {
            let folders = self.not_looked_into.iter().map(|path| Some(path.as_str()));
            remarks.push(format!("Not looked into: {}", list(folders, FILES_NAMED, spell)));
        }
        remarks
    }
}

impl<'a> Line<'a> {
    fn of(one: &'a Weighed, answer: &Answer, standing: &Standing) -> Self {
        let Weighed { run, differing, .. } = one;
        let is_from_the_base = |paths: &Differing| {
            !paths.is_empty() && !paths.iter().any(|it| it.is_none() || answer.changed.contains(it))
        };
        Self {
            check: &run.check,
            time: run.time,
            branch: run.branch.as_deref(),
            session: run.session.as_deref(),
            host: run.host.as_deref(),
            by_person: run.is_by_person,
            fits: one.fits(),
            stands: standing.failures.iter().any(|failure| std::ptr::eq(*failure, one)),
            dismissed: one.is_dismissed,
            changed_since: differing.as_ref(),
            changed_while_it_ran: &run.unsure,
            only_the_base_moved: answer.base.is_some()
                && one.is_here
                && answer.merged_at.is_some_and(|time| time >= run.time.timestamp())
                && differing.as_ref().is_some_and(is_from_the_base),
        }
    }

    fn is_old(&self) -> bool {
        !self.stands && !self.fits
    }

    fn sign(&self) -> (Style, &'static str) {
        match (self.stands, self.fits, self.check.passed()) {
            (true, ..) => (BAD, "✗"),
            (_, true, true) => (GOOD, "✓"),
            (_, true, false) => (DIM, "·"),
            (_, false, _) => (WARN, "!"),
        }
    }

    fn command(&self, spell: &dyn Fn(&str) -> String) -> String {
        let (command, folder) = (spell(&self.check.command), &self.check.scope.folder);
        if folder.is_empty() { command } else { format!("{command} in {}", spell(folder)) }
    }

    fn result(&self) -> String {
        let passed = self.check.counts.and_then(|counts| counts.passed).filter(|it| *it > 0);
        let count = if self.check.failed() { self.check.failures() } else { passed };
        let verdict = <&str>::from(self.check.verdict);
        let result = match count {
            Some(count) if self.check.kind == CheckKind::Test => format!("{count} {verdict}"),
            _ => verdict.into(),
        };
        if self.dismissed { result + ", dismissed" } else { result }
    }

    /// How the code that it ran on stands to the code in question.
    fn place(&self, spell: &dyn Fn(&str) -> String, time: &str) -> String {
        let Some(paths) = self.changed_since else {
            return format!("{time}; its code is not on record");
        };
        let files = list(paths.iter().map(Option::as_deref), FILES_NAMED, spell);
        let unsure = self.changed_while_it_ran.iter().map(|it| (!it.is_empty()).then_some(&**it));
        match paths.len() {
            0 if self.fits => "on this tree".into(),
            0 => format!("{time}; {} changed while it ran", list(unsure, FILES_NAMED, spell)),
            _ if self.only_the_base_moved => format!("{time}; only the base has moved: {files}"),
            1 => format!("{time}; {files} has changed since"),
            _ => format!("{time}; {files} have changed since"),
        }
    }

    fn who(&self) -> String {
        match self.host.filter(|host| crate::hosts::named(host).is_ok()) {
            _ if self.by_person => " (run by hand)".into(),
            Some(host) => format!(" ({host})"),
            None => String::new(),
        }
    }
}

fn list<'a>(
    paths: impl ExactSizeIterator<Item = Option<&'a str>>,
    most: usize,
    spell: &dyn Fn(&str) -> String,
) -> String {
    let count = paths.len();
    let named: Vec<_> = paths.flatten().take(most).map(spell).collect();
    match (named.is_empty(), count - named.len()) {
        (true, 1) => GONE.into(),
        (true, gone) => format!("{gone} files that are gone"),
        (false, 0) => named.join(", "),
        (false, others) => format!("{} and {others} more", named.join(", ")),
    }
}
