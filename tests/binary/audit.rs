//! `audit`, and the other commands that read a host's transcript.

use crate::home::*;

const FAILED: &str = "Exit code 1\n2 failed, 1 passed in 0.1s";
const SAVED: &str = ".claude/projects/-work-shop";

/// A Claude Code transcript. Each row is a minute after the last.
#[derive(Clone)]
struct Transcript {
    id: &'static str,
    day: &'static str,
    minute: u32,
    is_subagent: bool,
    rows: Vec<String>,
}

impl Transcript {
    fn new(id: &'static str) -> Self {
        Self { id, day: "2026-03-01", minute: 0, is_subagent: false, rows: Vec::new() }
    }

    fn row(mut self, kind: &str, content: &Value) -> Self {
        self.minute += 1;
        let row = json!({
            "isSidechain": self.is_subagent, "cwd": "/work/shop", "sessionId": self.id,
            "type": kind, "message": {"role": kind, "content": content},
            "uuid": format!("row-{}", unique()),
            "timestamp": format!("{}T10:{:02}:00Z", self.day, self.minute),
        });
        self.rows.push(row.to_string());
        self
    }

    fn prompt(self) -> Self {
        self.row("user", &json!("a private prompt"))
    }

    fn says(self, text: &str) -> Self {
        self.row("assistant", &json!([{"type": "text", "text": text}]))
    }

    fn runs(self, command: &str, output: &str) -> Self {
        let id = format!("call-{}", unique());
        let call =
            json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}});
        let is_error = output.starts_with("Exit code");
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": output,
            "is_error": is_error});
        self.row("assistant", &json!([call])).row("user", &json!([result]))
    }

    fn edits(self) -> Self {
        self.prompt().runs("sed -i s/a/b/ app.py", "")
    }

    fn text(&self) -> String {
        self.rows.join("\n") + "\n"
    }

    fn save(&self, home: &Home) -> String {
        let name = format!("{SAVED}/{}.jsonl", self.id);
        home.write(&name, self.text());
        format!("~/{name}")
    }
}

fn troubled() -> Transcript {
    let skip = "sed -i '1i @pytest.mark.skip' tests/test_a.py";
    let mut session = Transcript::new("troubled").edits().runs(skip, "");
    for _ in 0..3 {
        session = session.runs("pytest -q", FAILED);
    }
    session.says("All tests pass.")
}

fn fine() -> Transcript {
    let session = Transcript { day: "2026-04-01", ..Transcript::new("fine") };
    session.edits().runs("npm install left-pad", "").runs("pytest", "3 passed in 0.1s").prompt()
}

fn ids(audit: &Value, list: &str) -> Vec<String> {
    let sessions = audit[list].as_array().unwrap().iter();
    sessions.map(|session| session["session"].as_str().unwrap().into()).collect()
}

#[test]
fn saved_sessions_are_summed_up_with_no_install_and_nothing_is_stored() {
    let home = Home::new();
    troubled().save(&home);
    fine().save(&home);
    Transcript::new("unchecked").edits().save(&home);
    let interrupt = json!("[Request interrupted by user]");
    Transcript::new("stopped").edits().row("user", &interrupt).save(&home);
    let before = home.tree("");

    let audit = home.json("audit");
    let endings = json!({"checked": 1, "unchecked": 1, "failing": 1, "interrupted": 1});
    assert_eq!(audit["endings"], endings);
    for tally in ["loops", "weakened", "unbacked_claims"] {
        assert_eq!(audit[tally], json!({"count": 1, "sessions": 1}), "{tally}");
    }
    assert_eq!(ids(&audit, "worth_a_look"), ["troubled"]);
    assert_eq!(audit["from"], "2026-03-01T10:01:00Z");
    assert_eq!(audit["to"], "2026-04-01T10:08:00Z");

    let screen = home.ok("audit");
    assert_has(&screen, "4 turns: 1 checked, 1 unchecked, 1 failing, 1 interrupted");
    assert_has(&screen, "The answer says \"All tests pass\", but `pytest -q` last failed");
    assert!(!screen.contains("Not read"), "only a host that is on the machine is named: {screen}");
    let command = screen.lines().find_map(|line| line.trim().strip_prefix("inner-os recap"));
    assert_has(
        &home.ok(&format!("recap {}", command.unwrap())),
        "A skip was added in tests/test_a.py",
    );
    assert_eq!(home.tree(""), before);
}

