//! Finds out why the voice would not arrive, and says what cures it.

pub mod host;
pub mod own;
mod probe;

use chrono::TimeDelta;

/// The times that we store are cut to the millisecond, and a file's time is not.
const SAME_MOMENT: TimeDelta = TimeDelta::milliseconds(1);
