//! Turns a command line into actions, one simple command after another.

use std::sync::Arc;

use super::label::Labels;
use super::programs::Program;
use super::state::Shell;
use super::writes::{each, with_rewrite};
use super::{checks, flow, leak, pipes, vague, wrappers};
use crate::model::action::{Action, ActionKind, Change, Elsewhere, Flow, How, Rewrite, Shown};
use crate::model::filename;
use crate::model::tool::{LeakPlace, MAX_FILES_IN_PATCH, ShellFacts, ToolKind};
use crate::util::deferred::Deferred;
use crate::util::sh::dialect::Dialect;
use crate::util::sh::parse::{MAX_COMMANDS, MAX_WORDS, parse_in};
use crate::util::sh::syntax::{Separator, Simple, Token, Word};
use crate::util::text::{head, lists};

/// How deep `bash -c '…'` is followed into itself.
const MAX_NESTING: usize = 8;
/// Following a command to the line's end takes long, so only the last commands are followed.
const MAX_FOLLOWED: usize = 500;
const MAX_WORD_BYTES: usize = 4096;
const MAX_BODY_BYTES: usize = 16 * 1024;

#[derive(Default)]
pub struct Script {
    /// The line as it may be stored.
    pub label: Deferred<String>,
    pub actions: Vec<Action>,
    /// The commands that run an inline script, which stands among the actions in their place.
    pub shells: Vec<Action>,
    pub leak: Option<LeakPlace>,
    pub pull_request: Option<String>,
    pub polls: bool,
    pub facts: ShellFacts,
    /// The line is past a limit, so some of its actions or changes are missing.
    pub is_cut: bool,
    changes_so_far: usize,
    trail: leak::Trail,
}

impl Script {
    pub fn of(dialect: Dialect, source: &str) -> Self {
        let mut script = Self::default();
        let mut shell = Shell::default();
        script.label = script.add_all(dialect, source, &mut shell, 0);
        script.facts.last_folder = shell.folder;
        script.tell_echoes_apart();
        script.show_logs();
        script
    }

    pub fn kind(&self) -> ToolKind {
        if self.has(ActionKind::Check) {
            ToolKind::Verify
        } else if self.executes() {
            ToolKind::Execute
        } else if self.actions.iter().any(|action| !action.changes.is_empty()) {
            ToolKind::Edit
        } else if self.has(ActionKind::Search) {
            ToolKind::Search
        } else if self.has(ActionKind::Read) {
            ToolKind::Read
        } else {
            // `echo hi` on its own reads nothing, so it counts as running something.
            ToolKind::Execute
        }
    }

    pub fn files_read(&self) -> Vec<String> {
        self.actions.iter().filter_map(|action| action.file_read.clone()).collect()
    }

    fn has(&self, kind: ActionKind) -> bool {
        self.actions.iter().any(|action| action.kind == kind)
    }

    /// Whether the line runs a program that does more than read, search or edit.
    fn executes(&self) -> bool {
        self.actions.iter().any(|action| {
            action.runs_code() || matches!(action.kind, ActionKind::Chore | ActionKind::Wait)
        })
    }

    /// Returns the label of the source.
    fn add_all(
        &mut self,
        dialect: Dialect,
        source: &str,
        shell: &mut Shell,
        depth: usize,
    ) -> Deferred<String> {
        let parsed = Arc::new(parse_in(dialect, source));
        let (own_source, own_parsed) = (source.to_owned(), Arc::clone(&parsed));
        let labels = Deferred::new(move || Labels::new(dialect, own_source, own_parsed));
        self.is_cut |= parsed.is_cut;
        for (position, token) in parsed.tokens.iter().enumerate() {
            match *token {
                _ if self.actions.len() > MAX_COMMANDS || self.changes_so_far > MAX_WORDS => {
                    self.is_cut = true;
                    break;
                }
                Token::Open(group) => shell.open(group),
                Token::Close => shell.close(),
                Token::Command(index) => {
                    let command = &parsed.commands[index];
                    let (program, input) = (Program::of(command), input_of(source, command));
                    let mut flow = Flow::default();
                    if !program.is_trivial() && parsed.commands.len() - index <= MAX_FOLLOWED {
                        flow = flow::of(&parsed, position, shell.options);
                    }
                    let label = labels.map(move |labels| labels.of_command(index));
                    let feeder = parsed.feeder_of(index);
                    let mut vague = vague::changes(command, &program, &input, feeder);
                    if let Some((dialect, script)) = program.inline_script(&input) {
                        vague.extend(redirections(command, &program, "", &[]));
                        let first = self.actions.len();
                        self.add_inline(dialect, script, &flow, shell, depth);
                        if wrappers::enters_a_container(&command.words) {
                            stay_in_folder(&mut self.actions[first..], &shell.folder);
                        }
                        // Rules also see what stands around it: `sudo bash -c '…' > file`.
                        let vague_changes = self.spell_out(&vague, shell);
                        let bare = bare_action(command, &program, shell);
                        self.shells.push(Action { label, vague_changes, ..bare });
                    } else {
                        let action = self.read(command, &program, &input, &vague, shell);
                        self.actions.push(Action { label, flow, ..action });
                    }
                }
                Token::Join(_) => {}
            }
        }
        // In `make && grep x log`, exit code 1 may be the first command's.
        let mut before_last = parsed.commands.iter().rev().skip(1);
        if self.executes() && before_last.any(may_fail_the_line) {
            self.facts.exit_1_is_ok = false;
        }
        labels.map(Labels::of_line)
    }

