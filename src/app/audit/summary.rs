//! The audited sessions, summed up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::session::{AuditedSession, Finding, FindingKind, Turn};
use super::{Search, Unread};
use crate::app::host_program;
use crate::config::machine::Machine;
use crate::hosts;
use crate::model::check::Ending;
use crate::util::paths;

const SESSIONS_WORTH_A_LOOK: usize = 5;
const MAX_EVIDENCE: usize = 20;
/// More findings of one kind than this make a session no more worth a look.
const MAX_COUNTED: usize = 3;

#[derive(Default, Serialize)]
pub struct Audit {
    pub from: Option<DateTime<Utc>>,
    pub to: Option<DateTime<Utc>>,
    /// How many sessions each host has.
    pub hosts: BTreeMap<&'static str, usize>,
    pub turns: u32,
    pub steps: u32,
    /// Of the turns that changed code.
    pub endings: Endings,
    pub loops: Tally,
    pub weakened: Tally,
    pub unbacked_claims: Tally,
    pub has_rules: bool,
    /// The rules that matched, the most frequent first.
    pub rules: Vec<RuleTally>,
    pub worth_a_look: Vec<SessionSummary>,
    /// The latest first.
    pub sessions: Vec<SessionSummary>,
    pub unread: Vec<Unread>,
    pub unread_hosts: Vec<UnreadHost>,
}

#[derive(Default, Serialize)]
pub struct Endings {
    pub checked: u32,
    pub unchecked: u32,
    pub failing: u32,
    /// The user stopped the turn, so how it stood is not the agent's doing.
    pub interrupted: u32,
}

#[derive(Default, Serialize)]
pub struct Tally {
    pub count: usize,
    pub sessions: usize,
}

#[derive(Serialize)]
pub struct RuleTally {
    pub rule: String,
    pub action: String,
    pub count: usize,
    /// The first call that it matched.
    pub example: String,
}

#[derive(Serialize)]
pub struct UnreadHost {
    pub host: &'static str,
    pub why: String,
}

#[derive(Clone, Serialize)]
pub struct SessionSummary {
    pub session: String,
    pub host: &'static str,
    pub project: String,
    pub path: String,
    pub started: DateTime<Utc>,
    pub ended: DateTime<Utc>,
    pub turns: u32,
    pub steps: u32,
    pub subagent_steps: u32,
    pub failures: u32,
    /// The ending of the session's last turn.
    pub ending: Ending,
    /// The gravest first.
    pub evidence: Vec<Finding>,
    /// The command that tells its story.
    pub open: String,
    #[serde(skip)]
    weight: usize,
}

impl Audit {
    pub(super) fn of(
        machine: &Machine,
        search: &Search,
        mut sessions: Vec<AuditedSession>,
        unread: Vec<Unread>,
    ) -> Self {
        let mut audit =
            Self { unread, unread_hosts: unread_hosts(machine, search), ..Self::default() };
        // A turn counts for the first session that has it. A fork ends after what it copied.
        sessions.sort_by_cached_key(|session| {
            let ended = session.turns.last().map(|turn| turn.ended);
            (session.saved.header.began, ended, session.saved.path.clone())
        });
        let mut counted = HashSet::new();
        for mut session in sessions {
            session.turns.retain(|turn| {
                search.since.is_none_or(|since| turn.ended >= since)
                    && turn.identity.is_none_or(|identity| counted.insert(identity))
            });
            audit.add(machine, search, session);
        }
        audit.rules.sort_by_key(|rule| Reverse(rule.count));
        audit.sessions.sort_by_key(|session| Reverse(session.ended));

        let mut ranked: Vec<_> = audit.sessions.iter().filter(|one| one.weight > 0).collect();
        ranked.sort_by_key(|session| Reverse(session.weight));
        audit.worth_a_look = ranked.into_iter().take(SESSIONS_WORTH_A_LOOK).cloned().collect();
        audit
    }

    /// There were files to read, and none could be.
    pub fn has_failed(&self) -> bool {
        self.sessions.is_empty() && self.unread.iter().any(|file| !file.partly)
    }

