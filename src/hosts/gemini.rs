//! Gemini CLI: an extension folder of our own. The voice comes with the first prompt, since
//! context from the start hook makes a resumed run drop what the user typed.

use super::common::transcript::Transcript;
use super::common::*;
use crate::store::files;
use crate::voice::MARK;

pub struct Gemini;

const TOOLS: &[(&str, Shape)] = &[
    ("run_shell_command", Shape::Shell("command")),
    ("read_file", Shape::Read("file_path")),
    ("list_directory", Shape::Read("dir_path")),
    ("grep_search glob", Shape::Search("pattern")),
    ("replace write_file", Shape::Edit("file_path")),
];
/// The host's own answer to a summary, which it writes into the history after each compression.
const AFTER_SUMMARY: &str = "Got it. Thanks for the additional context!";
const PROJECT_RULES: &str = ".gemini/inner-os.md";

impl Host for Gemini {
    fn about(&self) -> About {
        About {
            name: "gemini",
            title: "Gemini CLI",
            programs: &["gemini"],
            tested: Some("0.72.0"),
            oldest: &["0.60.0"],
            upgrade: "run `npm install -g @google/gemini-cli`, or update it the way that you installed it",
            shows_notices: true,
            max_context_bytes: 30_000,
            primes_at: Hook::Prompt,
            voice_in_system_prompt: false,
        }
    }

    fn decode(&self, call: &Call) -> Option<Decoded> {
        let payload = call.payload;
        let mut decoded = Decoded::new(payload["session_id"].given(), payload["cwd"].given());
        let (id, called) = (&payload["timestamp"], || tool(TOOLS, payload["tool_name"].text(), &payload["tool_input"]));
        let reads_transcript = matches!(call.hook, Hook::Prompt | Hook::PostTool | Hook::PostToolFailure | Hook::Stop);
        let compression = reads_transcript.then(|| catch_up(call, &mut decoded)).flatten();
        match call.hook {
            Hook::SessionStart => decoded.add(Event::SessionStarted),
            Hook::Prompt => {
                decoded.add_prompt(payload["prompt"].text());
                decoded.route.travel = Travel::History;
            }
            Hook::PreTool => decoded.add_tool(id, Event::ToolStarting(called())),
            Hook::PostTool | Hook::PostToolFailure => {
                let response = &payload["tool_response"];
                decoded.add_tool(id, Event::ToolFinished(finished(called(), response)));
                // Context is dropped beside an error, so a note waits for the next event.
                decoded.route.travel = if response["error"].is_null() { Travel::History } else { Travel::Never };
                decoded.route.halts = Halts::Now;
            }
            // It fires whether or not anything will be compressed. Only the transcript tells, where there is one.
            Hook::PreCompact
                if payload["trigger"] == "manual" && !Path::new(payload["transcript_path"].text()).is_file() =>
            {
                decoded.add_compaction()
            }
            Hook::Stop => {
                decoded.add_text(payload["prompt_response"].text());
                decoded.add(Event::TurnEnded { interrupted: false });
            }
            Hook::SessionEnd => decoded.add(Event::SessionEnded),
            _ => {}
        }
        if let Some(Compression { id, keeps_voice }) = compression {
            decoded.add_once((0, &id), Event::Compacted);
            if !keeps_voice {
                decoded.add_once((1, &id), Event::ContextLost(Loss::Everything));
            }
        }
        Some(decoded)
    }

    fn encode(&self, _: &Call, reply: &Reply) -> String {
        let reason = reply.answer.as_deref().or(reply.refusal());
        compact(json!({
            "hookSpecificOutput": reply.context().map(|text| json!({"additionalContext": text})),
            "systemMessage": reply.notice(),
            "decision": reason.map(|_| "deny"),
            "reason": reason,
            "continue": reply.halt().map(|_| false),
            "stopReason": reply.halt(),
        }))
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("GEMINI_CLI_HOME", "").join(".gemini")
    }

    /// An extension's hooks also run in untrusted folders, where those in the settings are skipped.
    fn hooks(&self, site: &Site) -> Result<Plan> {
        let (folder, extension) = (site.folder(".gemini"), self.extension(site.machine));
        Ok(match site.project {
            Some(_) => Plan::of([
                site.file(folder.join("commands/inner-os.toml"), "command.toml")?,
                site.entries(folder.join("settings.json"), "hooks.json", Dialect::CommentsOnly)?,
            ]),
            None => Plan::of([
                site.file(extension.join("gemini-extension.json"), "gemini-extension.json")?,
                site.file(extension.join("commands/inner-os.toml"), "command.toml")?,
                site.file(extension.join("hooks/hooks.json"), "hooks.json")?,
            ]),
        })
    }

    fn rules(&self, site: &Site) -> Result<Plan> {
        let extension = self.extension(site.machine);
        Ok(match &site.project {
            // By an import, which Copilot does not follow when it reads the same file.
            Some(project) => Plan::of([
                site.rules_file(project.join(PROJECT_RULES), ""),
                Step::block(project.join("GEMINI.md"), &format!("@./{PROJECT_RULES}")),
            ]),
            None => Plan::of([
                site.file(extension.join("gemini-extension.json"), "gemini-extension.json")?,
                site.rules_file(extension.join("GEMINI.md"), ""),
            ]),
        })
    }

    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf> {
        vec![self.extension(machine).join("GEMINI.md"), project.join(PROJECT_RULES)]
    }

