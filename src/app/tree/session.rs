//! What a session's hooks do with the files: they store its checks, and learn what became of its
//! edits.

use std::path::Path;

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};

use super::weigh::Scale;
use super::{Actor, Moment, Tree};
use crate::config::machine::Machine;
use crate::config::settings::Layers;
use crate::engine::Session;
use crate::engine::tree::{FreshRun, Question, Standing, Weighed};
use crate::git::{File, Look, Tracking};
use crate::model::filename;
use crate::model::sight::Sight;
use crate::store::state::{self, LockedState};
use crate::store::trees::{Marks, Visit};
use crate::util::error::Result;
use crate::util::hash::wide_hash;
use crate::util::text::file_name;
use crate::util::{json_lines, paths};

/// For this long after another session's look, a change may be that session's.
const COMPANY: TimeDelta = TimeDelta::minutes(10);
const MAX_CHANGED_BY_COMMANDS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    Prompt,
    Stop,
    /// A person reads the record, and the session is not at work.
    Reading,
}

/// Looks at the session's repositories, if that can tell anything.
pub fn look_around(machine: &Machine, session: &Session, occasion: Occasion) -> Sight {
    let mut sight = Sight::default();
    let has_news = session.ledger.has_open_questions() || !session.timing.commands.is_empty();
    let Some(project) =
        session.project.as_ref().filter(|_| has_news || occasion == Occasion::Prompt)
    else {
        return sight;
    };
    let others = session.timing.roots.iter().filter(|_| has_news).map(Path::new);
    let folders = std::iter::once(project.as_path()).chain(others);
    let mut trees = folders.filter_map(|folder| Tree::around(machine, folder).ok()).peekable();
    let Some(layers) = trees.peek().map(|_| Layers::load(machine, Some(project))) else {
        return sight;
    };
    if !session.enabled(&layers.settings) || super::check_settings(&layers.settings).is_err() {
        return sight;
    }
    for mut tree in trees {
        let time = Utc::now().trunc_subsecs(3);
        let Some(look) = tree.look_in_a_hook() else { continue };
        tree.record_typed_commands(session, &look, &layers.projects_rules.checks);
        if has_news {
            Seen { tree: &tree, look: &look, session, project: &filename::of(project) }
                .add_to(&mut sight, occasion);
        }
        if occasion != Occasion::Reading
            && let Err(error) = tree.visit(session, &look, time, occasion == Occasion::Prompt)
        {
            tree.log(&error);
        }
    }
    sight
}

/// Clears from a stored session what has been undone or checked since its last hook.
pub fn bring_up_to_date(machine: &Machine, id: &str) -> Result<()> {
    let store = &machine.store;
    let is_open = |session: &Session| {
        session.ledger.has_open_questions() && session.handlers.activity.is_between_turns()
    };
    let Some(before) = state::peek(store, id).filter(is_open) else { return Ok(()) };
    let sight = look_around(machine, &before, Occasion::Reading);
    if sight.is_empty() {
        return Ok(());
    }
    let (locked, mut session) = LockedState::take(store, id)?;
    if session.updated != before.updated || !is_open(&session) {
        return Ok(());
    }
    // The record must not make an old session look active, nor lengthen it.
    let record = session.take_sight(session.updated, &sight);
    if let Some(bytes) = json_lines::append(&store.journal(id), &[record])?
        && session.journal_bytes == Some(bytes.start)
    {
        session.journal_bytes = Some(bytes.end);
    }
    locked.save(&session)
}

