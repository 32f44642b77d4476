//! Sessions that a host keeps in SQLite. `tests/hosts/test_audit.py` has the real hosts' own files.

use std::path::PathBuf;

use rusqlite::{Connection, params};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::home::*;

const OPENCODE: &str = ".local/share/opencode/opencode.db";
const HERMES: &str = ".hermes/state.db";
const OPENCLAW: &str = ".openclaw/agents/main/agent/openclaw-agent.sqlite";

/// A command, its exit code and its output.
type Step = (&'static str, i64, &'static str);
const EDIT: Step = ("sed -i s/a/b/ app.py", 0, "");
const FAILS: Step = ("pytest", 1, "2 failed, 1 passed in 0.1s");
const PASSES: Step = ("pytest", 0, "3 passed in 0.1s");

fn database(home: &Home, name: &str, tables: &str) -> Connection {
    let connection = Connection::open(home.write(name, "")).unwrap();
    connection.execute_batch(&format!("PRAGMA journal_mode = WAL; {tables}")).unwrap();
    connection
}

struct OpenCode(Connection);

impl OpenCode {
    fn new(home: &Home, name: &str) -> Self {
        let tables = "
            CREATE TABLE session (id, parent_id, directory, time_created, time_updated, revert);
            CREATE TABLE message (id, session_id, time_created, data);
            CREATE TABLE part (id, message_id, data);
            CREATE TABLE session_message (session_id, type);
            CREATE TABLE credential (secret);
            INSERT INTO credential VALUES ('a private login')";
        Self(database(home, name, tables))
    }

    /// Returns the id of each step's message.
    fn session(&self, id: &str, parent: Option<&str>, steps: &[Step]) -> Vec<String> {
        let insert = "INSERT INTO session VALUES (?, ?, '/work/shop', 1772359200000, 0, NULL)";
        self.0.execute(insert, (id, parent)).unwrap();
        self.message(id, "user", &json!({"type": "text", "text": "a private prompt"}));
        let call = |(command, exit, output): &Step| {
            let state = json!({"status": "completed", "input": {"command": command},
                "output": output, "metadata": {"exit": exit}});
            let call = format!("call-{}", unique());
            json!({"type": "tool", "tool": "bash", "callID": call, "state": state})
        };
        steps.iter().map(|step| self.message(id, "assistant", &call(step))).collect()
    }

    fn message(&self, session: &str, role: &str, part: &Value) -> String {
        let number = unique();
        let (id, time) = (format!("msg_{number:09}"), 1_772_359_200_000 + i64::from(number));
        let info = json!({"role": role, "time": {"created": time}}).to_string();
        let message = params![id, session, time, info];
        self.0.execute("INSERT INTO message VALUES (?, ?, ?, ?)", message).unwrap();
        self.0.execute("INSERT INTO part VALUES (?1, ?1, ?2)", (&id, part.to_string())).unwrap();
        id
    }
}

struct Hermes(Connection);

impl Hermes {
    fn new(home: &Home, name: &str, id: &str) -> Self {
        let tables = format!(
            "CREATE TABLE sessions (id, source, parent_session_id, cwd, started_at);
            CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id DEFAULT '{id}', role, content,
                tool_calls, tool_call_id, timestamp, compacted DEFAULT 0);
            INSERT INTO sessions VALUES ('{id}', 'cli', NULL, '/work/shop', 1772359200.5)"
        );
        Self(database(home, name, &tables))
    }

    fn row(&self, role: &str, content: &str, calls: Option<&str>, call: Option<&str>) {
        let insert = "INSERT INTO messages (role, content, tool_calls, tool_call_id, timestamp)
            VALUES (?, ?, ?, ?, ?)";
        let time = 1_772_359_200.5 + f64::from(unique());
        self.0.execute(insert, params![role, content, calls, call, time]).unwrap();
    }

    fn says(&self, role: &str, content: &str) {
        self.row(role, content, None, None);
    }

    fn runs(&self, id: &str, (command, code, output): Step) {
        let arguments = json!({"command": command}).to_string();
        let calls = json!([{"id": id, "function": {"name": "terminal", "arguments": arguments}}]);
        self.row("assistant", "", Some(&calls.to_string()), None);
        let result = json!({"output": output, "exit_code": code, "error": null});
        self.row("tool", &format!("{result}\n\n[A warning of the host's]"), None, Some(id));
    }
}

struct OpenClaw(Connection);

