//! Gates: questions that only a person may answer, and whose answer has an effect (§5).

use serde_json::{Value, json};

use super::address::{self, Scheme};
use super::engine::Engine;
use super::input::invalid;
use super::recovery::Work;
use super::registry::{self, CLOSED, GateType};
use super::store::{Transaction, cells};
use super::{ids, terms};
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

pub fn check_raising(message: &Message, profile: Profile) -> Result<()> {
    let Some(name) = message.gate_data() else { return Ok(()) };
    let known = registry::gate_type(name).filter(|_| message.asks());
    let known = known.ok_or_else(|| {
        invalid("data.type", "must start with x-, unless it is a gate type on a question or a handoff")
    })?;
    let may_raise = match known.raised_by {
        "session" => address::scheme(&message.from) == Some(Scheme::Run),
        _ => message.from == profile.system(),
    };
    match may_raise {
        true => check_shape(message, known),
        false => Err(Code::Forbidden.on("data", format!("only the {} may raise a {name} gate", known.raised_by))),
    }
}

/// Three types have a fixed shape (Appendix C.3).
fn check_shape(gate: &Message, known: &GateType) -> Result<()> {
    let require = |member: &str, rule: &str, holds: &dyn Fn(&str) -> bool| {
        gate.detail(&format!("/{member}"))
            .filter(|text| holds(text))
            .map(drop)
            .ok_or_else(|| invalid(format_args!("data.{member}"), rule))
    };
    let one_of = |member, words: &[&str]| {
        require(member, &format!("must be one of {}", words.join(", ")), &|word| words.contains(&word))
    };
    match known.name {
        "scope" => {
            let paths = gate.data.as_ref().map_or(&[][..], |data| data.list_at("/paths"));
            if paths.is_empty() || paths.iter().any(|path| path.as_str().is_none_or(str::is_empty)) {
                return Err(invalid("data.paths", "must list one or more paths"));
            }
            require("reason", "must not be blank", &|reason| !terms::is_blank(reason))?;
        }
        "memory" => {
            let is_ulid =
                |id: &str| !id.contains(char::is_lowercase) && ids::decode(&id.to_ascii_lowercase()).is_some();
            require("proposalId", "must be mp- and a ULID in upper case", &|id| {
                id.strip_prefix("mp-").is_some_and(is_ulid)
            })?;
            one_of("action", &["add", "supersede", "retire"])?;
            one_of("scope", &["project", "team"])?;
            one_of("kind", &["preference", "convention", "constraint", "hazard", "decision", "fact", "reference"])?;
        }
        "doc" => {
            require("doc", "must start with doc-", &|id| id.starts_with("doc-"))?;
            require("proposal", "must start with rev-", &|id| id.starts_with("rev-"))?;
        }
        _ => return Ok(()),
    }
    match gate.kind == "question"
        && gate.blocking
        && gate.choices.as_ref().is_some_and(|choices| choices == known.choices)
    {
        true => Ok(()),
        false => Err(invalid(
            "data",
            &format!("of this type needs a blocking question with the choices {}", known.choices.join(", ")),
        )),
    }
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
        let (built_in, approves) =
            (gate.gate_data().filter(|_| !is_replaced), answer.choice.as_deref() == Some("approve"));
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
