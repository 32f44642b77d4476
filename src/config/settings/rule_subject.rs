//! What a rule is about, from the patterns as people type them.

use crate::model::rule::{Subject, text_regex};
use crate::util::error::{Result, fail};
use crate::util::text::label;

/// `docs/rules.md` states these three limits.
const MAX_PATTERNS: usize = 100;
const MAX_PATTERN_BYTES: usize = 200;
const MAX_TEXT_BYTES: usize = 1000;
/// Matching takes twice as long with each pair of braces.
const MAX_BRACES: usize = 4;
const MAX_STARS: usize = 8;

pub fn of(commands: &[String], paths: &[String], text: Option<&str>) -> Result<Subject> {
    match (commands.is_empty(), paths.is_empty(), text) {
        (false, false, _) => fail!("it has both a command and a path; make it two rules"),
        (false, _, Some(_)) => fail!("text is what an edit adds, so it goes with no command"),
        (true, true, None) => fail!("it needs a command, a path or a text"),
        _ if commands.len() + paths.len() > MAX_PATTERNS => {
            fail!("it lists more than {MAX_PATTERNS} patterns");
        }
        _ => {}
    }
    Ok(Subject {
        commands: commands.iter().map(|typed| command(typed.trim())).collect::<Result<_>>()?,
        paths: paths.iter().map(|typed| path(typed.trim())).collect::<Result<_>>()?,
        text: text.map(added_text).transpose()?,
    })
}

pub fn command(typed: &str) -> Result<String> {
    // As it is copied from a terminal.
    let pattern = typed.strip_prefix("$ ").unwrap_or(typed);
    check_shape(pattern)?;
    let joins = |word: &str| matches!(word, "&&" | "||" | "|" | ";") || word.ends_with([',', ';']);
    if pattern.split(' ').any(joins) {
        fail!("'{}' is several commands: list each by itself", label(pattern));
    }
    if pattern.contains(['|', '^', '{', '(']) || pattern.contains(":*") || pattern.contains(" .*") {
        fail!("a command is plain words with * as its only wildcard, such as 'git push * --force'");
    }
    Ok(pattern.replace(char::is_whitespace, " "))
}

pub fn path(typed: &str) -> Result<String> {
    check_shape(typed)?;
    if typed.starts_with('!') {
        fail!("a path cannot be negated with !");
    }
    let from_home = typed.strip_prefix("$HOME/").map(|rest| format!("~/{rest}"));
    Ok(from_home.as_deref().unwrap_or(typed).replace("**.", "**/*."))
}

fn check_shape(pattern: &str) -> Result<()> {
    if pattern.trim().is_empty() {
        fail!("its pattern is empty");
    }
    if pattern.len() > MAX_PATTERN_BYTES
        || pattern.matches('{').count() > MAX_BRACES
        || pattern.matches('*').count() > MAX_STARS
    {
        fail!("its pattern is too long, or has too many wildcards");
    }
    if pattern.contains(char::is_control) {
        fail!("its pattern has a control character; write a path with / between its folders");
    }
    Ok(())
}

fn added_text(pattern: &str) -> Result<String> {
    if pattern.len() > MAX_TEXT_BYTES {
        fail!("its text is longer than {MAX_TEXT_BYTES} bytes");
    }
    if pattern.contains('\u{8}') {
        fail!(r"in double quotes, \b is a backspace: put the text in single quotes");
    }
    if pattern.len() > 2 && pattern.starts_with('/') && pattern.ends_with("/i") {
        fail!("write its text without the slashes, and with (?i) before it to ignore case");
    }
    match text_regex(pattern) {
        Ok(regex) if regex.is_match("") => fail!("its text matches even where nothing is written"),
        Ok(_) => Ok(pattern.into()),
        Err(error) => fail!("its text is no regular expression that can be used here: {error}"),
    }
}
