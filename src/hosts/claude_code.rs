//! Claude Code: a plugin folder of our own, whose hooks run with no shell.

use std::collections::HashMap;

use super::common::transcript::Transcript;
use super::common::*;
use crate::event::Part;
use crate::handlers::Verdict;
use crate::store::files;

pub struct ClaudeCode;

const TOOLS: &[(&str, Shape)] = &[
    ("Bash PowerShell", Shape::Shell("command")),
    ("Read", Shape::Read("file_path")),
    ("Grep Glob", Shape::Search("pattern")),
    ("Edit MultiEdit Write", Shape::Edit("file_path")),
    ("NotebookEdit", Shape::Edit("notebook_path")),
    ("BashOutput TaskOutput Monitor", Shape::Wait),
];
const REJECTED: &str = "<tool_use_error>";
const OLD_PLUGIN: &str = "ai-inner-os@inner-os-plugins";

impl Host for ClaudeCode {
    fn about(&self) -> About {
        About {
            name: "claude-code",
            title: "Claude Code",
            programs: &["claude"],
            tested: Some("2.1.358"),
            oldest: &["2.1.157"],
            upgrade: "run `claude update`",
            shows_notices: true,
            max_context_bytes: USUAL_MAX_CONTEXT,
            primes_at: Hook::SessionStart,
            voice_in_system_prompt: false,
        }
    }

    fn decode(&self, call: &Call) -> Option<Decoded> {
        let (payload, machine) = (call.payload, call.machine);
        let run_by_copilot = machine.var("COPILOT_PROJECT_DIR").is_some() && payload.get("timestamp").is_some();
        if payload.get("cursor_version").is_some() || run_by_copilot {
            return None;
        }
        // `cwd` follows the model's `cd`.
        let session = payload["session_id"].given();
        let mut decoded = Decoded::new(session, machine.var("CLAUDE_PROJECT_DIR").or(payload["cwd"].given()));
        decoded.subagent = payload["agent_id"].given().is_some();
        decoded.scripted = session.is_some_and(|id| is_scripted(machine, id));

        let event = event_name(call);
        let id = &payload["tool_use_id"];
        match event {
            "SessionStart" if payload["source"] == "compact" => decoded.add_compaction(),
            "SessionStart" => {
                decoded.fork = (payload["source"] == "fork").then_some(Fork::OfUnknown);
                decoded.add(Event::SessionStarted);
            }
            "UserPromptSubmit" => match payload["prompt"].text() {
                notice if notice.starts_with("<task-notification>") => return Some(decoded),
                prompt => decoded.add_prompt(&prompt.replacen("/inner-os:inner-os", "/inner-os", 1)),
            },
            "PreToolUse" => decoded.add_tool(id, Event::ToolStarting(called(payload))),
            "PostToolUse" => decoded.add_tool(id, Event::ToolFinished(succeeded(payload))),
            "PostToolUseFailure" => {
                let (tool, error) = (called(payload), payload["error"].text());
                let tool = if payload["is_interrupt"] == true {
                    tool.ended(Outcome::Interrupted, error)
                } else {
                    failed(tool, error)
                };
                decoded.add_tool(id, Event::ToolFinished(tool));
            }
            // A call whose input is rejected, such as an edit with no match, fires no other event.
            "PostToolBatch" => {
                for item in payload["tool_calls"].items() {
                    let response = output_text(&item["tool_response"]);
                    if response.starts_with(REJECTED) {
                        decoded.add_tool(&item["tool_use_id"], Event::ToolFinished(failed(called(item), &response)));
                    }
                }
            }
            "MessageDisplay" => {
                let part = Part {
                    message: hash(&payload["message_id"]),
                    index: payload["index"].as_u64().unwrap_or(0) as u32,
                };
                let delta = payload["delta"].text();
                decoded.add_once((part.message, part.index, delta), Event::Text(delta.into(), Some(part)));
            }
            "PreCompact" => decoded.add(Event::Compacted),
            "Stop" | "Interrupt" => {
                decoded.add_text(payload["last_assistant_message"].text());
                decoded.add(Event::TurnEnded { interrupted: event == "Interrupt" });
            }
            "SessionEnd" => decoded.add(Event::SessionEnded),
            "command" => decoded.command = Some(Typed::Arguments(payload["args"].text().into())),
            _ => {}
        }
        // Context on Stop would force another model call.
        if matches!(event, "SessionStart" | "UserPromptSubmit" | "PreToolUse") || event.starts_with("PostTool") {
            decoded.route.travel = Travel::History;
        }
        decoded.route.halts = match event {
            "PostToolUse" | "PostToolBatch" => Halts::Now,
            // It ignores a stop beside a failure, but the batch event follows.
            "PostToolUseFailure" => Halts::Soon,
            _ => Halts::No,
        };
        Some(decoded)
    }

