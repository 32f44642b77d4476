//! Plays a host's own transcript through the engine, for the records that a journal would have had.

mod family;
mod merge;

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

pub use family::Family;

use crate::config::machine::Machine;
use crate::config::rule_book::RuleBook;
use crate::config::settings::rules::RuleFile;
use crate::config::settings::{Layers, Settings};
use crate::config::voice::Voice;
use crate::engine::{Background, Config, Input, Session};
use crate::hosts::history::Entry;
use crate::model::event::Event;
use crate::model::record::Record;
use crate::model::route::Route;
use crate::store::reader::Journal;
use crate::util::error::{Error, IoContext, Result};

pub struct Replay<'a> {
    machine: &'a Machine,
    family: &'a Family,
    pub project: PathBuf,
    layers: Layers,
    names_calls: bool,
}

/// What an entry of the transcript led to.
pub struct Played<'a> {
    /// As in `Entry`.
    pub identity: Option<u64>,
    pub event: &'a Event,
    pub records: Vec<Record>,
    pub session: &'a Session,
}

impl<'a> Replay<'a> {
    pub fn new(machine: &'a Machine, family: &'a Family) -> Self {
        let project = family.project(machine);
        let is_here = project.is_absolute() && project.is_dir();
        let mut layers = Layers::load(machine, if is_here { Some(&project) } else { None });
        // The user asked for this report, and it is not stored, so the switches do not apply.
        layers.settings = Settings { enabled: true, journal: true, ..layers.settings };
        Self { machine, family, project, layers, names_calls: true }
    }

    /// The record of a call then has only its outcome.
    pub fn only_counting_calls(self) -> Self {
        Self { names_calls: false, ..self }
    }

    /// Today's rules were not in force then, so a session's own story leaves them out.
    pub fn without_rules(mut self) -> Self {
        let checks = self.layers.projects_rules.checks.clone();
        self.layers.projects_rules = RuleFile { checks, ..RuleFile::default() }.into();
        self.layers.users_rules = Arc::default();
        self
    }

    pub fn has_rules(&self) -> bool {
        !self.rules().is_empty()
    }

    /// The files of today say nothing of what a past call touched, so the disk is not asked.
    fn rules(&self) -> RuleBook {
        let Layers { users_rules, projects_rules, .. } = &self.layers;
        RuleBook::fixed(users_rules.clone(), projects_rules.clone(), &self.project)
    }

    /// Returns a warning for each file that was not read in full. `progress` counts bytes.
    pub fn play(&self, progress: &AtomicU64, mut take: impl FnMut(Played)) -> Result<Vec<Error>> {
        let (settings, rules) = (&self.layers.settings, &self.rules());
        let main = &self.family.main;
        let config = Config {
            settings,
            voice: &Voice::new(&self.machine.store, settings),
            host: main.host.name,
            abilities: main.host.abilities,
            project: &self.project,
            rules,
            is_unrecorded: false,
            names_calls: self.names_calls,
            home: &self.machine.home,
            own_folder: &self.machine.store.root,
            settings_fault: None,
            background: &Background::default,
            ask_the_tree: &|_, _, _| None,
        };
        let folder = main.header.folder.to_string_lossy();
        let mut session = Session::new(&main.header.id);
        merge::for_each_entry(self.family, progress, |entry| {
            let Entry { time, event, subagent, identity } = entry;
            // Reading an answer takes as long as several calls do.
            if matches!(event, Event::Answer(_)) && !session.heeds_answer() {
                return event;
            }
            let mut input =
                Input { time, subagent, folder: Some(folder.to_string()), ..Input::default() };
            // A rule is held against a call before it runs.
            if let Event::ToolFinished(tool) = &event
                && !rules.is_empty()
            {
                input.events.push(Event::ToolStarting(tool.clone()).into());
            }
            input.events.push(event.into());
            // The default route reaches no model, so nothing is said.
            let records = session.apply(&config, Route::default(), &input).records;
            let event = input.events.remove(input.events.len() - 1).event;
            take(Played { identity, event: &event, records, session: &session });
            event
        })
    }
}

/// The journal that a session would have had, and a warning for each file not read in full.
pub fn journal(machine: &Machine, family: &Family) -> Result<(Journal, Vec<Error>)> {
    let folder = std::env::temp_dir();
    let file = tempfile::tempfile_in(&folder).trying("write in", &folder)?;
    let mut out = BufWriter::new(&file);
    let mut written = Ok(0);
    let replay = Replay::new(machine, family).without_rules();
    let warnings = replay.play(&AtomicU64::default(), |played| {
        for record in played.records {
            if let Ok(count) = written {
                let line = serde_json::to_string(&record).unwrap_or_default();
                written = writeln!(out, "{line}").map(|()| count + 1);
            }
        }
    })?;
    out.flush().trying("write in", &folder)?;
    drop(out);
    if written.trying("write in", &folder)? == 0 {
        return Err(family.main.error("nothing was said or done in this session"));
    }
    Ok((Journal::Temporary(file.into()), warnings))
}
