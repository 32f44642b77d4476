//! Carries a script's `updatedInput` over to the arguments of the host's own tool.

use serde_json::Value;

use crate::hosts;
use crate::plugins::message::Origin;
use crate::plugins::run::Task;

/// `None` if some part of the change has no counterpart among them, as in a patch.
pub fn arguments(updated: &Value, task: &Task, origin: &Origin) -> Option<Value> {
    if origin.host == hosts::DEFAULT.name {
        return updated.is_object().then(|| updated.clone());
    }
    if task.parts > 1 {
        return None;
    }
    let given = &task.input["tool_input"];
    let original = origin.arguments();
    let mut arguments = original.clone();
    for (key, new) in updated.as_object()? {
        if *new == given[key] || key == "description" {
            continue;
        }
        // The script was given the whole path, which the host may have had as a relative one.
        let old = if key == "file_path" {
            task.tool?.target.as_str().into()
        } else {
            given.get(key)?.clone()
        };
        arguments[own_key(&original, key, &old)?] = new.clone();
    }
    Some(arguments)
}

/// The host's name for an argument is known by its value.
fn own_key<'a>(arguments: &'a Value, key: &str, value: &Value) -> Option<&'a str> {
    let fields = arguments.as_object()?.iter().filter(|(_, own)| *own == value);
    let keys: Vec<_> = fields.map(|(name, _)| name.as_str()).collect();
    match keys[..] {
        [only] => Some(only),
        _ => keys.into_iter().find(|own| *own == key),
    }
}
