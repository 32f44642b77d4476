//! A secret that is given a name: `TOKEN=…`, `"password": "…"`, `env['API_KEY'] = '…'`.

use std::ops::Range;

use super::range_of;
use super::values::{Needs, is_code};

/// How surely a name is that of a secret.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Name {
    Secret,
    /// It is also used for other things, as `key` is in `sort_key`.
    Ambiguous,
}

struct Ending {
    /// How the name ends, in small letters and without separators.
    name: &'static str,
    means: Name,
    #[cfg_attr(not(test), expect(dead_code, reason = "only the test reads a sample"))]
    sample: &'static str,
}

const fn secret(name: &'static str, sample: &'static str) -> Ending {
    Ending { name, means: Name::Secret, sample }
}

const fn ambiguous(name: &'static str, sample: &'static str) -> Ending {
    Ending { name, means: Name::Ambiguous, sample }
}

/// The first row that fits decides.
const ENDINGS: &[Ending] = &[
    secret("password", "**Password:** %12"),
    secret("passwd", "PASSWD=%12"),
    secret("passphrase", "passphrase: '%12'"),
    secret("secret", r#"{"client_secret": "%20"}"#),
    secret("token", "X-Auth-Token:%20"),
    secret("apikey", "os.environ['API_KEY']='%20'"),
    secret("accesskey", "AWS_SECRET_ACCESS_KEY=%40"),
    secret("secretkey", "SECRET_KEY = '%40'"),
    secret("privatekey", "privateKey: `%40`"),
    secret("accountkey", "AccountName=a;AccountKey=%44;"),
    secret("authkey", "X-Auth-Key: %20"),
    secret("signingkey", "signing_key => '%32'"),
    secret("encryptionkey", "encryptionKey := \"%32\""),
    secret("licensekey", "LICENSE_KEY=%20"),
    secret("masterkey", "RAILS_MASTER_KEY=%32"),
    secret("keybase", "secret_key_base: %64"),
    ambiguous("pass", "smtp.pass = %12"),
    ambiguous("pwd", "Uid=sa;Pwd=%12;"),
    ambiguous("pw", "admin_pw: %12"),
    ambiguous("auth", "_auth=%20"),
    ambiguous("pat", "GITHUB_PAT=%20"),
    ambiguous("credential", "credential: %20"),
    ambiguous("credentials", "CREDENTIALS=%20"),
    ambiguous("key", "STRIPE_KEY=%20"),
];

/// In a variable such as `TOKEN_FILE`, these last words say that it is about a secret but is none.
const ABOUT_A_SECRET: &[&str] = &[
    "FILE", "PATH", "DIR", "URL", "URI", "NAME", "ID", "ARN", "ENV", "VAR", "HEADER", "PREFIX",
    "TYPE", "LIMIT", "COUNT", "LENGTH", "LEN", "SIZE", "TTL", "TIMEOUT", "EXPIRY", "BUDGET",
    "USAGE", "ENABLED", "REQUIRED", "PATTERN", "REGEX", "RE", "SECONDS", "MS", "ENDPOINT",
];

/// After one of these, a quoted `"NAME=value"` is one variable and not a script.
pub const TAKE_A_VARIABLE: &[&str] =
    &["-e", "--env", "export", "env", "--build-arg", "-var", "--set"];

impl Name {
    /// `name` may be a variable, a flag, a header or a key in any format.
    pub fn of(name: &str) -> Option<Self> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
        let mut letters = stem.to_ascii_lowercase();
        letters.retain(|c| c.is_ascii_alphabetic());
        let by_ending = ENDINGS.iter().find(|row| letters.ends_with(row.name));
        match by_ending {
            Some(row) if row.means == Self::Secret => Some(Self::Secret),
            _ if is_variable(stem) && is_secret_variable(stem) => Some(Self::Secret),
            // A bare `key` is mostly that of a map, and `bypass` is no `pass`.
            Some(row) if letters != "key" && ends_with_word(stem, row.name) => Some(row.means),
            _ => None,
        }
    }
}

/// Written as environment variables are: in capitals.
pub fn is_variable(name: &str) -> bool {
    !name.contains(|c: char| c.is_lowercase() || c == '-')
}

/// In capitals, the telling word may stand anywhere, as in `DB_PASSWORD_PROD`.
fn is_secret_variable(name: &str) -> bool {
    let last_word = name.rsplit('_').next().unwrap_or(name);
    let is_password = ["_PASS", "_PW", "_PWD", "SSHPASS", "DBPASS", "PGPASS"]
        .iter()
        .any(|ending| name.ends_with(ending));
    let names_a_secret = ["PASSWORD_", "SECRET_", "TOKEN_", "API_KEY_", "APIKEY_"]
        .iter()
        .any(|word| name.contains(word));
    is_password || names_a_secret && !ABOUT_A_SECRET.contains(&last_word)
}

fn ends_with_word(name: &str, word: &str) -> bool {
    let Some((before, last)) = name.split_at_checked(name.len().saturating_sub(word.len())) else {
        return false;
    };
    let is_camel_case =
        before.ends_with(char::is_lowercase) && last.starts_with(char::is_uppercase);
    is_camel_case || !before.ends_with(char::is_alphabetic)
}

/// The name that ends `text`, which may be in quotes, brackets or Markdown's emphasis.
pub fn name_ending(text: &str) -> &str {
    let bare = text.trim_end_matches([' ', '\t', '"', '\'', '`', '\\', ']', '*']);
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    &bare[bare.trim_end_matches(is_in_name).len()..]
}

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut resume_at = 0;
    for at in memchr::memchr2_iter(b'=', b':', text.as_bytes()) {
        if at < resume_at {
            continue;
        }
        let Some((value, needs)) = assigned_at(text, at) else { continue };
        let range = range_of(value, text);
        let is_secret = needs.is_met_by(value);
        // A long value is searched no further, or `a=b=c=…` would take quadratic time.
        if is_secret || value.len() > 256 {
            resume_at = range.end;
        }
        if is_secret {
            found.push(range);
        }
    }
    found
}

