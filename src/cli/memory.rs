//! `memory`

use clap::{Args, Subcommand};
use serde_json::json;

use super::{App, Output};
use crate::app::report::terminal::{DIM, PLAIN, wrap_indented};
use crate::config::voice::{MAX_MEMORY_BYTES, Voice};
use crate::store::memory;
use crate::util::error::{Result, fail};
use crate::util::text::excerpt;

const MAX_NOTE_LENGTH: usize = 2000;

/// Keep short notes for this project, given to the model at the start
#[derive(Args)]
#[command(
    after_help = "Example:\n  inner-os memory add 'The integration tests need Docker running'"
)]
pub struct Memory {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Add a note
    Add {
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// The notes, numbered
    List,
    /// Remove a note
    Remove {
        /// The note's number, or its text
        note: String,
    },
}

impl Memory {
    pub fn run(self, app: &App) -> Result<Output> {
        let store = &app.machine.store;
        let voice = Voice::new(store, app.settings());
        match self.action.unwrap_or(Action::List) {
            Action::Add { text } => {
                let _lock = store.lock_for_edits()?;
                let mut memory = memory::Memory::load(store, &app.project)?;
                add(&mut memory.notes, &text.join(" "), &voice)?;
                memory.save(store)?;
                Ok(report(app, &voice, &memory.notes, None))
            }
            Action::Remove { note } => {
                let _lock = store.lock_for_edits()?;
                let mut memory = memory::Memory::load(store, &app.project)?;
                let removed = remove(&mut memory.notes, &note)?;
                memory.save(store)?;
                Ok(report(app, &voice, &memory.notes, Some(&removed)))
            }
            Action::List => {
                let memory = memory::Memory::load(store, &app.project)?;
                Ok(report(app, &voice, &memory.notes, None))
            }
        }
    }
}

fn add(notes: &mut Vec<String>, text: &str, voice: &Voice) -> Result<()> {
    let note = excerpt(text, MAX_NOTE_LENGTH);
    if note.is_empty() {
        fail!("the note is empty");
    }
    notes.retain(|known| *known != note);
    notes.push(note);
    let excess = voice.memory_bytes(notes).saturating_sub(MAX_MEMORY_BYTES);
    if excess > 0 {
        fail!(
            "that is {excess} bytes more than fits in {MAX_MEMORY_BYTES}: \
             shorten it, or remove another note"
        );
    }
    Ok(())
}

/// Removes the first note that has `given` as its text or as its number, counted from 1.
fn remove(notes: &mut Vec<String>, given: &str) -> Result<String> {
    let number = given.parse::<usize>().ok();
    for (index, note) in notes.iter().enumerate() {
        if note == given || number == Some(index + 1) {
            return Ok(notes.remove(index));
        }
    }
    fail!("there is no note '{given}': see `inner-os memory list`")
}

fn report(app: &App, voice: &Voice, notes: &[String], removed: Option<&str>) -> Output {
    let mut text = String::new();
    if let Some(note) = removed {
        text += &wrap_indented("Removed: ", "", PLAIN, note);
    }
    for (index, note) in notes.iter().enumerate() {
        text += &wrap_indented(&format!("{}. ", index + 1), "", PLAIN, note);
    }
    let free_bytes = MAX_MEMORY_BYTES.saturating_sub(voice.memory_bytes(notes));
    let state = if app.settings().memory {
        format!("{free_bytes} bytes free")
    } else {
        "not sent: the setting `memory` is false".into()
    };
    let footer = format!("Memory of {}, {state}", app.machine.show(&app.project));
    text += &wrap_indented("", "", DIM, &footer);
    let report = json!({
        "project": app.project.to_string_lossy(),
        "notes": notes,
        "free_bytes": free_bytes,
        "removed": removed,
    });
    Output::new(text, report)
}
