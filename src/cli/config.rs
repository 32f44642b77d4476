//! `config`, and the one way in which any command changes a setting.

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{App, Output};
use crate::app::install;
use crate::app::report::terminal::{
    DIM, PLAIN, WARN, paint, table, truncate_to_width, wrap_indented,
};
use crate::config::settings::{self, KEYS, Layers, Origin};
use crate::config::voice::persona::Persona;
use crate::util::error::Result;
use crate::util::{files, paths};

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
    },
}

impl Config {
    pub fn run(self, app: &App) -> Result<Output> {
        match self.action.unwrap_or(Action::List) {
            Action::List => list(app),
            Action::Get { key } => get(app, &as_key(&key)),
            Action::Set { key, value } => change(app, &as_key(&key), &value),
        }
    }
}

/// `Leak-Guard` is `leak_guard`.
fn as_key(typed: &str) -> String {
    typed.to_lowercase().replace('-', "_")
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn describe(layers: &Layers, key: &str) -> Result<Value> {
    Ok(json!({"key": key, "value": layers.settings.get(key)?, "origin": layers.origin(key)}))
}

fn list(app: &App) -> Result<Output> {
    let (mut rows, mut report) = (Vec::new(), serde_json::Map::new());
    for (key, about) in KEYS {
        let mut entry = describe(&app.layers, key)?;
        let style = if app.layers.origin(key) == Origin::Default { DIM } else { PLAIN };
        rows.push(vec![
            key.to_string(),
            truncate_to_width(&plain(&entry["value"]), 20),
            paint(style, plain(&entry["origin"])),
            String::new(),
        ]);
        entry["about"] = json!(about);
        report.insert(key.to_string(), entry);
    }
    let text: String = table(rows)
        .lines()
        .zip(KEYS)
        .map(|(row, (_, about))| wrap_indented(row, "", DIM, about))
        .collect();
    Ok(Output::new(text, report))
}

pub fn get(app: &App, key: &str) -> Result<Output> {
    let mut entry = describe(&app.layers, key)?;
    entry[key] = entry["value"].clone();
    Ok(Output::new(plain(&entry["value"]), entry))
}

pub fn change(app: &App, key: &str, value: &str) -> Result<Output> {
    let (machine, path) = (app.machine, app.machine.store.config());
    let mut wanted = app.settings().clone();
    wanted.set(key, value)?;
    let persona = match key {
        "persona" => Some(Persona::load(&machine.store, &wanted.persona, wanted.language)?),
        _ => None,
    };
    let value = persona.as_ref().map_or(value, |persona| &persona.name);
    wanted.set(key, value)?;
    let lock = machine.store.lock_for_edits()?;
    let text = settings::file::with_setting(
        &path,
        files::read_exact(&path, 64 * 1024)?.as_deref(),
        key,
        value,
    )?;
    if files::is_read_only(&path) {
        crate::util::error::fail!(
            "{} is read-only: set {key} = {} where it is managed",
            path.display(),
            wanted.get(key)?
        );
    }
    files::write_private(&path, &text)?;
    drop(lock);

    let value = wanted.get(key)?;
    let mut text = match key {
        "enabled" => format!("inner-os is {}.\n", if wanted.enabled { "on" } else { "off" }),
        _ => format!("{key} is now {}.\n", plain(&value)),
    };
    if let Some(persona) = persona.filter(|persona| persona.path.is_some()) {
        text += &format!("{}\n", persona.cost());
    }
    let now = Layers::load(machine, Some(&app.project));
    if now.settings.get(key)? != value {
        text += &wrap_indented(
            "",
            "",
            WARN,
            &format!(
                "Here the {} overrides it with {}.",
                plain(&json!(now.origin(key))),
                plain(&now.settings.get(key)?)
            ),
        );
    }
    if key == "leak_guard" && value == "block" {
        text += "Run `inner-os install` again: most hosts need one more hook for this.\n";
    }
    let (mut rendered, mut errors) = (Vec::new(), Vec::new());
    for result in install::refresh_static_copies(machine) {
        match result {
            Ok(change) => rendered.push(change.path),
            Err(error) => errors.push(format!("A static copy was not updated: {error}")),
        }
    }
    text.extend(rendered.iter().map(|path| format!("Updated {}\n", machine.show(path))));
    text.extend(errors.iter().map(|error| wrap_indented("", "", WARN, error)));
    let report = json!({key: value, "key": key, "value": value, "updated": rendered.iter().map(|path| paths::text(path)).collect::<Vec<_>>(), "errors": errors});
    Ok(Output { failed: !errors.is_empty(), ..Output::new(text, report) })
}
