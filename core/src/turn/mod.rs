//! The one way that an agent takes a turn.
//!
//! [`take`] holds a turn to its budget, launches it, checks its evidence, and asks again if only its form was wrong.
//! A dialogue, a woken work item, an enacted role and a mesh channel differ in their [`Recorder`]: what the agent is
//! told, and where the outcome is written.

pub mod budget;
pub mod evidence;
mod failure;
pub mod seat;

use serde_json::Value;

use self::budget::Budget;
use self::evidence::Checked;
use self::seat::Seat;
use crate::agents::pool::Pool;
use crate::agents::resume::Resume;
use crate::agents::scratch::Scratch;
use crate::agents::{Call, confine, probe};
use crate::api::{Event, Spent, Usage, Verdict};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text;
use crate::base::text::secrets::Scanner;
use crate::world::World;

pub struct Turn<'a> {
    pub seat: Seat<'a>,
    /// Names the first attempt, and its directory.
    pub attempt_id: String,
    pub budget: Budget<'a>,
    /// The limit for each process, in place of the seat's own.
    pub timeout_ms: Option<u64>,
    /// How this caller's user raises that limit.
    pub timeout_hint: String,
    /// How often a reply of the wrong form is sent back.
    pub repairs: u64,
    pub scanner: &'a Scanner,
    pub on_secret: OnSecret,
    /// Whether the recorder gets a reply whose model's name is in doubt, to hold until the owner accepts that name.
    pub asks_owner: bool,
    /// The file for the output of an attempt whose runtime fails.
    pub log: String,
    /// The CLI's `cli_version`, if it has been asked for it.
    pub version: Option<Value>,
}

/// What becomes of a reply that holds a credential.
#[derive(Clone, Copy, PartialEq)]
pub enum OnSecret {
    /// The recorder gets it with the credential taken out.
    Redact,
    /// The recorder gets it whole, and must keep it on this machine until a person calls the alarm false.
    HoldBack,
}

/// One launch.
pub struct Attempt {
    pub id: String,
    pub started_ms: u64,
    /// How long it ran. Like `usage`, this is known once it has ended, well or not.
    pub duration_ms: u64,
    pub usage: Usage,
    pub version: Option<Value>,
    /// The reply that it is to mend.
    pub repair: Option<Repair>,
    /// When it started, on the pool's clock.
    clock: u64,
}

/// A reply that was refused for its form.
pub struct Repair {
    pub attempt_id: String,
    pub problem: String,
    pub reply: Vec<u8>,
}

/// What progress calls an attempt.
pub struct Label {
    pub round_id: String,
    pub actor_id: String,
    pub number: usize,
    pub total: usize,
}

pub enum Judged<T> {
    Kept(T),
    /// Its form is wrong, so the agent may be asked again.
    Repair(Refusal),
}

