//! Codex: entries in `hooks.json`, which the user must trust. Exit codes and asides are only in the rollout file.

use serde::Deserialize;

use super::common::transcript::Transcript;
use super::common::*;
use crate::store::{files, sha256};
use crate::text::file_name;
use crate::version::is_older;

pub struct Codex;

const TOOLS: &[(&str, Shape)] = &[
    ("Bash", Shape::Shell("command")),
    ("apply_patch", Shape::Edit("path")),
    ("write_stdin wait wait_agent", Shape::Wait),
];
const BAD_PATCH: &str = "apply_patch verification failed";
const TRUST: &str =
    "start `codex` and choose \"Trust all and continue\" at \"Hooks need review\", or review them in /hooks";

/// Those that may come before `exec`.
const FLAGS_WITH_VALUE: &[&str] = &[
    "-c",
    "--config",
    "-m",
    "--model",
    "-p",
    "--profile",
    "-s",
    "--sandbox",
    "-a",
    "--ask-for-approval",
    "-C",
    "--cd",
    "-i",
    "--image",
    "--enable",
    "--disable",
    "--add-dir",
    "--local-provider",
];
/// Events that the oldest versions ignore, and so never ask to trust, with a version that has each.
const NEWER_EVENTS: [(&str, &str); 2] = [("session_end:", "0.145.0"), ("interrupt:", "0.150.0")];

/// The rollout's first line.
#[derive(Default, Deserialize)]
struct Header {
    /// The rows of a legacy rollout (before 0.150, and such threads when resumed) are not numbered.
    ordinal: Option<u64>,
    payload: Meta,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Meta {
    source: Value,
    forked_from_id: Option<String>,
    cwd: PathBuf,
}

impl Host for Codex {
    fn about(&self) -> About {
        About {
            name: "codex",
            title: "Codex",
            programs: &["codex"],
            tested: Some("0.177.3"),
            oldest: &["0.140.0"],
            upgrade: "run `npm install -g @openai/codex`, or update it the way that you installed it",
            shows_notices: true,
            max_context_bytes: USUAL_MAX_CONTEXT,
            primes_at: Hook::SessionStart,
            voice_in_system_prompt: false,
        }
    }

    fn decode(&self, call: &Call) -> Option<Decoded> {
        let payload = call.payload;
        let mut decoded = Decoded::new(payload["session_id"].given(), payload["cwd"].given());
        decoded.subagent = payload["agent_id"].given().is_some();
        let mut rollout = payload["transcript_path"].given().and_then(Transcript::open);
        let mut is_legacy = false;
        if !decoded.subagent {
            let remembered = call.remembered(&decoded).filter(|state| !state.is_new() || state.forgotten);
            let header = rollout.as_mut().map(header);
            let meta = header.as_ref().map(|header| &header.payload);
            decoded.scripted = is_scripted(call, meta, remembered.as_ref().map(|state| state.scripted));
            if let Some((rollout, header)) = rollout.as_mut().zip(header) {
                is_legacy = header.ordinal.is_none();
                decoded.fork = header.payload.forked_from_id.map(Fork::Of);
                catch_up(call, rollout, remembered.map_or(0, |state| state.bookmark), is_legacy, &mut decoded);
            }
        }
        let (id, called) =
            (&payload["tool_use_id"], || tool(TOOLS, payload["tool_name"].text(), &payload["tool_input"]));
        match call.hook {
            Hook::SessionStart if payload["source"] == "compact" => decoded.add_compaction(),
            Hook::SessionStart => {
                decoded.fork = decoded.fork.or((payload["source"] == "fork").then_some(Fork::OfUnknown));
                decoded.add(Event::SessionStarted);
            }
            Hook::Prompt => decoded.add_prompt(payload["prompt"].text()),
            Hook::PreTool => decoded.add_tool(id, Event::ToolStarting(called())),
            // The next hook finds it in the rollout, with its exit code.
            Hook::PostTool
                if is_legacy && rollout.as_mut().is_some_and(|rollout| awaits_output(rollout, id.text())) => {}
            Hook::PostTool | Hook::PostToolFailure => {
                let (tool, output) = (called(), output_text(&payload["tool_response"]));
                let code = || exit_code(rollout.as_mut()?, id.given()?);
                let tool = match tool.script.is_some().then(code) {
                    Some(Some(code)) => tool.exited(code, &output),
                    Some(None) => tool.ended(Outcome::Unknown, &output),
                    // Other tools fire this event only when they succeed.
                    None => tool.ended(Outcome::Ok, &output),
                };
                decoded.add_tool(id, Event::ToolFinished(tool));
            }
            Hook::PreCompact => decoded.add(Event::Compacted),
            Hook::Stop if payload["hook_event_name"] == "SubagentStop" => {}
            Hook::Stop => {
                decoded.add_text(payload["last_assistant_message"].text());
                decoded.add(Event::TurnEnded { interrupted: payload["hook_event_name"] == "Interrupt" });
            }
            Hook::SessionEnd => decoded.add(Event::SessionEnded),
            _ => {}
        }
        decoded.route.travel = event_with_context(call.hook).map_or(Travel::Never, |_| Travel::History);
        Some(decoded)
    }

