//! `persona`

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::json;

use super::{App, Output, config};
use crate::app::report::terminal::{
    BAD, BOLD, DIM, PLAIN, paint, table, truncate_to_width, wrap_indented,
};
use crate::config::layout::Store;
use crate::config::settings::{Layers, NAME_RULE, is_name};
use crate::config::voice::assets::{Asset, MAX_PERSONA_BYTES};
use crate::config::voice::persona::{self, DEFAULT};
use crate::edit::disk::Disk;
use crate::store::owned;
use crate::util::error::{Error, Result, fail};
use crate::util::text::label;
use crate::util::{files, paths};

const TEMPLATE: &str = include_str!("../../samples/persona.md");
const TITLE_COLUMNS: usize = 20;

/// List, choose and write personas
#[derive(Args)]
#[command(after_help = "Examples:\n  inner-os persona use reviewer\n  inner-os persona new pirate")]
pub struct Persona {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// All personas, with the one in use marked
    List,
    /// Switch to a persona, in running sessions too
    Use {
        name: String,
        /// For this project, in its .inner-os.toml
        #[arg(long)]
        project: bool,
    },
    /// A persona's text [default: the one in use]
    Show { name: Option<String> },
    /// Go back to the default persona
    Reset,
    /// Start a persona of your own
    New { name: String },
    /// Copy a Markdown file in as a persona, under the file's name
    Add { file: PathBuf },
    /// Move a persona of your own to the backups
    Remove { name: String },
}

impl Persona {
    pub fn touches_files(&self) -> bool {
        use Action::{Add, New, Remove, Use};
        matches!(
            self.action,
            Some(New { .. } | Add { .. } | Remove { .. } | Use { project: true, .. })
        )
    }

    pub fn run(self, app: &App) -> Result<Output> {
        match self.action.unwrap_or(Action::List) {
            Action::List => Ok(list(app)),
            Action::Use { name, project } => config::change_in(app, project, "persona", &name),
            Action::Show { name } => show(app, name.as_ref().unwrap_or(&app.settings().persona)),
            Action::Reset => config::change(app, "persona", DEFAULT),
            Action::New { name } => new(app, &name),
            Action::Add { file } => add(app, &app.machine.cwd.join(file)),
            Action::Remove { name } => remove(app, &name),
        }
    }
}

fn load(app: &App, name: &str) -> Result<persona::Persona> {
    persona::Persona::load(&app.machine.store, name, app.settings().language)
}

/// The name as the persona spells it, or as given if the persona does not load.
fn exact_name(app: &App, name: &str) -> String {
    match load(app, name) {
        Ok(persona) => persona.name,
        Err(_) => name.to_owned(),
    }
}

fn list(app: &App) -> Output {
    let in_use = exact_name(app, &app.settings().persona);
    let mut rows = Vec::new();
    let mut descriptions = Vec::new();
    let mut report = Vec::new();
    for name in persona::names(&app.machine.store) {
        let is_active = name == in_use;
        let mut entry = match load(app, &name) {
            Ok(persona) => {
                let painted_name = paint(persona.color.on_default(), &name);
                rows.push(row(is_active, &painted_name, &persona.display_name));
                descriptions.push((DIM, persona.description.clone()));
                json!(persona)
            }
            Err(error) => {
                rows.push(row(is_active, &paint(BAD, &name), ""));
                descriptions.push((BAD, error.to_string()));
                json!({"name": name, "error": error.to_string()})
            }
        };
        entry["active"] = json!(is_active);
        report.push(entry);
    }
    let mut text = String::new();
    for (line, (style, description)) in table(rows).lines().zip(descriptions) {
        text += &wrap_indented(line, "", style, &description);
    }
    Output::new(text, report)
}

/// The last cell is left empty for the description, which is wrapped into it later.
fn row(is_active: bool, name: &str, title: &str) -> Vec<String> {
    let mark = if is_active { "*" } else { " " };
    vec![format!("{mark} {name}"), truncate_to_width(title, TITLE_COLUMNS), String::new()]
}

