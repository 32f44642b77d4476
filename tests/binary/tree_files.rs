//! Repositories and files of every kind, and what is damaged. None may give a false pass.

use std::fs;

use crate::home::*;
use crate::repo::*;

/// A pass counts for the files and for their commit, and no longer after a change.
#[track_caller]
fn assert_it_follows_the_code(home: &Home) {
    home.sh("echo 1 >> a.py");
    assert_has(&home.checked("", 1), "Not checked: a.py");
    home.person_tests(PASSED);
    home.checked("", 0);
    home.sh("git commit -qam x");
    home.checked("HEAD", 0);
    home.checked("--staged", 0);
    home.sh("echo 1 >> b.py");
    assert_has(&home.checked("", 1), "b.py has changed since");
}

fn stored(home: &Home, ending: &str) -> Vec<String> {
    home.tree(".inner-os/trees").into_keys().filter(|name| name.ends_with(ending)).collect()
}

#[test]
fn every_kind_of_index_is_read() {
    for line in [
        "git update-index --index-version 4",
        "git config core.splitIndex true; git update-index --split-index",
        "git config index.skipHash true; git config feature.manyFiles true; git add .",
        "rm .git/index; git reset -q",
    ] {
        let home = repo();
        home.sh(line);
        assert_it_follows_the_code(&home);
    }
    assert_it_follows_the_code(&repo_with("--object-format=sha256"));
}

#[test]
fn what_lies_outside_a_sparse_checkout_is_as_the_index_has_it() {
    for flag in ["--sparse-index", "--no-sparse-index"] {
        let home = repo();
        home.sh(&format!("git sparse-checkout set {flag} other"));
        assert!(!home.path("project/tests").exists());
        assert_it_follows_the_code(&home);
    }
}

#[test]
fn a_locked_index_is_not_waited_for() {
    let home = repo();
    home.sh("echo 1 >> a.py; touch .git/index.lock");
    home.person_tests(PASSED);
    home.checked("", 0);
}

#[test]
fn with_crlf_the_commit_has_the_pass_too() {
    let home = repo();
    home.sh(r"git config core.autocrlf true; printf 'x = 1\r\ny = 2\r\n' > b.py");
    home.person_tests(PASSED);
    home.sh("sleep 0.02; git commit -qam x");
    home.checked("HEAD", 0);
    home.checked("", 0);
    home.sh("touch b.py");
    home.checked("", 0);
}

#[test]
fn nothing_that_the_repository_names_is_run_and_nothing_is_written_in_it() {
    let home = repo();
    home.script("marker", "touch ~/started; cat");
    home.script("project/bin/git", "touch ~/started");
    home.write("project/.gitattributes", "*.py filter=own\n");
    let marker = home.path("marker").display().to_string();
    for key in ["core.fsmonitor", "filter.own.clean", "filter.own.smudge", "core.pager"] {
        home.sh(&format!("git config {key} {marker}"));
    }
    home.sh("echo 1 >> a.py");
    let home = home.with_env("PATH", "~/project/bin:~/bin:/usr/bin:/bin");
    let before = home.tree("project");
    let agent = home.agent("s");
    agent.tests(PASSED);
    assert_eq!((agent.refusal(), agent.ending()), (String::new(), "no_code".into()));
    home.checked("", 0);
    home.checked("HEAD --since main", 1);
    assert!(!home.path("started").exists());
    assert_eq!(home.tree("project"), before);
}

#[test]
fn a_file_is_taken_as_it_is_whatever_the_index_assumes() {
    let home = repo();
    home.person_tests(PASSED);
    home.sh("git update-index --assume-unchanged a.py; echo 1 >> a.py");
    assert_has(&home.checked("", 1), "Not checked: a.py");
    home.sh("git update-index --no-assume-unchanged a.py; git checkout -q a.py");
    home.checked("", 0);
    home.sh("cp -p a.py ../old; echo '# A.py' > a.py; touch -r ../old a.py");
    assert_has(&home.checked("", 1), "Not checked: a.py");
}

#[test]
fn a_conflict_goes_by_the_file() {
    let home = repo();
    home.sh(
        "echo 1 > a.py; git commit -qam x; git switch -q main; echo 2 > a.py; git commit -qam y",
    );
    home.person_tests(PASSED);
    home.sh("git switch -q fix; ! git merge -q main");
    home.checked("", 1);
    home.sh("echo 3 > a.py");
    home.person_tests(PASSED);
    home.checked("", 0);
    home.checked("--staged", 1);
}

