//! What is new to a reader: the latest threads, and the changes since a cursor.

use serde_json::{Value, json};

use super::engine::{Caller, Engine, Principal};
use super::ids;
use super::input::invalid;
use super::mailbox::Page;
use super::rows::{self, DELIVERY};
use super::store::{Transaction, cells};
use crate::api::mail::{Entries, Message, Thread, Threads};
use crate::base::refusal::Result;

const MOST_CHANGES: u64 = 200;
const MOST_SEARCHED: u64 = 2000;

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

/// What one look at the store tells all streams.
pub struct News {
    pub cursor: String,
    /// A count of the tokens and agents that may not act. When it changes, any stream may have to end.
    pub barred: String,
    /// `None` is everyone.
    pub concerned: Option<Vec<String>>,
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
            let reader = transaction.authorize(caller)?;
            let cursor = transaction.horizon(after)?;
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

    /// A thread of one message is found among the messages, and any other through its head.
    pub fn threads(&self, caller: &Caller, page: Page) -> Result<Threads> {
        let single = format!(
            "SELECT m.number, m.envelope, m.envelope, 1 FROM mail_messages m WHERE m.id = m.thread AND m.number < ?2 \
             AND NOT EXISTS (SELECT 1 FROM mail_heads WHERE thread = m.id) AND {READABLE} ORDER BY m.number DESC LIMIT ?3"
        );
        let replied = format!(
            "SELECT h.last, (SELECT envelope FROM mail_messages WHERE number = h.last), m.envelope, h.messages \
             FROM mail_heads h CROSS JOIN mail_messages m WHERE m.id = h.thread AND h.last < ?2 \
             AND ({READABLE} OR EXISTS (SELECT 1 FROM mail_parties WHERE thread = h.thread AND address = ?1)) \
             ORDER BY h.last DESC LIMIT ?3"
        );
        self.read(|transaction| {
            let reader = transaction.authorize(caller)?;
            let mut rows = Vec::new();
            for sql in [&single, &replied] {
                let found = transaction
                    .rows(sql, cells![limited_to(&reader), page.cursor.unwrap_or(u64::MAX), page.limit + 1])?;
                rows.extend(found.into_iter().map(|row| (row.number(0), row)));
            }
            rows.sort_by_key(|(number, _)| std::cmp::Reverse(*number));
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

    /// Looks through a bounded stretch of the mail, so a page may be short and still have a cursor.
    pub fn search(&self, caller: &Caller, words: &str, page: Page) -> Result<Entries> {
        let words = words.to_lowercase();
        let sql = format!(
            "SELECT number, envelope FROM mail_messages m WHERE number < ?2 AND {READABLE} ORDER BY number DESC LIMIT ?3"
        );
        self.read(|transaction| {
            let reader = transaction.authorize(caller)?;
            let mut entries = Vec::new();
            let rows =
                transaction.rows(&sql, cells![limited_to(&reader), page.cursor.unwrap_or(u64::MAX), MOST_SEARCHED])?;
            for (searched, row) in (1..).zip(&rows) {
                let message: Message = row.json(1)?;
                let Message { id, from, to, body, choice, .. } = &message;
                let choice = choice.as_deref().unwrap_or_default();
                let text = format!("{id} {from} {} {body} {choice}", to.join(" ")).to_lowercase();
                if words.split_whitespace().all(|word| text.contains(word)) {
                    entries.push(self.entry(transaction, message, None)?);
                }
                if entries.len() as u64 == page.limit || searched == MOST_SEARCHED {
                    return Ok(Entries { entries, cursor: Some(row.number(0)) });
                }
            }
            Ok(Entries { entries, cursor: None })
        })
    }

    /// `since` is the `cursor` and the `barred` of an earlier look.
    pub fn news(&self, since: Option<(&str, &str)>) -> Result<News> {
        let barred = "SELECT (SELECT count(*) FROM mail_tokens WHERE token NOT LIKE '%\"revoked_at\":null%') + \
                      (SELECT count(*) FROM mail_agents WHERE status <> 'approved')";
        let parties = "SELECT sender FROM mail_messages WHERE id > ?1 \
            UNION SELECT recipient FROM mail_deliveries WHERE message > ?1 \
            UNION SELECT sender FROM mail_messages WHERE id IN (SELECT message FROM mail_deliveries WHERE changed > ?2) \
            UNION SELECT recipient FROM mail_deliveries WHERE message IN (SELECT message FROM mail_deliveries WHERE changed > ?2)";
        self.read(|transaction| {
            let cursor = transaction.last_number();
            let barred = transaction.count(barred, Vec::new())?.to_string();
            let concerned = match since.filter(|(_, then)| *then == barred) {
                Some((then, _)) if then == cursor => Some(Vec::new()),
                Some((then, _)) => Some(transaction.texts(parties, cells![format!("m-{then}"), then])?),
                None => None,
            };
            Ok(News { cursor, barred, concerned })
        })
    }

    /// Writes more than a send does, and takes it away again.
    pub fn try_writing(&self) -> Result<()> {
        self.write(|transaction| {
            transaction.run("INSERT INTO mail_claims VALUES ('health', '', ?1, 0)", cells!["0".repeat(256 << 10)]);
            transaction.run("DELETE FROM mail_claims WHERE work = 'health'", Vec::new());
            Ok(())
        })
    }
}