fn show(app: &App, name: &str) -> Result<Output> {
    let persona = load(app, name)?;
    let origin = match &persona.path {
        Some(path) => app.machine.show(path),
        None => "built in".into(),
    };
    let details = paint(DIM, format!("({}, {origin})", persona.name));
    let mut text = format!("{} {details}\n", paint(BOLD, &persona.display_name));
    text += &wrap_indented("", "", PLAIN, &persona.text);
    text += &wrap_indented("", "", DIM, &persona.cost());
    Ok(Output::new(text, persona))
}

fn new(app: &App, name: &str) -> Result<Output> {
    let quoted_name = json!(name).to_string();
    save(app, name, &TEMPLATE.replace("NAME", &quoted_name), true)
}

fn add(app: &App, file: &Path) -> Result<Output> {
    let Some(text) = files::read_text(file, MAX_PERSONA_BYTES)? else {
        return Err(Error::in_file(file, "there is no such file"));
    };
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    // `save` parses the text too, but its error would not name the user's file.
    let asset = Asset { text: text.clone().into(), path: Some(file.into()) };
    persona::Persona::parse(&name, &asset)?;
    save(app, &name, &text, false)
}

fn save(app: &App, name: &str, text: &str, is_our_text: bool) -> Result<Output> {
    let store = &app.machine.store;
    if !persona::is_persona_name(name.strip_suffix(".zh").unwrap_or(name)) {
        fail!("'{}' cannot name a persona: use {NAME_RULE}", label(name));
    }
    let _lock = store.lock_for_edits()?;
    if let Some(existing) = user_files(app, name).first()
        && existing.file_stem().is_some_and(|stem| stem == name)
    {
        fail!("{} exists already: edit it, or remove it first", existing.display());
    }
    let path = store.personas().join(format!("{name}.md"));
    let asset = Asset { text: text.to_owned().into(), path: None };
    let persona = persona::Persona::parse(name, &asset)?;
    if is_our_text {
        owned::claim_text(store, &path, text)?;
    }
    files::write_private(&path, text)?;

    let message = format!(
        "Wrote {}\n{}\nSwitch to it with: inner-os persona use {}",
        app.machine.show(&path),
        persona.cost(),
        shlex::try_quote(name).unwrap_or_default()
    );
    let report = json!({"name": name, "path": paths::text(&path), "bytes": persona.text.len()});
    Ok(Output::new(message, report))
}

/// The files that the user has for this persona, with the Chinese ones last.
fn user_files(app: &App, name: &str) -> Vec<PathBuf> {
    if !is_name(name) {
        return Vec::new();
    }
    let folder = app.machine.store.personas();
    let mut candidates = Vec::new();
    for extension in ["md", "zh.md"] {
        let file_name = format!("{name}.{extension}");
        candidates.push(folder.join(&file_name));
        candidates.push(folder.join("custom").join(&file_name));
    }
    candidates.retain(|path| path.exists());
    candidates
}

fn remove(app: &App, name: &str) -> Result<Output> {
    let store = &app.machine.store;
    let name = exact_name(app, name);
    let files = user_files(app, &name);
    if files.is_empty() {
        // An unknown name gets the error from loading it.
        load(app, &name)?;
        fail!("'{name}' is built in, and cannot be removed");
    }
    move_to_backups(store, &files)?;

    let mut text = format!("Moved {name} to {}\n", app.machine.show(&store.backups()));
    if Layers::from_files(app.machine, None).settings.persona == name {
        // A built-in of the same name may take over.
        let successor = if load(app, &name).is_ok() { &name } else { DEFAULT };
        text += &config::change(app, "persona", successor)?.text;
    }
    let removed: Vec<_> = files.iter().map(|path| paths::text(path)).collect();
    Ok(Output::new(text, json!({"removed": removed})))
}

fn move_to_backups(store: &Store, files: &[PathBuf]) -> Result<()> {
    let mut disk = Disk::new(store, false);
    for file in files {
        disk.retire(file);
    }
    let _lock = store.lock_for_edits()?;
    disk.settle(files.len(), false)
}
