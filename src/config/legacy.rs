//! AI Inner OS used the same folder as we do. Its stock files have the names of our built-in ones,
//! and must not be taken for the user's overrides. `edit::legacy` clears them away.

use super::layout::Store;

/// A file that only AI Inner OS has.
const SURE_SIGN: &str = "hooks/lib/constants.js";

pub const STOCK_FILES: [&str; 7] = [
    "protocol/SKILL.md",
    "personas/default.md",
    "personas/tsundere.md",
    "personas/cold.md",
    "personas/cheerful.md",
    "personas/philosopher.md",
    "personas/sarcastic.md",
];

pub fn is_present(store: &Store) -> bool {
    store.is_dedicated() && store.root.join(SURE_SIGN).exists()
}

pub fn is_stock_file(store: &Store, name: &str) -> bool {
    STOCK_FILES.contains(&name) && is_present(store)
}