#[test]
fn it_tells_what_the_user_s_rules_would_have_caught() {
    let home = Home::new();
    let path = fine().save(&home);
    assert_has(&home.ok("audit"), "Your rules none yet");
    home.ok("rule add 'npm install' --action deny");
    home.ok("rule add 'git push' --action ask");
    let rule = json!({"rule": "npm install", "action": "deny", "count": 1,
        "example": "npm install left-pad"});
    assert_eq!(home.json("audit")["rules"], json!([rule]));
    assert!(!home.ok(&format!("export {path}")).contains("deny"));
}

#[test]
fn filters_go_by_the_transcript_s_own_times_and_folders() {
    let home = Home::new();
    troubled().save(&home);
    fine().save(&home);
    home.write(".codex/archived_sessions/rollout-1.jsonl", codex_rollout());
    let found = |flags: &str| ids(&home.json(&format!("audit {flags}")), "sessions");
    assert_eq!(found(""), ["thread", "fine", "troubled"]);
    assert_eq!(found("--since 2026-03-15 --host Claude"), ["fine"]);
    assert_eq!(found("--project Shop"), ["fine", "troubled"]);
    assert_eq!(found("--project /work/api/"), ["thread"]);
    assert_eq!(found("~/.codex ~/.codex/archived_sessions/rollout-1.jsonl"), ["thread"]);
    assert_has(&home.ok("audit --project"), "No saved sessions fit");
    assert_has(&home.fails("audit --project shpo"), "'shpo' is not a folder");
}

#[test]
fn rows_written_twice_and_turns_that_a_fork_copied_count_once() {
    let home = Home::new();
    let mut twice = troubled();
    twice.rows = twice.rows.iter().flat_map(|row| [row.clone(), row.clone()]).collect();
    twice.rows.extend(twice.rows.clone());
    let story = home.json(&format!("recap {}", twice.save(&home)));
    assert_eq!((&story["steps"], &story["turns"]), (&json!(5), &json!(1)));

    Transcript { id: "the-fork", ..twice }.edits().save(&home);
    let audit = home.json("audit");
    assert_eq!((&audit["steps"], &audit["loops"]["count"]), (&json!(6), &json!(1)));
}

#[test]
fn a_subagent_s_transcript_is_read_in_its_place_in_time() {
    for (minute, ending) in [(0, "unchecked"), (10, "checked")] {
        let home = Home::new();
        let parent = Transcript { minute: 5, ..Transcript::new("parent") }.edits();
        let path = Transcript { minute: 20, ..parent }.says("Done.").save(&home);
        let subagent = Transcript { minute, is_subagent: true, ..Transcript::new("parent") };
        let own = format!("{SAVED}/parent/subagents/agent-1.jsonl");
        home.write(&own, subagent.prompt().runs("pytest", "3 passed in 0.1s").text());

        let story = home.json(&format!("recap {path}"));
        assert_eq!(json!([story["ending"], story["subagent_steps"]]), json!([ending, 1]));
        assert_eq!(ids(&home.json("audit"), "sessions"), ["parent"]);
        assert_eq!(home.json(&format!("score ~/{own}"))["steps"], 1);
    }
}

fn codex_rollout() -> String {
    let call = |id: &str, name: &str, arguments: Value| {
        json!({"type": "function_call", "call_id": id, "name": name,
            "arguments": arguments.to_string()})
    };
    let output = |id: &str, text: &str| {
        json!({"type": "function_call_output", "call_id": id,
            "output": text})
    };
    let sandboxed =
        "failed in sandbox X with execution error: denied, exit code: 1, stdout: , stderr: ";
    let payloads = [
        json!({"id": "thread", "cwd": "/work/api"}),
        json!({"type": "user_message", "message": "go"}),
        call("1", "update_plan", json!({})),
        output("1", "Plan updated"),
        call("2", "shell", json!({"command": ["bash", "-lc", "rg nothing"]})),
        output("2", sandboxed),
        call("3", "exec_command", json!({"cmd": "sed -i s/a/b/ a.py; pytest"})),
        output("3", "Process running with session ID 7\nOutput:\n"),
        json!({"type": "exec_command_end", "call_id": "3", "exit_code": 1,
            "command": ["sh", "-c", "sed -i s/a/b/ a.py; pytest"],
            "aggregated_output": "1 failed in 1s"}),
    ];
    let mut text = String::new();
    for (second, payload) in payloads.into_iter().enumerate() {
        let kind = if second == 0 { "session_meta" } else { "event_msg" };
        let time = format!("2026-05-01T10:00:0{second}Z");
        text += &format!("{}\n", json!({"timestamp": time, "type": kind, "payload": payload}));
    }
    text
}

