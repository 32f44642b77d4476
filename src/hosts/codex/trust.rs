//! Codex runs a hook only once the user has trusted it. It records that in `config.toml`, as a
//! hash of the handler under the handler's place in `hooks.json`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::setup::ConfigFile;
use super::transcripts::version_of_latest_session;
use crate::edit::json;
use crate::edit::json::{Dialect, is_ours};
use crate::hosts::common::json::OrEmpty;
use crate::hosts::common::replies::without_nulls;
use crate::hosts::target::InstallTarget;
use crate::model::problem::{Code, Problem};
use crate::util::hash::sha256;
use crate::util::os;
use crate::util::version::is_older;

const HOW_TO_TRUST: &str = "start `codex` and choose \"Trust all and continue\" at \
    \"Hooks need review\", or review them in /hooks";
/// Events that the oldest versions ignore, and so never ask to trust, with a version that has each.
const NEWER_EVENTS: [(&str, &str); 2] = [("session_end", "0.145.0"), ("interrupt", "0.150.0")];

struct Handler {
    /// In snake case.
    event: String,
    /// The index of its group, and its own index in that.
    place: String,
    trust_hash: String,
}

pub fn problems(target: &InstallTarget, config: &ConfigFile) -> Vec<Problem> {
    let path = hooks_file(target);
    let hooks = json::read(&path, Dialect::Positional).unwrap_or_default();
    let version =
        target.host_version.clone().or_else(|| version_of_latest_session(&target.user_folder()));
    let mut untrusted = 0;
    let mut modified = 0;
    let mut disabled = 0;
    for Handler { event, place, trust_hash } in our_handlers(&hooks) {
        if version.as_deref().is_some_and(|version| ignores(version, &event)) {
            continue;
        }
        let key = format!("{}:{event}:{place}", path.display());
        if config.flag(&["hooks", "state", &key, "enabled"]) == Some(false) {
            disabled += 1;
        }
        match config.string(&["hooks", "state", &key, "trusted_hash"]) {
            None => untrusted += 1,
            Some(trusted) if trusted != trust_hash => modified += 1,
            Some(_) => {}
        }
    }

    let mut problems = Vec::new();
    if untrusted > 0 {
        let what = format!("{untrusted} of our hooks are not trusted yet, so Codex skips them");
        problems.push(Problem::new(Code::Untrusted, what, HOW_TO_TRUST));
    }
    if modified > 0 {
        let what = format!(
            "{modified} of our hooks have changed since they were trusted, so Codex skips them"
        );
        problems.push(Problem::new(Code::Modified, what, HOW_TO_TRUST));
    }
    if disabled > 0 {
        let what = format!("{disabled} of our hooks are switched off");
        problems.push(Problem::new(Code::Disabled, what, "switch them on in /hooks"));
    }
    problems
}

/// The path as Codex spells it: it resolves the links in `CODEX_HOME`, and no others.
fn hooks_file(target: &InstallTarget) -> PathBuf {
    let mut folder = target.folder(".codex");
    if target.project.is_none() && target.machine.var("CODEX_HOME").is_some() {
        folder = os::real_path(&folder);
    }
    folder.join("hooks.json")
}

fn ignores(version: &str, event: &str) -> bool {
    NEWER_EVENTS.iter().any(|(newer, since)| *newer == event && is_older(version, since))
}

fn our_handlers(file: &Value) -> Vec<Handler> {
    let mut handlers = Vec::new();
    for (event, groups) in file["hooks"].fields() {
        let event = snake_case(event);
        for (group_index, group) in groups.items().iter().enumerate() {
            for (index, handler) in group["hooks"].items().iter().enumerate() {
                if is_ours(handler) {
                    handlers.push(Handler {
                        event: event.clone(),
                        place: format!("{group_index}:{index}"),
                        trust_hash: trust_hash(&event, group, handler),
                    });
                }
            }
        }
    }
    handlers
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    snake
}

/// SHA-256 of the handler as Codex normalises it, with sorted keys.
fn trust_hash(event: &str, group: &Value, handler: &Value) -> String {
    let seconds = handler["timeout"].as_u64();
    let timeout = match event {
        "session_end" | "interrupt" => seconds.unwrap_or(1).min(3),
        _ => seconds.unwrap_or(600),
    };
    let command = match handler.get("commandWindows") {
        Some(command) if cfg!(windows) => command,
        _ => &handler["command"],
    };
    let matcher = match event {
        "user_prompt_submit" | "stop" | "interrupt" => None,
        _ => group.get("matcher"),
    };
    let context_limit = handler.get("additionalContextLimit").filter(|limit| **limit != 2500);
    let normalised = without_nulls(json!({
        "event_name": event,
        "hooks": [{
            "additionalContextLimit": context_limit,
            "async": handler["async"] == true,
            "command": command,
            "statusMessage": handler["statusMessage"],
            "timeout": timeout,
            "type": "command",
        }],
        "matcher": matcher,
    }));
    format!("sha256:{}", sha256(normalised.as_bytes()))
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
