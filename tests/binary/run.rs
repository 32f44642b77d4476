//! A person's own checks: through `run`, and with `!` in a host's chat.

use std::os::unix::process::ExitStatusExt;

use crate::home::*;
use crate::repo::*;

#[test]
fn the_command_has_its_own_streams_and_exit_code() {
    let home = repo();
    home.script(
        "bin/pytest",
        r#"cat; echo "$@"; printf '\377'; echo '1 failed in 0.1s' >&2; exit 2"#,
    );
    let output =
        home.spawn(&["run", "pytest", "--json", "a b"], b"typed\n").wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(output.stdout, b"typed\n--json a b\n\xff");
    assert_eq!(text(&output.stderr), "1 failed in 0.1s\n");
    assert_has(&home.checked("", 1), "1 failed");
    home.script("bin/pytest", "for n in 1 2 3; do echo $n; echo e >&2; done");
    assert_eq!(home.sh("inner-os run -- pytest 2>&1"), "1\ne\n2\ne\n3\ne\n");
}

#[test]
fn a_long_output_passes_whole_and_nothing_that_is_left_behind_is_waited_for() {
    let home = repo();
    home.script(
        "bin/pytest",
        "seq 900000; echo '7 passed in 1s'; (while echo; do sleep 1; done) >&2 &",
    );
    assert_eq!(home.sh("inner-os run -- pytest 2>/dev/null | (sleep 0.3; wc -l)").trim(), "900001");
    assert_has(&home.checked("", 0), "7 passed");
    assert_eq!(home.sh("inner-os run -- yes | head -1"), "y\n");
}

#[test]
fn a_signal_reaches_the_command_and_ends_both_alike() {
    let home = repo();
    home.script("bin/pytest", "touch ~/began; exec sleep 30");
    let mut child = home.spawn(&["run", "pytest"], b"");
    wait_until(|| home.path("began").exists());
    home.sh(&format!("kill {}", child.id()));
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert!(!home.checked("", 1).contains("pytest"));
}

#[test]
fn it_says_what_it_has_not_recorded() {
    let home = repo();
    home.script("project/go", "exit 0");
    let output = home.run("run -- ./go");
    assert!(output.status.success());
    assert_has(
        &text(&output.stderr),
        r#"no check that we know. To name it as one, add `checks = ["./go"]`"#,
    );
    home.write("project/.inner-os.toml", "checks = ['./go']\n");
    assert_eq!(text(&home.run("run -- ./go").stderr), "");
    home.checked("", 0);
    let missing = home.run("run -- 'pytest -q'");
    assert_has(&text(&missing.stderr), "error: cannot run 'pytest -q'");
    assert_eq!(missing.status.code(), Some(127));
    home.sh("rm -rf .git");
    assert_has(&text(&home.run("run -- ./go").stderr), "in no Git repository");
}

#[test]
fn a_file_that_changes_or_goes_during_the_run_is_unsure() {
    for effect in ["echo 1 >> a.py", "git rm -q b.py"] {
        let home = repo();
        home.script("bin/pytest", &format!("sleep 0.02; {effect}"));
        home.ok("run pytest");
        assert_has(&home.checked("", 1), "changed while it ran");
    }
}

#[test]
fn a_command_typed_in_the_chat_counts_once_and_only_for_the_code_of_its_time() {
    let home = repo();
    let transcript = home.path("transcript.jsonl");
    let agent = home.session("s");
    let prompt =
        |text: &str| agent.send("prompt", json!({"prompt": text, "transcript_path": transcript}));
    let types = |output: &str| {
        let row = |content: String| {
            let (time, cwd) = (chrono::Utc::now(), home.path("project"));
            json!({"type": "user", "timestamp": time, "cwd": cwd, "message": {"content": content}})
        };
        let output = format!("<bash-stdout>{output}</bash-stdout><bash-stderr></bash-stderr>");
        let rows =
            format!("{}\n{}\n", row("<bash-input>pytest -q</bash-input>".into()), row(output));
        home.write("transcript.jsonl", rows);
    };
    prompt("work");
    agent.edits("a.py");
    assert_eq!(agent.ending(), "unchecked");
    types(PASSED);
    home.sh("echo 1 >> a.py");
    home.checked("", 1);
    types(PASSED);
    prompt("commit it");
    assert_eq!((agent.refusal(), agent.ending()), (String::new(), "checked".into()));
    assert_has(&home.checked("", 0), "(run by hand)");
    let runs = home.tree(".inner-os/trees").into_keys().filter(|it| it.ends_with(".passed.json"));
    assert_eq!(runs.count(), 2);
}
