//! One process's hold on a run: its lock, its log, and its calls of agent CLIs within the budget.

use crate::guard::system::Which;
use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::cast::{self};
use super::plan::{self, Plan, Player};
use crate::agents::pool::Pool;
use crate::api::guard::{
    EnactOutcome, EnactReport, EnactRequest, GuardEntry, GuardEntryKind as Kind, GuardedSystem, Judgement, Move,
};
use crate::api::{Spent, TurnEvidence};
use crate::app::screen::Guard;
use crate::base::effects::Held;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::store::{Transaction, location};
use crate::base::text;
use crate::guard::log::{self, Filter};
use crate::guard::system::{Judge, System};
use crate::mail::{Caller, Engine, Imported};
use crate::turn::seat::{self, Seat};
use crate::world::World;

pub enum Halt {
    Stop(EnactOutcome, String),
    /// With what is used up, and the flag that raises it.
    Spent(&'static str, &'static str),
    Refused(Refusal),
}

impl From<Refusal> for Halt {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

pub struct Run<'w> {
    pub world: &'w dyn World,
    location: String,
    pub plan: Plan,
    /// All of its entries, as of the last refresh.
    pub log: Vec<GuardEntry>,
    pub cursor: u64,
    _lock: Held<'w>,
}

/// Refuses a seat that could never give a turn, and an alias that is for nobody.
fn check_seats(world: &dyn World, plan: &Plan) -> Result<()> {
    let pool = Pool::new(world);
    let settings = Map::new();
    let here = world.describe().directory;
    for typed in plan.roles.values().filter(|seat| !cast::is_address(seat)).chain(&plan.agent) {
        let seat = Seat::named(typed, &[], &settings, &here)?;
        seat::check_provable(seat.runtime, plan.rules.require_served)?;
        seat::runnable(&seat.call(world, &pool, "")?)?;
    }
    let mut roles =
        plan.rules.model_aliases.keys().filter(|role| ![cast::EVERY_ROLE, cast::CHOOSER].contains(&role.as_str()));
    roles.try_for_each(|role| cast::resolve(plan, role).map(drop))
}

impl<'w> Run<'w> {
    pub fn open(world: &'w dyn World, location: String, request: &EnactRequest) -> Result<Self> {
        let host = Imported::new(world);
        let is_new = !request.files.is_empty();
        let engine = Engine::new(world, &host, location.clone());
        let owner = Caller::Named { address: None, decides: true };
        let mut plan = match (&request.name, is_new) {
            (_, true) => Plan::draft(world, request).and_then(|plan| cast::check(&plan).map(|()| plan))?,
            (None, false) => {
                return Err(Code::BadRequest.refuse("give a protocol's file, or the name of a run to carry on"));
            }
            (Some(name), false) => Plan::require(&Transaction::begin(world, &location, false)?, name)?,
        };
        let EnactRequest { goal, roles, agent, instructions, protocols, .. } = request;
        if !is_new && (goal.is_some() || agent.is_some() || roles.len() + instructions.len() + protocols.len() > 0) {
            let hint = format!("To tell its agents something: onrecord guard notify {} TEXT", plan.name);
            return Err(Code::BadRequest.refuse("a run's goal and roles are fixed when it begins").hint(hint));
        }
        let rules = plan.rules.amended(request);
        let is_changed = std::mem::replace(&mut plan.rules, rules) != plan.rules;
        check_seats(world, &plan)?;
        engine.check_members(&Vec::from_iter(
            plan.roles.values().map(String::as_str).filter(|seat| cast::is_address(seat)),
        ))?;
        let channels = Vec::from_iter(engine.channels(&owner)?.channels.into_iter().map(|channel| channel.name));
        let store = Transaction::begin(world, &location, true)?;
        if is_new {
            plan.assign_name(&store, request.name.as_deref(), &channels)?;
            plan.start = log::last_number(&store)?;
        }
        let lock = world.hold(&engine.lock_path(&format!("enact-{}", plan.name))?, false)?;
        let lock = lock.ok_or_else(|| Code::Busy.refuse(format!("another process is running {}", plan.name)))?;
        if is_new || is_changed {
            plan.save(&store);
            let text = Some(format!("{} {}", plan.goal, json!(plan.rules)));
            log::note(
                &store,
                &plan.name,
                world.wall_ms(),
                &GuardEntry { kind: Kind::Plan, text, ..GuardEntry::default() },
            )?;
        }
        store.commit()?;
        let mut run = Self { world, location, cursor: plan.start, plan, log: Vec::new(), _lock: lock };
        run.refresh().map(|_| run)
    }

    /// Fixes the cast. A protocol with an outside agent becomes a mail channel.
    pub fn seat(&mut self, players: Vec<Player>) -> Result<()> {
        self.plan.players = players;
        let host = Imported::new(self.world);
        let owner = Caller::Named { address: None, decides: true };
        for part in self.plan.parts_in_use() {
            let playing = || {
                self.plan
                    .players
                    .iter()
                    .flat_map(|player| player.roles_in(&part.system).map(move |role| (role, player)))
            };
            let outsiders =
                Vec::from_iter(playing().filter(|(_, player)| player.is_outside()).map(|(_, player)| &*player.seat));
            let addresses = playing()
                .filter(|_| !outsiders.is_empty())
                .map(|(role, player)| (role.clone(), player.address(&self.plan.name)));
            let system = System { addresses: addresses.collect(), ..part.open()? };
            let save = |store: &Transaction<'_>| system.stored(store).map(|_| system.save(store));
            if outsiders.is_empty() {
                self.write(save)?;
            } else {
                Engine::new(self.world, &host, self.location.clone()).set_up_channel(
                    &owner,
                    &part.system,
                    &outsiders,
                    &|store, _| save(store),
                )?;
            }
        }
        self.write(|store| {
            self.plan.save(store);
            Ok(())
        })
    }

