//! A secret that is given a name: `TOKEN=…`, `"password": "…"`, `env['API_KEY'] = '…'`.

use std::ops::Range;

use heck::ToSnakeCase;

use super::values::{Needs, is_code};
use crate::util::sh::dialect::Dialect;
use crate::util::sh::parse::first_word;
use crate::util::spliced::range_of;
use crate::util::text::head;

const MAX_VALUE_BYTES: usize = 4096;

/// How surely a name is that of a secret.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Name {
    Secret,
    /// The name is also used for other things, as `key` is in `sort_key`.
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

/// In a name such as `TOKEN_FILE`, these last words say that it is about a secret but is none.
const ABOUT_A_SECRET: &[&str] = &[
    "file", "path", "dir", "url", "uri", "name", "id", "arn", "env", "var", "header", "prefix",
    "type", "limit", "count", "length", "len", "size", "ttl", "timeout", "expiry", "budget",
    "usage", "enabled", "required", "pattern", "regex", "re", "seconds", "ms", "endpoint", "stdin",
    "fd", "field", "label", "input", "error", "policy", "ref", "store", "manager", "provider",
];

/// Words by which a sentence gives a name its value.
const LINKS: [&str; 9] = [
    " is set to ",
    " was set to ",
    " set to ",
    " is now ",
    " is ",
    " was ",
    " equals ",
    " to ",
    " 设为 ",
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
            _ if is_password_variable(stem) => Some(Self::Secret),
            _ if let Some(kind) = Self::by_any_word(stem) => Some(kind),
            // A bare `key` is mostly that of a map, and `bypass` is no `pass`.
            Some(row) if letters != "key" && ends_with_word(stem, row.name) => Some(row.means),
            _ => None,
        }
    }

    /// The telling word may stand anywhere, and in the plural: `db_password_prod`, `API_KEYS`.
    fn by_any_word(name: &str) -> Option<Self> {
        let lower = name.to_ascii_lowercase();
        if !["pass", "secret", "token", "key"].iter().any(|part| lower.contains(part)) {
            return None;
        }
        let words: Vec<_> = name.to_snake_case().split('_').map(String::from).collect();
        if ABOUT_A_SECRET.contains(&words.last()?.as_str()) {
            return None;
        }
        let pairs = words.windows(2).map(<[String]>::concat);
        let telling = words.iter().cloned().chain(pairs).find(|word| {
            let singular = word.strip_suffix('s').unwrap_or(word);
            ENDINGS.iter().any(|row| row.means == Self::Secret && row.name == singular)
        })?;
        // Parsers and language models have tokens too.
        let is_in_doubt = telling == "tokens" || (telling == "token" && !is_variable(name));
        Some(if is_in_doubt { Self::Ambiguous } else { Self::Secret })
    }
}

/// Written as environment variables are: in capitals.
pub fn is_variable(name: &str) -> bool {
    !name.contains(|c: char| c.is_lowercase() || c == '-')
}

fn is_password_variable(name: &str) -> bool {
    let endings = ["_PASS", "_PW", "_PWD", "SSHPASS", "DBPASS", "PGPASS"];
    is_variable(name) && endings.iter().any(|ending| name.ends_with(ending))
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
    found.extend(stated_in_words(text));
    found
}

/// As in "`API_KEY` is set to `X`".
fn stated_in_words(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for at in memchr::memchr_iter(b' ', text.as_bytes()) {
        let (before, rest) = text.split_at(at);
        let Some(after) = LINKS.iter().find_map(|link| rest.strip_prefix(link)) else { continue };
        let name = name_ending(before);
        // A plain word, such as "token", is left to the patterns for sentences.
        let is_an_identifier = name.contains('_') || is_variable(name) || before.ends_with('`');
        if !is_an_identifier || Name::of(name) != Some(Name::Secret) {
            continue;
        }
        let value = value_at(after.trim_start_matches('*'));
        let is_quoted_setting = rest.starts_with(" is set to ") && !after.starts_with(value);
        let needs =
            if is_quoted_setting && !is_code(value) { Needs::AnyLiteral } else { Needs::Unusual };
        if needs.is_met_by(value) {
            found.push(range_of(value, text));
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
    let value = quoted_variable(text, before, name).unwrap_or_else(|| value_at(value_start));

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
fn quoted_variable<'a>(text: &'a str, before: &str, name: &str) -> Option<&'a str> {
    if !is_variable(name) {
        return None;
    }
    let before_name = before.strip_suffix(name)?;
    let before_quote = before_name.strip_suffix(['"', '\''])?;
    let previous = before_quote.split_whitespace().next_back()?;
    let start = before.len() + 1;
    let end = before_quote.len() + plain_part(&text[before_quote.len()..]).end;
    if TAKE_A_VARIABLE.contains(&previous) { text.get(start..end) } else { None }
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
    // Markdown's code, and a string inside JSON, are no shell's quotes.
    for mark in ["`", "\\\""] {
        if let Some(inside) = text.strip_prefix(mark) {
            let line = head(inside, MAX_VALUE_BYTES).lines().next().unwrap_or_default();
            return line.split_once(mark).map_or_else(|| bare_word(inside), |(value, _)| value);
        }
    }
    let opening = ["$'", "\"", "'"].into_iter().find(|quote| text.starts_with(quote));
    let Some(inside) = opening.map(|quote| &text[quote.len()..]) else { return bare_word(text) };
    // In `grep "token=" src "x"`, the quote closes a string rather than opening one.
    if inside.starts_with([' ', ')', ',', ';']) {
        return &inside[..0];
    }
    let plain = plain_part(text);
    if plain.start == 0 { bare_word(inside) } else { &text[plain] }
}

/// Where the first word's text lies, up to its closing quote or a substitution.
fn plain_part(text: &str) -> Range<usize> {
    let word = first_word(Dialect::Prose, head(text, MAX_VALUE_BYTES));
    let mut pieces = word.source_ranges();
    let first = pieces.next().unwrap_or_default();
    pieces.fold(
        first,
        |so_far, next| if next.start == so_far.end { so_far.start..next.end } else { so_far },
    )
}

/// One word, without the punctuation of the sentence or the string around it.
fn bare_word(text: &str) -> &str {
    if text.starts_with([' ', '\t']) {
        return &text[..0];
    }
    let mut end = first_word(Dialect::Prose, head(text, MAX_VALUE_BYTES)).span.end;
    // A call stays whole, so that it is known for code.
    end += usize::from(end > 0 && text[end..].starts_with('('));
    let word = &text[..end];
    let escapes = ["\\n", "\\\"", "\\|"].iter().filter_map(|escape| word.find(escape));
    // A shell joins `ab"cd"` into one word, while a quote on its own closes a string.
    let lone_quotes = ['"', '\''].into_iter().filter_map(|quote| {
        let (before, after) = word.split_once(quote)?;
        let rest = after.trim_start_matches(char::is_alphanumeric);
        (!rest.starts_with(quote) || rest.len() == after.len()).then_some(before.len())
    });
    let word = &word[..escapes.chain(lone_quotes).min().unwrap_or(end)];
    let closers = if word.contains('{') { ".,:]*" } else { ".,:]*}" };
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
