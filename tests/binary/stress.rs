//! Many at once, and kills at random moments.

use std::time::{Duration, Instant};

use inner_os::internals::{Store, peek_session};

use crate::home::*;

#[test]
fn sixty_four_hooks_at_once_lose_and_double_nothing() {
    let home = Home::new();
    let session = home.session("busy-one");
    session.start("startup");
    home.session("other").runs("ls");
    let others: [&[&str]; 4] = [
        &["persona", "use", "cold"],
        &["journal", "--all"],
        &["persona", "reset"],
        &["forget", "--all", "--older-than", "1d"],
    ];
    let mut children = vec![home.spawn(&["forget", "--session", "other"], b"")];
    for number in 0..64 {
        let payload = session.payload(failure(&format!("try {number}"))).to_string();
        children.push(home.spawn(&["post-tool-failure"], payload.as_bytes()));
        // Some come twice, as from a doubled registration.
        if number % 4 == 0 {
            children.push(home.spawn(&["post-tool-failure"], payload.as_bytes()));
        }
        if number % 4 == 1 {
            children.push(home.spawn(others[number / 4 % 4], b""));
        }
    }
    for child in children {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    let status = session.status();
    let mut targets = home.column("tool", "target");
    assert_eq!(
        (&status["tool_calls"], &status["failure_streak"], targets.len()),
        (&json!(64), &json!(64), 64)
    );
    targets.sort();
    targets.dedup();
    assert_eq!(targets.len(), 64);
}

#[test]
fn a_thousand_hooks_killed_at_random_leave_everything_readable() {
    let home = Home::new();
    let mut random = fastrand::Rng::with_seed(3);
    let session = home.session("doomed");
    let store = Store::at(home.path(".inner-os"));
    session.runs("first");
    let start = Instant::now();
    session.runs("timed");
    let lifetime = start.elapsed().min(Duration::from_millis(8));
    let files = home.tree("").len();
    let mut calls = 2;
    let mut killed = 0;
    for _ in 0..1000 / FEWER_ROUNDS {
        let payload = session.payload(with(bash("ls"), json!({"tool_response": {"stdout": ""}})));
        let mut child = home.spawn(&["post-tool"], payload.to_string().as_bytes());
        std::thread::sleep(lifetime.mul_f64(random.f64() * 1.5));
        child.kill().unwrap();
        killed += usize::from(!child.wait().unwrap().success());
        let now = peek_session(&store, "doomed").unwrap().handlers.activity.tool_calls;
        assert!(now == calls || now == calls + 1, "{calls} became {now}");
        calls = now;
    }
    session.runs("last");
    assert!(killed > 0 && home.column("tool", "target").len() > calls as usize);
    assert_eq!(home.tree("").len(), files);
}

const INSTALL: [&str; 3] =
    ["install", "--platform", "claude-code,codex,cursor,opencode,hermes,openclaw,gemini,copilot"];

fn lived_in() -> Home {
    let home = Home::new();
    home.write(".codex/hooks.json", "{\"hooks\": {}}\n");
    home.write(".hermes/config.yaml", "# mine\nmodel: x\n");
    home
}

#[test]
fn an_install_killed_halfway_leaves_whole_files_and_can_be_finished_or_undone() {
    let mut random = fastrand::Rng::with_seed(5);
    let finished = lived_in();
    let start = Instant::now();
    finished.ok(&INSTALL.join(" "));
    let lifetime = start.elapsed();
    let after = finished.outside_our_folder();
    for round in 0..16 {
        let home = lived_in();
        let before = home.outside_our_folder();
        let mut child = home.spawn(&INSTALL, b"");
        std::thread::sleep(lifetime.mul_f64(random.f64()));
        child.kill().and_then(|()| child.wait()).unwrap();
        for (name, text) in
            home.outside_our_folder().iter().filter(|(name, _)| !name.ends_with(".inner-os.tmp"))
        {
            assert!(
                before.get(name) == Some(text) || after.get(name) == Some(text),
                "{name} is torn"
            );
        }
        if round % 2 == 0 {
            home.ok(&INSTALL.join(" "));
            assert_eq!(home.outside_our_folder(), after);
        }
        home.ok("uninstall");
        assert_eq!(home.outside_our_folder(), before);
    }
}

#[test]
fn installs_at_once_come_to_the_same_as_one() {
    let home = lived_in();
    let alone = lived_in();
    let before = home.outside_our_folder();
    let children: Vec<_> = (0..4).map(|_| home.spawn(&INSTALL, b"")).collect();
    assert!(children.into_iter().all(|child| child.wait_with_output().unwrap().status.success()));
    alone.ok(&INSTALL.join(" "));
    assert_eq!(home.outside_our_folder(), alone.outside_our_folder());
    home.ok("uninstall");
    assert_eq!(home.outside_our_folder(), before);
}

#[test]
fn a_setting_is_saved_while_a_hook_is_reading_the_file() {
    let home = Home::new();
    let config = home.write(".inner-os/config.toml", "persona = \"reviewer\"\n");
    let reader = std::fs::File::open(config).unwrap();
    let mut change = home.spawn(&["persona", "use", "cold"], b"");
    // The reader lets go only after the new text has been ready for a moment.
    let new_text = home.path(".inner-os/.inner-os.tmp");
    wait_until(|| change.try_wait().unwrap().is_some() || new_text.exists());
    std::thread::sleep(Duration::from_millis(100));
    drop(reader);
    let output = change.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_has(&home.read(".inner-os/config.toml"), "cold");
}
