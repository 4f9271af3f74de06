//! Messages, deliveries and sessions as the store's rows.

use super::address::{self, Scheme};
use super::registry::BREAKER;
use super::store::{Row, Transaction, cells, to_json};
use super::terms::name;
use crate::api::mail::{Delivery, DeliveryState, Message};
use crate::base::refusal::Result;
use crate::world::Cell;

/// The columns that [`delivery`] reads, of a table called `d`.
pub const DELIVERY: &str = "d.id, d.message, d.recipient, d.session, d.via, d.state, d.updated_at";

pub fn delivery(row: &Row) -> Result<Delivery> {
    Ok(Delivery {
        id: row.text(0),
        message: row.text(1),
        recipient: row.text(2),
        session: row.optional(3),
        via: row.choice(4)?,
        state: row.choice(5)?,
        updated_at: row.text(6),
    })
}

/// What the store knows of a session. One that it has never heard of has ended, and stands for nothing.
#[derive(Default)]
pub struct Session {
    pub item: Option<String>,
    pub is_live: bool,
}

impl Transaction<'_> {
    /// `condition` is SQL on a table called `m`.
    pub fn messages(&self, condition: &str, parameters: Vec<Cell>) -> Result<Vec<Message>> {
        let rows = self.rows(&format!("SELECT envelope FROM mail_messages m WHERE {condition}"), parameters)?;
        rows.iter().map(|row| row.json(0)).collect()
    }

    pub fn message(&self, id: &str) -> Result<Option<Message>> {
        Ok(self.messages("id = ?1", cells![id])?.pop())
    }

    pub fn keyed(&self, sender: &str, idempotency_key: &str) -> Result<Option<Message>> {
        Ok(self.messages("sender = ?1 AND idempotency_key = ?2", cells![sender, idempotency_key])?.pop())
    }

    pub fn answer_to(&self, question: &str) -> Result<Option<Message>> {
        Ok(self.messages("id = (SELECT answer FROM mail_questions WHERE id = ?1)", cells![question])?.pop())
    }

    /// Also opens the question that it asks, or settles the one that it answers.
    pub fn insert_message(&self, message: &Message, idempotency_key: Option<&str>) {
        let Message { id, thread, from, created_at, urgent, blocking, .. } = message;
        let marker = message.detail("/type").filter(|marker| *marker == BREAKER && from == self.profile().system());
        self.run(
            "INSERT INTO mail_messages (id, thread, sender, created_at, urgent, marker, idempotency_key, envelope) \
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            cells![id, thread, from, created_at, urgent, marker, idempotency_key, to_json(message)],
        );
        if thread != id {
            self.run(
                "INSERT INTO mail_heads SELECT thread, number, 2 FROM mail_messages WHERE id = ?1 \
                 ON CONFLICT (thread) DO UPDATE SET last = excluded.last, messages = mail_heads.messages + 1",
                cells![id],
            );
            self.add_party(message, from);
        }
        if message.asks() {
            self.run(
                "INSERT INTO mail_questions (id, blocking, gate) VALUES (?1, ?2, ?3)",
                cells![id, blocking, message.gate(self.profile())],
            );
        }
        if message.kind == "answer" {
            self.run(
                "UPDATE mail_questions SET answer = ?1, effect = CASE WHEN gate IS NOT NULL THEN ?2 END WHERE id = ?3 AND answer IS NULL",
                cells![id, Some("due").filter(|_| !message.is_close(self.profile())), message.reply_to],
            );
            self.run(
                "UPDATE mail_deliveries SET state = 'answered', updated_at = ?1, changed = ?3 WHERE message = ?2",
                cells![created_at, message.reply_to, id.trim_start_matches("m-")],
            );
        }
    }

    /// Notes who takes part in a reply, so that finding their threads reads none of its messages.
    pub fn add_party(&self, message: &Message, address: &str) {
        if message.thread != message.id {
            self.run(
                "INSERT INTO mail_parties VALUES (?1, ?2) ON CONFLICT DO NOTHING",
                cells![message.thread, address],
            );
        }
    }

    /// `condition` is SQL on a table called `d`.
    pub fn deliveries(&self, condition: &str, parameters: Vec<Cell>) -> Result<Vec<Delivery>> {
        let sql = format!("SELECT {DELIVERY} FROM mail_deliveries d WHERE {condition} ORDER BY d.number");
        self.rows(&sql, parameters)?.iter().map(delivery).collect()
    }

    pub fn deliveries_of(&self, message: &str) -> Result<Vec<Delivery>> {
        self.deliveries("message = ?1", cells![message])
    }

    pub fn insert_delivery(&self, Delivery { id, message, recipient, session, via, state, updated_at }: &Delivery) {
        self.run(
            "INSERT INTO mail_deliveries (id, message, recipient, session, via, state, updated_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
            cells![id, message, recipient, session, name(via), name(state), updated_at],
        );
    }

    /// Changes a delivery only if it is still as it was read, so that the loser of a race does nothing.
    pub fn advance(&self, old: &Delivery, state: DeliveryState, session: Option<&str>) -> Delivery {
        self.run(
            "UPDATE mail_deliveries SET state = ?1, session = ?2, updated_at = ?3, changed = ?8 \
             WHERE message = ?4 AND recipient = ?5 AND state = ?6 AND coalesce(session, '') = coalesce(?7, '')",
            cells![
                name(&state),
                session,
                self.now(),
                old.message,
                old.recipient,
                name(&old.state),
                old.session,
                self.next_number(0)
            ],
        );
        Delivery { state, session: session.map(Into::into), updated_at: self.now(), ..old.clone() }
    }

    /// The held mail of a work item, then that of its sessions.
    pub fn held_for(&self, item: &str) -> Result<Vec<Delivery>> {
        let own = self.deliveries("recipient = ?1 AND state = 'held'", cells![address::task(item)])?;
        let earlier = self.deliveries(
            "recipient IN (SELECT address FROM mail_sessions WHERE item = ?1) AND state = 'held'",
            cells![item],
        )?;
        Ok([own, earlier].concat())
    }

    pub fn session(&self, address: &str) -> Result<Session> {
        if address::scheme(address) != Some(Scheme::Run) {
            return Ok(Session::default());
        }
        let row = self.row("SELECT item, live FROM mail_sessions WHERE address = ?1", cells![address])?;
        Ok(row.map(|row| Session { item: row.optional(0), is_live: row.number(1) == 1 }).unwrap_or_default())
    }

    pub fn put_session(&self, address: &str, item: Option<&str>, is_live: bool) {
        if is_live {
            self.run("UPDATE mail_sessions SET live = 0 WHERE item = ?1 AND live = 1", cells![item]);
        }
        self.run(
            "INSERT INTO mail_sessions (address, item, live) VALUES (?1, ?2, ?3) ON CONFLICT (address) DO UPDATE SET item = coalesce(mail_sessions.item, ?2), live = ?3",
            cells![address, item, is_live],
        );
    }

    /// The session that can take an address's mail now.
    pub fn live_session(&self, address: &str) -> Result<Option<String>> {
        Ok(match address::scheme(address) {
            Some(Scheme::Task) => self
                .texts(
                    "SELECT address FROM mail_sessions WHERE item = ?1 AND live = 1",
                    cells![address::part(address)],
                )?
                .pop(),
            _ => self.session(address)?.is_live.then(|| address.into()),
        })
    }

    /// The id of the work item that an address is, or stands for.
    pub fn item_of(&self, address: &str) -> Result<Option<String>> {
        match address::scheme(address) {
            Some(Scheme::Task) => Ok(Some(address::part(address).into())),
            _ => Ok(self.session(address)?.item),
        }
    }
}