/// Stores the checks that a hook has brought, and notes in the session where they ran and whether
/// each is on record with its look.
pub fn record(machine: &Machine, session: &mut Session, fresh: &[FreshRun], patterns: &[String]) {
    let project = &session.project.as_deref().map(filename::of).unwrap_or_default();
    let (id, host) = (session.id.clone(), session.host.clone());
    let actor =
        Actor { session: Some(&id), host: Some(&host), is_person: false, project, patterns };
    let mut rest = Vec::from_iter(fresh);
    rest.retain(|one| {
        let tree = || Tree::around(machine, filename::join(project, &one.folder).as_ref());
        !one.is_scratch()
            || tree().is_ok_and(|tree| tree.root != *project && !tree.is_scratch(project))
    });
    let (wanted, mut bound) = (rest.len(), 0);
    while let Some(first) = rest.first() {
        let folder = paths::restore(filename::join(project, &first.folder).as_ref());
        let Ok(mut tree) = Tree::around(machine, &folder) else {
            rest.remove(0);
            continue;
        };
        let mut own = vec![rest.remove(0)];
        own.extend(rest.extract_if(.., |one| tree.holds(&one.folder, project)));
        if filename::below(&tree.root, project).is_none() {
            session.timing.add_root(&tree.root);
        }
        let (ended, look) = (session.updated, tree.look_in_a_hook());
        let mut runs = tree.bind(&own, actor, Moment { ended, look: look.as_ref(), before: None });
        let name = look.and_then(|look| {
            tree.visit(session, &look, ended, false).inspect_err(|error| tree.log(error)).ok()
        });
        match tree.store(&mut runs, name) {
            Ok(()) => bound += name.map_or(0, |_| runs.len()),
            Err(error) => tree.log(&error),
        }
    }
    if wanted > 0 {
        session.timing.has_unbound_run = bound < wanted;
    }
}

impl Tree<'_> {
    /// Stores a look that a session has taken, and returns its name.
    fn visit(
        &mut self,
        session: &Session,
        look: &Look,
        time: DateTime<Utc>,
        is_at_a_prompt: bool,
    ) -> Result<u64> {
        let (branch, edits) = (self.repository.branch(), session.ledger.edit_count());
        self.remember_with(look, time, |marks: &mut Marks, name| {
            let known = marks.visit_of(&session.id).cloned();
            let has_edited = known.as_ref().is_none_or(|visit| visit.edits != edits);
            let (session, host) = (session.id.clone(), session.host.clone());
            let latest = Some(name);
            let mut visit = Visit { session, host, time, latest, ..known.unwrap_or_default() };
            if has_edited || edits == 0 {
                (visit.branch, visit.edits) = (branch, edits);
            }
            if is_at_a_prompt && edits == 0 {
                (visit.first, visit.first_at) = (latest, time);
            }
            marks.add_visit(visit);
        })
    }

    /// The path from the root, of a file that a session's ledger names.
    pub(super) fn path_of(&self, project: &str, name: &str) -> Option<String> {
        filename::below(&self.root, &filename::join(project, name)).map(String::from)
    }
}

/// One look, as one session takes it.
struct Seen<'a> {
    tree: &'a Tree<'a>,
    look: &'a Look,
    session: &'a Session,
    project: &'a str,
}