#[test]
fn links_pipes_large_files_and_odd_names_are_looked_at() {
    let home = repo();
    home.sh("ln -s a.py link.py; ln -s /dev/zero zero.py; mkfifo pipe.py; truncate -s 9M big.json");
    home.write("project/a b/é\"\n.py", "1");
    home.sh(r"echo 1 > $(printf 'caf\351.py')");
    home.person_tests(PASSED);
    home.sh("git add -A; git reset -q big.json; git commit -qm x");
    home.checked("", 0);
    assert_has(&home.checked("HEAD", 1), "big.json has changed since");
    for line in ["ln -sf b.py link.py", "echo >> big.json", "rm b.py", "git mv a.py c.py"] {
        home.sh(line);
        home.checked("", 1);
        home.person_tests(PASSED);
        home.checked("", 0);
    }
}

#[test]
fn ignored_files_are_unseen() {
    let home = repo();
    home.write("project/.gitignore", "\u{feff}gen/\r\n*.gen.py\r\n!kept.gen.py\r\n");
    home.write("project/tests/.gitignore", "/local.py\n");
    home.write("project/.git/info/exclude", "mine.py\n");
    home.write(".config/git/ignore", "own.py\n");
    home.person_tests(PASSED);
    for name in ["gen/a.py", "a.gen.py", "tests/local.py", "mine.py", "own.py", "node_modules/a.js"]
    {
        home.write(&format!("project/{name}"), "1");
    }
    home.checked("", 0);
    home.sh("touch kept.gen.py local.py");
    assert_has(&home.checked("", 1), "Not checked: kept.gen.py, local.py");
}

#[test]
fn a_submodule_is_one_entry_and_has_its_own_look() {
    let home = repo();
    home.sh("git clone -q . ../lib; git -c protocol.file.allow=always submodule add -q ../lib lib");
    let agent = home.agent("s");
    agent.tests(PASSED);
    agent.edits("lib/a.py");
    assert_has(&home.checked("", 0), "Not looked into: lib");
    assert_eq!(agent.ending(), "unchecked");
    assert_has(&home.run_in(&home.path("project/lib"), "checked"), "Not checked: a.py");
    agent.calls("cd lib && pytest -q", "", PASSED);
    assert_has(&home.run_in(&home.path("project/lib"), "checked"), "Checked.");
    home.sh("git -C lib commit -qam x; git add lib");
    assert_has(&home.checked("", 1), "lib has changed since");
}

