//! Cursor: entries in `hooks.json`. Its editor may lose the start hook's answer.

use super::common::transcript::Transcript;
use super::common::*;

pub struct Cursor;

const TOOLS: &[(&str, Shape)] = &[
    ("Shell", Shape::Shell("command")),
    ("Read", Shape::Read("file_path")),
    ("Grep", Shape::Search("pattern")),
    ("Write Delete", Shape::Edit("file_path")),
    ("Await", Shape::Wait),
];
const EVENTS: &str = "sessionStart sessionEnd beforeSubmitPrompt preToolUse postToolUse postToolUseFailure \
    afterAgentResponse afterAgentThought preCompact stop beforeShellExecution afterShellExecution beforeMCPExecution \
    afterMCPExecution beforeReadFile afterFileEdit subagentStart subagentStop beforeTabFileRead afterTabFileEdit workspaceOpen";

impl Host for Cursor {
    fn about(&self) -> About {
        About {
            name: "cursor",
            title: "Cursor",
            programs: &["cursor-agent", "cursor"],
            tested: None,
            oldest: &["2026.07", "3.20"],
            upgrade: "update the editor, or run `cursor-agent update`",
            shows_notices: false,
            max_context_bytes: USUAL_MAX_CONTEXT,
            primes_at: Hook::SessionStart,
            voice_in_system_prompt: false,
        }
    }

    fn decode(&self, call: &Call) -> Option<Decoded> {
        let payload = call.payload;
        // A user's hook runs in ~/.cursor, not in the project.
        let folder = payload["workspace_roots"][0].given().or(call.machine.var("CURSOR_PROJECT_DIR"));
        let mut decoded = Decoded::new(payload["conversation_id"].given().or(payload["session_id"].given()), folder);
        catch_up(call, &mut decoded);
        let (id, called) =
            (&payload["tool_use_id"], || tool(TOOLS, payload["tool_name"].text(), &payload["tool_input"]));
        match call.hook {
            Hook::SessionStart => decoded.add(Event::SessionStarted),
            Hook::Prompt => decoded.add_prompt(payload["prompt"].text()),
            Hook::PreTool => decoded.add_tool(id, Event::ToolStarting(called())),
            Hook::PostTool => decoded.add_tool(id, Event::ToolFinished(returned(called(), &payload["tool_output"]))),
            Hook::PostToolFailure => decoded.add_tool(id, Event::ToolFinished(failed(called(), payload))),
            Hook::Message if payload["hook_event_name"] != "afterAgentThought" => {
                decoded.add_text(payload["text"].text())
            }
            Hook::PreCompact => decoded.add_compaction(),
            Hook::Stop => decoded.add(Event::TurnEnded { interrupted: payload["status"] == "aborted" }),
            // A scripted run has no `stop`.
            Hook::SessionEnd => [Event::TurnEnded { interrupted: false }, Event::SessionEnded]
                .into_iter()
                .for_each(|it| decoded.add(it)),
            _ => {}
        }
        decoded.route.travel = match call.hook {
            Hook::SessionStart | Hook::Prompt => Travel::Turn,
            Hook::PostTool | Hook::PostToolFailure => Travel::History,
            _ => Travel::Never,
        };
        Some(decoded)
    }

    fn encode(&self, _: &Call, reply: &Reply) -> String {
        let text = compact(json!({
            "additional_context": reply.context(),
            "continue": reply.answer.as_ref().map(|_| false),
            "permission": reply.refusal().map(|_| "deny"),
            "user_message": reply.answer.as_deref().or(reply.refusal()),
            "agent_message": reply.refusal(),
        }));
        // Some Windows builds pass this through the ANSI code page.
        text.encode_utf16()
            .map(|unit| if unit < 0x80 { char::from(unit as u8).into() } else { format!("\\u{unit:04x}") })
            .collect()
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.home.join(".cursor")
    }

    fn hooks(&self, site: &Site) -> Result<Plan> {
        Ok(Plan::of([site.entries(site.folder(".cursor").join("hooks.json"), "hooks.json", Dialect::CrudeComments)?]))
    }