    fn encode(&self, call: &Call, reply: &Reply) -> String {
        let event = event_name(call);
        if let Some(answer) = &reply.answer {
            let own = json!({"hookEventName": event, "suppressOriginalPrompt": true});
            return if call.hook == Hook::Command {
                compact(json!({"answer": as_markdown(answer)}))
            } else {
                compact(json!({"decision": "block", "reason": answer, "hookSpecificOutput": own}))
            };
        }
        let (context, display) = (reply.context(), Some(&reply.display).filter(|text| !text.is_empty()));
        let own = (context.is_some() || display.is_some() || reply.refusal().is_some()).then(|| {
            json!({
                "hookEventName": event,
                "additionalContext": context,
                "displayContent": display,
                "permissionDecision": reply.refusal().map(|_| if let Some(Verdict::Ask(_)) = reply.verdict { "ask" } else { "deny" }),
                "permissionDecisionReason": reply.refusal(),
            })
        });
        compact(json!({
            "hookSpecificOutput": own,
            "systemMessage": reply.notice(),
            "continue": reply.halt().map(|_| false),
            "stopReason": reply.halt(),
        }))
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("CLAUDE_CONFIG_DIR", ".claude")
    }

    fn hooks(&self, site: &Site) -> Result<Plan> {
        let plugin = site.folder(".claude").join("skills/inner-os");
        if site.project.is_some() {
            // Before 2.1.101, one unknown event voids all of settings.json. The newer events go in
            // a plugin, which such a version does not load.
            let newer = site.folder(".claude").join("skills/inner-os-hooks");
            return Ok(Plan::of([
                site.entries(site.folder(".claude").join("settings.json"), "settings.json", Dialect::StrictWithBom)?,
                site.file(plugin.join("SKILL.md"), "command.md")?,
                site.file(newer.join(".claude-plugin/plugin.json"), "plugin.json")?,
                site.file(newer.join("hooks/hooks.json"), "hooks.json")?,
            ]));
        }
        // A plugin in the skills folder loads with no edit of the user's settings.
        Ok(Plan::of([
            site.file(plugin.join(".claude-plugin/plugin.json"), "plugin.json")?,
            site.file(plugin.join("hooks/command.js"), "command.js")?,
            site.file(plugin.join("skills/inner-os/SKILL.md"), "command.md")?,
            site.file(plugin.join("hooks/interrupt.json"), "interrupt.json")?,
            site.file(plugin.join("hooks/hooks.json"), "hooks.json")?,
        ]))
    }

    fn rules(&self, site: &Site) -> Result<Plan> {
        // Copilot reads a project's rules folder too. The other file it does not, but a new one would hide AGENTS.md.
        Ok(Plan::of([match site.project.as_deref().and_then(project_memory) {
            Some(_) => site.rules_block(site.folder(".claude").join("CLAUDE.md")),
            None => site.rules_file(site.folder(".claude").join("rules/inner-os.md"), ""),
        }]))
    }

    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf> {
        let user = under(&self.folder(machine), &["rules/inner-os.md", "CLAUDE.md"]);
        let imports_it =
            |path: PathBuf| files::read_text(&path, 1 << 20).ok().flatten().is_some_and(|it| it.contains("@AGENTS.md"));
        let agents = project_memory(project).is_none_or(imports_it).then(|| project.join("AGENTS.md"));
        [user, under(project, &[".claude/rules/inner-os.md", "CLAUDE.md", ".claude/CLAUDE.md"]), Vec::from_iter(agents)]
            .concat()
    }

    fn diagnose(&self, site: &Site) -> Vec<Problem> {
        let project = site.machine.project();
        let mut problems = Vec::new();
        let files = [
            self.folder(site.machine).join("settings.json"),
            project.join(".claude/settings.json"),
            project.join(".claude/settings.local.json"),
        ];
        for path in files {
            let settings = site.read_json(&path, Dialect::StrictWithBom, &mut problems);
            if settings["disableAllHooks"] == true {
                problems.push(site.switched_off(&path, "disableAllHooks"));
            }
            for (name, enabled) in settings["enabledPlugins"].as_object().into_iter().flatten() {
                if name == own_plugin(site) && enabled == false {
                    problems.push(site.switched_off(&path, name));
                } else if name == "inner-os@inner-os" && enabled == true {
                    problems.push(Problem::twice(
                        "the marketplace plugin",
                        "run `claude plugin uninstall inner-os@inner-os`",
                    ));
                }
            }
        }
        problems.extend(site.stray_hooks(&self.folder(site.machine).join("settings.json")));
        problems.extend(blocked_by_policy(site, &self.folder(site.machine)));
        problems
    }

    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<Activity> {
        let projects = self.folder(machine).join("projects");
        let Some(project) = project else { return activity::newest_file(&projects, 2, "jsonl", |_| true) };
        let name = project.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        activity::newest_file(&projects.join(name), 1, "jsonl", |_| true)
    }

