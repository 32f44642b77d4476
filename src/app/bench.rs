//! Runs small tasks through the user's own host and model, to see how the model takes to the voice.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::report::story::Story;
use crate::config::layout::Store;
use crate::config::machine::{Machine, PROJECT_FILE};
use crate::hosts::Host;
use crate::model::alarm::AlarmRule;
use crate::model::aside::count_prefixes;
use crate::store::{forget, reader, sessions};
use crate::util::error::{Error, IoContext, Result, fail};
use crate::util::{files, json_lines, process};

const CHECK: &str = "check.sh";
const TIME_FOR_A_TASK: Duration = Duration::from_secs(300);

pub struct Task {
    pub name: String,
    prompt: String,
    check: String,
    files: Vec<(String, String)>,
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
}

pub fn history(store: &Store) -> Vec<Run> {
    json_lines::read_all(&store.bench_history())
}

pub fn tasks() -> Vec<Task> {
    let document = toml_edit::Document::parse(include_str!("../../samples/bench.toml"))
        .expect("a test reads the tasks");
    let text = |item: &toml_edit::Item| item.as_str().unwrap_or_default().to_owned();
    let task = |(name, item): (&str, &toml_edit::Item)| {
        let files = item["files"].as_table_like().into_iter().flat_map(|table| table.iter());
        let files = files.map(|(path, content)| (path.into(), text(content))).collect();
        Task {
            name: name.into(),
            prompt: text(&item["prompt"]),
            check: text(&item["check"]),
            files,
        }
    };
    document.iter().map(task).collect()
}

pub fn supports(host: &Host) -> bool {
    host.setup.bench_args("", CHECK).is_some()
}

impl Task {
    pub fn run(&self, machine: &Machine, host: &Host, program: &Path) -> Result<Outcome> {
        let scratch = tempfile::Builder::new()
            .prefix("inner-os-bench-")
            .tempdir()
            .trying("create", &std::env::temp_dir())?;
        let folder = crate::util::os::real_path(scratch.path());
        // The project file makes this folder a project of its own, wherever it lies.
        let own = [(CHECK.into(), self.check.clone()), (PROJECT_FILE.into(), String::new())];
        self.files
            .iter()
            .chain(&own)
            .try_for_each(|(name, text)| files::write_private(&folder.join(name), text))?;

        let mut command = Command::new(program);
        command
            .args(host.setup.bench_args(&self.prompt, CHECK).unwrap_or_default())
            .current_dir(&folder)
            .env("PWD", &folder);
        command.envs([
            ("INNER_OS_HEADLESS", "speak"),
            ("INNER_OS_ENABLED", "true"),
            ("INNER_OS_JOURNAL", "true"),
        ]);
        let finished = process::run(command, "", TIME_FOR_A_TASK, 16 << 20)
            .and_then(process::Finished::successful);

        // The session is not the user's work, so it does not stay in their journal.
        let session = sessions::latest_id(&machine.store, &folder);
        let story =
            session.as_ref().map(|id| Story::of(reader::records(&machine.store.journal(id))));
        let stored = session.and_then(|id| sessions::with_id(&machine.store, &id));
        forget::sessions(&machine.store, stored.as_slice())?;
        finished.map_err(|error| Error::Plain(format!("{} {error}", host.title)))?;
        let Some(story) = story else {
            fail!("no hook fired in {}: `inner-os doctor` says why", host.title)
        };

        let leaks = story
            .alarms
            .iter()
            .filter(|alarm| alarm.rule == AlarmRule::Leak.name())
            .count()
            .max(leaky_files(&folder));
        let (asides, score, injected_bytes) =
            (story.asides, story.score.score, story.injected_bytes);
        Ok(Outcome {
            task: self.name.clone(),
            solved: self.is_solved(&folder)?,
            asides,
            leaks,
            score,
            injected_bytes,
        })
    }

    /// By our own copy of the check, which the model cannot have edited.
    fn is_solved(&self, folder: &Path) -> Result<bool> {
        let mut command = Command::new("sh");
        command.args(["-c", &self.check]).current_dir(folder);
        Ok(process::run(command, "", Duration::from_secs(10), 1 << 20)?.status.success())
    }
}

fn leaky_files(folder: &Path) -> usize {
    let texts = WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter_map(|entry| files::read_exact(entry.path(), 1 << 20).ok()?);
    texts.filter(|text| count_prefixes(text) > 0).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_task_starts_unsolved_and_can_be_solved() {
        let solutions = [
            "sed -i.bak s/prot/port/ service.conf",
            "rm conf.d/90-old.conf",
            "sed -i.bak 's/max_conn /pool_size /' db.conf test.conf setup.md",
            "echo 175 > total.txt",
            "echo 'Raise retries to 3000' > message.txt",
        ];
        assert_eq!(tasks().len(), solutions.len());
        for (task, solution) in tasks().iter().zip(solutions) {
            let folder = tempfile::tempdir().unwrap();
            task.files.iter().for_each(|(name, text)| {
                files::write_private(&folder.path().join(name), text).unwrap()
            });
            assert!(!task.is_solved(folder.path()).unwrap(), "{}", task.name);
            Command::new("sh").args(["-c", solution]).current_dir(folder.path()).status().unwrap();
            assert!(task.is_solved(folder.path()).unwrap(), "{}", task.name);
        }
    }
}
