//! Installs that would do harm, and are refused before anything is written.

use std::path::Path;

use crate::app::host_program::is_found;
use crate::config::machine::Machine;
use crate::edit::json::{self, Dialect};
use crate::edit::plan::{Claim, Step};
use crate::edit::records::Install;
use crate::hosts;
use crate::util::error::{Error, Result};
use crate::util::files;
use crate::util::os::real_path;

/// A clone brings its links with it, so a linked file or folder must not lead us to overwrite or
/// create a file elsewhere. A link to the user's own settings or Markdown is followed.
pub fn refuse_a_link_out(project: &Path, step: &Step) -> Result<()> {
    let mut in_project = step.path.ancestors().take_while(|path| path.starts_with(project));
    let Some(link) = in_project.find(|path| leads_out(project, path)) else { return Ok(()) };
    let destination = real_path(&step.path);
    let is_of_the_same_kind = match step.claim {
        Claim::Json { .. } => {
            json::read(&destination, Dialect::Json5).is_ok_and(|file| file.is_object())
        }
        Claim::Block { .. } | Claim::RulesBlock { .. } => {
            destination.is_file() && destination.extension() == step.path.extension()
        }
        _ => false,
    };
    if is_of_the_same_kind {
        return Ok(());
    }
    let cause = format!(
        "it is a link out of the project, to {}; remove the link and run this again",
        files::follow_links(link).display()
    );
    Err(Error::in_file(link, cause))
}

fn leads_out(project: &Path, path: &Path) -> bool {
    path.is_symlink() && !real_path(&files::follow_links(path)).starts_with(project)
}

/// A host that scans its rules files, as Hermes does, would drop the user's own text with ours.
pub fn refuse_what_a_host_would_discard(machine: &Machine, install: &mut Install) -> Result<()> {
    for step in &mut install.steps {
        let path = step.path.clone();
        let Some(rules) = step.rules() else { continue };
        for host in hosts::ALL {
            let reads_the_file = host.name == install.host
                || (is_found(machine, host)
                    && host.setup.rule_files(machine, &install.root).contains(&path));
            if reads_the_file && let Some(objection) = host.setup.objection(rules) {
                return Err(Error::in_file(&path, objection));
            }
        }
    }
    Ok(())
}
