//! What every recorded payload and transcript comes to: its events, the reply, the journal and the
//! hashes that are stored. After a deliberate change, run with `INSTA_UPDATE=always` and read the
//! diff.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;

use inner_os::internals::{
    Decoded, Event, Hook, Machine, Saved, Session, Stream, Tool, decode, hash, host_named,
    list_with_extension, peek_session, run_hook,
};
use regex_lite::Regex;

use crate::home::*;

/// The hook that gets a payload, by how its file's name begins. The first row that fits decides.
/// An event that we do not register for goes to the nearest hook, as a user might send it there.
const HOOKS_BY_NAME: &[(&str, &[&str])] = &[
    ("post-tool-failure", &["posttoolusefailure", "event-tool-error"]),
    ("post-tool", &["posttool", "aftertool", "after_tool", "post_tool", "transform_tool"]),
    ("post-tool", &["tool_result", "tool.execute.after", "afterfileedit", "aftershell"]),
    ("pre-tool", &["pretool", "beforetool", "before_tool", "pre_tool", "tool.execute.before"]),
    ("pre-tool", &["beforeread", "beforeshell", "premcp", "tool_call"]),
    ("waiting", &["permission", "notification", "event-permission", "ui_prompt"]),
    ("command", &["command", "userpromptsubmitted"]),
    ("prompt", &["userprompt", "beforesubmit", "beforeagent-", "beforeagent.", "before_prompt"]),
    ("prompt", &["pre_llm", "chat.message", "before_agent_start"]),
    ("session-start", &["sessionstart", "session_start", "on_session_start", "on_session_reset"]),
    ("session-start", &["event-session.created", "subagentstart", "subagent_start"]),
    ("session-end", &["sessionend", "session_end", "on_session_finalize", "session_shutdown"]),
    ("pre-compact", &["precompact", "postcompact", "precompress", "after_compaction"]),
    ("pre-compact", &["before_compaction", "event-session.compacted", "experimental.session"]),
    ("pre-compact", &["session_compact"]),
    ("stop", &["agent_before_settle", "agent_settled"]),
    ("stop", &["stop", "interrupt", "subagentstop", "subagent_stop", "agentstop", "agent_end"]),
    ("stop", &["afteragent-", "afteragent.", "on_session_end", "event-session."]),
    ("message", &[""]),
];

fn hook_for(file_name: &str) -> Hook {
    let file_name = file_name.to_lowercase();
    let row = HOOKS_BY_NAME
        .iter()
        .find(|(_, starts)| starts.iter().any(|start| file_name.starts_with(start)));
    Hook::named(row.unwrap().0).unwrap()
}

fn describe_tool(tool: &Tool) -> String {
    let output: String = tool.output.chars().take(60).collect();
    format!("{} {:?} {:?} {:?} {output:?}", tool.name, tool.kind, tool.label, tool.outcome)
}

fn describe_event(event: &Event) -> String {
    match event {
        Event::ToolStarting(tool) => format!("starting {}", describe_tool(tool)),
        Event::ToolFinished(tool) => format!("finished {}", describe_tool(tool)),
        Event::JobStarted(tool) => format!("running {}", describe_tool(tool)),
        Event::Job(news) => format!("news of {} {:?}", news.job, news.outcome),
        Event::Text(text, part) => format!("text {text:?} part {:?}", part.map(|part| part.index)),
        other => format!("{other:?}"),
    }
}

fn describe_decoded(decoded: &Decoded) -> String {
    let mut text = format!(
        "session {:?} in {:?}, subagent {}, scripted {}\nroute: {:?}, system {}, halts {:?}\n",
        decoded.session,
        decoded.folder,
        decoded.subagent,
        decoded.scripted,
        decoded.route.delivery,
        decoded.route.builds_system_prompt,
        decoded.route.halts,
    );
    for keyed in &decoded.events {
        writeln!(text, "event {:?}: {}", keyed.key, describe_event(&keyed.event)).unwrap();
    }
    text
}

