//! `install`

use clap::Args;
use serde_json::json;

use super::{App, Output};
use crate::error::Result;
use crate::hosts::{self, Host};
use crate::install::disk::{Action, Change};
use crate::install::engine::Engine;
use crate::install::records::Mode;
use crate::install::site::{Site, this_binary};
use crate::install::{self, legacy};
use crate::machine::Machine;
use crate::report::terminal::{BAD, BOLD, DIM, GOOD, PLAIN, WARN, hang, paint};
use crate::settings::{self, Frequency, Layers, Origin, Settings};

#[derive(Args)]
pub struct Targets {
    /// Every host found on this machine (the default)
    #[arg(long)]
    all: bool,
    /// This host, found or not; may be repeated
    #[arg(long, visible_alias = "host", value_name = "NAME", num_args = 1.., value_delimiter = ',', value_parser = super::help::host_names())]
    pub platform: Vec<String>,
    /// In this repository, for the whole team, instead of for you
    #[arg(long)]
    pub project: bool,
    /// A static copy of the voice, for where hooks cannot run
    #[arg(long = "static")]
    pub rules: bool,
    /// The status line, where its slot is free
    #[arg(long)]
    pub statusline: bool,
    /// Print a diff and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl Targets {
    pub fn names(&self, host: &dyn Host) -> bool {
        self.platform.iter().any(|name| name == host.about().name)
    }

    pub fn is_all(&self) -> bool {
        self.all || self.platform.is_empty()
    }
}

/// Register with the hosts
#[derive(Args)]
#[command(
    after_help = "Examples:\n  inner-os install --all --dry-run\n  inner-os install --platform NAME --static --project"
)]
pub struct Install {
    #[command(flatten)]
    targets: Targets,
    /// Also set how often the model hears from us
    #[arg(long, value_name = "LEVEL")]
    frequency: Option<Frequency>,
}

/// What happened at one host.
#[derive(Default, serde::Serialize)]
pub struct Entry {
    pub host: &'static str,
    #[serde(skip)]
    pub title: &'static str,
    pub changes: Vec<Change>,
    pub advice: Vec<String>,
    pub error: Option<String>,
}

impl Install {
    pub fn run(self, app: &App) -> Result<Output> {
        let (machine, targets) = (app.machine, &self.targets);
        if targets.project && app.project == crate::os::real_path(&machine.home) {
            crate::fail!("--project is for a repository, and this is your home folder");
        }
        let (chosen, skipped): (Vec<&'static dyn Host>, Vec<_>) = hosts::ALL
            .iter()
            .partition(|host| targets.names(**host) || targets.is_all() && install::is_found(machine, **host));
        let (binary, project) = (this_binary(machine)?, targets.project.then(|| app.project.clone()));
        let mut engine = Engine::open(&machine.store, targets.dry_run)?;
        let mut own = Entry { host: "inner-os", title: "Settings", ..Entry::default() };
        let mut settings = Layers::from_files(machine, project.as_deref()).settings;
        own.note(self.settle_settings(machine, &mut engine, &mut settings));
        let site = |host, project| Site::new(machine, host, settings.clone(), project, &binary);

        let modes = [
            Some(if targets.rules { Mode::Static } else { Mode::Hooks }),
            targets.statusline.then_some(Mode::Statusline),
        ];
        let mut entries: Vec<_> = chosen.iter().map(|host| Entry::at(*host)).collect();
        // Twice for a project's static copies: a host may turn out to read a block that a later one wrote.
        for _ in 0..=usize::from(targets.rules && targets.project) {
            for (host, entry) in chosen.iter().zip(&mut entries) {
                modes
                    .into_iter()
                    .flatten()
                    .for_each(|mode| entry.install(&mut engine, &site(*host, project.clone()), mode, targets));
            }
        }
        let is_clear = |host: &&'static dyn Host| {
            entries.iter().any(|it| it.host == host.about().name && it.error.is_none())
                || !install::has_leftovers(&site(*host, None))
        };
        if legacy::is_present(&machine.store) && !targets.project && hosts::ALL.iter().all(is_clear) {
            own.note(engine.transact(false, |engine| {
                legacy::retire_home(&machine.store, &mut engine.disk);
                Ok(0)
            }));
            own.advice.push(
                "Your persona, frequency and language came over from AI Inner OS. Its files are in the backups.".into(),
            );
        }
        drop(engine);
        if !targets.dry_run {
            install::refresh_static_copies(machine)
                .into_iter()
                .for_each(|result| own.note(result.map(|change| vec![change])));
        }
        let skipped: Vec<_> = skipped.iter().filter(|_| targets.is_all()).map(|host| host.about().name).collect();
        let closing = self.closing(&entries, &skipped, &settings);
        Ok(report(machine, own, entries, targets.dry_run, &closing, json!({"skipped": skipped})))
    }

