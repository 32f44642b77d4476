//! The switches that decide what is stored and sent. One that cannot be read is off, so this tells
//! whether a line that sets nothing was meant for one.

use super::file::Contents;
use super::values::Setting;

const JOURNAL: &str = "journal";
const MEMORY: &str = "memory";
pub const ENABLED: &str = "enabled";
const SWITCHES: [&str; 3] = [JOURNAL, MEMORY, ENABLED];

/// The switch that a key names, allowing for another case and for a slip.
pub fn switch_meant_by(key: &str) -> Option<&'static str> {
    let key = key.to_lowercase();
    if key.contains(JOURNAL) {
        return Some(JOURNAL);
    }
    SWITCHES.into_iter().find(|switch| strsim::damerau_levenshtein(&key, switch) <= 1)
}

pub fn is_about_retention(key: &str) -> bool {
    key.to_lowercase().starts_with("retention")
}

/// The switches that a file may set on lines that cannot be read.
pub fn unreadable_in(contents: &Contents) -> Vec<&'static str> {
    // With no sign that the user wanted the voice off, it stays: it stores nothing.
    if contents.is_unreadable {
        return vec![JOURNAL, MEMORY];
    }
    let words = contents
        .broken_lines
        .iter()
        .flat_map(|line| line.split(|c: char| !c.is_ascii_alphabetic()));
    words.filter_map(switch_meant_by).collect()
}

/// The switches that stand under a table, where they set nothing. A line added at the end of a
/// file falls into its last table.
pub fn misplaced_in(contents: &Contents, may_be_shared: bool) -> Vec<&'static str> {
    let mut switches = Vec::new();
    for (key, value) in &contents.nested {
        // Other programs' tables have keys such as `enabled` and `journal_mode`.
        let may_be_theirs = may_be_shared && !key.eq_ignore_ascii_case(JOURNAL);
        if !may_be_theirs && bool::parse(value) != Ok(true) {
            switches.extend(switch_meant_by(key));
        }
    }
    switches
}
