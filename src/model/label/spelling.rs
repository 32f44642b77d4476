//! Whether a word is spelled as people spell words, and not as keys and passwords are.

use super::Expect;

const MAX_WORD_LETTERS: usize = 15;
pub(super) const MAX_NUMBER_DIGITS: usize = 5;
/// As in the time that names a migration.
const MAX_DIGITS_IN_A_PATH: usize = 14;
/// As `e2e`, `utf8`, `v2` and `200p` are.
pub(super) const MAX_SHORT_RUN: usize = 4;
const CAPITALISED_WORDS: &[&str] = &["Makefile", "Dockerfile", "Gemfile", "Debug", "Release"];

/// Words in one case, and small numbers: `origin`, `POST`, `v1.2.3`, `localhost:8080`.
pub(super) fn is_plain(word: &str) -> bool {
    let word = word.trim_matches(|c| "()[]{}\"'.,:;?…".contains(c));
    if !word.contains(char::is_alphanumeric) {
        // A rule of dashes or a lone operator, but no jumble of signs.
        let signs: Vec<_> = word.chars().collect();
        return signs.len() <= MAX_SHORT_RUN || signs.windows(2).all(|pair| pair[0] == pair[1]);
    }
    if CAPITALISED_WORDS.contains(&word) || word.len() == 1 {
        return true;
    }
    if word.is_ascii() && !word.contains(char::is_lowercase) && word.contains(char::is_uppercase) {
        return !word.contains(char::is_numeric) && is_plain(&word.to_ascii_lowercase());
    }
    // `admin:letmein` has the form of `test:unit`, so only a port may follow a colon.
    let word = word
        .rsplit_once(':')
        .filter(|(_, port)| is_number(port, MAX_NUMBER_DIGITS))
        .map_or(word, |(host, _)| host);
    // As in `@types/node` and `react@19`.
    let word = word.trim_start_matches(['@', '+']);
    let word = word
        .rsplit_once('@')
        .filter(|(_, version)| is_version(version))
        .map_or(word, |(package, _)| package);
    let (mut has_word, mut has_long_number, mut short_runs) = (false, false, 0);
    for run in runs(word) {
        if is_number(run, MAX_NUMBER_DIGITS) {
            has_long_number |= run.len() > 2;
        } else if is_lower_case_word(run) {
            has_word |= run.len() > 2;
        } else if (run.len() <= MAX_SHORT_RUN || has_a_unit(run))
            && !run.contains(char::is_uppercase)
        {
            short_runs += 1;
        } else {
            return false;
        }
    }
    // `summer-2024` is a password as often as not.
    let is_word_and_number = has_word && has_long_number && !word.contains('/');
    has_only(word, "-_./,*~…") && !is_word_and_number && short_runs <= 1
}

fn is_version(word: &str) -> bool {
    word == "latest" || runs(word.trim_start_matches(['v', '^'])).all(|run| is_number(run, 3))
}

/// As in `1200p` and `500ms`.
fn has_a_unit(run: &str) -> bool {
    let number = run.trim_end_matches(|c: char| c.is_ascii_lowercase());
    is_number(number, MAX_NUMBER_DIGITS) && run.len() - number.len() <= 2
}

/// Words in any case, between any signs: `HEAD~1`, `parseArgs\|toJson`, `*.test.ts`.
pub(super) fn is_name(word: &str, expect: Expect) -> bool {
    let is_numbered = expect == Expect::NumberedName;
    let is_known = |run: &str| {
        let digits = if is_numbered { MAX_DIGITS_IN_A_PATH } else { MAX_NUMBER_DIGITS };
        let has_digit = run.contains(|c: char| c.is_ascii_digit());
        is_number(run, digits)
            || run.len() <= MAX_SHORT_RUN
            || has_a_unit(run)
            || ((is_numbered || !has_digit) && is_identifier(run))
    };
    // `P@ssw0rd` and `ab12-cd34-ef56` have no long run to give them away.
    let is_inner_sign = |three: &[u8]| {
        three[0].is_ascii_alphabetic()
            && b"!@#$%&".contains(&three[1])
            && three[2].is_ascii_alphanumeric()
    };
    let mixed = runs(word).filter(|run| {
        run.contains(|c: char| c.is_ascii_digit())
            && run.len() > 2
            && !has_a_unit(run)
            && !is_number(run, usize::MAX)
    });
    expect != Expect::Plain
        && runs(word).all(is_known)
        && !word.as_bytes().windows(3).any(is_inner_sign)
        && mixed.count() <= if is_numbered { 2 } else { 1 }
}

