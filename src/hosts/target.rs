//! One host at one scope: all that its templates and its plan may depend on.

use std::path::PathBuf;

use serde_json::json;

use super::Host;
use crate::config::machine::Machine;
use crate::config::settings::Settings;
use crate::config::voice::wording::Wording;
use crate::config::voice::{MARK, Voice};
use crate::edit::plan::{Claim, Step};
use crate::model::hook::Hook;
use crate::util::text::paragraphs;

/// How a file that a team shares names the program.
pub const ON_PATH: &str = "inner-os";

/// How long a host is to wait for a hook. We take a millisecond, but a plugin that is added later
/// may take ten minutes, and a hook that the host kills loses its verdict.
pub const HOOK_SECONDS: u64 = 610;
/// A host that exits is not kept waiting.
const SECONDS_AT_SESSION_END: u64 = 5;

pub const PERSONA_MARKERS: [&str; 2] =
    ["<!-- ACTIVE_PERSONA_START -->", "<!-- ACTIVE_PERSONA_END -->"];

pub struct InstallTarget<'a> {
    pub machine: &'a Machine,
    pub host: &'a Host,
    pub settings: Settings,
    /// `None` for the user's own configuration.
    pub project: Option<PathBuf>,
    pub binary: String,
    pub windows: bool,
    /// For the files with which our repository is itself a plugin.
    pub marketplace: bool,
    /// For a diagnosis. What is written never depends on it, since teammates and editors run other
    /// versions.
    pub host_version: Option<String>,
}

impl<'a> InstallTarget<'a> {
    pub fn new(
        machine: &'a Machine,
        host: &'a Host,
        settings: Settings,
        project: Option<PathBuf>,
        binary: &str,
    ) -> Self {
        let binary = if project.is_some() { ON_PATH } else { binary };
        Self {
            machine,
            host,
            settings,
            project,
            binary: binary.into(),
            windows: cfg!(windows),
            marketplace: false,
            host_version: None,
        }
    }

    /// The host's folder for the user, or `in_project` under the project.
    pub fn folder(&self, in_project: &str) -> PathBuf {
        let folder = match &self.project {
            Some(project) => project.join(in_project),
            None => self.user_folder(),
        };
        folder.components().collect()
    }

    /// The host's folder for the user, whatever the scope.
    pub(super) fn user_folder(&self) -> PathBuf {
        self.host.setup.folder(self.machine)
    }

    /// The program's path as one word for a POSIX shell.
    pub fn quoted_binary(&self) -> String {
        shlex::try_quote(&self.binary).unwrap_or_default().into()
    }

    /// A file of our own that holds a static copy of the voice, below this header.
    pub(super) fn rules_file(&self, path: PathBuf, header: &str) -> Step {
        Step { path, claim: Claim::RulesFile { header: header.into(), rules: self.rules() } }
    }

    /// A static copy of the voice, as a skill.
    pub(super) fn rules_skill(&self, path: PathBuf, more_front_matter: &str) -> Step {
        let words = Wording::for_adapters(&self.machine.store);
        let description = json!(words.sentence("skill_description"));
        let header =
            format!("---\nname: inner-os\ndescription: {description}\n{more_front_matter}---\n");
        self.rules_file(path, &header)
    }

    /// A static copy as a block in a file of the user's.
    pub fn rules_block(&self, path: PathBuf) -> Step {
        Step { path, claim: Claim::RulesBlock { rules: self.rules() } }
    }

    /// The static copy of the voice. With no voice, only the markers hold its place.
    pub fn rules(&self) -> String {
        let [start, end] = PERSONA_MARKERS;
        if !self.settings.enabled || !self.settings.has_voice() {
            return format!("{start}\n{end}");
        }
        let voice = Voice::new(&self.machine.store, &self.settings);
        // A persona must not be able to close our block.
        let persona = voice.persona_part().replace("<!--", "<! --");
        let persona = format!("{start}\n{persona}\n{end}");
        let parts = paragraphs([voice.protocol().as_str(), &voice.frequency_part(), &persona]);
        format!("{MARK}\n{parts}")
    }
}

/// How many seconds the host is to give a hook.
pub(super) fn seconds_for(hook: Hook) -> u64 {
    if hook == Hook::SessionEnd { SECONDS_AT_SESSION_END } else { HOOK_SECONDS }
}
