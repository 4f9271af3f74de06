//! Carries mail to peers after its send has committed, and follows the tasks that it opens there (§8.9).
//!
//! A relay is a row with the time when it is next due. A server takes one by moving that time on, so
//! a relay whose server dies is taken again, and a peer may get a `messageId` twice.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::content::{self, without_nulls};
use super::network::Fetch;
use super::peers::{DAY_MS, HOUR_MS};
use crate::api::mail::{Delivery, DeliveryState, Message, Peer, PeerStatus};
use crate::base::json::{self, Lookup};
use crate::base::refusal::{Code, Result};
use crate::base::text;
use crate::mail::address;
use crate::mail::engine::Engine;
use crate::mail::registry::{ENVELOPE_URI, WORK_URI};
use crate::mail::store::{Transaction, cells, to_json};
use crate::mail::terms::{self, KIB};

const TIMEOUT_MS: u64 = 30_000;
const LEASE_MS: u64 = 2 * TIMEOUT_MS;
const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
/// In SQL, whether the delivery `d` is to a peer that will be called no more.
pub const RELAY_ENDED: &str = "EXISTS (SELECT 1 FROM a2a_relays r \
    WHERE r.message = d.message AND 'a2a:' || r.peer = d.recipient AND r.due_ms IS NULL)";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The peer's ids.
    pub task: Option<String>,
    pub context: Option<String>,
    failures: u32,
    /// The last event that was acted on, and when.
    pub seen: String,
    pub seen_ms: u64,
    /// The digest of the id of the peer's last question.
    pub asked: Option<String>,
    /// When the sender was last told of work in progress.
    pub told_ms: u64,
    /// A response that the breaker has held back. The peer would not give it again.
    pub held: Option<Value>,
}

pub struct Relay {
    pub message: Message,
    pub delivery: Delivery,
    queued_ms: u64,
    sent_ms: Option<u64>,
    pub progress: Progress,
    /// Why this try is to be repeated.
    failure: Option<String>,
}

/// When a relay is next due; `None` once it is finished.
pub type Due = Option<u64>;

impl Transaction<'_> {
    pub fn queue_relay(&self, message: &Message, delivery: &Delivery) {
        if let Some(alias) = delivery.recipient.strip_prefix("a2a:").filter(|_| delivery.state == DeliveryState::Held) {
            self.run(
                "INSERT INTO a2a_relays (message, peer, thread, queued_ms, due_ms, progress) \
                 SELECT ?1, alias, ?2, ?3, ?3, '{}' FROM a2a_peers WHERE alias = ?4",
                cells![message.id, message.thread, self.now_ms, alias],
            );
        }
    }

    /// The relay that has been due for longest. Within a thread, a peer gets its mail in order.
    fn due_relay(&self) -> Result<Option<crate::base::store::Row>> {
        self.row(
            "SELECT message, peer, queued_ms, sent_ms, progress FROM a2a_relays r WHERE due_ms <= ?1 \
             AND NOT EXISTS (SELECT 1 FROM a2a_relays e WHERE e.thread = r.thread AND e.peer = r.peer AND e.message < r.message \
             AND e.sent_ms IS NULL AND e.due_ms IS NOT NULL) ORDER BY due_ms, message LIMIT 1",
            cells![self.now_ms],
        )
    }

    fn schedule(&self, message: &str, alias: &str, due: Due) {
        self.run("UPDATE a2a_relays SET due_ms = ?1 WHERE message = ?2 AND peer = ?3", cells![due, message, alias]);
    }

    /// Ends a question's relay if another recipient may yet answer, which a peer in a channel never does.
    /// It is one write, so that of two peers that fail together the second finds itself the last.
    pub(super) fn leave_to_others(&self, Relay { message, delivery, .. }: &Relay) -> Result<bool> {
        let others = "SELECT 1 FROM mail_deliveries d WHERE message = ?1 AND recipient != ?2 AND NOT EXISTS (\
            SELECT 1 FROM a2a_relays r WHERE r.message = d.message AND 'a2a:' || r.peer = d.recipient \
            AND (r.due_ms IS NULL OR d.via != 'direct'))";
        let is_left = self.row(others, cells![message.id, delivery.recipient])?.is_some();
        if is_left {
            self.schedule(&message.id, address::part(&delivery.recipient), None);
        }
        Ok(is_left)
    }

    fn take_relay(&self) -> Result<Option<Relay>> {
        let Some(row) = self.due_relay()? else { return Ok(None) };
        let id = row.text(0);
        let alias = row.text(1);
        let sent_ms = Some(row.number(3)).filter(|time| *time > 0);
        let delivery = self.deliveries("message = ?1 AND recipient = 'a2a:' || ?2", cells![id, alias])?.pop();
        // A question that was settled here before it left need not leave.
        let found = self
            .message(&id)?
            .zip(delivery.filter(|delivery| sent_ms.is_some() || delivery.state != DeliveryState::Answered));
        self.schedule(&id, &alias, found.as_ref().map(|_| self.now_ms + LEASE_MS));
        let queued_ms = row.number(2);
        let progress = row.json(4)?;
        Ok(found.map(|(message, delivery)| Relay { message, delivery, queued_ms, sent_ms, progress, failure: None }))
    }

    /// The peer's ids for a message: the task whose question it answers, and the context that its thread has there.
    fn peer_ids(&self, message: &Message, alias: &str) -> Result<(Option<String>, Option<String>)> {
        let sql = "SELECT progress, question FROM a2a_relays WHERE thread = ?1 AND peer = ?2 ORDER BY message DESC";
        let rows = self.rows(sql, cells![message.thread, alias])?;
        if let Some(asker) = rows.iter().find(|row| message.kind == "answer" && row.optional(1) == message.reply_to) {
            return asker.json(0).map(|Progress { task, context, .. }| (task, context));
        }
        Ok((None, rows.iter().find_map(|row| row.json::<Progress>(0).ok()?.context)))
    }
}

