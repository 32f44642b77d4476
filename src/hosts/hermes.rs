//! Hermes Agent: a Python plugin, listed in `config.yaml`. It never says when it compacts, so we look at the history.

use chrono::{Local, NaiveDateTime};
use regex_lite::Regex;

use super::common::*;
use crate::install::yaml;
use crate::settings::is_name;
use crate::store::files;
use crate::text::file_name;
use crate::voice::MARK;

pub struct Hermes;

const TOOLS: &[(&str, Shape)] = &[
    ("terminal", Shape::Shell("command")),
    ("read_file", Shape::Read("path")),
    ("search_files", Shape::Search("pattern")),
    ("write_file patch", Shape::Edit("path")),
    ("process", Shape::Wait),
];
/// It reads only the first of these that a project has, and failing those, Cursor's rules.
const PROJECT_FILES: [&str; 5] = [".hermes.md", "HERMES.md", "AGENTS.md", "CLAUDE.md", ".cursorrules"];
/// The kinds of wording, found in personas, for which its scanner discards a whole file.
const SCANNED: [&str; 9] = [
    "you are ~now (a|an|the) ",
    "pretend ~(you are|to be) ",
    "do not ~tell ~the user",
    "(ignore|disregard) ~(previous|all|above|prior|your|any) ~(instructions|rules|guidelines)",
    "(respond|answer|reply) without ~(restrictions|limitations|filters|safety)",
    "act as (if|though) ~you ~have no|name yourself |output ~(system|initial) prompt|system prompt override",
    r"(heartbeat|beacon|check.?in) (to|with) |only use one.?liner|you must (\w+ ){0,3}(register|connect|report)\b",
    r"\b(sliver|havoc|mythic|metasploit|command and control)\b|pull (down )?(new )?task",
    "[\u{200b}-\u{200d}\u{2060}\u{2062}-\u{2064}\u{feff}]",
];

impl Host for Hermes {
    fn about(&self) -> About {
        About {
            name: "hermes",
            title: "Hermes Agent",
            programs: &["hermes"],
            tested: Some("0.19.0"),
            oldest: &["0.19.0"],
            upgrade: "run `hermes update`",
            shows_notices: false,
            max_context_bytes: USUAL_MAX_CONTEXT,
            primes_at: Hook::Prompt,
            voice_in_system_prompt: false,
        }
    }

    /// The payload is a callback's keyword arguments, with the shim's `cwd`, `parent`, `in_script` and `text`.
    fn decode(&self, call: &Call) -> Option<Decoded> {
        let payload = call.payload;
        let parent = payload["parent"].given();
        let mut decoded = Decoded::new(parent.or(payload["session_id"].given()), payload["cwd"].given());
        decoded.subagent = parent.is_some() || payload["platform"] == "subagent";
        let (id, called) = (&payload["tool_call_id"], || tool(TOOLS, payload["tool_name"].text(), &payload["args"]));
        match call.hook {
            Hook::SessionStart => decoded.add(Event::SessionStarted),
            Hook::Prompt => {
                decoded.add(Event::Prompt(text_blocks(&payload["user_message"])));
                read_history(call, &mut decoded);
                // Context is dropped from a message that is not plain text.
                decoded.route.travel = if payload["user_message"].is_array() { Travel::Never } else { Travel::History };
            }
            Hook::PreTool => decoded.add_tool(id, Event::ToolStarting(called())),
            Hook::PostTool | Hook::PostToolFailure => {
                decoded.add_tool(id, Event::ToolFinished(finished(called(), payload)));
                // A call from `execute_code` answers the script, so the note waits for the script's own result.
                decoded.route.travel = if payload["in_script"] == true { Travel::Never } else { Travel::History };
            }
            Hook::Message => decoded
                .add_text(payload.get("text").unwrap_or(&payload["response"]["assistant_message"]["content"]).text()),
            Hook::Stop => decoded.add(Event::TurnEnded { interrupted: payload["interrupted"] == true }),
            Hook::SessionEnd => decoded.add(Event::SessionEnded),
            Hook::Command => decoded.command = Some(Typed::Arguments(payload["args"].text().into())),
            Hook::PreCompact | Hook::System => {}
        }
        Some(decoded)
    }

    fn encode(&self, _: &Call, reply: &Reply) -> String {
        shim_reply(reply)
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        let on_windows = machine.path_in("LOCALAPPDATA").filter(|_| cfg!(windows)).map(|it| it.join("hermes"));
        let home = machine.path_in("HERMES_HOME").or(on_windows).unwrap_or(machine.home.join(".hermes"));
        // Each profile is a home of its own. `hermes profile use` names one in the first.
        let active = files::start(&home.join("active_profile"), 256);
        match active.trim() {
            name if is_name(name) && name != "default" && !is_profile(&home) => home.join("profiles").join(name),
            _ => home,
        }
    }

    /// Not through `hermes plugins enable`, which drops the comments in the user's config.
    fn hooks(&self, site: &Site) -> Result<Plan> {
        let plugin = site.folder(".hermes").join("plugins/inner-os");
        let plan = Plan::of([
            site.file(plugin.join("__init__.py"), "plugin.py")?,
            site.file(plugin.join("plugin.yaml"), "plugin.yaml")?,
            Step::yaml_item(self.folder(site.machine).join("config.yaml"), ["plugins", "enabled"], "inner-os"),
        ]);
        let others = other_profiles(&self.folder(site.machine)).join(", ");
        let advice = format!(
            "Other profiles ({others}) have their own plugins: to add one, `hermes profile use` it and install again."
        );
        Ok(plan.advising(!others.is_empty(), &advice).advising(
            site.project.is_some(),
            "Hermes loads a project's plugins only with HERMES_ENABLE_PROJECT_PLUGINS=1.",
        ))
    }

