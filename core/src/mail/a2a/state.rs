//! The state that a client is shown for its task (§8.7).

use serde::{Deserialize, Serialize};

use crate::api::mail::{DeliveryState, Message, Profile};

/// All that decides a task's state.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Facts {
    pub(super) skill: Option<String>,
    pub(super) root: Option<Message>,
    pub(super) canceled_at: Option<String>,
    pub(super) declined_at: Option<String>,
    pub(super) answer: Option<Message>,
    pub(super) open_questions: Vec<Message>,
    pub(super) open_gates: Vec<OpenGate>,
    pub(super) task: Option<WorkItem>,
    /// `client` or `other`.
    pub(super) dropped: Option<String>,
    pub(super) recipient_task_dropped: bool,
    pub(super) root_deliveries: Vec<DeliveryState>,
    pub(super) scope: Vec<Message>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum WorkItem {
    Present {
        status: String,
        #[serde(default)]
        approved: bool,
    },
    Deleted(Deleted),
}

#[derive(Deserialize)]
pub(super) enum Deleted {
    #[serde(rename = "deleted")]
    Deleted,
}

/// All of a gate that may leave the host.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct OpenGate {
    id: String,
    #[serde(rename = "type")]
    pub kind: String,
    opened_at: String,
    #[serde(skip_deserializing, default = "owner")]
    waiting_on: &'static str,
}

impl From<&Message> for OpenGate {
    fn from(gate: &Message) -> Self {
        let id = gate.id.clone();
        let kind = gate.gate_data().unwrap_or_default().into();
        Self { id, kind, opened_at: gate.created_at.clone(), waiting_on: owner() }
    }
}

fn owner() -> &'static str {
    "owner"
}

#[derive(Serialize)]
pub struct TaskState {
    pub(super) state: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) stage: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) gates: Option<Vec<OpenGate>>,
}

impl Facts {
    /// A gate, and anything that replies to one, stays inside the host.
    fn may_ask(&self, question: &Message) -> bool {
        let mut known = self.scope.iter().chain(&self.root).chain(&self.open_questions);
        let follows_gate =
            known.any(|other| Some(&other.id) == question.reply_to.as_ref() && other.gate_data().is_some());
        question.gate_data().is_none()
            && !follows_gate
            && !self.open_gates.iter().any(|gate| Some(&gate.id) == question.reply_to.as_ref())
    }

    /// The first row that fits wins.
    pub fn project(&self, profile: Profile) -> TaskState {
        let is_handoff = self.skill.as_deref() == Some("handoff");
        let answer = self.answer.as_ref();
        let is_declined = answer.is_some_and(|answer| answer.choice.as_deref() == Some("decline"))
            || self.dropped.as_deref() == Some("other");
        let (status, approved) = match &self.task {
            Some(WorkItem::Present { status, approved }) => (Some(status.as_str()), *approved),
            _ => (None, false),
        };
        let is_all_held =
            !self.root_deliveries.is_empty() && self.root_deliveries.iter().all(|state| *state == DeliveryState::Held);
        let state = match status {
            _ if self.canceled_at.is_some() => "CANCELED",
            _ if self.declined_at.is_some() || (is_handoff && is_declined) => "REJECTED",
            _ if !is_handoff
                && (self.recipient_task_dropped || answer.is_some_and(|answer| answer.is_close(profile))) =>
            {
                "FAILED"
            }
            _ if is_handoff && matches!(self.task, Some(WorkItem::Deleted(_))) => "FAILED",
            _ if !is_handoff && answer.is_some() => "COMPLETED",
            Some("landed") => "COMPLETED",
            _ if self.open_questions.iter().any(|question| self.may_ask(question)) => "INPUT_REQUIRED",
            _ if !self.open_gates.is_empty() => "AUTH_REQUIRED",
            Some("draft" | "ready") if approved => "SUBMITTED",
            None | Some("draft" | "ready" | "dropped") if !is_handoff && is_all_held => "SUBMITTED",
            _ => "WORKING",
        };
        let stage =
            status.filter(|status| state == "WORKING" && ["review", "landing"].contains(status)).map(Into::into);
        TaskState { state, stage, gates: (state == "AUTH_REQUIRED").then(|| self.open_gates.clone()) }
    }
}