fn outgoing(message: &Message, peer: &Peer, (task, context): (Option<String>, Option<String>)) -> Value {
    let mut envelope = content::envelope(message);
    json::extend(&mut envelope, json!({ "to": [peer.address()] }));
    let mut metadata = json!({ ENVELOPE_URI: envelope });
    if message.kind == "handoff" {
        let line = terms::first_line(message.body.trim_start());
        json::extend(
            &mut metadata,
            json!({ WORK_URI: { "skill": "handoff", "title": line.split_at(line.floor_char_boundary(200)).0 } }),
        );
    }
    let extensions = Vec::from_iter(metadata.as_object().into_iter().flat_map(|all| all.keys()));
    // A peer answers a handoff with its task's state, so its text offers no choices.
    let parts = content::parts(message, "text/markdown", message.kind == "handoff", false);
    without_nulls(json!({
        "messageId": message.id, "role": "ROLE_USER", "parts": parts, "taskId": task, "contextId": context,
        "extensions": extensions, "metadata": metadata,
    }))
}

impl Engine<'_> {
    pub fn is_relay_due(&self) -> Result<bool> {
        self.read(|transaction| {
            let stale =
                transaction.row("SELECT 1 FROM a2a_peers WHERE refresh_ms <= ?1", cells![transaction.now_ms])?;
            Ok(stale.is_some() || transaction.due_relay()?.is_some())
        })
    }

    /// Makes the one call to a peer that is most overdue. Says why, if it is to be tried again.
    pub fn relay(&self) -> Result<Option<String>> {
        let Some(mut relay) = self.write(|transaction| transaction.take_relay())? else {
            return self.refresh_peer().map(|()| None);
        };
        let alias = address::part(&relay.delivery.recipient).to_owned();
        let peer = self.read(|transaction| transaction.peer(&alias))?.filter(|peer| peer.status == PeerStatus::Active);
        let was_sent = relay.sent_ms.is_some();
        let due = match peer {
            _ if let Some(response) = relay.progress.held.take() => self.take_response(&mut relay, &response)?,
            None => self.give_up(&relay, "it is no longer an active peer")?,
            Some(peer) if was_sent => self.poll(&mut relay, &peer)?,
            Some(peer) => self.transmit(&mut relay, &peer)?,
        };
        let Relay { message, delivery, sent_ms, progress, .. } = &relay;
        self.write(|transaction| {
            transaction.run(
                "UPDATE a2a_relays SET sent_ms = ?1, progress = ?2 WHERE message = ?3 AND peer = ?4",
                cells![sent_ms, to_json(progress), message.id, alias],
            );
            transaction.schedule(&message.id, &alias, due);
            if sent_ms.is_some() && !was_sent {
                transaction.advance(delivery, DeliveryState::Pushed, None);
                // The task that this answers has news.
                let sql =
                    "UPDATE a2a_relays SET due_ms = ?1 WHERE thread = ?2 AND question = ?3 AND due_ms IS NOT NULL";
                transaction.run(sql, cells![transaction.now_ms, message.thread, message.reply_to]);
            }
            let wait = due.unwrap_or_default().saturating_sub(transaction.now_ms).div_ceil(1000);
            Ok(relay
                .failure
                .as_ref()
                .map(|cause| format!("a2a:{alias}: {cause}; {} is tried again in {wait} s", message.id)))
        })
    }

    /// The result of an A2A method. `unavailable` if it may work another time.
    fn call_peer(&self, peer: &Peer, method: &str, path: &str, mut parameters: Value) -> Result<Value> {
        let credential = self.read(|transaction| {
            transaction.texts("SELECT credential FROM a2a_secrets WHERE alias = ?1", cells![peer.alias])
        })?;
        let from_variable = |name: &String| {
            let usable = self.world.variable(name).filter(|value| value.chars().all(|c| c.is_ascii_graphic()));
            usable.ok_or_else(|| {
                Code::Unavailable.on(
                    super::network::PEER,
                    format!("{name}, which is to hold its credential, is not set to one here"),
                )
            })
        };
        let credential =
            peer.credential_variable.as_ref().map(from_variable).transpose()?.into_iter().chain(credential);
        let mut headers = vec![
            ("a2a-version", "1.0".into()),
            ("a2a-extensions", format!("{ENVELOPE_URI}, {WORK_URI}")),
            ("content-type", "application/json".into()),
        ];
        headers.extend(credential.map(|secret| match &peer.key_header {
            Some(name) => (name.as_str(), secret),
            None => ("authorization", format!("Bearer {secret}")),
        }));
        let is_rpc = peer.binding == "JSONRPC";
        let (url, body) = if is_rpc {
            json::extend(&mut parameters, without_nulls(json!({ "tenant": peer.tenant })));
            (peer.url.clone(), Some(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": parameters })))
        } else {
            let tenant = String::from_iter(
                peer.tenant.iter().map(|tenant| format!("/{}", utf8_percent_encode(tenant, SEGMENT))),
            );
            (
                format!("{}{tenant}{path}", peer.url.trim_end_matches('/')),
                Some(parameters).filter(|_| method != "GetTask"),
            )
        };
        let fetched =
            Fetch { url: &url, is_untrusted: peer.untrusted, headers, body, timeout_ms: TIMEOUT_MS, limit: 4096 * KIB }
                .run(self.world)?;
        let reply: Value = serde_json::from_str(&fetched.body).unwrap_or_default();
        let said = text::excerpt(reply.text_at("/error/message").unwrap_or("no reason"), 300);
        let problem = format!("it gave the status {} and {said:?}", fetched.status);
        match fetched.status {
            500.. => Err(Code::Unavailable.refuse(problem)),
            200..300 if !reply.is_object() => {
                Err(if method == "GetTask" { Code::Unavailable } else { Code::Forbidden }
                    .refuse("its response is not a JSON object"))
            }
            408 | 429 if method == "GetTask" => Err(Code::Unavailable.refuse(problem)),
            _ if reply.at("/error/code") == -32603 => Err(Code::Unavailable.refuse(problem)),
            200..300 if reply.at("/error").is_null() => Ok(if is_rpc { reply.at("/result").clone() } else { reply }),
            _ => Err(Code::Forbidden.refuse(problem)),
        }
    }

    /// Doubles from a second up to a quarter of an hour.
    fn back_off(&self, Relay { progress, failure, .. }: &mut Relay, cause: &str) -> Due {
        // Without the peer's own words, which may quote the message.
        progress.failures += 1;
        *failure = cause.split(" and \"").next().map(Into::into);
        Some(self.host.now_ms() + (500 << progress.failures.min(11)).min(HOUR_MS / 4))
    }

    fn transmit(&self, relay: &mut Relay, peer: &Peer) -> Result<Due> {
        let now = self.host.now_ms();
        let (ids, sent) = self.read(|transaction| {
            let sql = "SELECT count(*) FROM a2a_relays WHERE peer = ?1 AND sent_ms > ?2";
            Ok((
                transaction.peer_ids(&relay.message, &peer.alias)?,
                transaction.count(sql, cells![peer.alias, now.saturating_sub(HOUR_MS)])?,
            ))
        })?;
        if sent >= peer.per_hour {
            return Ok(Some(now + 60_000));
        }
        let continues_task = ids.0.is_some();
        let request =
            json!({ "message": outgoing(&relay.message, peer, ids), "configuration": { "returnImmediately": true } });
        match self.call_peer(peer, "SendMessage", "/message:send", request) {
            Ok(response) => {
                relay.sent_ms = Some(now);
                relay.progress.failures = 0;
                if continues_task { Ok(None) } else { self.take_response(relay, &response) }
            }
            Err(refusal) if refusal.is(Code::Unavailable) && now < relay.queued_ms + DAY_MS => {
                Ok(self.back_off(relay, &refusal.message))
            }
            Err(refusal) if refusal.is(Code::Io) => Err(refusal),
            Err(refusal) => self.give_up(relay, &refusal.message),
        }
    }

    fn poll(&self, relay: &mut Relay, peer: &Peer) -> Result<Due> {
        let id = relay.progress.task.clone().unwrap_or_default();
        let path = format!("/tasks/{}?historyLength=0", utf8_percent_encode(&id, SEGMENT));
        let due = match self.call_peer(peer, "GetTask", &path, json!({ "id": id, "historyLength": 0 })) {
            Ok(task) => {
                relay.progress.failures = 0;
                self.take_task(relay, &task)?
            }
            Err(refusal) if refusal.is(Code::Unavailable) => self.back_off(relay, &refusal.message),
            Err(refusal) if refusal.is(Code::Io) => return Err(refusal),
            Err(refusal) => return self.give_up(relay, &refusal.message),
        };
        if relay.sent_ms.is_some_and(|sent| due.is_some() && self.host.now_ms() > sent + 7 * DAY_MS) {
            self.give_up(relay, "its task has not ended in 7 days")
        } else {
            Ok(due)
        }
    }
}
