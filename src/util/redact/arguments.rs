//! Secrets that are known by their place among a command's words: `--password X`, `mysql -pX`.

use std::ops::Range;

use super::assignments::Name;
use super::values::Needs;
use crate::util::sh::dialect::Dialect;
use crate::util::sh::parse::parse_in;
use crate::util::sh::syntax::Word;
use crate::util::spliced::range_of;

/// A flag that takes a secret, though its name does not say so.
struct Flag {
    #[cfg_attr(not(test), expect(dead_code, reason = "only the test reads a name"))]
    name: &'static str,
    /// An earlier word of the command must be one of these.
    after: &'static [&'static str],
    flags: &'static [&'static str],
    value: Value,
    #[cfg_attr(not(test), expect(dead_code, reason = "only the test reads a sample"))]
    sample: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum Value {
    /// In the next word, or joined to the flag.
    Whole,
    /// Only when joined to the flag: `mysql -p app` asks for the password, and opens `app`.
    Joined,
    /// The part after this character, as in `user:password`. With none, the user is an API key.
    After(char),
}

#[rustfmt::skip]
const FLAGS: &[Flag] = &[
    Flag { name: "curl user", after: &["curl"], flags: &["-u", "-U", "--user", "--proxy-user"],
        value: Value::After(':'), sample: "curl -su admin:%12 localhost" },
    Flag { name: "curl cookie", after: &["curl"], flags: &["-b", "--cookie"],
        value: Value::After('='), sample: "curl -b session=%20 localhost" },
    Flag { name: "HTTPie user", after: &["http", "https", "xh", "xhs"], flags: &["-a", "--auth"],
        value: Value::After(':'), sample: "http -a admin:%12 localhost" },
    Flag { name: "MySQL or 7-Zip", flags: &["-p"],
        after: &["mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlcheck", "mysqlshow",
            "mysqlsh", "mariadb", "mariadb-dump", "mariadb-admin", "7z", "7za", "7zz"],
        value: Value::Joined, sample: "mysqldump -u root -p%12 app" },
    Flag { name: "login",
        after: &["sshpass", "login", "mongosh", "mongodump", "mongorestore", "twine"],
        flags: &["-p"], value: Value::Whole, sample: "docker login -u me -p %12" },
    Flag { name: "Redis", after: &["redis-cli", "valkey-cli"], flags: &["-a"],
        value: Value::Whole, sample: "redis-cli -a %12 ping" },
    Flag { name: "Redis server", after: &["redis-server"], flags: &["--requirepass"],
        value: Value::Whole, sample: "redis-server --requirepass %12" },
    Flag { name: "sqlcmd or zip", after: &["sqlcmd", "zip", "unzip"], flags: &["-P"],
        value: Value::Whole, sample: "sqlcmd -S db -U sa -P %12" },
    Flag { name: "OpenSSL", after: &["openssl"], flags: &["-pass", "-passin", "-passout"],
        value: Value::After(':'), sample: "openssl enc -pass pass:%12" },
    Flag { name: "OpenSSL or NuGet key", after: &["openssl", "nuget"], flags: &["-k", "-K"],
        value: Value::Whole, sample: "dotnet nuget push a.nupkg -k %20" },
    Flag { name: "Kubernetes secret", after: &["secret", "secrets"], flags: &["--from-literal"],
        value: Value::After('='), sample: "kubectl create secret generic a --from-literal=db=%12" },
    Flag { name: "keytool", after: &["keytool", "jarsigner"], flags: &["-storepass", "-keypass"],
        value: Value::Whole, sample: "keytool -list -storepass %12" },
    Flag { name: "LDAP or Keychain", flags: &["-w"],
        after: &["ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldappasswd", "ldapwhoami",
            "add-generic-password"],
        value: Value::Whole, sample: "ldapsearch -D admin -w %12" },
    Flag { name: "ssh-keygen", after: &["ssh-keygen"], flags: &["-N", "-P"],
        value: Value::Whole, sample: "ssh-keygen -t ed25519 -N %12" },
    Flag { name: "Samba user", after: &["smbclient", "rpcclient"], flags: &["-U", "--user"],
        value: Value::After('%'), sample: "smbclient -U me%%12 //files/share" },
    Flag { name: "forge secret", after: &["secret", "secrets"], flags: &["-b", "--body", "--value"],
        value: Value::Whole, sample: "gh secret set DEPLOY --body %20" },
];

