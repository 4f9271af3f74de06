//! Reading (§7.1). Each way in applies the read rule, and answers "hidden" as it answers "absent" (§9.3).

use super::address;
use super::engine::{Caller, Engine, Principal};
use super::input::invalid;
use super::rows::{self, DELIVERY};
use super::store::{Transaction, cells};
use super::terms::name;
use crate::api::mail::{Delivery, DeliveryState, Entries, Entry, Message};
use crate::base::refusal::{Code, Result};
use crate::mail::engine::no_such_message;

const MOST_ENTRIES: u64 = 1000;
const POLL_MS: u64 = 100;
const UNREAD: [DeliveryState; 4] =
    [DeliveryState::Held, DeliveryState::Sending, DeliveryState::Pushed, DeliveryState::Notified];

/// Which of a mailbox's messages are listed.
#[derive(Clone, Copy)]
struct Listed<'a> {
    recipient: Option<&'a str>,
    states: &'a [DeliveryState],
    has_open_questions: bool,
}

#[derive(Clone, Copy)]
pub struct Page {
    pub(super) limit: u64,
    pub(super) cursor: Option<u64>,
}

impl Page {
    pub const FULL: Self = Self { limit: MOST_ENTRIES, cursor: None };

    pub fn new(limit: Option<u64>, cursor: Option<u64>) -> Result<Self> {
        match limit.unwrap_or(MOST_ENTRIES) {
            limit @ 1..=MOST_ENTRIES => Ok(Self { limit, cursor }),
            _ => Err(invalid("limit", &format!("must be from 1 to {MOST_ENTRIES}"))),
        }
    }

    /// Cuts numbered rows, of which one more than the limit were asked for. Gives the next cursor.
    pub(super) fn cut<T>(self, rows: &mut Vec<(u64, T)>) -> Option<u64> {
        let has_more = rows.len() as u64 > self.limit;
        rows.truncate(self.limit as usize);
        rows.last().filter(|_| has_more).map(|(number, _)| *number)
    }
}

impl Transaction<'_> {
    /// The addresses whose mail is a principal's own.
    pub fn mailboxes(&self, principal: &str) -> Result<Vec<String>> {
        let item = self.session(principal)?.item.map(|item| address::task(&item));
        Ok([principal.into()].into_iter().chain(item).collect())
    }

    pub fn mark_read(&self, delivery: Delivery) -> Delivery {
        if UNREAD.contains(&delivery.state) {
            self.advance(&delivery, DeliveryState::Read, delivery.session.as_deref())
        } else {
            delivery
        }
    }

    pub fn own_delivery(&self, principal: &Principal, message: &str) -> Result<Option<Delivery>> {
        let mailboxes = self.mailboxes(&principal.address)?;
        Ok(self
            .deliveries("message = ?1 AND recipient IN (?2, ?3)", cells![message, mailboxes.first(), mailboxes.last()])?
            .pop())
    }

    /// One readable message opens its whole thread.
    fn in_open_thread(&self, principal: &Principal, id: &str) -> Result<Message> {
        let message = self.message(id)?.ok_or_else(|| no_such_message("message"))?;
        if self.takes_part(principal, &message)? {
            return Ok(message);
        }
        for other in self.messages("thread = ?1", cells![message.thread])? {
            if self.takes_part(principal, &other)? {
                return Ok(message);
            }
        }
        Err(no_such_message("message"))
    }
}

