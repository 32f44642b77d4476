//! OpenClaw: a JavaScript plugin, enabled and granted in `openclaw.json`. The voice goes into the system prompt.

use super::common::*;

pub struct OpenClaw;

const TOOLS: &[(&str, Shape)] = &[
    ("exec", Shape::Shell("command")),
    ("read ls", Shape::Read("path")),
    ("write edit apply_patch", Shape::Edit("path")),
    ("process", Shape::Wait),
];

impl Host for OpenClaw {
    fn about(&self) -> About {
        About {
            name: "openclaw",
            title: "OpenClaw",
            programs: &["openclaw"],
            tested: Some("2026.9.6"),
            oldest: &["2026.9.2"],
            upgrade: "run `openclaw update`",
            shows_notices: false,
            max_context_bytes: 30_000,
            primes_at: Hook::Prompt,
            voice_in_system_prompt: true,
        }
    }

    /// The payload is a handler's two arguments, `{event, ctx}`.
    fn decode(&self, call: &Call) -> Option<Decoded> {
        let (event, context) = (&call.payload["event"], &call.payload["ctx"]);
        // The key is the one id that every event has.
        let key = context["sessionKey"].given().or(event["sessionKey"].given());
        let mut decoded = Decoded::new(key, context["workspaceDir"].given().or(event["cwd"].given()));
        decoded.subagent = key.is_some_and(|key| key.contains(":subagent:"));
        // Heartbeats and cron jobs run the same hooks. The shim marks their later events.
        if context["trigger"].given().is_some_and(|trigger| trigger != "user") || call.payload["unattended"] == true {
            decoded.subagent = true;
        }
        let called = |arguments| tool(TOOLS, event["toolName"].text(), &event[arguments]);
        match call.hook {
            // A reset keeps the key.
            Hook::SessionStart => decoded.add(Event::SessionReset),
            Hook::Prompt | Hook::System => {
                decoded.add(Event::Prompt(event["prompt"].text().into()));
                (decoded.route.travel, decoded.route.system) = (Travel::Turn, true);
            }
            Hook::PreTool => decoded.add_tool(&event["toolCallId"], Event::ToolStarting(called("params"))),
            Hook::PostTool | Hook::PostToolFailure => {
                let (tool, result) = (called("args"), &event["result"]);
                let output = text_blocks(&result["content"]);
                let tool = match result["details"]["exitCode"].as_i64() {
                    // The host words an empty output and the code as text of its own.
                    Some(code) => tool.exited(
                        code,
                        output
                            .split("(Command exited with code")
                            .next()
                            .unwrap_or_default()
                            .trim_start_matches("(no output)"),
                    ),
                    None if result["details"]["status"] == "running" => tool.ended(Outcome::Unknown, &output),
                    None => tool.ended(if event["isError"] == true { Outcome::Failed } else { Outcome::Ok }, &output),
                };
                decoded.add_tool(&event["toolCallId"], Event::ToolFinished(tool));
                decoded.route.travel = Travel::History;
            }
            Hook::Message if event["message"]["role"] == "assistant" => {
                decoded.add_text(&text_blocks(&event["message"]["content"]))
            }
            Hook::Message => {}
            Hook::PreCompact => decoded.add(Event::Compacted),
            Hook::Stop => decoded.add(Event::TurnEnded { interrupted: event["success"] == false }),
            Hook::SessionEnd => decoded.add(Event::SessionEnded),
            Hook::Command => decoded.command = Some(Typed::Arguments(event["args"].text().into())),
        }
        Some(decoded)
    }

    fn encode(&self, _: &Call, reply: &Reply) -> String {
        shim_reply(&Reply { answer: reply.answer.as_deref().map(as_markdown), ..reply.clone() })
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        let name = machine
            .var("OPENCLAW_PROFILE")
            .filter(|it| *it != "default")
            .map_or(".openclaw".into(), |it| format!(".openclaw-{it}"));
        machine.path_in("OPENCLAW_STATE_DIR").unwrap_or_else(|| machine.folder("OPENCLAW_HOME", "").join(name))
    }

