//! A task in A2A's JSON. All that reaches a client is written here, from its scope and fixed sentences.

use serde_json::{Value, json};

use super::content::{self, without_nulls};
use super::results::{self, Artifact};
use super::state::WorkItem;
pub use super::tasks::Task;
use crate::api::mail::Message;
use crate::base::json::Lookup;
use crate::mail::registry::{CLOSED, ENVELOPE_URI, GATE_URI, WORK_URI};

pub const EXTENSIONS: [&str; 3] = [ENVELOPE_URI, GATE_URI, WORK_URI];

/// How a client has asked to be answered.
#[derive(Default)]
pub struct Form {
    pub extensions: Vec<&'static str>,
    pub is_plain: bool,
    pub history_length: Option<usize>,
    pub omits_artifacts: bool,
}

impl Form {
    fn has(&self, uri: &str) -> bool {
        self.extensions.contains(&uri)
    }

    fn media_type(&self) -> &'static str {
        if self.is_plain { "text/plain" } else { "text/markdown" }
    }

    /// Adds an extension's data to a message or an artifact, if it is active.
    fn annotate(&self, target: &mut Value, uri: &str, data: Value) {
        let Some(members) = target.as_object_mut().filter(|_| self.has(uri)) else { return };
        crate::base::json::extend(members.entry("metadata").or_insert(json!({})), json!({ uri: data }));
        if let Some(all) = members.entry("extensions").or_insert(json!([])).as_array_mut() {
            all.push(uri.into());
        }
    }

    fn result(&self, Artifact { kind, text, mut facts, is_truncated }: Artifact) -> Value {
        let text = if is_truncated { text + "\n\nThe rest is left out." } else { text };
        let parts = [json!({ "text": text, "mediaType": self.media_type() })];
        let mut artifact = json!({ "artifactId": kind, "name": kind, "parts": parts });
        if is_truncated {
            crate::base::json::extend(&mut artifact, json!({ "metadata": { "truncated": true } }));
        }
        crate::base::json::extend(&mut facts, json!({ "kind": kind }));
        self.annotate(&mut artifact, WORK_URI, facts);
        artifact
    }

    /// A message of the host's own.
    pub fn sentence(&self, id: &str, context: Option<&str>, text: &str) -> Value {
        let parts = [json!({ "text": text, "mediaType": self.media_type() })];
        without_nulls(json!({ "messageId": id, "contextId": context, "role": "ROLE_AGENT", "parts": parts }))
    }
}

fn gate_sentence(kind: &str) -> String {
    let wish = match kind {
        "task-proposal" => "this handoff",
        "tool-approval" => "a tool call",
        "scope" => "a change of scope",
        _ => "waking the task",
    };
    format!("Waiting for the project owner to approve {wish}.")
}

impl Task {
    fn message(&self, message: &Message, form: &Form) -> Value {
        let is_own = message.from == self.client;
        let mut written = json!({
            "messageId": self.client_ids.get(&message.id).unwrap_or(&message.id), "contextId": self.context, "taskId": self.id,
            "role": if is_own { "ROLE_USER" } else { "ROLE_AGENT" },
            "parts": content::parts(message, form.media_type(), form.has(ENVELOPE_URI), is_own),
        });
        form.annotate(&mut written, ENVELOPE_URI, content::envelope(message));
        written
    }

    /// Its root's answer, if that was sent to the client.
    fn answer(&self) -> Option<&Message> {
        self.facts.answer.as_ref().filter(|answer| self.facts.scope.contains(answer))
    }

    /// The state of a handoff's work, as `work/v1` has it.
    pub fn work_state(&self) -> Option<Value> {
        let ((item, title), Some(WorkItem::Present { status, .. })) = (self.work.as_ref()?, &self.facts.task) else {
            return None;
        };
        Some(without_nulls(json!({ "task": item, "title": title, "status": status, "stage": self.shown.stage })))
    }

