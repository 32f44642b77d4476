//! Catches an aside on its way into a commit message, a pull request or a file.

use std::path::Path;

use super::{Context, Effect, Effects, Verdict};
use crate::event::Event;
use crate::settings::LeakGuard;
use crate::text::{file_name, path_label};
use crate::tool::{Outcome, Place, Tool, reports_failure};

pub type Own = ();

pub const RULE: &str = "leak";

pub fn handle(context: &Context, (): &mut Own, event: &Event) -> Effects {
    let say = |key, place: &String| context.words.say(key, &[("place", place)]);
    let effects = match (event, context.settings.leak_guard) {
        (Event::ToolStarting(tool), LeakGuard::Block) => place(context, tool).map(|place| {
            vec![
                Effect::Verdict(Verdict::Deny(say("leak_refused", &place))),
                Effect::Notice(say("leak_blocked", &place)),
            ]
        }),
        (Event::ToolFinished(tool), LeakGuard::Warn | LeakGuard::Block) if took_effect(tool) => place(context, tool)
            .map(|place| {
                let text = say("leak_notice", &place);
                vec![
                    Effect::Note(say("leak_note", &place)),
                    Effect::Notice(text.clone()),
                    Event::Alarm { rule: RULE, text }.into(),
                ]
            }),
        _ => None,
    };
    effects.unwrap_or_default()
}

/// What Git prints when it has made no commit.
const NO_COMMIT: [&str; 4] =
    ["nothing to commit", "no changes added to commit", "Please tell me who", "did not match any"];

/// A command line that fails in the end may still have written its file, or made its commit.
fn took_effect(tool: &Tool) -> bool {
    if matches!(tool.outcome, Outcome::Ok | Outcome::Unknown) || !tool.changes().is_empty() {
        return true;
    }
    let Some(script) = &tool.script else { return false };
    let a_check_failed = script.check_precedes_leak && tool.output.lines().any(reports_failure) && !shows_commit(tool);
    let stopped_early = a_check_failed || NO_COMMIT.iter().any(|sign| tool.output.contains(sign));
    script.continues_after_leak && !stopped_early
}

/// Git reports a commit with a line such as `[main 1a2b3c4] Subject`.
fn shows_commit(tool: &Tool) -> bool {
    tool.output.lines().filter_map(|line| line.strip_prefix('[')?.split_once("] ")).any(|(place, _)| {
        let hash = place.rsplit(' ').next().unwrap_or_default();
        hash.len() >= 7 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

fn place(context: &Context, tool: &Tool) -> Option<String> {
    match tool.leak.as_ref()? {
        Place::Commit => Some(context.words.word("a_commit")),
        Place::PullRequest => Some(context.words.word("a_pull_request")),
        Place::File(path) if path.is_empty() => Some(context.words.word("some_files")),
        Place::File(path) => (!describes_the_voice(context, path)).then(|| context.quote(&path_label(path))),
    }
}

fn describes_the_voice(context: &Context, path: &str) -> bool {
    let in_folder = |name| path.split(['/', '\\']).any(|part| part == name);
    Path::new(path).starts_with(context.root)
        || in_folder(".inner-os")
        || in_folder("personas") && path.ends_with(".md")
        || in_folder("protocol") && file_name(path).starts_with("SKILL.")
}

#[cfg(test)]
mod tests {
    use crate::handlers::scene::Scene;

    #[test]
    fn an_aside_that_leaves_the_chat_is_noticed() {
        for (command, place) in [
            ("git commit -m 'Fix\n\n▎InnerOS: phew'", "a commit message"),
            ("printf '▎InnerOS：好' | git commit -F -", "a commit message"),
            ("M='▎InnerOS: x'; git commit -m \"$M\"", "a commit message"),
            ("sed -i '1i # ▎InnerOS: hm' a.py", "\"a.py\""),
            ("sed -i 's/x/▎InnerOS: hm/' a.py", "\"a.py\""),
            ("{ echo '▎InnerOS: hm'; } > a.py", "\"a.py\""),
            ("python - <<E\nopen('a', 'w').write('▎InnerOS: hm')\nE", "some files"),
            ("git commit -m '**▎InnerOS**: hm'", "a commit message"),
            ("git commit -m '▎ `InnerOS`：好'", "a commit message"),
            ("git commit -F - <<< '▎InnerOS: hm'", "a commit message"),
            ("gh pr create --body '▎InnerOS: hm'", "a pull request or issue"),
            ("cat > a.py <<EOF\n# ▎InnerOS: hm\nEOF", "\"a.py\""),
            ("echo '▎InnerOS: hm' | tee -a notes.txt", "\"notes.txt\""),
        ] {
            let scene = Scene::new().runs(command, "");
            assert_eq!(scene.notices(), [format!("An aside went into {place}.")]);
            assert!(scene.notes()[0].contains("Take it out") && scene.alarms() == ["leak"]);
        }
    }

    #[test]
    fn a_commit_stands_although_a_later_command_fails() {
        let leaks = |command, output| !Scene::new().fails(command, output).alarms().is_empty();
        let checked = "pytest && git commit -m '▎InnerOS: hm' && git push";
        assert!(leaks("git commit -m '▎InnerOS: hm' && git push", "error: failed to push some refs"));
        assert!(leaks(checked, "3 passed\n[main 1a2b3c4] hm\nerror: failed to push some refs"));
        assert!(!leaks(checked, "1 failed, 2 passed"));
        assert!(!leaks("git commit -m '▎InnerOS: hm' && git push", "nothing to commit, working tree clean"));
        assert!(!leaks("git commit -m '▎InnerOS: hm'", "the hook declined"));
    }

    #[test]
    fn looking_for_the_prefix_or_editing_a_persona_is_no_leak() {
        for command in [
            "grep -rn '▎InnerOS:' . > found.txt",
            "sed -i 's/▎InnerOS:.*//' a.py",
            "git log --grep '▎InnerOS:'",
            "rg '▎InnerOS:' src; git commit -m clean",
            "sed -i '/▎InnerOS:/d' a.py",
            "echo '▎InnerOS: hm' >> ~/.inner-os/personas/mine.md",
        ] {
            assert!(
                Scene::new().with("leak_guard", "block").starts(command).runs(command, "").notices().is_empty(),
                "{command}"
            );
        }
    }

    #[test]
    fn a_call_is_refused_only_on_request() {
        let refusals =
            |guard| Scene::new().with("leak_guard", guard).starts("git commit -m '▎InnerOS: x'").verdicts().len();
        assert_eq!(["off", "warn", "block"].map(refusals), [0, 0, 1]);
    }
}