    fn rules(&self, site: &Site) -> Result<Plan> {
        let plan = Plan::of([site.rules_file(site.folder(".cursor").join("rules/inner-os.mdc"), CURSOR_RULE_HEADER)]);
        Ok(plan.advising(
            site.project.is_none(),
            "This rule covers projects under your home folder; for cloud agents, use --project.",
        ))
    }

    fn rule_files(&self, _: &Machine, project: &Path) -> Vec<PathBuf> {
        let rules = project.ancestors().map(|folder| folder.join(CURSOR_RULE));
        rules.chain(under(project, &["AGENTS.md", "CLAUDE.md"])).collect()
    }

    fn diagnose(&self, site: &Site) -> Vec<Problem> {
        let path = site.folder(".cursor").join("hooks.json");
        let refused = site.project.is_some() && path.is_symlink();
        let link = refused.then(|| {
            Problem::new("unreadable", "Cursor refuses a project's hooks.json that is a link", "make it a real file")
        });
        let file = site.read_json(&path, Dialect::CrudeComments, &mut Vec::new());
        let unknown = file["hooks"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| !EVENTS.split(' ').any(|it| it == *name));
        let unknown = unknown.map(|(name, _)| {
            let what =
                format!("{}: Cursor ignores the whole file if it does not know the event '{name}'", path.display());
            Problem::new("unreadable", what, "correct or remove that event")
        });
        link.into_iter().chain(unknown).collect()
    }

    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<Activity> {
        let slug = |path: &Path| path.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let folder = project.map(|project| format!("{}-agent-transcripts", slug(project).trim_matches('-')));
        let is_session = |path: &Path| slug(path).contains(folder.as_deref().unwrap_or("agent-transcripts"));
        activity::newest_file(&self.folder(machine).join("projects"), 4, "jsonl", is_session)
    }

    fn leftovers(&self, site: &Site) -> Vec<Leftover> {
        vec![Leftover::Hooks(self.folder(site.machine).join("hooks.json"), Dialect::CrudeComments)]
    }
}

/// The transcript has the text between tool calls, and all of a scripted run's.
fn catch_up(call: &Call, decoded: &mut Decoded) {
    let Some(mut transcript) = call.payload["transcript_path"].given().and_then(Transcript::open) else { return };
    let bookmark = call.bookmark(decoded);
    let (rows, next) = transcript.since(bookmark, &["InnerOS"]);
    decoded.bookmark = Some(next);
    // A scripted run may have no hook between its start and its end.
    if call.hook == Hook::SessionStart || bookmark == 0 && call.hook == Hook::Prompt {
        return;
    }
    for row in rows.iter().filter(|row| row["role"] == "assistant") {
        decoded.add_text(&text_blocks(&row["message"]["content"]));
    }
}

/// A command that was not streamed, or an MCP error, comes back as a success.
fn returned(tool: Tool, output: &Value) -> Tool {
    let result = crate::hook::input::read(output.text().as_bytes()).unwrap_or_default();
    match result["exitCode"].as_i64() {
        Some(code) => tool.exited(code, &output_text(&result)),
        None if result["isError"] == true || result["error"].given().is_some() => {
            tool.ended(Outcome::Failed, output.text())
        }
        None => tool.ended(Outcome::Ok, output.text()),
    }
}

fn failed(tool: Tool, payload: &Value) -> Tool {
    let message = payload["error_message"].text();
    if payload["is_interrupt"] == true || payload["failure_type"] == "permission_denied" {
        return tool.ended(Outcome::Interrupted, message);
    }
    // The code is named only when there was no output. A `diff` that prints a difference exited 1.
    match message.strip_prefix("Command failed with exit code ").and_then(|code| code.trim().parse().ok()) {
        Some(code) if code != 0 => tool.exited(code, ""),
        _ if is_a_difference(message) => tool.exited(1, message),
        _ => tool.ended(Outcome::Failed, message),
    }
}

fn is_a_difference(output: &str) -> bool {
    output
        .lines()
        .any(|line| ["< ", "> ", "@@ ", "Only in "].iter().any(|it| line.starts_with(it)) || line.contains(" differ"))
}