impl OpenClaw {
    fn new(home: &Home) -> Self {
        let tables = "CREATE TABLE session_windows
                (session_id, session_key, parent_session_key, created_at, updated_at);
            CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd)";
        Self(database(home, OPENCLAW, tables))
    }

    /// Results are compressed, as the host does with large ones.
    fn conversation(&self, id: &str, steps: &[Step]) {
        let window = "INSERT INTO session_windows VALUES (?1, 'agent:main:main', NULL, ?2, ?2)";
        self.0.execute(window, (id, unique())).unwrap();
        let mut events = vec![json!({"type": "session", "cwd": "/work/shop"})];
        let message = |message| json!({"type": "message", "message": message});
        events.push(message(json!({"role": "user", "content": "a private prompt"})));
        for (command, code, output) in steps {
            let call = format!("call-{}", unique());
            let block = json!({"type": "toolCall", "id": call, "name": "exec",
                "arguments": {"command": command}});
            events.push(message(json!({"role": "assistant", "content": [block]})));
            events.push(message(json!({"role": "toolResult", "toolCallId": call,
                "content": [{"type": "text", "text": output}], "details": {"exitCode": code}})));
        }
        for event in events {
            let number = unique();
            let own = json!({"id": format!("row-{number}"), "timestamp": "2026-03-01T10:00:00Z"});
            let json = with(event, own).to_string();
            let frame = compress_to_vec(json.as_bytes(), CompressionLevel::Fastest);
            let is_packed = json.contains("toolResult");
            let row = params![id, number, (!is_packed).then_some(json), is_packed.then_some(frame)];
            self.0.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?)", row).unwrap();
        }
    }
}

/// Each session as "id: ending after steps", in the order of the ids.
fn audited(home: &Home, arguments: &str) -> Vec<String> {
    let audit = home.json(format!("audit {arguments}").trim());
    assert_eq!(audit["unread"], json!([]));
    let line = |it: &Value| format!("{}: {} after {}", it["session"], it["ending"], it["steps"]);
    let sessions = audit["sessions"].as_array().unwrap();
    let mut lines: Vec<_> = sessions.iter().map(|it| line(it).replace('"', "")).collect();
    lines.sort();
    lines
}

fn files_beside(home: &Home, name: &str) -> Vec<(PathBuf, Vec<u8>)> {
    let folder = std::fs::read_dir(home.path(name).parent().unwrap()).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
}

#[test]
fn a_running_session_is_read_from_the_log_while_its_host_is_writing() {
    let home = Home::new();
    let host = OpenCode::new(&home, OPENCODE);
    host.session("ses_a", None, &[EDIT, FAILS]);
    assert!(home.path(OPENCODE).metadata().unwrap().len() <= 4096);
    host.0.execute_batch("BEGIN IMMEDIATE").unwrap();
    host.session("ses_b", None, &[EDIT, PASSES]);
    assert_eq!(audited(&home, ""), ["ses_a: failing after 2"]);
    host.0.execute_batch("COMMIT").unwrap();
    assert_eq!(audited(&home, ""), ["ses_a: failing after 2", "ses_b: checked after 2"]);
}

#[test]
fn a_closed_database_is_left_as_it_was_and_none_of_its_text_is_shown() {
    let home = Home::new();
    let name = "odd #1 100%/opencode.db";
    OpenCode::new(&home, name).session("ses_a", None, &[EDIT, FAILS]);
    let before = files_beside(&home, name);
    let home = home.with_env("OPENCODE_DB", &format!("~/{name}"));
    assert_eq!(audited(&home, ""), ["ses_a: failing after 2"]);
    let shown = home.ok("audit --json") + &home.ok("export ses_a");
    assert!(shown.contains("pytest") && !shown.contains("private"), "{shown}");
    assert!(files_beside(&home, name) == before);
}

#[test]
fn a_session_is_named_by_the_id_that_audit_prints() {
    let home = Home::new();
    let host = OpenCode::new(&home, OPENCODE);
    host.session("ses_alpha", None, &[EDIT, FAILS]);
    host.session("ses_also", None, &[EDIT]);
    host.session("ses_child", Some("ses_also"), &[PASSES]);
    assert_has(&home.ok("audit").replace('"', ""), "inner-os recap ses_alpha");
    for line in ["ses_alpha", "ses_alp", "--session ses_alpha"] {
        assert_eq!(home.json(&format!("recap {line}"))["ending"], "failing", "{line}");
    }
    let parent = home.json(&format!("recap ~/{OPENCODE} --session ses_also"));
    assert_fields(&parent, json!({"ending": "checked", "steps": 1, "subagent_steps": 1}));
    assert_has(&home.fails("recap ses_al"), "2 sessions begin with 'ses_al'");
    assert_has(&home.fails("recap ses_none"), "no session that `inner-os audit` finds");
    assert_has(&home.fails(&format!("recap ~/{OPENCODE}")), "name one with --session");
}

