//! `memory`

use clap::{Args, Subcommand};
use serde_json::json;

use super::{App, Output};
use crate::app::report::terminal::{DIM, PLAIN, wrap_indented};
use crate::config::voice::{MAX_MEMORY_BYTES, Voice};
use crate::store::memory;
use crate::util::error::{Result, fail};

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
        /// Its number, or its text
        note: String,
    },
}

impl Memory {
    pub fn run(self, app: &App) -> Result<Output> {
        let (store, action) = (&app.machine.store, self.action.unwrap_or(Action::List));
        let voice = Voice::new(store, app.settings());
        let lock = (!matches!(action, Action::List)).then(|| store.lock_for_edits()).transpose()?;
        let mut memory = memory::Memory::load(store, &app.project)?;
        let mut removed = None;
        match action {
            Action::Add { text } => {
                let note = crate::util::text::excerpt(&text.join(" "), 2000);
                if note.is_empty() {
                    fail!("the note is empty");
                }
                memory.notes.retain(|known| *known != note);
                memory.notes.push(note);
                let over = voice.memory_bytes(&memory.notes).saturating_sub(MAX_MEMORY_BYTES);
                if over > 0 {
                    fail!(
                        "that is {over} bytes more than fits in {MAX_MEMORY_BYTES}: shorten it, or remove another note"
                    );
                }
            }
            Action::Remove { note } => {
                let is_it =
                    |(at, text): (usize, &String)| *text == note || note.parse() == Ok(at + 1);
                let Some(at) = memory.notes.iter().enumerate().position(is_it) else {
                    fail!("there is no note '{note}': see `inner-os memory list`")
                };
                removed = Some(memory.notes.remove(at));
            }
            Action::List => {}
        }
        if lock.is_some() {
            memory.save(store)?;
        }
        let free = MAX_MEMORY_BYTES.saturating_sub(voice.memory_bytes(&memory.notes));
        let state = if app.settings().memory {
            format!("{free} bytes free")
        } else {
            "not sent: the setting `memory` is false".into()
        };
        let notes = memory
            .notes
            .iter()
            .enumerate()
            .map(|(at, note)| wrap_indented(&format!("{}. ", at + 1), "", PLAIN, note));
        let said = removed.iter().map(|note| wrap_indented("Removed: ", "", PLAIN, note));
        let text = said.chain(notes).collect::<String>()
            + &wrap_indented(
                "",
                "",
                DIM,
                &format!("Memory of {}, {state}", app.machine.show(&app.project)),
            );
        Ok(Output::new(
            text,
            json!({"project": app.project.to_string_lossy(), "notes": memory.notes, "free_bytes": free, "removed": removed}),
        ))
    }
}