    /// Its schemas are strict: one key too many discards the whole reply.
    fn encode(&self, call: &Call, reply: &Reply) -> String {
        if let Some(answer) = &reply.answer {
            return compact(json!({"continue": false, "stopReason": answer}));
        }
        let own = (reply.context().is_some() || reply.refusal().is_some()).then(|| {
            json!({
                "hookEventName": event_with_context(call.hook),
                "additionalContext": reply.context(),
                "permissionDecision": reply.refusal().map(|_| "deny"),
                "permissionDecisionReason": reply.refusal(),
            })
        });
        compact(json!({"hookSpecificOutput": own, "systemMessage": reply.notice()}))
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("CODEX_HOME", ".codex")
    }

    fn hooks(&self, site: &Site) -> Result<Plan> {
        Ok(Plan::of([site.entries(site.folder(".codex").join("hooks.json"), "hooks.json", Dialect::Positional)?]))
    }

    fn rules(&self, site: &Site) -> Result<Plan> {
        let path = agents_file(&site.folder(""));
        let plan = Plan::of([site.rules_block(path.clone())]);
        // Codex reads no other name, but other hosts read only the first of these two.
        let hides = site.project.is_some() && !path.exists() && path.with_file_name("CLAUDE.md").exists();
        Ok(plan.advising(hides, "OpenCode and Hermes read the new AGENTS.md instead of CLAUDE.md: if you use them, point to CLAUDE.md from it."))
    }

    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf> {
        vec![agents_file(&self.folder(machine)), agents_file(project)]
    }

    fn diagnose(&self, site: &Site) -> Vec<Problem> {
        let path = self.folder(site.machine).join("config.toml");
        let text = files::read_text(&path, 1 << 22).ok().flatten().unwrap_or_default();
        let config: toml_edit::DocumentMut = match text.parse() {
            Ok(config) => config,
            Err(error) => return vec![Problem::unreadable(&crate::settings::file::syntax_error(&path, &text, &error))],
        };
        let at = |keys: &[&str]| keys.iter().try_fold(config.as_item(), |item, key| item.get(key));
        let flag = |keys: &[&str]| at(keys).and_then(toml_edit::Item::as_bool);
        let mut problems = Vec::new();
        if flag(&["features", "hooks"]) == Some(false) {
            problems.push(site.switched_off(&path, "features.hooks"));
        }
        if flag(&["plugins", "inner-os@inner-os", "enabled"]) == Some(true) {
            problems.push(Problem::twice("the marketplace plugin", "run `codex plugin remove inner-os@inner-os`"));
        }
        let mut folder = site.folder(".codex");
        if site.project.is_none() && site.machine.var("CODEX_HOME").is_some() {
            folder = crate::os::real_path(&folder);
        }
        let hooks = site.read_json(&folder.join("hooks.json"), Dialect::Positional, &mut Vec::new());
        let (mut untrusted, mut modified, mut disabled) = (0, 0, 0);
        let version = site.host_version.clone().or_else(|| self.version_of_latest_session(site.machine));
        for (place, wanted) in our_handlers(&hooks) {
            let since = NEWER_EVENTS.iter().find(|(event, _)| place.starts_with(event));
            if since.zip(version.as_deref()).is_some_and(|((_, since), version)| is_older(version, since)) {
                continue;
            }
            let key = format!("{}:{place}", folder.join("hooks.json").display());
            disabled += usize::from(flag(&["hooks", "state", &key, "enabled"]) == Some(false));
            match at(&["hooks", "state", &key, "trusted_hash"]).and_then(toml_edit::Item::as_str) {
                None => untrusted += 1,
                Some(trusted) => modified += usize::from(trusted != wanted),
            }
        }
        let found = [
            (untrusted, "untrusted", "are not trusted yet, so Codex skips them", TRUST),
            (modified, "modified", "have changed since they were trusted, so Codex skips them", TRUST),
            (disabled, "disabled", "are switched off", "switch them on in /hooks"),
        ];
        let found = found.into_iter().filter(|(count, ..)| *count > 0);
        problems.extend(
            found.map(|(count, code, what, cure)| Problem::new(code, format!("{count} of our hooks {what}"), cure)),
        );
        problems
    }

    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<Activity> {
        let folder = self.folder(machine);
        let is_here = |rollout: &Path| {
            let cwd = Transcript::open(rollout).map(|mut rollout| header(&mut rollout).payload.cwd).unwrap_or_default();
            project.is_none_or(|project| cwd.starts_with(project))
        };
        let latest = activity::newest_file(&folder.join("sessions"), 4, "jsonl", is_here)?;
        // Until the user trusts the hooks, which config.toml records, no session could run them.
        (latest.latest >= crate::store::sessions::modified(&folder.join("config.toml"))).then_some(latest)
    }

