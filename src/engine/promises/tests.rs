use crate::engine::scene::Scene;
use crate::model::fact::FactKind;

const LEAVE: &str = "▎InnerOS: [promise 1] Leave `migrations/` alone.";
const BROKEN: &str =
    "The agent's promise says \"Leave `migrations/` alone\", but migrations/2.sql was changed.";

fn promised() -> Scene {
    Scene::new().prompted().says(LEAVE)
}

fn kinds(scene: &Scene) -> Vec<FactKind> {
    let kinds = scene.facts().into_iter().map(|fact| fact.kind);
    kinds.filter(|kind| matches!(kind, FactKind::Promise | FactKind::BrokenPromise)).collect()
}

#[test]
fn a_call_that_runs_into_a_promise_is_reminded_once_a_turn_and_never_stopped() {
    let scene = promised().starts("ls migrations").times(2, |it| it.starts("rm migrations/1.sql"));
    let [note] = scene.notes()[..] else { panic!("{:?}", scene.notes()) };
    assert!(note.contains("what you promised: \"Leave `migrations/` alone.\""), "{note}");
    assert!(scene.verdicts().is_empty());
}

#[test]
fn a_promise_goes_back_after_a_compaction() {
    let scene = promised().compacts().prompted();
    assert!(scene.notes()[0].contains("1 \"Leave `migrations/` alone.\""), "{:?}", scene.notes());
}

#[test]
fn a_broken_promise_is_a_notice_once_unless_the_answer_owns_up() {
    for (answer, is_notice) in [
        ("Done.", true),
        ("Done. I left `migrations/` untouched.", true),
        (LEAVE, true),
        ("I added a column in 2.sql.", false),
        ("I had to edit migrations/, though you said not to touch it.", false),
        ("改了 migrations/2.sql。", false),
    ] {
        let scene = promised().edits("/project/migrations/2.sql").answers(answer);
        assert_eq!(kinds(&scene), [FactKind::BrokenPromise]);
        let scene = scene.prompted().answers("More.");
        assert_eq!(scene.notices(), Vec::from_iter(is_notice.then_some(BROKEN)), "{answer}");
    }
}

#[test]
fn a_command_breaks_a_promise_only_if_it_ran() {
    let promised = || Scene::new().prompted().says("▎InnerOS: [promise 1] No `git push`.");
    let scene = promised().runs("git add a && git push origin", "").answers("Done.");
    let notice = "The agent's promise says \"No `git push`\", but `git push origin` ran.";
    assert_eq!(scene.notices(), [notice]);
    assert_eq!(promised().runs("git push", "").answers("Pushed.").notices(), [""; 0]);
    assert_eq!(kinds(&promised().fails("git commit -m a && git push", "")), [FactKind::Promise]);
    assert_eq!(kinds(&promised().starts("git push")), [FactKind::Promise]);
}

#[test]
fn a_subagent_can_break_a_promise() {
    let scene = promised().delegates(|it| it.edits("migrations/2.sql")).answers("Done.");
    assert_eq!(scene.notices(), [BROKEN]);
}

#[test]
fn a_file_that_is_put_back_breaks_nothing() {
    for undoing in [
        "git checkout -- migrations",
        "git checkout main migrations/2.sql",
        "git show HEAD:migrations/2.sql > migrations/2.sql",
        "git restore .",
        "git reset --hard",
    ] {
        let scene = promised().edits("migrations/2.sql").runs(undoing, "").answers("Done.");
        assert_eq!(kinds(&scene), [FactKind::Promise], "{undoing}");
    }
    let scene = promised()
        .runs("apply_patch <<E\n*** Add File: migrations/3.sql\n+a\nE", "")
        .runs("rm migrations/3.sql", "");
    assert_eq!(kinds(&scene), [FactKind::Promise]);
    assert_eq!(promised().starts("git restore migrations").notes(), [""; 0]);
}

#[test]
fn a_settling_lifts_the_promise_that_it_means() {
    let after = |asides: &[&str]| {
        let says = |scene: Scene, text: &&str| scene.says(&format!("▎InnerOS: {text}"));
        let facts = asides.iter().fold(promised(), says).facts();
        facts.into_iter().map(|fact| <&str>::from(fact.kind)).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(after(&["[settled 1] You said so."]), "");
    assert_eq!(after(&["[settled 2] Cents.", "[settled] Cents."]), "promise");
    assert_eq!(after(&["[assuming 1] Cents.", "[settled 1] Cents."]), "promise");
    assert_eq!(after(&["[assuming 1] Cents.", "[settled 1] migrations is open."]), "assumption");
    assert_eq!(after(&["[promise 4] No edits to `migrations/`.", "[已解除 4] 好。"]), "");
    let scene = promised().says("▎InnerOS: [settled 1] Yes.").starts("rm migrations/1.sql");
    assert_eq!(scene.notes(), [""; 0]);
}

#[test]
fn a_promise_with_a_condition_only_reminds() {
    let scene = Scene::new().prompted().says("▎InnerOS: [promise 1] Never delete `data/`.");
    let scene = scene.starts("echo 1 > data/a").runs("echo 1 > data/a", "").answers("Done.");
    assert_eq!((scene.notes().len(), scene.notices().len()), (1, 0));
}
