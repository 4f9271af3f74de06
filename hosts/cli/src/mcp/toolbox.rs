//! What every set of tools has: their schemas, and the reading of their arguments.

use std::sync::Arc;

use onrecord::{Code, Refusal};
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Map, Value, json};

pub type Arguments = Map<String, Value>;

/// Who is calling.
pub struct Client {
    /// Its own name for itself.
    pub name: String,
    pub has_given_up: Arc<dyn Fn() -> bool + Send + Sync>,
}

pub trait Toolbox: Send + Sync {
    fn instructions(&self) -> String;
    fn list(&self) -> Vec<Tool>;
    /// It is given only a listed tool, with listed arguments.
    fn call(&self, name: &str, arguments: Arguments, client: Client) -> Result<Value, Refusal>;
}

pub fn tool(name: &'static str, description: String, properties: Value, required: &str, only_reads: bool) -> Tool {
    let required = Value::from_iter(required.split_whitespace());
    let schema = [
        ("type", "object".into()),
        ("properties", properties),
        ("required", required),
        ("additionalProperties", false.into()),
    ];
    let hints = ToolAnnotations::new().read_only(only_reads).destructive(false).open_world(false);
    Tool::new(name, description, Map::from_iter(schema.map(|(key, value)| (key.into(), value)))).with_annotations(hints)
}

/// Refuses an argument that the tool does not list, so that an agent can name no other principal, store or seat.
pub fn checked(tools: &[Tool], name: &str, given: Arguments) -> Result<Arguments, Refusal> {
    let tool = tools.iter().find(|tool| tool.name == name);
    let tool = tool.ok_or_else(|| Code::BadRequest.refuse(format!("there is no tool {name:?}")))?;
    let listed = tool.input_schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    let read = |(key, value): (String, Value)| match listed.get(&key) {
        Some(schema) => Ok((key, as_declared(value, schema))),
        None => {
            let known = Vec::from_iter(listed.keys().map(String::as_str)).join(", ");
            Err(Code::BadRequest.refuse(format!("{name} has no argument {key:?}; it has {known}")))
        }
    };
    given.into_iter().filter(|(_, value)| !value.is_null()).map(read).collect()
}

/// Some clients send a list, an object, a flag or a number as a string of its JSON, or a list's one item alone.
fn as_declared(value: Value, schema: &Value) -> Value {
    let (Value::String(text), Some(declared)) = (&value, schema.get("type").and_then(Value::as_str)) else {
        return value;
    };
    match (declared, serde_json::from_str(text)) {
        ("array", Ok(parsed @ Value::Array(_)))
        | ("object", Ok(parsed @ Value::Object(_)))
        | ("boolean", Ok(parsed @ Value::Bool(_)))
        | ("integer", Ok(parsed @ Value::Number(_))) => parsed,
        ("array", _) if !text.starts_with('[') => json!([text]),
        _ => value,
    }
}
