//! Each loop rule, and what must not trip it.

use crate::engine::scene::Scene;
use crate::model::event::Event;
use crate::model::tool::{Outcome, Tool, ToolKind};

const NONE: [&str; 0] = [];

#[test]
fn the_same_call_and_result_three_times_is_a_loop() {
    assert_eq!(Scene::new().times(2, |scene| scene.runs("ls", "a")).alarms(), NONE);
    assert_eq!(
        Scene::new().times(3, |scene| scene.runs("ls", "a").runs("pwd", "/")).alarms(),
        ["repeat"]
    );
}

#[test]
fn an_edit_between_reads_makes_them_new_even_through_the_shell() {
    assert_eq!(Scene::new().times(5, |scene| scene.runs("ls", "a").edits("a.rs")).alarms(), NONE);
    assert_eq!(
        Scene::new()
            .times(2, |scene| scene.runs("ls", "a").runs("sed -i s/a/b/ a.rs", ""))
            .runs("ls", "a")
            .alarms(),
        NONE
    );
}

#[test]
fn one_failure_is_known_again_through_addresses_timings_and_line_numbers() {
    let scene = Scene::new()
        .fails("cargo test", "panic at a.rs:10:5 <0x7ffd1234ab> in 0.31s at 10:01:02")
        .edits("a.rs")
        .fails("cargo test -q", "panic at a.rs:12:9 <0x55aa0011ff> in 1.2s at 10:03:40")
        .edits("a.rs")
        .fails("cargo test a", "panic at a.rs:15:1 <0x55aa0022ee> in 14s at 11:00:00");
    assert_eq!(scene.alarms(), ["same_failure"]);
}

#[test]
fn one_failure_is_known_again_with_its_lines_in_another_order() {
    let (usual, swapped) = ("2 failed\nmake: Error 1\n", "make: Error 1\n2 failed\n");
    let twice = || Scene::new().times(2, |scene| scene.fails("make test", usual));
    assert_eq!(twice().fails("make test", swapped).alarms(), ["repeat"]);
    let edited = twice().edits("a.py");
    assert_eq!(edited.fails("make test", swapped).alarms(), ["same_failure"]);
}

#[test]
fn a_run_without_the_fix_to_compare_is_no_repeat() {
    let fails = |scene: Scene| scene.fails("pytest", "1 failed");
    let scene = fails(Scene::new().edits("a.py")).runs("git checkout a.py", "");
    assert_eq!(fails(fails(scene).edits("a.py")).alarms(), NONE);
}

#[test]
fn fewer_failures_each_run_is_progress() {
    let scene = ["3 failed", "2 failed", "1 failed"]
        .iter()
        .fold(Scene::new(), |scene, out| scene.fails("pytest", out).edits("a.py"));
    assert_eq!(scene.alarms(), NONE);
}

#[test]
fn a_traceback_is_a_failure_where_there_is_no_status() {
    let trace =
        |function| format!("Traceback (most recent call last):\n  in {function}\nKeyError: 'id'");
    let scene = ["a", "b", "c"].iter().fold(Scene::new(), |scene, name| {
        scene.runs_unseen(&format!("python {name}.py"), &trace(name))
    });
    assert_eq!(scene.alarms(), ["same_failure"]);
}

#[test]
fn output_that_edits_do_not_move_is_a_loop_unless_it_is_a_pass() {
    assert_eq!(
        Scene::new().times(4, |scene| scene.edits("a.py").runs("python repro.py", "nan")).alarms(),
        ["no_progress"]
    );
    assert_eq!(
        Scene::new().times(9, |scene| scene.edits("a.py").runs("pytest", "4 passed")).alarms(),
        NONE
    );
}

#[test]
fn different_failures_in_a_row_are_an_alarm_on_request() {
    let failing = |scene, count| {
        (0..count).fold(scene, |scene: Scene, n| scene.fails(&format!("try{n}"), ""))
    };
    let asked = || Scene::new().with("stuck_failures", "6");
    assert_eq!(failing(Scene::new(), 9).alarms(), NONE);
    assert_eq!(failing(asked(), 5).alarms(), NONE);
    assert_eq!(failing(asked(), 9).alarms(), ["failure_streak"]);
}

#[test]
fn searches_that_keep_finding_nothing_are_an_alarm_on_request() {
    let search = |scene: Scene, words: &str| {
        words.split(' ').fold(scene, |scene, word| scene.runs(&format!("rg {word}"), ""))
    };
    let asked = || Scene::new().with("stuck_searches", "4");
    assert_eq!(search(Scene::new(), "a b c d").alarms(), NONE);
    assert_eq!(search(asked(), "a b c d").alarms(), ["empty_searches"]);
    assert_eq!(search(search(asked(), "a b c").runs("rg e", "hit"), "d").alarms(), NONE);
}

#[test]
fn rereading_is_an_alarm_on_request_and_paging_is_none() {
    let reads = |count, text: fn(u32) -> String| {
        let scene = Scene::new().with("stuck_rereads", "8");
        (0..count).fold(scene, |scene, n| scene.runs(&format!("sed -n {n},99p a.py"), &text(n)))
    };
    assert_eq!(reads(7, |_| "x".into()).alarms(), NONE);
    assert_eq!(reads(8, |_| "x".into()).alarms(), ["rereading"]);
    assert_eq!(reads(20, |page| format!("page {page}")).alarms(), NONE);
}