/// Without the fields that every record of the session repeats.
fn describe_record(mut record: Value) -> String {
    for key in ["v", "time", "host", "session", "project"] {
        record.as_object_mut().unwrap().shift_remove(key);
    }
    format!("journal: {record}\n")
}

/// A later release must read these as this one does, so they are pinned by value.
fn describe_hashes(state: &Session) -> String {
    let state = json!(state);
    let slices = &state["slices"];
    let hashes = json!([
        state["bookmark"],
        state["priming"]["has"]["frequency"],
        slices["asides"]["heard"],
        state["ledger"]["turn"]["failed_calls"],
        slices["stuck"]["window"]["steps"],
        state["ledger"]["failures"][0]["reach"],
    ]);
    format!("hashes: {hashes}\n")
}

fn transcripts(host: &str) -> Vec<PathBuf> {
    let mut paths = list_with_extension(&fixture_path(host, ""), "jsonl");
    paths.extend(list_with_extension(&fixture_path(host, "saved"), "json"));
    paths.sort();
    paths
}

fn play(host_name: &str, path: &Path) -> String {
    let home = Home::new();
    let host = host_named(host_name).unwrap();
    let variables = vec![("INNER_OS_FREQUENCY".into(), "high".into())];
    let machine = Machine::new(home.root.clone(), home.path("project"), variables);
    let name = path.file_name().unwrap().to_str().unwrap();
    let hook = hook_for(name);
    let mut payload: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    // The echo is taken first, since the transcript's path differs between checkouts.
    let echo = hash((hook as u64, &payload));
    for key in ["transcript_path", "transcriptPath"] {
        if let Some(transcript) = transcripts(host_name).pop()
            && payload[key].is_string()
        {
            payload[key] = json!(transcript);
        }
    }

    let mut text = format!("== {name} to {}, echo {echo}\n", hook.name());
    let Some(decoded) = decode(&machine, host, hook, &payload) else {
        return text + "not this host's\n";
    };
    text += &describe_decoded(&decoded);
    writeln!(text, "reply: {}", run_hook(&machine, host, hook, &payload)).unwrap();
    if let Some(session) = &decoded.session {
        let journal = std::fs::read_to_string(machine.store.journal(session)).unwrap_or_default();
        text.extend(journal.lines().map(|line| describe_record(line.parse().unwrap())));
        text.extend(peek_session(&machine.store, session).as_ref().map(describe_hashes));
    }
    text.replace(home.root.to_str().unwrap(), "~")
}

/// The voice has tests of its own, and would fill most of each snapshot.
fn without_the_voice(text: &str) -> String {
    let pattern = concat!(
        r"(\[inner-os: voice\]).*?(Persona: [^.]*\.)",
        r"(\\[^n]|[^\\]|\\n[^\\])*?(\\n\\n\[inner-os\]|\x22[,}])",
    );
    let voice = Regex::new(pattern).unwrap();
    voice.replace_all(text, "$1 … $2 … $4").into()
}

#[test]
fn every_recorded_payload() {
    for host in hosts() {
        let mut paths = list_with_extension(&fixture_path(host, ""), "json");
        paths.sort();
        let played: Vec<_> =
            paths.iter().map(|path| without_the_voice(&play(host, path))).collect();
        insta::assert_snapshot!(host, played.join("\n"));
    }
}

#[test]
fn every_recorded_transcript() {
    let mut text = String::new();
    for host in hosts() {
        for path in transcripts(host) {
            writeln!(text, "== {host} {}", path.file_name().unwrap().display()).unwrap();
            let Ok(saved) = Saved::open(&path) else { continue };
            for entry in Stream::open(&saved, &AtomicU64::default()).unwrap() {
                writeln!(text, "{}", describe_event(&entry.event)).unwrap();
            }
        }
    }
    insta::assert_snapshot!("transcripts", text);
}
