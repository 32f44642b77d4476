//! `install`

use clap::Args;
use serde_json::json;

use super::changes::{Entry, report};
use super::targets::Targets;
use super::{App, Output};
use crate::app::install::{self, HostProgram};
use crate::app::report::terminal::{PLAIN, wrap_indented};
use crate::config::machine::Machine;
use crate::config::settings::{self, Frequency, Layers, Origin, Settings};
use crate::config::voice::persona::{self, Persona};
use crate::edit::disk::Change;
use crate::edit::editor::Editor;
use crate::edit::legacy;
use crate::edit::records::Mode;
use crate::hosts::target::{InstallTarget, this_binary};
use crate::hosts::{self, Host};
use crate::model::problem::Problem;
use crate::util::error::Result;
use crate::util::files;

/// Register with the hosts
#[derive(Args)]
#[command(
    after_help = "Examples:\n  inner-os install --all --dry-run\n  inner-os install --platform NAME --static --project"
)]
pub struct Install {
    #[command(flatten)]
    targets: Targets,
    /// Also set how often the model hears from us
    #[arg(long, value_name = "LEVEL", ignore_case = true)]
    frequency: Option<Frequency>,
}

impl Install {
    pub fn run(self, app: &App) -> Result<Output> {
        let (machine, targets) = (app.machine, &self.targets);
        if targets.project && app.project == machine.real_home() {
            crate::util::error::fail!(
                "--project is for a repository, and this is your home folder"
            );
        }
        let (chosen, skipped): (Vec<&'static Host>, Vec<_>) = hosts::ALL.iter().partition(|host| {
            targets.names(**host) || targets.is_all() && install::is_found(machine, **host)
        });
        // A host may write in its folder when it runs, so a dry run asks none for its version.
        let asks_version = !targets.rules && !targets.dry_run;
        let programs = install::for_each_host(&chosen, |host| {
            asks_version.then(|| HostProgram::find(machine, host))?
        });
        let (binary, project) =
            (this_binary(machine)?, targets.project.then(|| app.project.clone()));
        let mut editor = Editor::open(machine, targets.dry_run)?;
        let mut own = Entry { host: "inner-os", title: "Settings", ..Entry::default() };
        let mut settings = Layers::from_files(machine, project.as_deref()).settings;
        own.note(self.settle_settings(machine, &mut editor, &mut settings));
        let target = |host, project| {
            crate::app::install::target_for(machine, host, settings.clone(), project, &binary)
        };

