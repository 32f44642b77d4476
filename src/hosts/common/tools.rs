//! Makes a `Tool` from a host's name and arguments for it, by that host's table.

use serde_json::Value;

use super::json::{OrEmpty, strings_in};
use crate::model::action::{Action, Change, How, Rewrite};
use crate::model::aside::count_prefixes;
use crate::model::filename;
use crate::model::tool::{LeakPlace, Tool, ToolKind};
use crate::shell;
use crate::util::hash::hash;

/// A host's tools: the names that have each shape.
pub type ToolTable = &'static [(&'static [&'static str], Shape)];

/// What a tool does, and which of its arguments is the target.
#[derive(Clone, Copy)]
pub enum Shape {
    Shell(&'static str),
    Read(&'static str),
    Search(&'static str),
    /// Without that argument, the call is taken to hold a patch.
    Edit(&'static str),
    /// The tool waits for something in the background.
    Wait,
}

/// Arguments that say what an unknown tool works on, without being a prompt or a file's content.
const LIKELY_TARGETS: [&str; 7] =
    ["url", "file_path", "path", "pattern", "query", "skill", "description"];

/// Arguments that say where a command is to run.
const FOLDER_KEYS: [&str; 6] =
    ["workdir", "dir_path", "cwd", "working_directory", "working_dir", "directory"];
/// Arguments that hold the command line of a tool from a server that the user added.
const COMMAND_KEYS: [&str; 5] = ["command", "cmd", "commands", "command_line", "commandLine"];
/// Arguments that hold what a tool types into a shell that is still open.
const TYPED_KEYS: [&str; 3] = ["input", "data", "chars"];
/// Arguments that hold all of a file's new text.
const CONTENT_KEYS: [&str; 3] = ["content", "contents", "file_text"];
/// Arguments that name the file of an editing tool from a server that the user added.
const PATH_KEYS: [&str; 6] =
    ["destination", "path", "file_path", "filePath", "relative_path", "pathInProject"];

pub fn tool(table: ToolTable, name: &str, input: &Value) -> Tool {
    let Some((_, shape)) = table.iter().find(|(names, _)| names.contains(&name)) else {
        return unknown_tool(name, input);
    };
    match *shape {
        Shape::Shell(key) => command(name, input, input[key].text()),
        Shape::Read(key) => plain(name, input, ToolKind::Read, input[key].text()),
        Shape::Search(key) => plain(name, input, ToolKind::Search, input[key].text()),
        Shape::Edit(key) => edit(name, input, input[key].text()),
        Shape::Wait => {
            let tool = Tool { polls: true, ..plain(name, input, ToolKind::Other, "") };
            with_possible_command(tool, input, &TYPED_KEYS)
        }
    }
}

pub fn command(name: &str, input: &Value, line: &str) -> Tool {
    shell::tool(name, line).run_in(folder_in(input))
}

fn folder_in(input: &Value) -> &str {
    FOLDER_KEYS.iter().find_map(|key| input[key].as_str()).unwrap_or_default()
}

fn plain(name: &str, input: &Value, kind: ToolKind, target: &str) -> Tool {
    Tool::new(name, kind, target, hash((name, input)))
}

fn edit(name: &str, input: &Value, path: &str) -> Tool {
    if path.is_empty()
        && let Some((_, patch)) =
            strings_in(input).into_iter().find(|(_, text)| text.contains("*** Begin Patch"))
    {
        return Tool::patch(name, patch);
    }
    let mut tool = plain(name, input, ToolKind::Edit, path);
    let content = CONTENT_KEYS.iter().find_map(|key| input[key].as_str());
    let how = match content {
        _ if name.to_ascii_lowercase().contains("delete") && !name.contains("lines") => {
            How::Removed
        }
        Some(text) if !mentions(name, &["insert", "replace", "append"]) => How::of_writing(text),
        _ => How::Edited,
    };
    for change in tool.actions.iter_mut().flat_map(|action| &mut action.changes) {
        change.how = how;
        change.rewrite = rewrite(input, how).map(Into::into);
    }
    if adds_prefix(input) {
        tool.leak = Some(LeakPlace::File(path.into()));
    }
    tool
}

/// Hosts name the two sides of an edit `old…` and `new…`, also in a list of edits.
fn rewrite(input: &Value, how: How) -> Option<Rewrite> {
    if how != How::Edited {
        return Some(Rewrite::new(None, CONTENT_KEYS.iter().find_map(|key| input[key].as_str())?));
    }
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for (key, text) in strings_in(input) {
        if key.starts_with("old") {
            old.push(text);
        } else if key.starts_with("new") && key != "new_path" || CONTENT_KEYS.contains(&key) {
            new.push(text);
        }
    }
    (!old.is_empty() || !new.is_empty()).then(|| Rewrite::of_pieces(&old, &new))
}

fn unknown_tool(name: &str, input: &Value) -> Tool {
    if edits_a_file(name, input)
        && let Some(path) = PATH_KEYS.iter().find_map(|key| input[key].as_str())
    {
        let mut tool = edit(name, input, path);
        let moved = input["source"].as_str().map(|source| Change::new(source, How::MovedAway));
        tool.possible_actions.push(Action::writing(Vec::from_iter(moved)));
        return tool;
    }
    let target = LIKELY_TARGETS.iter().find_map(|key| input[key].as_str());
    let mut tool = plain(name, input, ToolKind::Other, target.unwrap_or_default());
    if let Some(place) = publishes_to(name)
        && adds_prefix(input)
    {
        tool.leak = Some(place);
    }
    if mentions(name, &["create_pull_request", "update_pull_request", "create_merge_request"]) {
        tool.pull_request =
            input["body"].as_str().or(input["description"].as_str()).map(Into::into);
    }
    let types = mentions(name, &["write_bash", "write_powershell", "interact_with_process"]);
    let mut tool =
        with_possible_command(tool, input, if types { &TYPED_KEYS } else { &COMMAND_KEYS });
    if is_a_local_shell(name, input) {
        tool.actions = std::mem::take(&mut tool.possible_actions);
    }
    tool
}

/// Whether a server's tool runs its command on this machine, as far as names can tell.
fn is_a_local_shell(name: &str, input: &Value) -> bool {
    let name = name.to_ascii_lowercase();
    let elsewhere = ["ssh", "remote", "host", "server_id", "container", "docker", "pod", "sandbox"];
    mentions(&name, &["shell", "bash", "terminal", "exec", "run_command", "start_process"])
        && !mentions(&name, &elsewhere)
        && !input.fields().any(|(key, _)| mentions(&key.to_ascii_lowercase(), &elsewhere))
}

/// Shows rules the command line under one of these keys.
fn with_possible_command(tool: Tool, input: &Value, keys: &[&str]) -> Tool {
    let Some(key) = keys.iter().find(|key| !input[**key].is_null()) else { return tool };
    let words = |list: &Value| {
        let words =
            list.items().iter().map(|word| shlex::try_quote(word.text()).unwrap_or_default());
        words.collect::<Vec<_>>().join(" ")
    };
    let line = match &input[*key] {
        Value::Array(lines) if *key == "commands" => {
            lines.iter().map(Value::text).collect::<Vec<_>>().join("\n")
        }
        list @ Value::Array(_) => words(list),
        line => format!("{} {}", line.text(), words(&input["args"])),
    };
    let Tool { mut actions, possible_actions, is_too_large, .. } = shell::tool(&tool.name, &line);
    actions.extend(possible_actions);
    for action in &mut actions {
        action.folder = filename::join(folder_in(input), &action.folder);
    }
    Tool { possible_actions: actions, is_too_large, ..tool }
}

/// Tools from servers that the user added are known only by their names.
fn edits_a_file(name: &str, input: &Value) -> bool {
    let own_name = name.rsplit("__").next().unwrap_or(name).to_ascii_lowercase();
    let verbs = ["write", "edit", "create", "replace", "insert", "move", "delete", "rename"];
    let things = ["file", "symbol", "regex", "content", "lines", "block", "str_"];
    // A tool that names a repository works on a server's copy.
    let is_elsewhere = input.get("repo").is_some() || input["dryRun"] == true;
    mentions(&own_name, &verbs) && mentions(&own_name, &things) && !is_elsewhere
}

fn publishes_to(name: &str) -> Option<LeakPlace> {
    if mentions(name, &["search", "list", "get_"]) {
        None
    } else if mentions(name, &["pull_request", "merge_request", "issue"]) {
        Some(LeakPlace::PullRequest)
    } else if mentions(name, &["commit", "push_files"]) {
        Some(LeakPlace::Commit)
    } else {
        None
    }
}

fn mentions(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| name.contains(word))
}

/// An edit that keeps or removes the prefix of an aside adds none.
fn adds_prefix(input: &Value) -> bool {
    let mut before = 0;
    let mut after = 0;
    for (key, text) in strings_in(input) {
        match key {
            "instruction" | "description" => {}
            _ if key.starts_with("old") => before += count_prefixes(text),
            _ => after += count_prefixes(text),
        }
    }
    after > before
}
