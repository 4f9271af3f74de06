//! One step of a dialogue: launch what is due, and commit it once it is whole.

use std::cell::RefCell;
use std::collections::VecDeque;

use serde_json::Value;

use super::attempt::{self, Launch};
use super::locked::LockedDialogue;
use super::receipt::{Cleanup, Receipt};
use super::room::Room;
use super::seat::Seat;
use crate::agents::pool::{Pool, Task};
use crate::agents::{checks, confine, probe};
use crate::api::micro_usd;
use crate::base::refusal::{Code, Refusal, RefusalKind, Result};
use crate::base::text;
use crate::dialogue::history::journal::Kept;
use crate::dialogue::history::publish;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::layout;
use crate::turn;

/// How many of one seat's parts run at once. More would soon meet a provider's limit on requests.
const PARTS_AT_ONCE: usize = 3;

/// One actor's launches that have yet to begin, each with its place among all.
type Queue = RefCell<VecDeque<(usize, Launch)>>;

/// The seats of the turns that are due: one actor's, or else every primary's.
pub fn choose(record: &Record<'_>, actor_id: Option<&str>, reason: Option<&str>) -> Result<Vec<Seat>> {
    let world = record.world;
    let ledger = &record.ledger;
    let definition = &record.ledger.definition;
    definition.slot(ledger.entries.len())?;
    match (actor_id, reason) {
        (Some(actor_id), _) => {
            let first = Seat::due(world, definition, ledger.entries.len(), actor_id, reason)?;
            let is_theirs =
                |index: &usize| definition.slot(*index).is_ok_and(|slot| slot.actor_id == first.slot.actor_id);
            let further = ledger.due().filter(|index| *index > first.index).filter(is_theirs);
            let further = further.map(|index| Seat::new(world, definition, index, actor_id, reason));
            [Ok(first.clone())].into_iter().chain(further).collect()
        }
        (None, Some(_)) => Err(Code::BadRequest
            .refuse("a substitution reason needs the substitute to be named")
            .hint("Add: --actor SUBSTITUTE")),
        (None, None) => ledger
            .due()
            .map(|index| Seat::new(world, definition, index, &definition.slot(index)?.actor_id, None))
            .collect(),
    }
}

