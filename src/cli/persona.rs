//! `persona`

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::json;

use super::{App, Output, config};
use crate::app::report::terminal::{
    BAD, BOLD, DIM, PLAIN, paint, table, truncate_to_width, wrap_indented,
};
use crate::config::settings::NAME_RULE;
use crate::config::voice::assets::{Asset, MAX_PERSONA_BYTES};
use crate::config::voice::persona::{self, DEFAULT};
use crate::edit::disk::Disk;
use crate::store::owned;
use crate::util::error::{Error, Result, fail};
use crate::util::{files, paths};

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
    Use { name: String },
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
        matches!(self.action, Some(Action::New { .. } | Action::Add { .. } | Action::Remove { .. }))
    }

    pub fn run(self, app: &App) -> Result<Output> {
        match self.action.unwrap_or(Action::List) {
            Action::List => Ok(list(app)),
            Action::Use { name } => config::change(app, "persona", &name),
            Action::Show { name } => show(app, name.as_ref().unwrap_or(&app.settings().persona)),
            Action::Reset => config::change(app, "persona", DEFAULT),
            Action::New { name } => save(
                app,
                &name,
                &include_str!("../../samples/persona.md").replace("NAME", &json!(name).to_string()),
            ),
            Action::Add { file } => add(app, &app.machine.cwd.join(file)),
            Action::Remove { name } => remove(app, &name),
        }
    }
}

fn load(app: &App, name: &str) -> Result<persona::Persona> {
    persona::Persona::load(&app.machine.store, name, app.settings().language)
}

fn list(app: &App) -> Output {
    let (mut rows, mut notes, mut report) = (Vec::new(), Vec::new(), Vec::new());
    let in_use = &app.settings().persona;
    let in_use = load(app, in_use).map_or(in_use.clone(), |persona| persona.name);
    for name in persona::names(&app.machine.store) {
        let (active, loaded) = (name == in_use, load(app, &name));
        let (title, style) = loaded.as_ref().map_or((String::new(), BAD), |it| {
            (truncate_to_width(&it.display_name, 20), it.color.on_default())
        });
        rows.push(vec![
            format!("{} {}", if active { "*" } else { " " }, paint(style, &name)),
            title,
            String::new(),
        ]);
        notes.push(
            loaded
                .as_ref()
                .map_or_else(|error| (BAD, error.to_string()), |it| (DIM, it.description.clone())),
        );
        let mut entry = loaded
            .map_or_else(|error| json!({"name": name, "error": error.to_string()}), |it| json!(it));
        entry["active"] = json!(active);
        report.push(entry);
    }
    Output::new(
        table(rows)
            .lines()
            .zip(notes)
            .map(|(row, (style, note))| wrap_indented(row, "", style, &note))
            .collect::<String>(),
        report,
    )
}

fn show(app: &App, name: &str) -> Result<Output> {
    let persona = load(app, name)?;
    let origin = persona.path.as_ref().map_or("built in".into(), |path| app.machine.show(path));
    let heading = format!(
        "{} {}\n",
        paint(BOLD, &persona.display_name),
        paint(DIM, format!("({}, {origin})", persona.name))
    );
    let text = heading
        + &wrap_indented("", "", PLAIN, &persona.text)
        + &wrap_indented("", "", DIM, &persona.cost());
    Ok(Output::new(text, persona))
}

fn add(app: &App, file: &Path) -> Result<Output> {
    let text = files::read_text(file, MAX_PERSONA_BYTES)?
        .ok_or_else(|| Error::in_file(file, "there is no such file"))?;
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    persona::Persona::parse(&name, &Asset { text: text.clone().into(), path: Some(file.into()) })?;
    save(app, &name, &text)
}

fn save(app: &App, name: &str, text: &str) -> Result<Output> {
    let store = &app.machine.store;
    if !persona::is_persona_name(name.strip_suffix(".zh").unwrap_or(name)) {
        fail!("'{}' cannot name a persona: use {NAME_RULE}", crate::util::text::label(name));
    }
    let _lock = store.lock_for_edits()?;
    if let Some(existing) =
        own_files(app, name).first().filter(|path| path.file_stem().is_some_and(|it| it == name))
    {
        fail!("{} exists already: edit it, or remove it first", existing.display());
    }
    let path = store.personas().join(format!("{name}.md"));
    let persona =
        persona::Persona::parse(name, &Asset { text: text.to_owned().into(), path: None })?;
    owned::claim(store, std::slice::from_ref(&path))?;
    files::write_private(&path, text)?;
    let text = format!(
        "Wrote {}\n{}\nSwitch to it with: inner-os persona use {}",
        app.machine.show(&path),
        persona.cost(),
        shlex::try_quote(name).unwrap_or_default()
    );
    Ok(Output::new(
        text,
        json!({"name": name, "path": paths::text(&path), "bytes": persona.text.len()}),
    ))
}

fn own_files(app: &App, name: &str) -> Vec<PathBuf> {
    let folder = app.machine.store.personas();
    let candidates = ["md", "zh.md"].map(|ending| {
        [folder.clone(), folder.join("custom")].map(|it| it.join(format!("{name}.{ending}")))
    });
    candidates
        .concat()
        .into_iter()
        .filter(|path| crate::config::settings::is_name(name) && path.exists())
        .collect()
}

fn remove(app: &App, name: &str) -> Result<Output> {
    let name = &load(app, name).map_or(name.into(), |persona| persona.name);
    let (store, paths) = (&app.machine.store, own_files(app, name));
    if paths.is_empty() {
        load(app, name)?;
        fail!("'{name}' is built in, and cannot be removed");
    }
    let mut disk = Disk::new(store, false);
    paths.iter().for_each(|path| disk.retire(path));
    let lock = store.lock_for_edits()?;
    disk.settle(paths.len(), false)?;
    owned::release(store, &paths)?;
    drop(lock);
    let mut text = format!("Moved {name} to {}\n", app.machine.show(&store.backups()));
    if crate::config::settings::Layers::from_files(app.machine, None).settings.persona == *name {
        // A built-in of the same name may take over.
        text +=
            &config::change(app, "persona", if load(app, name).is_ok() { name } else { DEFAULT })?
                .text;
    }
    let removed: Vec<_> = paths.iter().map(|path| paths::text(path)).collect();
    Ok(Output::new(text, json!({"removed": removed})))
}
