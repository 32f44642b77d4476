//! Whatever deletes takes only what we wrote, takes all of it, and says what it took.

#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;

use crate::home::*;

/// A session in the working folder's repository, `project`, and one in `beta`.
fn two_projects() -> Home {
    let home = Home::new();
    home.session("alpha-1").runs("ls");
    home.write("code/beta/.git/HEAD", "");
    home.session("beta-1")
        .send("post-tool", with(bash("ls"), json!({"cwd": home.path("code/beta")})));
    home
}

fn sessions_left(home: &Home) -> Vec<String> {
    home.column("tool", "session")
}

#[test]
fn a_project_is_forgotten_by_its_name_or_its_path_even_when_its_folder_is_gone() {
    for (given, is_deleted) in
        [("beta", false), ("Beta/", true), ("../code/beta", true), ("~/code/beta", false)]
    {
        let home = two_projects();
        if is_deleted {
            std::fs::remove_dir_all(home.path("code/beta")).unwrap();
        }
        assert_has(
            &home.ok(&format!("forget --project '{given}'")),
            "Forgot 1 session. beta-1 (claude-code, ~/code/beta)",
        );
        assert_eq!(sessions_left(&home), ["alpha-1"], "{given}");
    }
}

#[test]
fn a_project_that_is_unknown_or_in_doubt_is_refused() {
    let home = two_projects();
    home.write("project/beta/file", "");
    home.write("project/docs/file", "");
    for (given, why) in [
        ("gamma", "is not a folder"),
        ("docs/file", "is not a folder"),
        ("beta", "could mean ~/code/beta or ~/project"),
        ("docs", "only a folder of the project"),
    ] {
        assert_has(&home.fails(&format!("forget --project {given}")), why);
    }
    assert_has(&home.fails("stats --project gamma"), "is not a folder");
    assert_eq!(sessions_left(&home).len(), 2);
}

#[test]
fn in_a_folder_that_is_shared_only_our_files_go_and_it_keeps_its_mode() {
    let home = Home::new().with_env("INNER_OS_HOME", "~/shared");
    for name in [
        "journal/2026.md",
        "journal/runs.jsonl",
        "backups/photos.tar",
        "state/game.state",
        "state/news.latest",
        "state/ab.lock",
        "memory/facts.json",
        "personas/mine.md",
        "plugins/theirs/README",
        "errors.log",
        "bench.jsonl",
        "hooks/lib/constants.js",
        "scripts/deploy",
    ] {
        home.write(&format!("shared/{name}"), "{\"mine\": true}\n");
    }
    home.write("shared/config.toml", "theme = 'dark'\n");
    #[cfg(unix)]
    home.chmod("shared", 0o755);
    home.age("shared", "");
    let theirs = home.tree("shared");
    let is_untouched =
        |home: &Home| theirs.iter().all(|(name, text)| home.tree("shared").get(name) == Some(text));

    home.write(".cursor/hooks.json", "{}");
    let home = home.with_env("INNER_OS_RETENTION_DAYS", "1");
    for line in
        ["install --platform cursor", "persona new ours", "plugin new ours", "memory add note"]
    {
        home.ok(line);
    }
    home.session("first").runs("ls");
    home.raw_hook(&["stop"], b"junk");
    home.run("doctor --fix");
    home.ok("forget --all");
    assert!(is_untouched(&home));

    home.session("second").runs("ls");
    let said = home.ok("uninstall --purge");
    assert_has(&said, "1 file in journal");
    assert_has(&said, "Kept, as they are yours or you have added to them: backups/photos.tar");
    assert_eq!(home.tree("shared"), theirs);
    #[cfg(unix)]
    assert_eq!(home.path("shared").metadata().unwrap().permissions().mode() & 0o777, 0o755);
}

#[test]
fn a_purge_leaves_the_user_s_file_in_a_folder_named_like_one_of_ours() {
    let home = Home::new().with_env("INNER_OS_HOME", "~/mine");
    let theirs = home.write("mine/backups/retired-2020/tax.pdf", "theirs");
    assert_eq!(home.json("uninstall --purge")["kept"], json!([theirs]));
    assert!(theirs.exists());
}

#[test]
fn a_purge_leaves_a_persona_that_the_user_wrote_where_one_of_ours_was() {
    let home = Home::new();
    home.ok("persona new pirate");
    home.ok("persona remove pirate");
    home.write(".inner-os/personas/pirate.md", "By hand.");
    assert_eq!(
        home.json("uninstall --purge")["kept"],
        json!([home.path(".inner-os/personas/pirate.md")])
    );
    assert_eq!(home.stored(), "By hand.");
}