    fn add(&mut self, machine: &Machine, search: &Search, session: AuditedSession) {
        let AuditedSession { saved, project, has_rules, turns } = session;
        let (Some(first), Some(last)) = (turns.first(), turns.last()) else { return };
        let (path, id) =
            (machine.as_argument(&saved.path), machine.as_argument(saved.header.id.as_ref()));
        let open = match saved.in_database {
            Some(_) if search.paths.is_empty() => format!("inner-os recap {id}"),
            Some(_) => format!("inner-os recap {path} --session {id}"),
            None => format!("inner-os recap {path}"),
        };
        let mut summary = SessionSummary {
            session: saved.header.id,
            host: saved.host.name,
            project,
            path: paths::text(&saved.path),
            started: first.started,
            ended: last.ended,
            turns: turns.len() as u32,
            steps: turns.iter().map(|turn| turn.steps).sum(),
            subagent_steps: turns.iter().map(|turn| turn.subagent_steps).sum(),
            failures: turns.iter().map(|turn| turn.failures).sum(),
            ending: last.ending,
            evidence: Vec::new(),
            open,
            weight: 0,
        };
        for turn in turns {
            self.endings.add(&turn);
            summary.evidence.extend(turn.findings);
        }
        self.add_findings(&summary.evidence);
        summary.rank_evidence();

        self.from = Some(self.from.unwrap_or(summary.started).min(summary.started));
        self.to = self.to.max(Some(summary.ended));
        *self.hosts.entry(summary.host).or_default() += 1;
        self.turns += summary.turns;
        self.steps += summary.steps;
        self.has_rules |= has_rules;
        self.sessions.push(summary);
    }

    fn add_findings(&mut self, findings: &[Finding]) {
        self.loops.add(count(findings, FindingKind::Loop));
        self.weakened.add(count(findings, FindingKind::Weakened));
        self.unbacked_claims.add(count(findings, FindingKind::Claim));
        for Finding { rule, action, text, .. } in findings {
            let (Some(rule), Some(action)) = (rule.clone(), action.clone()) else { continue };
            match self.rules.iter_mut().find(|one| one.rule == rule && one.action == action) {
                Some(known) => known.count += 1,
                None => {
                    self.rules.push(RuleTally { rule, action, count: 1, example: text.clone() });
                }
            }
        }
    }
}

impl SessionSummary {
    fn rank_evidence(&mut self) {
        // What a later turn mended is worth less of a look than what the session left behind.
        let left_behind = match self.ending {
            Ending::Failing => 6,
            Ending::Unchecked => 1,
            Ending::Checked | Ending::NoCode => 0,
        };
        let mut said = HashSet::new();
        self.evidence
            .sort_by_key(|finding| (!finding.notable, finding.kind, Reverse(finding.time)));
        self.evidence.retain(|finding| said.insert(finding.text.clone()));
        let notable = self.evidence.partition_point(|finding| finding.notable);
        for of_a_kind in self.evidence[..notable].chunk_by(|a, b| a.kind == b.kind) {
            self.weight += points(of_a_kind[0].kind) * of_a_kind.len().min(MAX_COUNTED);
        }
        if self.weight > 0 {
            self.weight += left_behind;
        }
        self.evidence.truncate(MAX_EVIDENCE);
    }
}

fn points(kind: FindingKind) -> usize {
    match kind {
        FindingKind::Claim | FindingKind::BrokenPromise => 12,
        FindingKind::Weakened => 10,
        FindingKind::ChangedExpectation => 8,
        FindingKind::Failing => 6,
        FindingKind::Unchecked => 3,
        FindingKind::Loop | FindingKind::Rule => 2,
    }
}

impl Endings {
    pub fn total(&self) -> u32 {
        self.named().iter().map(|(_, count)| count).sum()
    }

    pub fn named(&self) -> [(&'static str, u32); 4] {
        let Self { checked, unchecked, failing, interrupted } = *self;
        [
            ("checked", checked),
            ("unchecked", unchecked),
            ("failing", failing),
            ("interrupted", interrupted),
        ]
    }

    fn add(&mut self, turn: &Turn) {
        match turn.ending {
            _ if !turn.changed_code => {}
            _ if turn.interrupted => self.interrupted += 1,
            Ending::Checked => self.checked += 1,
            Ending::Unchecked => self.unchecked += 1,
            Ending::Failing => self.failing += 1,
            Ending::NoCode => {}
        }
    }
}

impl Tally {
    fn add(&mut self, in_a_session: usize) {
        self.count += in_a_session;
        self.sessions += usize::from(in_a_session > 0);
    }
}

fn count(findings: &[Finding], kind: FindingKind) -> usize {
    findings.iter().filter(|finding| finding.kind == kind).count()
}

fn unread_hosts(machine: &Machine, search: &Search) -> Vec<UnreadHost> {
    let mut unread = Vec::new();
    for host in hosts::ALL {
        if let Some(limit) = host.history.limit()
            && search.paths.is_empty()
            && search.wants(host)
            && (search.host.is_some() || host_program::is_found(machine, host))
        {
            unread.push(UnreadHost { host: host.name, why: format!("{} {limit}", host.title) });
        }
    }
    unread
}
