//! The hosts' versions, which are dotted numbers but not all semantic: some are dates.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::process;
use super::text::label;

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_OUTPUT_BYTES: usize = 256 * 1024;

/// Asks a program for its version. It runs in an empty folder, so that it loads no project's files.
pub fn of(program: &Path) -> Option<String> {
    let empty = tempfile::tempdir().ok()?;
    let mut command = Command::new(program);
    command.arg("--version").current_dir(empty.path()).env("PWD", empty.path());
    let output = process::run(command, "", TIMEOUT, MAX_OUTPUT_BYTES).ok()?.stdout;
    let words = output.split(|c: char| c.is_whitespace() || "v()".contains(c));
    words
        .map(|word| word.trim_end_matches('.'))
        .find(|word| word.starts_with(char::is_numeric) && word.contains('.'))
        .map(label)
}

/// A build from source, numbered 0.0.0, never counts as older.
pub fn is_older(version: &str, than: &str) -> bool {
    numbers(version) < numbers(than) && numbers(version) != [0; 3]
}

fn numbers(version: &str) -> [u64; 3] {
    let parts = version.split(|c: char| !c.is_ascii_digit());
    let mut numbers = [0; 3];
    for (number, part) in numbers.iter_mut().zip(parts) {
        *number = part.parse().unwrap_or(0);
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_by_number() {
        assert!(is_older("2.1.80", "2.1.157") && is_older("2026.06.30-abc", "2026.07"));
        assert!(!is_older("2.1.157", "2.1.157") && !is_older("0.140.0-alpha.1", "0.140.0"));
        assert!(!is_older("3.20", "3.20.0") && !is_older("0.0.0", "0.140.0"));
    }
}
