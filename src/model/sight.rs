//! What the files themselves say of a session's record.

use super::check::CheckKind;

/// Files are named as the ledger names them.
#[derive(Clone, Debug, Default)]
pub struct Sight {
    /// Unchecked files that are as they were when the session began.
    pub undone: Vec<String>,
    /// All code in sight is as it was when the session began.
    pub is_all_undone: bool,
    /// Unchecked files on which a check has passed as they are now, whoever ran it.
    pub vouched_for: Vec<String>,
    /// The kinds of those checks.
    pub checked_by: Vec<CheckKind>,
    /// The keys of failures that a pass on this content has covered.
    pub cleared: Vec<u32>,
    /// Files that changed while a command of the session's ran, each with that command.
    pub changed_by: Vec<(String, String)>,
}

impl Sight {
    pub fn is_empty(&self) -> bool {
        let lists =
            [self.undone.len(), self.vouched_for.len(), self.cleared.len(), self.changed_by.len()];
        lists == [0; 4] && !self.is_all_undone
    }
}