    /// A first install takes its settings from AI Inner OS or the locale. Later ones change only what they are told to.
    fn settle_settings(&self, machine: &Machine, engine: &mut Engine, settings: &mut Settings) -> Result<Vec<Change>> {
        let (store, user) = (&machine.store, Layers::from_files(machine, None));
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].iter().find_map(|name| machine.var(name)).unwrap_or_default();
        let language = ("language", if locale.starts_with("zh") { "zh" } else { "en" }.to_owned());
        let inherited = [language].into_iter().chain(legacy::settings(store));
        let unset = inherited
            .filter(|(key, value)| user.origin(key) == Origin::Default && Settings::default().set(key, value).is_ok());
        let wanted: Vec<_> = unset.chain(self.frequency.map(|level| ("frequency", level.name().into()))).collect();
        if !engine.disk.dry_run {
            // AI Inner OS, or the user, may have made the folder readable to all.
            let _ = crate::os::set_mode(&store.root, 0o700);
        }
        engine.transact(false, |engine| {
            let path = store.config();
            let mut text = engine.disk.read(&path)?;
            // A managed file is left alone unless a change was asked for.
            for (key, value) in
                wanted.iter().filter(|_| self.frequency.is_some() || !install::engine::is_read_only(&path))
            {
                text = Some(settings::file::with_setting(&path, text.as_deref(), key, value)?);
                settings.set(key, value)?;
            }
            engine.disk.stage(&path, text).map(|()| 0)
        })
    }

    fn closing(&self, entries: &[Entry], skipped: &[&str], settings: &Settings) -> String {
        let skipped = (!skipped.is_empty()).then(|| format!("Skipped, not found here: {}.", skipped.join(", ")));
        let next = match entries {
            [] => {
                "No host was found. `inner-os demo` shows what you would get; --platform NAME installs for one anyway."
                    .into()
            }
            _ if self.targets.dry_run || entries.iter().all(|it| it.error.is_some()) => String::new(),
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
            .map(|line| hang("", "", PLAIN, &line))
            .collect()
    }
}

impl Entry {
    pub fn at(host: &dyn Host) -> Self {
        Self { host: host.about().name, title: host.about().title, ..Self::default() }
    }

    pub fn note(&mut self, result: Result<Vec<Change>>) {
        match result {
            Ok(changes) => self.changes.extend(changes),
            Err(error) => self.error = Some(error.to_string()),
        }
    }

    fn install(&mut self, engine: &mut Engine, site: &Site, mode: Mode, targets: &Targets) {
        let done = install::install(engine, site, mode).map(|outcome| {
            let mut advice = outcome.advice;
            if outcome.unsupported && mode == Mode::Hooks {
                advice.push("It has no hooks for a project. Install without --project, or add --static.".into());
            } else if outcome.unsupported && targets.names(site.host) {
                advice.push("It has no status line that we can set.".into());
            } else if mode == Mode::Hooks && !targets.dry_run {
                advice.extend(
                    site.host.diagnose(site).iter().map(|problem| format!("{}: {}.", problem.what, problem.cure)),
                );
            }
            advice.retain(|line| !self.advice.contains(line));
            self.advice.extend(advice);
            outcome.changes
        });
        self.note(done);
    }

    fn draw(&self, machine: &Machine, dry_run: bool) -> String {
        let (sign, style) = if self.error.is_some() { ("✗", BAD) } else { ("✓", GOOD) };
        let idle = if self.changes.is_empty() && self.error.is_none() { ": nothing to change" } else { "" };
        let mut text = format!("{} {}{idle}\n", paint(style, sign), paint(BOLD, self.title));
        for change in &self.changes {
            let verb = match (change.action, dry_run) {
                (Action::Retire, true) => "would move to the backups",
                (Action::Retire, false) => "moved to the backups",
                (_, true) => {
                    text += &change.diff();
                    continue;
                }
                (Action::Create, _) => "wrote",
                (Action::Edit, _) => "edited",
                (Action::Remove, _) => "removed",
            };
            text += &format!("  {} {}\n", paint(DIM, verb), machine.show(&change.path));
        }
        text.extend(self.error.iter().flat_map(|error| error.lines()).map(|line| format!("  {}\n", paint(BAD, line))));
        text + &self.advice.iter().map(|advice| hang("  → ", "", WARN, advice)).collect::<String>()
    }
}

pub fn report(
    machine: &Machine,
    own: Entry,
    hosts: Vec<Entry>,
    dry_run: bool,
    closing: &str,
    mut report: serde_json::Value,
) -> Output {
    let has_news = !own.changes.is_empty() || own.error.is_some();
    let entries: Vec<_> = hosts.iter().chain(has_news.then_some(&own)).collect();
    let text: String = entries.iter().map(|entry| entry.draw(machine, dry_run)).collect();
    let failed = entries.iter().any(|entry| entry.error.is_some());
    if dry_run {
        report["diff"] = entries.iter().flat_map(|entry| &entry.changes).map(Change::diff).collect::<String>().into();
    }
    (report["dry_run"], report["hosts"], report["settings"]) = (json!(dry_run), json!(hosts), json!(own));
    Output { failed, ..Output::new(text + closing + if dry_run { "Nothing was written.\n" } else { "" }, report) }
}
