//! Tells the user when a turn ends with code that no test, build or lint has passed on.

use serde::{Deserialize, Serialize};

use super::Context;
use crate::config::voice::phrase::Phrase;
use crate::engine::Effect;
use crate::model::event::Event;
use crate::model::record::{Record, RecordKind};
use crate::model::tool::ChangedFile;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The ledger's count of edits when the user was last told. Without a new one, they are not
    /// told again.
    told_at: u32,
    #[serde(rename = "files", skip_serializing)]
    pub(super) format_1_files: Vec<ChangedFile>,
}

pub(super) fn handle(context: &Context, state: &mut State, event: &Event) -> Vec<Effect> {
    let Event::TurnEnded { interrupted } = event else { return Vec::new() };
    let files = context.ledger.unchecked();
    if files.is_empty() {
        return Vec::new();
    }
    let text = context.words.say(Phrase::Unverified, &[("files", &context.name_files(&files))]);
    let changed = files.into_iter().map(String::from).collect();
    let mut effects =
        vec![Record { changed, ..Record::saying(RecordKind::Unverified, &text) }.into()];
    if context.settings.unverified && !interrupted && state.told_at != context.ledger.edit_count() {
        state.told_at = context.ledger.edit_count();
        effects.push(Effect::Notice(text));
    }
    effects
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