/// A caller's side of a turn. After `started`, an attempt goes to either `judge` or `failed`.
pub trait Recorder<'a> {
    type Kept;

    /// All that counts against the budget so far.
    fn spent(&mut self) -> Result<Spent>;
    /// The session to go on with, for a caller that keeps one.
    fn resume(&mut self, _attempt: &Attempt) -> Result<Option<Resume<'a>>> {
        Ok(None)
    }
    /// What this writes is durable before the launch, so that even an attempt that is killed counts.
    fn started(&mut self, attempt: &Attempt) -> Result<Label>;
    /// Fills the working directory, and gives the prompt.
    fn prompt(&mut self, call: &Call<'_>, attempt: &Attempt) -> Result<String>;
    /// Records a reply whose evidence holds.
    fn judge(&mut self, call: &Call<'_>, attempt: &Attempt, reply: &Checked) -> Result<Judged<Self::Kept>>;
    /// Records an attempt that gave no such reply.
    fn failed(&mut self, call: &Call<'_>, attempt: &Attempt, why: &Refusal) -> Result<()>;
    /// For progress: the verdict of what was kept, and how many findings it has.
    fn verdict(_kept: &Self::Kept) -> (Option<Verdict>, usize) {
        (None, 0)
    }
}

/// Gives what the recorder kept, or why the last attempt failed.
pub async fn take<'a, R: Recorder<'a>>(
    world: &dyn World,
    pool: &Pool<'_>,
    turn: &Turn<'_>,
    recorder: &mut R,
) -> Result<R::Kept> {
    turn.seat.check_provable()?;
    let mut attempt = Attempt::begin(world, pool, turn.attempt_id.clone(), turn.version.clone(), None);
    let mut repairs_left = turn.repairs;
    loop {
        let (judged, reply) = launch(world, pool, turn, recorder, &mut attempt).await?;
        let problem = match judged {
            Judged::Kept(kept) => return Ok(kept),
            Judged::Repair(refusal) if repairs_left == 0 => return Err(refusal),
            Judged::Repair(refusal) => refusal.message,
        };
        repairs_left -= 1;
        let repair = Repair { attempt_id: attempt.id, problem, reply };
        attempt = Attempt::begin(world, pool, world.random_hex(8), attempt.version, Some(repair));
    }
}

impl Attempt {
    fn begin(world: &dyn World, pool: &Pool<'_>, id: String, version: Option<Value>, repair: Option<Repair>) -> Self {
        let started_ms = world.wall_ms();
        Self { id, started_ms, duration_ms: 0, usage: Usage::default(), version, repair, clock: pool.now() }
    }

    fn measure(&mut self, call: &Call<'_>) {
        self.usage = call.usage.get();
        self.duration_ms = call.pool.now().saturating_sub(self.clock);
    }
}

/// One attempt, with its events. Gives the judgement, and the reply that was judged.
async fn launch<'a, R: Recorder<'a>>(
    world: &dyn World,
    pool: &Pool<'_>,
    turn: &Turn<'_>,
    recorder: &mut R,
    attempt: &mut Attempt,
) -> Result<(Judged<R::Kept>, Vec<u8>)> {
    let allowance = turn.budget.allowance(&recorder.spent()?)?;
    let resume = recorder.resume(attempt)?;
    let id = attempt.id.clone();
    let mut call = turn.seat.call(world, pool, &id)?;
    call.session = resume.as_ref();
    call.timeout_ms = turn.timeout_ms.unwrap_or(call.timeout_ms);
    call.timeout_hint = &turn.timeout_hint;
    call.deadline = attempt.clock.saturating_add(allowance.milliseconds.unwrap_or(u64::MAX));
    call.budget_micro_usd = allowance.micro_usd;

    let Label { round_id, actor_id, number, total } = recorder.started(attempt)?;
    let repair = attempt.repair.is_some();
    world.report(&Event::TurnStarted { round_id: round_id.clone(), actor_id: actor_id.clone(), number, total, repair });
    let round = round_id.clone();
    let actor = actor_id.clone();
    call.on_activity = Some(Box::new(move |doing, tokens| {
        // A model wrote these words, perhaps after it read a credential.
        let doing = doing.map(|doing| text::excerpt(&turn.scanner.redact(doing), 120));
        world.report(&Event::TurnProgress { round_id: round.clone(), actor_id: actor.clone(), doing, tokens });
    }));
    let report_failure = |error: &Refusal| {
        let error = failure::explain(turn, error.clone());
        world.report(&Event::TurnFailed {
            round_id: round_id.clone(),
            actor_id: actor_id.clone(),
            error: error.clone(),
        });
        error
    };

    let (reply, judged) = match run(turn, &mut call, recorder, attempt).await {
        Ok((reply, _directory)) => {
            let judged = recorder.judge(&call, attempt, &reply);
            (reply, judged)
        }
        Err(refusal) => {
            attempt.measure(&call);
            let refusal = failure::keep_log(turn, &call, failure::explain(turn, refusal));
            recorder.failed(&call, attempt, &refusal)?;
            let refusal = report_failure(&refusal);
            let is_empty = refusal.is(Code::MalformedTurn);
            return if is_empty { Ok((Judged::Repair(refusal), Vec::new())) } else { Err(refusal) };
        }
    };
    match judged.map_err(|refusal| report_failure(&refusal))? {
        Judged::Repair(refusal) => Ok((Judged::Repair(report_failure(&refusal)), reply.text)),
        Judged::Kept(kept) => {
            let (verdict, findings) = R::verdict(&kept);
            let Checked { model, basis: model_basis, text, .. } = reply;
            let Attempt { usage, duration_ms, .. } = *attempt;
            let accepted =
                Event::TurnAccepted { round_id, actor_id, model, model_basis, verdict, findings, usage, duration_ms };
            world.report(&accepted);
            Ok((Judged::Kept(kept), text))
        }
    }
}

/// A turn's own directory. Removing a large one takes seconds, which must not count against the other seats.
struct Directory<'c> {
    scratch: Option<Scratch<'c>>,
    pool: &'c Pool<'c>,
}

impl Drop for Directory<'_> {
    fn drop(&mut self) {
        let _ = self.pool.preparing(|| {
            self.scratch = None;
            Ok(())
        });
    }
}

/// Runs the agent. Its directory lasts as long as the second value.
async fn run<'a, 'c>(
    turn: &Turn<'_>,
    call: &mut Call<'c>,
    recorder: &mut impl Recorder<'a>,
    attempt: &mut Attempt,
) -> Result<(Checked, Directory<'c>)> {
    let directory = Directory { scratch: turn.seat.make_directory(call)?, pool: call.pool };
    call.prompt = call.pool.preparing(|| recorder.prompt(call, attempt))?;
    call.version = attempt.version.as_ref().and_then(probe::version_line);
    confine::seat::begin(call).await?;
    if attempt.version.is_none() {
        attempt.version = Some(probe::version(call).await?.unwrap_or_default());
        call.version = attempt.version.as_ref().and_then(probe::version_line).or(call.version.take());
    }
    let reply = (call.runtime.run)(call).await?;
    call.left_running.set(false);
    attempt.measure(call);
    Ok((evidence::check(turn, call, reply)?, directory))
}
