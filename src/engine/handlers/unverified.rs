//! Tells the user when a turn ends with code that no test, build or lint has passed on.

use serde::{Deserialize, Serialize};

use super::{Context, remember_files};
use crate::config::voice::phrase::Phrase;
use crate::engine::Effect;
use crate::model::event::Event;
use crate::model::record::{Record, RecordKind};
use crate::model::tool::{ChangedFile, Tool};
use crate::util::text::file_name;

const PROSE_NAMES: &[&str] =
    &["readme", "license", "licence", "notice", "authors", "changelog", "commit_editmsg"];
/// Prose, pictures and saved output.
const NOT_CODE_EXTENSIONS: &[&str] = &[
    "md",
    "mdx",
    "markdown",
    "rst",
    "adoc",
    "org",
    "log",
    "out",
    "diff",
    "patch",
    "bak",
    "png",
    "jpg",
    "svg",
    "gitignore",
];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The code that has changed since the last check that passed.
    files: Vec<ChangedFile>,
    /// A turn that edits nothing does not repeat the notice.
    edited_this_turn: bool,
}

pub(super) fn handle(context: &Context, state: &mut State, event: &Event) -> Vec<Effect> {
    let mut effects = Vec::new();
    match event {
        Event::ToolFinished(tool) => state.track(tool),
        Event::TurnEnded { interrupted } if !state.files.is_empty() => {
            let files = context.name_files(&state.files);
            let text = context.words.say(Phrase::Unverified, &[("files", &files)]);
            let changed = state.files.iter().cloned().map(String::from).collect();
            effects
                .push(Record { changed, ..Record::saying(RecordKind::Unverified, &text) }.into());
            if context.settings.unverified && !interrupted && state.edited_this_turn {
                state.edited_this_turn = false;
                effects.push(Effect::Notice(text));
            }
        }
        _ => {}
    }
    effects
}

impl State {
    fn track(&mut self, tool: &Tool) {
        let mut unchecked = tool.changes();
        if let Some(check) = tool.check()
            && tool.check_passed() == Some(true)
        {
            self.files.clear();
            unchecked = unchecked.get(check.files_changed_before..).unwrap_or_default();
        }
        let code: Vec<_> =
            unchecked.iter().filter(|file| file.path().is_none_or(is_code)).collect();
        self.edited_this_turn |= !code.is_empty();
        remember_files(&mut self.files, code.into_iter());
    }

    pub(super) fn forget_text(&mut self) {
        self.files.fill(ChangedFile::Unknown);
    }
}

fn is_code(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    match extension {
        "txt" => stem == "cmakelists" || stem.starts_with("requirements"),
        "" => !PROSE_NAMES.contains(&stem),
        _ => !NOT_CODE_EXTENSIONS.contains(&extension),
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::scene::Scene;

    fn warned(scene: Scene) -> bool {
        scene.ends_turn().notices().len() == 1
    }

    #[test]
    fn code_edited_since_the_last_pass_is_named() {
        let scene =
            Scene::new().edits("src/a.rs").runs("cargo test", "ok").edits("src/b.rs").ends_turn();
        assert_eq!(
            scene.notices(),
            ["No test, build or lint has passed since the last edit to \"b.rs\"."]
        );
    }

    #[test]
    fn only_a_check_that_passes_counts() {
        let edited = || Scene::new().edits("a.py");
        assert!(!warned(edited().runs("cd x && pytest | tail", "3 passed, 0 failed")));
        assert!(warned(edited().runs("pytest | tail", "1 failed, 2 passed")));
        assert!(warned(edited().fails("pytest", "")));
        assert!(warned(edited().runs("python a.py", "")));
    }

    #[test]
    fn order_within_one_command_matters() {
        assert!(!warned(Scene::new().runs("sed -i s/a/b/ a.py && pytest", "")));
        assert!(warned(Scene::new().runs("pytest && sed -i s/a/b/ a.py", "")));
    }

    #[test]
    fn prose_does_not_count_and_the_notice_is_not_repeated() {
        assert!(!warned(
            Scene::new().edits("README.md").edits("LICENSE").runs("ls > files.txt", "")
        ));
        assert!(warned(Scene::new().edits("a.py").ends_turn().prompted()));
        assert!(!warned(Scene::new().with("unverified", "false").edits("a.py")));
    }
}
