//! Turns a client's message into a send (§8.4, §8.6, §8.8).

use serde_json::{Value, json};

use super::peers::HOUR_MS;
use super::{content, extensions, tasks};
use crate::api::mail::{Item, ItemStatus, Sent};
use crate::base::json::{self, Lookup};
use crate::base::refusal::{Code, Result};
use crate::mail::engine::{Caller, Engine, Principal, no_such_message};
use crate::mail::input::{Origin, invalid};
use crate::mail::store::{Transaction, cells};
use crate::mail::{address, gates, ids, terms};

/// Each is a question or a gate in someone's inbox.
const TASKS_AN_HOUR: u64 = 200;
/// How much of a handoff its gate quotes.
const GATE_BYTES: usize = 4000;

pub struct Inbound<'a> {
    pub client: &'a str,
    /// Its `envelope/v1` metadata, or null.
    pub envelope: &'a Value,
    /// Its `work/v1` metadata if it is a handoff, or null.
    pub work: &'a Value,
    pub text: &'a str,
    pub data_parts: &'a [Value],
    /// The open question that its task is waiting on.
    pub answers: Option<&'a str>,
    /// The message that it follows in its context, unless the envelope names one.
    pub follows: Option<&'a str>,
    pub message_id: Option<&'a str>,
}

impl Inbound<'_> {
    pub const BLANK: Inbound<'static> = Inbound {
        client: "",
        envelope: &Value::Null,
        work: &Value::Null,
        text: "",
        data_parts: &[],
        answers: None,
        follows: None,
        message_id: None,
    };
}

/// A handoff's body. A work item has no field for these, and its instructions are not for an outsider to write.
fn brief(work: &Value, text: &str) -> String {
    let listed = |heading: &str, pointer, prefix: &str| {
        let lines = work.list_at(pointer).iter().filter_map(Value::as_str).map(|line| format!("\n- {prefix}{line}"));
        Some(String::from_iter(lines)).filter(|lines| !lines.is_empty()).map(|lines| format!("{heading}:{lines}"))
    };
    let priority =
        work.text_at("/priority").map(|given| if ["urgent", "high"].contains(&given) { "medium" } else { given });
    let sections = [
        work.text_at("/title").filter(|title| text.lines().next() != Some(title)).map(Into::into),
        Some(text.into()).filter(|_| !text.trim().is_empty()),
        listed("Acceptance", "/acceptance", ""),
        listed("Writes", "/writes", ""),
        listed("Labels", "/labels", "a2a/"),
        priority.map(|priority| format!("Priority: {priority}")),
    ];
    Vec::from_iter(sections.into_iter().flatten()).join("\n\n")
}

impl Transaction<'_> {
    fn check_refs(&self, client: &str, refs: &[Value]) -> Result<()> {
        for (index, reference) in refs.iter().enumerate() {
            let id = reference.text_at("/id").unwrap_or_default();
            let message = self.message(id)?;
            let is_theirs =
                message.map_or(Ok(false), |message| self.takes_part(&Principal::new(client, false), &message))?;
            if !is_theirs && (reference.at("/type") != "task" || !self.is_handed_over(client, id)?) {
                return Err(no_such_message(&format!("refs[{index}]")));
            }
        }
        Ok(())
    }

    /// Whom a client's message goes to. The refusal is the same whether or not an address exists.
    fn recipients(&self, client: &str, owner: &str, written: &[Value]) -> Result<Vec<String>> {
        let people = self.client(client)?.filter(|people| !people.is_empty()).unwrap_or_else(|| vec![owner.into()]);
        let written = Vec::from_iter(written.iter().filter_map(Value::as_str).map(String::from));
        for (index, to) in written.iter().enumerate() {
            if !people.contains(to)
                && !to.strip_prefix("task:").map_or(Ok(false), |item| self.is_handed_over(client, item))?
            {
                return Err(Code::Forbidden.on(format_args!("to[{index}]"), "a client may not write to that address"));
            }
        }
        Ok(if !written.is_empty() {
            written
        } else if people.iter().any(|person| person == owner) {
            vec![owner.into()]
        } else {
            people
        })
    }
}

