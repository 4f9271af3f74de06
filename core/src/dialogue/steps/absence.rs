//! Records that a seat gave no answer.

use super::locked::LockedDialogue;
use crate::api::Absence;
use crate::base::refusal::{Code, Result};
use crate::base::text;
use crate::dialogue::history::journal::Kept;
use crate::dialogue::history::publish;

impl LockedDialogue<'_> {
    /// Uses up the turns that are due, or with `remaining` all that are left, of one seat or of all.
    /// A finished turn is never given up: that would let someone pick the answers.
    pub fn absent(&mut self, actor_id: Option<&str>, reason: &str, remaining: bool) -> Result<Vec<String>> {
        if let Some(rounds) = self.take_landed(actor_id) {
            return Ok(rounds);
        }
        let world = self.world();
        let ledger = &self.record.ledger;
        let definition = self.definition();
        let reason = text::excerpt(reason, 500);
        if reason.is_empty() {
            return Err(Code::BadRequest.refuse("an absence needs a reason"));
        }
        if !definition.allow_absences {
            return Err(Code::AbsenceForbidden.refuse("the frozen definition does not allow absences"));
        }
        self.scanner.check("the reason", reason.as_bytes())?;
        definition.slot(ledger.entries.len())?;
        actor_id.map(|actor_id| definition.actor(actor_id)).transpose()?;
        let range = if remaining { ledger.entries.len()..definition.schedule.len() } else { ledger.due() };
        let slots = definition
            .schedule
            .get(range)
            .unwrap_or_default()
            .iter()
            .filter(|slot| actor_id.is_none_or(|id| id == slot.actor_id));
        let unanswered = slots.filter(|slot| self.journal().ready(&slot.round_id).and_then(Kept::turn).is_none());
        let recorded_at = world.timestamp();
        let absences: Vec<_> = unanswered
            .map(|slot| Absence {
                round_id: slot.round_id.clone(),
                actor_id: slot.actor_id.clone(),
                reason: reason.clone(),
                recorded_at: recorded_at.clone(),
            })
            .collect();
        if absences.is_empty() {
            let refusal = Code::WrongActor
                .refuse(format!("{} has no unanswered turn that is due", actor_id.unwrap_or("the dialogue")));
            return Err(refusal.hint(format!("To see what is due: {}", self.record.place.command("status"))));
        }
        self.require_unclaimed()?;
        publish::check_committable(world, &self.record.place)?;
        self.writer.note(|journal| absences.into_iter().for_each(|absence| journal.keep(Kept::Absent(absence))))?;
        self.close()
    }
}
