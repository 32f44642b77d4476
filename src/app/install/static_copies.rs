//! Keeps the static copies of the voice up to date.

use super::refusals::refuse_what_a_host_would_discard;
use super::target_of;
use crate::config::machine::Machine;
use crate::edit::disk::Change;
use crate::edit::editor::Editor;
use crate::edit::plan::Step;
use crate::edit::records::{Install, Mode};
use crate::util::error::Result;

/// Renders every static copy again, after a change of voice.
pub fn refresh_static_copies(machine: &Machine) -> Vec<Result<Change>> {
    if !machine.store.installs().exists() {
        return Vec::new();
    }
    let mut editor = match Editor::open(machine, false) {
        Ok(editor) => editor,
        Err(error) => return vec![Err(error)],
    };
    let mut copies = editor.records.installs.clone();
    copies.retain(|install| install.mode == Mode::Static);
    let mut results = Vec::new();
    for install in copies {
        match refresh(machine, &mut editor, install) {
            Ok(changes) => results.extend(changes.into_iter().map(Ok)),
            Err(error) => results.push(Err(error)),
        }
    }
    results
}

fn refresh(machine: &Machine, editor: &mut Editor, mut install: Install) -> Result<Vec<Change>> {
    let rules = target_of(machine, &install)?.rules();
    // A copy that the user has deleted stays deleted.
    if !install.steps.iter().all(Step::is_present) {
        return Ok(Vec::new());
    }
    for old_rules in install.steps.iter_mut().filter_map(Step::rules) {
        old_rules.clone_from(&rules);
    }
    refuse_what_a_host_would_discard(machine, &mut install)?;
    editor.transact(install.project, |editor| editor.put(install))
}
