//! A session's transcript, together with those of its subagents.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::config::machine::Machine;
use crate::hosts;
use crate::hosts::history::{Near, Saved, database};
use crate::util::error::{Result, fail};
use crate::util::sqlite;
use crate::util::text::{self, label};

/// Ends a cycle of sessions that name each other as parents.
const MAX_DEPTH: usize = 16;

pub struct Family {
    pub main: Saved,
    /// In the order in which they began.
    pub subagents: Vec<Saved>,
}

impl Family {
    /// The sessions in a file that the user has named: one, unless it is a database.
    pub fn all_in(path: &Path) -> Result<Vec<Self>> {
        if sqlite::is_database(path) {
            database::sessions(hosts::ALL, path).map(Self::group)
        } else {
            Self::of(path).map(|family| vec![family])
        }
    }

    /// The one whose id this is, or else the only one whose id begins so.
    pub fn with_id(mut families: Vec<Self>, given: &str) -> Result<Option<Self>> {
        let start = given.trim().trim_end_matches('…');
        let fits = |id: &str| text::head(id, start.len()).eq_ignore_ascii_case(start);
        families.retain(|family| !start.is_empty() && fits(&family.main.header.id));
        match families.iter().position(|family| family.main.header.id == start) {
            Some(at) => Ok(Some(families.swap_remove(at))),
            None if families.len() > 1 => {
                fail!(
                    "{} sessions begin with '{}': give more of the id",
                    families.len(),
                    label(start)
                )
            }
            None => Ok(families.pop()),
        }
    }

    pub fn of(transcript: &Path) -> Result<Self> {
        let main = Saved::open(transcript)?;
        let mut subagents = Self::subagents_of(std::slice::from_ref(&main));
        subagents.retain(|saved| saved.header.id != main.header.id);
        subagents.sort_by_key(|saved| saved.header.began);
        Ok(Self { main, subagents })
    }

    /// The subagents of these transcripts, and theirs, from the files near them.
    pub fn subagents_of(transcripts: &[Saved]) -> Vec<Saved> {
        let mut subagents = Vec::new();
        for &host in hosts::ALL {
            let own = transcripts.iter().filter(|saved| saved.host.name == host.name);
            let paths = own.clone().flat_map(|saved| std::path::absolute(&saved.path));
            let places = paths.flat_map(|path| host.history.places_near(&path)).collect();
            let open = |path: PathBuf| Saved::open_as(&[host], &path).ok()?;
            let mut near: Vec<_> = Near::files_of(places).into_iter().filter_map(open).collect();
            let mut parents: HashSet<_> = own.map(|saved| saved.header.id.clone()).collect();
            while !parents.is_empty() {
                let is_child = |saved: &mut Saved| {
                    saved.header.parent.as_ref().is_some_and(|id| parents.contains(id))
                };
                let children: Vec<_> = near.extract_if(.., is_child).collect();
                parents = children.iter().map(|saved| saved.header.id.clone()).collect();
                subagents.extend(children);
            }
        }
        subagents
    }

    /// A subagent whose parent is not among them is a session of its own. The order is kept.
    pub fn group(all: Vec<Saved>) -> Vec<Self> {
        let mut by_id = HashMap::new();
        for (index, saved) in all.iter().enumerate().rev() {
            by_id.insert((saved.host.name, saved.header.id.as_str()), index);
        }
        let parent_of = |index: &usize| {
            let Saved { host, header, .. } = &all[*index];
            by_id.get(&(host.name, header.parent.as_deref()?)).copied()
        };
        let mut roots = Vec::new();
        for index in 0..all.len() {
            let line = std::iter::successors(Some(index), parent_of).take(MAX_DEPTH);
            roots.push(line.last().filter(|root| parent_of(root).is_none()).unwrap_or(index));
        }

        let mut mains = Vec::new();
        let mut subagents: HashMap<usize, Vec<Saved>> = HashMap::new();
        for (index, saved) in all.into_iter().enumerate() {
            if roots[index] == index {
                mains.push((index, saved));
            } else {
                subagents.entry(roots[index]).or_default().push(saved);
            }
        }
        let mut families = Vec::new();
        for (index, main) in mains {
            let mut subagents = subagents.remove(&index).unwrap_or_default();
            subagents.sort_by_key(|saved| saved.header.began);
            families.push(Self { main, subagents });
        }
        families
    }

    /// The repository that it ran in, as a hook would have found it, or else its folder.
    pub fn project(&self, machine: &Machine) -> PathBuf {
        let folder = &self.main.header.folder;
        if folder.is_absolute() && folder.is_dir() {
            machine.project_of(folder)
        } else {
            folder.clone()
        }
    }

    pub fn bytes(&self) -> u64 {
        self.main.bytes + self.subagents.iter().map(|saved| saved.bytes).sum::<u64>()
    }
}
