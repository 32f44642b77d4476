//! `watch --once`: the state of each live session.

use inner_os::internals::{Store, update_session};

use crate::home::*;

fn states(home: &Home) -> Vec<String> {
    let rows = home.json("watch --once");
    let rows = rows.as_array().unwrap().iter();
    rows.map(|row| {
        format!("{} {} {}", row["session"], row["state"], row["ending"]).replace('"', "")
    })
    .collect()
}

fn asks(session: &Session, command: &str, more: Value) {
    let request = with(bash(command), json!({"hook_event_name": "PermissionRequest"}));
    assert_eq!(session.send("waiting", with(request, more)), json!({}));
}

#[test]
fn those_that_need_the_user_come_first() {
    let home = Home::new();
    home.write("project/.git/HEAD", "ref: refs/heads/fix/cents\n");
    let names = ["waiting", "stuck", "troubled", "finished", "working", "ended", "switched-off"];
    let [waiting, stuck, troubled, finished, working, ended, _] = names.map(|id| home.session(id));
    for id in names {
        home.session(id).prompt("go");
    }
    asks(&waiting, "TOKEN=hunter2hunter2 git push", json!({}));
    for _ in 0..3 {
        stuck.fails("make test");
    }
    home.write("project/a.py", "b");
    troubled.runs("sed -i s/a/b/ a.py");
    troubled.stop();
    finished.says("▎InnerOS: [assuming 1] Prices are in cents.\n");
    finished.stop();
    working.says("▎InnerOS: A thought.\n");
    ended.send("session-end", json!({}));
    home.ok("off --session switched-off");

    let expected = [
        "waiting waiting no_code",
        "stuck stuck no_code",
        "troubled done unchecked",
        "finished done no_code",
        "working working no_code",
        "ended closed no_code",
    ];
    assert_eq!(states(&home), expected);
    let table = home.ok("watch --once");
    for part in [
        "project fix/cents claude-code It needs your permission: TOKEN=… git push",
        "\"make test\" gave the same result 3 times",
        "done · unchecked",
        "No test, build or lint has passed",
        "Assumed: Prices are in cents.",
        "▎A thought.",
    ] {
        assert_has(&table, part);
    }
    assert!(!home.stored().contains("hunter2"));
}

#[test]
fn a_wait_outlasts_the_calls_beside_it_and_ends_with_its_own() {
    let home = Home::new();
    let session = home.session("s");
    session.prompt("go");
    session.before("ls");
    session.before("git push");
    asks(&session, "git push", json!({}));
    let notified =
        json!({"hook_event_name": "Notification", "notification_type": "permission_prompt"});
    session.send("waiting", notified);
    session.says("Pushing now.\n");
    session.runs("ls");
    session.send("post-tool", with(bash("pwd"), json!({"agent_id": "a", "tool_response": ""})));
    assert_eq!(states(&home), ["s waiting no_code"]);
    session.runs("git push");
    assert_eq!(states(&home), ["s working no_code"]);

    asks(&session, "rm x", json!({"agent_id": "a"}));
    session.runs("ls");
    assert_eq!(states(&home), ["s waiting no_code"]);
    session.send(
        "waiting",
        json!({"hook_event_name": "Notification", "notification_type": "idle_prompt"}),
    );
    assert_eq!(states(&home), ["s done no_code"]);
}

#[test]
fn with_the_journal_off_a_wait_is_shown_and_its_command_is_not_stored() {
    let home = Home::new().with_env("INNER_OS_JOURNAL", "false");
    home.session("s").prompt("go");
    asks(&home.session("s"), "git push", json!({}));
    assert_has(&home.ok("watch --once"), "It needs your permission.");
    assert!(!home.stored().contains("git push"));
}

#[test]
fn a_session_whose_host_has_gone_is_closed() {
    let home = Home::new();
    // Any program that is no shell stands for a host.
    home.copy_program(&mini_sh(), "host");
    home.write("host.script", format!("run '{BINARY}' prompt"));
    let payload = home.session("s").payload(json!({"prompt": "go"}));
    let mut host = feed(&mut home.program(home.path("host")), payload.to_string().as_bytes());
    assert!(host.wait().unwrap().success());
    drop(host);
    assert_eq!(states(&home), ["s closed no_code"]);
    assert_has(&home.ok("watch --once"), "Its host ended in the middle of a turn.");
}

#[cfg(unix)]
#[test]
fn a_shell_between_a_host_and_its_hook_is_not_taken_for_the_host() {
    let home = Home::new();
    let payload = home.session("s").payload(json!({"prompt": "again"}));
    home.shell(&format!("'{BINARY}' prompt || true"), &payload.to_string());
    assert_eq!(states(&home), ["s working no_code"]);
}

#[test]
fn where_the_host_cannot_be_seen_a_long_silence_closes_the_session() {
    let home = Home::new();
    home.session("s").prompt("go");
    let mut seen = Vec::new();
    for minutes in [20, 20, 30] {
        update_session(&Store::at(home.path(".inner-os")), "s", |session| {
            session.presence.process = None;
            session.updated -= chrono::TimeDelta::minutes(minutes);
        })
        .unwrap();
        seen.push(states(&home).concat());
    }
    assert_eq!(seen, ["s working no_code", "s closed no_code", ""]);
}

#[test]
fn what_has_happened_since_the_view_was_closed_is_marked() {
    let home = Home::new();
    home.session("before").prompt("go");
    home.write(".inner-os/state/watched", chrono::Utc::now().to_rfc3339());
    home.session("after").prompt("go");
    let rows = home.json("watch --once");
    assert_eq!(
        json!([rows[0]["session"], rows[0]["new"], rows[1]["new"]]),
        json!(["after", true, false])
    );
    home.ok("uninstall --purge");
    assert!(!home.path(".inner-os").exists());
}

#[test]
fn a_finished_session_keeps_its_branch_and_a_filter_finds_it() {
    let home = Home::new();
    assert_has(&home.ok("watch --once"), "inner-os install");
    home.ok("install --platform codex");
    assert!(!home.ok("watch --once").contains("inner-os install"));
    for branch in ["cents", "refunds"] {
        home.write("project/.git/HEAD", format!("ref: refs/heads/fix/{branch}\n"));
        let session = home.session(&branch[..1]);
        session.prompt("go");
        session.stop();
    }
    let rows = home.json("watch --once PROJECT cents --project");
    assert_eq!((rows.as_array().unwrap().len(), &rows[0]["branch"]), (1, &json!("fix/cents")));
    assert_has(&home.ok("watch --once --host codex"), "No session fits the filter. Left out: 2.");
}
