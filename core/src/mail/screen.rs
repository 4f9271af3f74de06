//! Lets another area rule on mail to a channel, inside the send's own transaction.

use super::address::{self, Scheme};
use super::engine::{Caller, Engine};
use super::input::invalid;
use super::store::Transaction;
use crate::api::mail::Message;
use crate::base::refusal::{Refusal, Result};
use crate::base::store;

pub enum Screened {
    /// It has nothing to say about this mail.
    Open,
    /// The mail goes to these addresses, in place of the channel's members.
    Only(Vec<String>),
    /// Nothing is sent, since the mail with this id said the same.
    Repeat(Option<String>),
    /// Nothing is sent, but what the screen wrote is kept.
    Refused(Refusal),
}

pub trait Screen {
    /// Does the slow work that `screen` put off, now that no transaction is open. True if there was any, so that it is to be tried again.
    fn catch_up(&self) -> bool;

    fn rules_on(&self, store: &store::Transaction<'_>, to: &[String]) -> Result<bool>;

    /// `speaks_for` is the sender's address, and its work item's.
    fn screen(
        &self,
        store: &store::Transaction<'_>,
        message: &Message,
        speaks_for: &[String],
        now_ms: u64,
    ) -> Result<Screened>;
}

fn check_members(transaction: &Transaction<'_>, members: &[&str]) -> Result<()> {
    members.iter().try_for_each(|member| match transaction.profile().parse(member, "a role's address")? {
        Scheme::Human | Scheme::Agent | Scheme::Task if *member != transaction.profile().system() => Ok(()),
        _ => Err(invalid("a role's address", "must be a person's, an agent's or a work item's")),
    })
}

impl<'w> Engine<'w> {
    pub fn screened(self, screen: &'w dyn Screen) -> Self {
        Self { screen: Some(screen), ..self }
    }

    /// A reply to the sender of screened mail is screened too, as mail to the same channel.
    /// Screened mail is a thread of its own, since all who take part in a thread may read the whole of it.
    pub(super) fn screen(
        &self,
        transaction: &Transaction<'_>,
        message: &mut Message,
        target: Option<&Message>,
    ) -> Result<Screened> {
        let Some(screen) = self.screen else { return Ok(Screened::Open) };
        let mut to = &message.to;
        if let Some(target) =
            target.filter(|_| message.kind != "answer" && message.from != transaction.profile().system())
            && screen.rules_on(transaction, &target.to)?
            && !screen.rules_on(transaction, to)?
        {
            if to.iter().any(|address| *address != target.from) {
                let problem = format!("must be {} or {} in a reply to guarded mail", target.from, target.to.join(", "));
                return Err(invalid("to", &problem).hint("To tell another of it, send a message that is no reply."));
            }
            to = &target.to;
        }
        if !to.iter().any(|to| address::scheme(to) == Some(Scheme::Channel)) {
            return Ok(Screened::Open);
        }
        let alone = Message { to: to.clone(), thread: message.id.clone(), reply_to: None, ..message.clone() };
        let screened =
            screen.screen(transaction, &alone, &transaction.mailboxes(&message.from)?, transaction.now_ms)?;
        if !matches!(screened, Screened::Open) {
            *message = alone;
        }
        Ok(screened)
    }

    /// The addresses that a caller speaks for; `None` for a person who decides, and so sees everything.
    pub fn own_addresses(&self, caller: &Caller) -> Result<Option<Vec<String>>> {
        self.read(|transaction| {
            let principal = transaction.authorize(caller)?;
            (!principal.decides).then(|| transaction.mailboxes(&principal.address)).transpose()
        })
    }

    pub fn check_members(&self, members: &[&str]) -> Result<()> {
        self.read(|transaction| check_members(transaction, members))
    }

    /// Makes these a channel's only members, in one transaction with `work`, which is told of those who lost their place.
    pub fn set_up_channel<T>(
        &self,
        caller: &Caller,
        name: &str,
        members: &[&str],
        work: &dyn Fn(&store::Transaction<'_>, &[String]) -> Result<T>,
    ) -> Result<T> {
        self.write(|transaction| {
            transaction.require_decider(caller, "bind a channel")?;
            transaction.profile().complete("channel", name, "channel")?;
            check_members(transaction, members)?;
            let mut dropped = transaction.channel(name)?.members;
            dropped.retain(|member| !members.contains(&member.as_str()));
            transaction.run("DELETE FROM mail_members WHERE channel = ?1", store::cells![name]);
            transaction.add_members(name, members);
            work(transaction, &dropped)
        })
    }
}
