//! The tools of DMP's Appendix B, each as one operation of the engine.

use std::sync::{Mutex, PoisonError};
use std::thread::JoinHandle;

use onrecord::api::mail::{RecoverRequest, Sent, WaitRequest};
use onrecord::{Code, Onrecord, Refusal};
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Map, Value, json};

/// In seconds. Codex ends a tool call after 300.
const LONGEST_WAIT: u64 = 240;

struct Definition {
    name: &'static str,
    operation: &'static str,
    description: &'static str,
    /// Those that it needs, then those that it takes.
    arguments: [&'static str; 2],
}

const TOOLS: [Definition; 8] = [
    Definition {
        name: "msg_send",
        operation: "mail.send",
        description: "Send mail. With blocking, this waits for the answer; if that is null, the question is still open, and its answer will come to your inbox.",
        arguments: ["to body", "kind choices blocking replyTo refs data urgent wake idempotencyKey"],
    },
    Definition {
        name: "msg_reply",
        operation: "mail.reply",
        description: "Reply to a message's sender. A reply to a question or a handoff is its one answer.",
        arguments: ["messageId", "body choice refs data idempotencyKey"],
    },
    Definition {
        name: "inbox_read",
        operation: "mail.inbox",
        description: "Read your unread mail, newest first, and mark it read.",
        arguments: ["", "states limit cursor markRead"],
    },
    Definition {
        name: "thread_read",
        operation: "mail.thread",
        description: "Read a whole thread, oldest first.",
        arguments: ["threadId", "limit cursor"],
    },
    Definition {
        name: "channel_join",
        operation: "mail.join",
        description: "Join a channel, which the first join creates.",
        arguments: ["channel", ""],
    },
    Definition {
        name: "channel_leave",
        operation: "mail.leave",
        description: "Leave a channel.",
        arguments: ["channel", ""],
    },
    Definition {
        name: "channel_list",
        operation: "mail.channels",
        description: "List the channels and their members.",
        arguments: ["", ""],
    },
    Definition {
        name: "guard_status",
        operation: "guard.status",
        description: "List what you may send now on the channels that are bound to a protocol. To send one, use msg_send to channel:NAME with the data {\"message\", \"payload\"}, and \"enactment\" if it has a state.",
        arguments: ["", ""],
    },
];

/// An argument's field in the request, and its schema.
fn argument(name: &str) -> (&str, Value) {
    let typed = |kind: &str, description: &str| json!({ "type": kind, "description": description });
    let list = |items: Value, description: &str| json!({ "type": "array", "items": items, "description": description });
    let (text, one_of) = (json!({ "type": "string" }), |words: &[&str]| json!({ "type": "string", "enum": words }));
    match name {
        "to" => (name, list(text, "Addresses: human:NAME, agent:NAME, task:ID or channel:NAME.")),
        "body" => (name, typed("string", "Markdown, up to 64 KiB.")),
        "kind" => (name, one_of(&["message", "question", "handoff", "notice"])),
        "choices" => (name, list(text, "What the answer to a question may choose from.")),
        "choice" => (name, typed("string", "One of the question's choices. A handoff's are accept and decline.")),
        "blocking" => (name, typed("boolean", "Wait for the answer to this question or handoff.")),
        "urgent" => (name, typed("boolean", "Push it even through a channel. Each agent has a quota.")),
        "wake" => (
            name,
            json!({ "type": "string", "enum": ["none", "request"], "description": "Ask to start a work item. A person may have to allow it." }),
        ),
        "refs" => {
            let properties =
                json!({ "type": one_of(&["task", "run", "file", "commit", "message", "doc"]), "id": text, "at": text });
            (
                name,
                list(
                    json!({ "type": "object", "properties": properties, "required": ["type", "id"] }),
                    "What it points to.",
                ),
            )
        }
        "data" => (name, typed("object", "Any JSON. If it has a type, that must start with x-.")),
        "states" => (
            name,
            list(one_of(&["held", "pushed", "notified", "read", "answered"]), "By default, those that are unread."),
        ),
        "limit" => (name, typed("integer", "The most messages.")),
        "cursor" => (name, typed("integer", "From the page before.")),
        "replyTo" => ("reply_to", typed("string", "The id of the message whose thread this joins.")),
        "messageId" => ("message", typed("string", "The message's id.")),
        "threadId" => ("message", typed("string", "The id of the thread, or of any of its messages.")),
        "markRead" => ("mark_read", typed("boolean", "True by default.")),
        "idempotencyKey" => ("idempotency_key", typed("string", "A repeat with this key sends nothing new.")),
        _ => (name, text),
    }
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

impl Definition {
    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.arguments.into_iter().flat_map(str::split_whitespace)
    }
}

pub fn list(owner: &str) -> Vec<Tool> {
    let describe = |tool: &Definition| {
        let properties = Value::from_iter(tool.names().map(|name| (name, argument(name).1)));
        let required = Value::from_iter(tool.arguments[0].split_whitespace());
        let schema = [
            ("type", "object".into()),
            ("properties", properties),
            ("required", required),
            ("additionalProperties", false.into()),
        ];
        let hints = ToolAnnotations::new()
            .read_only(["thread_read", "channel_list", "guard_status"].contains(&tool.name))
            .destructive(false)
            .open_world(false);
        let description = if tool.name == "msg_send" {
            format!("{} The person you work for is {owner}.", tool.description)
        } else {
            tool.description.into()
        };
        Tool::new(tool.name, description, Map::from_iter(schema.map(|(key, value)| (key.into(), value))))
            .with_annotations(hints)
    };
    TOOLS.iter().map(describe).collect()
}

pub struct Tools {
    pub onrecord: Onrecord,
    pub agent: String,
    pub owner: String,
    pub store: Option<String>,
    pub wait: Option<u64>,
    /// The turns that this agent's mail has woken. They run beside its work.
    pub turns: Mutex<Vec<JoinHandle<()>>>,
}

impl Tools {
    /// Only listed arguments reach the request, so the agent can name no other principal or store.
    pub fn call(
        &self,
        name: &str,
        arguments: Map<String, Value>,
        is_cancelled: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Result<Value, Refusal> {
        let tool = TOOLS
            .iter()
            .find(|tool| tool.name == name)
            .ok_or_else(|| Code::BadRequest.refuse(format!("there is no tool {name:?}")))?;
        let mut request =
            Map::from_iter([("store".into(), json!(self.store)), ("principal".into(), json!(self.agent))]);
        request.extend(match name {
            "inbox_read" => Some(("mark_read".into(), true.into())),
            "msg_send" => Some(("defer".into(), true.into())),
            _ => None,
        });
        for (key, value) in arguments.into_iter().filter(|(_, value)| !value.is_null()) {
            if !tool.names().any(|known| known == key) {
                return Err(Code::BadRequest.refuse(format!(
                    "{name} has no argument {key:?}; it has {}",
                    Vec::from_iter(tool.names()).join(", ")
                )));
            }
            let (field, schema) = argument(&key);
            request.insert(field.into(), as_declared(value, &schema));
        }
        let unreadable = |error: serde_json::Error| Code::Internal.refuse(error.to_string());
        let mut answer: Value =
            serde_json::from_str(&self.onrecord.call_json(tool.operation, &json!(request).to_string())?)
                .map_err(unreadable)?;
        if name == "msg_send" {
            let awaited = self.follow(&serde_json::from_value(answer.clone()).map_err(unreadable)?, is_cancelled)?;
            answer
                .as_object_mut()
                .into_iter()
                .for_each(|members| members.extend(awaited.clone().map(|awaited| ("answer".into(), awaited))));
        }
        Ok(answer)
    }

    /// Starts the turns that a send has woken, and waits for a blocking one's answer.
    fn follow(
        &self,
        sent: &Sent,
        is_cancelled: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Result<Option<Value>, Refusal> {
        if !sent.woken.is_empty() {
            let (onrecord, request) = (
                self.onrecord.clone(),
                RecoverRequest::default()
                    .store(self.store.clone())
                    .items(Vec::from_iter(sent.woken.iter().map(|woken| woken.item.clone()))),
            );
            // A turn that fails is reported to its sender by mail.
            let turn = std::thread::spawn(move || drop(onrecord.call(&request)));
            self.turns.lock().unwrap_or_else(PoisonError::into_inner).push(turn);
        }
        let request =
            WaitRequest::default().store(self.store.clone()).principal(self.agent.clone()).message(&*sent.message.id);
        let request = request.timeout_seconds(self.wait.or(sent.wait_seconds.map(|usual| usual.min(LONGEST_WAIT))));
        let awaited =
            sent.message.blocking.then(|| self.onrecord.clone().stop_when(is_cancelled).call(&request)).transpose()?;
        Ok(awaited.map(|awaited| json!(awaited.answer)))
    }

    pub fn finish_turns(&self) {
        let turns = std::mem::take(&mut *self.turns.lock().unwrap_or_else(PoisonError::into_inner));
        turns.into_iter().for_each(|turn| drop(turn.join()));
    }
}
