//! OpenCode: one JavaScript file in its plugins folder. The voice goes into the system prompt.

use super::common::*;

pub struct OpenCode;

const TOOLS: &[(&str, Shape)] = &[
    ("bash", Shape::Shell("command")),
    ("read", Shape::Read("filePath")),
    ("grep glob", Shape::Search("pattern")),
    ("edit write apply_patch", Shape::Edit("filePath")),
];
/// How the system prompts of the host's own side requests begin.
const SIDE_REQUESTS: [&str; 2] = ["You are a title generator", "You are a context summarization"];

impl Host for OpenCode {
    fn about(&self) -> About {
        About {
            name: "opencode",
            title: "OpenCode",
            programs: &["opencode"],
            tested: Some("1.19.5"),
            oldest: &["1.14.48"],
            upgrade: "run `opencode upgrade`",
            shows_notices: true,
            max_context_bytes: 30_000,
            primes_at: Hook::System,
            voice_in_system_prompt: true,
        }
    }

    /// The payload is a hook's `{input, output}` or a bus `{event}`, with the shim's `directory` and `parent`.
    fn decode(&self, call: &Call) -> Option<Decoded> {
        let payload = call.payload;
        let (input, output, event) = (&payload["input"], &payload["output"], &payload["event"]);
        let own = input["sessionID"].given().or(event["properties"]["sessionID"].given());
        let parent = payload["parent"].given().or(event["properties"]["info"]["parentID"].given());
        let mut decoded = Decoded::new(parent.or(own), payload["directory"].given());
        decoded.subagent = parent.is_some();
        match call.hook {
            Hook::System => {
                decoded.route.system =
                    own.is_some() && !SIDE_REQUESTS.iter().any(|it| output["system"][0].text().starts_with(it))
            }
            Hook::SessionStart => decoded.add(Event::SessionStarted),
            Hook::Prompt => {
                decoded.add(Event::Prompt(text_blocks(&output["parts"])));
                decoded.route.travel = Travel::History;
            }
            Hook::PreTool => decoded
                .add_tool(&input["callID"], Event::ToolStarting(tool(TOOLS, input["tool"].text(), &output["args"]))),
            Hook::PostTool | Hook::PostToolFailure => {
                let part = &event["properties"]["part"];
                let (id, tool) = if part.is_object() {
                    (&part["callID"], threw(part))
                } else {
                    (&input["callID"], returned(input, output))
                };
                decoded.add_tool(id, Event::ToolFinished(tool));
                decoded.route.travel = Travel::History;
            }
            Hook::Message => decoded.add_text(output["text"].text()),
            Hook::PreCompact => decoded.add(Event::Compacted),
            Hook::Stop => decoded.add(Event::TurnEnded { interrupted: event["type"] == "session.error" }),
            Hook::SessionEnd => decoded.add(Event::SessionEnded),
            Hook::Command if input["tool"].is_string() => {
                decoded.command = Some(Typed::ToolArguments(input["arguments"].text().into()))
            }
            Hook::Command => decoded.command = Some(Typed::Arguments(input["arguments"].text().into())),
        }
        Some(decoded)
    }

    fn encode(&self, _: &Call, reply: &Reply) -> String {
        shim_reply(reply)
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine
            .path_in("OPENCODE_CONFIG_DIR")
            .unwrap_or_else(|| machine.folder("XDG_CONFIG_HOME", ".config").join("opencode"))
    }

    fn hooks(&self, site: &Site) -> Result<Plan> {
        Ok(Plan::of([site.file(site.folder(".opencode").join("plugins/inner-os.js"), "inner-os.js")?]))
    }

    /// A file listed under `instructions`: a new AGENTS.md would hide the user's CLAUDE.md.
    fn rules(&self, site: &Site) -> Result<Plan> {
        let path = site.folder(".opencode").join("inner-os.md");
        let listed = if site.project.is_some() { ".opencode/inner-os.md".into() } else { path.to_string_lossy() };
        let config = Step::json(config(&site.folder("")), Dialect::Comments, json!({"instructions": [listed]}));
        Ok(Plan::of([site.rules_file(path, ""), config]))
    }

    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf> {
        let shared = under(project, &["AGENTS.md", "CLAUDE.md"]).into_iter().find(|path| path.exists());
        let ours = [self.folder(machine).join("inner-os.md"), project.join(".opencode/inner-os.md")];
        ours.into_iter().chain([shared.unwrap_or(project.join("AGENTS.md"))]).collect()
    }

    fn diagnose(&self, site: &Site) -> Vec<Problem> {
        let mut problems = Vec::new();
        site.read_json(&config(&site.folder("")), Dialect::Comments, &mut problems);
        problems.extend(site.switched_off_by("OPENCODE_PURE"));
        problems
    }

    /// Its log does not say in which folder a turn ran.
    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<Activity> {
        let time_of_turn = |line: &str| {
            let is_turn = line.contains("loop") && line.contains("=ses_");
            let time = line.split([' ', '=']).find(|word| word.starts_with("20")).filter(|_| is_turn)?;
            Some(time.trim_end_matches('Z').parse::<chrono::NaiveDateTime>().ok()?.and_utc())
        };
        if project.is_some() {
            return None;
        }
        let logs =
            activity::newest_first(&machine.folder("XDG_DATA_HOME", ".local/share").join("opencode/log"), 1, "log");
        logs.iter().find_map(|log| activity::last_logged_turn(log, time_of_turn))
    }

    fn leftovers(&self, site: &Site) -> Vec<Leftover> {
        let folder = self.folder(site.machine);
        vec![
            Leftover::Files(folder.join("plugins/inner-os.js")),
            Leftover::Files(folder.join("inner-os-rules.md")),
            Leftover::Listed { path: config(&folder), key: "instructions", ending: "inner-os-rules.md" },
        ]
    }
}

fn config(folder: &Path) -> PathBuf {
    Some(folder.join("opencode.jsonc")).filter(|path| path.exists()).unwrap_or(folder.join("opencode.json"))
}

fn returned(input: &Value, output: &Value) -> Tool {
    let tool = tool(TOOLS, input["tool"].text(), &input["args"]);
    let text = output_text(output.get("output").unwrap_or(&output["content"]));
    match output["metadata"].get("exit").map(Value::as_i64) {
        Some(Some(code)) => tool.exited(code, text.strip_prefix("(no output)").unwrap_or(&text)),
        Some(None) if text.contains("User aborted") => tool.ended(Outcome::Interrupted, &text),
        Some(None) => tool.ended(Outcome::Failed, &text),
        None if input["tool"] == "invalid" => tool.ended(Outcome::Failed, &text),
        None => tool.ended(Outcome::Ok, &text),
    }
}

fn threw(part: &Value) -> Tool {
    let error = part["state"]["error"].text();
    let by_user = error.starts_with("The user rejected permission") || error.starts_with("Tool execution aborted");
    tool(TOOLS, part["tool"].text(), &part["state"]["input"])
        .ended(if by_user { Outcome::Interrupted } else { Outcome::Failed }, error)
}
