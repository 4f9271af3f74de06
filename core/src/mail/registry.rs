//! The registered names (§11).

pub const VERSION: &str = "1.0.0-draft.2";

pub const KINDS: &[&str] = &["message", "question", "answer", "handoff", "notice"];
pub const FIELDS: &[&str] = &[
    "id",
    "thread",
    "replyTo",
    "from",
    "session",
    "to",
    "kind",
    "body",
    "refs",
    "data",
    "urgent",
    "blocking",
    "choices",
    "choice",
    "wake",
    "createdAt",
    "idempotencyKey",
];
pub const REF_TYPES: &[&str] = &["task", "run", "file", "commit", "message", "doc"];

pub const CLOSED: &str = "x-closed";
pub const BREAKER: &str = "x-breaker";

pub const ENVELOPE_URI: &str = "https://dispatch.foo/a2a/ext/envelope/v1";
pub const GATE_URI: &str = "https://dispatch.foo/a2a/ext/gate/v1";
pub const WORK_URI: &str = "https://dispatch.foo/a2a/ext/work/v1";

pub struct GateType {
    pub name: &'static str,
    /// `system` or `session`.
    pub raised_by: &'static str,
    pub choices: &'static [&'static str],
}

/// In the registry's order.
pub const GATE_TYPES: &[GateType] = &[
    GateType { name: "wake", raised_by: "system", choices: &["approve", "deny"] },
    GateType { name: "tool-approval", raised_by: "system", choices: &["approve", "approve-session", "deny"] },
    GateType { name: "scope", raised_by: "session", choices: &["grant", "deny"] },
    GateType { name: "agent-registration", raised_by: "system", choices: &["approve", "deny"] },
    GateType { name: "overseer-action", raised_by: "system", choices: &["confirm", "cancel"] },
    GateType { name: "memory", raised_by: "system", choices: &["approve", "reject"] },
    GateType { name: "task-proposal", raised_by: "system", choices: &["approve", "decline"] },
    GateType { name: "doc", raised_by: "system", choices: &["approve", "reject"] },
];

pub fn gate_type(name: &str) -> Option<&'static GateType> {
    GATE_TYPES.iter().find(|known| known.name == name)
}

/// What this engine implements, under the registries' own names.
#[cfg(feature = "schema")]
pub fn as_json() -> serde_json::Value {
    use serde_json::{Value, json};

    use crate::Code::{Conflict, Forbidden, Invalid, Limited, NotFound};

    let entries =
        |values: &[&str]| Value::from_iter(values.iter().map(|value| json!({ "value": value, "status": "permanent" })));
    let gate = |gate: &GateType| json!({ "value": gate.name, "status": "permanent", "raisedBy": gate.raised_by, "choices": gate.choices });
    json!({
        "address-schemes": entries(super::address::SCHEMES),
        "address-characters": [{ "value": "@", "status": "reserved" }],
        "envelope-fields": entries(FIELDS),
        "kinds": entries(KINDS),
        "ref-types": entries(REF_TYPES),
        "gate-types": Value::from_iter(GATE_TYPES.iter().map(gate)),
        "system-markers": entries(&[CLOSED, BREAKER]),
        "delivery-states": entries(&["held", "sending", "pushed", "notified", "read", "answered"]),
        "error-codes": entries(&[Invalid, Forbidden, NotFound, Conflict, Limited].map(crate::Code::name)),
        "extension-uris": entries(&[ENVELOPE_URI, GATE_URI, WORK_URI]),
    })
}
