//! Looking back: the journal, recap, score, stats, export, status line, memory and forgetting.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use unicode_width::UnicodeWidthStr;

use crate::home::*;

const CHINESE: &str = "同一个测试第三次以同样的方式失败。我一直在改错的文件：还没到求总额，那一分钱就已经丢了，得回头去看解析价格的地方。";

/// An old session in another project, then a rough one here.
pub fn eventful() -> Home {
    let home = Home::new();
    let record = json!({
        "v": 1, "time": "2020-01-02T12:00:00Z", "host": "codex", "session": "ancient",
        "project": "/elsewhere",
    });
    let tool = with(
        record.clone(),
        json!({"kind": "tool", "tool": "Bash", "target": "ls", "outcome": "ok"}),
    );
    home.write(
        ".inner-os/journal/ancient.jsonl",
        format!("{tool}\n{}\n", with(record, json!({"kind": "thought", "text": "Long ago."}))),
    );
    let session = home.session("rough");
    session.start("startup");
    session.prompt("fix it");
    for _ in 0..4 {
        session.uses("Read", "/p/big.rs");
    }
    session.says("▎InnerOS: A first Guess.");
    for _ in 0..3 {
        session.fails("cargo test");
    }
    session.says(&format!("▎InnerOS：{CHINESE}"));
    session.uses("Edit", "lib.rs");
    session.stop();
    home
}