#[test]
fn what_was_forgotten_does_not_come_back_from_the_host() {
    let aside = "▎InnerOS: PRIVATE";
    let codex = json!({
        "payload": {"type": "item_completed", "item": {"type": "AgentMessage", "content": aside}},
    });
    let gemini = json!({"id": "1", "type": "gemini", "content": aside});
    let copilot = json!({"type": "assistant.message", "data": {"content": aside}});
    let cursor = json!({"role": "assistant", "message": {"content": aside}});
    for (host, row) in [
        ("codex", codex),
        ("gemini", gemini),
        ("copilot", copilot),
        ("cursor", cursor),
        ("claude-code", json!({})),
    ] {
        let home = Home::new();
        let path = home
            .write("transcript.jsonl", format!("{{\"ordinal\": 0, \"payload\": {{}}}}\n{row}\n"));
        let payload = json!({
            "session_id": "s", "sessionId": "s", "transcript_path": path, "transcriptPath": path,
            "delta": aside, "last_assistant_message": aside, "prompt_response": aside,
        });
        home.hook(host, if host == "claude-code" { "message" } else { "post-tool" }, &payload);
        assert!(home.stored().contains("PRIVATE"), "{host}");
        home.ok("forget --all");
        assert_has(&home.fails("status --session s"), "no session");
        assert_has(&home.ok("forget --all"), "Forgot 0 sessions");
        for hook in ["post-tool", "stop", "prompt", "session-end"] {
            assert!(!home.stored().contains("PRIVATE"), "{host}, before {hook}");
            home.hook(host, hook, &payload);
        }
        assert!(!home.stored().contains("PRIVATE"), "{host}");
    }
}

#[test]
fn forgetting_reaches_what_a_later_session_or_a_fork_took_over() {
    let home = Home::new();
    home.session("first").fails("make PRIVATE test");
    home.session("first").stop();
    assert_has(&home.session("second").start("startup"), "PRIVATE");
    home.session("second").runs("ls");
    let rollout = home.write("fork.jsonl", "{\"payload\": {\"forked_from_id\": \"first\"}}\n");
    let in_fork =
        json!({"session_id": "fork", "transcript_path": rollout, "cwd": home.path("project")});
    home.hook("codex", "post-tool", &with(in_fork, bash("ls")));

    home.ok("forget --session first");
    assert!(!home.stored().contains("PRIVATE"));
    assert!(!home.session("second").start("compact").contains("PRIVATE"));
    assert!(!home.stored().contains("PRIVATE"));
    assert_eq!(home.session("second").status()["tool_calls"], 1);
}

#[test]
fn retention_says_what_it_deleted_and_reaches_the_copies_too() {
    let home = Home::new();
    home.session("ancient").fails("make PRIVATE");
    home.session("second").start("startup");
    home.age(".inner-os", "ancient.");
    home.ok("config set retention_days 7");
    let reply = home.session("third").send("session-start", json!({}));
    assert_eq!(reply["systemMessage"], "inner-os: Idle sessions deleted (retention_days = 7): 1.");
    assert!(!home.stored().contains("PRIVATE"));
}

#[test]
fn removing_a_note_and_clearing_the_log_say_so() {
    let home = Home::new();
    home.ok("memory add first note");
    assert_has(&home.ok("memory remove 1"), "Removed: first note");
    home.raw_hook(&["stop"], b"junk");
    assert_has(&home.fails("doctor --fix"), "Deleted ~/.inner-os/errors.log");
}

#[test]
fn uninstall_says_to_restart_the_host() {
    let home = Home::new();
    home.ok("install --platform claude-code");
    home.session("open").start("startup");
    assert_has(&home.ok("uninstall"), "Restart Claude Code");
}

#[test]
fn a_purge_leaves_what_the_user_has_rewritten() {
    let home = Home::new();
    home.write("project/bard.md", "Speak in verse.");
    for line in [
        "persona new pirate",
        "persona new plain",
        "persona add bard.md",
        "plugin new mine",
        "plugin new plain",
        "config set frequency high",
    ] {
        home.ok(line);
    }
    for file in ["personas/pirate.md", "plugins/mine/plugin.toml", "config.toml"] {
        let file = format!(".inner-os/{file}");
        home.write(&file, home.read(&file) + "# By hand.\n");
    }
    let kept = home.json("uninstall --purge")["kept"].as_array().unwrap().len();
    assert_eq!(kept, 5, "the two personas, the settings, and both files of the plugin");
    assert_eq!(home.stored().matches("# By hand.").count(), 3);
    assert_eq!(home.read(".inner-os/personas/bard.md"), "Speak in verse.");
    assert!(home.tree(".inner-os").keys().all(|name| !name.contains("plain")));
}