    fn leftovers(&self, site: &Site) -> Vec<Leftover> {
        vec![Leftover::Switch {
            path: self.folder(site.machine).join("settings.json"),
            keys: ["enabledPlugins", OLD_PLUGIN],
            advice: format!("AI Inner OS is now disabled; `claude plugin uninstall {OLD_PLUGIN}` removes it."),
        }]
    }

    fn status_line(&self, site: &Site) -> Option<Result<Step>> {
        Some(site.entries(site.folder(".claude").join("settings.json"), "statusline.json", Dialect::StrictWithBom))
    }

    fn marketplace(&self) -> &'static [(&'static str, &'static str)] {
        &[
            (".claude-plugin/plugin.json", "plugin.json"),
            (".claude-plugin/marketplace.json", "marketplace.json"),
            ("hooks/hooks.json", "hooks.json"),
            ("hooks/command.js", "command.js"),
            ("hooks/skills/inner-os/SKILL.md", "command.md"),
        ]
    }

    fn replay(&self, transcript: &Path) -> Option<Vec<Event>> {
        let (mut events, mut calls, mut ours) = (Vec::new(), HashMap::new(), false);
        for row in Transcript::open(transcript)?.rows().filter(|row| row["isSidechain"] != true) {
            let content = &row["message"]["content"];
            ours |= matches!(row["type"].text(), "user" | "assistant") && !content.is_null();
            let text = text_blocks(content);
            match row["type"].text() {
                "assistant" => events.push(Event::Text(text, None)),
                "user"
                    if text.is_empty()
                        || text.starts_with('<')
                        || row["isMeta"] == true
                        || row["isCompactSummary"] == true => {}
                "user" => events.push(Event::Prompt(String::new())),
                "system" if row["subtype"] == "compact_boundary" => events.push(Event::Compacted),
                _ => {}
            }
            for block in content.items() {
                if block["type"] == "tool_use" {
                    calls.insert(block["id"].text().to_owned(), tool(TOOLS, block["name"].text(), &block["input"]));
                } else if let Some(tool) = calls.remove(block["tool_use_id"].text()) {
                    let output = output_text(&block["content"]);
                    events.push(Event::ToolFinished(match block["is_error"] == true {
                        true if output.starts_with("The user doesn't want")
                            || output.contains("[Request interrupted") =>
                        {
                            tool.ended(Outcome::Interrupted, "")
                        }
                        true => failed(tool, &output),
                        false => tool.ended(Outcome::Ok, &output),
                    }));
                }
            }
        }
        ours.then_some(events)
    }

    fn bench_args(&self, prompt: &str, check: &str) -> Option<Vec<String>> {
        let (allowed, guarded) = (format!("Edit(./**),Bash(sh {check})"), format!("Edit(./{check})"));
        let tools = "Read,Edit,Write,Glob,Grep,Bash";
        Some(strings([
            "-p",
            prompt,
            "--permission-mode",
            "dontAsk",
            "--tools",
            tools,
            "--allowedTools",
            &allowed,
            "--disallowedTools",
            &guarded,
        ]))
    }
}

/// Whether a program reads this session's output: `claude -p`, the Agent SDK or the GitHub Action.
fn is_scripted(machine: &Machine, session: &str) -> bool {
    // The variables are inherited, so without this session's id they are some outer run's.
    if machine.var("CLAUDE_CODE_SESSION_ID") != Some(session) {
        return false;
    }
    let entry = machine.var("CLAUDE_CODE_ENTRYPOINT").unwrap_or_default();
    match machine.var("CLAUDE_CODE_SESSION_ATTENDED") {
        // A background session is unattended too, but a person reads it later.
        Some(attended) => attended == "0" && entry != "cli",
        None => entry.starts_with("sdk-") || entry == "claude-code-github-action",
    }
}

fn own_plugin(site: &Site) -> &'static str {
    if site.project.is_some() { "inner-os-hooks@skills-dir" } else { "inner-os@skills-dir" }
}