    fn leftovers(&self, site: &Site) -> Vec<Leftover> {
        let folder = self.folder(site.machine);
        vec![Leftover::Hooks(folder.join("hooks.json"), Dialect::Positional), Leftover::Block(folder.join("AGENTS.md"))]
    }

    fn marketplace(&self) -> &'static [(&'static str, &'static str)] {
        &[
            (".codex-plugin/plugin.json", "plugin.json"),
            (".agents/plugins/marketplace.json", "marketplace.json"),
            ("hooks/codex.json", "hooks.json"),
        ]
    }

    fn replay(&self, transcript: &Path) -> Option<Vec<Event>> {
        let (mut events, mut ours) = (Vec::new(), false);
        for row in Transcript::open(transcript)?.rows() {
            ours |= row["type"] == "event_msg";
            let item = &row["payload"]["item"];
            events.extend(match completed(&row) {
                "UserMessage" => Some(Event::Prompt(String::new())),
                "AgentMessage" => Some(Event::Text(text_blocks(&item["content"]), None)),
                "ContextCompaction" => Some(Event::Compacted),
                "CommandExecution" => {
                    let tool = Tool::shell("Bash", item["command"].items().last().map_or("", Value::text));
                    let output = item["aggregated_output"].text();
                    item["exit_code"].as_i64().map(|code| Event::ToolFinished(tool.exited(code, output)))
                }
                "FileChange" => {
                    let files = item["changes"].as_object().into_iter().flatten();
                    let patch: String =
                        files.map(|(path, change)| format!("*** Update File: {path}\n{change}\n")).collect();
                    Some(Event::ToolFinished(Tool::patch("apply_patch", &patch).ended(Outcome::Ok, "")))
                }
                "McpToolCall" => Some(Event::ToolFinished(mcp_call(item))),
                _ => bad_patch(&row).map(Event::ToolFinished),
            });
        }
        ours.then_some(events)
    }

    fn bench_args(&self, prompt: &str, _check: &str) -> Option<Vec<String>> {
        Some(strings(["exec", "--skip-git-repo-check", "--sandbox", "workspace-write", prompt]))
    }
}

impl Codex {
    /// For a Codex that is not on the `PATH`, such as an editor's.
    fn version_of_latest_session(&self, machine: &Machine) -> Option<String> {
        let newest = activity::newest_first(&self.folder(machine).join("sessions"), 4, "jsonl").into_iter().next()?;
        Transcript::open(newest)?.first::<Value>()?["payload"]["cli_version"].given().map(String::from)
    }
}

fn event_with_context(hook: Hook) -> Option<&'static str> {
    match hook {
        Hook::SessionStart => Some("SessionStart"),
        Hook::Prompt => Some("UserPromptSubmit"),
        Hook::PreTool => Some("PreToolUse"),
        Hook::PostTool | Hook::PostToolFailure => Some("PostToolUse"),
        _ => None,
    }
}

