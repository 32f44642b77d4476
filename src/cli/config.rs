//! `config`, and the one way in which any command changes a setting.

use std::path::Path;

use clap::{Args, Subcommand};
use serde_json::{Map, Value, json};

use super::{App, Output};
use crate::app::install;
use crate::app::registration;
use crate::app::report::terminal::{
    DIM, PLAIN, WARN, paint, table, truncate_to_width, wrap_indented,
};
use crate::config::layout::SESSION_RULES_HEADER;
use crate::config::machine::PROJECT_FILE;
use crate::config::settings::{KEYS, Layers, Origin, file, project};
use crate::config::voice::persona::Persona;
use crate::model::rule::RuleOrigin;
use crate::util::error::{Result, fail};
use crate::util::{files, paths};

const VALUE_COLUMNS: usize = 20;

/// Show or change settings
#[derive(Args)]
#[command(
    after_help = "Examples:\n  inner-os config set language zh\n  inner-os config get frequency"
)]
pub struct Config {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Every setting, with where its value comes from
    List,
    /// One setting
    Get { key: String },
    /// Change a setting in config.toml
    Set {
        key: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
        /// For this project, in its .inner-os.toml: persona, frequency or language
        #[arg(long)]
        project: bool,
    },
}

impl Config {
    pub fn run(self, app: &App) -> Result<Output> {
        match self.action.unwrap_or(Action::List) {
            Action::List => list(app),
            Action::Get { key } => get(app, &as_key(&key)),
            Action::Set { key, value, project } => change_in(app, project, &as_key(&key), &value),
        }
    }
}

/// `Leak-Guard` is `leak_guard`.
fn as_key(typed: &str) -> String {
    typed.to_lowercase().replace('-', "_")
}

/// A string is shown without its quotes.
fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn describe(layers: &Layers, key: &str) -> Result<Value> {
    Ok(json!({"key": key, "value": layers.settings.get(key)?, "origin": layers.origin(key)}))
}

fn list(app: &App) -> Result<Output> {
    let mut rows = Vec::new();
    let mut report = Map::new();
    for (key, about) in KEYS {
        let mut entry = describe(&app.layers, key)?;
        let style = if app.layers.origin(key) == Origin::Default { DIM } else { PLAIN };
        rows.push(vec![
            key.to_string(),
            truncate_to_width(&plain(&entry["value"]), VALUE_COLUMNS),
            paint(style, plain(&entry["origin"])),
            // The description is wrapped into this last cell below.
            String::new(),
        ]);
        entry["about"] = json!(about);
        report.insert(key.to_string(), entry);
    }
    let mut text = String::new();
    for (row, (_, about)) in table(rows).lines().zip(KEYS) {
        text += &wrap_indented(row, "", DIM, about);
    }
    Ok(Output::new(text, report))
}

pub fn get(app: &App, key: &str) -> Result<Output> {
    let mut entry = describe(&app.layers, key)?;
    entry[key] = entry["value"].clone();
    Ok(Output::new(plain(&entry["value"]), entry))
}

pub fn change(app: &App, key: &str, value: &str) -> Result<Output> {
    change_in(app, false, key, value)
}

