//! Whether a command is given the flag that a pattern names, however that flag is spelled.

use super::pattern::fits;

/// Programs whose long flags have one dash, so that `-delete` is no group of short ones.
const ONE_DASH_PROGRAMS: &[&str] = &[
    "find",
    "go",
    "java",
    "terraform",
    "tofu",
    "xcodebuild",
    "gcc",
    "clang",
    "openssl",
    "ffmpeg",
    "pwsh",
    "powershell",
];
/// More letters than this after one dash spell a word.
const MAX_GROUP_LETTERS: usize = 6;

/// For a program and a verb, flags that mean the same.
const SYNONYMS: &[(&str, &str, &[&str])] = &[
    ("rm", "", &["-r", "-R", "--recursive", "-Recurse"]),
    ("rm", "", &["-f", "--force", "-Force"]),
    ("git", "push", &["-f", "--force"]),
    ("git", "clean", &["-f", "--force"]),
    ("git", "commit", &["-n", "--no-verify"]),
    ("docker", "down", &["-v", "--volumes"]),
    ("docker-compose", "down", &["-v", "--volumes"]),
    ("npm", "", &["-g", "--global"]),
];
/// For a program and a verb, the short flags whose value may follow with no space, as in `-mnew`.
const JOINED_VALUES: &[(&str, &str, &str)] = &[("git", "commit", "mFCcS")];

pub fn is_flag(word: &str) -> bool {
    word.starts_with('-') && !matches!(word, "-" | "--")
}

/// A group such as `-rf` is given if each of its letters is.
pub fn is_given(flag: &str, args: &[&str], program: &str) -> bool {
    let command = Command { program, args };
    let has_every_letter =
        |letters: &str| letters.chars().all(|letter| command.has_meaning(&format!("-{letter}")));
    command.has_meaning(flag) || command.letters_of(flag).is_some_and(has_every_letter)
}

/// Takes `flag value` or `flag=value` out of the arguments. Returns whether they had it.
pub fn take_with_value(args: &mut Vec<&str>, flag: &str, value: &str) -> bool {
    let joined = format!("{flag}={value}");
    if let Some(at) = args.windows(2).position(|pair| fits(flag, pair[0]) && fits(value, pair[1])) {
        args.drain(at..at + 2);
    } else if let Some(at) = args.iter().position(|arg| fits(&joined, arg)) {
        args.remove(at);
    } else {
        return false;
    }
    true
}

struct Command<'a> {
    program: &'a str,
    args: &'a [&'a str],
}

impl Command<'_> {
    fn is(&self, program: &str, verb: &str) -> bool {
        self.program == program && (verb.is_empty() || self.args.contains(&verb))
    }

    /// Whether the command has this flag, or a synonym of it.
    fn has_meaning(&self, flag: &str) -> bool {
        let mut rows = SYNONYMS.iter();
        match rows.find(|(program, verb, flags)| flags.contains(&flag) && self.is(program, verb)) {
            Some((_, _, synonyms)) => synonyms.iter().any(|synonym| self.has(synonym)),
            None => self.has(flag),
        }
    }

    fn has(&self, flag: &str) -> bool {
        let letter = self.letters_of(flag).filter(|letters| letters.len() == 1);
        let pair = flag.split_once('=');
        self.args.iter().enumerate().any(|(at, arg)| {
            fits(flag, arg)
                || (ONE_DASH_PROGRAMS.contains(&self.program)
                    && is_flag(arg)
                    && flag.trim_start_matches('-') == arg.trim_start_matches('-'))
                || arg.split_once('=').is_some_and(|(name, _)| fits(flag, name))
                || letter.is_some_and(|letter| self.group_in(arg).contains(letter))
                || pair.is_some_and(|(name, value)| {
                    name == *arg && self.args.get(at + 1).is_some_and(|next| fits(value, next))
                })
        })
    }

    /// The short flags in an argument, without any value that is joined to the last.
    fn group_in<'a>(&self, arg: &'a str) -> &'a str {
        let row = JOINED_VALUES.iter().find(|(program, verb, _)| self.is(program, verb));
        let last_flag = row.and_then(|(_, _, letters)| arg.find(|c| letters.contains(c)));
        let flags = last_flag.map_or(arg, |at| &arg[..=at]);
        // As in `-j4` and `-i.bak`.
        let flags = flags.split(|c: char| c.is_ascii_digit() || c == '.').next().unwrap_or(flags);
        self.letters_of(flags).unwrap_or_default()
    }

    /// `None` if the word is no short flag, and no group of them.
    fn letters_of<'a>(&self, word: &'a str) -> Option<&'a str> {
        let letters = word.strip_prefix('-')?;
        let is_group = (1..=MAX_GROUP_LETTERS).contains(&letters.len())
            && letters.bytes().all(|byte| byte.is_ascii_alphabetic())
            && !ONE_DASH_PROGRAMS.contains(&self.program)
            && !SYNONYMS.iter().any(|(_, _, flags)| letters.len() > 1 && flags.contains(&word));
        is_group.then_some(letters)
    }
}
