//! One session as the live view shows it.

use std::cmp::Reverse;

use chrono::{DateTime, TimeDelta, Utc};
use serde::Serialize;

use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::Wording;
use crate::engine::{Presence, Session, State, sentences};
use crate::hosts;
use crate::model::check::{CheckKind, Ending};
use crate::model::fact::{Fact, FactKind};
use crate::model::request::RequestKind;
use crate::util::paths;
use crate::util::processes::{ProcessId, Snapshot};

/// A turn with no event for this long is stuck or, if its host cannot be seen, closed.
const LONGEST_SILENCE: TimeDelta = TimeDelta::minutes(30);
/// How long a session is still listed after it has closed, or has finished a turn.
const CLOSED_LISTED_FOR: TimeDelta = TimeDelta::hours(1);
const DONE_LISTED_FOR: TimeDelta = TimeDelta::days(1);
/// A host writes a new prompt to its transcript within this time of the hook.
const TRANSCRIPT_LAG: TimeDelta = TimeDelta::seconds(1);
/// A shorter start of a command could be that of any other.
const MIN_COMMAND_BYTES: usize = 6;

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub session: String,
    pub host: String,
    pub project: String,
    pub branch: Option<String>,
    pub state: State,
    /// How its turn ended, or would end now.
    pub ending: Ending,
    /// When it came into this state, and when its last hook ran.
    pub since: DateTime<Utc>,
    pub updated: DateTime<Utc>,
    pub waiting_for: Option<RequestKind>,
    /// An error of the model's provider ended its turn.
    pub turn_failed: bool,
    /// The one thing most worth reading.
    pub headline: String,
    pub checked_by: Vec<CheckKind>,
    /// All that stands, and the same in sentences.
    pub facts: Vec<Fact>,
    pub receipt: Vec<String>,
    pub assumptions: Vec<String>,
    /// Something has happened since the user last looked.
    pub new: bool,
    #[serde(skip)]
    pub has_had_a_turn: bool,
}

/// The little of a session's state that the view needs.
pub struct LiveSession {
    row: Row,
    presence: Presence,
    transcript: Option<String>,
    last_aside: Option<String>,
    last_call: Option<String>,
}

impl LiveSession {
    /// `None` for a session that is off, or forgotten.
    pub fn of(session: Session) -> Option<Self> {
        let facts = session.facts();
        let Session { id, host, project, updated, switch, presence, ledger, handlers, .. } =
            session;
        if switch == Some(false) {
            return None;
        }
        let transcript = session.transcript;
        let activity = handlers.activity;
        let assumed = facts.iter().filter(|it| it.kind == FactKind::Assumption && !it.dismissed);
        let assumed = assumed.map(|fact| fact.text.clone());
        let row = Row {
            session: id,
            host,
            project: project.as_deref().map(paths::text).unwrap_or_default(),
            branch: session.branch,
            state: presence.state?,
            ending: ledger.ending(),
            since: presence.since,
            updated,
            waiting_for: None,
            turn_failed: activity.turn.has_failed && activity.turn.has_ended(),
            headline: String::new(),
            assumptions: assumed.filter(|text| !text.is_empty()).collect(),
            checked_by: ledger.checked_by(),
            facts,
            receipt: Vec::new(),
            new: false,
            has_had_a_turn: activity.turn.started.is_some(),
        };
        // What an earlier turn said or did is no news of this one.
        let last_call = activity.recent.back().filter(|_| activity.turn.steps > 0);
        let last_call = last_call.map(|call| format!("{} {}", call.tool, call.target));
        let last_aside = if activity.turn.asides > 0 { activity.last_aside } else { None };
        Some(Self { row, presence, transcript, last_aside, last_call })
    }

    pub fn process(&self) -> Option<ProcessId> {
        if self.row.state == State::Closed { None } else { self.presence.process }
    }

    /// Pieces of the line that it waits for permission to run, by which the line is known among
    /// the processes. A shell may replace itself with the last command, and drops the quotes.
    pub fn awaited_commands(&self) -> Vec<&str> {
        if self.row.state != State::Waiting || self.presence.waits.len() != 1 {
            return Vec::new();
        }
        let mut pieces = Vec::new();
        for command in self.presence.waits[0].request.label.split([';', '&', '|']) {
            let start =
                command.split(['\'', '"', '\\', '$', '>', '…', '[']).next().unwrap_or_default();
            let start = start.trim().trim_end_matches(" 2");
            if start.len() >= MIN_COMMAND_BYTES {
                pieces.push(start);
            }
        }
        pieces
    }

    /// `None` if it is too long over to be listed.
    pub fn row(&self, words: &Wording, processes: &Snapshot, now: DateTime<Utc>) -> Option<Row> {
        let silence = now - self.row.updated;
        let has_failed_unreported = self.has_failed_unreported(silence);
        let state = match self.state_now(processes, silence) {
            State::Working | State::Stuck if has_failed_unreported => State::Done,
            state => state,
        };
        let is_over = match state {
            State::Closed => silence > CLOSED_LISTED_FOR || !self.row.has_had_a_turn,
            State::Done => silence > DONE_LISTED_FOR,
            _ => false,
        };
        if is_over {
            return None;
        }
        let mut row = Row { state, headline: self.headline(words, state), ..self.row.clone() };
        row.turn_failed |= has_failed_unreported;
        if row.turn_failed {
            row.headline = words.word(Phrase::WatchFailed);
        }
        row.receipt = sentences::lines(words, &row.facts);
        if state != self.row.state {
            row.since = row.updated;
        }
        if state == State::Waiting {
            row.waiting_for = self.presence.waits.front().map(|wait| wait.request.kind);
        }
        Some(row)
    }

