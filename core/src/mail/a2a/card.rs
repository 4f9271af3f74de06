//! This host's agent card (§8.1). It names nobody, and counts nothing.

use serde_json::{Value, json};

use super::wire::EXTENSIONS;

pub fn card(interface: &str, wait_seconds: u64) -> Value {
    let ask = format!(
        "Ask the project's owner a question. A blocking call returns after at most {wait_seconds} seconds; the task stays open."
    );
    let skills = [
        ("ask", "Ask", &*ask),
        ("handoff", "Hand off work", "Propose work with the work extension. A person approves or declines it."),
        ("status", "Status", "List your own handoffs, with the work extension."),
    ];
    let abouts = [
        "Recipients, kinds, choices and references.",
        "Which approval a task is waiting for.",
        "Handoffs and their state.",
    ];
    let extensions = EXTENSIONS
        .iter()
        .zip(abouts)
        .map(|(uri, about)| json!({ "uri": uri, "description": about, "required": false }));
    json!({
        "name": "onrecord",
        "description": "A project's mailbox. People answer its questions and approve its work.",
        "version": env!("CARGO_PKG_VERSION"),
        "supportedInterfaces": [{ "url": interface, "protocolBinding": "HTTP+JSON", "protocolVersion": "1.0" }],
        "capabilities": { "streaming": true, "pushNotifications": false, "extendedAgentCard": false, "extensions": Value::from_iter(extensions) },
        "securitySchemes": { "bearer": { "httpAuthSecurityScheme": { "scheme": "Bearer" } } },
        "securityRequirements": [{ "schemes": { "bearer": { "list": [] } } }],
        "defaultInputModes": ["text/plain", "text/markdown", "application/json"],
        "defaultOutputModes": ["text/markdown", "text/plain", "application/json"],
        "skills": skills.map(|(id, name, about)| json!({ "id": id, "name": name, "description": about, "tags": [id] })),
    })
}