/// After one of these words, a secret's name is followed by its value: `set -gx API_KEY X`.
const SETTERS: &[&str] = &["set", "setenv", "setx", "config"];

const MAX_QUOTE_DEPTH: usize = 3;

/// A secret that some words may hold, and how much it must look like one.
pub struct Candidate<'a> {
    /// The index of its word.
    pub word: usize,
    pub value: &'a str,
    pub needs: Needs,
}

impl Candidate<'_> {
    /// Where the value lies in the text that its word is a slice of.
    pub fn range_in(&self, text: &str) -> Range<usize> {
        range_of(self.value, text)
    }
}

/// The candidates among the words of one command. Any of the first `programs` words may name a
/// program, as in `ssh box mysql -pX`. A later one names a file or a test.
pub fn candidates<'a>(words: &[&'a str], programs: usize) -> Vec<Candidate<'a>> {
    let mut found = Vec::new();
    let mut rows: Vec<&Flag> = Vec::new();
    let mut follows_setter = false;
    for (index, word) in words.iter().enumerate() {
        found.extend(rows.iter().filter_map(|row| row.value_at(words, index)));
        found.extend(named_value_at(words, index, follows_setter));

        // In prose, a command may be in quotes or brackets.
        let program = word.rsplit(['/', '"', '\'', '(']).next().unwrap_or(word);
        follows_setter |= SETTERS.contains(&program);
        if program == "ssh" {
            // In `sshpass -p X ssh -p 22`, the second is a port.
            rows.clear();
        }
        if index >= programs {
            continue;
        }
        let program = program.strip_suffix(".exe").unwrap_or(program);
        for row in FLAGS.iter().filter(|row| row.after.contains(&program)) {
            if !rows.iter().any(|known| std::ptr::eq(*known, row)) {
                rows.push(row);
            }
        }
    }
    found
}

/// The value after a secret's name: `--api-key X`, `setenv TOKEN X`, `$env:TOKEN = X`.
fn named_value_at<'a>(
    words: &[&'a str],
    index: usize,
    follows_setter: bool,
) -> Option<Candidate<'a>> {
    let word = words[index];
    let next = *words.get(index + 1)?;
    let is_flag = word.starts_with('-') && !is_switch(word);
    let is_assigned = word.starts_with('$') && next == "=";
    if !(is_flag || is_assigned || follows_setter) || word.contains(['=', ' ']) {
        return None;
    }
    let needs = match Name::of(word.rsplit(['.', ':', '/']).next()?)? {
        Name::Secret => Needs::AnyLiteral,
        Name::Ambiguous if word == "--pass" => Needs::Unusual,
        Name::Ambiguous => Needs::Random,
    };
    let value_index = index + if is_assigned { 2 } else { 1 };
    let value = *words.get(value_index)?;
    let is_next_flag = value.starts_with('-') && !Needs::Random.is_met_by(value);
    if is_next_flag { None } else { Some(Candidate { word: value_index, value, needs }) }
}

/// A flag such as `--no-password`, which names a secret but takes no value.
fn is_switch(flag: &str) -> bool {
    ["--no-", "--with-", "--show-", "--ask-", "--print-", "--skip-", "--use-", "--require-"]
        .iter()
        .any(|start| flag.starts_with(start))
}

/// Whether a command takes a secret on its standard input.
pub fn reads_secret(words: &[&str]) -> bool {
    let names_a_secret = words.iter().any(|word| Name::of(word) == Some(Name::Secret));
    let stores_it =
        words.iter().any(|word| matches!(*word, "read" | "set" | "put" | "add" | "create"));
    words.iter().any(|word| is_flag_for_input(word))
        || (names_a_secret && stores_it)
        || (words.contains(&"sudo") && words.contains(&"-S"))
        || words.iter().any(|word| matches!(*word, "chpasswd" | "passwd" | "kinit" | "login"))
}