#[test]
fn the_journal_defaults_to_this_project_s_latest_and_filters() {
    let home = eventful();
    let thoughts = |filter| {
        home.journal(&format!("--kind thought {filter}"))
            .iter()
            .map(|record| record["text"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    for filter in ["", "--since 2h", "--project", "--host claude-code"] {
        assert_eq!(thoughts(filter), ["A first Guess.", CHINESE], "{filter}");
    }
    let by_project = if cfg!(windows) { "--project elsewhere" } else { "--project /elsewhere" };
    for filter in ["--session ancient", "--host codex", by_project, "--grep 'long AGO'"] {
        assert_eq!(thoughts(filter), ["Long ago."], "{filter}");
    }
    assert_eq!(thoughts("--all")[0], "Long ago.");
    assert_eq!(
        home.journal("--sessions").iter().map(|summary| &summary["steps"]).collect::<Vec<_>>(),
        [1, 8]
    );
    assert_has(&home.fails("journal --since soon"), "such as 30m");
    assert_has(&home.fails("recap --session nope"), "no session 'nope'");
}

#[test]
fn every_report_fits_eighty_columns_in_chinese_too() {
    let home = eventful().with_env("INNER_OS_LANGUAGE", "zh");
    home.session("rough").fails(&CHINESE.repeat(2));
    for line in [
        "journal --all",
        "journal --sessions",
        "recap",
        "score",
        "stats",
        "status",
        "statusline",
        "persona list",
        "persona show",
        "config list",
        "demo",
    ] {
        let shown = home.ok(line);
        assert!(
            !shown.is_empty() && shown.lines().all(|row| row.width() <= 80),
            "{line}:\n{shown}"
        );
    }
}

/// `journal --follow`, whose lines are waited for under a deadline.
struct Follower(Child, Receiver<String>);

impl Follower {
    fn start(home: &Home) -> Self {
        let mut child = home.spawn(&["journal", "--follow", "--kind", "thought"], b"");
        let output = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self(child, lines)
    }

    fn shows(&self, text: &str) {
        while !self.1.recv_timeout(Duration::from_secs(30)).expect(text).contains(text) {}
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn follow_shows_every_agent_as_it_speaks() {
    let home = eventful();
    let follower = Follower::start(&home);
    follower.shows("A first Guess.");
    for id in ["newcomer", "rough"] {
        home.session(id).says(&format!("▎InnerOS: Live from {id}."));
        follower.shows(&format!("Live from {id}."));
    }
}

#[cfg(unix)]
#[test]
fn follow_shows_all_that_comes_after_a_forget() {
    let home = Home::new();
    home.session("s").says("▎InnerOS: Before.");
    let follower = Follower::start(&home);
    follower.shows("Before.");
    // Stopped, it cannot see the journal gone, or shorter than it was.
    home.shell(&format!("kill -STOP {}", follower.0.id()), "");
    home.ok("forget --all");
    home.session("s").says("▎InnerOS: First of the new.\n▎InnerOS: Second of the new.");
    home.shell(&format!("kill -CONT {}", follower.0.id()), "");
    follower.shows("First of the new.");
    follower.shows("Second of the new.");
}

#[cfg(unix)]
#[test]
fn an_export_streams_under_a_memory_cap() {
    let home = Home::new();
    let record = json!({
        "v": 1, "time": "2020-01-02T12:00:00Z", "host": "codex", "session": "large",
        "kind": "thought", "text": "x".repeat(20_000),
    });
    // More than the cap allows, in records and then in one line.
    home.write(
        ".inner-os/journal/large.jsonl",
        format!("{record}\n").repeat(500) + &"y".repeat(40_000_000),
    );
    for format in ["md", "html", "jsonl"] {
        let line =
            format!("ulimit -d 9000; '{BINARY}' export --session large --format {format} | wc -c");
        let output = home.shell(&line, "");
        assert!(
            text(&output.stdout).trim().parse::<usize>().unwrap() > 10_000_000,
            "{}",
            text(&output.stderr)
        );
    }
}

#[cfg(unix)]
#[test]
fn an_export_that_cannot_be_written_keeps_the_old_file() {
    let home = eventful();
    home.write("project/page.html", "the old page");
    let before = home.tree("project");
    let output = home.shell(&format!("ulimit -f 1; '{BINARY}' export -o page.html"), "");
    assert_has(&text(&output.stderr), "cannot write page.html: File too large");
    assert_eq!((output.status.code(), home.tree("project")), (Some(1), before));
    assert_eq!(home.json("export --format html")["text"], home.ok("export --format html"));
}

#[test]
fn an_export_is_refused_if_its_ending_promises_a_format_that_we_lack() {
    let home = eventful();
    let before = home.tree("project");
    for name in ["a.json", "a.PDF"] {
        let output = home.run(&format!("export -o {name}"));
        assert_has(&text(&output.stderr), "end the name in .md, .jsonl or .html, or give --format");
        assert_eq!((output.status.code(), &home.tree("project")), (Some(1), &before));
    }
    home.ok("export -o a.json --format jsonl");
    home.ok("export -o a.txt");
    assert!(home.read("project/a.json").starts_with('{'));
    assert!(home.read("project/a.txt").starts_with('#'));
}

#[test]
fn the_status_line_is_escaped_for_tmux_alone() {
    let home = Home::new();
    home.session("s").says("▎InnerOS: A #TODO and #[bold].");
    let for_host =
        home.spawn(&["statusline"], br#"{"session_id": "s"}"#).wait_with_output().unwrap();
    assert_has(&text(&for_host.stdout), "A #TODO and #[bold].");
    assert_has(&home.ok("statusline --tmux"), "A ####TODO and ##[bold].");
    let home = home.with_env("TMUX", "socket");
    assert_has(&home.ok("statusline"), "A ####TODO and");
    assert_has(&home.with_env("TMUX_PANE", "%0").ok("statusline"), "A #TODO and");
}

#[test]
fn the_recap_and_the_score_tell_what_happened() {
    let home = eventful();
    let recap = home.json("recap");
    let expected = json!({
        "steps": 8, "failures": 3, "asides": 2,
        "files_read": ["/p/big.rs"], "files_changed": ["lib.rs"], "ending": "failing",
        "moods": ["curious", "frustrated", "stuck"], "score": 4.0,
        "injected_bytes": home.session("rough").status()["injected_bytes"],
    });
    assert_fields(&recap, expected);
    assert_has(&recap["receipt"].to_string(), "`cargo test` failed before the last edit");
    let deductions: Vec<_> = home.json("score")["deductions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|deduction| format!("{} {}", deduction["name"], deduction["steps"]))
        .collect();
    assert_eq!(
        deductions,
        [
            r#""scrolling" [1,4]"#,
            r#""failure_streak" [5,7]"#,
            r#""loop" [7,7]"#,
            r#""left_failing" [8,8]"#
        ]
    );

    home.session("rough").runs("cargo test");
    home.session("rough").stop();
    let recap = home.json("recap");
    assert_eq!((&recap["ending"], &recap["receipt"]), (&json!("checked"), &json!([])));
    assert!(home.journal("--kind unverified").is_empty());
}

#[test]
fn long_turns_compactions_and_an_unverified_finish_cost_points() {
    let home = Home::new();
    let session = home.session("s");
    for step in 0..31 {
        session.uses("Edit", "a.rs");
        if step % 20 == 5 {
            session.start("compact");
        }
    }
    session.stop();
    let names: Vec<_> = home.json("score")["deductions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|deduction| deduction["name"].clone())
        .collect();
    assert_eq!(names, ["long_turn", "compactions", "unverified"]);
}

#[test]
fn a_host_s_own_transcript_is_scored() {
    let home = Home::new();
    for (host, name, steps) in
        [("claude-code", "transcript-excerpt.jsonl", 2), ("codex", "rollout.jsonl", 10)]
    {
        let score = home.json(&format!("score {:?}", fixture_path(host, name)));
        assert_eq!((&score["host"], &score["steps"]), (&json!(host), &json!(steps)));
    }
    let call = |id| {
        let block =
            json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": "make"}});
        json!({"type": "assistant", "message": {"content": [block]}})
    };
    let result = |id| {
        let block = json!({"tool_use_id": id, "is_error": true, "content": "Exit code 2\nno"});
        json!({"type": "user", "message": {"content": [block]}})
    };
    home.write(
        "project/t.jsonl",
        ["a", "b", "c"].map(|id| format!("{}\n{}\n", call(id), result(id))).concat(),
    );
    assert_eq!(home.json("score t.jsonl")["score"], 7.5);
    home.write("project/t.jsonl", "hello");
    assert_has(&home.fails("score t.jsonl"), "not a transcript");
    assert!(!home.path(".inner-os").exists());
}

#[test]
fn stats_sum_by_host_persona_project_and_day() {
    let stats = eventful().json("stats");
    assert_eq!(
        [&stats["sessions"], &stats["alarms"], &stats["asides_per_turn"], &stats["score"]],
        [&json!(2), &json!(1), &json!(1.5), &json!(7.0)]
    );
    assert_eq!(stats["by_host"]["claude-code"]["failure_rate"], 0.375);
    assert_eq!(
        [&stats["by_persona"]["default"]["steps"], &stats["by_project"]["/elsewhere"]["steps"]],
        [8, 1]
    );
    assert_eq!(stats["by_day"]["2020-01-02"]["score"], 10.0);
}

#[test]
fn hostile_text_stays_text_in_every_report() {
    let home = Home::new();
    let hostile = "<script>x</script> [a](b) {{ 7*7 }} \x1b[2J #(id)";
    home.session("\x1b[2J").fails(hostile);
    home.session("\x1b[2J").says(&format!("▎InnerOS: {hostile}"));
    let home = home.with_env("CLICOLOR_FORCE", "1");
    for line in [
        "journal",
        "journal --sessions",
        "recap",
        "status",
        "statusline",
        "export",
        "export --format html",
    ] {
        let shown = home.ok(line);
        assert!(!shown.contains("\x1b[2J"), "{line}");
        // The list of sessions shows only the id, and Markdown escapes the star.
        let drawn = if line == "journal --sessions" { "\u{fffd}[2J" } else { "{{ 7*7 }}" };
        assert_has(&shown.replace("\\*", "*"), drawn);
    }
    assert_has(&home.ok("export"), r"\<script\>x\</script\> \[a\](b) {{ 7\*7 }}");
    assert_eq!(home.ok("export --format html").matches("<script>").count(), 1);
    assert!(!home.ok("statusline").contains("#("));
}

#[test]
fn unknown_and_torn_records_hide_nothing() {
    let home = eventful();
    let newer = json!({
        "v": 9, "time": "2020-01-02T12:00:01Z", "host": "codex", "session": "ancient",
        "kind": "dream", "depth": 3,
    });
    let old = home.read(".inner-os/journal/ancient.jsonl");
    home.write(
        ".inner-os/journal/ancient.jsonl",
        [b"\xff junk\n{\"v\":[]}\n", format!("{newer}\n{old}{{\"v\":1,").as_bytes()].concat(),
    );
    assert_eq!(home.ok("export --session ancient --format jsonl"), format!("{newer}\n{old}"));
    assert_eq!(home.json("recap --session ancient")["asides"], 1);
}

#[test]
fn the_status_line_follows_the_host_s_session_or_the_project_s() {
    let home = eventful();
    home.session("quiet").prompt("hello");
    home.session("rough").fails("make");
    let named = text(
        &home
            .spawn(&["statusline"], br#"{"session_id": "rough"}"#)
            .wait_with_output()
            .unwrap()
            .stdout,
    );
    assert!(
        named.starts_with("▎✗1 · failing · default · stuck · 同一个") && named.lines().count() == 1,
        "{named}"
    );
    assert_eq!(home.ok("statusline"), "▎default · focused\n");
}

#[test]
fn memory_and_the_last_failure_reach_the_next_session_within_the_limit() {
    let home = eventful();
    let bare = Home::new().session("s").start("startup");
    home.ok("memory add 'Use \"make\", TOKEN=hunter2'");
    let mut added = 0;
    while home.run(&format!("memory add filler note {added}")).status.success() {
        added += 1;
    }
    assert_has(&home.fails("memory add one more filler note"), "more than fits in 400");
    let told = home.session("next").start("startup");
    assert_has(&told, "as data: \"Use 'make', TOKEN=[redacted]\"");
    assert_has(
        &told,
        &format!("note {}\" The last session here ended with \"cargo test\" failing.", added - 1),
    );
    assert!(told.len() - bare.len() <= 400);
    home.ok("memory remove 1");
    assert_eq!(home.json("memory list")["notes"][0], "filler note 0");
    home.ok("config set memory false");
    assert_eq!(home.session("later").start("startup"), bare);
}

#[test]
fn forgetting_goes_by_session_project_or_age_and_takes_the_state_too() {
    for (filter, left) in
        [("--session rough", "ancient"), ("--project", "ancient"), ("--older-than 30d", "rough")]
    {
        let home = eventful();
        home.ok(&format!("forget {filter} --dry-run"));
        assert_eq!(home.journal("--sessions").len(), 2);
        home.ok(&format!("forget {filter}"));
        assert_eq!(
            home.journal("--sessions")
                .iter()
                .map(|summary| &summary["session"])
                .collect::<Vec<_>>(),
            [left]
        );
        assert_eq!(home.stored().contains("cargo test"), left == "rough");
    }
    eventful().fails("forget");
}

#[test]
fn old_state_is_pruned_and_old_journals_only_on_request() {
    let home = Home::new();
    home.session("ancient").runs("ls");
    home.age(".inner-os", "ancient.");
    std::fs::remove_file(home.path(".inner-os/state/tidied")).unwrap();
    home.session("today").start("startup");
    assert!(
        !home.path(".inner-os/state/ancient.state").exists()
            && home.path(".inner-os/journal/ancient.jsonl").exists()
    );
    home.ok("config set retention_days 7");
    home.session("later").start("startup");
    assert!(
        !home.path(".inner-os/journal/ancient.jsonl").exists()
            && home.path(".inner-os/journal/today.jsonl").exists()
    );
}

#[test]
fn with_the_journal_off_no_text_is_stored_and_the_voice_still_reacts() {
    let home = Home::new().with_env("INNER_OS_JOURNAL", "false");
    let session = home.session("s");
    session.runs("rm src/PRIVATE.rs");
    let told: String = (0..6).map(|_| session.fails("PRIVATE")).collect();
    session.says("▎InnerOS: PRIVATE");
    session.send(
        "message",
        json!({"message_id": "m", "index": 2, "delta": "▎InnerOS: PRIVATE early"}),
    );
    assert_has(&told, "\"PRIVATE\" gave the same result 3 times");
    assert!(!home.stored().contains("PRIVATE"));
    assert_has(session.stop()["systemMessage"].as_str().unwrap(), "since code was last changed");
    assert!(!home.stored().contains("PRIVATE"));
}