    fn diagnose(&self, site: &Site) -> Vec<Problem> {
        let (folder, mut problems) = (self.folder(site.machine), Vec::new());
        for path in [folder.join("settings.json"), site.machine.project().join(".gemini/settings.json")] {
            let switches = &site.read_json(&path, Dialect::CommentsOnly, &mut problems)["hooksConfig"];
            if switches["enabled"] == false || switches["disabled"].items().contains(&json!("inner-os")) {
                problems.push(site.switched_off(&path, "hooksConfig"));
            }
        }
        let path = folder.join("extensions/extension-enablement.json");
        let overrides = &site.read_json(&path, Dialect::CommentsOnly, &mut problems)["inner-os"]["overrides"];
        let here = |rule: &&str| site.machine.cwd.starts_with(rule.trim_start_matches('!').trim_end_matches('*'));
        if overrides.items().iter().map(Value::text).rfind(here).is_some_and(|rule| rule.starts_with('!')) {
            problems.push(Problem::new(
                "disabled",
                "our extension is disabled here",
                "run `gemini extensions enable inner-os`",
            ));
        }
        problems.extend(site.stray_hooks(&folder.join("settings.json")));
        problems
    }

    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<Activity> {
        let is_session = |path: &Path| {
            let Some(chats) = path.parent().filter(|folder| folder.ends_with("chats")) else { return false };
            project
                .is_none_or(|project| Path::new(&files::start(&chats.with_file_name(".project_root"), 4096)) == project)
        };
        activity::newest_file(&self.folder(machine).join("tmp"), 3, "jsonl", is_session)
    }
}

impl Gemini {
    fn extension(&self, machine: &Machine) -> PathBuf {
        self.folder(machine).join("extensions/inner-os")
    }
}

struct Compression {
    /// That of the host's answer to the summary.
    id: Value,
    /// The voice is among the messages that were kept, or has been sent since.
    keeps_voice: bool,
}

/// Adds the asides so far, and returns the latest compression since the last hook.
fn catch_up(call: &Call, decoded: &mut Decoded) -> Option<Compression> {
    let mut transcript = Transcript::open(call.payload["transcript_path"].given()?)?;
    let bookmark = call.bookmark(decoded);
    let (rows, next) = transcript.since(bookmark, &["InnerOS", MARK, AFTER_SUMMARY, "\"projectHash\"", "\"messages\""]);
    decoded.bookmark = Some(next);
    if bookmark == 0 && call.is_between_turns() {
        return None;
    }
    let mut compression = None;
    let mut is_resuming = false;
    for row in &rows {
        // 0.72 writes the kept messages again one by one. 0.60 writes them as one list, as it also does on resume.
        let messages = match row["$set"]["messages"].items() {
            [] => std::slice::from_ref(row),
            [_] => continue,
            _ if std::mem::take(&mut is_resuming) => continue,
            list => list,
        };
        is_resuming = row.get("projectHash").is_some();
        for message in messages {
            if message["type"] == "gemini" && message["content"][0]["text"] == AFTER_SUMMARY {
                compression = Some(Compression { id: message["id"].clone(), keeps_voice: false });
            } else if let Some(compression) = compression.as_mut().filter(|_| message["type"] == "user") {
                compression.keeps_voice |= carries_voice(message);
            }
        }
        // A message is written again as its calls progress. A copy of an old one has a list of parts instead.
        if let Some(text) = row["content"].as_str().filter(|_| row["type"] == "gemini") {
            decoded.add_once((&row["id"], text), Event::Text(text.into(), None));
        }
    }
    compression
}

fn carries_voice(message: &Value) -> bool {
    message["content"].to_string().contains(&format!("<hook_context>{MARK}"))
}

/// A command that exits with an error sets no `error`. Its code is in the lines that the host appends.
fn finished(tool: Tool, response: &Value) -> Tool {
    let content = output_text(&response["llmContent"]);
    if !response["error"].is_null() {
        return tool.ended(Outcome::Failed, response["error"]["message"].text());
    }
    let mut body = content.trim_start_matches("<untrusted_context>").trim_end_matches("</untrusted_context>").trim();
    if tool.script.is_none() {
        return tool.ended(Outcome::Ok, body);
    }
    if body.starts_with("Command was cancelled by user") {
        return tool.ended(Outcome::Interrupted, "");
    }
    let mut code = i64::from(body.starts_with("Command was automatically cancelled")) * 124;
    for label in ["Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: "] {
        if let Some((before, value)) =
            body.rsplit_once('\n').and_then(|(before, last)| Some((before, last.strip_prefix(label)?)))
        {
            body = before;
            if matches!(label, "Signal: " | "Exit Code: ") {
                code = value.parse().unwrap_or(-1);
            }
        }
    }
    let output = body.strip_prefix("Output: ").unwrap_or(body);
    tool.exited(code, if output == "(empty)" { "" } else { output })
}