/// Such as `--password-stdin`, `--passphrase-fd` or `--with-token`.
fn is_flag_for_input(word: &str) -> bool {
    let name =
        word.strip_suffix("-stdin").or(word.strip_suffix("-fd")).or(word.strip_prefix("--with-"));
    word.starts_with("--") && name.and_then(Name::of).is_some()
}

impl Flag {
    fn value_at<'a>(&self, words: &[&'a str], index: usize) -> Option<Candidate<'a>> {
        let joined = self.flags.iter().find_map(|flag| after_flag(words[index], flag))?;
        let (word, value) = match joined {
            "" if self.value == Value::Joined => return None,
            "" => (index + 1, *words.get(index + 1)?),
            joined => (index, joined),
        };
        let value = match self.value {
            Value::After(_) if value.starts_with("env:") || value.starts_with("file:") => {
                return None;
            }
            Value::After(separator) => match value.split_once(separator)? {
                (user, "") => user,
                (_, password) => password,
            },
            Value::Whole | Value::Joined => value,
        };
        Some(Candidate { word, value, needs: Needs::AnyLiteral })
    }
}

/// What is joined to `flag` in this word, if the word is that flag.
fn after_flag<'a>(word: &'a str, flag: &str) -> Option<&'a str> {
    if flag.len() > 2 {
        let rest = word.strip_prefix(flag)?;
        return if rest.is_empty() { Some(rest) } else { rest.strip_prefix('=') };
    }
    // A short flag may also end a group, as in `-su`.
    let is_group = word.len() <= 6
        && word.strip_prefix('-').is_some_and(|rest| rest.chars().all(char::is_alphabetic));
    match word.strip_prefix(flag) {
        None if is_group && word.ends_with(&flag[1..]) => Some(""),
        joined => joined,
    }
}

/// Commands quoted in prose. A word nearby proves less there, so the value must be unusual.
pub fn find_in_prose(text: &str, lower: &str) -> Vec<Range<usize>> {
    let has_setter = SETTERS.iter().any(|setter| lower.contains(setter));
    if !text.contains(' ') || !(text.contains('-') || has_setter) {
        return Vec::new();
    }
    let mut found = Vec::new();
    let mut start = 0;
    // One line at a time, so that a long text stays within the tokeniser's limits.
    for end in text.match_indices('\n').map(|(at, _)| at).chain([text.len()]) {
        if end == text.len() || !text[..end].ends_with('\\') {
            found.extend(
                in_sentence(&text[start..end], 0)
                    .into_iter()
                    .map(|at| at.start + start..at.end + start),
            );
            start = end;
        }
    }
    found
}

fn in_sentence(text: &str, depth: usize) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for command in parse_in(Dialect::Prose, text).commands {
        let words: Vec<_> = command.words.iter().map(Word::as_str).collect();
        let mut in_words = Vec::new();
        for mut candidate in candidates(&words, words.len()) {
            candidate.value =
                candidate.value.trim_matches(['"', '\'']).trim_end_matches(['.', ',']);
            if candidate.needs == Needs::AnyLiteral {
                candidate.needs = Needs::Unusual;
            }
            if candidate.needs.is_met_by(candidate.value) {
                in_words.push((candidate.word, candidate.range_in(words[candidate.word])));
            }
        }
        // A whole command may stand in quotes.
        for (index, word) in words
            .iter()
            .enumerate()
            .filter(|(_, word)| word.contains(' ') && depth < MAX_QUOTE_DEPTH)
        {
            in_words.extend(in_sentence(word, depth + 1).into_iter().map(|range| (index, range)));
        }
        for (index, range) in in_words {
            found.extend(
                command.words[index].to_source((range, "")).into_iter().map(|(range, _)| range),
            );
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::redact::fill_sample;

    #[test]
    fn each_row_finds_the_secret_in_its_sample() {
        for row in FLAGS {
            let (text, secret) = fill_sample(row.sample);
            let words: Vec<_> = text.split(' ').collect();
            assert!(words.iter().any(|word| row.after.contains(word)), "{}", row.name);
            let found = (0..words.len()).filter_map(|index| row.value_at(&words, index));
            assert_eq!(
                found.map(|candidate| candidate.value).collect::<Vec<_>>(),
                [secret],
                "{}",
                row.name
            );
        }
    }
}