    /// Adds the actions of `bash -c '…'`, whose own flow is `outer`.
    fn add_inline(
        &mut self,
        dialect: Dialect,
        script: &str,
        outer: &Flow,
        shell: &Shell,
        depth: usize,
    ) {
        if depth >= MAX_NESTING {
            self.is_cut = true;
            return;
        }
        let first = self.actions.len();
        self.add_all(dialect, script, &mut shell.child(), depth + 1);
        for action in &mut self.actions[first..] {
            let flow = &mut action.flow;
            if flow.decides && flow.guards == 0 {
                flow.echo = outer.echo.clone();
            }
            flow.decides &= outer.decides;
            flow.background |= outer.background;
            flow.shown = flow.shown.max(outer.shown);
            flow.first_lines = flow.first_lines.or(outer.first_lines);
            flow.hides_failures |= outer.hides_failures;
            flow.hides_errors |= outer.hides_errors;
            flow.is_counted |= outer.is_counted;
            flow.may_be_cut_off |= outer.may_be_cut_off;
            flow.log = flow.log.take().or_else(|| outer.log.clone());
        }
    }

    fn spell_out(&mut self, changes: &[Change], shell: &Shell) -> Vec<Change> {
        let room = (MAX_WORDS + 1).saturating_sub(self.changes_so_far);
        let spelled = changes.iter().flat_map(|change| shell.spellings_of(change));
        let spelled: Vec<_> = spelled.take(room).collect();
        self.changes_so_far += spelled.len();
        self.is_cut |= self.changes_so_far > MAX_WORDS;
        spelled
    }

    fn read(
        &mut self,
        command: &Simple,
        program: &Program,
        input: &str,
        vague: &[Change],
        shell: &mut Shell,
    ) -> Action {
        let mut changes = program.changes(input);
        self.is_cut |= program.name == "apply_patch" && changes.len() > MAX_FILES_IN_PATCH;
        let wrapping = &command.words[..command.words.len().saturating_sub(program.args.len() + 1)];
        let mut check = checks::of(program);
        if let Some(check) = &mut check {
            checks::narrow_by_wrapper(check, wrapping);
        }
        let kind = if check.is_some() {
            ActionKind::Check
        } else if changes.iter().any(|change| change.how != How::Made) {
            ActionKind::Write
        } else {
            program.kind()
        };
        changes.extend(redirections(command, program, input, &self.actions));
        let mut paths = vague.iter().chain(&changes).filter_map(|change| change.file.path());
        let leads_from_unknown = paths.any(|path| shell.leads_from_unknown(path));
        let mut vague_changes = self.spell_out(vague, shell);
        vague_changes.extend(self.spell_out(&changes, shell));
        changes.retain_mut(|change| shell.resolve(change));

        self.facts.continues_after_leak |= self.leak.is_some() && !program.is_trivial();
        let written = changes.iter().find(|change| change.how != How::Removed);
        let leak = self.trail.follow(command, program, input, written.map(|change| &change.file));
        self.leak = self.leak.take().or(leak);
        self.facts.check_precedes_leak |= check.is_some() && self.leak.is_none();
        if program.publishes()
            && program.has_any(&["pr", "mr"])
            && program.has_any(&["create", "edit", "update"])
        {
            let words = program.args.iter().map(Word::as_str).chain([input]);
            self.pull_request =
                Some(head(&words.collect::<Vec<_>>().join("\n"), MAX_BODY_BYTES).into());
        }
        self.facts.commits |= program.commits();
        // `bin/test` is not the shell's `test`.
        self.facts.exit_1_is_ok = program.exit_1_is_ok() && check.is_none();
        // A log that this line has just written is its own output, and no news from elsewhere.
        let reads_own_log = program
            .file_read()
            .is_some_and(|log| self.actions.iter().any(|own| own.writes_to(log)));
        self.polls |= program.polls() && !reads_own_log;

        let mut action = bare_action(command, program, shell);
        action.elsewhere.may_be_at_root |= leads_from_unknown;
        let own_folder = match (action.program_words(), &check) {
            ([git, flag, folder, ..], _) if git == "git" && flag == "-C" => Some(folder.as_str()),
            (_, Some(check)) => check.folder.as_deref().or(wrappers::folder(wrapping)),
            _ => None,
        };
        if let Some(folder) = own_folder {
            action.folder = filename::join(&shell.folder, folder);
            action.elsewhere.named_folder = None;
        }
        shell.follow(command, program);
        Action {
            kind,
            file_read: if changes.is_empty() {
                program.file_read().map(String::from)
            } else {
                None
            },
            changes,
            vague_changes,
            check,
            guess: if kind == ActionKind::Run { checks::guess(program) } else { None },
            ..action
        }
    }