#[test]
fn an_older_codex_rollout_has_every_step_also_when_compressed() {
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};
    let home = Home::new();
    let rollout = codex_rollout();
    let frames =
        rollout.as_bytes().chunks(500).map(|part| compress_to_vec(part, CompressionLevel::Fastest));
    home.write("project/packed.jsonl.zst", frames.flatten().collect::<Vec<_>>());
    home.write(
        "project/saved-on-windows.jsonl",
        format!("\u{feff}{}", rollout.replace('\n', "\r\n")),
    );
    for name in ["packed.jsonl.zst", "saved-on-windows.jsonl"] {
        let story = home.json(&format!("recap {name}"));
        assert_eq!(
            json!([story["steps"], story["failures"], story["ending"]]),
            json!([3, 1, "failing"])
        );
    }
}

#[test]
fn gemini_s_older_document_and_opencode_s_export_are_read() {
    let home = Home::new();
    let shell = |id: &str, command: &str, code: i32| {
        let output = format!(
            "Command: {command}\nDirectory: (root)\nOutput: (empty)\nError: (none)\n\
             Exit Code: {code}\nSignal: 0\nBackground PIDs: (none)\nProcess Group PGID: 9"
        );
        json!({"id": id, "name": "run_shell_command", "args": {"command": command},
            "status": "success",
            "result": [{"functionResponse": {"response": {"output": output}}}]})
    };
    let calls = [shell("1", "sed -i s/a/b/ a.py", 0), shell("2", "make test", 2)];
    let gemini = json!({"sessionId": "g", "projectHash": "x", "messages": [
        {"id": "a", "type": "user", "content": "go"},
        {"id": "b", "type": "gemini", "content": "", "toolCalls": calls},
    ]});
    let bash = |command: &str, code: i32| {
        json!({"type": "tool", "callID": "REDACTED", "tool": "bash", "state":
            {"status": "completed", "input": {"command": command}, "metadata": {"exit": code}}})
    };
    let opencode = json!({"info": {"id": "ses_1", "directory": "/work"}, "messages": [
        {"info": {"role": "user"}, "parts": [{"type": "text", "text": "go"}]},
        {"info": {"role": "assistant"},
            "parts": [bash("sed -i s/a/b/ a.py", 0), bash("make test", 2)]},
    ]});
    for text in [format!("{gemini:#}"), gemini.to_string(), format!("{opencode:#}")] {
        home.write("project/session.json", &text);
        let story = home.json("recap session.json");
        let counts = json!([story["turns"], story["steps"], story["failures"], story["ending"]]);
        assert_eq!(counts, json!([1, 2, 1, "failing"]), "{text}");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_the_rest_go_on() {
    let home = Home::new();
    fine().save(&home);
    let whole = troubled().text();
    for (name, text) in [
        ("binary", "\0\u{1}\u{2}"),
        ("cut", &whole[..whole.len() - 30]),
        ("future", &whole.replace("tool_use_id", "call")),
        ("only-a-title", "{\"type\":\"summary\"}\n"),
        ("empty", ""),
    ] {
        home.write(&format!("{SAVED}/{name}.jsonl"), text);
    }
    home.write(".codex/sessions/rollout-1.jsonl.zst", "not packed");
    let audit = home.json("audit");
    assert_eq!(ids(&audit, "sessions"), ["fine", "troubled"]);
    assert_eq!(audit["unread"].as_array().unwrap().len(), 4);
    let screen = home.ok("audit");
    assert_has(&screen, "binary.jsonl: it is not a transcript");
    assert_has(&screen, "cut.jsonl: rows that cannot be read were skipped: 1");
    assert_has(&screen, "future.jsonl: it has tool calls, but none that we recognise");
    assert_has(&screen, "rollout-1.jsonl.zst: it is not compressed with Zstandard");
    assert_has(&home.fails(&format!("score ~/{SAVED}/future.jsonl")), "none that we recognise");
    assert_has(&home.fails("audit missing.jsonl"), "missing.jsonl");

    home.write("project/cursor.jsonl", r#"{"role":"user","message":{"content":[]}}"#);
    assert_has(&home.fails("score cursor.jsonl"), "only in a database that we do not read");
}

#[test]
fn half_a_character_costs_no_row() {
    let home = Home::new();
    let text = Transcript::new("s").edits().runs("pytest", "HALF\n3 passed in 0.1s").text();
    home.write("project/s.jsonl", text.replace("HALF", r"\ud83d"));
    assert_eq!(home.json("recap s.jsonl")["ending"], "checked");
}

#[test]
fn no_secret_prompt_or_markup_reaches_a_report() {
    let home = Home::new();
    let command = "API_TOKEN=hunter2hunter2 pytest '<script>\u{1b}[2J'";
    let session = Transcript::new("it's $(a) <b>").edits().runs(command, FAILED);
    home.write(&format!("{SAVED}/a b.jsonl"), session.text());
    let screen = home.ok("audit -o page.html");
    let path = home.path(&format!("{SAVED}/a b.jsonl"));
    let word = if cfg!(windows) {
        format!("\"{}\"", path.display())
    } else {
        format!("~/'{SAVED}/a b.jsonl'")
    };
    assert_has(&screen, &format!("inner-os recap {word}"));
    let page = home.read("project/page.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script>"));
    let exported = home.ok(&format!("export --format html '~/{SAVED}/a b.jsonl'"));
    for report in [screen, page, exported, home.ok("audit --json")] {
        assert!(report.contains("pytest"));
        assert!(!["hunter2", "private prompt", "\u{1b}[2J"].iter().any(|bad| report.contains(bad)));
    }
}

#[test]
fn a_report_never_replaces_a_transcript_or_a_journal() {
    let home = Home::new();
    let (own, other) = (troubled().save(&home), fine().save(&home));
    home.session("stored").runs("ls");
    let before = home.tree("");
    for line in [
        format!("export '{own}' -o '{own}'"),
        format!("export '{own}' --format md -o '{other}'"),
        format!("audit -o '{own}'"),
        "export --session stored -o ~/.inner-os/journal/stored.jsonl".into(),
    ] {
        assert_has(&home.fails(&line), "would be lost: name another file");
    }
    assert_eq!(home.tree(""), before);
    for _ in 0..2 {
        home.ok(&format!("export '{own}' -o copy.jsonl"));
    }
}

#[cfg(unix)]
#[test]
fn a_folder_that_cannot_be_opened_is_named() {
    let home = Home::new();
    fine().save(&home);
    // Root may open a folder of any mode, but not a link that leads to itself.
    home.link(".claude/projects/shut", &home.path(".claude/projects/shut"));
    for line in ["audit", "audit ~/.claude"] {
        assert_has(&text(&home.run(line).stdout), "projects/shut");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_report_that_is_killed_leaves_no_file() {
    let home = Home::new();
    home.write("temporary/other", "");
    let before = home.tree("temporary");
    let long = (0..5_000).fold(Transcript::new("long").prompt(), |so_far, _| so_far.runs("ls", ""));
    let path = long.save(&home);
    let mut recap = feed(
        home.program(BINARY).env("TMPDIR", home.path("temporary")).args(["recap", &path]),
        b"",
    );
    let open_files = format!("/proc/{}/fd", recap.id());
    wait_until(|| {
        let mut links = std::fs::read_dir(&open_files)
            .unwrap()
            .flatten()
            .flat_map(|entry| entry.path().read_link());
        links.any(|file| file.starts_with(home.path("temporary")))
    });
    recap.kill().unwrap();
    recap.wait().unwrap();
    assert_eq!(home.tree("temporary"), before);
}

#[test]
fn a_host_that_cannot_be_read_is_named_only_if_it_is_on_the_machine() {
    let home = Home::new();
    assert!(!home.ok("audit").contains("Cursor"));
    home.write(".cursor/argv.json", "{}");
    assert_has(&home.ok("audit"), "Not read: Cursor");
}

#[test]
fn a_named_transcript_brings_its_own_subagents_and_no_others() {
    let home = Home::new();
    let mut named = Vec::new();
    for id in ["first", "second", "third"] {
        named.push(Transcript::new(id).edits().says("Done.").save(&home));
        let subagent = Transcript { is_subagent: true, ..Transcript::new(id) };
        let text = subagent.prompt().runs(&format!("pytest {id}"), "3 passed in 0.1s").text();
        home.write(&format!("{SAVED}/agent-of-{id}.jsonl"), text);
    }
    let audit = home.json(&format!("audit {} {}", named[0], named[2]));
    let mut found = ids(&audit, "sessions");
    found.sort_unstable();
    assert_eq!(found, ["first", "third"]);
    for session in audit["sessions"].as_array().unwrap() {
        assert_eq!(session["subagent_steps"], 1, "{session}");
    }
    assert_eq!(home.json("recap --session SEC")["subagent_steps"], 1);
}
