//! GitHub Copilot CLI: a hooks file of our own, in its camelCase dialect.

use std::time::{Duration, Instant};

use super::common::transcript::Transcript;
use super::common::*;
use crate::handlers::Verdict;
use crate::install::yaml;
use crate::store::files;

pub struct Copilot;

const TOOLS: &[(&str, Shape)] = &[
    ("bash powershell", Shape::Shell("command")),
    ("view", Shape::Read("path")),
    ("grep rg glob", Shape::Search("pattern")),
    ("create edit apply_patch", Shape::Edit("path")),
    ("read_bash read_powershell read_agent", Shape::Wait),
];
/// The transcript lags the stop hook by about 100 ms.
const FLUSH_WAIT: Duration = Duration::from_millis(600);

impl Host for Copilot {
    fn about(&self) -> About {
        About {
            name: "copilot",
            title: "Copilot CLI",
            programs: &["copilot"],
            tested: Some("1.0.102"),
            oldest: &["1.0.63"],
            upgrade: "run `copilot update`",
            shows_notices: true,
            max_context_bytes: USUAL_MAX_CONTEXT,
            primes_at: Hook::SessionStart,
            voice_in_system_prompt: false,
        }
    }

    fn decode(&self, call: &Call) -> Option<Decoded> {
        let payload = call.payload;
        let parent = payload["parentAgentId"].given();
        let mut decoded = Decoded::new(parent.or(payload["sessionId"].given()), payload["cwd"].given());
        decoded.subagent = parent.is_some();
        if call.hook != Hook::Command && !decoded.subagent {
            self.catch_up(call, &mut decoded);
        }
        let (id, called) = (&payload["timestamp"], || called(payload));
        match call.hook {
            Hook::SessionStart => {
                if payload["source"] == "resume" {
                    decoded.add(Event::ContextLost(Loss::Start));
                }
                decoded.add(Event::SessionStarted);
            }
            // Commands are taken as the prompt is submitted. Notes go one event later, where no other hook's can displace them.
            Hook::Command => decoded.command = Some(Typed::Prompt(typed(payload["prompt"].text()))),
            Hook::Prompt if payload["transformedPrompt"].is_string() => {
                decoded.add(Event::Prompt(payload["prompt"].text().into()))
            }
            Hook::Prompt => decoded.add_prompt(&typed(payload["prompt"].text())),
            Hook::PreTool => decoded.add_tool(id, Event::ToolStarting(called())),
            Hook::PostTool => decoded.add_tool(
                id,
                Event::ToolFinished(returned(called(), payload["toolResult"]["textResultForLlm"].text())),
            ),
            Hook::PostToolFailure => {
                decoded.add_tool(id, Event::ToolFinished(called().ended(Outcome::Failed, payload["error"].text())))
            }
            Hook::PreCompact => decoded.add_compaction(),
            Hook::Stop => decoded.add(Event::TurnEnded { interrupted: false }),
            Hook::SessionEnd => decoded.add(Event::SessionEnded),
            Hook::Message | Hook::System => {}
        }
        if matches!(call.hook, Hook::SessionStart | Hook::Prompt | Hook::PostTool | Hook::PostToolFailure) {
            decoded.route.travel = Travel::History;
        }
        Some(decoded)
    }

    fn encode(&self, call: &Call, reply: &Reply) -> String {
        let (context, prompt) = (reply.context(), call.payload["transformedPrompt"].as_str());
        let asks = matches!(reply.verdict, Some(Verdict::Ask(_)));
        let last = compact(json!({
            "additionalContext": context.as_ref().filter(|_| prompt.is_none()),
            "modifiedTransformedPrompt": prompt.zip(context.as_ref()).map(|(prompt, context)| format!("{prompt}\n\n{context}")),
            "handled": reply.answer.as_ref().map(|_| true),
            "responseContent": reply.answer.as_deref().map(as_markdown),
            "permissionDecision": reply.refusal().map(|_| if asks { "ask" } else { "deny" }),
            "permissionDecisionReason": reply.refusal(),
        }));
        reply.notice().map_or(String::new(), |message| format!("{}\n", json!({"type": "progress", "message": message})))
            + &last
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("COPILOT_HOME", ".copilot")
    }

    /// Without the skill, the terminal refuses `/inner-os` before any hook sees it.
    fn hooks(&self, site: &Site) -> Result<Plan> {
        let folder = site.folder(".github");
        Ok(Plan::of([
            site.file(folder.join("skills/inner-os/SKILL.md"), "command.md")?,
            site.file(folder.join("hooks/inner-os.json"), "hooks.json")?,
        ]))
    }

