//! One table of the ways in which a command ends, in each host's own words.
//! `tests/hosts/test_endings.py` has the real hosts.

use crate::home::*;

#[derive(Clone, Copy, Debug)]
enum End {
    Exit(i64, &'static str),
    TimedOut,
    Refused,
}

const FAILED: &str = "1 failed, 2 passed in 0.1s";
const HOSTS_WORDS: &str = "(Command exited with code 0)\n1 failed, 2 passed in 0.1s";

/// A line, how it ends, and the verdict on its check.
const ENDINGS: [(&str, End, Option<&str>); 9] = [
    ("pytest", End::Exit(0, "3 passed in 0.1s"), Some("passed")),
    ("pytest", End::Exit(1, FAILED), Some("failed")),
    ("pytest", End::Exit(1, "files differ"), Some("failed")),
    ("pytest && git diff --check", End::Exit(1, FAILED), Some("failed")),
    ("pytest && git commit -am x", End::Exit(1, FAILED), Some("failed")),
    ("pytest | tail", End::Exit(0, HOSTS_WORDS), Some("failed")),
    ("pytest", End::Exit(127, "sh: pytest: command not found"), Some("unknown")),
    ("pytest", End::TimedOut, Some("unknown")),
    ("pytest", End::Refused, None),
];

/// The hook and its payload. `None` if the host fires no hook for this end.
fn report(home: &Home, host: &str, line: &str, end: End) -> Option<(&'static str, Value)> {
    let input = json!({"command": line});
    let (hook, fields) = match host {
        "claude-code" => claude_code(line, end)?,
        "codex" => codex(home, line, end)?,
        "cursor" => cursor(end),
        "opencode" => opencode(&input, end),
        "hermes" => hermes(&input, end),
        "openclaw" => openclaw(&input, end)?,
        "gemini" => gemini(end)?,
        "copilot" => copilot(&input, end)?,
        "pi" => pi(&input, end),
        "qwen" => qwen(line, end)?,
        _ => panic!("{host} has no endings here"),
    };
    let common = json!({
        "session_id": "s", "sessionId": "s", "conversation_id": "s", "tool_use_id": "call",
        "tool_name": "Bash", "tool_input": input,
    });
    Some((hook, with(common, fields)))
}

fn claude_code(line: &str, end: End) -> Option<(&'static str, Value)> {
    let failure = |error: String| ("post-tool-failure", json!({"error": error}));
    Some(match end {
        End::Exit(0, output) => ("post-tool", json!({"tool_response": {"stdout": output}})),
        End::Exit(1, output) if line.contains("git diff") => {
            let response = json!({"stdout": output, "returnCodeInterpretation": "Files differ"});
            ("post-tool", json!({"tool_response": response}))
        }
        End::Exit(code, output) => failure(format!("Exit code {code}\n{output}")),
        // The host moves the command to the background.
        End::TimedOut => return None,
        End::Refused => failure("Permission to use Bash has been denied.".into()),
    })
}

fn codex(home: &Home, line: &str, end: End) -> Option<(&'static str, Value)> {
    let End::Exit(code, output) = end else { return None };
    let item =
        json!({"type": "CommandExecution", "id": "call", "command": [line], "exit_code": code});
    let row = json!({"ordinal": 1, "payload": {"type": "item_completed", "item": item}});
    let rollout = home.write("rollout.jsonl", format!("{row}\n"));
    Some(("post-tool", json!({"transcript_path": rollout, "tool_response": output})))
}

fn cursor(end: End) -> (&'static str, Value) {
    let failure = |kind, message| {
        let fields = json!({"tool_name": "Shell", "failure_type": kind, "error_message": message});
        ("post-tool-failure", fields)
    };
    match end {
        End::Exit(0, output) => {
            let result = json!({"output": output, "exitCode": 0}).to_string();
            ("post-tool", json!({"tool_name": "Shell", "tool_output": result}))
        }
        End::Exit(_, output) => failure("error", output),
        End::TimedOut => failure("timeout", "Command timed out"),
        End::Refused => failure("permission_denied", "Denied"),
    }
}

fn opencode(input: &Value, end: End) -> (&'static str, Value) {
    let (exit, output) = match end {
        End::Exit(code, output) => (Some(code), output),
        End::TimedOut => (None, "terminated command after exceeding timeout 1000 ms"),
        End::Refused => {
            let state = json!({"input": input, "error": "The user rejected permission"});
            let properties = json!({"sessionID": "s", "part": {"tool": "bash", "state": state}});
            return (
                "post-tool-failure",
                json!({"event": {"type": "x", "properties": properties}}),
            );
        }
    };
    let call = json!({"sessionID": "s", "tool": "bash", "args": input});
    ("post-tool", json!({"input": call, "output": {"output": output, "metadata": {"exit": exit}}}))
}

fn hermes(input: &Value, end: End) -> (&'static str, Value) {
    let result = match end {
        End::Exit(1, output) => {
            json!({"output": output, "exit_code": 1, "exit_code_meaning": "Often normal"})
        }
        End::Exit(code, output) => json!({"output": output, "exit_code": code}),
        End::TimedOut => json!({"output": "[Command timed out after 1s]", "exit_code": 124}),
        End::Refused => json!({"output": "", "exit_code": -1, "status": "blocked"}),
    };
    ("post-tool", json!({"tool_name": "terminal", "args": input, "result": result.to_string()}))
}

fn openclaw(input: &Value, end: End) -> Option<(&'static str, Value)> {
    let (code, text) = match end {
        End::Exit(0, output) => (Some(0), output.to_owned()),
        End::Exit(code, output) => {
            (Some(code), format!("{output}\n\n(Command exited with code {code})"))
        }
        End::TimedOut => (None, "Command timed out after 1 seconds.".into()),
        End::Refused => return None,
    };
    let result =
        json!({"content": [{"type": "text", "text": text}], "details": {"exitCode": code}});
    let event =
        json!({"toolName": "exec", "args": input, "result": result, "isError": code.is_none()});
    Some(("post-tool", json!({"event": event, "ctx": {"sessionKey": "s"}})))
}

fn gemini(end: End) -> Option<(&'static str, Value)> {
    let content = match end {
        End::Exit(0, output) => format!("Output: {output}"),
        End::Exit(code, output) => format!("Output: {output}\nExit Code: {code}"),
        End::TimedOut => "Command was automatically cancelled because it took too long.".into(),
        End::Refused => return None,
    };
    let response = json!({"llmContent": content});
    Some(("post-tool", json!({"tool_name": "run_shell_command", "tool_response": response})))
}

fn copilot(input: &Value, end: End) -> Option<(&'static str, Value)> {
    let call = json!({"toolName": "bash", "toolArgs": input});
    Some(match end {
        End::Exit(code, output) => {
            let text = format!("{output}\n<shellId: 0 completed with exit code {code}>");
            ("post-tool", with(call, json!({"toolResult": {"textResultForLlm": text}})))
        }
        // The host leaves the command running.
        End::TimedOut => return None,
        End::Refused => ("post-tool-failure", with(call, json!({"error": "The user rejected it"}))),
    })
}

fn pi(input: &Value, end: End) -> (&'static str, Value) {
    let failure = |text| json!({"content": [{"type": "text", "text": text}], "isError": true});
    let result = match end {
        End::Exit(code, output) => {
            let whole = json!({"output": output, "exit_code": code});
            json!({"content": [], "structuredContent": whole, "isError": code != 0})
        }
        End::TimedOut => failure("a\n\n\nCommand timed out after 1 seconds"),
        End::Refused => failure("Blocked by the user"),
    };
    let event = with(json!({"toolName": "bash", "input": input}), result);
    ("post-tool", json!({"event": event, "ctx": {"sessionId": "s"}}))
}

fn qwen(line: &str, end: End) -> Option<(&'static str, Value)> {
    let text = match end {
        End::Exit(code, output) => format!(
            "Command: {line}\nDirectory: (root)\nOutput: {output}\nError: (none)\nExit Code: {code}"
        ),
        End::TimedOut => "Command timed out after 1000ms before it could complete.".into(),
        End::Refused => return None,
    };
    let (hook, result) = match end {
        End::Exit(0, _) => ("post-tool", json!({"tool_response": {"llmContent": text}})),
        _ => ("post-tool-failure", json!({"error": text})),
    };
    Some((hook, with(json!({"tool_name": "run_shell_command"}), result)))
}

#[test]
fn an_ending_gives_the_same_verdict_on_every_host() {
    for host in hosts() {
        for (line, end, verdict) in ENDINGS {
            let home = Home::new();
            let Some((hook, payload)) = report(&home, host, line, end) else { continue };
            home.hook(host, hook, &payload);
            let calls = home.journal("--all --kind tool");
            assert_eq!(calls.len(), 1, "{host}: {line}, {end:?}");
            assert_eq!(calls[0]["verdict"].as_str(), verdict, "{host}: {line}, {end:?}");
        }
    }
}

#[test]
fn a_server_s_shell_is_judged_by_its_output_unless_it_is_on_another_machine() {
    for (tool, output, ending) in [
        ("mcp__desktop__execute_command", "3 passed in 0.1s", "checked"),
        ("mcp__desktop__execute_command", "Process started with PID 7", "failing"),
        ("mcp__ssh__execute_command", "3 passed in 0.1s", "failing"),
    ] {
        let home = Home::new();
        let session = home.session("s");
        session.uses("Edit", "app.py");
        session.fails("pytest");
        let input = json!({"command": "pytest"});
        let call = json!({"tool_name": tool, "tool_input": input, "tool_response": output});
        session.send("post-tool", call);
        assert_eq!(home.json("recap")["ending"], ending, "{tool}: {output}");
    }
}

#[test]
fn an_output_whose_end_is_in_a_file_is_read_from_there_or_else_is_unknown() {
    let home = Home::new();
    let saved = home.write("1-copilot-tool-output-2.txt", "collected\n".repeat(900) + "FAILED\n");
    let gone = home.path("3-copilot-tool-output-4.txt");
    let line = "pytest || echo FAILED";
    for path in [saved, gone] {
        let response = json!({"stdout": "collected", "persistedOutputPath": path});
        home.session("a").send("post-tool", with(bash(line), json!({"tool_response": response})));
        let text = format!(
            "Output too large. Saved to: {}\n\nPreview (first 500 chars):\ncollected\n\
             <shellId: 0 completed with exit code 0>",
            path.display()
        );
        let call = json!({
            "sessionId": "b", "toolName": "bash", "toolArgs": {"command": line},
            "toolResult": {"textResultForLlm": text},
        });
        home.hook("copilot", "post-tool", &call);
    }
    assert_eq!(home.column("tool", "verdict"), ["failed", "failed", "unknown", "unknown"]);
}

#[test]
fn a_stop_while_a_subagent_works_is_no_end() {
    let home = Home::new();
    let session = home.session("s");
    let state = || home.json("watch --once")[0]["state"].take();
    session.prompt("work");
    session.uses("Edit", "app.py");
    session.fails("pytest");
    let tasks = json!([{"type": "subagent", "status": "running"}]);
    assert_eq!(session.send("stop", json!({"background_tasks": tasks})), json!({}));
    let idle = json!({"hook_event_name": "Notification", "notification_type": "idle_prompt"});
    session.send("waiting", idle);
    assert_eq!(state(), "working");
    session.prompt("<task-notification>\n<task-id>a</task-id>\n<status>completed</status>");
    let reply = session.send("stop", json!({"last_assistant_message": "All tests pass."}));
    assert_has(reply["systemMessage"].as_str().unwrap(), "The answer says");
    assert_eq!((state(), home.journal("--kind turn").len()), (json!("done"), 1));
}
