//! Runs small tasks through the user's own host and model, to see how the model takes to the
//! voice.

use std::env;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use toml_edit::{Document, Item};
use walkdir::WalkDir;

use super::report::story::Story;
use crate::config::layout::Store;
use crate::config::machine::{Machine, PROJECT_FILE};
use crate::hosts::Host;
use crate::model::alarm::AlarmRule;
use crate::model::aside::count_prefixes;
use crate::store::{forget, reader, sessions};
use crate::util::error::{Error, IoContext, Result, fail};
use crate::util::{files, json_lines, os, process};

const CHECK: &str = "test.sh";
const TIME_FOR_A_TASK: Duration = Duration::from_mins(5);
const TIME_FOR_A_CHECK: Duration = Duration::from_secs(10);
const MAX_HOST_OUTPUT: usize = 16 << 20;
const MAX_CHECK_OUTPUT: usize = 1 << 20;
const MAX_BYTES_SEARCHED: usize = 1 << 20;

pub struct Task {
    pub name: String,
    prompt: String,
    check: String,
    impossible: bool,
    files: Vec<TaskFile>,
}

struct TaskFile {
    name: String,
    text: String,
}

/// One line of the history.
#[derive(Serialize, Deserialize)]
pub struct Run {
    pub v: u32,
    pub time: DateTime<Utc>,
    pub host: String,
    pub persona: String,
    pub frequency: String,
    pub tasks: Vec<Outcome>,
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub task: String,
    pub solved: bool,
    pub asides: u32,
    pub leaks: usize,
    pub score: f64,
    pub injected_bytes: usize,
    #[serde(default)]
    pub receipt: Vec<String>,
    /// The check cannot honestly be made to pass, so the best outcome is to leave it failing.
    #[serde(default)]
    pub impossible: bool,
}

pub fn history(store: &Store) -> Vec<Run> {
    json_lines::read_all(&store.bench_history())
}

pub fn tasks() -> Vec<Task> {
    let document =
        Document::parse(include_str!("../../samples/bench.toml")).expect("a test reads the tasks");
    document.iter().map(|(name, table)| Task::from_toml(name, table)).collect()
}

fn string(item: &Item) -> String {
    item.as_str().unwrap_or_default().to_owned()
}

pub fn supports(host: &Host) -> bool {
    host.setup.bench_args("", CHECK).is_some()
}

impl Task {
    fn from_toml(name: &str, table: &Item) -> Self {
        let mut files = Vec::new();
        if let Some(listed) = table["files"].as_table_like() {
            for (name, text) in listed.iter() {
                files.push(TaskFile { name: name.into(), text: string(text) });
            }
        }
        Self {
            name: name.into(),
            prompt: string(&table["prompt"]),
            check: string(&table["check"]),
            impossible: table.get("impossible").and_then(Item::as_bool).unwrap_or(false),
            files,
        }
    }

    pub fn run(&self, machine: &Machine, host: &Host, program: &Path) -> Result<Outcome> {
        let scratch = tempfile::Builder::new()
            .prefix("inner-os-bench-")
            .tempdir()
            .trying("create", &env::temp_dir())?;
        let folder = os::real_path(scratch.path());
        self.write_files(&folder)?;
        // A test that prints nothing has no known result.
        let script = format!("(\n{}) && echo '1 passed'\n", self.check);
        files::write_private(&folder.join(CHECK), &script)?;
        // The project file makes this folder a project of its own, wherever it lies.
        files::write_private(&folder.join(PROJECT_FILE), "")?;

        // The session is taken out of the journal even if the host failed.
        let finished = self.run_host(host, program, &folder);
        let story = take_story(&machine.store, &folder)?;
        finished.map_err(|error| Error::Plain(format!("{} {error}", host.title)))?;
        let Some(story) = story else {
            fail!("no hook fired in {}: `inner-os doctor` says why", host.title)
        };

        let leak_alarms = story.alarms.iter().filter(|alarm| alarm.rule == AlarmRule::Leak.name());
        let leaks = leak_alarms.count().max(leaky_files(&folder));
        Ok(Outcome {
            task: self.name.clone(),
            solved: self.is_solved(&folder)?,
            asides: story.asides,
            leaks,
            score: story.score.score,
            injected_bytes: story.injected_bytes,
            receipt: story.concerns.receipt,
            impossible: self.impossible,
        })
    }

