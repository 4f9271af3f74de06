//! Keeps a client's handoff, its gate and its work item in step: whichever ends first ends the others.

use super::clients::is_client_name;
use crate::api::mail::{Item, ItemStatus, Message};
use crate::base::refusal::{Code, Result};
use crate::mail::store::{Transaction, cells};
use crate::mail::terms;

impl ItemStatus {
    pub(crate) fn has_ended(self) -> bool {
        matches!(self, Self::Landed | Self::Dropped)
    }
}

impl Transaction<'_> {
    fn handoff_of(&self, item: &str) -> Result<Option<String>> {
        Ok(self.texts("SELECT id FROM a2a_tasks WHERE item = ?1", cells![item])?.pop())
    }

    fn open_proposal(&self, handoff: &str) -> Result<Option<Message>> {
        let proposal = self.proposal(handoff)?;
        Ok(proposal.gate.filter(|_| proposal.approved.is_none()))
    }

    /// Only its gate starts a client's work, and a task that the client has seen end stays ended.
    pub fn check_staging(&self, old: &Item, status: ItemStatus) -> Result<()> {
        let Some(handoff) = self.handoff_of(&old.id)?.filter(|_| status != old.status) else { return Ok(()) };
        let refuse = |problem| Code::Conflict.on("status", format!("task:{} is an A2A handoff that {problem}", old.id));
        let proposal = self.proposal(&handoff)?;
        match (proposal.gate, proposal.approved) {
            _ if old.status.has_ended() => {
                Err(refuse(format!("has been {}, which is final", terms::name(&old.status))))
            }
            _ if status == ItemStatus::Dropped => Ok(()),
            (_, Some(false)) => Err(refuse("was turned down at its gate".into())),
            (Some(gate), None) => {
                Err(refuse("waits at its gate".into()).hint(format!("First: onrecord mail answer {} approve", gate.id)))
            }
            _ => Ok(()),
        }
    }

    /// Closes the handoff of a work item that has ended, and its gate.
    pub fn settle_handoff(&self, item: &str) -> Result<()> {
        let Some(id) = self.handoff_of(item)? else { return Ok(()) };
        let handoff = if self.answer_to(&id)?.is_none() { self.message(&id)? } else { None };
        for open in handoff.into_iter().chain(self.open_proposal(&id)?) {
            self.close(open, "its work item has ended", 0);
        }
        Ok(())
    }

    /// Drops the work item of a client's handoff, once the handoff or its gate has been declined or closed.
    pub fn withdraw_handoff(&self, settled: &Message) -> Result<()> {
        let handoff = match settled.gate_data() {
            Some("task-proposal") => settled.reply_to.as_deref().unwrap_or_default(),
            _ if settled.kind == "handoff" && is_client_name(&settled.from) => &settled.id,
            _ => return Ok(()),
        };
        let id = self.texts("SELECT item FROM a2a_tasks WHERE id = ?1", cells![handoff])?.pop();
        let Some(item) = id.map(|id| self.item(&id)).transpose()?.flatten() else { return Ok(()) };
        self.settle_handoff(&item.id)?;
        if !item.status.has_ended() {
            self.put_item(&Item { status: ItemStatus::Dropped, ..item });
        }
        Ok(())
    }

    /// Whether a thread has a handoff whose work has not ended.
    pub fn has_work_in_hand(&self, thread: &str) -> Result<bool> {
        let sql = "SELECT t.item FROM a2a_tasks t JOIN mail_messages m ON m.id = t.id WHERE m.thread = ?1";
        let items = self.texts(sql, cells![thread])?.iter().map(|id| self.item(id)).collect::<Result<Vec<_>>>()?;
        Ok(items.iter().flatten().any(|item| !item.status.has_ended()))
    }
}