    /// Gives values to each protocol that takes just those. The same values again change nothing.
    pub fn supply(&self, payload: &Map<String, Value>) -> Result<()> {
        let said = [plan::supplying(payload)];
        self.write(|store| {
            let systems = self
                .plan
                .parts_in_use()
                .map(|part| System::require(store, &part.system))
                .collect::<Result<Vec<_>>>()?;
            plan::takers(systems, payload)?.iter().try_for_each(|system| {
                let judged = Judge::new(system, store).judge(&[Ok(&said)], self.world.wall_ms())?.pop();
                judged
                    .and_then(|judged| judged.correction)
                    .map_or(Ok(()), |cause| Err(Code::BadRequest.on("supply", cause)))
            })
        })
    }

    fn write<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        let store = Transaction::begin(self.world, &self.location, true)?;
        work(&store).and_then(|value| store.commit().map(|()| value))
    }

    /// Says whether the log has grown.
    pub fn refresh(&mut self) -> Result<bool> {
        let store = Transaction::begin(self.world, &self.location, false)?;
        let before = self.log.len();
        loop {
            let filter = Filter { system: Some(&self.plan.name), ..Filter::default() };
            let page = log::page(&store, filter, Some(self.cursor), log::MOST_ENTRIES)?;
            let is_last = (page.entries.len() as u64) < log::MOST_ENTRIES;
            self.cursor = page.cursor;
            self.log.extend(page.entries);
            if is_last {
                return Ok(self.log.len() > before);
            }
        }
    }

    pub fn systems(&self) -> Result<Vec<GuardedSystem>> {
        let store = Transaction::begin(self.world, &self.location, false)?;
        self.plan
            .parts_in_use()
            .map(|part| System::require(&store, &part.system)?.status(&store, Which::Latest, &|_| true))
            .collect()
    }

    pub fn note(&self, kind: Kind, agent: &str, entry: GuardEntry) -> Result<GuardEntry> {
        let entry = GuardEntry { kind, role: Some(agent.into()), ..entry };
        self.write(|store| log::note(store, &self.plan.name, self.world.wall_ms(), &entry))
    }

    pub fn calls(&self) -> u64 {
        self.log.iter().filter(|entry| entry.kind == Kind::Launch).count() as u64
    }

    /// By every call, failed ones too.
    pub fn spent(&self) -> Spent {
        let mut spent = Spent::default();
        for entry in &self.log {
            let of_reply = entry.evidence.as_ref().map(|evidence| (evidence.usage, evidence.duration_ms));
            if let Some((usage, duration_ms)) = of_reply.or(entry.usage.zip(entry.duration_ms)) {
                spent.add(usage, duration_ms);
            }
        }
        spent
    }

    /// A file beside the store, for this machine alone.
    pub fn local(&self, suffix: &str) -> Result<String> {
        Ok(format!("{}/enact-{}{suffix}", location::locks(self.world, &self.location)?, self.plan.name))
    }

    /// Puts an agent's message to the guard, by mail if its system is a channel.
    pub fn send(
        &mut self,
        player: &Player,
        system: &str,
        mut said: Move,
        evidence: &TurnEvidence,
    ) -> Result<Judgement> {
        self.refresh()?;
        let system = System::require(&Transaction::begin(self.world, &self.location, false)?, system)?;
        system.protocol.name_afresh(&mut said, self.calls());
        let lost = || Code::Internal.refuse("a message got no judgement");
        if system.addresses.is_empty() {
            let batch = [Ok(std::slice::from_ref(&said))];
            let checks = crate::guard::system::PayloadChecks::of(&*system.protocol, [&said].into_iter());
            let judge = |store: &Transaction<'_>| {
                let mut judge = Judge::new(&system, store);
                judge.checks = checks.clone();
                judge.judge(&batch, self.world.wall_ms())
            };
            return self.write(judge)?.pop().ok_or_else(lost);
        }
        let body = text::excerpt(&format!("{} sends {}: {}", said.role, said.message, json!(said.payload)), 8000);
        let mut data = json!(said);
        crate::base::json::extend(&mut data, json!({ "type": "x-guard", "evidence": evidence }));
        let host = Imported::new(self.world);
        let guard = Guard::default();
        let engine = Engine::new(self.world, &host, self.location.clone()).screened(&guard);
        let mail = json!({ "to": [format!("channel:{}", system.name)], "kind": "message", "body": body, "data": data });
        match engine.send(&Caller::plain(&player.address(&self.plan.name)), &mail) {
            Err(refusal) if !refusal.is(Code::OutOfProtocol) => Err(refusal),
            _ => guard.judged.take().ok_or_else(lost),
        }
    }

    pub fn report(mut self, outcome: EnactOutcome, detail: String, hint: Option<String>) -> Result<EnactReport> {
        self.refresh()?;
        let seat = |role| Some(self.plan.players.iter().find(|player| player.roles.contains(&role))?.seat.clone());
        let cast = BTreeMap::from_iter(cast::all(&self.plan).filter_map(|(name, role)| Some((name, seat(role)?))));
        let systems = self.systems()?;
        let calls = self.calls();
        let usage = self.spent().usage;
        self.log.retain(|entry| matches!(entry.kind, Kind::Accepted | Kind::Blocked));
        Ok(EnactReport { name: self.plan.name, outcome, detail, hint, cast, systems, messages: self.log, calls, usage })
    }
}
