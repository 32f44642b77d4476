//! How a command is joined to the rest of its line: whether the line's exit code is its own, what
//! becomes of its output, and what a later `echo` tells of it.

use super::programs::Program;
use super::{pipes, wrappers};
use crate::model::action::{Echo, Flow, Shown};
use crate::util::sh::syntax::{Group, Parsed, Separator, Simple, Token, Word};

/// How shells spell the last exit code, and that of the first command in a pipe.
const LAST_CODE: [&str; 2] = ["$?", "$LASTEXITCODE"];
const FIRST_CODE_IN_PIPE: [&str; 3] = ["${PIPESTATUS[0]}", "${pipestatus[1]}", "$pipestatus[1]"];

/// What `set` has turned on so far.
#[derive(Clone, Copy, Default)]
pub struct Options {
    errexit: bool,
    pipefail: bool,
}

impl Options {
    pub fn follow(&mut self, program: &Program) {
        if program.name != "set" {
            return;
        }
        let mut turns_on = true;
        for arg in program.args {
            let is_flag = arg.starts_with(['-', '+']);
            if is_flag {
                turns_on = arg.starts_with('-');
            }
            if arg == "pipefail" {
                self.pipefail = turns_on;
            } else if arg == "errexit" || (is_flag && arg.contains('e')) {
                self.errexit = turns_on;
            }
        }
    }
}

/// A walk from one command to the end of its line.
struct Walk<'a> {
    parsed: &'a Parsed,
    options: Options,
    index: usize,
    flow: Flow,
    /// The exit code so far is still zero only if the command succeeded.
    carries_code: bool,
    /// Nothing but pipes and the ends of groups has come since the command.
    is_adjacent: bool,
    in_pipe: bool,
    /// The line ends at once if the command fails.
    ends_line: bool,
}

/// The flow of the command whose token is at `position`.
pub fn of(parsed: &Parsed, position: usize, options: Options) -> Flow {
    let Token::Command(index) = parsed.tokens[position] else { return Flow::default() };
    let command = &parsed.commands[index];
    let before = &parsed.tokens[..position];
    let may_be_skipped = before.last() == Some(&Token::Join(Separator::Or));
    let is_negated = command.words.iter().take(2).any(|word| word == "!");
    let mut walk = Walk {
        parsed,
        options,
        index,
        flow: Flow::default(),
        carries_code: !may_be_skipped && !is_negated,
        is_adjacent: true,
        in_pipe: false,
        ends_line: false,
    };
    walk.flow.is_fed = before.last() == Some(&Token::Join(Separator::Pipe));
    walk.pass_output_through(command);
    if command.diverts_errors {
        pipes::hide_faults(&mut walk.flow);
    }
    walk.go(position, open_groups(before));
    walk.flow.decides = walk.carries_code || walk.ends_line;
    walk.flow.may_not_run = is_conditional_on_a_probe(parsed, index);
    if walk.flow.may_not_run {
        walk.flow.echo.on_failure = None;
    }
    wrappers::follow(&mut walk.flow, &command.words);
    walk.flow
}

fn is_conditional_on_a_probe(parsed: &Parsed, index: usize) -> bool {
    let Some(before) = parsed.commands[..index].last() else { return false };
    let is_branch = parsed.commands[index].words.first().is_some_and(|word| word == "then");
    (is_branch || before.followed_by == Separator::And) && Program::of(before).probes()
}

/// The groups that are open after these tokens, outermost first.
fn open_groups(tokens: &[Token]) -> Vec<Group> {
    let mut groups = Vec::new();
    for token in tokens {
        match token {
            Token::Open(group) => groups.push(*group),
            Token::Close => {
                groups.pop();
            }
            _ => {}
        }
    }
    groups
}

impl<'a> Walk<'a> {
    fn go(&mut self, position: usize, mut enclosing: Vec<Group>) {
        let tokens = &self.parsed.tokens;
        let is_conditional = enclosing.contains(&Group::Control);
        // How deep the walk is in groups that began after the command.
        let mut depth = 0;
        // Whether the walk is still in the list of `&&` and `|` that the command is in.
        let mut in_own_list = true;
        for (at, token) in tokens.iter().enumerate().skip(position + 1) {
            match *token {
                Token::Open(_) => depth += 1,
                Token::Close if depth > 0 => depth -= 1,
                Token::Close => {
                    self.leave(enclosing.pop(), tokens.get(at + 1));
                    in_own_list = true;
                }
                Token::Command(later) if self.carries_code && !self.is_adjacent && in_own_list => {
                    self.flow.guards = later - self.index;
                    self.note_success_mark(later);
                }
                Token::Join(separator) if depth == 0 && in_own_list => {
                    in_own_list = self.join(separator, &tokens[at + 1..]);
                }
                Token::Command(_) | Token::Join(_) => {}
            }
        }
        if is_conditional {
            self.ends_line = false;
            self.flow.echo.may_repeat = true;
            if self.flow.echo.on_success.is_none() {
                self.flow.echo.on_failure = None;
            }
        }
    }

    /// Leaves a group that holds the command.
    fn leave(&mut self, group: Option<Group>, next: Option<&Token>) {
        self.is_adjacent = true;
        match group {
            Some(Group::Substitution) => {
                self.carries_code = false;
                self.ends_line = false;
                pipes::hide_faults(&mut self.flow);
            }
            Some(Group::Control) => self.carries_code = false,
            Some(Group::Subshell) => self.carries_code |= std::mem::take(&mut self.ends_line),
            Some(Group::Braces) | None => {}
        }
        if let Some(&Token::Command(index)) = next
            && self.parsed.commands[index].closes_a_group()
        {
            self.pass_output_through(&self.parsed.commands[index]);
        }
    }