/// Words run together, with one number at most: `SecretManagerClient`, `HTTPServer`, `sha256sum`.
fn is_identifier(run: &str) -> bool {
    if !run.is_ascii() {
        return !run.contains(|c: char| c.is_ascii_digit())
            || !run.contains(|c: char| c.is_ascii_alphabetic());
    }
    let is_one_piece = |a: &u8, b: &u8| {
        a.is_ascii_digit() == b.is_ascii_digit()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    };
    let pieces: Vec<_> = run.as_bytes().chunk_by(is_one_piece).collect();
    let numbers = pieces.iter().filter(|piece| piece[0].is_ascii_digit()).count();
    let letters = run.to_ascii_lowercase().replace(|c: char| c.is_ascii_digit(), "");
    let is_abbreviation = pieces.len() <= 2 && letters.len() <= MAX_SHORT_RUN + 2;
    // Random letters change their case every letter or two.
    let has_long_pieces = pieces.len() <= 2 + numbers
        || !run.contains(char::is_uppercase)
        || run.len() * 2 >= pieces.len() * 7;
    let abbreviations =
        pieces.iter().filter(|piece| piece.get(1).is_some_and(u8::is_ascii_uppercase));
    numbers <= 1
        && (pieces.len() == 1 || pieces.iter().all(|piece| begins_as_a_word(piece)))
        && (abbreviations.count() <= 1 || !run.contains(char::is_lowercase))
        && pieces.iter().all(|piece| piece.len() <= 2 * MAX_WORD_LETTERS)
        && has_long_pieces
        && (is_abbreviation || can_be_spoken(&letters))
}

/// Of `HTTPServer`, only `Server` is asked. A short piece may be an abbreviation.
fn begins_as_a_word(piece: &[u8]) -> bool {
    let word = &piece[piece.iter().rposition(u8::is_ascii_uppercase).unwrap_or(0)..];
    let start = word.get(..MAX_SHORT_RUN).unwrap_or_default().to_ascii_lowercase();
    word.len() <= MAX_SHORT_RUN
        || start.iter().any(|byte| b"aeiouy".contains(byte) || byte.is_ascii_digit())
}

/// In a script that is not Latin, any word is one.
fn is_lower_case_word(run: &str) -> bool {
    if !run.is_ascii() {
        return !run.contains(|c: char| c.is_ascii_digit())
            && !run.get(1..).is_some_and(|rest| {
                rest.contains(|c: char| c.is_ascii_uppercase()) && !is_of_another_script(run)
            });
    }
    run.bytes().all(|byte| byte.is_ascii_lowercase())
        && run.len() <= MAX_WORD_LETTERS
        && (run.len() <= MAX_SHORT_RUN + 2 || can_be_spoken(run))
}

/// Whether a text has letters beyond those of Latin's alphabets.
pub fn is_of_another_script(text: &str) -> bool {
    text.contains(|c: char| c.is_alphabetic() && c > '\u{24f}')
}

/// Random letters have fewer vowels than words do, and more of the rare letters.
fn can_be_spoken(letters: &str) -> bool {
    let is_vowel = |c: char| "aeiouy".contains(c);
    letters.matches(is_vowel).count() >= letters.len() / 5
        && letters.matches(['j', 'q', 'x', 'z']).count() * 6 <= letters.len().max(6)
        && letters.split(is_vowel).all(|consonants| consonants.len() <= 6)
}

pub(super) fn is_number(word: &str, max_digits: usize) -> bool {
    (1..=max_digits).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// The runs of letters and digits. The marks of other scripts belong to their letters.
fn runs(word: &str) -> impl Iterator<Item = &str> {
    word.split(|c: char| c == '…' || (c.is_ascii() && !c.is_ascii_alphanumeric()))
        .filter(|run| !run.is_empty())
}

pub(super) fn has_only(word: &str, signs: &str) -> bool {
    word.chars().all(|c| !c.is_ascii_punctuation() || signs.contains(c))
}
