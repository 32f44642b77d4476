//! What the files answer to a rule with `unless = "checked"`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

use chrono::Utc;

use super::weigh::Scale;
use super::{GATE_TIME, Tree};
use crate::config::machine::Machine;
use crate::config::settings::Layers;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::Wording;
use crate::engine::tree::{Differing, FreshRun, Question, Standing, Weighed};
use crate::engine::{Passage, Session, TreeAnswer, sentences};
use crate::git::Look;
use crate::model::filename;
use crate::model::rule::RuleOrigin;
use crate::util::hash::wide_hash;
use crate::util::paths;

pub struct Gate<'a> {
    machine: &'a Machine,
    layers: &'a Layers,
    words: &'a Wording,
    /// By the root. Several rules may ask about one call.
    looks: RefCell<HashMap<String, Option<Look>>>,
}

impl<'a> Gate<'a> {
    pub fn new(machine: &'a Machine, layers: &'a Layers, words: &'a Wording) -> Self {
        Self { machine, layers, words, looks: RefCell::default() }
    }

    /// `None` if only the session's ledger can say.
    pub fn ask(
        &self,
        session: &Session,
        passage: &Passage,
        origin: RuleOrigin,
    ) -> Option<TreeAnswer> {
        let settings = &self.layers.settings;
        super::check_settings(settings).ok().filter(|()| session.enabled(settings))?;
        let folder = passage.place.absolute(&passage.folder, "");
        let project = &session.project.as_deref().map(filename::of).unwrap_or_default();
        let tree = Tree::around(self.machine, &paths::restore(folder.as_ref())).ok();
        let mut tree = tree.filter(|tree| !tree.is_scratch(project))?;
        let mut looks = self.looks.borrow_mut();
        let look = match looks.entry(tree.root.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(tree.look(GATE_TIME).inspect_err(|it| tree.log(it)).ok())
            }
        };
        let look = look.as_ref()?;
        tree.record_typed_commands(session, look, &self.layers.projects_rules.checks);

        let (content, looks) = (tree.content(look), [look]);
        let mut scale = Scale::new(&tree, &looks, &content);
        let mut evidence = scale.evidence(tree.repository.branch().as_deref());
        let runs = &mut evidence.runs;
        let is_on_record = |key: &u32| runs.iter().any(|one| one.run.key == *key);
        let ledger_knows_more =
            !session.ledger.failure_keys().iter().all(is_on_record) || tree.marks.first.is_none();
        runs.extend(about_to_pass(&tree, passage, project));
        // A clone must not open the user's gate by calling `true` a check.
        let is_trusted = |one: &Weighed| origin == RuleOrigin::Project || !one.run.is_projects;
        let dismissed_until = tree.marks.failures_dismissed_until.unwrap_or_default();
        runs.retain(|one| {
            if one.run.check.failed() { one.run.time > dismissed_until } else { is_trusted(one) }
        });

        let (changed, needs_a_pass) = changed(&tree, &mut scale, session, project);
        let standing = Standing::of(runs, &Question { changed: &changed, needs_a_pass, by: &[] });
        // After a run that is bound to no look, only the ledger knows which code is checked.
        if session.timing.has_unbound_run && standing.failures.is_empty() {
            None
        } else if !standing.is_checked() {
            Some(TreeAnswer::NotChecked(sentences::of_standing(self.words, &standing, runs)))
        } else if evidence.lost_failure.is_some() {
            Some(TreeAnswer::NotChecked(self.words.word(Phrase::RuleUnknown)))
        } else {
            (!ledger_knows_more).then_some(TreeAnswer::Checked)
        }
    }
}

/// The checks that must pass before the line lets the guarded command run.
fn about_to_pass(tree: &Tree, passage: &Passage, project: &str) -> Vec<Weighed> {
    let fresh = FreshRun::of_passage(passage);
    let here = fresh.iter().filter(|one| tree.holds(&one.folder, project));
    let runs = here.filter_map(|one| one.at_root(&tree.root, project, &passage.patterns));
    let weighed = runs.map(|mut run| {
        run.time = Utc::now();
        Weighed::new(run, Some(&Differing::new()), true, &[])
    });
    weighed.collect()
}

/// The code that a pass must reach, and whether some pass is needed even with none.
fn changed(tree: &Tree, scale: &mut Scale, session: &Session, project: &str) -> (Differing, bool) {
    let (mut keys, mut needs_a_pass) = scale.changed_since_first();
    // The first look may have come after the session's edits.
    if tree.marks.visit_of(&session.id).is_none_or(|visit| visit.first.is_none()) {
        for name in session.ledger.unchecked_names() {
            let path = tree.path_of(project, &name).filter(|_| !name.is_empty());
            needs_a_pass |= name.is_empty();
            keys.extend(path.map(|path| wide_hash(path.as_bytes())).filter(|key| scale.has(*key)));
        }
        keys.sort_unstable();
        keys.dedup();
    }
    if let Some(since_dismissal) = tree.marks.dismissed.and_then(|name| scale.keys(name)) {
        keys.retain(|key| since_dismissal.binary_search(key).is_ok());
        needs_a_pass &= !since_dismissal.is_empty();
    }
    (scale.names(&keys), needs_a_pass)
}