    fn status_message(&self, form: &Form) -> Value {
        let facts = &self.facts;
        let is_handoff = self.work.is_some();
        let close =
            facts.answer.as_ref().filter(|answer| answer.detail("/type") == Some(CLOSED) && self.answer().is_none());
        let reason = close
            .filter(|_| facts.declined_at.is_some() || self.state() == "FAILED")
            .and_then(|close| close.detail("/reason"));
        let latest = facts.scope.iter().rfind(|message| message.from != self.client);
        let declined = self.answer().filter(|answer| is_handoff && answer.choice.as_deref() == Some("decline"));
        let (quoted, sentence) = match self.state() {
            "CANCELED" => (None, "Canceled by the client.".into()),
            "REJECTED" => (declined, reason.map_or("Declined.".into(), |reason| format!("Declined: {reason}"))),
            "FAILED" if is_handoff => (None, "The task was deleted.".into()),
            "FAILED" => (None, reason.unwrap_or("The work item that was asked has been dropped.").into()),
            "COMPLETED" if is_handoff => (None, "Landed.".into()),
            "COMPLETED" => (self.answer(), "Answered.".into()),
            "INPUT_REQUIRED" => (self.question(), String::new()),
            "AUTH_REQUIRED" => (None, gate_sentence(facts.open_gates.first().map_or("", |gate| &gate.kind))),
            "SUBMITTED" if is_handoff => (None, "Approved; waiting to be scheduled.".into()),
            "SUBMITTED" => (None, "Waiting in the recipient's mailbox.".into()),
            _ => (latest, "Working.".into()),
        };
        let mut message = quoted.map(|message| self.message(message, form)).unwrap_or_else(|| {
            let id = format!(
                "{}-{}",
                self.id,
                crate::base::digest::sha256(format!("{sentence}{}", self.changed_at)).split_at(8).0
            );
            let mut message = form.sentence(&id, Some(&self.context), &sentence);
            crate::base::json::extend(&mut message, json!({ "taskId": self.id }));
            message
        });
        if let Some(gates) = &self.shown.gates {
            form.annotate(&mut message, GATE_URI, json!({ "gates": gates }));
        }
        if let Some(state) = self.work_state() {
            form.annotate(&mut message, WORK_URI, state);
        }
        message
    }

    pub fn status(&self, form: &Form) -> Value {
        json!({ "state": format!("TASK_STATE_{}", self.state()), "message": self.status_message(form), "timestamp": self.changed_at })
    }

    pub fn artifacts(&self, form: &Form) -> Vec<Value> {
        let results = self.results.iter().flat_map(results::artifacts).map(|artifact| form.result(artifact));
        self.answer_artifact(form).into_iter().chain(results).filter(|_| self.state() == "COMPLETED").collect()
    }

    fn answer_artifact(&self, form: &Form) -> Option<Value> {
        let answer = self.answer().filter(|_| self.work.is_none())?;
        let parts = content::parts(answer, form.media_type(), form.has(WORK_URI), false);
        let mut artifact = json!({ "artifactId": "answer", "name": "answer", "parts": parts });
        form.annotate(
            &mut artifact,
            WORK_URI,
            without_nulls(json!({ "kind": "answer", "messageId": answer.id, "choice": answer.choice })),
        );
        Some(artifact)
    }

    pub fn whole(&self, form: &Form) -> Value {
        let scope = &self.facts.scope;
        let history = scope.iter().skip(scope.len().saturating_sub(form.history_length.unwrap_or(usize::MAX)));
        let history = Vec::from_iter(history.map(|message| self.message(message, form)));
        without_nulls(json!({
            "id": self.id, "contextId": self.context, "status": self.status(form),
            "artifacts": (!form.omits_artifacts).then(|| self.artifacts(form)).filter(|artifacts| !artifacts.is_empty()),
            "history": Some(history).filter(|history| !history.is_empty()),
            "metadata": self.work_state().filter(|_| form.has(WORK_URI)).map(|state| json!({ WORK_URI: state })),
        }))
    }

    /// It differs when a stream has something new to say.
    pub fn signature(&self, form: &Form) -> String {
        let status = self.status(form);
        crate::base::digest::sha256(
            json!([self.state(), status.at("/message/parts"), status.at("/message/metadata")]).to_string(),
        )
    }
}
