//! Printing a reply.

use serde_json::{Value, json};

use crate::model::reply::Reply;

/// Prints a reply, with new arguments for the call at this JSON pointer. Those keep their nulls.
pub fn with_new_arguments(mut object: Value, place: &str, reply: &Reply) -> String {
    drop_nulls(&mut object);
    if let Some(arguments) = &reply.new_arguments {
        let keys = place.split('/').skip(1);
        *keys.fold(&mut object, |inner, key| &mut inner[key]) = arguments.clone();
    }
    object.to_string()
}

/// Prints an object, leaving out whatever is null, since several hosts reject that.
pub fn without_nulls(mut object: Value) -> String {
    drop_nulls(&mut object);
    object.to_string()
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => {
            items.retain(|item| !item.is_null());
            items.iter_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

/// The shape that our own shims read, in OpenCode, Hermes, OpenClaw and pi. Beside `ask` or
/// `arguments`, `deny` is for a shim that turns out unable to do that.
pub fn for_shim(reply: &Reply) -> String {
    without_nulls(json!({
        "system": reply.system,
        "note": reply.context(),
        "notice": reply.notice,
        "answer": reply.answer,
        "deny": reply.refusal(),
        "ask": reply.question(),
        "arguments": reply.new_arguments.as_ref().map(Value::to_string),
        "send_back": reply.send_back,
        "halt": reply.halt,
    }))
}

/// For a host that draws an answer as Markdown, which would join a table's lines and read its
/// marks.
pub fn as_markdown(answer: &str) -> String {
    if !answer.contains('\n') {
        return answer.into();
    }
    let longest_run = answer.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("\n{fence}\n{answer}\n{fence}")
}