    fn has_failed_unreported(&self, silence: TimeDelta) -> bool {
        let (Ok(host), Some(path)) = (hosts::named(&self.row.host), &self.transcript) else {
            return false;
        };
        matches!(self.row.state, State::Working | State::Stuck)
            && (TRANSCRIPT_LAG..DONE_LISTED_FOR).contains(&silence)
            && host.transcripts.ends_in_error(path.as_ref())
    }

    /// Corrects the stored state by what no hook reports.
    fn state_now(&self, processes: &Snapshot, silence: TimeDelta) -> State {
        let is_alive = self.process().and_then(|one| processes.is_alive(one, self.row.updated));
        match (self.row.state, is_alive) {
            (_, Some(false)) => State::Closed,
            (State::Waiting, _) if self.runs_awaited_command(processes) => State::Working,
            (State::Working | State::Stuck, None) if silence > LONGEST_SILENCE => State::Closed,
            (State::Waiting, None) if silence > DONE_LISTED_FOR => State::Closed,
            (State::Working, _) if silence > LONGEST_SILENCE => State::Stuck,
            (stored, _) => stored,
        }
    }

    /// No hook fires between the user's permission and the end of the command.
    fn runs_awaited_command(&self, processes: &Snapshot) -> bool {
        let Some(process) = self.process() else { return false };
        let mut commands = self.awaited_commands().into_iter();
        commands.any(|text| processes.is_running_below(process, text, self.presence.waits[0].since))
    }

    fn headline(&self, words: &Wording, state: State) -> String {
        let aside = || self.last_aside.as_ref().map(|text| format!("▎{text}"));
        let assumed = || {
            let latest = self.row.assumptions.last()?;
            Some(words.say(Phrase::Assumed, &[("text", latest)]))
        };
        // The row's ending still shows it, so it needs a reason.
        let dismissed = || {
            let fact = self.row.facts.iter().find(|it| it.dismissed && it.is_about_checks())?;
            Some(sentences::line(words, fact))
        };
        let headline = match (state, self.row.state) {
            (State::Waiting, _) => self.request(words),
            (State::Working, State::Waiting) => Some(self.presence.waits[0].request.label.clone()),
            (State::Stuck, State::Working) => Some(words.word(Phrase::WatchSilent)),
            (State::Stuck, _) => self.presence.alarm.clone(),
            (State::Working, _) => assumed().or_else(aside).or(self.last_call.clone()),
            (State::Closed, State::Working | State::Waiting | State::Stuck) => {
                Some(words.word(Phrase::WatchDied))
            }
            _ if !self.row.has_had_a_turn => Some(words.word(Phrase::WatchNoPrompt)),
            _ => self.row.findings(words).next().or_else(dismissed).or_else(assumed).or_else(aside),
        };
        headline.unwrap_or_default()
    }

    fn request(&self, words: &Wording) -> Option<String> {
        let request = &self.presence.waits.front()?.request;
        Some(match request.kind {
            RequestKind::Question => words.word(Phrase::WatchQuestion),
            RequestKind::Permission if request.label.is_empty() => {
                words.word(Phrase::WatchPermission)
            }
            RequestKind::Permission => {
                words.say(Phrase::WatchPermissionFor, &[("target", &request.label)])
            }
        })
    }
}

impl Row {
    pub fn needs_the_user(&self) -> bool {
        matches!(self.state, State::Waiting | State::Stuck | State::Done) && self.has_had_a_turn
    }

    /// The sentences on all that stands, but for the assumptions and the promises that were kept.
    pub fn findings(&self, words: &Wording) -> impl Iterator<Item = String> {
        let facts = self.facts.iter().filter(|fact| is_a_finding(fact));
        facts.map(|fact| sentences::line(words, fact))
    }

    fn has_trouble(&self) -> bool {
        self.turn_failed || self.facts.iter().any(is_a_finding)
    }

    /// Of those that are blocked, the longest first. Of the others, the latest.
    pub(super) fn order(&self) -> impl Ord {
        let rank = match self.state {
            State::Waiting => 0,
            State::Stuck => 1,
            State::Done if self.has_trouble() => 2,
            State::Done if self.has_had_a_turn => 3,
            State::Working => 4,
            State::Done => 5,
            State::Closed => 6,
        };
        let is_blocked = matches!(self.state, State::Waiting | State::Stuck);
        let blocked_since = if is_blocked { Some(self.since) } else { None };
        (rank, blocked_since, Reverse(self.since), &self.session)
    }
}

fn is_a_finding(fact: &Fact) -> bool {
    !matches!(fact.kind, FactKind::Assumption | FactKind::Promise) && !fact.dismissed
}
