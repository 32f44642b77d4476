//! Tells a check's flags from its operands, by what its runner's file says of them.

use crate::model::runner::{FlagRole, GENERAL, Runner};
use crate::util::sh::syntax::Word;

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// With no role, it is on no list.
    Flag {
        name: &'a str,
        role: Option<FlagRole>,
        value: &'a str,
    },
    Operand(&'a str),
    /// A word after a flag that may or may not take a value.
    OperandOrValue(&'a str),
}

impl<'a> Argument<'a> {
    pub fn word(self) -> Option<&'a str> {
        match self {
            Self::Flag { .. } => None,
            Self::Operand(word) | Self::OperandOrValue(word) => Some(word),
        }
    }

    pub fn value_as(self, wanted: FlagRole) -> Option<&'a str> {
        match self {
            Self::Flag { role, value, .. } if role == Some(wanted) => Some(value),
            _ => None,
        }
    }
}

/// `spelled` are the flags that belong to the command's name. For a program that runs tasks, what
/// follows `--` is the task's.
pub fn split<'a>(
    mut runner: Option<&Runner>,
    runs_tasks: bool,
    spelled: &[&str],
    words: &'a [Word],
) -> Vec<Argument<'a>> {
    let mut arguments = Vec::new();
    let mut words = words.iter().map(Word::as_str).peekable();
    let mut may_be_value = false;
    while let Some(word) = words.next() {
        if !word.starts_with(['-', '+']) || word == "-" {
            let is_doubtful = std::mem::take(&mut may_be_value);
            arguments.push(if is_doubtful {
                Argument::OperandOrValue(word)
            } else {
                Argument::Operand(word)
            });
            continue;
        }
        runner = runner.filter(|_| !runs_tasks || word != "--");
        let role_of = |flag: &str| {
            let of_name = || spelled.contains(&flag).then_some(FlagRole::Plain);
            let own = runner.and_then(|runner| runner.role_of(flag));
            own.or_else(of_name).or_else(|| GENERAL.role_of(flag))
        };
        let (name, joined) = if role_of(word).is_some() { (word, None) } else { split_flag(word) };
        let role = if word.starts_with('+') { Some(FlagRole::Plain) } else { role_of(name) };
        let takes_next = joined.is_none() && role.is_some_and(FlagRole::takes_value);
        let value = joined.or_else(|| words.next_if(|next| takes_next && is_value(name, next)));
        may_be_value = value.is_none()
            && matches!(
                role,
                None | Some(FlagRole::Widens | FlagRole::Lenient | FlagRole::Tolerates)
            );
        arguments.push(Argument::Flag { name, role, value: value.unwrap_or_default() });
    }
    arguments
}

/// As in `--filter=a`, `-only-testing:A` and `-j4`.
fn split_flag(word: &str) -> (&str, Option<&str>) {
    if let Some((name, value)) = word.split_once(['=', ':']) {
        return (name, Some(value));
    }
    let name = word.trim_end_matches(|c: char| c.is_ascii_digit());
    if name.len() == 2 && name != word { (name, Some(&word[2..])) } else { (word, None) }
}

/// The number after `-j` is optional.
fn is_value(flag: &str, next: &str) -> bool {
    !next.starts_with('-') && (flag != "-j" || next.starts_with(|c: char| c.is_ascii_digit()))
}