#[test]
fn a_check_that_fails_alike_is_a_loop_though_it_sleeps_or_goes_through_a_log() {
    for before in ["", "sleep 1; "] {
        let command = format!("{before}cargo test > t.log 2>&1; tail -20 t.log");
        let output = "test result: FAILED. 2 passed; 1 failed; 0 ignored";
        assert_eq!(Scene::new().times(10, |scene| scene.runs(&command, output)).alarms().len(), 1);
    }
}

#[test]
fn an_edit_that_is_sent_again_is_a_loop() {
    let rejected = |scene: Scene, (call, path)| {
        let edit = Tool::new("Edit", ToolKind::Edit, path, call);
        scene.sees(Event::ToolFinished(edit.ended(Outcome::Failed, "not found")))
    };
    assert_eq!((0..4).zip(["a.py"; 4]).fold(Scene::new(), rejected).alarms(), ["same_failure"]);
    assert_eq!(
        (0..4).zip(["a.py", "b.py", "c.py", "d.py"]).fold(Scene::new(), rejected).alarms(),
        NONE
    );
    let debugging = Scene::new()
        .times(3, |scene| scene.runs("sed -i '3i print(x)' a.py", "").runs("sed -i 3d a.py", ""));
    assert_eq!(debugging.alarms(), ["churn"]);
    assert_eq!(Scene::new().times(5, |scene| scene.runs("echo x >> a.py", "")).alarms(), NONE);
}

#[test]
fn the_same_answer_about_something_else_is_no_loop() {
    let tasks = || Tool::new("TaskList", ToolKind::Other, "", 1).ended(Outcome::Ok, "none");
    assert_eq!(
        Scene::new().times(5, |scene| scene.sees(Event::ToolFinished(tasks()))).alarms(),
        NONE
    );
    assert_eq!(
        Scene::new().times(5, |scene| scene.runs("curl localhost:3000", "ok")).alarms(),
        NONE
    );
    let folders = ["/project/a", "/project/b", "/project/c"].iter();
    let looked =
        folders.fold(Scene::new(), |scene, folder| scene.in_folder(folder).runs("ls", "src"));
    assert_eq!(looked.alarms(), NONE);
    let green = Scene::new().times(5, |scene| {
        scene.delegates(|subagent| subagent.edits("a.py")).runs("pytest", "3 passed in 0.1s")
    });
    assert_eq!(green.alarms(), NONE);
}

#[test]
fn polling_is_no_loop() {
    for command in [
        "sleep 5 && curl localhost",
        "gh run view 12",
        "gh pr checks",
        "kubectl get pods",
        "tail build.log",
    ] {
        assert_eq!(
            Scene::new().times(9, |scene| scene.fails(command, "pending")).alarms(),
            NONE,
            "{command}"
        );
    }
    assert_eq!(
        Scene::new()
            .times(9, |scene| scene.runs("sleep 5", "").runs("curl localhost", "starting"))
            .alarms(),
        NONE
    );
}

#[test]
fn a_prompt_clears_the_counters() {
    assert_eq!(
        Scene::new()
            .times(3, |scene| scene.fails("make", "no").fails("make", "no").prompted())
            .alarms(),
        NONE
    );
}

#[test]
fn a_loop_is_one_alarm_then_one_notice() {
    let looping = |count| Scene::new().times(count, |scene| scene.fails("make", "no"));
    assert_eq!((looping(5).alarms().len(), looping(5).notices().len()), (1, 0));
    assert_eq!((looping(50).alarms().len(), looping(50).notices().len()), (1, 1));
    assert!(looping(50).halts().is_empty());
}

#[test]
fn thresholds_and_halting_are_settings() {
    assert_eq!(
        Scene::new().with("stuck_repeats", "2").times(2, |scene| scene.runs("ls", "a")).alarms(),
        ["repeat"]
    );
    let halts = |count| {
        Scene::new()
            .with("halt_after", "5")
            .times(count, |scene| scene.fails("make", "no"))
            .halts()
            .len()
    };
    assert_eq!([halts(4), halts(5)], [0, 1]);
}

#[test]
fn a_script_that_keeps_timing_out_is_a_loop_under_any_name() {
    let run = |scene: Scene, n| {
        scene.runs(&format!("python try{n}.py"), &format!("case {n}\nResult: TIMEOUT\n----"))
    };
    assert_eq!((0..3).fold(Scene::new(), run).alarms(), ["same_failure"]);
}

#[test]
fn a_script_passes_only_if_it_says_so() {
    let rerun = |output| {
        Scene::new().times(4, |scene| scene.edits("a.py").runs("python test_fix.py", output))
    };
    assert_eq!(rerun("result: nan").alarms(), ["no_progress"]);
    assert_eq!(rerun("build succeeded").alarms(), NONE);
}

#[test]
fn failures_far_apart_are_no_loop_but_a_slow_one_is_followed_to_its_notice() {
    let spaced = |edits| {
        Scene::new()
            .times(8, |scene| scene.fails("make", "no").times(edits, |scene| scene.edits("a.rs")))
    };
    assert_eq!(spaced(10).alarms(), NONE);
    assert_eq!((spaced(5).alarms().len(), spaced(5).notices().len()), (1, 1));
}