/// The settings of an organisation: on this machine, and as last fetched from its server.
fn managed_settings(folder: &Path) -> Vec<PathBuf> {
    let system = Path::new(match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    });
    let mut paths = vec![folder.join("remote-settings.json"), system.join("managed-settings.json")];
    paths.extend(files::list_with_extension(&system.join("managed-settings.d"), "json"));
    paths
}

fn blocked_by_policy(site: &Site, folder: &Path) -> Vec<Problem> {
    const STATIC: &str = "`inner-os install --static` gives the voice without hooks";
    let names_skills_folder = |list: &Value| list.items().iter().any(|entry| entry["source"] == "skills-dir");
    let policies: Vec<_> = managed_settings(folder)
        .into_iter()
        .map(|path| (site.read_json(&path, Dialect::StrictWithBom, &mut Vec::new()), path))
        .collect();
    // The files' lists are joined, so any of them can allow it.
    let is_allowed = policies.iter().any(|(policy, _)| names_skills_folder(&policy["strictKnownMarketplaces"]));
    let mut problems = Vec::new();
    for (policy, path) in &policies {
        let locked = &policy["strictPluginOnlyCustomization"];
        let locks_out_settings = *locked == true || locked.items().contains(&json!("hooks"));
        let rules = [
            ("strictKnownMarketplaces", policy["strictKnownMarketplaces"].is_array() && !is_allowed),
            ("blockedMarketplaces", names_skills_folder(&policy["blockedMarketplaces"])),
            ("allowManagedHooksOnly", policy["allowManagedHooksOnly"] == true),
            ("disableAllHooks", policy["disableAllHooks"] == true),
            ("enabledPlugins", policy["enabledPlugins"][own_plugin(site)] == false),
            ("strictPluginOnlyCustomization", locks_out_settings && site.project.is_some()),
        ];
        for (key, _) in rules.into_iter().filter(|(_, blocks)| *blocks) {
            let what = format!("{key} in your organisation's {} keeps our hooks from running", site.machine.show(path));
            let change = if key == "strictKnownMarketplaces" { r#"add {"source": "skills-dir"} to"# } else { "change" };
            problems.push(Problem::new("policy", what, format!("ask your administrator to {change} it; {STATIC}")));
        }
    }
    problems
}

/// Without either of these, it reads the project's AGENTS.md.
fn project_memory(project: &Path) -> Option<PathBuf> {
    under(project, &["CLAUDE.md", ".claude/CLAUDE.md"]).into_iter().find(|path| path.exists())
}

/// One subcommand serves several events, so the payload's own name comes first.
fn event_name<'a>(call: &Call<'a>) -> &'a str {
    let usual = match call.hook {
        Hook::SessionStart => "SessionStart",
        Hook::Prompt => "UserPromptSubmit",
        Hook::PreTool => "PreToolUse",
        Hook::PostTool => "PostToolUse",
        Hook::PostToolFailure => "PostToolUseFailure",
        Hook::Message => "MessageDisplay",
        Hook::PreCompact => "PreCompact",
        Hook::Stop => "Stop",
        Hook::SessionEnd => "SessionEnd",
        other => other.name(),
    };
    call.payload["hook_event_name"].given().unwrap_or(usual)
}

fn called(call: &Value) -> Tool {
    tool(TOOLS, call["tool_name"].text(), &call["tool_input"])
}

fn succeeded(payload: &Value) -> Tool {
    let (tool, response) = (called(payload), &payload["tool_response"]);
    let output = match (response.get("stdout"), response.get("filenames")) {
        (Some(stdout), _) => {
            [stdout, &response["stderr"]].map(|it| crate::text::ends(it.text(), 16 * 1024)).join("\n").into()
        }
        (_, Some(names)) => output_text(response.get("content").unwrap_or(names)),
        _ => output_text(response),
    };
    let outcome = match () {
        () if response["interrupted"] == true => Outcome::Interrupted,
        // It is still running, so it has not passed yet.
        () if response["backgroundTaskId"].is_string() => Outcome::Unknown,
        () => Outcome::Ok,
    };
    tool.ended(outcome, &output)
}

fn failed(tool: Tool, error: &str) -> Tool {
    let (first, output) = error.split_once('\n').unwrap_or((error, ""));
    match first.strip_prefix("Exit code ").and_then(|code| code.parse().ok()) {
        Some(code) if code != 0 => tool.exited(code, output),
        _ => tool.ended(Outcome::Failed, error),
    }
}
