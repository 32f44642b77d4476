//! Which words of a command are understood, and so may be stored. No list of where programs take
//! their secrets can be whole, so this lists what to keep, and all else becomes `…`.

mod spelling;

use std::ops::Range;

pub use spelling::is_of_another_script;
use spelling::{MAX_NUMBER_DIGITS, MAX_SHORT_RUN, has_only, is_name, is_number, is_plain};

use super::filename;
use crate::util::redact::assignments::Name;
use crate::util::spliced::{range_of, replace};
use crate::util::text::{self, LABEL_CHARS};

pub const GAP: &str = "…";

/// No word or path that is worth keeping is longer.
const MAX_WORD_BYTES: usize = 1024;

const DATA_EXTENSIONS: &[&str] = &[
    "json",
    "jsonl",
    "jsonc",
    "toml",
    "yaml",
    "yml",
    "xml",
    "ini",
    "cfg",
    "conf",
    "lock",
    "md",
    "mdx",
    "txt",
    "log",
    "csv",
    "html",
    "tex",
    "pdf",
    "png",
    "svg",
    "zip",
    "gz",
    "sln",
    "csproj",
    "gradle",
    "xcodeproj",
    "xcworkspace",
    "exe",
    "cmd",
    "bat",
    "ipynb",
    "output",
];

/// What a word is expected to be, going by the program that is given it.
#[derive(Clone, Copy, PartialEq)]
pub enum Expect {
    /// Nothing: the program may take a secret anywhere. Only words in one case, small numbers and
    /// paths stay.
    Plain,
    /// The name of a file, a symbol or a branch, or a pattern for one, in any case.
    Name,
    /// The name of a program or a test, which may also have digits in it.
    NumberedName,
}

/// A search pattern, a URL or a description, as it may be stored.
pub fn of_text(text: &str, expect: Expect) -> String {
    let text = text::head(text, MAX_WORD_BYTES);
    let cuts = unknown_in_text(text, expect).into_iter().map(|range| (range, GAP));
    finish(&replace(text, cuts.collect()))
}

/// On one line, with each run of gaps as one, and at most 80 characters long.
pub fn finish(kept: &str) -> String {
    text::cut(&tidy(kept), LABEL_CHARS)
}

pub fn tidy(kept: &str) -> String {
    let mut line = text::one_line(kept);
    for run in ["… …", "……"] {
        while line.contains(run) {
            line = line.replace(run, GAP);
        }
    }
    line
}

/// The parts of a text that are not understood, word by word.
pub fn unknown_in_text(text: &str, expect: Expect) -> Vec<Range<usize>> {
    let parts = text.split_whitespace().flat_map(|word| unknown_in_word(word, expect));
    parts.map(|part| range_of(part, text)).collect()
}

/// The slices of one word that are not understood.
fn unknown_in_word(word: &str, expect: Expect) -> Vec<&str> {
    if word.len() > MAX_WORD_BYTES {
        return vec![word];
    }
    if let Some((scheme, rest)) = word.split_once("://") {
        let is_scheme = is_name(scheme, Expect::Name) || is_plain(scheme);
        return if is_scheme && !scheme.contains('=') { unknown_in_url(rest) } else { vec![word] };
    }
    if word.starts_with('-') {
        return unknown_in_flag(word, expect);
    }
    if let Some((name, value)) = word.split_once('=')
        && name.ends_with(|c: char| c.is_alphanumeric())
        && (expect != Expect::NumberedName || !name.contains(char::is_lowercase))
    {
        // Base64 ends in `=`, so the name must be understood too.
        let is_variable =
            is_name(name, Expect::NumberedName) && (!value.is_empty() || expect != Expect::Plain);
        return if is_variable { with_letters(value) } else { vec![word] };
    }
    if is_plain(word) || is_name(word, expect) { Vec::new() } else { unknown_in_path(word) }
}

