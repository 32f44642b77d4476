//! The old and the new text of an edit that a script makes, where the script is plain enough.

use crate::model::action::Rewrite;

const MAX_REPLACEMENTS: usize = 50;

/// For `s/old/new/`, and for `i`, `a` and `d` after an address.
pub fn of_sed(scripts: &[&str]) -> Option<Rewrite> {
    let (mut old, mut new) = (String::new(), String::new());
    for script in scripts {
        let (pattern, command) = match script.strip_prefix('/') {
            Some(rest) => rest.split_once('/')?,
            None => {
                ("", script.trim_start_matches(|c: char| c.is_ascii_digit() || ",$".contains(c)))
            }
        };
        let mut letters = command.trim_start().chars();
        match letters.next()? {
            's' => {
                let delimiter = letters.next()?;
                let escaped = format!("\\{delimiter}");
                let parts = letters.as_str().replace(&escaped, "\0");
                let mut parts = parts.split(delimiter).map(|part| part.replace('\0', &escaped));
                let (found, replacement) = (parts.next()?, parts.next()?);
                let found = found.trim_start_matches('^');
                // A group may bring back any part of what was found.
                if replacement.contains("\\1") || replacement.contains("$1") {
                    new += &plain(found);
                }
                new += &plain(&replacement.replace('&', found));
                old += &plain(found);
            }
            'i' | 'a' => new += &plain(letters.as_str()),
            'd' => old += &plain(pattern),
            _ => return None,
        }
    }
    Some(Rewrite::new(Some(&old), &new))
}

/// For a script whose replacements are all of texts, or of variables that were given one.
pub fn of_script(code: &str) -> Option<Rewrite> {
    let (mut olds, mut news) = (Vec::new(), Vec::new());
    for (at, call) in code.match_indices(".replace(").take(MAX_REPLACEMENTS) {
        let (before, arguments) = (&code[..at], &code[at + call.len()..]);
        let (old, rest) = argument(arguments, before)?;
        let (new, _) = argument(rest.trim_start().strip_prefix(',')?, before)?;
        olds.push(plain(old));
        news.push(plain(new));
    }
    (!olds.is_empty()).then(|| Rewrite::of_pieces(&olds, &news))
}

/// The first argument's text, and what follows it. `before` is where a variable was given one.
fn argument<'a>(arguments: &'a str, before: &'a str) -> Option<(&'a str, &'a str)> {
    if let Some(found) = literal(arguments) {
        return Some(found);
    }
    let (name, rest) = arguments.split_at(arguments.find([',', ')'])?);
    let assignments = [format!("{} = ", name.trim()), format!("{}=", name.trim())];
    let (_, value) = assignments.iter().find_map(|start| before.rsplit_once(start.as_str()))?;
    Some((literal(value)?.0, rest))
}

fn literal(code: &str) -> Option<(&str, &str)> {
    let code = code.trim_start();
    let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| code.starts_with(quote))?;
    code[quote.len()..].split_once(quote)
}

/// As a line of text, without a pattern's escapes and anchors.
fn plain(text: &str) -> String {
    text.trim_start_matches('^').replace("\\n", "\n").replace('\\', "") + "\n"
}
