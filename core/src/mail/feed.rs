//! What is new to a reader: the latest threads, and the changes since a cursor.

use serde_json::{Value, json};

use super::engine::{Caller, Engine, Principal};
use super::ids;
use super::input::invalid;
use super::mailbox::Page;
use super::rows::{self, DELIVERY};
use super::store::{Transaction, cells};
use crate::api::mail::{Message, Thread, Threads};
use crate::base::refusal::Result;

const MOST_CHANGES: u64 = 200;

/// Whether the reader `?1` takes part in the message `m`. It is empty for one who decides.
const READABLE: &str = "(?1 = '' OR m.sender = ?1 OR EXISTS (SELECT 1 FROM mail_deliveries x WHERE x.message = m.id AND x.recipient = ?1))";

fn limited_to(reader: &Principal) -> &str {
    if reader.decides { "" } else { &reader.address }
}

pub struct Changes {
    /// Each has a `type`, and the `cursor` that follows it.
    pub events: Vec<Value>,
    pub cursor: String,
    pub has_more: bool,
}

impl Transaction<'_> {
    /// The cursor up to which there are few enough changes for one page.
    fn horizon(&self, after: &str) -> Result<String> {
        let limits = self.texts(
            "SELECT (SELECT substr(id, 3) FROM mail_messages WHERE id > ?1 ORDER BY id LIMIT 1 OFFSET ?3) UNION ALL \
             SELECT (SELECT changed FROM mail_deliveries WHERE changed > ?2 ORDER BY changed LIMIT 1 OFFSET ?3)",
            cells![format!("m-{after}"), after, MOST_CHANGES],
        )?;
        Ok(limits.into_iter().fold(self.last_number(), Ord::min))
    }
}

impl Engine<'_> {
    /// The cursor of the latest change.
    pub fn head(&self) -> Result<String> {
        self.read(|transaction| Ok(transaction.last_number()))
    }

    /// A delivery that changed twice is given once, as it stands.
    pub fn changes(&self, caller: &Caller, after: &str) -> Result<Changes> {
        ids::decode(after).ok_or_else(|| invalid("after", "must be the cursor of an earlier event"))?;
        self.read(|transaction| {
            let (reader, cursor) = (transaction.authorize(caller)?, transaction.horizon(after)?);
            let mut events = Vec::new();
            let range = cells![limited_to(&reader), format!("m-{after}"), format!("m-{cursor}")];
            for message in transaction.messages(&format!("id > ?2 AND id <= ?3 AND {READABLE}"), range)? {
                let at = message.id.trim_start_matches("m-").to_owned();
                let external = self.is_external(transaction, &message.from)?;
                events.push((at, "message.new", json!({ "message": message, "external": external })));
            }
            let sql = format!(
                "SELECT {DELIVERY}, d.changed FROM mail_deliveries d JOIN mail_messages m ON m.id = d.message \
                 WHERE d.changed > ?2 AND d.changed <= ?3 AND {READABLE} ORDER BY d.changed, d.number"
            );
            for row in transaction.rows(&sql, cells![limited_to(&reader), after, cursor])? {
                events.push((row.text(7), "delivery.changed", json!({ "delivery": rows::delivery(&row)? })));
            }
            // An answer shares its cursor with the deliveries that it settles, and comes last, so that none is skipped.
            events.sort_by(|one, other| (&one.0, one.1).cmp(&(&other.0, other.1)));
            let mut safe = after.to_owned();
            let mut events = events.into_iter().peekable();
            let mut page = Vec::new();
            while let Some((at, kind, mut event)) = events.next() {
                if events.peek().is_none_or(|next| next.0 != at) {
                    safe = at;
                }
                crate::base::json::extend(&mut event, json!({ "type": kind, "cursor": safe }));
                page.push(event);
            }
            Ok(Changes { events: page, has_more: cursor < transaction.last_number(), cursor })
        })
    }

    pub fn threads(&self, caller: &Caller, page: Page) -> Result<Threads> {
        let sql = format!(
            "SELECT l.number, l.envelope, f.envelope, (SELECT count(*) FROM mail_messages WHERE thread = l.thread) \
             FROM mail_messages l JOIN mail_messages f ON f.id = l.thread WHERE l.number < ?2 \
             AND NOT EXISTS (SELECT 1 FROM mail_messages n WHERE n.thread = l.thread AND n.number > l.number) \
             AND EXISTS (SELECT 1 FROM mail_messages m WHERE m.thread = l.thread AND {READABLE}) ORDER BY l.number DESC LIMIT ?3"
        );
        self.read(|transaction| {
            let reader = transaction.authorize(caller)?;
            let rows =
                transaction.rows(&sql, cells![limited_to(&reader), page.cursor.unwrap_or(u64::MAX), page.limit + 1])?;
            let mut rows = Vec::from_iter(rows.into_iter().map(|row| (row.number(0), row)));
            let cursor = page.cut(&mut rows);
            let entry = |message: Message| {
                let delivery = transaction.own_delivery(&reader, &message.id)?;
                self.entry(transaction, message, delivery)
            };
            let threads = rows.iter().map(|(_, row)| {
                Ok(Thread { last: entry(row.json(1)?)?, first: entry(row.json(2)?)?, messages: row.number(3) })
            });
            Ok(Threads { threads: threads.collect::<Result<_>>()?, cursor })
        })
    }
}
