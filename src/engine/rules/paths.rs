//! Whether a rule's pattern takes in a path that a call changes.

use crate::config::touched::Touched;
use crate::model::action::{Change, How};
use crate::model::filename;

const MAX_BRACE_EXPANSIONS: usize = 64;

/// One of the paths that a change comes to. It is whole, and may hold wildcards.
pub struct Target<'a> {
    pub change: &'a Change,
    pub path: String,
    /// If it is a folder, all that lies in it is changed too.
    pub takes_folder: bool,
}

impl<'c> Target<'c> {
    /// The path as it was typed, and what the disk makes of it, if that may be asked.
    pub fn all_of(path: &str, change: &'c Change, disk: Option<&Touched>) -> Vec<Self> {
        let how = change.how;
        let removes = matches!(how, How::Removed | How::MovedAway);
        let mut paths = expand_braces(path);
        if let Some(disk) = disk {
            let patterns = paths.iter().filter(|path| path.contains(['*', '?', '[']));
            paths.extend(patterns.flat_map(|path| disk.matches_of(path)).collect::<Vec<_>>());
            for path in paths.clone() {
                // To remove a link leaves its target alone.
                let real = if removes {
                    Touched::in_real_folder(&path)
                } else {
                    Touched::behind_links(&path)
                };
                paths.extend(if removes { disk.contents_of(&real) } else { Vec::new() });
                paths.extend(Some(real).filter(|real| *real != path));
            }
        }
        let takes_folder = removes || how == How::Restored;
        paths.into_iter().map(|path| Self { change, path, takes_folder }).collect()
    }

    /// Where to begin the search for rules.
    pub fn folder(&self) -> &str {
        match self.path.rsplit_once('/') {
            Some((parent, _)) if !self.takes_folder => parent,
            _ => &self.path,
        }
    }

    /// For a pattern that leads from `/` or `~`.
    pub fn meets_whole(&self, pattern: &str, home: &str) -> bool {
        let pattern = filename::from_home(home, &filename::join("", pattern));
        filename::is_absolute(&pattern) && self.fits(&pattern, &self.path)
    }

    /// As in `.gitignore`: a pattern with no `/` matches at any depth, and a folder's takes in its
    /// files. Returns the path from the root.
    pub fn meets<'a>(&'a self, pattern: &str, root: &str) -> Option<&'a str> {
        let holds_root = self.takes_folder && filename::below(&self.path, root).is_some();
        let inside = filename::below(root, &self.path).or(holds_root.then_some(""))?;
        let inside = in_its_checkout(inside);
        let plain = filename::join("", pattern);
        let is_met = if is_anchored(pattern) {
            !plain.starts_with('~') && self.fits(plain.trim_start_matches('/'), inside)
        } else {
            self.fits(&format!("**/{plain}"), inside) || names_by_its_start(inside, &plain)
        };
        is_met.then_some(if inside.is_empty() { "." } else { inside })
    }

    fn fits(&self, pattern: &str, path: &str) -> bool {
        // In `app/[id]/**` the brackets are most often part of the name.
        let as_typed = pattern.replace('[', "\\[");
        // `cp a db/migrations` writes into `db/migrations/**`.
        pattern.strip_suffix("/**") == Some(path)
            || [pattern, &as_typed].iter().any(|pattern| {
                fast_glob::glob_match(pattern, path)
                    || fast_glob::glob_match(format!("{pattern}/**"), path)
            })
            || self.overlaps(pattern, path)
    }

    /// Name by name, for a path that is a pattern itself or a folder above the rule's: `rm -r db`,
    /// `rm -r *` and `rm db/*/1.sql` all change `db/migrations/**`.
    fn overlaps(&self, pattern: &str, path: &str) -> bool {
        let mut names = path.split('/').filter(|name| !name.is_empty());
        let mut is_literal = true;
        for wanted in pattern.split('/').filter(|name| !name.is_empty()) {
            let Some(name) = names.next() else {
                return self.takes_folder && is_literal && !pattern.starts_with('*');
            };
            if wanted == "**" {
                return pattern.ends_with("**") && pattern.matches("**").count() == 1;
            }
            let is_wild = name.contains(['*', '?']) && name != "**";
            // A shell's wildcard passes over hidden files.
            let may_expand = is_wild && (name.starts_with('.') || !wanted.starts_with('.'));
            let is_covered = name == wanted || (may_expand && fast_glob::glob_match(name, wanted));
            if !is_covered && (name == "**" || !fast_glob::glob_match(wanted, name)) {
                return false;
            }
            is_literal &= is_covered;
        }
        true
    }
}

pub fn is_anchored(pattern: &str) -> bool {
    pattern.trim_end_matches(['/', '\\']).contains(['/', '\\'])
}

/// `.env*` is meant for `.env`, while `*.json` is not meant for a `package.json` in every folder.
fn names_by_its_start(path: &str, name: &str) -> bool {
    let last = path.rsplit('/').next().unwrap_or(path);
    last.contains(['*', '?']) && !last.starts_with(['*', '?']) && fast_glob::glob_match(last, name)
}

/// Hosts put worktrees inside the project, as in `.claude/worktrees/NAME`.
fn in_its_checkout(path: &str) -> &str {
    match path.split_once("worktrees/") {
        Some((_, rest)) if path.starts_with('.') => {
            rest.split_once('/').map_or(path, |(_, rest)| rest)
        }
        _ => path,
    }
}

/// `a.{b,c}` is `a.b` and `a.c`.
fn expand_braces(path: &str) -> Vec<String> {
    let mut done = Vec::new();
    let mut waiting = vec![path.to_owned()];
    while let Some(path) = waiting.pop() {
        let parts =
            path.split_once('}').and_then(|(start, after)| Some((start.rsplit_once('{')?, after)));
        match parts {
            Some(((before, choices), after))
                if choices.contains(',') && done.len() + waiting.len() < MAX_BRACE_EXPANSIONS =>
            {
                waiting.extend(choices.split(',').map(|choice| format!("{before}{choice}{after}")));
            }
            _ => done.push(path),
        }
    }
    done
}