pub fn change_in(app: &App, is_for_project: bool, key: &str, value: &str) -> Result<Output> {
    let machine = app.machine;
    let mut wanted = app.settings().clone();
    wanted.set(key, value)?;
    if is_for_project && !project::KEYS.contains(&key) {
        fail!(
            "a project may set only {}, as its file comes with a clone",
            project::KEYS.join(", ")
        );
    }
    let persona = match key {
        "persona" => Some(Persona::load(&machine.store, &wanted.persona, wanted.language)?),
        _ => None,
    };
    // A persona's name is saved as the persona spells it, not as it was typed.
    let value = persona.as_ref().map_or(value, |persona| &persona.name);
    wanted.set(key, value)?;
    let (origin, path) = if is_for_project {
        (RuleOrigin::Project, app.project.join(PROJECT_FILE))
    } else {
        (RuleOrigin::User, machine.store.config())
    };
    if files::is_read_only(&path) {
        let value = wanted.get(key)?;
        fail!("{} is read-only: set {key} = {value} where it is managed", path.display());
    }
    edit_file(app, origin, &path, |old| file::with_setting(&path, old, key, value))?;

    let value = wanted.get(key)?;
    let mut text = match key {
        "enabled" => format!("inner-os is {}.\n", if wanted.enabled { "on" } else { "off" }),
        _ if is_for_project => {
            format!("{key} is now {} in {}.\n", plain(&value), machine.show(&path))
        }
        _ => format!("{key} is now {}.\n", plain(&value)),
    };
    if let Some(persona) = persona
        && persona.path.is_some()
    {
        text += &format!("{}\n", persona.cost());
        if is_for_project {
            text += "It is a persona of your own, so whoever lacks it gets the default.\n";
        }
    }
    text += &caveats(app, key, &value)?;

    let mut updated = Vec::new();
    let mut errors = Vec::new();
    for result in install::refresh_static_copies(machine) {
        match result {
            Ok(change) => {
                text += &format!("Updated {}\n", machine.show(&change.path));
                updated.push(paths::text(&change.path));
            }
            Err(error) => errors.push(format!("A static copy was not updated: {error}")),
        }
    }
    for error in &errors {
        text += &wrap_indented("", "", WARN, error);
    }
    let report = json!({
        key: value,
        "key": key,
        "value": value,
        "updated": updated,
        "errors": errors,
    });
    Ok(Output { code: (!errors.is_empty()).into(), ..Output::new(text, report) })
}

/// Changes the user's, the project's or a session's file, which need not be there yet.
pub(super) fn edit_file(
    app: &App,
    origin: RuleOrigin,
    path: &Path,
    change: impl Fn(&str) -> Result<String>,
) -> Result<()> {
    let _lock = app.machine.store.lock_for_edits()?;
    if origin == RuleOrigin::Project
        && path.is_symlink()
        && !files::follow_links(path).starts_with(path.parent().unwrap_or(path))
    {
        fail!("{} is a link to a file outside the project", path.display());
    }
    if files::is_read_only(path) {
        fail!("{} is read-only: make the change where it is managed", path.display());
    }
    let (fresh, mode) = match origin {
        RuleOrigin::Project => (String::new(), 0o644),
        RuleOrigin::Session => (SESSION_RULES_HEADER.into(), 0o600),
        _ => (file::new_text(), 0o600),
    };
    let text = change(&files::read_settings(path, file::MAX_BYTES)?.unwrap_or(fresh))?;
    if text.len() > file::MAX_BYTES {
        fail!("{} would be over {} bytes, and could not be read", path.display(), file::MAX_BYTES);
    }
    files::write_atomic(path, &text, mode)
}

/// What keeps a saved value from taking effect.
fn caveats(app: &App, key: &str, saved: &Value) -> Result<String> {
    let mut text = String::new();
    let layers = Layers::load(app.machine, Some(&app.project));
    let in_effect = layers.settings.get(key)?;
    if in_effect != *saved {
        let origin = plain(&json!(layers.origin(key)));
        let line = format!("Here the {origin} overrides it with {}.", plain(&in_effect));
        text += &wrap_indented("", "", WARN, &line);
    }
    if key == "leak_guard" && saved == "block" {
        text += &gate_advice(app);
    }
    Ok(text)
}

/// What the user must still do before a new rule or guard can stop a call.
pub(super) fn gate_advice(app: &App) -> String {
    let advice = match registration::hosts_without_gate(app.machine) {
        Ok(hosts) if hosts.is_empty() => return String::new(),
        Ok(hosts) => format!(
            "Run `inner-os doctor --fix`: stopping a call takes one more hook in {}.",
            Vec::from_iter(hosts).join(", ")
        ),
        Err(error) => format!("Run `inner-os doctor`: the hooks could not be checked: {error}"),
    };
    wrap_indented("", "", WARN, &advice)
}
