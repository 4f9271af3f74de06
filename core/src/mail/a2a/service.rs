//! What a client can do: send a message, and read, list or cancel its tasks (§8.2).

use serde_json::{Value, json};

use super::inbound::Inbound;
use super::tasks::Task;
use super::wire::Form;
use super::{content, extensions};
use crate::api::mail::{Item, ItemStatus};
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Result};
use crate::mail::engine::{Engine, no_such_message};
use crate::mail::input::{self, invalid};
use crate::mail::registry::{ENVELOPE_URI, WORK_URI};
use crate::mail::store::{Transaction, cells};
use crate::mail::terms::{self, KIB};

/// A list is of a client's latest tasks, since each one's state has to be worked out.
const MOST_LISTED: u64 = 1000;

pub enum Response {
    /// The id of the task that it opened or carried on.
    Task(String),
    Message(Value),
}

fn check_parts(message: &Value) -> Result<&[Value]> {
    let parts = message.list_at("/parts");
    let is_readable = |kind: &str| kind.starts_with("text/") || kind.split(';').next() == Some("application/json");
    for part in parts {
        if part.get("raw").is_some()
            || (part.get("url").is_none() && !part.text_at("/mediaType").is_none_or(is_readable))
        {
            return Err(Code::Unsupported.on("parts", "only text, JSON data and URLs are taken"));
        }
        if !(part.at("/text").is_string() || part.at("/url").is_string() || part.get("data").is_some()) {
            return Err(invalid("parts", "must each have a text, a url or data"));
        }
    }
    let urls = Vec::from_iter(parts.iter().filter_map(|part| part.at("/url").as_str()));
    if parts.is_empty() {
        Err(invalid("parts", "must list one or more"))
    } else if urls.len() > 20 || urls.iter().any(|url| url.len() > 2 * KIB) {
        Err(invalid("parts", "may have 20 URLs of 2 KiB each"))
    } else {
        Ok(parts)
    }
}

/// Another DMP host addresses this one by its own alias for it, and its ids mean nothing here.
fn localized(envelope: &Value) -> Value {
    let mut envelope = envelope.clone();
    if let [Value::String(only)] = envelope.list_at("/to")
        && only.starts_with("a2a:")
    {
        crate::base::json::extend(&mut envelope, json!({ "to": null, "replyTo": null, "refs": null }));
    }
    envelope
}

impl Transaction<'_> {
    /// The latest message of a context that the client takes part in.
    fn latest_in(&self, client: &str, context: &str) -> Result<String> {
        let sql = "SELECT max(id) FROM mail_messages m WHERE thread = ?1 \
            AND (sender = ?2 OR EXISTS (SELECT 1 FROM mail_deliveries WHERE message = m.id AND recipient = ?2))";
        self.texts(sql, cells![context, client])?
            .pop()
            .ok_or_else(|| Code::Invalid.on("contextId", "unknown contextId"))
    }
}

