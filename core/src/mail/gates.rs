//! Gates: questions that only a person may answer, and whose answer has an effect (§5).

use serde_json::{Value, json};

use super::address::{self};
use super::engine::Engine;
use super::recovery::Work;
use super::registry::{self, CLOSED};
use super::store::{Transaction, cells};
use super::terms;
use crate::api::mail::{AgentStatus, Hook, Item, ItemStatus, Message, Profile};
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Result};

impl Message {
    pub(crate) fn asks(&self) -> bool {
        self.kind == "question" || self.kind == "handoff"
    }

    /// A text in its `data`, by JSON pointer.
    pub(crate) fn detail(&self, pointer: &str) -> Option<&str> {
        self.data.as_ref()?.at(pointer).as_str()
    }

    /// The type of its gate data, whether or not that makes it a gate.
    pub(crate) fn gate_data(&self) -> Option<&str> {
        self.detail("/type").filter(|name| !name.starts_with("x-"))
    }

    /// Its type, if it is a gate. An agent cannot make one by inventing a type.
    pub(crate) fn gate(&self, profile: Profile) -> Option<&str> {
        self.gate_data()
            .filter(|name| self.asks() && (registry::gate_type(name).is_some() || profile.is_authority(&self.from)))
    }

    /// A marker counts only from the system.
    pub(crate) fn is_close(&self, profile: Profile) -> bool {
        self.from == profile.system() && self.detail("/type") == Some(CLOSED)
    }
}

/// The input for a gate that the engine itself raises.
pub fn raising(to: &str, body: &str, data: Value) -> Value {
    let choices = data.text_at("/type").and_then(registry::gate_type).map(|known| known.choices);
    json!({ "to": [to], "kind": "question", "blocking": true, "choices": choices, "body": body, "data": data })
}

impl Engine<'_> {
    /// Whether this process has a gate's effect. If not, it stays due for one that has.
    pub(super) fn can_apply(&self, transaction: &Transaction<'_>, gate: &Message, answer: &Message) -> Result<bool> {
        let item = |pointer| transaction.item(address::part(gate.detail(pointer).unwrap_or_default()));
        Ok(match gate.gate_data().and_then(registry::gate_type).map(|known| known.name) {
            None => false,
            Some(_) if self.host.offers("on_answered") => true,
            Some("agent-registration") => true,
            Some("task-proposal") => item("/task")?.is_some(),
            Some("wake") if self.host.offers("wake") || answer.choice.as_deref() != Some("approve") => true,
            Some("wake") => item("/target")?.is_some_and(|item| item.runtime.is_some()),
            Some(_) => false,
        })
    }

    /// Runs the effect, and then records it as applied. A failure leaves it due.
    pub(super) fn apply(&self, gate: &Message, answer: &Message) -> Result<()> {
        let reply = self.hook("on_answered", || Hook::OnAnswered { question: gate.clone(), answer: answer.clone() });
        let is_replaced = reply.transpose().map_err(|failure| Code::Unavailable.refuse(failure))? == Some(true.into());
        let built_in = gate.gate_data().filter(|_| !is_replaced);
        let approves = answer.choice.as_deref() == Some("approve");
        if built_in == Some("wake") && approves {
            self.wake_approved(gate)?;
        }
        self.write(|transaction| {
            match built_in {
                // Only while it is pending, so that a late repeat cannot undo a revocation.
                Some("agent-registration") => {
                    transaction.run(
                        "UPDATE mail_agents SET status = ?1, registration = NULL \
                     WHERE address = ?2 AND status = 'pending' AND (?3 IS NULL OR registration = ?3)",
                        cells![
                            terms::name(&if approves { AgentStatus::Approved } else { AgentStatus::Revoked }),
                            gate.detail("/agent"),
                            gate.detail("/key")
                        ],
                    );
                    let agent = gate.detail("/agent").unwrap_or_default();
                    if matches!(transaction.standing(agent)?, Some((AgentStatus::Revoked, _))) {
                        transaction.end_tokens_of(agent)?;
                    }
                }
                Some("task-proposal") => {
                    let draft = transaction.item(address::part(gate.detail("/task").unwrap_or_default()))?;
                    if let Some(item) = draft.filter(|item| item.status == ItemStatus::Draft) {
                        if !approves {
                            transaction.settle_handoff(&item.id)?;
                        }
                        transaction.put_item(&Item {
                            status: if approves { ItemStatus::Ready } else { ItemStatus::Dropped },
                            ..item
                        });
                    }
                }
                _ => {}
            }
            transaction.run("UPDATE mail_questions SET effect = 'applied' WHERE id = ?1", cells![&gate.id]);
            transaction.release(Work::Effect, &gate.id);
            Ok(())
        })
    }
}
