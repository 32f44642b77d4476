//! A small builder over [`Session::apply`], so that a handler's test reads as a sentence.

use chrono::DateTime;

use super::{Background, Config, Input, Response, Session};
use crate::config::layout::Store;
use crate::config::rule_book::RuleBook;
use crate::config::settings::Settings;
use crate::config::settings::rules::{RuleFile, Rules};
use crate::config::voice::{TAG, Voice};
use crate::model::action::Rewrite;
use crate::model::event::{Event, StreamPart, TurnEnd};
use crate::model::fact::Fact;
use crate::model::record::Record;
use crate::model::reply::{Reply, Verdict};
use crate::model::route::{Abilities, Delivery, Halts, Route};
use crate::model::rule::{Rule, RuleOrigin};
use crate::model::tool::{Outcome, Tool, ToolKind};
use crate::shell;
use crate::util::os::NOWHERE;

#[derive(Default)]
pub struct Scene {
    settings: Settings,
    project_checks: Vec<String>,
    rules: Vec<Rule>,
    session: Session,
    responses: Vec<Response>,
    /// What holds for the events that follow.
    folder: Option<String>,
    subagent: bool,
    hides_text: bool,
    can_ask: bool,
}

impl Scene {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with(mut self, key: &str, value: &str) -> Self {
        self.settings.set(key, value).unwrap();
        self
    }

    pub fn with_project_check(mut self, pattern: &str) -> Self {
        self.project_checks.push(pattern.into());
        self
    }

    pub fn on_a_host_that_hides_text(self) -> Self {
        Self { hides_text: true, ..self }
    }

    pub fn on_a_host_that_can_ask(self) -> Self {
        Self { can_ask: true, ..self }
    }

    /// `fields` are the lines of a `[[rule]]`.
    pub fn with_rule(mut self, origin: RuleOrigin, fields: &str) -> Self {
        let mut rules = Rules::default();
        rules.add_one_by_one(&format!("[[rule]]\n{fields}"), origin);
        assert_eq!(rules.faults, [""; 0]);
        self.rules.extend(rules.list);
        self
    }

    pub fn in_folder(self, folder: &str) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    pub fn delegates(self, steps: impl Fn(Self) -> Self) -> Self {
        Self { subagent: false, ..steps(Self { subagent: true, ..self }) }
    }

    pub fn by_subagent(self, subagent: bool) -> Self {
        Self { subagent, ..self }
    }

    pub fn times(self, count: usize, step: impl Fn(Self) -> Self) -> Self {
        (0..count).fold(self, |scene, _| step(scene))
    }

    pub fn prompted(self) -> Self {
        self.sees(Event::Prompt("go".into()))
    }

    pub fn starts(self, command: &str) -> Self {
        self.sees(Event::ToolStarting(shell::tool("Bash", command)))
    }

    pub fn runs(self, command: &str, output: &str) -> Self {
        self.sees(Event::ToolFinished(shell::tool("Bash", command).exited(0, output)))
    }

    /// On a host that gives no exit code.
    pub fn runs_unseen(self, command: &str, output: &str) -> Self {
        self.sees(Event::ToolFinished(shell::tool("Bash", command).ended(Outcome::Unknown, output)))
    }

    pub fn fails(self, command: &str, output: &str) -> Self {
        self.sees(Event::ToolFinished(shell::tool("Bash", command).exited(2, output)))
    }

    pub fn backgrounds(self, command: &str, id: &str) -> Self {
        self.sees(Event::ToolFinished(shell::tool("Bash", command).left_running(id, "")))
    }

    pub fn edits(self, path: &str) -> Self {
        let edit = Tool::new("Edit", ToolKind::Edit, path, self.responses.len() as u32);
        self.sees(Event::ToolFinished(edit.ended(Outcome::Ok, "")))
    }

    pub fn replaces(self, path: &str, old: &str, new: &str) -> Self {
        let mut edit = Tool::new("Edit", ToolKind::Edit, path, self.responses.len() as u32);
        edit.actions[0].changes[0].rewrite = Some(Rewrite::new(Some(old), new).into());
        self.sees(Event::ToolFinished(edit.ended(Outcome::Ok, "")))
    }

    pub fn answers(self, text: &str) -> Self {
        self.sees(Event::Answer(text.into())).ends_turn()
    }

    pub fn says(self, text: &str) -> Self {
        self.sees(Event::Text(text.into(), None))
    }

    pub fn streams(self, index: u32, text: &str) -> Self {
        self.sees(Event::Text(text.into(), Some(StreamPart { message: 7, index })))
    }

    pub fn compacts(self) -> Self {
        self.sees(Event::Compacted)
    }

    pub fn ends_turn(self) -> Self {
        self.sees(Event::TurnEnded(TurnEnd::Answered))
    }

