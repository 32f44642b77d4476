//! The reply at the gate to a call that could not be read or judged.

use crate::config::machine::Machine;
use crate::config::rule_book::RuleBook;
use crate::config::settings::{Layers, LeakGuard};
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::Wording;
use crate::hosts::Host;
use crate::model::filename;
use crate::model::reply::{Reply, Verdict};
use crate::plugins;

/// Refuses a call whose payload is past the limit, if anything guards calls here.
pub fn too_large(machine: &Machine, host: &Host) -> Reply {
    let reason = if_guarded(machine, host, Phrase::TooLarge);
    Reply { verdict: reason.map(Verdict::Deny), ..Reply::default() }
}

/// A fault of our own must not stop all work, so the call runs, and the user is told.
pub fn after_a_panic(machine: &Machine, host: &Host) -> Reply {
    let notice = if_guarded(machine, host, Phrase::NotChecked);
    Reply { notice: notice.map(|text| format!("inner-os: {text}")), ..Reply::default() }
}

/// With no payload, the hook's own folder stands for the call's.
fn if_guarded(machine: &Machine, host: &Host, phrase: Phrase) -> Option<String> {
    let project = machine.project();
    let layers = Layers::load(machine, Some(&project));
    let book = RuleBook::on_disk(machine, &layers, &project);
    let roots = book.roots_of(&filename::of(&machine.cwd));
    let is_guarded = book.guards(&roots)
        || layers.settings.leak_guard == LeakGuard::Block
        || plugins::is_any_a_guard(&machine.store, host.name);
    is_guarded.then(|| Wording::new(&machine.store, layers.settings.language).word(phrase))
}
