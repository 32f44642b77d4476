//! Judges a value: whether it only stands for a secret, could be one, or looks like one.

/// How much a value must look like a secret, given what surrounds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Needs {
    /// The value's place says that it is a secret, as in `--password VALUE`.
    AnyLiteral,
    /// A word nearby suggests it, as in "Password: VALUE". An ordinary word or a name is not one.
    Unusual,
    /// The word nearby has other uses, as in `cache_key=VALUE`.
    Random,
}

const STAND_IN_WORDS: &[&str] = &[
    "0",
    "1",
    "true",
    "false",
    "yes",
    "no",
    "on",
    "off",
    "none",
    "null",
    "nil",
    "undefined",
    "dummy",
    "fake",
    "example",
    "placeholder",
    "redacted",
    "set",
    "unset",
];

/// Names of types, encodings and algorithms, which mix letters and digits as passwords do.
const TECHNICAL_STEMS: &[&str] = &[
    "aes", "argon", "base", "bytes", "ed", "es", "float", "hs", "http", "int", "md", "oauth",
    "pbkdf", "pkcs", "rs", "sha", "uint", "utf", "uuid", "x",
];

impl Needs {
    pub fn is_met_by(self, value: &str) -> bool {
        if is_stand_in(value) {
            return false;
        }
        match self {
            Self::AnyLiteral => true,
            Self::Unusual => value.split_whitespace().any(is_unusual),
            Self::Random => !is_path(value) && has_random_run(value),
        }
    }
}

/// `$TOKEN`, `<your key>` or `***`: these show where a secret goes, not what it is.
fn is_stand_in(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_template = ["<", "{{", "[^", "[redacted", ".*", ".+", "your"]
        .iter()
        .any(|start| lower.starts_with(start));
    let is_format = matches!(value, "%s" | "%q" | "%v");
    let is_blanked = !lower.contains(|c: char| c.is_alphanumeric() && c != 'x');
    let is_flag = value.strip_prefix("--").is_some_and(is_lower_case_name);
    is_template
        || is_format
        || is_blanked
        || is_flag
        || is_reference(value)
        || STAND_IN_WORDS.contains(&lower.as_str())
}

/// A variable or a command's output. `${NAME:-default}` is not one: the default may be a secret.
fn is_reference(value: &str) -> bool {
    if value.starts_with('`') || value.starts_with("$(") || value.starts_with("$env:") {
        return true;
    }
    if let Some(inside) = value.strip_prefix("${") {
        let default = inside.split_once(":-").map(|(_, rest)| rest.trim_end_matches('}'));
        return default.is_none_or(is_stand_in);
    }
    let name = value.strip_prefix('$').or_else(|| value.strip_prefix('{')?.strip_suffix('}'));
    name.is_some_and(|name| {
        let name = name.split('/').next().unwrap_or(name);
        is_lower_case_name(name)
            || name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
    })
}

fn is_lower_case_name(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_lowercase() || matches!(c, '_' | '-' | '.'))
}

/// Unlike a word, a name in code, a path or a number in a sentence.
fn is_unusual(word: &str) -> bool {
    if word.len() < 6 || !word.is_ascii() || is_path(word) || is_code(word) {
        return false;
    }
    let has_letter = word.contains(|c: char| c.is_ascii_alphabetic());
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let has_symbol = word.contains(['!', '@', '#', '$', '%', '^', '*', '+']);
    let is_pin = word.bytes().all(|byte| byte.is_ascii_digit());
    // Several words run together. The longest words in common use are shorter.
    let is_phrase = word.len() >= 16 && word.bytes().all(|byte| byte.is_ascii_lowercase());
    has_letter && (has_digit || has_symbol)
        || is_pin
        || is_phrase
        || is_jumble(word)
        || has_random_run(word)
}

/// Capitals and small letters with too few vowels for a name. About a third of a name's are.
fn is_jumble(word: &str) -> bool {
    let has_inner_capital = word.as_bytes().windows(2).any(|pair| changes_class(pair[0], pair[1]));
    let vowels = word.chars().filter(|c| "aeiouAEIOU".contains(*c)).count();
    word.len() >= 10 && has_inner_capital && vowels * 4 <= word.len()
}

/// A call, an index, a field, or the name of a type such as `Uint8Array`.
pub fn is_code(word: &str) -> bool {
    if has_random_run(word) {
        return false;
    }
    let stem = word.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let after_stem = word[stem.len()..].trim_start_matches('-');
    let is_technical = TECHNICAL_STEMS.contains(&stem.to_ascii_lowercase().as_str())
        && after_stem.starts_with(|c: char| c.is_ascii_digit());
    let is_field = word.contains('.')
        && word.split('.').all(|part| part.starts_with(|c: char| c.is_alphabetic() || c == '_'));
    is_technical || is_field || word.contains(['(', '[']) || word.contains("::")
}

fn is_path(value: &str) -> bool {
    let is_rooted =
        ["./", "../", "~/", "http://", "https://"].iter().any(|start| value.starts_with(start));
    // Base64 has slashes too.
    is_rooted || value.contains('/') && !has_random_run(value)
}

/// Whether some run of letters and digits changes between capitals, small letters and digits more
/// often than a name does. A capital that begins a word, as in `camelCase`, does not count twice.
fn has_random_run(value: &str) -> bool {
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        let bytes = run.as_bytes();
        let changes = bytes.windows(2).filter(|pair| changes_class(pair[0], pair[1])).count();
        let has_inner_digit =
            bytes.windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic());
        let is_dense = changes * 4 > run.len() || has_inner_digit && changes * 6 >= run.len();
        run.len() >= 8 && is_dense && (changes >= 3 || has_inner_digit && !starts_a_word(run))
    })
}

fn changes_class(first: u8, second: u8) -> bool {
    first.is_ascii_digit() != second.is_ascii_digit()
        || first.is_ascii_lowercase() && second.is_ascii_uppercase()
}

/// Whether a capitalised word follows the last digit, as in `Uint8Array`.
fn starts_a_word(run: &str) -> bool {
    let last = run.rsplit(|c: char| c.is_ascii_digit()).next().unwrap_or_default();
    let mut letters = last.chars();
    letters.next().is_some_and(|c| c.is_ascii_uppercase())
        && letters.as_str().contains(['a', 'e', 'i', 'o', 'u'])
        && letters.all(|c| c.is_ascii_lowercase())
}