/// The line goes on with the whole system prompt, so first try its start alone.
fn header(rollout: &mut Transcript) -> Header {
    let start = rollout.start(2048);
    let short = start.split_once(",\"base_instructions\":").filter(|(before, _)| before.contains("\"source\":"));
    let header = short.and_then(|(before, _)| serde_json::from_str::<Header>(&format!("{before}}}}}")).ok());
    header.or_else(|| rollout.first()).unwrap_or_default()
}

/// What happened since the last hook and fired none: asides, patches that did not apply, and failed MCP calls.
/// In a legacy rollout, also the commands that ran.
fn catch_up(call: &Call, rollout: &mut Transcript, bookmark: u64, is_legacy: bool, decoded: &mut Decoded) {
    if call.is_between_turns() && bookmark == 0 {
        decoded.bookmark = Some(rollout.length);
        return;
    }
    let mut literals = vec!["\"AgentMessage\"", "\"McpToolCall\"", BAD_PATCH];
    if is_legacy {
        literals.extend(["\"agent_message\"", "\"function_call_output\""]);
    }
    let (rows, next) = rollout.since(bookmark, &literals);
    decoded.bookmark = Some(next);
    for row in rows {
        let (payload, item) = (&row["payload"], &row["payload"]["item"]);
        match completed(&row) {
            "AgentMessage" => decoded.add_text(&text_blocks(&item["content"])),
            "McpToolCall" if item["status"] == "failed" => {
                decoded.add_tool(&item["id"], Event::ToolFinished(mcp_call(item)))
            }
            _ if payload["type"] == "agent_message" => decoded.add_text(payload["message"].text()),
            _ => {
                if let Some(tool) = bad_patch(&row).or_else(|| legacy_command(rollout, payload).filter(|_| is_legacy)) {
                    decoded.add_tool(&payload["call_id"], Event::ToolFinished(tool));
                }
            }
        }
    }
}

/// In a legacy rollout a command's exit code is only in its output, which is written after its hook.
fn awaits_output(rollout: &mut Transcript, id: &str) -> bool {
    let last = rollout.find_last(id, |row| {
        let payload = &row["payload"];
        (payload["call_id"] == id || payload["item"]["id"] == id).then(|| payload.clone())
    });
    last.as_ref().and_then(legacy_command_line).is_some()
}

fn legacy_command_line(call: &Value) -> Option<String> {
    let arguments: Value = serde_json::from_str(call["arguments"].as_str()?).ok()?;
    let line = match call["name"].text() {
        "exec_command" => arguments["cmd"].as_str()?,
        "shell_command" => arguments["command"].as_str()?,
        _ => return None,
    };
    // Codex takes a patch out of the shell, and tells of it as a patch.
    (!line.starts_with("apply_patch")).then(|| line.into())
}

/// The command that this row of a legacy rollout is the output of, if it has ended.
fn legacy_command(rollout: &mut Transcript, result: &Value) -> Option<Tool> {
    let (header, output) = result["output"].as_str()?.split_once("Output:\n")?;
    let code = header.lines().find_map(|line| {
        line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "))?.parse().ok()
    })?;
    let id = result["call_id"].given()?;
    let line = rollout
        .find_last(id, |row| legacy_command_line(&row["payload"]).filter(|_| row["payload"]["call_id"] == id))?;
    Some(Tool::shell("Bash", &line).exited(code, output))
}

/// A rollout says only how its thread began, and an ephemeral run has none. So where a thread is
/// taken up again or has no rollout, the process that runs the hook decides.
fn is_scripted(call: &Call, meta: Option<&Meta>, remembered: Option<bool>) -> bool {
    let began_scripted = match meta {
        Some(meta) => meta.source == "exec",
        None => call.payload.get("transcript_path").is_some_and(Value::is_null),
    };
    let source = call.payload["source"].text();
    match call.hook {
        Hook::SessionStart if source == "startup" && meta.is_some() => began_scripted,
        Hook::SessionStart if source != "compact" => is_run_by_exec().unwrap_or(began_scripted),
        _ => remembered.unwrap_or(began_scripted),
    }
}

/// `None` where the system does not say, or no Codex is among the nearest processes.
fn is_run_by_exec() -> Option<bool> {
    // A shell may stand between, and the marketplace plugin's launcher.
    let mut commands = crate::os::ancestor_commands().take(3);
    let words = commands.find(|words| words.first().is_some_and(|program| file_name(program).starts_with("codex")))?;
    Some(matches!(subcommand(&words[1..]), Some("exec" | "e" | "review" | "mcp-server")))
}

