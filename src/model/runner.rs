//! What is known of each test runner, compiler, linter and task runner. The data is in `runners/`,
//! whose README describes each field. The build turns it into statics, so a hook parses nothing.

use super::check::CheckKind;
use super::language::{Language, Role};

include!(concat!(env!("OUT_DIR"), "/runners.rs"));

type Words = &'static [&'static str];

#[derive(Debug)]
pub struct Runner {
    /// The stem of its file.
    pub name: &'static str,
    /// Of its commands and signs, unless they name another.
    pub kind: CheckKind,
    /// With none, it may read any file.
    pub languages: Words,
    pub traits: &'static [Trait],
    /// The runners whose tests it runs too.
    pub stands_for: Words,
    /// The commands that mend all that it finds.
    pub mended_by: Words,
    /// The comments that silence it.
    pub suppressions: Words,
    /// How the lines begin that start a test, make it a table, skip it, or leave out all others.
    /// In these and in `hooks`, `*` stands for any text.
    pub tests: Words,
    pub tables: Words,
    pub skips: Words,
    pub onlys: Words,
    /// Patterns for the names of the files that set it up, besides its language's manifests.
    pub settings: Words,
    /// How the lines begin by which such a file drops tests or changes their results.
    pub hooks: Words,
    /// How a target must end to take in the folders below it. Most runners need nothing.
    pub all_below: &'static str,
    /// How a target ends that stands for the whole project.
    pub whole_project: Words,
    /// A pattern for a task's name, with the groups `package` and `task`.
    pub task_in_package: &'static str,
    /// Tasks, each with the usual name of what it does, or with `""` if it is no check. The task
    /// `""` is the default one, and `*` is any whose name says nothing.
    pub aliases: &'static [(&'static str, &'static str)],
    pub commands: &'static [Command],
    pub flags: &'static [(FlagRole, Words)],
    pub signs: &'static [Sign],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trait {
    /// The output may be that of any other runner. This holds for every task.
    RunsOthers,
    /// The runner starts an installed tool by its name, as well as the project's tasks.
    RunsTools,
    /// A task that fails always ends with a `task_failed` sign.
    TellsFailure,
    /// Each package has a summary of its own, so the end of the output lacks some counts.
    SummaryPerPackage,
    /// Each package has a result of its own, and the run goes on after one has failed.
    PassesPerPackage,
    /// The last summary is printed only if all before it passed.
    StopsAtFirstFailure,
    /// Each fault is one line with a file and a line number.
    LocatesFaults,
    /// Its tests print nothing unless one fails.
    TellsOnlyFaults,
    ReadsOnlyItsFiles,
    /// A package is named by its folder.
    PackagesAreFolders,
}

#[derive(Debug)]
pub struct Command {
    /// Its spellings. A flag in one may stand anywhere in a call.
    pub words: Words,
    pub kind: Option<CheckKind>,
    /// A task's name follows, and that name says whether it is a check.
    pub runs_tasks: bool,
    pub operands: Operands,
}

/// What the words after a command, or after its task, are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operands {
    Paths,
    Filters,
    Packages,
    Tasks,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FlagRole {
    /// Nothing is checked, or the run never ends. It may be a word with no dash.
    Informs,
    /// These two change nothing about what is checked. The second takes a value.
    Plain,
    Value,
    /// The value picks tests by name, or leaves some out.
    Picks,
    Drops,
    /// Less is checked. The second takes a value.
    Narrows,
    NarrowsTo,
    /// Only the tests that failed last time are run.
    Reruns,
    Widens,
    /// The exit code is 0 whatever is found.
    Lenient,
    /// Some findings are let pass.
    Tolerates,
    OnlyBuilds,
    /// Like a compiler, the runner then prints nothing unless it finds a fault.
    TellsOnlyFaults,
    /// A task's failure is then not announced.
    HidesFailure,
    /// The value names something to check, or a file in a folder to check.
    Targets,
    Project,
    Package,
    Folder,
    Task,
    SkipsTask,
}

#[derive(Debug)]
pub struct Sign {
    pub says: Says,
    /// No other program prints it, so it makes a check of any command that runs something.
    pub is_proof: bool,
    pub kind: Option<CheckKind>,
    /// The pattern is compiled only once one of these has been seen.
    pub needles: Words,
    /// Matched from the start of a trimmed line, with or without a prefix such as `[lint]`.
    pub pattern: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Says {
    /// Counts that decide, on the one line that ends a run.
    Closing,
    /// Counts that decide, and that add to others.
    Tally,
    /// Counts that decide nothing by themselves.
    Count,
    /// The result of one test.
    One,
    /// Only that this runner ran.
    Marker,
    /// Nothing at all: the line is printed even if nothing runs.
    Banner,
    Pass,
    /// A pass, if nothing follows.
    PassIfLast,
    Fail,
    /// A failure, whose groups `file` and `test` name what failed.
    Culprit,
    /// Only the name of a test that failed, in the group `test`.
    Name,
    /// A failure, whose group `flags` says how to run again what failed.
    Rerun,
    /// One of the failures is that of a guard, which says nothing of the code.
    Guard,
    /// One of the failures is that of a formatter, which has mended what it found.
    Mended,
    /// Too little of the code is covered by the tests that ran.
    BelowFloor,
    NothingRan,
    /// The run never reached the code.
    NeverRan,
    TaskFailed,
    TaskPassed,
}

impl Runner {
    const EMPTY: Self = Self {
        name: "",
        kind: CheckKind::Test,
        languages: &[],
        traits: &[],
        stands_for: &[],
        mended_by: &[],
        suppressions: &[],
        tests: &[],
        tables: &[],
        skips: &[],
        onlys: &[],
        settings: &[],
        hooks: &[],
        all_below: "",
        whole_project: &[],
        task_in_package: "",
        aliases: &[],
        commands: &[],
        flags: &[],
        signs: &[],
    };

    pub fn named(name: &str) -> Option<&'static Self> {
        let index = RUNNERS.binary_search_by_key(&name, |runner| runner.name).ok()?;
        Some(&RUNNERS[index])
    }

    /// The runners with a command that begins with this program.
    pub fn of_program(program: &str) -> impl Iterator<Item = &'static Self> + Clone + use<> {
        indexes_of_program(program).iter().map(|index| &RUNNERS[*index])
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    pub fn role_of(&self, flag: &str) -> Option<FlagRole> {
        self.flags.iter().find(|(_, flags)| flags.contains(&flag)).map(|(role, _)| *role)
    }
}

impl PartialEq for Runner {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Command {
    const EMPTY: Self =
        Self { words: &[], kind: None, runs_tasks: false, operands: Operands::Paths };
}

impl Sign {
    const EMPTY: Self =
        Self { says: Says::Marker, is_proof: false, kind: None, needles: &[], pattern: "" };
}

impl FlagRole {
    pub fn takes_value(self) -> bool {
        !matches!(
            self,
            Self::Informs
                | Self::Plain
                | Self::Narrows
                | Self::Reruns
                | Self::Widens
                | Self::Lenient
                | Self::Tolerates
                | Self::OnlyBuilds
                | Self::TellsOnlyFaults
                | Self::HidesFailure
        )
    }
}
