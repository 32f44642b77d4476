//! Settings, and where each came from. Strongest first: the environment, the project, the
//! user, the default.

pub mod file;
mod privacy;
pub mod project;
pub mod rule_edits;
pub mod rule_subject;
pub mod rules;
mod salvage;
mod values;

use std::path::Path;
use std::sync::Arc;

use project::ProjectFile;
use rules::RuleFile;
use serde::Serialize;
use values::Setting;
pub use values::{Frequency, Headless, Language, LeakGuard, NAME_RULE, is_name};

use super::layout::Store;
use super::machine::Machine;
use crate::model::rule::RuleOrigin;
use crate::util::error::{Error, Result};
use crate::util::text::label;

/// Declares each setting once, with its description, its type and its default.
macro_rules! settings {
    ($(#[doc = $about:literal] $key:ident: $kind:ty = $default:expr,)+) => {
        #[derive(Clone, Debug, Serialize)]
        pub struct Settings { $(#[doc = $about] pub $key: $kind,)+ }

        /// Each key, and what it is for.
        pub const KEYS: &[(&str, &str)] = &[$((stringify!($key), $about.trim_ascii()),)+];

        impl Default for Settings {
            fn default() -> Self {
                Self { $($key: $default,)+ }
            }
        }

        impl Settings {
            pub fn set(&mut self, key: &str, text: &str) -> Result<()> {
                match key {
                    $(stringify!($key) => self.$key = parse(key, text)?,)+
                    _ => return Err(unknown_key(key)),
                }
                Ok(())
            }
        }
    };
}

settings! {
    /// Speak, watch and keep the journal
    enabled: bool = true,
    /// Whose voice the asides are in
    persona: String = "default".into(),
    /// How often the model hears from us: off, low, normal or high
    frequency: Frequency = Frequency::Normal,
    /// The language of everything that we send: en or zh
    language: Language = Language::En,
    /// In scripted runs: silent or speak
    headless: Headless = Headless::Silent,
    /// Draw asides in the persona's colour, where the host can
    color_asides: bool = true,
    /// Keep a journal; if false, no text is stored at all
    journal: bool = true,
    /// Forget sessions idle for this many days; 0 keeps them
    retention_days: u32 = 0,
    /// Give the model the project's memory at the start
    memory: bool = true,
    /// Close each long turn with a one-line recap
    turn_recap: bool = false,
    /// As a turn ends, give a notice of what would surprise you
    receipt: bool = true,
    /// Send the agent back once if it ends without owning up to trouble
    second_thought: bool = false,
    /// Tell the user when a turn ends with unchecked edits
    unverified: bool = true,
    /// Look at a Git repository's files, to know which code a check ran on
    tree: bool = true,
    /// An aside in a commit or a file: off, warn or block
    leak_guard: LeakGuard = LeakGuard::Warn,
    /// Follow the rules in a project's .inner-os.toml
    project_rules: bool = true,
    /// A loop is when a result or failure recurs this often; 0 never
    stuck_repeats: u32 = 3,
    /// A loop is this many failures in a row; 0 never
    stuck_failures: u32 = 0,
    /// A loop is this many empty searches in a row; 0 never
    stuck_searches: u32 = 0,
    /// A loop is this many rereads of one unchanged file; 0 never
    stuck_rereads: u32 = 0,
    /// Stop the turn when a loop has gone round this often; 0 never
    halt_after: u32 = 0,
}

impl Settings {
    /// Whether the model is asked for asides, and gets our notes.
    pub fn has_voice(&self) -> bool {
        self.frequency != Frequency::Off
    }
}

/// Settings that files of earlier releases hold, and that no longer change anything.
const RETIRED_KEYS: [&str; 1] = ["gate"];

fn parse<T: Setting>(key: &str, text: &str) -> Result<T> {
    T::parse(text.trim()).map_err(|expected| {
        Error::Plain(format!("{key} must be {expected}, not '{}'", label(text)))
    })
}

fn is_key(name: &str) -> bool {
    KEYS.iter().any(|(key, _)| *key == name)
}

pub fn unknown_key(key: &str) -> Error {
    if RETIRED_KEYS.contains(&key) {
        return Error::Plain(format!(
            "{key} is no longer needed: `inner-os install` does that always"
        ));
    }
    Error::unknown("setting", key, KEYS.iter().map(|(key, _)| *key))
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Default,
    User,
    Project,
    Environment,
}

/// The settings in force. A wrong value is a problem to report, and never costs the others.
#[derive(Default)]
pub struct Layers {
    pub settings: Settings,
    pub users_rules: Arc<RuleFile>,
    /// The rules in the project's own file. `RuleBook` finds all that hold in some place.
    pub projects_rules: Arc<RuleFile>,
    pub problems: Vec<Error>,
    /// The problems that the user must hear of in the session, as they bear on privacy or a rule.
    pub warnings: Vec<String>,
    /// The privacy switches that are off because they could not be read.
    pub unread_switches: Vec<&'static str>,
    origins: Vec<(String, Origin)>,
}

impl Layers {
    pub fn load(machine: &Machine, project: Option<&Path>) -> Self {
        let mut layers = Self::default();
        layers.add_user_file(&machine.store);
        if let Some(project) = project {
            let in_environment = machine
                .var("INNER_OS_PROJECT_RULES")
                .and_then(|text| bool::parse(text.trim()).ok());
            layers
                .add_project_file(project, in_environment.unwrap_or(layers.settings.project_rules));
        }
        for (name, value) in machine.vars() {
            let Some(key) = name.strip_prefix("INNER_OS_") else { continue };
            let key = key.to_ascii_lowercase();
            if is_key(&key)
                && let Err(error) = layers.set(&key, value, Origin::Environment)
            {
                layers.reject(&key, Error::plain(format!("{name}: {error}")), Origin::Environment);
            }
        }
        layers
    }

    /// Without the environment: for what is written down to last.
    pub fn from_files(machine: &Machine, project: Option<&Path>) -> Self {
        let mut layers = Self::default();
        layers.add_user_file(&machine.store);
        if let Some(project) = project {
            layers.add_project_file(project, layers.settings.project_rules);
        }
        layers
    }

    pub fn origin(&self, key: &str) -> Origin {
        self.origins
            .iter()
            .rfind(|(known, _)| known == key)
            .map_or(Origin::Default, |(_, origin)| *origin)
    }

    fn add_user_file(&mut self, store: &Store) {
        let path = &store.config();
        let mut contents = file::read(path, RuleOrigin::User);
        for fault in contents.take_rule_faults(path) {
            self.warnings.push(fault.to_string());
            self.problems.push(fault);
        }
        let list = std::mem::take(&mut contents.rules.list);
        self.users_rules = RuleFile { path: path.clone(), list, checks: Vec::new() }.into();
        let mut rejected = Vec::new();
        for (key, value) in contents.pairs.iter().filter(|(key, _)| !RETIRED_KEYS.contains(&&**key))
        {
            if let Err(error) = self.set(key, value, Origin::User) {
                rejected.push((key, Error::in_file(path, error)));
            }
        }
        // After all the settings, so that a readable line cannot turn such a switch on again.
        for (key, error) in rejected {
            self.reject(key, error, Origin::User);
        }
        for switch in privacy::unreadable_in(&contents) {
            self.switch_off(switch, Origin::User);
        }
        for switch in privacy::misplaced_in(&contents, !store.is_dedicated()) {
            let cause = format!("{switch} stands under a [table]; move it above the first one");
            let error = Error::in_file(path, cause);
            // Under a table, `enabled` may well be about that table alone.
            if switch == privacy::ENABLED {
                self.warnings.push(error.to_string());
            } else {
                self.reject(switch, error, Origin::User);
            }
        }
        self.warnings.extend(contents.faults.iter().map(Error::to_string));
        self.problems.extend(contents.faults);
    }

    fn add_project_file(&mut self, project: &Path, wants_rules: bool) {
        let file = ProjectFile::read(project, wants_rules);
        self.problems.extend(file.problems);
        self.warnings.extend(file.warnings);
        for (key, value) in file.settings {
            if let Err(error) = self.set(&key, &value, Origin::Project) {
                self.problems.push(Error::in_file(&file.rules.path, error));
            }
        }
        self.projects_rules = file.rules.into();
    }

    fn set(&mut self, key: &str, value: &str, origin: Origin) -> Result<()> {
        self.settings.set(key, value)?;
        self.origins.push((key.into(), origin));
        self.unread_switches.retain(|switch| *switch != key);
        Ok(())
    }

    /// Notes a setting that could not be read. If it was meant for a privacy switch, that is off.
    fn reject(&mut self, key: &str, error: Error, origin: Origin) {
        let switch = privacy::switch_meant_by(key);
        if switch.is_some() || privacy::is_about_retention(key) || rules::FIELDS.contains(&key) {
            self.warnings.push(error.to_string());
        }
        if let Some(switch) = switch {
            self.switch_off(switch, origin);
        }
        self.problems.push(error);
    }

    fn switch_off(&mut self, switch: &'static str, origin: Origin) {
        if self.set(switch, "false", origin).is_ok() {
            self.unread_switches.push(switch);
        }
    }
}

impl Settings {
    pub fn get(&self, key: &str) -> Result<serde_json::Value> {
        serde_json::json!(self).get(key).cloned().ok_or_else(|| unknown_key(key))
    }
}
