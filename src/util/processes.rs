//! Other processes: those that started this one, and whether one is still there.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

use super::hash::hash;
use super::text::{file_name, lists};

const MAX_ANCESTORS: usize = 8;
/// Programs that a host may put between itself and a hook, and that end with the hook.
const GO_BETWEENS: &str = "sh bash dash ash zsh fish nu env timeout sudo cmd powershell pwsh \
    git inner-os";
/// Systems give the start of a process in whole seconds, from a boot time in whole seconds.
const START_TIME_SLACK: TimeDelta = TimeDelta::seconds(3);

/// A process, as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProcessId {
    id: u32,
    /// Where that id holds. A container that shares our folder has ids of its own.
    scope: u32,
}

pub struct Ancestor {
    id: u32,
    pub words: Vec<String>,
}

/// Whether this program has started us, and was itself given a prompt to run unattended.
pub fn is_below_a_prompted(program: &str) -> bool {
    let is_it = |word: &String| word.split(['/', '\\']).any(|name| name.starts_with(program));
    let gives_prompt = |word: &String| matches!(word.split('=').next(), Some("-p" | "--prompt"));
    ancestors().take(3).any(|it| it.words.iter().skip_while(|word| !is_it(word)).any(gives_prompt))
}

/// The parent, then its parent, and so on.
pub fn ancestors() -> impl Iterator<Item = Ancestor> {
    let mut system = System::new().ok();
    let mut next = Some(Pid::from_u32(std::process::id()));
    let line = std::iter::from_fn(move || {
        let (id, system) = (next?, system.as_mut()?);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, with_words());
        let process = system.process(id)?;
        next = process.parent();
        Some(Ancestor { id: id.as_u32(), words: words_of(process) })
    });
    line.skip(1).take(MAX_ANCESTORS)
}

/// The program that ran this one, behind any shell or launcher.
pub fn caller() -> Option<ProcessId> {
    let caller = ancestors().find(|ancestor| !is_go_between(&ancestor.words))?;
    Some(ProcessId { id: caller.id, scope: scope() })
}

fn is_go_between(words: &[String]) -> bool {
    let mut names = words.iter().map(|word| file_name(word).to_ascii_lowercase());
    let program = names.next().unwrap_or_default();
    let is_our_launcher = names.next().is_some_and(|script| script.starts_with("inner-os"));
    is_our_launcher || lists(GO_BETWEENS, program.trim_start_matches('-').trim_end_matches(".exe"))
}

fn scope() -> u32 {
    let Ok(namespace) = std::fs::read_link("/proc/self/ns/pid") else { return 0 };
    hash((namespace.to_string_lossy().as_ref(), System::host_name().ok()))
}

fn with_words() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always)
}

/// Where the system hides a command line, the program's name alone.
fn words_of(process: &Process) -> Vec<String> {
    if process.cmd().is_empty() {
        return vec![process.name().to_string_lossy().into()];
    }
    process.cmd().iter().map(|word| word.to_string_lossy().into()).collect()
}

/// Some processes, as they were at one moment.
pub struct Snapshot {
    /// `None` where the system will not say.
    system: Option<System>,
    scope: u32,
}

impl Snapshot {
    pub fn of(processes: impl IntoIterator<Item = ProcessId>) -> Self {
        let mut ids: Vec<_> = processes.into_iter().map(|one| Pid::from_u32(one.id)).collect();
        ids.sort_unstable();
        ids.dedup();
        Self::take(ProcessesToUpdate::Some(&ids), ProcessRefreshKind::nothing().without_tasks())
    }

    /// Far slower, but it can tell what a process is running.
    pub fn of_all() -> Self {
        Self::take(ProcessesToUpdate::All, with_words())
    }

    fn take(which: ProcessesToUpdate, what: ProcessRefreshKind) -> Self {
        let mut system = System::new().ok();
        if let Some(system) = &mut system {
            system.refresh_processes_specifics(which, false, what);
        }
        Self { system, scope: scope() }
    }

    /// Whether a process that was there at `seen` still is. `None` if we cannot tell.
    pub fn is_alive(&self, process: ProcessId, seen: DateTime<Utc>) -> Option<bool> {
        if process.scope != self.scope {
            return None;
        }
        let found = self.system.as_ref()?.process(Pid::from_u32(process.id));
        // One that began later has only been given the same id.
        Some(found.is_some_and(|found| {
            found.status() != ProcessStatus::Zombie && start_of(found) <= seen + START_TIME_SLACK
        }))
    }

    /// Whether something below this process began after `since`, with this text in its command.
    pub fn is_running_below(
        &self,
        process: ProcessId,
        command: &str,
        since: DateTime<Utc>,
    ) -> bool {
        let Some(system) = &self.system else { return false };
        let root = Pid::from_u32(process.id);
        let parent_of = |id: &Pid| system.process(*id)?.parent();
        process.scope == self.scope
            && system.processes().values().any(|other| {
                let above = std::iter::successors(other.parent(), parent_of);
                start_of(other) + START_TIME_SLACK >= since
                    && above.take(MAX_ANCESTORS).any(|id| id == root)
                    && words_of(other).join(" ").contains(command)
            })
    }
}

fn start_of(process: &Process) -> DateTime<Utc> {
    DateTime::from_timestamp(process.start_time().cast_signed(), 0).unwrap_or_default()
}