impl Engine<'_> {
    pub fn task(&self, client: &str, id: &str) -> Result<Task> {
        self.read(|transaction| transaction.task(client, id))
    }

    /// The one that changed last comes first.
    pub fn tasks(&self, client: &str) -> Result<Vec<Task>> {
        self.read(|transaction| {
            let ids = transaction.texts(
                "SELECT id FROM a2a_tasks WHERE client = ?1 ORDER BY id DESC LIMIT ?2",
                cells![client, MOST_LISTED],
            )?;
            let mut tasks = ids.iter().map(|id| transaction.task(client, id)).collect::<Result<Vec<_>>>()?;
            tasks.sort_by(|one, other| (&other.changed_at, &other.id).cmp(&(&one.changed_at, &one.id)));
            Ok(tasks)
        })
    }

    /// A `messageId` that is known gives what it gave before, and stores nothing.
    pub fn take_message(&self, client: &str, message: &Value, form: &Form) -> Result<Response> {
        let metadata = |uri| message.at("/metadata").get(uri).unwrap_or(&Value::Null);
        let envelope = &localized(metadata(ENVELOPE_URI));
        let work = metadata(WORK_URI);
        if terms::size(message.at("/metadata")) > 64 * KIB {
            return Err(invalid("metadata", "is over 64 KiB"));
        }
        extensions::check_envelope(envelope)?;
        extensions::check_work(work)?;
        let key = Some(input::line(message.at("/messageId"), "messageId", 200)?).filter(|key| !key.is_empty());
        let key = key.ok_or_else(|| invalid("messageId", "must not be empty"))?;
        if message.at("/role") != "ROLE_USER" && message.at("/role") != 1 {
            return Err(invalid("role", "must be ROLE_USER"));
        }
        let named = |field: &str| {
            let given = input::optional(message.at(&format!("/{field}")), |id| input::line(id, field, 512));
            given.map(|id| id.filter(|id| !id.is_empty()))
        };
        let parts = check_parts(message)?;
        let task_id = named("taskId")?;
        let context = named("contextId")?;
        if work.at("/skill") == "status" && task_id.is_none() {
            return self.report(client, work.text_at("/task"), &key, form);
        }
        let (first, task, follows) = self.read(|transaction| {
            let task = task_id.as_ref().map(|id| transaction.task(client, id)).transpose()?;
            if task.as_ref().zip(context.as_ref()).is_some_and(|(task, context)| task.context != *context) {
                return Err(invalid("contextId", "is not that of the task"));
            }
            let follows = context.as_ref().map(|context| transaction.latest_in(client, context)).transpose()?;
            let target = envelope
                .text_at("/replyTo")
                .filter(|_| task.is_none())
                .map(|id| transaction.message(id))
                .transpose()?;
            if target
                .zip(context.as_ref())
                .is_some_and(|(target, context)| target.is_none_or(|target| target.thread != *context))
            {
                return Err(no_such_message("replyTo"));
            }
            Ok((transaction.keyed(client, &key)?, task, follows))
        })?;
        let stored = match (first, &task) {
            (Some(first), _) => first,
            (None, Some(task)) if task.question().is_none() => {
                let problem = if task.is_terminal() { "has ended" } else { "is not waiting for an answer" };
                return Err(Code::Conflict.on("taskId", format!("the task {problem}")));
            }
            (None, _) => {
                let inbound = Inbound {
                    client,
                    envelope,
                    work: if task.is_some() { &Value::Null } else { work },
                    text: &content::text(parts),
                    data_parts: &content::data(parts),
                    answers: task.as_ref().and_then(Task::question).map(|question| &*question.id),
                    follows: follows.as_deref(),
                    message_id: Some(&key),
                };
                self.receive(&inbound)?.message
            }
        };
        Ok(match task_id {
            _ if stored.asks() => Response::Task(stored.id),
            Some(id) => Response::Task(id),
            None if stored.kind == "answer" => {
                return Err(invalid("messageId", "is that of an earlier answer, which needs its taskId"));
            }
            None => Response::Message(form.sentence(&format!("{}-ack", stored.id), Some(&stored.thread), "Delivered.")),
        })
    }

    /// The `status` skill.
    fn report(&self, client: &str, only: Option<&str>, key: &str, form: &Form) -> Result<Response> {
        let mut tasks = only.map_or_else(|| self.tasks(client), |id| self.task(client, id).map(|task| vec![task]))?;
        tasks.retain(|task| only.is_some() || task.work.is_some());
        let line =
            |task: &Task| format!("- {}: {} {}", task.id, task.state(), task.work.as_ref().map_or("", |work| &work.1));
        let text = Some(Vec::from_iter(tasks.iter().map(line)).join("\n")).filter(|text| !text.is_empty());
        let fact = |task: &Task| json!({ "id": task.id, "state": format!("TASK_STATE_{}", task.state()), "work": task.work_state() });
        let mut message =
            form.sentence(&format!("{key}-status"), None, text.as_deref().unwrap_or("You have no handoffs."));
        let data =
            json!({ "data": { "tasks": Value::from_iter(tasks.iter().map(fact)) }, "mediaType": "application/json" });
        if let Some(parts) = message.get_mut("parts").and_then(Value::as_array_mut) {
            parts.push(data.clone());
        }
        Ok(Response::Message(message))
    }

    /// Closes what waits on the task, and drops its work item. `None` if it had ended already.
    pub fn cancel(&self, client: &str, id: &str) -> Result<Option<Task>> {
        let drawn = self.draw_id();
        let closes = self.write(|transaction| {
            let task = transaction.task(client, id)?;
            if task.is_terminal() {
                return Ok(None);
            }
            transaction.run("UPDATE a2a_tasks SET canceled_at = ?1 WHERE id = ?2", cells![transaction.now(), id]);
            if let Some(item) = task.work.map(|(item, _)| transaction.item(&item)).transpose()?.flatten() {
                transaction.put_item(&Item { status: ItemStatus::Dropped, ..item });
            }
            let proposal = transaction.proposal(id)?;
            let root = task.facts.root.filter(|_| task.facts.answer.is_none());
            let open = root
                .into_iter()
                .chain(proposal.gate.filter(|_| proposal.approved.is_none()))
                .chain(task.facts.open_questions);
            Ok(Some(Vec::from_iter(
                open.map(|question| transaction.close(question, "the client canceled its task", drawn)),
            )))
        })?;
        for close in closes.iter().flatten() {
            self.publish(close);
        }
        closes.map(|_| self.task(client, id)).transpose()
    }
}
