//! Finding the transcripts to audit.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use serde::Serialize;

use crate::app::replay::Family;
use crate::config::machine::Machine;
use crate::hosts::history::{Saved, database, files_under};
use crate::hosts::{self, Host};
use crate::util::error::{Error, Result, fail};
use crate::util::text::{file_name, label};
use crate::util::{files, os, paths, sqlite};

const MAX_FOLDER_DEPTH: usize = 12;
/// With one of these, a file in a host's folder held a conversation, whatever its format now is.
const SIGNS_OF_TALK: [&str; 3] = ["\"role\"", "\"content\"", "\"payload\""];
const SEARCHED_FOR_TALK_BYTES: u64 = 1024 * 1024;

#[derive(Default)]
pub struct Search {
    /// Files and folders. With none, the hosts' own folders are searched.
    pub paths: Vec<PathBuf>,
    pub host: Option<String>,
    /// A folder, or the name of one.
    pub project: Option<PathBuf>,
    pub since: Option<DateTime<Utc>>,
}

/// A file that could not be read, or only in part.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Unread {
    pub partly: bool,
    pub path: String,
    pub cause: String,
}

impl Unread {
    pub(super) fn new(error: Error, partly: bool) -> Self {
        let (path, cause) = match error {
            Error::Io { path, source, .. } => (path, source.to_string()),
            Error::File { path, cause } => (path, cause),
            other => (PathBuf::new(), other.to_string()),
        };
        Self { partly, path: paths::text(&path), cause }
    }
}

/// A file that may be a transcript.
enum Candidate {
    /// In this host's own folder.
    Of(&'static Host, PathBuf),
    Named(PathBuf),
    /// In a folder that was named, where settings and the like may lie too.
    InFolder(PathBuf),
}

impl Search {
    pub fn find(&self, machine: &Machine) -> Result<(Vec<Family>, Vec<Unread>)> {
        let candidates = self.candidates(machine);
        let opened: Vec<_> = candidates.par_iter().map(open).collect();
        let (mut all, mut named, mut unread) = (Vec::new(), Vec::new(), Vec::new());
        for (candidate, result) in candidates.iter().zip(opened) {
            match result {
                Ok(saved) => {
                    let is_named = matches!(candidate, Candidate::Named(_));
                    let files = saved.iter().filter(|it| is_named && it.in_database.is_none());
                    named.extend(files.cloned());
                    all.extend(saved);
                }
                Err(error) => unread.push(Unread::new(error, false)),
            }
        }
        all.extend(Family::subagents_of(&named));
        all.retain(|saved| self.wants(saved.host));
        // A file may be named twice, or by itself and as a subagent's.
        let mut known = HashSet::new();
        let place_of = |saved: &Saved| (os::real_path(&saved.path), saved.header.id.clone());
        all.retain(|saved| self.paths.is_empty() || known.insert(place_of(saved)));

        let mut families = Family::group(all);
        if let Some(project) = &self.project {
            keep_of_project(machine, project, &mut families)?;
        }
        if let Some(since) = self.since {
            families.retain(|family| may_reach(&family.main, since));
        }
        Ok((families, unread))
    }

    pub fn wants(&self, host: &Host) -> bool {
        self.host.as_ref().is_none_or(|name| name == host.name)
    }

    fn candidates(&self, machine: &Machine) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        for &host in hosts::ALL {
            if self.paths.is_empty() && self.wants(host) {
                let saved = host.history.saved_files(machine);
                candidates.extend(saved.into_iter().map(|path| Candidate::Of(host, path)));
            }
        }
        for path in &self.paths {
            let path = machine.expand(path);
            if path.is_dir() {
                let inside = files_under(&path, MAX_FOLDER_DEPTH);
                candidates.extend(inside.into_iter().map(Candidate::InFolder));
            } else {
                candidates.push(Candidate::Named(path));
            }
        }
        candidates
    }
}

fn open(candidate: &Candidate) -> Result<Vec<Saved>> {
    let (hosts, path) = match candidate {
        Candidate::Named(path) if !sqlite::is_database(path) => {
            return Ok(vec![Saved::open(path)?]);
        }
        Candidate::Of(host, path) => (std::slice::from_ref(host), path),
        Candidate::Named(path) | Candidate::InFolder(path) => (hosts::ALL, path),
    };
    if sqlite::is_database(path) {
        return database::sessions(hosts, path);
    }
    if let Some(saved) = Saved::open_as(hosts, path)? {
        return Ok(vec![saved]);
    }
    // Hosts also leave files for sessions in which nothing was said.
    let start = files::start(path, SEARCHED_FOR_TALK_BYTES);
    let is_json = start.lines().take(1).all(|line| line.trim_start().starts_with(['{', '[']));
    let is_cut = !start.is_empty() && !start.contains('\n') && !start.ends_with(['}', ']']);
    if is_json && !is_cut && !SIGNS_OF_TALK.iter().any(|sign| start.contains(sign)) {
        return Ok(Vec::new());
    }
    Err(Saved::unknown(path))
}

/// A file is last written no sooner than its last row.
fn may_reach(saved: &Saved, since: DateTime<Utc>) -> bool {
    let written = match saved.in_database {
        Some(_) => saved.header.updated,
        None => Some(files::modified(&saved.path)),
    };
    written.is_none_or(|time| time + chrono::TimeDelta::days(1) >= since)
}

/// The project may be gone, or on another machine, so it is also known by its path or its name.
fn keep_of_project(machine: &Machine, given: &Path, families: &mut Vec<Family>) -> Result<()> {
    let folder = machine.expand(given);
    let text = paths::text(given);
    let name = text.trim_end_matches(['/', '\\']).to_lowercase();
    let project = if folder.is_dir() { machine.project_of(&folder) } else { folder.clone() };
    let has_name =
        |family: &Family| file_name(&paths::text(&family.project(machine))).to_lowercase() == name;
    if families.iter().any(has_name) {
        families.retain(has_name);
        return Ok(());
    }
    families.retain(|family| {
        let ran_in = family.project(machine);
        ran_in.starts_with(&project) || ran_in == given
    });
    if families.is_empty() && !folder.is_dir() {
        fail!("'{}' is not a folder, nor a project that has saved sessions", label(&text));
    }
    Ok(())
}