        let modes = [
            Some(if targets.rules { Mode::Static } else { Mode::Hooks }),
            targets.statusline.then_some(Mode::Statusline),
        ];
        let mut entries: Vec<_> = chosen.iter().map(|host| Entry::at(*host)).collect();
        // Twice for a project's static copies: a host may turn out to read a block that a later one wrote.
        for _ in 0..=usize::from(targets.rules && targets.project) {
            for ((host, entry), program) in chosen.iter().zip(&mut entries).zip(&programs) {
                let host_version = program.as_ref().map(|program| program.version.clone());
                let target = InstallTarget { host_version, ..target(*host, project.clone()) };
                if let Some(problem) = program.as_ref().and_then(|program| program.too_old(*host)) {
                    entry.add_problem(problem);
                }
                for mode in modes.into_iter().flatten() {
                    install_at(entry, &mut editor, &target, mode, targets);
                }
            }
        }
        let is_clear = |host: &&'static Host| {
            entries.iter().any(|it| it.host == host.name && it.error.is_none())
                || !install::has_leftovers(&target(*host, None))
        };
        if crate::config::legacy::is_present(&machine.store)
            && !targets.project
            && hosts::ALL.iter().all(is_clear)
        {
            own.note(editor.transact(false, |editor| {
                legacy::retire_home(&machine.store, &mut editor.disk);
                Ok(0)
            }));
            own.advice.push(
                "Your persona, frequency and language came over from AI Inner OS. Its files are in the backups.".into(),
            );
        }
        drop(editor);
        if let Err(error) = Persona::load(&machine.store, &settings.persona, settings.language)
            && !targets.dry_run
        {
            let what = format!(
                "The persona '{}' does not load, so the default is used. {error}",
                settings.persona
            );
            own.add_problem(Problem::new(
                "persona",
                what,
                "correct that, or choose another with `inner-os persona use`",
            ));
            settings.persona = persona::DEFAULT.into();
        }
        if !targets.dry_run {
            install::refresh_static_copies(machine)
                .into_iter()
                .for_each(|result| own.note(result.map(|change| vec![change])));
        }
        let skipped: Vec<_> =
            skipped.iter().filter(|_| targets.is_all()).map(|host| host.name).collect();
        let closing = self.closing(&entries, &skipped, &settings);
        Ok(report(machine, own, entries, targets.dry_run, &closing, json!({"skipped": skipped})))
    }

    /// A first install takes its settings from AI Inner OS or the locale. Later ones change only what they are told to.
    fn settle_settings(
        &self,
        machine: &Machine,
        editor: &mut Editor,
        settings: &mut Settings,
    ) -> Result<Vec<Change>> {
        let (store, user) = (&machine.store, Layers::from_files(machine, None));
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"]
            .iter()
            .find_map(|name| machine.var(name))
            .unwrap_or_default();
        let language = ("language", if locale.starts_with("zh") { "zh" } else { "en" }.to_owned());
        let inherited = [language].into_iter().chain(legacy::settings(store));
        let unset = inherited.filter(|(key, value)| {
            user.origin(key) == Origin::Default && Settings::default().set(key, value).is_ok()
        });
        let wanted: Vec<_> =
            unset.chain(self.frequency.map(|level| ("frequency", level.name().into()))).collect();
        if !editor.disk.dry_run && store.is_dedicated() {
            // AI Inner OS may have left it readable to all. Any other folder's mode is the user's to choose.
            let _ = crate::util::os::set_mode(&store.root, 0o700);
        }
        editor.transact(false, |editor| {
            let path = store.config();
            let mut text = editor.disk.read(&path)?;
            // A managed file, or another program's, is left alone unless a change was asked for.
            let is_theirs = files::is_read_only(&path)
                || !store.is_dedicated() && settings::file::is_foreign(&path);
            for (key, value) in wanted.iter().filter(|_| self.frequency.is_some() || !is_theirs) {
                text = Some(settings::file::with_setting(&path, text.as_deref(), key, value)?);
                settings.set(key, value)?;
            }
            editor.disk.stage(&path, text).map(|()| 0)
        })
    }

    fn closing(&self, entries: &[Entry], skipped: &[&str], settings: &Settings) -> String {
        let skipped = (!skipped.is_empty())
            .then(|| format!("Skipped, not found here: {}.", skipped.join(", ")));
        let next = match entries {
            [] => {
                "No host was found. `inner-os demo` shows what you would get; --platform NAME installs for one anyway."
                    .into()
            }
            _ if self.targets.dry_run || entries.iter().all(|it| it.error.is_some()) => String::new(),
            _ if entries.iter().all(|it| it.error.is_some() || !it.problems.is_empty()) => {
                format!("Once that is done, new sessions will think aloud as '{}'.", settings.persona)
            }
            _ if !settings.enabled => "inner-os is off: `inner-os on` turns it on.".into(),
            _ => format!(
                "New sessions will think aloud as '{}'. `inner-os persona list` has the others.",
                settings.persona
            ),
        };
        skipped
            .into_iter()
            .chain([next])
            .filter(|line| !line.is_empty())
            .map(|line| wrap_indented("", "", PLAIN, &line))
            .collect()
    }
}

fn install_at(
    entry: &mut Entry,
    editor: &mut Editor,
    target: &InstallTarget,
    mode: Mode,
    targets: &Targets,
) {
    let done = install::install(editor, target, mode).map(|outcome| {
        let mut advice = outcome.advice;
        if outcome.unsupported && mode == Mode::Hooks {
            advice.push(
                "It has no hooks for a project. Install without --project, or add --static.".into(),
            );
        } else if outcome.unsupported && targets.names(target.host) {
            advice.push("It has no status line that we can set.".into());
        } else if mode == Mode::Hooks && !targets.dry_run {
            target
                .host
                .setup
                .diagnose(target)
                .into_iter()
                .for_each(|problem| entry.add_problem(problem));
        }
        advice.retain(|line| !entry.advice.contains(line));
        entry.advice.extend(advice);
        outcome.changes
    });
    entry.note(done);
}
