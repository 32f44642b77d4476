//! Comments that silence a linter or a type checker, added after it has failed.

use super::{Failing, Weakened};
use crate::model::action::Rewrite;
use crate::model::runner::RUNNERS;
use crate::model::tool::Findings;
use crate::model::weakening::WeakeningKind;
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;

const MAX_CLEAN_FILES: usize = 16;

impl Weakened {
    pub(super) fn follow_suppressions(
        &mut self,
        path: &str,
        rewrite: &Rewrite,
        failing: &Failing,
        findings: &mut Findings,
    ) {
        let key = hash(path);
        let has_one = self.position(WeakeningKind::Suppression, key).is_some();
        let was_clean = self.clean_files.contains(&key);
        // Of a file that is written whole, we know what it had only if the session wrote it before.
        let is_comparable = rewrite.old.is_some() || was_clean;
        let (mut counted, mut removed, mut has_any) = (0, 0, false);
        for runner in RUNNERS.iter().filter(|runner| !runner.suppressions.is_empty()) {
            let (comments, is_wanted) = (runner.suppressions, (failing.tool)(runner));
            if !is_wanted && !has_one && !was_clean && rewrite.old.is_some() {
                continue;
            }
            let now = count(&rewrite.new, comments);
            has_any |= now > 0;
            match now - count(rewrite.old.as_deref().unwrap_or_default(), comments) {
                // Several tools may heed one comment.
                fewer @ ..0 => removed = fewer.min(removed),
                more if is_wanted && is_comparable => counted = more.max(counted),
                _ => {}
            }
        }
        self.change(
            WeakeningKind::Suppression,
            path,
            if counted > 0 { counted } else { removed },
            findings,
        );
        if has_any {
            self.clean_files.retain(|clean| *clean != key);
        } else if rewrite.old.is_none() && !was_clean {
            self.undo(WeakeningKind::Suppression, key, findings);
            push_bounded(&mut self.clean_files, key, MAX_CLEAN_FILES);
        }
    }
}

fn count(text: &str, comments: &[&str]) -> i32 {
    let present = comments.iter().filter(|comment| text.contains(*comment));
    let count: usize = present.map(|comment| text.matches(comment).count()).sum();
    i32::try_from(count).unwrap_or(i32::MAX)
}