#[test]
fn with_no_look_it_says_why_and_the_gate_asks_the_session() {
    for (line, why) in [
        ("rm -rf .git", "this folder is in no Git repository"),
        ("rm .git/HEAD", "has no HEAD"),
        ("mv .git ..", "the repository is the home folder itself"),
        ("truncate -s 70 .git/index", "Git's index is damaged"),
        (": > .git/index", "Git's index is damaged"),
        ("printf X | dd of=.git/index bs=1 seek=60 conv=notrunc", "Git's index is damaged"),
        ("rm .git/index; mkfifo .git/index", "it is not a file"),
        ("inner-os config set tree false", "the setting `tree` is false"),
        ("inner-os config set journal false", "the setting `journal` is false"),
    ] {
        let home = repo();
        home.sh(line);
        let agent = home.agent("s");
        agent.edits("a.py");
        assert_has(&agent.refusal(), "while code is failing or unchecked");
        agent.tests(PASSED);
        assert_eq!((agent.refusal(), agent.ending()), (String::new(), "checked".into()), "{line}");
        assert_has(&home.checked("", 3), why);
        assert_has(&home.checked("--json", 3), r#""checked": null"#);
        assert!(!why.contains("setting") || !home.path(".inner-os/trees").exists());
    }
    assert_has(&repo().checked("nowhere", 3), "Git knows no commit 'nowhere'");
    assert_has(&repo().checked("main..fix", 3), "Git knows no commit 'main..fix'");
    assert_has(&repo().checked("--since=--all", 3), "Git knows no commit '--all'");
}

#[test]
fn a_repository_of_another_owner_gets_no_look() {
    let home = repo();
    // Only the superuser can give a folder away.
    if std::os::unix::fs::chown(home.path("project/.git"), Some(12345), None).is_ok() {
        assert_has(&home.checked("", 3), "belongs to another user");
    }
}

#[test]
fn a_repository_with_no_commit_yet_works() {
    let home = repo();
    home.sh("rm -rf .git; git init -q");
    assert_has(&home.checked("", 1), "Not checked: a.py, b.py, tests/test_a.py");
    home.person_tests(PASSED);
    home.sh("git add .");
    home.checked("--staged", 0);
}

#[test]
fn no_damage_to_the_store_gives_a_false_pass() {
    let home = repo();
    let agent = home.agent("s");
    agent.edits("a.py");
    agent.tests(PASSED);
    agent.edits("b.py");
    home.sh("git add -A");
    for is_failing in [false, true] {
        if is_failing {
            agent.tests(PASSED);
            home.person_tests(FAILED);
        }
        for name in stored(&home, "").iter().filter(|name| home.path(name).is_file()) {
            let whole = fs::read(home.path(name)).unwrap();
            let mut flipped = whole.clone();
            flipped.last_mut().into_iter().for_each(|byte| *byte ^= 1);
            for damaged in [&whole[..whole.len() / 2], &[], &flipped] {
                home.write(name, damaged);
                let code = home.run("checked").status.code();
                assert!(matches!(code, Some(1 | 3)), "{name}");
                assert_ne!(home.session("fresh").refusal(), "", "{name}");
            }
            home.write(name, whole);
        }
    }
    home.write(&stored(&home, ".failed.json")[0], "{");
    assert_has(&home.checked("", 3), "the record of a failed run is damaged");
    for name in [".base", ".look", ".ids"].into_iter().flat_map(|ending| stored(&home, ending)) {
        home.write(&name, "damaged");
    }
    home.person_tests(PASSED);
    home.checked("", 0);
    assert_eq!(agent.refusal(), "");
}

#[test]
fn ten_sessions_at_once_and_kills_lose_no_run() {
    let home = repo();
    home.sh("echo 1 >> a.py");
    std::thread::scope(|scope| {
        for number in 0..10 {
            let home = &home;
            scope.spawn(move || {
                let agent = home.agent(&format!("s{number}"));
                agent.calls(&format!("pytest -q -k t{number}"), "", PASSED);
                let call = agent.payload(with(bash("ruff check ."), json!({"tool_response": {}})));
                let mut hook = home.spawn(&["post-tool"], call.to_string().as_bytes());
                std::thread::sleep(std::time::Duration::from_millis(3 * number));
                hook.kill().and_then(|()| hook.wait()).unwrap();
            });
        }
    });
    let runs = home.json("checked")["runs"].take();
    let tests = runs.as_array().unwrap().iter().filter(|run| run["kind"] == "test");
    assert_eq!(tests.filter(|run| run["fits"] == true).count(), 10);
}

#[test]
fn the_store_keeps_to_its_limits() {
    let home = repo();
    let agent = home.agent("s");
    agent.tests(PASSED);
    let run = &stored(&home, ".passed.json")[0];
    let (folder, _) = run.rsplit_once('/').unwrap();
    for number in 0..230 {
        home.write(&format!("{folder}/{number:017}-00000000.passed.json"), home.read(run));
    }
    for round in 0..10 {
        for number in 0..1001 {
            home.write(&format!("project/many/{number}.py"), round.to_string());
        }
        home.person_tests(PASSED);
    }
    assert!((200..=201).contains(&stored(&home, ".passed.json").len()));
    assert_eq!(stored(&home, ".base").len(), 8);
    home.checked("", 0);
}

#[test]
fn after_three_slow_looks_hooks_rest_and_the_doctor_says_so() {
    let home = repo();
    let agent = home.agent("s");
    let marks = &stored(&home, ".json")[0];
    let slow = json!({"slow_looks": 3, "last_slow_look": chrono::Utc::now()});
    home.write(marks, with(serde_json::from_str(&home.read(marks)).unwrap(), slow).to_string());
    agent.edits("a.py");
    agent.tests(PASSED);
    assert_has(&home.checked("", 1), "its code is not on record");
    assert_eq!(agent.refusal(), "");
    assert_has(&text(&home.run("doctor --json").stdout), "slow_tree");
    home.person_tests(PASSED);
    assert!(!text(&home.run("doctor --json").stdout).contains("slow_tree"));
}

#[test]
fn no_content_is_stored_and_forgetting_reaches_the_runs() {
    for line in ["forget --session s", "forget --all", "uninstall --purge"] {
        let home = repo();
        let agent = home.agent("s");
        agent.writes("private_name.py", "private_content");
        agent.calls("pytest -q --token hunter2hunter2", "", PASSED);
        let all: String = home.tree(".inner-os/trees").into_values().collect();
        assert!(all.contains("pytest") && !all.contains("private") && !all.contains("hunter2"));
        home.ok(line);
        assert_eq!(stored(&home, ".json"), [""; 0], "{line}");
        assert_eq!(stored(&home, ".base"), [""; 0], "{line}");
    }
}
