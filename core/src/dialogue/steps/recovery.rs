//! Clears up after attempts that failed or whose runner died.

use super::locked::LockedDialogue;
use super::receipt;
use super::seat::Seat;
use crate::agents::pool::Pool;
use crate::agents::scratch;
use crate::api::Phase;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text;
use crate::dialogue::history::journal::Attempt;

impl LockedDialogue<'_> {
    /// The locks are ours, so no runner or supervised worker of an earlier run is alive.
    pub(super) fn recover(&mut self) -> Result<()> {
        let attempts = self.journal().attempts.clone();
        for attempt in attempts.iter().filter(|attempt| attempt.running || attempt.unclean) {
            self.clean_up(attempt).map_err(|refusal| self.block(refusal))?;
        }
        scratch::sweep(self.world(), self.record.place.git());
        if attempts.iter().any(|attempt| attempt.running) {
            self.folder().inspect(|folder| receipt::close_abandoned(self.world(), folder));
        }
        if self.working.status == Phase::Blocked {
            self.unblock()?;
        }
        self.writer.note(|journal| {
            journal.attempts.iter_mut().for_each(|attempt| (attempt.running, attempt.unclean) = (false, false))
        })
    }

    /// Stops what this run's failed attempts left outside their process trees.
    pub(super) fn clean_up_failures(&mut self) -> Result<()> {
        let attempts = self.journal().attempts.clone();
        for attempt in attempts.iter().filter(|attempt| attempt.unclean) {
            let cleaned = if attempt.record.code == Code::WorkerAlive.name() {
                Err(Code::WorkerAlive.refuse(format!("the worker of {} could not be stopped", attempt.record.round_id)))
            } else {
                self.clean_up(attempt)
            };
            cleaned.map_err(|refusal| self.block(refusal))?;
            self.writer.note(|journal| {
                journal.attempt(&attempt.record.id).into_iter().for_each(|attempt| attempt.unclean = false)
            })?;
        }
        Ok(())
    }

    fn clean_up(&self, Attempt { record, unclean, .. }: &Attempt) -> Result<()> {
        let world = self.world();
        let definition = self.definition();
        let Some(clean_up) = definition.actor(&record.actor_id)?.runtime()?.clean_up.filter(|_| *unclean) else {
            return Ok(());
        };
        let seat = Seat::of_attempt(definition, record)?;
        let pool = Pool::new(world);
        let mut call = seat.call(world, &pool, definition, &self.record.place.site())?;
        // The attempt's own directory is gone.
        call.places.work = call.places.base.clone();
        pool.finish(clean_up(&call))
    }

    /// Keeps the claim, so that no second worker starts beside one that may be alive.
    fn block(&mut self, cause: Refusal) -> Refusal {
        if let Some(folder) = self.folder().filter(|_| self.holds_own_claim() && self.working.status != Phase::Blocked)
        {
            self.working.status = Phase::Blocked;
            self.working.blocked_reason = Some(text::one_line(&cause.message));
            self.working.touch(self.world().timestamp());
            // The journal blocks the dialogue too, so this only informs MADP's readers.
            let _ = folder.write_state(&self.working);
        }
        let refusal = Code::Blocked.refuse(format!("{} is BLOCKED: {cause}", self.record.place.label));
        Refusal { hint: cause.hint, ..refusal }.and_hint("Once the worker is gone, repeat this command.")
    }

    fn unblock(&mut self) -> Result<()> {
        let Some(folder) = self.folder().filter(|_| self.holds_own_claim()) else {
            let reason = self.working.blocked_reason.as_deref().unwrap_or("no reason is recorded");
            let refusal = Code::Blocked.refuse(format!("the dialogue is BLOCKED: {reason}"));
            return Err(refusal.hint(
                "MADP blocked it. Once the cause is mended, restore state.json from Git and delete .dialogue-lock.",
            ));
        };
        self.working.status = Phase::Claimed;
        self.working.blocked_reason = None;
        folder.write_state(&self.working)
    }
}
