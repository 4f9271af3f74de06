//! `new`: a definition to start from.

use crate::dialogue::rules::definition::Draft;
use std::fmt::Write;

use serde_json::{Value, json};

use super::panel;
use crate::api::{NewRequest, Template};
use crate::base::json::{self, Lookup};
use crate::base::refusal::{Code, Doing, Result};
use crate::dialogue::history::anchor;
use crate::dialogue::history::record::Record;
use crate::world::{FaultKind, World, WriteMode};

const HEADER: &str = "# Start it with: onrecord init --definition FILE --name NAME\n# subject lists what to review, as paths from the repository's root.\n";
const LIMITS: &str = "\n# [limits]\n# max_tokens = 2_000_000\n# max_cost_usd = 5.0\n# max_seconds = 1800\n";

pub fn new(world: &dyn World, request: &NewRequest) -> Result<Template> {
    let parent = request.continues.as_ref().map(|label| Record::find(world, label)).transpose()?;
    let preset = panel::preset(request.preset.as_deref().unwrap_or("design"))?;
    let mut definition = match parent.as_ref().filter(|_| request.with.is_empty() && request.preset.is_none()) {
        Some(parent) => same_panel(parent)?,
        None => {
            let default = ["claude,codex".to_owned()];
            let members = panel::members(if request.with.is_empty() { &default } else { &request.with }, &[])?;
            let actors = panel::actors(&members, &preset, None);
            let schedule = panel::schedule(&members, &preset, None, None)?;
            json!({ "question": preset.question, "subject": [], "allow_absences": true, "actors": actors, "schedule": schedule })
        }
    };
    if let Some(parent) = &parent {
        json::extend(&mut definition, json!({ "continues": anchor::to_last_turn(parent)? }));
    }
    let wants_json = request.output.as_ref().is_some_and(|path| path.to_lowercase().ends_with(".json"));
    let limits = if definition.at("/limits").is_null() { LIMITS } else { "" };
    let text = if wants_json { json::pretty(&definition) } else { format!("{HEADER}{}{limits}", toml(&definition)) };
    if let Some(path) = &request.output {
        match world.write(&world.absolute(path), text.as_bytes(), WriteMode::Create) {
            Err(fault) if fault.kind == FaultKind::Exists => {
                return Err(Code::AlreadyExists.refuse(format!("{path} already exists")));
            }
            outcome => outcome.doing(format_args!("write {path}"))?,
        }
    }
    Ok(Template { output: request.output.clone(), text })
}

/// The parent's definition, less what belongs to that one run.
fn same_panel(parent: &Record<'_>) -> Result<Value> {
    let stored = json::parse(&String::from_utf8_lossy(&parent.file("definition.json")?), json::Strictness::Stored);
    let mut node = stored.map_err(|error| Code::InvalidDefinition.refuse(error.to_string()))?;
    Draft::without_parts(&mut node);
    for key in [
        "protocol_id",
        "onrecord",
        "subject",
        "seed",
        "carried",
        "tracking",
        "standing_rulings",
        "asked_by",
        "review_rules",
        "continuation",
        "continues",
        "final_round_id",
    ] {
        node.take(key);
    }
    if let Some(subject) = parent.ledger.definition.subject.as_ref().filter(|subject| subject.base_commit.is_none()) {
        node.set("subject", &subject.files.iter().map(|file| &file.path).collect::<Vec<_>>());
    }
    Ok(node.to_value())
}

/// Plain keys first, then each table and each list of tables.
fn toml(document: &Value) -> String {
    let is_table = |value: &Value| value.is_object() || value.at("/0").is_object();
    let pairs = |table: &Value, keep: &dyn Fn(&Value) -> bool| {
        members(table).filter(|(_, value)| keep(value)).map(|pair| assignment(pair) + "\n").collect::<String>()
    };
    let mut text = pairs(document, &|value| !is_table(value));
    for (key, value) in members(document).filter(|(_, value)| is_table(value)) {
        let (header, tables) = value
            .as_array()
            .map_or((format!("[{key}]"), std::slice::from_ref(value)), |list| (format!("[[{key}]]"), list));
        for table in tables {
            let _ = write!(text, "\n{header}\n{}", pairs(table, &|_| true));
        }
    }
    text
}

/// TOML has no null, and a definition treats one as a missing key.
fn members(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
}

fn assignment((key, value): (&String, &Value)) -> String {
    let is_bare = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    format!("{} = {}", if is_bare { key.clone() } else { inline(&json!(key)) }, inline(value))
}

fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Object(_) => format!("{{ {} }}", members(value).map(assignment).collect::<Vec<_>>().join(", ")),
        // JSON's escapes are TOML's too, but TOML also forbids a raw DEL.
        scalar => scalar.to_string().replace('\x7f', "\\u007f"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_template_reads_back_as_it_was_written() {
        crate::base::testing::seeded(&(any::<String>(), "[\\x00-\\x7f]{0,8}"), |(text, key)| {
            let document = json!({ "a": text, "b": [{ "settings": { key.clone(): [key, 1.5] } }], "c": { "d": [] } });
            assert_eq!(json::parse_toml(&toml(&document)).unwrap().to_value(), document);
        });
    }
}
