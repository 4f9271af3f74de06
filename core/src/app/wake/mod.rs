//! A woken work item's turn: its held mail goes to a runtime, and the checked reply comes back as mail.

mod prompt;

use crate::agents::pool::Pool;
use crate::agents::{Call, copy, scratch};
use crate::api::Spent;
use crate::api::mail::{TurnEvidence, Woken};
use crate::base::refusal::{Code, Refusal, RefusalKind, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{paths, repository};
use crate::mail::turns::Job;
use crate::mail::{Engine, address};
use crate::review::subject::edits;
use crate::turn::budget::Budget;
use crate::turn::evidence::Checked;
use crate::turn::seat::Seat;
use crate::turn::{Attempt, Judged, Label, OnSecret, Recorder, Turn, seat};
use crate::world::{Repository, World, WriteMode};
use crate::{agents, turn};

const ROUND: &str = "wake";

/// Once one is interrupted, the rest stay queued.
pub fn run_all(world: &dyn World, engine: &Engine<'_>, items: Vec<String>, mut defer: bool) -> Vec<Woken> {
    let each = |item| {
        let woken = run(world, engine, item, defer);
        defer |= woken.error.as_ref().is_some_and(|error| error.kind == RefusalKind::Cancelled);
        woken
    };
    items.into_iter().map(each).collect()
}

/// The mail that woke it is stored by now, so a failure is part of the answer.
pub fn run(world: &dyn World, engine: &Engine<'_>, item: String, defer: bool) -> Woken {
    let mut woken = Woken { item, evidence: None, replies: Vec::new(), error: None };
    if !defer && let Err(error) = drain(world, engine, &mut woken) {
        woken.error = Some(error);
    }
    woken
}

/// No turn is cut short: a wake that finds one running stays queued, and that turn's runner takes it next.
/// The runner looks at the queue after it lets go of the lock, so none is missed.
fn drain(world: &dyn World, engine: &Engine<'_>, woken: &mut Woken) -> Result<()> {
    agents::check_outside_turn(world)?;
    let path = engine.lock_path(&format!("task-{}", woken.item))?;
    while engine.waking()?.contains(&woken.item) {
        let Some(_lock) = world.hold(&path, true)? else { return Ok(()) };
        let item = woken.item.clone();
        let turn = || engine.next_job(&item)?.map_or(Ok(()), |job| take_turn(world, engine, &job, woken));
        let Some(()) = engine.leasing(&item, turn)? else { return Ok(()) };
    }
    Ok(())
}

fn take_turn(world: &dyn World, engine: &Engine<'_>, job: &Job, woken: &mut Woken) -> Result<()> {
    let (session, evidence) = match launch(world, engine, job) {
        Ok(finished) => finished,
        Err(mut error) => {
            let id = &job.item.id;
            if error.is(Code::LimitReached) {
                let flag = error.field.as_deref().unwrap_or("max_seconds").replace('_', "-");
                error = error.hint(format!(
                    "It counts all of the item's turns. To raise it: onrecord mail items {id} --{flag} N"
                ));
            }
            let error = error.and_hint(format_args!("Its mail is still held. To try again: onrecord mail wake {id}"));
            if error.kind == RefusalKind::Cancelled {
                return Err(error);
            }
            return engine.fail_turn(job, &woken.error.insert(error).message);
        }
    };
    woken.evidence = Some(evidence);
    woken.replies.extend(engine.send_kept(Some(&session))?);
    Ok(())
}

/// The repository whose own store this is, from wherever it was named; for any other store, the current one.
fn project(world: &dyn World, store: &str) -> Result<Option<Repository>> {
    let current = repository::current(world).ok();
    let store =
        if crate::base::store::location::is_postgres(store) { return Ok(current) } else { world.real_path(store)? };
    let owner = store.strip_suffix(super::mail_store::STORE).map(paths::tidy);
    let is_elsewhere = |common: &String| current.as_ref().is_none_or(|current| current.common != *common);
    Ok(owner.filter(is_elsewhere).and_then(|common| repository::open(world, &common).ok()).or(current))
}

/// Runs the runtime read-only in a throwaway copy of the working tree, if there is one.
/// Gives the session that holds its replies.
fn launch(world: &dyn World, engine: &Engine<'_>, job: &Job) -> Result<(String, TurnEvidence)> {
    let item = &job.item;
    let repository = project(world, &engine.location)?;
    let base = repository.as_ref().map_or_else(|| world.describe().directory, |repository| repository.home().into());
    let settings = seat::settings(item.timeout_seconds, &item.drop_env);
    scratch::sweep(world, &base);
    let named = Seat::named(item.runtime.as_deref().unwrap_or_default(), &item.model_aliases, &settings, &base)?;
    let turn = Turn {
        seat: Seat { require_served: item.require_served, round_id: ROUND, actor_id: &item.id, ..named },
        attempt_id: world.random_hex(8),
        budget: Budget { limits: &item.limits, is_frozen: false },
        timeout_ms: None,
        timeout_hint: format!("For a longer deadline: onrecord mail items {} --timeout SECONDS", item.id),
        repairs: 1,
        scanner: &Scanner::new(world, []),
        on_secret: OnSecret::Redact,
        asks_owner: false,
        log: engine.lock_path(&format!("task-{}.log", item.id))?,
        version: None,
    };
    let mut recorder =
        Mailed { engine, job, spent: item.spent.clone(), repository: repository.as_ref(), scanner: turn.scanner };
    let pool = Pool::new(world);
    pool.finish(turn::take(world, &pool, &turn, &mut recorder))
}

/// Keeps a turn's replies as mail, and what it took on its work item.
struct Mailed<'a, 'w> {
    engine: &'a Engine<'w>,
    job: &'a Job,
    spent: Spent,
    repository: Option<&'a Repository>,
    scanner: &'a Scanner,
}

impl Recorder<'_> for Mailed<'_, '_> {
    type Kept = (String, TurnEvidence);

    fn spent(&mut self) -> Result<Spent> {
        Ok(self.spent.clone())
    }

    fn started(&mut self, _: &Attempt) -> Result<Label> {
        Ok(Label { round_id: ROUND.into(), actor_id: address::task(&self.job.item.id), number: 1, total: 1 })
    }

    fn prompt(&mut self, call: &Call<'_>, attempt: &Attempt) -> Result<String> {
        let world = call.world;
        let places = &call.places;
        seat::runnable(call)?;
        let mail = prompt::mail(self.job);
        world.put(&paths::join(&places.dialogue, prompt::FILE), mail.as_bytes(), WriteMode::Scratch)?;
        if let Some(repository) = self.repository {
            let mut overlay =
                repository.root.as_ref().map_or(Ok(copy::Overlay::new()), |root| edits::of_tracked(world, root))?;
            for file in overlay.values_mut() {
                *file = file.take().map(|bytes| edits::masked(self.scanner, bytes));
            }
            let commit = world.commit_id(&places.base, "HEAD")?;
            copy::Copy::new(world, Some(&[call.runtime.transport])).fill(
                &places.base,
                commit.as_deref(),
                &overlay,
                &places.work,
            )?;
        }
        let briefing = prompt::briefing(self.job, call.can_quote(&mail).then_some(&mail));
        Ok(briefing + if attempt.repair.is_some() { "Your last reply was empty. Give it in words.\n" } else { "" })
    }

    fn judge(&mut self, call: &Call<'_>, attempt: &Attempt, reply: &Checked) -> Result<Judged<Self::Kept>> {
        let evidence = reply.evidence(call, attempt);
        let session = format!("run:r-{}", call.world.random_hex(6));
        self.spent.add(attempt.usage, attempt.duration_ms);
        let replies = prompt::replies(self.job, &reply.words(), &evidence);
        self.engine.keep_turn(self.job, &session, &replies, &self.spent)?;
        Ok(Judged::Kept((session, evidence)))
    }

    fn failed(&mut self, _: &Call<'_>, attempt: &Attempt, _: &Refusal) -> Result<()> {
        self.spent.add(attempt.usage, attempt.duration_ms);
        self.spent.failed_attempts += 1;
        self.engine.note_spent(self.job, &self.spent)
    }
}