impl LockedDialogue<'_> {
    /// Runs the seats that have no turn kept, side by side. Gives the round ids that were committed,
    /// which are none while a blind group still lacks a seat.
    pub fn launch(&mut self, mut seats: Vec<Seat>, timeout_ms: Option<u64>) -> Result<Vec<String>> {
        let world = self.world();
        let first = seats.first().cloned().ok_or_else(|| Code::Internal.refuse("there is no seat to launch"))?;
        seats.retain(|seat| self.journal().ready(&seat.slot.round_id).is_none());
        // A cancellation that came during the last commit must not start a worker.
        world.sleep(0)?;
        self.require_unclaimed()?;
        publish::check_committable(world, &self.record.place)?;
        let mut launches = Vec::<Launch>::new();
        for seat in &seats {
            let checked = launches.iter().find(|launch| launch.seat.actor.actor_id == seat.actor.actor_id);
            launches.push(match checked {
                Some(launch) => Launch { seat: seat.clone(), ..launch.clone() },
                None => self.preflight(seat, timeout_ms).map_err(|refusal| self.explain(seat, refusal))?,
            });
        }
        self.prepare_room(&seats)?;
        let claimed = self.claim_for_runner(&first);
        let receipt = |launch: &Launch| {
            Receipt::open(world, &self.folder().filter(|_| claimed.is_ok())?, &launch.seat, &launch.argv)
        };
        let receipts: Vec<_> = launches.iter().map(receipt).collect();
        let results = if claimed.is_ok() { self.run_all(launches) } else { Vec::new() };
        let failure = self.combine(&seats, &results);
        let (outcome, cleanup) = self.conclude(claimed.and(failure.map_or(Ok(()), Err)));
        for (receipt, result) in receipts.into_iter().zip(&results) {
            let failure =
                result.as_ref().err().or(outcome.as_ref().err().filter(|_| results.iter().all(Result::is_ok)));
            if let Some(receipt) = receipt {
                receipt.close(world, cleanup, failure.map(|refusal| refusal.message.as_str()));
            }
        }
        outcome
    }

    fn prepare_room(&mut self, seats: &[Seat]) -> Result<()> {
        let site = self.record.place.site();
        if seats.iter().all(|seat| seat.in_place(self.definition(), &site).is_some()) {
            return Ok(());
        }
        if self.room.is_none() && self.definition().asks_for_proofs() {
            confine::check(self.world(), self.record.place.git(), &[])?;
        }
        let mut room = self.room.take().map_or_else(|| Room::open(&self.record), Ok)?;
        room.prepare(self.staging, &self.record, &self.scanner, seats)?;
        self.room = Some(room);
        Ok(())
    }

    /// Everything that can be known to fail before a worker is paid for.
    fn preflight(&self, seat: &Seat, timeout_ms: Option<u64>) -> Result<Launch> {
        let world = self.world();
        let place = &self.record.place;
        self.budget().allowance(&self.spent())?;
        let round_id = &seat.slot.round_id;
        let actor_id = &seat.actor.actor_id;
        if let Some(folder) = self.folder() {
            let files =
                [layout::turn(round_id, actor_id), layout::evidence(round_id, actor_id), layout::work(round_id)];
            files.iter().try_for_each(|file| folder.contained(file).map(drop))?;
        }
        if let Some(commit) = self.definition().subject.as_ref().and_then(|subject| subject.source_commit.as_ref())
            && world.commit_id(place.git(), commit)?.is_none()
        {
            let refusal =
                Code::UnknownRevision.refuse(format!("the source under review, commit {commit}, is not in this clone"));
            return Err(refusal.hint(format!("Fetch it with: git fetch origin {commit}")));
        }
        let pool = Pool::new(world);
        let mut call = seat.call(world, &pool, self.definition(), &place.site())?;
        let argv = turn::seat::runnable(&call)?.argv;
        let required = &seat.actor.required_capabilities;
        // A later round of a review may be taken on another day, or another machine.
        let is_first_here = self.definition().has_review_rules() && !self.versions.borrow().contains_key(actor_id);
        if is_first_here && let Some(failure) = checks::first_failure(&pool.finish(checks::run(&mut call, false))?) {
            return Err(failure);
        }
        let capabilities =
            if required.is_empty() { Value::Null } else { pool.finish(probe::capabilities(&call, required))? };
        Ok(Launch { seat: seat.clone(), argv, capabilities, timeout_ms })
    }

    /// Gives one result for each launch. Once an actor has failed, its other parts are not begun, and count as no failure.
    fn run_all(&self, launches: Vec<Launch>) -> Vec<Result<()>> {
        let pool = Pool::new(self.world());
        let results = RefCell::new(vec![Ok(()); launches.len()]);
        let mut queues = Vec::<(String, Queue)>::new();
        for (number, launch) in launches.into_iter().enumerate() {
            let actor_id = launch.seat.actor.actor_id.clone();
            match queues.iter_mut().find(|(known, _)| *known == actor_id) {
                Some((_, queue)) => queue.get_mut().push_back((number, launch)),
                None => queues.push((actor_id, RefCell::new([(number, launch)].into()))),
            }
        }
        let mut lanes = Vec::<Task<'_, ()>>::new();
        for _ in 0..PARTS_AT_ONCE {
            for (_, queue) in &queues {
                lanes.push(Box::pin(self.run_lane(&pool, queue, &results)));
            }
        }
        pool.drive(lanes, || self.note_time());
        results.into_inner()
    }

    async fn run_lane(&self, pool: &Pool<'_>, queue: &Queue, results: &RefCell<Vec<Result<()>>>) {
        loop {
            let Some((number, launch)) = queue.borrow_mut().pop_front() else { return };
            let result = attempt::take_turn(self, pool, launch).await;
            if result.is_err() {
                queue.borrow_mut().clear();
            }
            if let Some(place) = results.borrow_mut().get_mut(number) {
                *place = result;
            }
        }
    }

    /// Writes down how long the running attempts have taken, so that killing the runner wins no time back.
    fn note_time(&self) {
        if self.limits.max_seconds.is_some() {
            let now = self.world().wall_ms();
            // The attempt's end is written down too, and fails the turn if it cannot be.
            let _ = self.writer.note(|journal| {
                for attempt in journal.attempts.iter_mut().filter(|attempt| attempt.running) {
                    attempt.record.duration_ms = now.saturating_sub(attempt.record.started_ms);
                }
            });
        }
    }

    /// Commits or gives up, and says what became of the claim.
    fn conclude(&mut self, ran: Result<()>) -> (Result<Vec<String>>, Cleanup) {
        if let Err(blocked) = self.clean_up_failures() {
            let message = ran.err().map_or_else(|| blocked.message.clone(), |failure| format!("{failure}\n{blocked}"));
            return (Err(Refusal { message, ..blocked }), Cleanup::Blocked);
        }
        let closed = ran.and_then(|()| {
            self.close().map_err(|refusal| {
                if self.journal().kept.iter().any(|kept| matches!(kept, Kept::Turn(_))) {
                    refusal.and_hint("Finished turns are kept, and will not be launched again.")
                } else {
                    refusal
                }
            })
        });
        match (self.drop_own_claim(), closed) {
            (Ok(()), Ok(rounds)) if !rounds.is_empty() => (Ok(rounds), Cleanup::Consumed),
            (Ok(()), closed) => (closed, Cleanup::Released),
            (Err(refusal), closed) => (closed.and(Err(refusal)), Cleanup::ReleaseFailed),
        }
    }

    /// One refusal for all the seats that failed.
    fn combine(&self, seats: &[Seat], results: &[Result<()>]) -> Option<Refusal> {
        let failures = || seats.iter().zip(results).filter_map(|(seat, result)| Some((seat, result.clone().err()?)));
        if let Some((_, cancelled)) = failures().find(|(_, refusal)| refusal.kind == RefusalKind::Cancelled) {
            return Some(cancelled);
        }
        failures().map(|(seat, refusal)| self.explain(seat, refusal)).reduce(|first, next| {
            let fresh = |line: &&str| first.hint.as_ref().is_none_or(|hint| !hint.contains(line));
            let hints: Vec<_> = next.hint.iter().flat_map(|hint| hint.lines()).filter(fresh).collect();
            hints.into_iter().fold(Refusal { message: format!("{first}\n{next}"), ..first.clone() }, Refusal::and_hint)
        })
    }

    /// The flags that repeat this run's own limits, with each that is used up at twice what has been spent.
    fn doubled_limits(&self) -> String {
        let spent = self.spent();
        let frozen = &self.definition().limits;
        let whole_dollars = |usd: Option<f64>| usd.map(|usd| usd.ceil() as u64);
        let is_too_dear =
            self.limits.max_cost_usd.is_some_and(|usd| spent.usage.cost_micro_usd >= Some(micro_usd(usd)));
        let tokens = spent.usage.tokens().unwrap_or_default();
        let dollars = spent.usage.cost_micro_usd.unwrap_or_default().div_ceil(1_000_000);
        let seconds = spent.duration_ms.div_ceil(1000);
        let mut flags = String::new();
        for (flag, limit, first, used, is_used_up) in [
            ("tokens", self.limits.max_tokens, frozen.max_tokens, tokens, self.limits.max_tokens <= Some(tokens)),
            (
                "cost-usd",
                whole_dollars(self.limits.max_cost_usd),
                whole_dollars(frozen.max_cost_usd),
                dollars,
                is_too_dear,
            ),
            ("seconds", self.limits.max_seconds, frozen.max_seconds, seconds, self.limits.max_seconds <= Some(seconds)),
        ] {
            match limit {
                Some(_) if is_used_up => flags += &format!(" --max-{flag} {}", used.saturating_mul(2)),
                Some(own) if limit != first => flags += &format!(" --max-{flag} {own}"),
                _ => {}
            }
        }
        flags
    }

    /// Names the seat, and the ways past it that the definition offers.
    fn explain(&self, seat: &Seat, refusal: Refusal) -> Refusal {
        let place = &self.record.place;
        let slot = &seat.slot;
        let mut refusal = refusal.within(format_args!("{} by {}", slot.round_id, seat.actor.actor_id));
        let absences = self.definition().allow_absences;
        if refusal.is(Code::LimitReached) {
            let closing =
                format!("To close it with the turns so far: {} --remaining --reason limit", place.command("absent"));
            if self.may_change_limits() {
                refusal =
                    refusal.and_hint(format_args!("To go on: {}{}", place.resume_command(), self.doubled_limits()));
            } else if !absences {
                refusal = refusal.and_hint("Limits are frozen; going on takes a new dialogue.");
            }
            return if absences { refusal.and_hint(closing) } else { refusal };
        }
        let spare = slot.substitute_actor_ids.iter().find(|spare| **spare != seat.actor.actor_id);
        if let Some((spare, reason)) = spare.zip(slot.substitution_reasons.first()) {
            let run = place.command("run");
            let spare = text::shell_word(spare);
            refusal = refusal.and_hint(format_args!(
                "To use the substitute: {run} --actor {spare} --substitution-reason {reason} --launch"
            ));
        }
        if absences {
            let absent = place.command("absent");
            let actor = text::shell_word(&slot.actor_id);
            refusal = refusal.and_hint(format_args!(
                "To skip this turn, or with --remaining all of its turns: {absent} --actor {actor} --reason unavailable"
            ));
        }
        refusal
    }
}