impl Engine<'_> {
    pub fn receive(&self, inbound: &Inbound<'_>) -> Result<Sent> {
        let Inbound { client, envelope, work, .. } = *inbound;
        let caller = Caller::plain(client);
        let owner = self.owner_of(client)?;
        let title = work.text_at("/title");
        extensions::check_envelope(envelope)?;
        let item = title.map(|_| format!("t-{}", self.world.random_hex(6)));
        let kind = envelope.text_at("/kind").unwrap_or("question");
        let reply_to = envelope.text_at("/replyTo").or(inbound.follows);
        let fields = self.read(|transaction| {
            let sender = transaction.authorize(&caller)?;
            let fields = if let Some(id) = inbound.answers {
                let question = transaction.visible(&sender, id, "taskId")?;
                let typed =
                    question.choices.iter().flatten().find(|choice| choice.eq_ignore_ascii_case(inbound.text.trim()));
                let choice = envelope.text_at("/choice").or(typed.map(String::as_str));
                json!({ "to": [question.from], "kind": "answer", "replyTo": id, "choice": choice })
            } else if let Some(item) = &item {
                transaction.recipients(client, &owner, envelope.list_at("/to"))?;
                json!({ "to": [address::task(item)], "kind": "handoff", "replyTo": reply_to })
            } else if kind == "answer" || kind == "handoff" {
                return Err(invalid(
                    "kind",
                    "cannot open an exchange: an answer needs a task, and a handoff the work extension",
                ));
            } else {
                let to = transaction.recipients(client, &owner, envelope.list_at("/to"))?;
                let asks = kind == "question";
                let choices = Some(envelope.list_at("/choices")).filter(|choices| asks && !choices.is_empty());
                json!({ "to": to, "kind": kind, "blocking": asks, "choices": choices, "replyTo": reply_to })
            };
            transaction.check_refs(client, envelope.list_at("/refs")).map(|()| fields)
        })?;
        let text = if item.is_some() { brief(work, inbound.text) } else { inbound.text.into() };
        let mut input = content::received(&text, inbound.data_parts);
        json::extend(&mut input, json!({ "refs": envelope.at("/refs"), "idempotencyKey": inbound.message_id }));
        json::extend(&mut input, fields);
        self.post_with(&caller, &input, Origin::Received, &|transaction, message| {
            if message.asks() {
                let since =
                    format!("m-{}", ids::encode(ids::draw(transaction.now_ms.saturating_sub(HOUR_MS), &[0; 10])));
                if transaction
                    .count("SELECT count(*) FROM a2a_tasks WHERE client = ?1 AND id > ?2", cells![client, since])?
                    >= TASKS_AN_HOUR
                {
                    return Err(Code::Limited.on("message", format!("a client may open {TASKS_AN_HOUR} tasks an hour")));
                }
                let sql = "INSERT INTO a2a_tasks (id, client, item, title) VALUES (?1, ?2, ?3, ?4)";
                transaction.run(sql, cells![message.id, client, item, title]);
            }
            let Some(item) = &item else { return Ok(None) };
            transaction.put_item(&Item {
                id: item.clone(),
                status: ItemStatus::Draft,
                title: title.map(Into::into),
                ..Item::default()
            });
            let shown = message.body.split_at(message.body.floor_char_boundary(GATE_BYTES)).0;
            let quoted = String::from_iter(terms::lines(shown).iter().map(|line| format!("\n> {line}")));
            let rest = if shown == message.body { "" } else { "\n\nIt goes on; the thread has all of it." };
            let body = format!("{client} (external) proposes work, as task:{item}:\n{quoted}{rest}");
            let data = json!({ "type": "task-proposal", "task": item, "proposedBy": client, "message": message.id });
            let mut gate = gates::raising(&owner, &body, data);
            json::extend(
                &mut gate,
                json!({ "replyTo": message.id, "idempotencyKey": tasks::proposal_key(&message.id) }),
            );
            Ok(Some(gate))
        })
    }
}