fn subcommand(arguments: &[String]) -> Option<&str> {
    let mut words = arguments.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if FLAGS_WITH_VALUE.contains(&word) {
            words.next();
        } else if !word.starts_with('-') {
            return Some(word);
        }
    }
    None
}

/// The type of the item that this row completes.
fn completed(row: &Value) -> &str {
    if row["payload"]["type"] == "item_completed" { row["payload"]["item"]["type"].text() } else { "" }
}

fn exit_code(rollout: &mut Transcript, id: &str) -> Option<i64> {
    rollout.find_last(id, |row| {
        let item = &row["payload"]["item"];
        item["exit_code"].as_i64().filter(|_| completed(row) == "CommandExecution" && item["id"] == id)
    })
}

fn mcp_call(item: &Value) -> Tool {
    let name = format!("mcp__{}__{}", item["server"].text(), item["tool"].text());
    let outcome = if item["status"] == "failed" { Outcome::Failed } else { Outcome::Ok };
    tool(TOOLS, &name, &item["arguments"]).ended(outcome, &output_text(&item["result"]))
}

fn bad_patch(row: &Value) -> Option<Tool> {
    let is_output = row["payload"]["type"].text().ends_with("call_output");
    let output = output_text(is_output.then(|| &row["payload"]["output"])?);
    // A command may print these words too, but never first.
    let (before, error) = output.split_once(BAD_PATCH)?;
    (before.is_empty() || before.trim_end().ends_with("Script error:")).then(|| {
        let first = error.lines().next().unwrap_or_default();
        let path =
            ["lines in ", "' in ", "to update "].iter().find_map(|lead| first.rsplit_once(lead)).map_or("", |it| it.1);
        let path = path.split(": ").next().unwrap_or(path).trim_end_matches(':');
        Tool::new("apply_patch", crate::tool::Kind::Edit, path, hash(error)).ended(Outcome::Failed, error)
    })
}

fn agents_file(folder: &Path) -> PathBuf {
    Some(folder.join("AGENTS.override.md")).filter(|path| path.exists()).unwrap_or(folder.join("AGENTS.md"))
}

/// Each handler of ours: its place as Codex names it, and the hash that Codex would trust.
fn our_handlers(file: &Value) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for (event, groups) in file["hooks"].as_object().into_iter().flatten() {
        let snake: String = event
            .chars()
            .flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()))
            .skip(1)
            .collect();
        for (index, group) in groups.items().iter().enumerate() {
            let ours =
                group["hooks"].items().iter().enumerate().filter(|(_, handler)| crate::install::json::is_ours(handler));
            found.extend(
                ours.map(|(at, handler)| (format!("{snake}:{index}:{at}"), trust_hash(&snake, group, handler))),
            );
        }
    }
    found
}

/// SHA-256 of the handler as Codex normalises it, with sorted keys.
fn trust_hash(event: &str, group: &Value, handler: &Value) -> String {
    let timeout = match (event, handler["timeout"].as_u64()) {
        ("session_end" | "interrupt", seconds) => seconds.unwrap_or(1).min(3),
        (_, seconds) => seconds.unwrap_or(600),
    };
    let command = handler.get("commandWindows").filter(|_| cfg!(windows)).unwrap_or(&handler["command"]);
    let handler = json!({
        "additionalContextLimit": handler.get("additionalContextLimit").filter(|limit| **limit != 2500),
        "async": handler["async"] == true,
        "command": command,
        "statusMessage": handler["statusMessage"],
        "timeout": timeout,
        "type": "command",
    });
    let matcher = group.get("matcher").filter(|_| !matches!(event, "user_prompt_submit" | "stop" | "interrupt"));
    format!(
        "sha256:{}",
        sha256(compact(json!({"event_name": event, "hooks": [handler], "matcher": matcher})).as_bytes())
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_the_one_that_codex_computes() {
        let handler = json!({"type": "command", "command": "inner-os hook codex", "timeout": 5});
        let expected = "sha256:4a293d8403670ee491eba89e6b86f5781f32062dd4cb5a99ccd76b1dd7f04946";
        assert_eq!(trust_hash("stop", &json!({"matcher": "x"}), &handler), expected);
    }
}