impl Seen<'_> {
    fn add_to(&self, sight: &mut Sight, occasion: Occasion) {
        let Self { tree, look, session, project } = *self;
        let (visit, branch) = (tree.marks.visit_of(&session.id), tree.repository.branch());
        let ledger = &session.ledger;
        // The user has gone to another branch, whose files say nothing of the session's.
        if visit.is_some_and(|it| it.branch != branch && it.edits == ledger.edit_count()) {
            return;
        }
        let (content, looks) = (tree.content(look), [look]);
        let mut scale = Scale::new(tree, &looks, &content);
        let runs = scale.evidence(branch.as_deref()).runs;
        let standing = Standing::of(&runs, &Question::default());
        let is_vouched = |path: Option<&str>| standing.passes.iter().any(|it| it.run.reaches(path));
        let since_first = visit.and_then(|visit| scale.keys(visit.first?));
        let may_be_undone = !ledger.is_work_elsewhere()
            && visit.is_some_and(|visit| tree.repository.stashed_at() < visit.first_at);
        let undone_unless = since_first.as_ref().filter(|_| may_be_undone);
        let is_own = filename::below(&tree.root, project).is_some();
        let is_all_undone = is_own && undone_unless.is_some_and(Vec::is_empty);
        sight.is_all_undone |= is_all_undone && !ledger.failure_keys().is_empty();

        let vouched_before = sight.vouched_for.len();
        for name in ledger.unchecked_names() {
            let (is_undone, is_checked) = match tree.path_of(project, &name) {
                _ if name.is_empty() && (!is_own || !session.timing.roots.is_empty()) => continue,
                _ if name.is_empty() => {
                    let changed = since_first.as_ref().map(|keys| scale.names(keys));
                    let is_all_vouched = changed
                        .is_some_and(|paths| paths.iter().all(|path| is_vouched(path.as_deref())));
                    (is_all_undone, is_all_vouched && !standing.passes.is_empty())
                }
                Some(path) if self.shows(&path) => {
                    let key = wide_hash(path.as_bytes());
                    (undone_unless.is_some_and(|it| !it.contains(&key)), is_vouched(Some(&path)))
                }
                _ => continue,
            };
            if is_undone {
                sight.undone.push(name);
            } else if is_checked {
                sight.vouched_for.push(name);
            }
        }
        if sight.vouched_for.len() > vouched_before {
            sight.checked_by = standing.checked_by();
        }
        sight.cleared.extend(ledger.failure_keys().into_iter().filter(|key| {
            let failure = runs.iter().rfind(|one| one.run.key == *key && one.run.check.failed());
            let is_cleared_by = |pass: &&Weighed| {
                failure.is_some_and(|one| one.is_cleared_by(std::slice::from_ref(*pass)))
            };
            standing.passes.iter().any(is_cleared_by)
        }));
        if occasion == Occasion::Stop && is_own {
            let keys = visit.and_then(|visit| scale.keys(visit.latest?)).unwrap_or_default();
            let files = keys.iter().filter_map(|key| look.any_file(*key));
            self.add_changed_by_commands(sight, files.filter(|it| !is_vouched(Some(&it.path))));
        }
    }

    /// An ignored file is in no look, and nor is one whose name was stored only in part.
    fn shows(&self, path: &str) -> bool {
        let is_gone = || {
            let mut folders = Path::new(path).ancestors().skip(1);
            let root = &self.tree.repository.root;
            let is_nested = |it: &Path| it != Path::new("") && root.join(it).join(".git").exists();
            // The ledger may have the right name in the wrong folder.
            let has_namesake = |it: &File| file_name(&it.path) == file_name(path);
            !path.contains(['…', '[', '*', '$'])
                && !self.look.dirty().any(has_namesake)
                && root.join(path).symlink_metadata().is_err()
                && !folders.any(is_nested)
        };
        self.look.any_file(wide_hash(path.as_bytes())).is_some() || is_gone()
    }

    fn add_changed_by_commands<'f>(
        &self,
        sight: &mut Sight,
        files: impl Iterator<Item = &'f File>,
    ) {
        let Self { tree, session, project, .. } = *self;
        let is_company = |it: &Visit| it.session != session.id && Utc::now() - it.time < COMPANY;
        if tree.marks.visits.iter().any(is_company) {
            return;
        }
        let known = session.ledger.unchecked_names();
        let may_be_code =
            |it: &&File| it.tracking != Tracking::Untracked || filename::is_source(&it.path);
        let changed = files.filter(may_be_code).filter_map(|file| {
            let time = DateTime::from_timestamp_nanos(file.changed_at).trunc_subsecs(3);
            let mut commands = session.timing.commands.iter();
            let command = commands.rfind(|it| (it.began..=it.ended).contains(&time))?;
            let path = filename::join(&tree.root, &file.path);
            let name = filename::below(project, &path)?.to_owned();
            (!known.contains(&name)).then(|| (name, command.label.clone()))
        });
        sight.changed_by.extend(changed.take(MAX_CHANGED_BY_COMMANDS));
    }
}
