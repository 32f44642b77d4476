//! Captures asides from the assistant's text, which may stream in parts, out of order, and more
//! than once.

use std::cmp::Reverse;
use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::engine::Effect;
use crate::model::aside::{Fencing, Mark, mark};
use crate::model::event::{Event, StreamPart};
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;

const MAX_ASIDES_IN_A_TEXT: usize = 100;
const MAX_MARKS_IN_A_PART: usize = 1000;
const MAX_WAITING_MARKS: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// Hashes of the asides since the last prompt: hosts hand the same text over by several routes.
    heard: VecDeque<u32>,
    /// The asides before the last prompt, in case that prompt was a hook's. Gemini CLI then repeats
    /// all the text.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    heard_before: VecDeque<u32>,
    stream: Stream,
}

/// The message that Claude Code is now streaming. Its parts come to hooks that run side by side.
/// A part waits for those before it, since one of them may open a code block.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Stream {
    message: u32,
    /// The index of the part that is due next.
    next: u32,
    fencing: Fencing,
    /// The parts that came before their turn, by index.
    early: Vec<(u32, Vec<Mark>)>,
}

pub(super) fn handle(state: &mut State, event: &Event) -> Vec<Effect> {
    let mut effects = Vec::new();
    let mut asides = Vec::new();
    match event {
        Event::Text(text, None) => {
            asides.extend(find_asides(text, Fencing::default()).map(|(_, aside)| aside));
        }
        Event::Text(text, Some(part)) => {
            let stream = &mut state.stream;
            if stream.message != part.message {
                asides.extend(stream.release_all());
                *stream = Stream { message: part.message, ..Stream::default() };
            }
            let aside_lines: Vec<_> =
                find_asides(text, stream.fencing).map(|(line, _)| line).collect();
            if !aside_lines.is_empty() {
                effects.push(Effect::Highlight { text: text.clone(), aside_lines });
            }
            asides.extend(stream.add(*part, text));
        }
        Event::TurnEnded(_) | Event::Paused | Event::SentBack(_) => {
            asides.extend(state.stream.release_all());
        }
        Event::Prompt(_) => state.heard_before = std::mem::take(&mut state.heard),
        Event::Continued { after_prompt: true } => state.heard.append(&mut state.heard_before),
        _ => {}
    }
    for aside in asides {
        let key = hash(&aside);
        if !state.heard.contains(&key) {
            push_bounded(&mut state.heard, key, 128);
            effects.push(Event::Aside(aside).into());
        }
    }
    effects
}

/// Each aside, with the number of its line.
fn find_asides(text: &str, mut fencing: Fencing) -> impl Iterator<Item = (usize, String)> {
    let lines = text.lines().enumerate();
    let asides = lines.filter_map(move |(number, line)| Some((number, fencing.pass(mark(line)?)?)));
    asides.take(MAX_ASIDES_IN_A_TEXT)
}

impl Stream {
    /// Returns the asides that no longer have to wait.
    fn add(&mut self, part: StreamPart, text: &str) -> Vec<String> {
        let marks = text.lines().filter_map(mark).take(MAX_MARKS_IN_A_PART).collect();
        self.early.push((part.index, marks));
        let waiting: usize = self.early.iter().map(|(_, marks)| marks.len().max(1)).sum();
        if waiting > MAX_WAITING_MARKS {
            self.release_all()
        } else {
            self.release_while(|index, next| index <= next)
        }
    }

    /// Stops waiting for a part that may never come.
    fn release_all(&mut self) -> Vec<String> {
        self.release_while(|_, _| true)
    }

    fn release_while(&mut self, is_due: fn(u32, u32) -> bool) -> Vec<String> {
        self.early.sort_by_key(|(index, _)| Reverse(*index));
        let mut asides = Vec::new();
        while let Some((index, marks)) = self.early.pop_if(|(index, _)| is_due(*index, self.next)) {
            self.next = self.next.max(index.saturating_add(1));
            asides.extend(marks.into_iter().filter_map(|mark| self.fencing.pass(mark)));
        }
        asides
    }
}

impl State {
    pub fn has_heard_any(&self) -> bool {
        !self.heard.is_empty()
    }

    pub(super) fn forget_text(&mut self) {
        for (_, marks) in &mut self.stream.early {
            marks.retain(|mark| matches!(mark, Mark::Fence(_)));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::scene::Scene;

    #[test]
    fn a_part_that_overtakes_its_fence_is_not_an_aside() {
        let scene = Scene::new()
            .streams(1, "▎InnerOS: quoted\n")
            .streams(0, "```\n")
            .streams(2, "```\n▎InnerOS: real");
        assert_eq!(scene.asides(), ["real"]);
    }

    #[test]
    fn a_part_whose_predecessor_is_lost_is_heard_when_the_turn_ends() {
        assert_eq!(Scene::new().streams(1, "▎InnerOS: late").ends_turn().asides(), ["late"]);
    }

    #[test]
    fn an_aside_counts_once_a_turn() {
        let scene = Scene::new()
            .streams(0, "▎InnerOS: a")
            .says("▎InnerOS: a")
            .prompted()
            .says("▎InnerOS: a");
        assert_eq!(scene.asides(), ["a", "a"]);
    }
}
