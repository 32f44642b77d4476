//! `plugin`

mod trial;

use clap::{Args, Subcommand};
use include_dir::{Dir, include_dir};
use serde_json::json;

use super::config::gate_advice;
use super::help::one_of;
use super::{App, Output};
use crate::app::report::terminal::{BAD, BOLD, DIM, PLAIN, paint, wrap_indented};
use crate::config::settings::{NAME_RULE, is_name};
use crate::plugins::event::PluginEvent;
use crate::plugins::{self, manifest};
use crate::store::owned;
use crate::util::error::{Error, Result, fail};
use crate::util::files;
use crate::util::text::label;

static SKELETON: Dir = include_dir!("$CARGO_MANIFEST_DIR/samples/plugin");
/// The skeleton has a script for each kind of system.
const SCRIPT: &str = if cfg!(windows) { "run.cmd" } else { "run.sh" };
const OTHER_SYSTEMS_SCRIPT: &str = if cfg!(windows) { "run.sh" } else { "run.cmd" };
static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/hooks/plugins");

/// Write a hook once, for every host
#[derive(Args)]
#[command(after_help = "Examples:\n  inner-os plugin new mine\n  \
    inner-os plugin new --from format-changed\n  \
    inner-os plugin test mine --event pre-tool --command 'rm -rf build'")]
pub struct Plugin {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// The installed plugins
    List,
    /// Start a plugin of your own, or install an example
    New {
        /// [default: the example's name]
        #[arg(required_unless_present = "from")]
        name: Option<String>,
        /// ask-before-destroying, format-changed, keep-going or notify-stuck
        #[arg(long, value_name = "EXAMPLE")]
        from: Option<String>,
    },
    /// Run a plugin on a sample of each of its events
    Test {
        name: String,
        /// Only this event
        #[arg(long, value_parser = one_of(PluginEvent::ALL), ignore_case = true)]
        event: Option<PluginEvent>,
        /// The command in the sample tool call
        #[arg(long)]
        command: Option<String>,
    },
}

impl Plugin {
    pub fn run(self, app: &App) -> Result<Output> {
        match self.action.unwrap_or(Action::List) {
            Action::List => Ok(list(app)),
            Action::New { name, from } => new(app, name.as_deref(), from.as_deref()),
            Action::Test { name, event, command } => {
                trial::run(app, &name, &find(app, &name)?, event, command.as_deref())
            }
        }
    }
}

fn list(app: &App) -> Output {
    let mut text = String::new();
    let mut report = Vec::new();
    for (name, loaded) in plugins::installed(&app.machine.store) {
        text += &format!("{}\n", paint(BOLD, &name));
        let mut entry = match loaded {
            Ok(plugin) => {
                let events: Vec<_> = plugin.events.iter().map(|event| event.name()).collect();
                text += &wrap_indented("  ", "", PLAIN, &plugin.description);
                text += &wrap_indented("  ", "", DIM, &events.join(", "));
                json!(plugin)
            }
            Err(error) => {
                text += &wrap_indented("  ", "", BAD, &error.to_string());
                json!({"error": error.to_string()})
            }
        };
        entry["name"] = name.into();
        report.push(entry);
    }
    if report.is_empty() {
        text += "No plugins. `inner-os plugin new NAME` starts one.";
    }
    Output::new(text, report)
}

fn new(app: &App, name: Option<&str>, from: Option<&str>) -> Result<Output> {
    let store = &app.machine.store;
    let source = from.map_or(Ok(&SKELETON), example)?;
    let name = name.or(source.path().to_str()).unwrap_or_default();
    if !is_name(name) {
        fail!("'{}' cannot name a plugin: use {NAME_RULE}", label(name));
    }
    let folder = store.plugins().join(name);
    let _lock = store.lock_for_edits()?;
    if folder.exists() {
        fail!("{} exists already", folder.display());
    }
    let mut contents: Vec<_> = source
        .files()
        .map(|file| (folder.join(file.path().file_name().unwrap_or_default()), file))
        .collect();
    contents.retain(|(path, _)| !path.ends_with(OTHER_SYSTEMS_SCRIPT));
    // The manifest comes last, so that no hook finds half a plugin.
    contents.sort_by_key(|(path, _)| path.ends_with(manifest::FILE));
    for (path, file) in &contents {
        let mode = if path.ends_with(manifest::FILE) { 0o600 } else { 0o700 };
        let text = file.contents_utf8().unwrap_or_default().replace(OTHER_SYSTEMS_SCRIPT, SCRIPT);
        owned::claim_text(store, path, &text)?;
        files::write_atomic(path, &text, mode)?;
    }
    let mut text = format!(
        "Wrote {}\nTry it with: inner-os plugin test {}\n",
        app.machine.show(&folder),
        shlex::try_quote(name).unwrap_or_default()
    );
    if manifest::Plugin::load(&folder)?.is_a_guard() {
        text += &gate_advice(app);
    }
    Ok(Output::new(text, json!({"name": name, "path": folder.to_string_lossy()})))
}

fn example(name: &str) -> Result<&'static Dir<'static>> {
    let names = EXAMPLES.dirs().filter_map(|example| example.path().to_str());
    let found =
        EXAMPLES.dirs().find(|example| example.path().as_os_str().eq_ignore_ascii_case(name));
    found.ok_or_else(|| Error::unknown("example", name, names))
}

/// The plugin with exactly this name, or else one whose name differs only in case.
fn find(app: &App, name: &str) -> Result<manifest::Plugin> {
    let mut installed = plugins::installed(&app.machine.store);
    let names: Vec<_> = installed.iter().map(|(known, _)| known.as_str()).collect();
    let exact = names.iter().position(|known| *known == name);
    let ignoring_case = names.iter().position(|known| known.eq_ignore_ascii_case(name));
    let Some(index) = exact.or(ignoring_case) else {
        return Err(Error::unknown("plugin", name, names));
    };
    let (_, plugin) = installed.swap_remove(index);
    plugin
}
