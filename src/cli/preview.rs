//! `preview`

use clap::Args;
use serde_json::json;

use super::{App, Output};
use crate::app::report::terminal::{DIM, paint};
use crate::config::settings::{Frequency, Language};
use crate::config::voice::Voice;
use crate::config::voice::persona::Persona;
use crate::engine::priming::{self, Opening};
use crate::store::memory::Memory;
use crate::store::sessions;
use crate::util::error::Result;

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
        let (store, mut settings) = (&app.machine.store, app.settings().clone());
        settings.frequency = self.frequency.unwrap_or(settings.frequency);
        settings.language = self.language.unwrap_or(settings.language);
        if let Some(name) = self.persona {
            settings.persona = Persona::load(store, &name, settings.language)?.name;
        }
        if !settings.enabled {
            return Ok(Output::new(
                "inner-os is off: nothing is sent.",
                json!({"text": "", "bytes": 0, "problems": []}),
            ));
        }
        let voice = Voice::new(store, &settings);
        let mut opening = Opening::default();
        if settings.memory {
            let last = sessions::latest_state(store, &app.project).unwrap_or_default();
            opening.memory = voice.memory_part(
                &Memory::load(store, &app.project)?.notes,
                last.handlers.activity.failing_target(),
            );
        }
        let text = priming::whole(&voice, &opening);
        let problems: Vec<_> = voice
            .problems()
            .map(|problem| format!("{problem} (the default is used instead)"))
            .collect();
        let footer = problems
            .iter()
            .cloned()
            .chain([format!("{} bytes", text.len())])
            .collect::<Vec<_>>()
            .join("\n");
        Ok(Output::new(
            format!("{}\n\n{}", crate::util::text::printable(&text), paint(DIM, footer)),
            json!({"text": text, "bytes": text.len(), "problems": problems}),
        ))
    }
}