    fn rules(&self, site: &Site) -> Result<Plan> {
        let path = site.folder(".github").join("instructions/inner-os.instructions.md");
        Ok(Plan::of([site.rules_file(path, "---\napplyTo: \"**\"\n---\n")]))
    }

    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf> {
        let own =
            [self.folder(machine), project.join(".github")].map(|it| it.join("instructions/inner-os.instructions.md"));
        own.into_iter()
            .chain(under(project, &["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude/rules/inner-os.md"]))
            .collect()
    }

    fn diagnose(&self, site: &Site) -> Vec<Problem> {
        let (path, mut problems) = (self.folder(site.machine).join("settings.json"), Vec::new());
        if site.read_json(&path, Dialect::Comments, &mut problems)["disableAllHooks"] == true {
            problems.push(site.switched_off(&path, "disableAllHooks"));
        }
        problems.extend(site.stray_hooks(&path));
        problems
    }

    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<Activity> {
        let is_session = |events: &Path| {
            // No hook fires until the first prompt, so a session that was only opened does not count.
            let start = files::start(events, 1 << 20);
            let is_unused = start.contains("\"session.start\"") && !start.contains("\"user.message\"");
            let workspace = yaml::read(&events.with_file_name("workspace.yaml")).unwrap_or_default();
            !is_unused && project.is_none_or(|project| Path::new(workspace["cwd"].text()).starts_with(project))
        };
        activity::newest_file(&self.folder(machine).join("session-state"), 2, "jsonl", is_session)
    }

    fn status_line(&self, site: &Site) -> Option<Result<Step>> {
        site.project.is_none().then(|| {
            site.entries(self.folder(site.machine).join("settings.json"), "statusline.json", Dialect::Comments)
        })
    }
}

impl Copilot {
    /// No payload has the assistant's text. Only some name the transcript.
    fn catch_up(&self, call: &Call, decoded: &mut Decoded) {
        let plain_id = decoded.session.as_ref().filter(|id| crate::settings::is_name(id));
        let usual = plain_id.map(|id| self.folder(call.machine).join("session-state").join(id).join("events.jsonl"));
        let Some(path) = call.payload["transcriptPath"].given().map(PathBuf::from).or(usual) else { return };
        let (mut bookmark, deadline) = (call.bookmark(decoded), Instant::now() + FLUSH_WAIT);
        let from_before_us = bookmark == 0 && call.is_between_turns();
        loop {
            // After a quick first turn, the file does not even exist yet.
            let read = Transcript::open(&path).map(|mut it| it.since(bookmark, &["InnerOS", "agentStop"]));
            let rows;
            (rows, bookmark) = read.unwrap_or((vec![], bookmark));
            decoded.bookmark = Some(bookmark);
            for row in rows
                .iter()
                .filter(|row| row["type"] == "assistant.message" && row["agentId"].is_null() && !from_before_us)
            {
                decoded.add_text(row["data"]["content"].text());
            }
            let is_this_call = |row: &Value| {
                row["type"] == "hook.start" && row["data"]["input"]["timestamp"] == call.payload["timestamp"]
            };
            if call.hook != Hook::Stop || rows.iter().any(is_this_call) || Instant::now() > deadline {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

/// Before 1.0.81 the arguments are JSON inside a string. A patch is a string in every version.
fn called(payload: &Value) -> Tool {
    let arguments = &payload["toolArgs"];
    let unpacked = serde_json::from_str::<Value>(arguments.text()).ok().filter(Value::is_object);
    tool(TOOLS, payload["toolName"].text(), unpacked.as_ref().unwrap_or(arguments))
}

/// The terminal expands `/inner-os …` into our skill before any hook sees it.
fn typed(prompt: &str) -> String {
    let is_ours =
        prompt.starts_with("The user explicitly invoked") && prompt.contains("<skill-context name=\"inner-os\">");
    let arguments = prompt.lines().rev().find_map(|line| line.strip_prefix("ARGUMENTS: "));
    if is_ours { format!("/inner-os {}", arguments.unwrap_or_default()) } else { prompt.into() }
}

/// A command that exits with an error counts as a success. The last line has its code.
fn returned(tool: Tool, text: &str) -> Tool {
    let (output, last) = text.trim_end().rsplit_once('\n').unwrap_or(("", text.trim_end()));
    let code =
        last.strip_suffix('>').and_then(|it| it.rsplit_once(" exit code ")).and_then(|(_, code)| code.parse().ok());
    match code {
        _ if tool.script.is_none() => tool.ended(Outcome::Ok, text),
        Some(code) => tool.exited(code, output),
        None => tool.ended(Outcome::Unknown, text),
    }
}
