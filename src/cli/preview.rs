//! `preview`

use clap::Args;
use serde_json::json;

use super::{App, Output};
use crate::app::report::terminal::{DIM, paint};
use crate::config::settings::{Frequency, Language, Settings};
use crate::config::voice::Voice;
use crate::config::voice::persona::Persona;
use crate::engine::priming::{self, Opening};
use crate::store::memory::Memory;
use crate::store::sessions;
use crate::util::error::Result;
use crate::util::text::printable;

#[derive(Args)]
pub struct Preview {
    /// Try this persona instead
    #[arg(long, value_name = "NAME")]
    persona: Option<String>,
    /// Try this frequency instead
    #[arg(long, value_name = "LEVEL", ignore_case = true)]
    frequency: Option<Frequency>,
    /// Try this language instead
    #[arg(long, ignore_case = true)]
    language: Option<Language>,
}

impl Preview {
    pub fn run(self, app: &App) -> Result<Output> {
        let settings = self.settings_to_try(app)?;
        if !settings.enabled || !settings.has_voice() {
            let what = if settings.enabled { "The frequency" } else { "inner-os" };
            let report = json!({"text": "", "bytes": 0, "problems": []});
            return Ok(Output::new(format!("{what} is off: nothing is sent."), report));
        }
        let store = &app.machine.store;
        let voice = Voice::new(store, &settings);
        let mut opening = Opening::default();
        if settings.memory {
            let latest = sessions::latest_state(store, &app.project).unwrap_or_default();
            let memory = Memory::load(store, &app.project)?;
            let failing = latest.left_failing(chrono::Utc::now());
            opening.memory = voice.memory_part(&memory.notes, failing);
        }
        let text = priming::whole(&voice, &opening);
        let problems: Vec<_> = voice
            .problems()
            .map(|problem| format!("{problem} (the default is used instead)"))
            .collect();

        let mut footer = problems.clone();
        footer.push(format!("{} bytes", text.len()));
        let shown = format!("{}\n\n{}", printable(&text), paint(DIM, footer.join("\n")));
        Ok(Output::new(shown, json!({"text": text, "bytes": text.len(), "problems": problems})))
    }

    fn settings_to_try(self, app: &App) -> Result<Settings> {
        let mut settings = app.settings().clone();
        settings.frequency = self.frequency.unwrap_or(settings.frequency);
        settings.language = self.language.unwrap_or(settings.language);
        if let Some(name) = self.persona {
            settings.persona = Persona::load(&app.machine.store, &name, settings.language)?.name;
        }
        Ok(settings)
    }
}