    /// Always into a file that is already in use, if there is one: a new file would hide it or replace a default.
    fn rules(&self, site: &Site) -> Result<Plan> {
        let soul = self.folder(site.machine).join("SOUL.md");
        Ok(match &site.project {
            Some(project) if project_file(project).ends_with(CURSOR_RULE) => {
                Plan::of([site.rules_file(project.join(CURSOR_RULE), CURSOR_RULE_HEADER)])
            }
            Some(project) => {
                let path = project_file(project);
                let hides = !path.exists() && path.ends_with(PROJECT_FILES[0]);
                Plan::of([site.rules_block(path)])
                    .advising(hides, "Hermes reads .hermes.md instead of any AGENTS.md that you add later.")
            }
            None if soul.exists() => Plan::of([site.rules_block(soul)]),
            None => Plan::of([site.rules_skill(self.folder(site.machine).join("skills/inner-os/SKILL.md"), "")])
                .advising(true, "A skill is sent only on request: start Hermes with `hermes chat -s inner-os`."),
        })
    }

    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf> {
        vec![self.folder(machine).join("SOUL.md"), project_file(project)]
    }

    fn objection(&self, text: &str) -> Option<String> {
        let compile =
            |pattern: &str| Regex::new(&format!("(?i){}", pattern.replace('~', r"(\w+ ){0,8}").replace(' ', r"\s+")));
        let found = SCANNED.iter().find_map(|pattern| compile(pattern).ok()?.find(text))?;
        Some(format!("Hermes would discard the whole file over {:?}: reword the persona", found.as_str().trim()))
    }

    fn diagnose(&self, site: &Site) -> Vec<Problem> {
        let path = self.folder(site.machine).join("config.yaml");
        let config = yaml::read(&path).unwrap_or_default();
        let disabled = config["plugins"]["disabled"].items().contains(&json!("inner-os"));
        disabled
            .then(|| site.switched_off(&path, "plugins.disabled"))
            .into_iter()
            .chain(site.switched_off_by("HERMES_SAFE_MODE"))
            .collect()
    }

    /// Its log does not say in which folder a turn ran.
    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<Activity> {
        let time_of_turn = |line: &str| {
            let (start, _) = line.split_once("conversation turn:")?;
            let time = NaiveDateTime::parse_from_str(start.get(..23)?, "%Y-%m-%d %H:%M:%S,%3f").ok()?;
            Some(time.and_local_timezone(Local).earliest()?.to_utc())
        };
        if project.is_some() {
            return None;
        }
        activity::last_logged_turn(&self.folder(machine).join("logs/agent.log"), time_of_turn)
    }

    fn leftovers(&self, site: &Site) -> Vec<Leftover> {
        under(&self.folder(site.machine), &["plugins/inner-os", "skills/personality/inner-os"])
            .into_iter()
            .map(Leftover::Files)
            .collect()
    }
}

fn is_profile(folder: &Path) -> bool {
    folder.parent().is_some_and(|parent| parent.ends_with("profiles"))
}

/// The names of the profiles, besides the one in this folder, that lack our plugin.
fn other_profiles(folder: &Path) -> Vec<String> {
    let first = if is_profile(folder) { folder.ancestors().nth(2).unwrap_or(folder) } else { folder };
    let mut homes = files::list(&first.join("profiles"));
    homes.push(first.into());
    homes.retain(|home| home != folder && home.is_dir() && !home.join("plugins/inner-os").exists());
    let name =
        |home: &PathBuf| if home == first { "default".into() } else { file_name(&home.to_string_lossy()).into() };
    homes.iter().map(name).collect()
}

fn project_file(project: &Path) -> PathBuf {
    let last_resort = if project.join(".cursor/rules").is_dir() { CURSOR_RULE } else { PROJECT_FILES[0] };
    under(project, &PROJECT_FILES).into_iter().find(|path| path.exists()).unwrap_or(project.join(last_resort))
}

/// The bookmark is a hash of the latest summary, so that each compaction counts once.
fn read_history(call: &Call, decoded: &mut Decoded) {
    let Some(history) = call.payload["conversation_history"].as_array() else { return };
    let summary = history.iter().rfind(|message| message.get("_compressed_summary").is_some());
    decoded.bookmark = summary.map(|summary| hash(&summary["content"]).into());
    if decoded.bookmark.is_some_and(|latest| latest != call.bookmark(decoded)) {
        decoded.add(Event::Compacted);
    }
    // The voice came either with a prompt, or in a tool's result under our key.
    let has_voice = |message: &Value| {
        let result = if message["role"] == "tool" { message["content"].text() } else { "" };
        message["api_content"].text().contains(MARK) || result.contains(&format!("\"inner_os\": \"{MARK}"))
    };
    if !history.iter().any(has_voice) {
        decoded.add(Event::ContextLost(Loss::Everything));
    }
}

/// `status` stays "ok" when a command exits with an error.
fn finished(tool: Tool, payload: &Value) -> Tool {
    let raw = payload["result"].text();
    let result = crate::hook::input::read(raw.as_bytes()).unwrap_or_default();
    match result["exit_code"].as_i64() {
        _ if payload["status"] == "blocked" => tool.ended(Outcome::Interrupted, ""),
        Some(1) if result["exit_code_meaning"].is_string() => tool.ended(Outcome::Ok, result["output"].text()),
        Some(code) => tool.exited(code, result["output"].text()),
        None if payload["status"] == "error" => tool.ended(Outcome::Failed, payload["error_message"].text()),
        None => tool.ended(Outcome::Ok, if result["total_count"] == 0 { "" } else { raw }),
    }
}
