//! Captures asides from the assistant's text, which may stream in parts, out of order, and more than once.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{Context, Effect, Effects, push_bounded};
use crate::event::{Event, Part};
use crate::text::hash;
use crate::voice::asides::{Fencing, Mark, mark};

const MAX_WAITING_MARKS: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Own {
    /// The asides since the last prompt: hosts hand the same text over by several routes.
    heard: VecDeque<u32>,
    stream: Stream,
}

/// The message now streaming. A part waits for those before it, since one of them may open a code block.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Stream {
    message: u32,
    next: u32,
    fencing: Fencing,
    early: Vec<(u32, Vec<Mark>)>,
}

pub fn handle(_: &Context, own: &mut Own, event: &Event) -> Effects {
    let mut effects = Effects::new();
    let asides = match event {
        Event::Text(text, None) => read(text, Fencing::default()).into_iter().map(|(_, aside)| aside).collect(),
        Event::Text(text, Some(part)) => {
            let mut asides = if own.stream.message == part.message { vec![] } else { own.stream.begin(part.message) };
            let lines: Vec<_> = read(text, own.stream.fencing).into_iter().map(|(line, _)| line).collect();
            effects.extend((!lines.is_empty()).then(|| Effect::Highlight(text.clone(), lines)));
            asides.extend(own.stream.take(*part, text));
            asides
        }
        Event::TurnEnded { .. } => own.stream.release(true),
        Event::Prompt(_) => {
            own.heard.clear();
            vec![]
        }
        _ => vec![],
    };
    for aside in asides {
        if !own.heard.contains(&hash(&aside)) {
            push_bounded(&mut own.heard, hash(&aside), 128);
            effects.push(Event::Thought(aside).into());
        }
    }
    effects
}

/// Asides, with their line numbers.
fn read(text: &str, mut fencing: Fencing) -> Vec<(usize, String)> {
    let asides = text.lines().enumerate().filter_map(|(number, line)| Some((number, fencing.pass(mark(line)?)?)));
    asides.take(100).collect()
}

impl Stream {
    fn begin(&mut self, message: u32) -> Vec<String> {
        let left_over = self.release(true);
        *self = Self { message, ..Self::default() };
        left_over
    }

    fn take(&mut self, part: Part, text: &str) -> Vec<String> {
        self.early.push((part.index, text.lines().filter_map(mark).take(1000).collect()));
        let waiting: usize = self.early.iter().map(|(_, marks)| marks.len().max(1)).sum();
        self.release(waiting > MAX_WAITING_MARKS)
    }

    /// With `give_up`, parts no longer wait for one that may never come.
    fn release(&mut self, give_up: bool) -> Vec<String> {
        self.early.sort_by_key(|(index, _)| std::cmp::Reverse(*index));
        let mut asides = Vec::new();
        while let Some((index, marks)) = self.early.pop_if(|(index, _)| give_up || *index <= self.next) {
            self.next = self.next.max(index.saturating_add(1));
            asides.extend(marks.into_iter().filter_map(|mark| self.fencing.pass(mark)));
        }
        asides
    }
}

impl Own {
    pub fn has_heard_any(&self) -> bool {
        !self.heard.is_empty()
    }

    pub fn forget_text(&mut self) {
        self.stream.early.iter_mut().for_each(|(_, marks)| marks.retain(|mark| matches!(mark, Mark::Fence(_))));
    }
}

#[cfg(test)]
mod tests {
    use crate::handlers::scene::Scene;

    #[test]
    fn a_part_that_overtakes_its_fence_is_not_an_aside() {
        let scene = Scene::new().streams(1, "▎InnerOS: quoted\n").streams(0, "```\n").streams(2, "```\n▎InnerOS: real");
        assert_eq!(scene.thoughts(), ["real"]);
    }

    #[test]
    fn a_part_whose_predecessor_is_lost_is_heard_when_the_turn_ends() {
        assert_eq!(Scene::new().streams(1, "▎InnerOS: late").ends_turn().thoughts(), ["late"]);
    }

    #[test]
    fn an_aside_counts_once_a_turn() {
        let scene = Scene::new().streams(0, "▎InnerOS: a").says("▎InnerOS: a").prompted().says("▎InnerOS: a");
        assert_eq!(scene.thoughts(), ["a", "a"]);
    }
}
