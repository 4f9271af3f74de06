//! A run's side of a turn: each call of an agent goes on its log.

use serde_json::json;

use super::cast;
use super::run::{Halt, Run};
use crate::agents::Call;
use crate::agents::pool::Pool;
use crate::api::guard::{EnactOutcome, GuardEntry, GuardEntryKind as Kind};
use crate::api::{Spent, TurnEvidence};
use crate::base::digest;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text::secrets::Scanner;
use crate::base::text::{self};
use crate::turn::budget::Budget;
use crate::turn::evidence::Checked;
use crate::turn::seat::{self, Seat};
use crate::turn::{self, Attempt, Judged, Label, OnSecret, Recorder, Turn};

const ROUND: &str = "enact";
/// The most of a reply that is kept in the log.
const LOGGED_CHARACTERS: usize = 4000;

/// Asks until `act` takes the reply, or the corrections are used up. `act` gives the next correction.
pub fn insist(
    run: &mut Run<'_>,
    (agent, seat): (&str, &str),
    prompt: &str,
    act: impl FnMut(&mut Run<'_>, &str, &TurnEvidence) -> Result<Option<String>>,
) -> Result<(), Halt> {
    let world = run.world;
    let rules = run.plan.rules.clone();
    let player = run.plan.players.iter().find(|player| player.name == agent);
    let is_own = |role: &str| {
        role == cast::EVERY_ROLE || role == agent || player.is_some_and(|player| player.answers_to(&run.plan, role))
    };
    let aliases = rules.model_aliases.iter().filter(|(role, _)| is_own(role));
    let aliases: Vec<_> = aliases.flat_map(|(_, names)| names.clone()).collect();
    let settings = seat::settings(rules.timeout_seconds, &rules.drop_env);
    let named = Seat::named(seat, &aliases, &settings, &world.describe().directory)?;
    let turn = Turn {
        seat: Seat { require_served: rules.require_served, round_id: ROUND, actor_id: agent, ..named },
        attempt_id: world.random_hex(8),
        budget: Budget { limits: &rules.limits, is_frozen: false },
        timeout_ms: None,
        timeout_hint: "For a longer deadline, add: --timeout SECONDS".into(),
        repairs: rules.corrections,
        scanner: &Scanner::new(world, []),
        on_secret: OnSecret::Redact,
        asks_owner: false,
        log: run.local(&format!("-{}.log", digest::sha256(agent).split_at(8).0))?,
        version: None,
    };
    let pool = Pool::new(world);
    let outcome = pool.finish(turn::take(world, &pool, &turn, &mut Logged { run, agent, seat, prompt, act }));
    outcome.map_err(|refusal| match refusal.field.as_deref() {
        _ if refusal.is(Code::MalformedTurn) => {
            let corrections = text::count(rules.corrections as usize, "correction");
            let cause = refusal.message.lines().next().unwrap_or_default();
            Halt::Stop(EnactOutcome::Blocked, format!("{agent} made no valid pick in {corrections}. {cause}"))
        }
        _ if !refusal.is(Code::LimitReached) => refusal.within(agent).into(),
        Some("max_calls") => Halt::Spent("calls", "--max-calls N"),
        Some("max_tokens") => Halt::Spent("tokens", "--max-tokens N"),
        Some("max_cost_usd") => Halt::Spent("cost", "--max-cost-usd USD"),
        _ => Halt::Spent("time", "--max-seconds N"),
    })
}

struct Logged<'a, 'w, Act> {
    run: &'a mut Run<'w>,
    agent: &'a str,
    seat: &'a str,
    prompt: &'a str,
    act: Act,
}

impl<Act: FnMut(&mut Run<'_>, &str, &TurnEvidence) -> Result<Option<String>>> Recorder<'_> for Logged<'_, '_, Act> {
    type Kept = ();

    fn spent(&mut self) -> Result<Spent> {
        self.run.refresh()?;
        if self.run.calls() >= self.run.plan.rules.max_calls {
            return Err(Code::LimitReached.on("max_calls", "the limit on calls is used up"));
        }
        Ok(self.run.spent())
    }

    fn started(&mut self, _: &Attempt) -> Result<Label> {
        self.run.note(
            Kind::Launch,
            self.agent,
            GuardEntry { text: Some(self.seat.into()), ..GuardEntry::default() },
        )?;
        let number = self.run.calls() as usize + 1;
        let total = self.run.plan.rules.max_calls as usize;
        Ok(Label { round_id: ROUND.into(), actor_id: self.agent.into(), number, total })
    }

    fn prompt(&mut self, call: &Call<'_>, attempt: &Attempt) -> Result<String> {
        let mut prompt = self.prompt.to_owned();
        if let Some(repair) = &attempt.repair {
            let reply = json!(text::excerpt(&String::from_utf8_lossy(&repair.reply), 2000));
            prompt += &format!("\n## A correction\n\nYou replied {reply}\n\n{}\n\nReply again.\n", repair.problem);
        }
        call.brief(&prompt)
    }

    fn judge(&mut self, call: &Call<'_>, attempt: &Attempt, reply: &Checked) -> Result<Judged<()>> {
        let evidence = reply.evidence(call, attempt);
        let text = Some(text::excerpt(&reply.words(), LOGGED_CHARACTERS));
        let entry = GuardEntry { text, evidence: Some(evidence.clone()), ..GuardEntry::default() };
        self.run.note(Kind::Reply, self.agent, entry)?;
        let correction = (self.act)(self.run, &reply.words(), &evidence)?;
        Ok(correction.map_or(Judged::Kept(()), |correction| Judged::Repair(Code::MalformedTurn.refuse(correction))))
    }

    fn failed(&mut self, _: &Call<'_>, attempt: &Attempt, why: &Refusal) -> Result<()> {
        let usage = Some(attempt.usage);
        let duration_ms = Some(attempt.duration_ms);
        let entry = GuardEntry { text: Some(why.message.clone()), usage, duration_ms, ..GuardEntry::default() };
        self.run.note(Kind::Failure, self.agent, entry).map(drop)
    }
}