/// A flag keeps its name. What is joined to it is judged as any word is.
fn unknown_in_flag(word: &str, expect: Expect) -> Vec<&str> {
    // As in `-only-testing:AppTests`, unlike `-uadmin:letmein`.
    let with_colon =
        word.split_once(':').filter(|(flag, _)| is_plain(flag) && flag[1..].contains('-'));
    let (flag, value) = with_colon.or(word.split_once('=')).unwrap_or((word, ""));
    let name = flag.trim_start_matches('-');
    let is_long = flag.starts_with("--");
    // As in `-pSecret`, unlike `-xzvf`, `-nA3`, `-Recurse`, `-Dtest` and `-showBuildSettings`.
    let second_is_capital = name.chars().nth(1).is_some_and(char::is_uppercase);
    let is_short_group = name.len() <= MAX_SHORT_RUN && name.chars().all(char::is_alphanumeric);
    let is_understood = is_short_group
        || is_plain(name)
        || (is_name(name, Expect::Name)
            && !name.contains(['@', ':', '!'])
            && (is_long || !second_is_capital))
        || name.get(1..).is_some_and(|joined| !is_long && is_number_or_path(joined));
    let names_a_secret = name.rsplit('.').next().and_then(Name::of) == Some(Name::Secret);
    match name.get(1..) {
        _ if is_understood && value.is_empty() => Vec::new(),
        _ if is_understood && (value.starts_with('-') || names_a_secret) => vec![value],
        _ if is_understood => unknown_in_word(value, expect),
        Some(joined) if !is_long => vec![&word[flag.len() - joined.len()..]],
        _ => vec![word],
    }
}

fn is_number_or_path(word: &str) -> bool {
    is_number(word, MAX_NUMBER_DIGITS)
        || (word.starts_with(['/', '.']) && unknown_in_path(word).is_empty())
}

/// A URL keeps its host and its path, and never its user, its query or its fragment.
fn unknown_in_url(rest: &str) -> Vec<&str> {
    let (user, rest) = rest
        .rsplit_once('@')
        .filter(|(user, _)| !user.ends_with('/'))
        .unwrap_or((&rest[..0], rest));
    let (address, query) = rest.split_once(['?', '#', ';']).unwrap_or((rest, &rest[..0]));
    let (host, path) = address.split_at(address.find('/').unwrap_or(address.len()));
    let (name, port) = host.split_once(':').unwrap_or((host, "0"));
    if !is_name(name, Expect::NumberedName)
        || !is_number(port.trim_end_matches('…'), MAX_NUMBER_DIGITS)
    {
        return [user, rest].into_iter().flat_map(with_letters).collect();
    }
    // A web hook's secret is a part of its path, so that is read more strictly than a file's.
    let is_known = |name: &&str| {
        is_plain(name)
            || is_name(name, Expect::Name) && !name.chars().skip(1).any(char::is_uppercase)
            || has_known_extension(name) && unknown_in_path(name).is_empty()
    };
    let unknown_names = path.split('/').filter(|name| !is_known(name));
    [user, query].into_iter().flat_map(with_letters).chain(unknown_names).collect()
}

/// A path loses the names that look random. Any other word is lost whole.
fn unknown_in_path(word: &str) -> Vec<&str> {
    let is_rooted = ["/", "./", "../", "~/", "_", "…", "\\", ".\\"]
        .iter()
        .any(|root| word.starts_with(root) && (*root != "_" || word.contains('/')))
        || word.get(1..3).is_some_and(|drive| drive == ":\\" || drive == ":/");
    let file = word
        .split("::")
        .next()
        .unwrap_or(word)
        .trim_end_matches(|c: char| c.is_ascii_digit() || ":,…".contains(c));
    let has_folders = word.matches('/').count() > 1
        && word.split('/').next().is_some_and(|first| first.len() > 2 && is_plain(first));
    if is_rooted || has_folders || has_known_extension(file) {
        let is_known = |name: &&str| {
            let stem = name.rsplit_once('.').filter(|_| has_known_extension(name));
            let is_source = filename::is_source(name) && has_only(name, "-_.");
            is_source
                || is_name(stem.map_or(name, |(stem, _)| stem), Expect::NumberedName)
                    && !name.contains(['!', '#', '%', '='])
        };
        return word.split(['/', '\\']).filter(|name| !is_known(name)).collect();
    }
    let is_relative =
        word.contains('/') && has_only(word, "/-_.*@…") && is_name(word, Expect::Name);
    if is_relative { Vec::new() } else { vec![word] }
}

fn has_known_extension(path: &str) -> bool {
    let extension = path.rsplit_once('.').map(|(_, extension)| extension);
    filename::is_source(path)
        || extension.is_some_and(|extension| DATA_EXTENSIONS.contains(&extension))
}

fn with_letters(part: &str) -> Vec<&str> {
    if part.contains(char::is_alphanumeric) { vec![part] } else { Vec::new() }
}