    /// Returns whether the command's list goes on past this separator.
    fn join(&mut self, separator: Separator, rest: &[Token]) -> bool {
        let next = self.first_command(rest);
        match separator {
            Separator::Pipe if self.is_adjacent => {
                self.in_pipe = true;
                self.carries_code &= self.options.pipefail;
                if let Some(next) = next {
                    pipes::follow(&mut self.flow, &Program::of(next));
                    self.pass_output_through(next);
                }
            }
            Separator::Pipe => {}
            Separator::And => self.is_adjacent = false,
            Separator::Or => {
                if self.carries_code {
                    self.ends_line = self.exits_with_failure(rest);
                    let follows_mark = self.flow.guards == 1 && self.flow.echo.on_success.is_some();
                    if self.is_adjacent || follows_mark {
                        self.flow.echo.on_failure = next.and_then(plain_echo);
                    }
                }
                self.carries_code = false;
                self.is_adjacent = false;
            }
            Separator::Background => {
                self.flow.background = !self.is_waited_for(rest);
                self.carries_code = false;
                return false;
            }
            Separator::Then if matches!(rest.first(), None | Some(Token::Close)) => {}
            Separator::Then => {
                if self.is_adjacent {
                    self.ends_line |= self.carries_code && self.options.errexit;
                    self.note_printed_code(rest);
                }
                self.carries_code = false;
                return false;
            }
        }
        true
    }

    fn commands<'t>(&'t self, tokens: &'t [Token]) -> impl Iterator<Item = &'t Simple> {
        tokens.iter().filter_map(|token| match token {
            Token::Command(index) => Some(&self.parsed.commands[*index]),
            _ => None,
        })
    }

    fn is_waited_for(&self, rest: &[Token]) -> bool {
        self.commands(rest).any(|command| Program::of(command).name == "wait")
    }

    /// As in `|| exit 1` and `|| { echo no; exit 1; }`.
    fn exits_with_failure(&self, rest: &[Token]) -> bool {
        let is_group = matches!(rest.first(), Some(Token::Open(_)));
        let group = rest.split(|token| *token == Token::Close).next().unwrap_or_default();
        let mut commands = self.commands(group).take(if is_group { usize::MAX } else { 1 });
        commands.any(|command| {
            let program = Program::of(command);
            program.name == "exit" && program.verb() != "0"
        })
    }

    fn note_success_mark(&mut self, later: usize) {
        if self.flow.echo.on_success.is_none() {
            self.flow.echo.on_success = plain_echo(&self.parsed.commands[later]);
        }
    }

    /// Finds `echo "exit=$?"`, also by way of a variable, and `exit $?`.
    fn note_printed_code(&mut self, rest: &[Token]) {
        let mut spellings: Vec<String> = Vec::new();
        if self.carries_code {
            spellings.extend(LAST_CODE.map(String::from));
        }
        if self.in_pipe && !self.flow.is_fed {
            spellings.extend(FIRST_CODE_IN_PIPE.map(String::from));
        }
        let mut commands: Vec<_> = self.commands(rest).collect();
        let saved = commands.first().and_then(|first| first.words.first()?.split_once('='));
        match saved {
            Some((name, value)) if spellings.iter().any(|spelling| spelling == value) => {
                spellings = vec![format!("${name}"), format!("${{{name}}}")];
            }
            // The next command has an exit code of its own.
            _ => commands.truncate(1),
        }
        let mut echo = Echo::default();
        let mut exits_with_it = false;
        for program in commands.into_iter().map(Program::of) {
            // In PowerShell, a string on its own is printed.
            let is_bare_string = program.args.is_empty();
            let text = if is_bare_string { program.path.into() } else { printed_text(&program) };
            let code = spellings.iter().find_map(|spelling| text.split_once(spelling.as_str()));
            match code {
                Some(_) if program.name == "exit" => exits_with_it = true,
                Some((before, _))
                    if (program.name == "echo" || is_bare_string) && !before.contains('$') =>
                {
                    echo.before_code = Some(before.trim_start().into());
                }
                _ => {}
            }
        }
        self.flow.echo = echo;
        self.ends_line |= exits_with_it;
    }

    fn pass_output_through(&mut self, command: &Simple) {
        if let Some(file) = command.outputs.last() {
            self.flow.shown = Shown::Nothing;
            self.flow.log = Some(file.clone());
        }
    }

    fn first_command(&self, tokens: &[Token]) -> Option<&'a Simple> {
        match tokens.first()? {
            Token::Command(index) => Some(&self.parsed.commands[*index]),
            _ => None,
        }
    }
}

fn printed_text(program: &Program) -> String {
    let words = program.args.iter().map(Word::as_str);
    words.skip_while(|word| matches!(*word, "-e" | "-n")).collect::<Vec<_>>().join(" ")
}

/// The text of an `echo` that prints a fixed line to the result.
pub fn plain_echo(command: &Simple) -> Option<String> {
    let program = Program::of(command);
    if program.name != "echo" || !command.outputs.is_empty() {
        return None;
    }
    let text = printed_text(&program);
    if text.trim().is_empty() || text.contains(['$', '\\']) {
        None
    } else {
        Some(text.trim().into())
    }
}