/// The value that the `=` or `:` at this place gives to a secret's name, if it follows one.
fn assigned_at(text: &str, at: usize) -> Option<(&str, Needs)> {
    let (before, rest) = text.split_at(at);
    let name = name_ending(before);
    let kind = Name::of(name)?;
    if rest.starts_with("::") {
        return None;
    }
    let operator = ["===", "==", "=>", ":=", "=", ":"]
        .into_iter()
        .find(|operator| rest.starts_with(operator))?;
    let after = &rest[operator.len()..];
    let value_start = skip_padding(after);
    let value = quoted_variable(before, name, after).unwrap_or_else(|| value_at(value_start));

    let is_tight = before.ends_with(name) && value_start.len() == after.len();
    let is_quoted = !value_start.starts_with(value);
    let needs = match kind {
        Name::Ambiguous => Needs::Random,
        Name::Secret if operator == "=" && is_tight && is_variable(name) => Needs::AnyLiteral,
        Name::Secret if is_quoted && !value.contains(' ') && !value_start.starts_with('`') => {
            Needs::AnyLiteral
        }
        Name::Secret if is_config_line(before, name, value_start, value) => Needs::AnyLiteral,
        Name::Secret => Needs::Unusual,
    };
    Some((value, needs))
}

/// The whole value in `-e "NAME=two words"`.
fn quoted_variable<'a>(before: &str, name: &str, after: &'a str) -> Option<&'a str> {
    if !is_variable(name) {
        return None;
    }
    let before_name = before.strip_suffix(name)?;
    let before_quote = before_name.strip_suffix(['"', '\''])?;
    let previous = before_quote.split_whitespace().next_back()?;
    let value = &after[..quoted_length(after, &before_name[before_quote.len()..])?];
    if TAKE_A_VARIABLE.contains(&previous) && !value.contains("$(") { Some(value) } else { None }
}

/// Blanks, and the end of Markdown's emphasis in `**Password:** value`.
fn skip_padding(text: &str) -> &str {
    let unstyled = text.trim_start_matches(['*', '_']);
    let text = if unstyled.starts_with([' ', '\t']) { unstyled } else { text };
    text.trim_start_matches([' ', '\t'])
}

/// A line of YAML or INI, such as `password: letmein12`, with nothing else on it.
fn is_config_line(before: &str, name: &str, value_start: &str, value: &str) -> bool {
    let indent = before.trim_end_matches(' ').strip_suffix(name).unwrap_or(name);
    let starts_line = indent.trim_end_matches(' ').chars().next_back().is_none_or(|c| c == '\n');
    let rest = value_start.strip_prefix(value).unwrap_or(value_start);
    let ends_line = rest.is_empty() || rest.starts_with(['\r', '\n']);
    let is_plain = value.len() >= 8 && !is_code(value) && !value.contains(char::is_uppercase);
    starts_line && ends_line && is_plain && name.starts_with(char::is_lowercase)
}

/// The value that starts `text`: what is inside its quotes, or one word. It never holds a shell's
/// operator outside quotes, or a command inside them, so hiding it cannot hide a command.
fn value_at(text: &str) -> &str {
    let opening = ["\\\"", "$'", "\"", "'", "`"].into_iter().find(|quote| text.starts_with(quote));
    let Some(opening) = opening else { return bare_word(text) };
    let inside = &text[opening.len()..];
    match quoted_length(inside, opening.trim_start_matches('$')) {
        // In `grep "token=" src "x"`, the quote closes a string rather than opening one.
        _ if inside.starts_with([' ', ')', ',', ';']) => &inside[..0],
        Some(length) if !inside[..length].contains("$(") && !inside[..length].contains('`') => {
            &inside[..length]
        }
        _ => bare_word(inside),
    }
}

/// How far it is to the closing quote, if that is on this line.
fn quoted_length(text: &str, closing: &str) -> Option<usize> {
    let mut is_escaped = false;
    for (at, c) in text.char_indices().take(4096) {
        if c == '\n' {
            break;
        }
        if !is_escaped && text[at..].starts_with(closing) {
            return Some(at);
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    None
}

fn bare_word(text: &str) -> &str {
    let mut end = 0;
    while let Some(c) = text[end..].chars().next() {
        let rest = &text[end + c.len_utf8()..];
        let ends_word = c.is_whitespace()
            || ";&|<>`，。；）".contains(c)
            || c == '$' && rest.starts_with('(')
            || c == '\\' && rest.starts_with(['n', '"', '|']);
        if ends_word {
            break;
        }
        end += c.len_utf8();
        // A shell joins `ab"cd"` into one word.
        if matches!(c, '"' | '\'') {
            let joined = rest.trim_start_matches(char::is_alphanumeric);
            if !joined.starts_with(c) || joined.len() == rest.len() {
                end -= 1;
                break;
            }
            end += rest.len() - joined.len() + 1;
        }
    }
    let word = &text[..end];
    let closers = if word.contains('{') { ".,:)]*" } else { ".,:)]*}" };
    word.trim_end_matches(|c| closers.contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::redact::fill_sample;

    #[test]
    fn each_row_finds_the_secret_in_its_sample_and_no_more() {
        for row in ENDINGS {
            let (text, secret) = fill_sample(row.sample);
            let found: Vec<_> = find(&text).into_iter().map(|range| &text[range]).collect();
            assert_eq!(found, [secret], "{}", row.name);
        }
    }
}
