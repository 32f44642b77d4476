//! Catches an aside on its way into a commit message, a pull request or a file.

use std::path::Path;

use super::Context;
use crate::config::settings::LeakGuard;
use crate::config::voice::phrase::Phrase;
use crate::engine::Effect;
use crate::engine::evidence::{reports_failure, shows_commit};
use crate::model::alarm::AlarmRule;
use crate::model::event::Event;
use crate::model::reply::Verdict;
use crate::model::tool::{ChangedFile, LeakPlace, Outcome, Tool};
use crate::util::text::{file_name, path_label};

/// What Git prints when it has made no commit.
const NO_COMMIT: [&str; 4] =
    ["nothing to commit", "no changes added to commit", "Please tell me who", "did not match any"];

pub(super) fn handle(context: &Context, event: &Event) -> Vec<Effect> {
    let guard = context.settings.leak_guard;
    match event {
        Event::ToolStarting(tool) if guard == LeakGuard::Block => refuse(context, tool),
        Event::ToolFinished(tool) if guard != LeakGuard::Off && took_effect(tool) => {
            report(context, tool)
        }
        _ => Vec::new(),
    }
}

fn refuse(context: &Context, tool: &Tool) -> Vec<Effect> {
    let Some(place) = name_the_place(context, tool) else { return Vec::new() };
    let reason = context.words.say(Phrase::LeakRefused, &[("place", &place)]);
    let notice = context.words.say(Phrase::LeakBlocked, &[("place", &place)]);
    vec![Effect::Verdict(Verdict::Deny(reason)), Effect::Notice(notice)]
}

fn report(context: &Context, tool: &Tool) -> Vec<Effect> {
    let Some(place) = name_the_place(context, tool) else { return Vec::new() };
    let note = context.words.say(Phrase::LeakNote, &[("place", &place)]);
    let notice = context.words.say(Phrase::LeakNotice, &[("place", &place)]);
    let alarm = Event::Alarm { rule: AlarmRule::Leak, text: notice.clone() };
    vec![Effect::Note(note), Effect::Notice(notice), alarm.into()]
}

/// A command line that fails in the end may still have written its file, or made its commit.
fn took_effect(tool: &Tool) -> bool {
    if matches!(tool.outcome, Outcome::Ok | Outcome::Unknown) || !tool.findings.changed.is_empty() {
        return true;
    }
    let Some(shell) = &tool.shell else { return false };
    let output = &tool.output;
    let a_check_failed =
        shell.check_precedes_leak && reports_failure(output) && !shows_commit(output);
    let stopped_early = a_check_failed || NO_COMMIT.iter().any(|sign| output.contains(sign));
    shell.continues_after_leak && !stopped_early
}

/// `None` if the call leaks nothing.
fn name_the_place(context: &Context, tool: &Tool) -> Option<String> {
    match tool.leak.as_ref()? {
        LeakPlace::Commit => Some(context.words.word(Phrase::ACommit)),
        LeakPlace::PullRequest => Some(context.words.word(Phrase::APullRequest)),
        LeakPlace::File(ChangedFile::Unknown) => Some(context.words.word(Phrase::SomeFiles)),
        LeakPlace::File(ChangedFile::Named(path)) if describes_the_voice(context, path) => None,
        LeakPlace::File(ChangedFile::Named(path)) => Some(context.quote(&path_label(path))),
    }
}

/// A persona or a protocol holds sample asides on purpose.
fn describes_the_voice(context: &Context, path: &str) -> bool {
    let parts: Vec<_> = path.split(['/', '\\']).collect();
    Path::new(path).starts_with(context.situation.config.own_folder)
        || parts.contains(&".inner-os")
        || (parts.contains(&"personas") && path.ends_with(".md"))
        || (parts.contains(&"protocol") && file_name(path).starts_with("SKILL."))
}

#[cfg(test)]
mod tests {
    use crate::engine::scene::Scene;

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
        assert!(leaks(
            "git commit -m '▎InnerOS: hm' && git push",
            "error: failed to push some refs"
        ));
        assert!(leaks(checked, "3 passed\n[main 1a2b3c4] hm\nerror: failed to push some refs"));
        assert!(!leaks(checked, "1 failed, 2 passed"));
        assert!(!leaks(
            "git commit -m '▎InnerOS: hm' && git push",
            "nothing to commit, working tree clean"
        ));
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
                Scene::new()
                    .with("leak_guard", "block")
                    .starts(command)
                    .runs(command, "")
                    .notices()
                    .is_empty(),
                "{command}"
            );
        }
    }

    #[test]
    fn a_call_is_refused_only_on_request() {
        let refusals = |guard| {
            Scene::new()
                .with("leak_guard", guard)
                .starts("git commit -m '▎InnerOS: x'")
                .verdicts()
                .len()
        };
        assert_eq!(["off", "warn", "block"].map(refusals), [0, 0, 1]);
    }
}