impl Engine<'_> {
    pub(super) fn entry(
        &self,
        transaction: &Transaction<'_>,
        message: Message,
        delivery: Option<Delivery>,
    ) -> Result<Entry> {
        let open = message.asks()
            && transaction.count("SELECT count(answer) FROM mail_questions WHERE id = ?1", cells![message.id])? == 0;
        let external = self.is_external(transaction, &message.from)?;
        let gate = message.gate(transaction.profile()).is_some();
        Ok(Entry { message, delivery, external, open, gate })
    }

    /// A page of the messages that `condition` picks, oldest first. It has the parameter `?1`.
    fn entries(
        &self,
        transaction: &Transaction<'_>,
        reader: &Principal,
        (condition, value): (&str, &str),
        page: Page,
    ) -> Result<Entries> {
        // The plus keeps SQLite from walking every message in order.
        let sql = format!(
            "SELECT number, envelope FROM mail_messages WHERE {condition} AND +number > ?2 ORDER BY +number LIMIT ?3"
        );
        let rows = transaction.rows(&sql, cells![value, page.cursor.unwrap_or(0), page.limit + 1])?;
        let mut rows = rows.iter().map(|row| Ok((row.number(0), row.json::<Message>(1)?))).collect::<Result<_>>()?;
        let cursor = page.cut(&mut rows);
        let entry = |(_, message): (_, Message)| {
            let delivery = transaction.own_delivery(reader, &message.id)?;
            self.entry(transaction, message, delivery)
        };
        Ok(Entries { entries: rows.into_iter().map(entry).collect::<Result<_>>()?, cursor })
    }

    pub fn inbox(
        &self,
        caller: &Caller,
        recipient: Option<&str>,
        states: &[DeliveryState],
        page: Page,
        marks_read: bool,
    ) -> Result<Entries> {
        self.list_mail(caller, Listed { recipient, states, has_open_questions: true }, page, marks_read)
    }

    /// The caller's unread mail, less the open questions, which have a list of their own.
    pub fn unread_news(&self, caller: &Caller, page: Page) -> Result<Entries> {
        self.list_mail(caller, Listed { recipient: None, states: &[], has_open_questions: false }, page, false)
    }

    /// Each state is one short walk of an index, so a page costs the same in a mailbox of any size.
    fn list_mail(&self, caller: &Caller, listed: Listed<'_>, page: Page, marks_read: bool) -> Result<Entries> {
        let Listed { recipient, states, has_open_questions } = listed;
        let settled = "AND NOT EXISTS (SELECT 1 FROM mail_questions q WHERE q.id = d.message AND q.answer IS NULL)";
        let settled = if has_open_questions { "" } else { settled };
        // Given `state = ?2`, PostgreSQL would walk all deliveries by number, and pass over everyone else's.
        // SQLite would not seek by a pair.
        let before = if crate::base::store::location::is_postgres(&self.location) {
            "d.state >= ?2 AND (d.state, d.number) < (?2, ?3)"
        } else {
            "d.state = ?2 AND d.number < ?3"
        };
        let sql = format!(
            "SELECT {DELIVERY}, d.number, m.envelope FROM mail_deliveries d JOIN mail_messages m ON m.id = d.message \
             WHERE d.recipient = ?1 AND {before} {settled} ORDER BY d.state DESC, d.number DESC LIMIT ?4"
        );
        let states = std::collections::BTreeSet::from_iter(
            if states.is_empty() { &UNREAD[..] } else { states }.iter().map(name),
        );
        let list = |transaction: &Transaction<'_>| {
            let reader = transaction.authorize(caller)?;
            let mut mailboxes = transaction.mailboxes(&reader.address)?;
            if let Some(recipient) = recipient {
                transaction.profile().parse(recipient, "recipient")?;
                if !reader.decides && !mailboxes.iter().any(|own| own == recipient) {
                    return Err(Code::Forbidden.on("recipient", "only a person may read another's mailbox"));
                }
                mailboxes = vec![recipient.into()];
            }
            let mut found = Vec::new();
            for (mailbox, state) in
                mailboxes.iter().flat_map(|mailbox| states.iter().map(move |state| (mailbox, state)))
            {
                let rows =
                    transaction.rows(&sql, cells![mailbox, state, page.cursor.unwrap_or(u64::MAX), page.limit + 1])?;
                found.extend(rows.into_iter().map(|row| (row.number(7), row)));
            }
            found.sort_by_key(|(number, _)| std::cmp::Reverse(*number));
            let cursor = page.cut(&mut found);
            let entry = |(_, row): &(_, _)| {
                let delivery = rows::delivery(row)?;
                self.entry(
                    transaction,
                    row.json(8)?,
                    Some(if marks_read { transaction.mark_read(delivery) } else { delivery }),
                )
            };
            Ok(Entries { entries: found.iter().map(entry).collect::<Result<_>>()?, cursor })
        };
        if marks_read { self.write(list) } else { self.read(list) }
    }

    pub fn thread(&self, caller: &Caller, id: &str, page: Page) -> Result<Entries> {
        self.read(|transaction| {
            let reader = transaction.authorize(caller)?;
            self.entries(transaction, &reader, ("thread = ?1", &transaction.in_open_thread(&reader, id)?.thread), page)
        })
    }

    pub fn read_message(&self, caller: &Caller, id: &str) -> Result<Entry> {
        self.write(|transaction| {
            let reader = transaction.authorize(caller)?;
            let message = transaction.in_open_thread(&reader, id)?;
            self.entry(
                transaction,
                message,
                transaction.own_delivery(&reader, id)?.map(|delivery| transaction.mark_read(delivery)),
            )
        })
    }

    /// As [`Self::read_message`], but it stays unread.
    pub fn peek(&self, caller: &Caller, id: &str) -> Result<Entry> {
        self.read(|transaction| {
            let reader = transaction.authorize(caller)?;
            self.entry(transaction, transaction.in_open_thread(&reader, id)?, transaction.own_delivery(&reader, id)?)
        })
    }

    /// Marks one of the caller's own deliveries read.
    pub fn read_delivery(&self, caller: &Caller, id: &str) -> Result<Delivery> {
        self.write(|transaction| {
            // A delivery's id is drawn right after its message's, which saves each send an index.
            let found = transaction.deliveries(
                "message = (SELECT max(id) FROM mail_messages WHERE id < ?1) AND id = ?2 AND recipient = ?3",
                cells![id.replacen("d-", "m-", 1), id, transaction.authorize(caller)?.address],
            );
            let absent = || Code::NotFound.on("delivery", "there is no such delivery, or it is not yours");
            Ok(transaction.mark_read(found?.pop().ok_or_else(absent)?))
        })
    }

    /// The open gates, with either every blocking question or every question to the caller.
    pub fn open_questions(&self, caller: &Caller, only_own: bool, page: Page) -> Result<Entries> {
        self.read(|transaction| {
            let reader = transaction.require_decider(caller, "list the open gates")?;
            let condition = "id IN (SELECT id FROM mail_questions q WHERE answer IS NULL AND (gate IS NOT NULL OR \
                CASE ?1 WHEN '' THEN blocking = 1 ELSE EXISTS (SELECT 1 FROM mail_deliveries WHERE message = q.id AND recipient = ?1) END))";
            self.entries(transaction, &reader, (condition, if only_own { &reader.address } else { "" }), page)
        })
    }

    /// The open questions to the caller, read or not. One who decides also gets each gate and each blocking question.
    pub fn questions_for(&self, caller: &Caller, page: Page) -> Result<Entries> {
        self.read(|transaction| {
            let reader = transaction.authorize(caller)?;
            let others = if reader.decides { "gate IS NOT NULL OR blocking = 1 OR" } else { "gate IS NULL AND" };
            let condition = format!(
                "sender <> ?1 AND id IN (SELECT id FROM mail_questions q WHERE answer IS NULL AND \
                 ({others} EXISTS (SELECT 1 FROM mail_deliveries WHERE message = q.id AND recipient = ?1)))"
            );
            self.entries(transaction, &reader, (&condition, &reader.address), page)
        })
    }

    /// `None` for a real answer.
    pub fn reason_of_close(&self, answer: &Message) -> Result<Option<String>> {
        let reason = || answer.detail("/reason").unwrap_or_default().to_owned();
        self.read(|transaction| Ok(answer.is_close(transaction.profile()).then(reason)))
    }

    /// The answer, or `None` if the time runs out first. It stays unread, since whoever waited may have gone.
    pub fn wait(&self, caller: &Caller, id: &str, timeout_ms: u64) -> Result<Option<Entry>> {
        let deadline = self.world.monotonic_ms().saturating_add(timeout_ms);
        loop {
            let answer = self.read(|transaction| {
                if transaction.in_open_thread(&transaction.authorize(caller)?, id)?.asks() {
                    transaction.answer_to(id)
                } else {
                    Err(invalid("message", "is no question or handoff, so it will have no answer"))
                }
            })?;
            match (answer, deadline.saturating_sub(self.world.monotonic_ms())) {
                (Some(answer), _) => {
                    return self.read(|transaction| self.entry(transaction, answer.clone(), None).map(Some));
                }
                (None, 0) => return Ok(None),
                (None, left) => self.world.sleep(left.min(POLL_MS))?,
            }
        }
    }
}
