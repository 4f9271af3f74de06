//! A2A clients: agents outside the host, and whom they may exchange mail with (§8.4, §8.8).

use crate::api::mail::Message;
use crate::base::refusal::{Code, Refusal, Result};
use crate::mail::address::{self, Scheme};
use crate::mail::engine::{Caller, Engine};
use crate::mail::input::invalid;
use crate::mail::store::{Transaction, cells, to_json};

pub fn is_client_name(address: &str) -> bool {
    address::scheme(address) == Some(Scheme::Agent)
        && address::part(address).rsplit('/').next().is_some_and(|handle| handle.starts_with("a2a."))
}

impl Transaction<'_> {
    /// The people on a client's list, which is empty for the owner alone; `None` if it is no client.
    pub fn client(&self, address: &str) -> Result<Option<Vec<String>>> {
        if !is_client_name(address) {
            return Ok(None);
        }
        self.row("SELECT recipients FROM a2a_clients WHERE address = ?1", cells![address])?
            .map(|row| row.json(0))
            .transpose()
    }

    pub fn is_client(&self, address: &str) -> Result<bool> {
        Ok(self.client(address)?.is_some())
    }

    /// With no recipients, a known client keeps its own.
    pub fn put_client(&self, address: &str, recipients: &[String]) -> Result<()> {
        if !is_client_name(address) {
            return Err(invalid("recipients", "are only for an A2A client"));
        }
        let people = recipients.iter().map(|person| self.profile().complete("human", person, "recipients"));
        let conflict = if recipients.is_empty() { "NOTHING" } else { "UPDATE SET recipients = ?2" };
        self.run(
            &format!("INSERT INTO a2a_clients VALUES (?1, ?2) ON CONFLICT (address) DO {conflict}"),
            cells![address, to_json(&people.collect::<Result<Vec<_>>>()?)],
        );
        Ok(())
    }

    /// Whether this work item is of a handoff of the client's that a person has approved.
    pub fn is_handed_over(&self, client: &str, item: &str) -> Result<bool> {
        let task = self.texts("SELECT id FROM a2a_tasks WHERE item = ?1 AND client = ?2 AND canceled_at IS NULL AND declined_at IS NULL", cells![item, client])?.pop();
        Ok(task.map(|task| self.proposal(&task)).transpose()?.is_some_and(|proposal| proposal.approved == Some(true)))
    }

    /// A client has no mailbox, so mail that is in none of its tasks would be lost.
    pub fn client_objection(&self, recipient: &str, message: &Message) -> Result<Option<Refusal>> {
        if !self.is_client(recipient)? {
            return Ok(None);
        }
        let refuse = |problem| Ok(Some(Code::Forbidden.refuse(format!("{recipient} is an A2A client, {problem}"))));
        let mut link = Some(message.clone());
        while let Some(Message { id, from, to, reply_to, .. }) = link {
            if self.row("SELECT 1 FROM a2a_tasks WHERE id = ?1 AND client = ?2", cells![id, recipient])?.is_some() {
                let is_futile = message.asks() && self.task(recipient, &id)?.is_terminal();
                return if is_futile { refuse("and cannot answer in a task that has ended") } else { Ok(None) };
            }
            for party in if from == recipient { to } else { vec![from] } {
                if self.item_of(&party)?.map_or(Ok(false), |item| self.is_handed_over(recipient, &item))? {
                    return Ok(None);
                }
            }
            link = reply_to.map(|id| self.message(&id)).transpose()?.flatten();
        }
        refuse("which sees only replies within its own questions and handoffs")
    }
}

impl Engine<'_> {
    pub fn set_recipients(&self, caller: &Caller, client: &str, recipients: &[String]) -> Result<()> {
        self.write(|transaction| {
            transaction.require_decider(caller, "say whom a client may write to")?;
            transaction.put_client(client, recipients)
        })
    }
}
