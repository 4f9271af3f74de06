//! What a client may put in a message's metadata (§8.3, §8.4, §8.6).

use serde_json::{Value, json};

use crate::base::json::Lookup;
use crate::base::refusal::{Code, Result};
use crate::mail::input::{self, invalid, list, optional};
use crate::mail::registry::{ENVELOPE_URI, KINDS, WORK_URI};
use crate::mail::terms::{self, KIB};

fn line(value: &Value, field: &str, most_bytes: usize) -> Result<String> {
    Some(input::line(value, field, most_bytes)?)
        .filter(|line| !terms::is_blank(line))
        .ok_or_else(|| invalid(field, "must not be blank"))
}

fn lines(value: &Value, field: &str, most: usize, most_bytes: usize) -> Result<Vec<String>> {
    Ok(optional(value, |value| list(value, field, most, |item, field| line(item, field, most_bytes)))?
        .unwrap_or_default())
}

/// Whether there is anything to check.
fn is_present(uri: &str, raw: &Value, field: &str) -> Result<bool> {
    match raw {
        _ if terms::size(&json!({ uri: raw })) > 64 * KIB => Err(invalid("message.metadata", "is over 64 KiB")),
        Value::Null => Ok(false),
        Value::Object(_) => Ok(true),
        _ => Err(invalid(field, "must be an object")),
    }
}

pub fn check_envelope(raw: &Value) -> Result<()> {
    if !is_present(ENVELOPE_URI, raw, "envelope")? {
        return Ok(());
    }
    let forbidden = |field, what: &str| Err(Code::Forbidden.on(field, format!("a client may not send {what}")));
    if raw.at("/urgent") == true {
        return forbidden("urgent", "urgent mail");
    }
    if raw.at("/wake") == "request" {
        return forbidden("wake", "a request to wake");
    }
    lines(raw.at("/to"), "to", 50, 512)?;
    optional(raw.at("/kind"), |kind| match kind.as_str().unwrap_or_default() {
        kind if kind.starts_with("x-") => forbidden("kind", "a private kind"),
        kind if KINDS.contains(&kind) => Ok(()),
        _ => Err(invalid("kind", &format!("must be one of {}", KINDS.join(", ")))),
    })?;
    optional(raw.at("/replyTo"), |id| line(id, "replyTo", 512))?;
    input::flag(raw, "blocking")?;
    lines(raw.at("/choices"), "choices", 20, 200)?;
    optional(raw.at("/choice"), |choice| line(choice, "choice", 200))?;
    let reference = |value: &Value, field: &str| match value.as_object() {
        None => Err(invalid(field, "must be an object")),
        Some(_) if value.at("/type") != "task" && value.at("/type") != "message" => {
            Err(invalid(format_args!("{field}.type"), "must be task or message"))
        }
        Some(members) if members.contains_key("at") => Err(invalid(format_args!("{field}.at"), "is not for clients")),
        Some(_) => line(value.at("/id"), &format!("{field}.id"), 512),
    };
    optional(raw.at("/refs"), |refs| list(refs, "refs", 50, reference)).map(drop)
}

pub fn check_work(raw: &Value) -> Result<()> {
    if !is_present(WORK_URI, raw, "work")? {
        return Ok(());
    }
    match raw.at("/skill").as_str() {
        Some("handoff") => {}
        Some("status") => return optional(raw.at("/task"), |task| line(task, "work.task", 512)).map(drop),
        _ => return Err(invalid("work.skill", "must be handoff or status")),
    }
    line(raw.at("/title"), "work.title", 200)?;
    lines(raw.at("/acceptance"), "work.acceptance", 20, 500)?;
    let leaves = |path: &String| {
        let has_drive = matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
        has_drive || path.starts_with('/') || path.contains('\\') || path.split('/').any(|part| part == "..")
    };
    if let Some(index) = lines(raw.at("/writes"), "work.writes", 50, 512)?.iter().position(leaves) {
        return Err(invalid(format_args!("work.writes[{index}]"), "must be a path inside the repository"));
    }
    let priority = raw.at("/priority");
    if !priority.is_null() && !["urgent", "high", "medium", "low", "none"].iter().any(|known| priority == known) {
        return Err(invalid("work.priority", "must be urgent, high, medium, low or none"));
    }
    lines(raw.at("/labels"), "work.labels", 10, 50).map(drop)
}
