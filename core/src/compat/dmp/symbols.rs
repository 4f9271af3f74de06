//! The names, such as `$s1` and `$gate2`, that a vector uses for ids that it cannot know.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::base::json::Lookup;

pub type Bindings = BTreeMap<String, String>;

pub fn is_creating(step: &Value) -> bool {
    ["send", "reply", "close", "a2a.inbound"].iter().any(|op| step.at("/op") == op)
}

/// What follows each `$`, as a name and the rest.
fn split(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split('$')
        .skip(1)
        .map(|part| part.split_at(part.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(part.len())))
}

/// The names in a value, keys included.
pub fn mentioned(value: &Value) -> Vec<String> {
    split(&value.to_string()).map(|(name, _)| name.into()).collect()
}

/// An unbound name stays as it is.
pub fn replace(value: &Value, bindings: &Bindings, keys_too: bool) -> Value {
    let text = |text: &str| {
        let start = text.split('$').next().unwrap_or_default().to_owned();
        split(text).fold(start, |done, (name, rest)| {
            done + &bindings.get(name).cloned().unwrap_or_else(|| format!("${name}")) + rest
        })
    };
    match value {
        Value::String(string) => text(string).into(),
        Value::Array(items) => items.iter().map(|item| replace(item, bindings, keys_too)).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(key, item)| (if keys_too { text(key) } else { key.clone() }, replace(item, bindings, keys_too)))
            .collect(),
        other => other.clone(),
    }
}

/// The ids of a vector's seeded `messages` or `deliveries`.
pub fn seeded<'v>(vector: &'v Value, rows: &str) -> Vec<&'v str> {
    vector.list_at(&format!("/given/store/{rows}")).iter().filter_map(|row| row.at("/id").as_str()).collect()
}

/// `outcomes` are those of the steps so far, and `messages` all that are stored.
pub fn bind(vector: &Value, outcomes: &[Value], messages: &[Value], system: &str) -> Bindings {
    let steps = (1..)
        .zip(vector.list_at("/when").iter().zip(outcomes))
        .filter(|(_, (step, outcome))| is_creating(step) && outcome.at("/ok") == true);
    let created = steps.filter_map(|(number, (_, outcome))| {
        Some((format!("s{number}"), outcome.at("/result/message").as_str()?.to_owned()))
    });
    let created: Bindings = created.collect();
    let seeded = seeded(vector, "messages");
    let mut bindings = created.clone();
    for (name, kind) in [("gate", "question"), ("notice", "notice")] {
        let from_system =
            messages.iter().filter(|message| message.at("/from") == system && message.at("/kind") == kind);
        let ids = from_system
            .filter_map(|message| message.at("/id").as_str())
            .filter(|id| !seeded.contains(id) && !created.values().any(|made| made == id));
        bindings.extend((1..).zip(ids).map(|(number, id)| (format!("{name}{number}"), id.into())));
    }
    bindings
}
