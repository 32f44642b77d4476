//! A small builder, so that a handler's test reads as a sentence.

use super::{Effect, Effects, Situation, Slices, Verdict, dispatch};
use crate::event::{Event, Part};
use crate::settings::Settings;
use crate::store::Store;
use crate::tool::{Kind, Outcome, Tool};
use crate::voice::wording::Wording;

#[derive(Default)]
pub struct Scene {
    settings: Settings,
    slices: Slices,
    effects: Effects,
}

impl Scene {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with(mut self, key: &str, value: &str) -> Self {
        self.settings.set(key, value).unwrap();
        self
    }

    pub fn times(self, count: usize, step: impl Fn(Self) -> Self) -> Self {
        (0..count).fold(self, |scene, _| step(scene))
    }

    pub fn prompted(self) -> Self {
        self.sees(Event::Prompt("go".into()))
    }

    pub fn starts(self, command: &str) -> Self {
        self.sees(Event::ToolStarting(Tool::shell("Bash", command)))
    }

    pub fn runs(self, command: &str, output: &str) -> Self {
        self.sees(Event::ToolFinished(Tool::shell("Bash", command).exited(0, output)))
    }

    pub fn runs_unseen(self, command: &str, output: &str) -> Self {
        self.sees(Event::ToolFinished(Tool::shell("Bash", command).ended(Outcome::Unknown, output)))
    }

    pub fn fails(self, command: &str, output: &str) -> Self {
        self.sees(Event::ToolFinished(Tool::shell("Bash", command).exited(2, output)))
    }

    pub fn edits(self, path: &str) -> Self {
        self.sees(Event::ToolFinished(Tool::new("Edit", Kind::Edit, path, 1).ended(Outcome::Ok, "")))
    }

    pub fn says(self, text: &str) -> Self {
        self.sees(Event::Text(text.into(), None))
    }

    pub fn streams(self, index: u32, text: &str) -> Self {
        self.sees(Event::Text(text.into(), Some(Part { message: 7, index })))
    }

    pub fn compacts(self) -> Self {
        self.sees(Event::Compacted)
    }

    pub fn ends_turn(self) -> Self {
        self.sees(Event::TurnEnded { interrupted: false })
    }

    pub fn notes(&self) -> Vec<String> {
        self.pick(|effect| if let Effect::Note(text) = effect { Some(text.clone()) } else { None })
    }

    pub fn notices(&self) -> Vec<String> {
        self.pick(|effect| if let Effect::Notice(text) = effect { Some(text.clone()) } else { None })
    }

    pub fn verdicts(&self) -> Vec<Verdict> {
        self.pick(|effect| if let Effect::Verdict(verdict) = effect { Some(verdict.clone()) } else { None })
    }

    pub fn thoughts(&self) -> Vec<String> {
        self.raised(|event| if let Event::Thought(text) = event { Some(text.clone()) } else { None })
    }

    pub fn alarms(&self) -> Vec<&'static str> {
        self.raised(|event| if let Event::Alarm { rule, .. } = event { Some(*rule) } else { None })
    }

    pub fn moods(&self) -> Vec<&'static str> {
        self.raised(|event| if let Event::MoodChanged(mood) = event { Some(mood.name()) } else { None })
    }

    fn raised<T>(&self, choose: impl Fn(&Event) -> Option<T>) -> Vec<T> {
        self.pick(|effect| if let Effect::Raise(event) = effect { choose(event) } else { None })
    }

    fn pick<T>(&self, choose: impl Fn(&Effect) -> Option<T>) -> Vec<T> {
        self.effects.iter().filter_map(choose).collect()
    }

    fn sees(mut self, event: Event) -> Self {
        let store = Store::at(crate::os::NOWHERE.into());
        let words = Wording::new(&store, self.settings.language);
        let situation = Situation {
            settings: &self.settings,
            words: &words,
            now: chrono::DateTime::UNIX_EPOCH,
            root: &store.root,
            travels: true,
            can_halt: true,
            terse: false,
        };
        self.effects.extend(dispatch(&situation, &mut self.slices, &event));
        self
    }
}
