//! Lists that are stored with a session, and so must not grow.

use std::collections::VecDeque;

/// Adds an item, and drops the oldest ones beyond `limit`.
pub fn push_bounded<T>(list: &mut VecDeque<T>, item: T, limit: usize) {
    let excess = (list.len() + 1).saturating_sub(limit);
    list.drain(..excess);
    list.push_back(item);
}

/// Drops the oldest items beyond `limit`.
pub fn keep_last<T>(list: &mut Vec<T>, limit: usize) {
    list.drain(..list.len().saturating_sub(limit));
}
