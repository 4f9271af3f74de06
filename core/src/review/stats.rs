//! `stats`: which reviewers earn their cost.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::{Finding, FindingStatus, ModelStats, Stats, StatsRequest};
use crate::base::refusal::Result;
use crate::base::repository;
use crate::base::text::since;
use crate::dialogue::history::catalog;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::ledger::Ledger;
use crate::world::World;

/// A finding among all: the first review of its change, and its id.
type Key = (String, String);

#[derive(Default)]
struct Counter {
    models: BTreeMap<String, ModelStats>,
    /// The model of each seat that raised it.
    raised: BTreeMap<Key, Vec<String>>,
    /// As the latest review has it, with how many came before that one.
    latest: BTreeMap<Key, (usize, Finding)>,
    depths: BTreeMap<String, usize>,
}

pub fn stats(world: &dyn World, request: &StatsRequest) -> Result<Stats> {
    let since =
        request.since.as_ref().map(|typed| since::read(typed, world.wall_ms())).transpose()?.unwrap_or_default();
    let repository = repository::current(world)?;
    let cards = catalog::all(world, &repository)?;
    let states =
        catalog::states(world, &repository, &Vec::from_iter(cards.iter().map(|card| card.branch.commit.as_str())))?;
    let mut wanted = Vec::from_iter(cards.iter().zip(states).filter_map(|(card, state)| Some((card, state?))));
    wanted.retain(|(_, state)| state.created_at >= since);
    // One record may be on several branches, of which the furthest counts.
    wanted.sort_by_key(|(_, state)| std::cmp::Reverse(state.revision));
    let mut seen = BTreeSet::new();
    let mut ledgers = Vec::new();
    let mut warnings = Vec::new();
    for (card, _) in wanted.iter().filter(|(_, state)| seen.insert((&state.definition_digest, &state.created_at))) {
        match Record::read(world, card.place(&repository)) {
            Ok(record) => ledgers
                .extend(record.ledger.definition.schedule.iter().any(|slot| slot.verdict).then_some(record.ledger)),
            Err(refusal) => warnings.push(format!("{} is left out: {refusal}", card.name)),
        }
    }
    let follows = BTreeMap::from_iter(
        ledgers.iter().filter_map(|ledger| Some((&ledger.digest, &ledger.definition.follows()?.definition_digest))),
    );
    let depth = |digest| {
        std::iter::successors(Some(digest), |digest| follows.get(digest).copied()).take(follows.len() + 1).count()
    };
    let mut counter = Counter {
        depths: ledgers.iter().map(|ledger| (ledger.digest.clone(), depth(&ledger.digest))).collect(),
        ..Counter::default()
    };
    for ledger in &ledgers {
        counter.add(ledger);
    }
    Ok(Stats { reviews: ledgers.len(), models: counter.finish(), warnings })
}

fn model_of(ledger: &Ledger, actor_id: &str) -> String {
    let answered = ledger.taken().find(|taken| taken.view.actor_id == actor_id).map(|taken| taken.view.model.clone());
    let actor = ledger.definition.actor(actor_id).ok();
    answered
        .or_else(|| actor.map(|actor| actor.expected_model.as_ref().unwrap_or(&actor.transport).clone()))
        .unwrap_or_default()
}

impl Counter {
    fn model(&mut self, name: String) -> &mut ModelStats {
        self.models.entry(name.clone()).or_insert_with(|| ModelStats { model: name, ..ModelStats::default() })
    }

    fn add(&mut self, ledger: &Ledger) {
        let mut seated = BTreeSet::new();
        for turn in ledger.taken().map(|taken| &taken.view) {
            let model = self.model(turn.model.clone());
            model.turns += 1;
            model.spent.add(turn.usage, turn.duration_ms.unwrap_or_default());
            seated.insert(turn.model.clone());
        }
        for attempt in &ledger.failed_attempts {
            let model = self.model(model_of(ledger, &attempt.actor_id));
            model.spent.failed_attempts += 1;
            model.spent.add(attempt.usage, attempt.duration_ms);
            seated.insert(model.model.clone());
        }
        for name in seated {
            self.model(name).reviews += 1;
        }

        let definition = &ledger.definition;
        let group_of = |round: &str| {
            definition
                .schedule
                .iter()
                .position(|slot| slot.round_id == round)
                .map(|index| definition.group(index).start)
        };
        let first = definition.follows().map_or(&ledger.digest, |follows| &follows.first);
        let depth = self.depths.get(&ledger.digest).copied();
        for finding in ledger.findings().findings {
            let key = (first.clone(), finding.id.clone());
            if finding.earlier_status.is_none() {
                let group = finding.reports.first().and_then(|report| group_of(&report.round_id));
                let unprompted =
                    finding.reports.iter().filter(|report| group.is_some() && group_of(&report.round_id) == group);
                let seats = BTreeSet::from_iter(unprompted.map(|report| &report.actor_id));
                self.raised.insert(key.clone(), seats.into_iter().map(|seat| model_of(ledger, seat)).collect());
            }
            if self.latest.get(&key).is_none_or(|(known, _)| Some(*known) <= depth) {
                self.latest.insert(key, (depth.unwrap_or(0), finding));
            }
        }
    }

    fn finish(mut self) -> Vec<ModelStats> {
        for (key, models) in std::mem::take(&mut self.raised) {
            let Some((_, finding)) = self.latest.remove(&key) else { continue };
            for name in BTreeSet::from_iter(&models) {
                let model = self.model(name.clone());
                model.raised += 1;
                model.shared += usize::from(models.len() > 1);
                model.alone += usize::from(models.len() == 1);
                model.fixed += usize::from(finding.status == FindingStatus::Fixed);
                model.dismissed += usize::from(finding.status == FindingStatus::Dismissed);
                model.reproduced += usize::from(finding.is_reproduced());
            }
        }
        self.models.into_values().collect()
    }
}
