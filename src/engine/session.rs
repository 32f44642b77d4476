//! What we remember of one session between hooks. Every part of it is bounded, since it is stored
//! as JSON in a slot of fixed size.

use std::path::PathBuf;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::approvals::Approvals;
use super::evidence::Ledger;
use super::evidence::tree::Timing;
use super::handlers::HandlerStates;
use super::outbox::Outbox;
use super::presence::Presence;
use super::priming::Priming;
use super::rules;
use super::seen::{Calls, Seen};
use crate::config::settings::Settings;
use crate::model::fact::Fact;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    #[serde(rename = "session")]
    pub id: String,
    /// Empty until a hook has run in the session.
    pub host: String,
    #[serde(serialize_with = "crate::util::paths::serialize_option")]
    pub project: Option<PathBuf>,
    /// The project's, as the latest turn began or ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    pub updated: DateTime<Utc>,
    /// The session's own on or off, which wins over the settings.
    pub switch: Option<bool>,
    pub scripted: bool,
    #[serde(rename = "keys")]
    pub(super) seen: Seen,
    #[serde(rename = "seen", skip_serializing)]
    format_1_seen: Vec<u32>,
    pub(super) calls: Calls,
    /// The latest call to start, once plugins have let it pass. They need not see its duplicate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) passed_by_plugins: Option<u32>,
    /// The last call's `Input::echo`.
    pub(super) echo: Option<u32>,
    /// How far the host's transcript has been read. Only that host knows what the number means.
    pub bookmark: u64,
    /// Where the host keeps its own record of the session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<String>,
    /// How much of our own journal the state reflects. `None` if that was not noted, and all is
    /// taken to be.
    pub journal_bytes: Option<u64>,
    /// A hash of the facts and the ending that the journal has last been given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) on_record: Option<u32>,
    /// There was a state, and it could not be read.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub was_lost: bool,
    /// What the project's last session left failing.
    pub inherited_failure: Option<String>,
    /// Which session that was, so that forgetting it reaches this copy of its text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inherited_from: Option<String>,
    /// A hash of the latest warning about the settings, so that it is given once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) warned_of: Option<u32>,
    /// The session was forgotten, and this is only its `remnant`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub forgotten: bool,
    /// How often plugins have sent the agent back since the user's last prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) continued: Option<u32>,
    #[serde(skip_serializing_if = "rules::State::is_empty")]
    pub(super) rules: rules::State,
    #[serde(skip_serializing_if = "Approvals::is_empty")]
    pub approvals: Approvals,
    #[serde(skip_serializing_if = "Timing::is_empty")]
    pub timing: Timing,
    pub presence: Presence,
    pub priming: Priming,
    pub outbox: Outbox,
    pub ledger: Ledger,
    #[serde(rename = "slices")]
    pub handlers: HandlerStates,
}

/// The session that a new one was forked from.
pub enum Parent {
    Known(Box<Session>),
    /// Claude Code does not say which it is. It is most likely the project's last session.
    Unknown,
}

impl Session {
    pub fn new(id: &str) -> Self {
        Self { id: id.into(), journal_bytes: Some(0), ..Self::default() }
    }

    pub fn is_new(&self) -> bool {
        self.host.is_empty()
    }

    pub fn enabled(&self, settings: &Settings) -> bool {
        self.switch.unwrap_or(settings.enabled)
    }

    /// Whether a hook has kept this turn going. While the voice is off, only our own are known.
    pub fn was_sent_back(&self) -> bool {
        self.continued.is_some() || self.handlers.activity.turn.was_sent_back
    }

    /// Whether the words of an answer could change the receipt, if the turn ended now.
    pub fn heeds_answer(&self) -> bool {
        self.ledger.may_deny() || self.facts().iter().any(|fact| fact.notable)
    }

    /// All that stands, the gravest first.
    pub fn facts(&self) -> Vec<Fact> {
        self.handlers.receipt.facts(&self.ledger)
    }

    /// What a new session takes from its parent, and from the last session in its project.
    pub fn inherit(&mut self, parent: Option<Parent>, last_in_project: &Self, now: DateTime<Utc>) {
        match parent {
            Some(Parent::Known(mut parent)) => {
                // The parent's text would reach this session's journal, and stay there when the
                // parent is forgotten.
                parent.forget_text();
                self.priming = parent.priming;
                self.handlers = parent.handlers;
                self.ledger = parent.ledger;
                self.switch = self.switch.or(parent.switch);
            }
            Some(Parent::Unknown) => {
                self.priming = last_in_project.priming.with_only_the_protocol();
                self.switch = self.switch.or(last_in_project.switch);
            }
            None => {}
        }
        let failure = last_in_project.left_failing(now);
        self.inherited_failure = failure.map(String::from);
        self.inherited_from = failure.map(|_| last_in_project.id.clone());
    }

    /// What this session left failing. One that is still at work has left nothing yet.
    pub fn left_failing(&self, now: DateTime<Utc>) -> Option<&str> {
        let was_abandoned = now - self.updated > TimeDelta::hours(1);
        if self.handlers.activity.is_between_turns() || was_abandoned {
            self.ledger.failing_command()
        } else {
            None
        }
    }

    /// Moves what a state of format 1 kept to where it is kept now.
    pub fn upgrade(&mut self) {
        for key in std::mem::take(&mut self.format_1_seen) {
            self.seen.insert(key);
        }
        self.ledger.upgrade();
        self.handlers.hand_over_to(&mut self.ledger);
    }

    /// For a new conversation: only the facts of where it runs are kept.
    pub(super) fn reset(&mut self) {
        let Self { id, host, project, echo, journal_bytes, presence, .. } = std::mem::take(self);
        *self = Self { id, host, project, echo, journal_bytes, presence, ..Self::default() };
    }

    /// What must outlast forgetting, if anything: the session's `off`, and for one that may still
    /// be running, the marks that keep its transcript from being journaled again. It holds no text.
    pub fn remnant(mut self, now: DateTime<Utc>) -> Option<Self> {
        let is_off = self.switch == Some(false);
        let may_be_running = now - self.updated < TimeDelta::days(1);
        let could_be_journaled_again = self.bookmark > 0 || self.handlers.asides.has_heard_any();
        let must_remain = is_off || (may_be_running && could_be_journaled_again);
        if !must_remain {
            return None;
        }
        self.forget_text();
        Some(Self {
            id: self.id,
            updated: self.updated,
            switch: self.switch,
            scripted: self.scripted,
            seen: self.seen,
            calls: self.calls,
            bookmark: self.bookmark,
            priming: self.priming,
            handlers: HandlerStates { asides: self.handlers.asides, ..HandlerStates::default() },
            forgotten: true,
            ..Self::default()
        })
    }

    /// Keeps the counts and the hashes, and nothing that was said or run.
    pub fn forget_text(&mut self) {
        self.inherited_failure = None;
        self.branch = None;
        self.approvals.forget_text();
        self.timing.forget_text();
        self.presence.forget_text();
        self.outbox.forget_text();
        self.handlers.forget_text();
        self.ledger.forget_text();
    }
}