    pub fn ending(&self) -> &'static str {
        self.session.ledger.ending().into()
    }

    pub fn unchecked(&self) -> Vec<String> {
        self.session.ledger.unchecked().into_iter().map(String::from).collect()
    }

    /// The verdict on each check so far.
    pub fn checks(&self) -> Vec<&'static str> {
        self.records().flat_map(|record| &record.checks).map(|check| check.verdict.into()).collect()
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.responses.iter().flat_map(|response| &response.records)
    }

    /// The note of each reply that has one, without our tag.
    pub fn notes(&self) -> Vec<&str> {
        let notes = self.replies().filter_map(|reply| reply.note.as_deref());
        notes.map(|note| note.strip_prefix(TAG).unwrap().trim_start()).collect()
    }

    pub fn notices(&self) -> Vec<&str> {
        let lines = self.replies().filter_map(|reply| reply.notice.as_deref()).flat_map(str::lines);
        lines.map(|line| line.trim_start_matches("inner-os: ")).collect()
    }

    /// The notice on the latest event, or an empty text.
    pub fn last_notice(&self) -> String {
        let notice = self.replies().last().and_then(|reply| reply.notice.as_deref());
        notice.unwrap_or_default().trim_start_matches("inner-os: ").into()
    }

    /// The state and the journal, as they would be written.
    pub fn stored(&self) -> String {
        serde_json::json!([self.session, self.records().collect::<Vec<_>>()]).to_string()
    }

    pub fn sendings_back(&self) -> Vec<&str> {
        self.replies().filter_map(|reply| reply.send_back.as_deref()).collect()
    }

    pub fn is_journaled(&self) -> bool {
        self.settings.journal
    }

    pub fn facts(&self) -> Vec<Fact> {
        self.session.facts()
    }

    pub fn checked_by(&self) -> Vec<&'static str> {
        self.session.ledger.checked_by().iter().map(Into::into).collect()
    }

    /// Whether a rule against commits, with `unless = "checked"`, refuses this line.
    pub fn refuses(&self, command: &str) -> bool {
        let scene =
            Self { session: self.session.clone(), folder: self.folder.clone(), ..Self::new() };
        let rule = "command = 'git commit'\naction = 'deny'\nunless = 'checked'";
        !scene.with_rule(RuleOrigin::User, rule).starts(command).verdicts().is_empty()
    }

    pub fn verdicts(&self) -> Vec<&Verdict> {
        self.replies().filter_map(|reply| reply.verdict.as_ref()).collect()
    }

    pub fn halts(&self) -> Vec<&str> {
        self.replies().filter_map(|reply| reply.halt.as_deref()).collect()
    }

    /// The user types `/inner-os allow`.
    pub fn allows(mut self) -> Self {
        self.session.approvals.allow();
        self
    }

    pub fn asides(&self) -> Vec<&str> {
        self.pick(|event| match event {
            Event::Aside(text) => Some(text),
            _ => None,
        })
    }

    pub fn alarms(&self) -> Vec<&str> {
        self.pick(|event| match event {
            Event::Alarm { rule, .. } => Some(rule.name()),
            _ => None,
        })
    }

    pub fn moods(&self) -> Vec<&str> {
        self.pick(|event| match event {
            Event::MoodChanged(mood) => Some(mood.name()),
            _ => None,
        })
    }

    fn replies(&self) -> impl Iterator<Item = &Reply> {
        self.responses.iter().map(|response| &response.reply)
    }

    fn pick(&self, choose: impl Fn(&Event) -> Option<&str>) -> Vec<&str> {
        self.responses.iter().flat_map(|response| &response.events).filter_map(choose).collect()
    }

    pub fn sees(mut self, event: Event) -> Self {
        let store = Store::at(NOWHERE.into());
        let file_of = |origin| {
            let list = self.rules.iter().filter(|rule| rule.origin == origin).cloned().collect();
            let checks =
                if origin == RuleOrigin::Project { self.project_checks.clone() } else { vec![] };
            RuleFile { list, checks, ..RuleFile::default() }.into()
        };
        let config = Config {
            settings: &self.settings,
            voice: &Voice::new(&store, &self.settings),
            host: "scene",
            abilities: Abilities {
                hides_text_between_tools: self.hides_text,
                can_ask: self.can_ask,
                ..Abilities::USUAL
            },
            project: "/project".as_ref(),
            rules: &RuleBook::fixed(
                file_of(RuleOrigin::User),
                file_of(RuleOrigin::Project),
                "/project".as_ref(),
            ),
            is_unrecorded: false,
            names_calls: true,
            home: "/home/me".as_ref(),
            own_folder: &store.root,
            settings_fault: None,
            background: &Background::default,
            ask_the_tree: &|_, _, _| None,
        };
        let route = Route {
            delivery: Delivery::History,
            halts: Halts::Now,
            can_send_back: true,
            ..Route::default()
        };
        let input = Input {
            folder: self.folder.clone(),
            subagent: self.subagent,
            ..Input::of(DateTime::UNIX_EPOCH, event)
        };
        let response = self.session.apply(&config, route, &input);
        self.responses.push(response);
        self
    }
}