#[test]
fn a_database_is_never_overwritten_by_a_page() {
    let home = Home::new();
    OpenCode::new(&home, OPENCODE).session("ses_a", None, &[EDIT]);
    for command in ["audit", "export ses_a"] {
        assert_has(&home.fails(&format!("{command} -o ~/{OPENCODE}")), "opencode.db");
    }
    assert_eq!(audited(&home, ""), ["ses_a: unchecked after 1"]);
}

#[test]
fn what_cannot_be_read_is_named_with_its_cause_and_the_rest_go_on() {
    let folder = ".local/share/opencode";
    let home = Home::new();
    OpenCode::new(&home, OPENCODE).session("ses_a", None, &[EDIT]);
    let renamed = OpenCode::new(&home, &format!("{folder}/opencode-next.db"));
    renamed.0.execute_batch("ALTER TABLE part RENAME data TO body").unwrap();
    let moved = OpenCode::new(&home, &format!("{folder}/opencode-beta.db"));
    let rows = "INSERT INTO session VALUES ('ses_b', NULL, '/work/shop', 0, 0, NULL);
        INSERT INTO session_message VALUES ('ses_b', 'assistant')";
    moved.0.execute_batch(rows).unwrap();
    let mut damaged = std::fs::read(home.path(OPENCODE)).unwrap();
    damaged[4096..].fill(0xab);
    home.write(&format!("{folder}/opencode-torn.db"), damaged);

    let screen = flat(&home.ok("audit"));
    assert_has(&screen, "1 session");
    assert_has(&screen, "opencode-next.db: its tables are not those that we know (no such column");
    assert_has(&screen, "its messages are in a newer table");
    assert_has(&screen, "opencode-torn.db: database disk image is malformed");
    drop(database(&home, "notes.db", "CREATE TABLE notes (text)"));
    assert_has(&home.fails("audit ~/notes.db"), "no database of a host that we can read");
}

#[test]
fn messages_that_opencode_s_user_took_back_do_not_count() {
    let home = Home::new();
    let host = OpenCode::new(&home, OPENCODE);
    let messages = host.session("ses_a", None, &[EDIT, PASSES, EDIT, FAILS]);
    let revert = json!({"messageID": messages[2]}).to_string();
    host.0.execute("UPDATE session SET revert = ?", [revert]).unwrap();
    assert_eq!(audited(&home, ""), ["ses_a: checked after 2"]);
}

#[test]
fn rows_that_a_compaction_of_hermes_writes_again_count_once() {
    let home = Home::new();
    let host = Hermes::new(&home, HERMES, "20260301_a");
    host.says("user", "work");
    host.runs("1", EDIT);
    host.runs("2", FAILS);
    host.says("user", "go on");
    host.runs("3", FAILS);
    host.0.execute_batch("UPDATE messages SET compacted = 1").unwrap();
    host.says("user", "work");
    host.runs("1", EDIT);
    host.says("user", "[CONTEXT COMPACTION] A summary.");
    host.says("user", "go on");
    host.runs("3", FAILS);
    host.says("user", "\0json:[{\"type\":\"text\",\"text\":\"see this picture\"}]");
    host.runs("4", PASSES);
    host.says("user", "go on");
    let story = home.json("recap 20260301_a");
    assert_fields(&story, json!({"ending": "checked", "steps": 4, "failures": 2, "turns": 4}));
}

#[test]
fn each_profile_of_hermes_is_read() {
    let home = Home::new();
    for (name, id) in [(HERMES, "first"), (".hermes/profiles/work/state.db", "second")] {
        let host = Hermes::new(&home, name, id);
        host.says("user", id);
        host.runs(id, EDIT);
    }
    let both = ["first: unchecked after 1", "second: unchecked after 1"];
    assert_eq!(audited(&home, "--host hermes"), both);
    assert_eq!(audited(&home.with_env("HERMES_HOME", "~/.hermes/profiles/work"), ""), both);
}

#[test]
fn openclaw_s_compressed_rows_are_read_and_its_latest_conversation_has_the_key() {
    let home = Home::new();
    let host = OpenClaw::new(&home);
    host.conversation("earlier", &[EDIT, FAILS]);
    host.conversation("latest", &[EDIT, FAILS, PASSES]);
    assert_eq!(
        audited(&home, ""),
        ["agent:main:main: checked after 3", "earlier: failing after 2"]
    );

    let damage = "UPDATE transcript_events SET event_zstd = x'28b52ffd00'
        WHERE seq = (SELECT max(seq) FROM transcript_events)";
    host.0.execute_batch(damage).unwrap();
    assert_has(
        &flat(&home.ok("audit")),
        "agent:main:main: rows that cannot be read were skipped: 1",
    );
}
