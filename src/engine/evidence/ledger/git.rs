//! What Git's commands do to the ledger: they stash the work, change the branch, or bring work
//! over.

use super::Ledger;
use crate::engine::evidence::place::Place;
use crate::engine::evidence::site::Site;
use crate::model::action::Action;
use crate::model::filename;
use crate::model::tool::{Outcome, Tool};
use crate::shell;

impl Ledger {
    pub(super) fn follow_git(&mut self, action: &Action, tool: &Tool, place: &Place) {
        let words = shell::git_words(action);
        let [verb, args @ ..] = &words[..] else { return };
        let operands: Vec<_> =
            args.iter().copied().filter(|arg| *arg == "-" || !arg.starts_with('-')).collect();
        let checkout = place.checkout_of(&place.locate(&action.folder, "")).0;
        let here = self.sites.of(checkout);
        match (*verb, &operands[..]) {
            ("stash", ["pop" | "apply", ..]) => {
                self.is_stashed = false;
                self.move_sites(|site| Some(if site.checkout == checkout { here } else { site }));
            }
            ("stash", ["list" | "show" | "drop" | "clear", ..]) => {}
            ("stash", _) => self.is_stashed = self.edits.any_since(0),
            ("checkout" | "switch", [name, ..])
                if action.changes.is_empty() && !args.contains(&"--") =>
            {
                let creates = args.iter().any(|arg| ["-b", "-B", "-c", "-C"].contains(arg));
                self.follow_switch(checkout, name, creates, tool);
            }
            ("merge" | "cherry-pick", [_, ..]) => self.move_sites(|_| Some(here)),
            ("worktree", ["add" | "remove", rest @ ..]) => {
                let named = args.iter().position(|arg| ["-b", "-B"].contains(arg));
                let branch = named.and_then(|flag| args.get(flag + 1));
                let Some(path) = rest.iter().find(|word| Some(*word) != branch) else { return };
                self.follow_worktree(operands[0] == "add", action, path, place);
            }
            ("commit", _) => self.sites.here = here,
            _ => {}
        }
    }

    fn follow_switch(&mut self, checkout: u32, name: &str, creates: bool, tool: &Tool) {
        let has_line = |start| tool.output.lines().any(|line| line.starts_with(start));
        if tool.outcome == Outcome::Failed && !has_line("Switched to")
            || filename::is_absolute(name)
        {
            return;
        }
        // Git lists the changes that it carries over.
        if creates || has_line("Already on") || has_line("M\t") {
            self.sites.name_branch(checkout, name);
        } else {
            self.sites.switch(checkout, name);
        }
    }

    fn follow_worktree(&mut self, is_added: bool, action: &Action, path: &str, place: &Place) {
        let location = place.locate(&action.folder, path);
        let (checkout, inside) = place.checkout_of(&location);
        if is_added {
            self.sites.add_worktree(location.path());
        } else if checkout != 0 && inside.is_empty() {
            self.move_sites(|site| (site.checkout != checkout).then_some(site));
        }
    }

    /// With no new site, an edit or a failure is gone.
    fn move_sites(&mut self, new_site: impl Fn(Site) -> Option<Site>) {
        self.edits.move_sites(&new_site);
        self.failures.retain_mut(|failure| {
            let site = new_site(failure.reach.site);
            if let Some(site) = site.filter(|site| *site != failure.reach.site) {
                failure.reach.site = site;
                failure.run = failure.reach.key();
            }
            site.is_some()
        });
    }
}
