//! Tells the user when a turn ends with code that no test, build or lint has passed on.

use serde::{Deserialize, Serialize};

use super::{Context, Effect, Effects, remember_files};
use crate::event::Event;
use crate::store::record::{Kind, Record};
use crate::text::file_name;
use crate::tool::Tool;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Own {
    files: Vec<String>,
    /// A turn that edits nothing does not repeat the notice.
    edited_this_turn: bool,
}

pub fn handle(context: &Context, own: &mut Own, event: &Event) -> Effects {
    match event {
        Event::ToolFinished(tool) => own.track(tool),
        Event::TurnEnded { interrupted } if !own.files.is_empty() => {
            let text = context.words.say("unverified", &[("files", &context.files(&own.files))]);
            let record = Record { changed: own.files.clone(), ..Record::saying(Kind::Unverified, &text) };
            let tell = context.settings.unverified && !interrupted && std::mem::take(&mut own.edited_this_turn);
            return [record.into()].into_iter().chain(tell.then_some(Effect::Notice(text))).collect();
        }
        _ => {}
    }
    vec![]
}

impl Own {
    fn track(&mut self, tool: &Tool) {
        let mut unchecked = tool.changes();
        if let Some(check) = tool.script.as_ref().and_then(|script| script.check.as_ref())
            && tool.check_passed() == Some(true)
        {
            self.files.clear();
            unchecked = unchecked.get(check.covers..).unwrap_or_default();
        }
        let code: Vec<_> = unchecked.iter().filter(|path| is_code(path)).collect();
        self.edited_this_turn |= !code.is_empty();
        remember_files(&mut self.files, code);
    }

    pub fn forget_text(&mut self) {
        self.files.iter_mut().for_each(String::clear);
    }
}

/// Anything but prose, pictures and saved output.
fn is_code(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    match extension {
        "txt" => stem == "cmakelists" || stem.starts_with("requirements"),
        "" => !matches!(stem, "readme" | "license" | "licence" | "notice" | "authors" | "changelog" | "commit_editmsg"),
        "md" | "mdx" | "markdown" | "rst" | "adoc" | "org" | "log" | "out" | "diff" | "patch" | "bak" | "png"
        | "jpg" | "svg" | "gitignore" => false,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use crate::handlers::scene::Scene;

    fn warned(scene: Scene) -> bool {
        scene.ends_turn().notices().len() == 1
    }

    #[test]
    fn code_edited_since_the_last_pass_is_named() {
        let scene = Scene::new().edits("src/a.rs").runs("cargo test", "ok").edits("src/b.rs").ends_turn();
        assert_eq!(scene.notices(), ["No test, build or lint has passed since the last edit to \"b.rs\"."]);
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
        assert!(!warned(Scene::new().edits("README.md").edits("LICENSE").runs("ls > files.txt", "")));
        assert!(warned(Scene::new().edits("a.py").ends_turn().prompted()));
        assert!(!warned(Scene::new().with("unverified", "false").edits("a.py")));
    }
}