    /// Not through `openclaw config set`, which drops the comments in the user's config.
    fn hooks(&self, site: &Site) -> Result<Plan> {
        if site.project.is_some() {
            return Ok(Plan::default());
        }
        let (plugin, config) = (self.folder(site.machine).join("extensions/inner-os"), self.config(site.machine));
        // Without the grant it loses the prompt hook in silence.
        let mut entry = json!({"plugins": {"entries": {"inner-os": {"enabled": true, "hooks": {"allowConversationAccess": true}}}}});
        // A list of allowed plugins is added to but never begun: it shuts out every other one.
        if !includes::read(&config)["plugins"]["allow"].items().is_empty() {
            entry["plugins"]["allow"] = json!(["inner-os"]);
        }
        let mut plan = Plan::of([
            site.file(plugin.join("index.js"), "index.js")?,
            site.file(plugin.join("package.json"), "manifest.json")?,
            site.file(plugin.join("openclaw.plugin.json"), "openclaw.plugin.json")?,
        ]);
        for (path, fragment) in includes::distribute(&config, &entry) {
            plan.steps.push(Step::json(path, Dialect::Json5, fragment));
        }
        Ok(plan.advising(true, "Restart a running gateway. `openclaw chat` runs no plugin: add --static for that."))
    }

    fn rules(&self, site: &Site) -> Result<Plan> {
        let workspace = site.project.clone().unwrap_or_else(|| self.workspace(site.machine));
        // The block is what arrives unasked. The skill is for the user to call, in other workspaces.
        let skill = site.rules_skill(
            self.folder(site.machine).join("skills/inner-os/SKILL.md"),
            "disable-model-invocation: true\n",
        );
        Ok(Plan::of(
            [site.rules_block(workspace.join("AGENTS.md"))].into_iter().chain(site.project.is_none().then_some(skill)),
        ))
    }

    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf> {
        // The workspace is the project, unless a repository lies around it.
        let workspace = Some(self.workspace(machine)).filter(|it| it.starts_with(project) && it != project);
        [project.into()]
            .into_iter()
            .chain(workspace)
            .flat_map(|it: PathBuf| under(&it, &["AGENTS.md", "SOUL.md"]))
            .collect()
    }

    fn diagnose(&self, site: &Site) -> Vec<Problem> {
        let path = self.config(site.machine);
        let config = includes::read(&path);
        let plugins = &config["plugins"];
        let allowed = plugins["allow"].items();
        let switches = [
            (!allowed.is_empty() && !allowed.contains(&json!("inner-os")), "plugins.allow"),
            (plugins["enabled"] == false, "plugins.enabled"),
            (plugins["deny"].items().contains(&json!("inner-os")), "plugins.deny"),
            (plugins["entries"]["inner-os"]["hooks"]["allowPromptInjection"] == false, "allowPromptInjection"),
        ];
        switches.into_iter().filter(|(off, _)| *off).map(|(_, name)| site.switched_off(&path, name)).collect()
    }

    /// Its sessions are in a database for each agent, or in older versions a file each.
    fn latest_session(&self, machine: &Machine, _project: Option<&Path>) -> Option<Activity> {
        let agents = self.folder(machine).join("agents");
        let is_history = |path: &Path| path.file_stem().is_some_and(|stem| stem == "openclaw-agent");
        let found = [
            activity::newest_file(&agents, 3, "sqlite", is_history),
            activity::newest_file(&agents, 3, "sqlite-wal", is_history),
            activity::newest_file(&agents, 3, "jsonl", |_| true),
        ];
        let latest = found.into_iter().flatten().map(|activity| activity.latest).max()?;
        Some(Activity { began: None, latest })
    }

    fn leftovers(&self, site: &Site) -> Vec<Leftover> {
        under(&self.folder(site.machine), &["extensions/ai-inner-os", "skills/inner-os"])
            .into_iter()
            .map(Leftover::Files)
            .collect()
    }
}

impl OpenClaw {
    fn config(&self, machine: &Machine) -> PathBuf {
        machine.path_in("OPENCLAW_CONFIG_PATH").unwrap_or_else(|| self.folder(machine).join("openclaw.json"))
    }

    fn workspace(&self, machine: &Machine) -> PathBuf {
        let config = includes::read(&self.config(machine));
        let configured = config["agents"]["defaults"]["workspace"].given().map(|path| machine.expand(path));
        configured
            .or(machine.path_in("OPENCLAW_WORKSPACE_DIR"))
            .unwrap_or_else(|| self.folder(machine).join("workspace"))
    }
}