    /// A line that two commands print tells nothing of either. Exit codes are told by their order.
    fn tell_echoes_apart(&mut self) {
        for index in 0..self.actions.len() {
            let mut echo = std::mem::take(&mut self.actions[index].flow.echo);
            echo.on_success.take_if(|text| self.times_echoed(text) > 1);
            echo.on_failure.take_if(|text| self.times_echoed(text) > 1);
            if echo.before_code.is_some() {
                let earlier = self.actions[..index].iter();
                echo.earlier_codes =
                    earlier.filter(|other| other.flow.echo.before_code == echo.before_code).count();
            }
            self.actions[index].flow.echo = echo;
        }
    }

    fn times_echoed(&self, text: &str) -> usize {
        let echoes = self.actions.iter().filter(|action| action.kind == ActionKind::Frame);
        echoes.filter(|action| action.words.join(" ").contains(text)).count()
    }

    /// In `pytest > log; tail log`, the output of `pytest` is shown after all.
    fn show_logs(&mut self) {
        for index in 0..self.actions.len() {
            let Some(log) = &self.actions[index].flow.log else { continue };
            let mut later = self.actions[index + 1..].iter();
            let Some(reader) = later.find(|action| {
                matches!(action.kind, ActionKind::Read | ActionKind::Search) && action.has_word(log)
            }) else {
                continue;
            };
            let program = reader.program_words().first().map_or("", String::as_str);
            let (shows_the_end, is_head) = (lists("cat tail", program), program == "head");
            let flow = &mut self.actions[index].flow;
            flow.shown = Shown::OneEnd;
            if is_head {
                flow.first_lines = Some(0);
            } else if !shows_the_end {
                pipes::hide_faults(flow);
            }
        }
    }
}

/// A whole path in a container says nothing of ours, so a check there is taken to run where the
/// line is.
fn stay_in_folder(actions: &mut [Action], folder: &str) {
    for action in actions.iter_mut().filter(|action| action.runs_code()) {
        if filename::is_absolute(&action.folder) {
            action.folder = folder.into();
        }
    }
}

/// A command's words and its folder, with nothing of what it does.
fn bare_action(command: &Simple, program: &Program, shell: &Shell) -> Action {
    Action {
        words: command.words.iter().map(|word| head(word, MAX_WORD_BYTES).into()).collect(),
        program_at: command.words.len().saturating_sub(program.args.len() + 1),
        has_program: !program.name.is_empty() && !lists("for case fi done esac }", program.name),
        folder: shell.folder.clone(),
        elsewhere: Elsewhere {
            named_folder: named_folder(command, program),
            ..shell.elsewhere.clone()
        },
        ..Action::default()
    }
}

fn named_folder(command: &Simple, program: &Program) -> Option<String> {
    let mut pairs = program.args.windows(2).filter(|_| program.name == "npm");
    let workspace = pairs.find(|pair| matches!(pair[0].as_str(), "-w" | "--workspace"));
    wrappers::folder(&command.words).or(workspace.map(|pair| pair[1].as_str())).map(String::from)
}

/// The files that a command's output goes to. `earlier` are the line's actions so far.
fn redirections(
    command: &Simple,
    program: &Program,
    input: &str,
    earlier: &[Action],
) -> Vec<Change> {
    if command.outputs.is_empty() {
        return Vec::new();
    }
    let ends_group_of_checks = command.closes_a_group() && earlier.iter().any(Action::runs_code);
    let is_authored = program.is_trivial() || lists("cat sed awk jq head tail", program.name);
    let how = if !is_authored || ends_group_of_checks {
        How::Captured
    } else if command.appends {
        How::Edited
    } else {
        How::of_writing(input)
    };
    let text = if program.prints_its_arguments() {
        program.operands().collect::<Vec<_>>().join(" ").replace("\\n", "\n")
    } else {
        input.into()
    };
    let old = if command.appends { Some("") } else { None };
    let rewrite = if how == How::Captured { None } else { Some(Rewrite::new(old, &text)) };
    with_rewrite(each(command.outputs.iter().map(String::as_str), how), rewrite.as_ref())
}

fn may_fail_the_line(command: &Simple) -> bool {
    command.followed_by == Separator::And && !Program::of(command).is_trivial()
}

/// The text of the command's here-documents and here-strings.
fn input_of(source: &str, command: &Simple) -> String {
    let documents = command.documents.iter().map(|range| &source[range.clone()]);
    documents.chain(command.here_strings.iter().map(Word::as_str)).collect()
}