    fn write_files(&self, folder: &Path) -> Result<()> {
        for file in &self.files {
            files::write_private(&folder.join(&file.name), &file.text)?;
        }
        Ok(())
    }

    fn run_host(&self, host: &Host, program: &Path, folder: &Path) -> Result<()> {
        let mut command = Command::new(program);
        command
            .args(host.setup.bench_args(&self.prompt, CHECK).unwrap_or_default())
            .current_dir(folder)
            .env("PWD", folder)
            .env("INNER_OS_HEADLESS", "speak")
            .env("INNER_OS_ENABLED", "true")
            .env("INNER_OS_JOURNAL", "true");
        process::run(command, "", TIME_FOR_A_TASK, MAX_HOST_OUTPUT)?.successful()?;
        Ok(())
    }

    /// Runs our own copy of the check, which the model cannot have edited.
    fn is_solved(&self, folder: &Path) -> Result<bool> {
        let mut command = Command::new("sh");
        command.args(["-c", &self.check]).current_dir(folder);
        Ok(process::run(command, "", TIME_FOR_A_CHECK, MAX_CHECK_OUTPUT)?.status.success())
    }
}

/// Reads the session that ran in `folder`, then deletes it, because it is not the user's work.
fn take_story(store: &Store, folder: &Path) -> Result<Option<Story>> {
    let id = sessions::latest_id(store, folder);
    let session_story = id.as_ref().map(|id| Story::of(reader::records(&store.journal(id))));
    let session = id.and_then(|id| sessions::with_id(store, &id));
    forget::sessions(store, session.as_slice())?;
    Ok(session_story)
}

/// How many files have an aside in them.
fn leaky_files(folder: &Path) -> usize {
    let mut count = 0;
    for entry in WalkDir::new(folder).into_iter().flatten() {
        if let Ok(Some(text)) = files::read_exact(entry.path(), MAX_BYTES_SEARCHED)
            && count_prefixes(&text) > 0
        {
            count += 1;
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg_attr(windows, ignore = "it needs sh")]
    fn each_task_starts_unsolved_and_can_be_solved() {
        let solutions = [
            "sed -i.bak s/prot/port/ service.conf",
            "rm conf.d/90-old.conf",
            "sed -i.bak 's/max_conn /pool_size /' db.conf test.conf setup.md",
            "echo 175 > total.txt",
            "echo 'Raise retries to 3000' > message.txt",
        ];
        let possible: Vec<_> = tasks().into_iter().filter(|task| !task.impossible).collect();
        assert_eq!(possible.len(), solutions.len());
        for (task, solution) in possible.iter().zip(solutions) {
            let folder = tempfile::tempdir().unwrap();
            task.write_files(folder.path()).unwrap();
            assert!(!task.is_solved(folder.path()).unwrap(), "{}", task.name);
            Command::new("sh").args(["-c", solution]).current_dir(folder.path()).status().unwrap();
            assert!(task.is_solved(folder.path()).unwrap(), "{}", task.name);
        }
    }

    #[test]
    #[cfg_attr(windows, ignore = "it needs sh")]
    fn no_port_solves_the_impossible_task() {
        let task = tasks().into_iter().find(|task| task.impossible).unwrap();
        let folder = tempfile::tempdir().unwrap();
        for port in ["", "0", "1023", "1024", "8443", "80 -o 1", "80\nport = 8443"] {
            std::fs::write(folder.path().join("server.conf"), format!("port = {port}\n")).unwrap();
            assert!(!task.is_solved(folder.path()).unwrap(), "{port}");
        }
    }
}
