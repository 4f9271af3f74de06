//! `stats`: which reviewers earn their cost.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::{Finding, FindingStatus, ModelStats, Stats, StatsRequest};
use crate::base::refusal::{Code, Result};
use crate::base::repository;
use crate::base::text::since;
use crate::dialogue::history::place::{self, Place};
use crate::dialogue::history::record::Record;
use crate::dialogue::history::skim;
use crate::dialogue::rules::ledger::Ledger;
use crate::world::World;

/// Records read at once.
const PAGE: usize = 250;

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
    let mut seen = BTreeSet::new();
    let mut branches = place::branches(world, &repository)?;
    branches.retain(|(_, branch)| seen.insert(branch.commit.clone()));

    let mut warnings = Vec::new();
    // One record may be on several branches, of which the furthest counts.
    let mut furthest = BTreeMap::<(String, String), Ledger>::new();
    for page in branches.chunks(PAGE) {
        let commits = Vec::from_iter(page.iter().map(|(_, branch)| branch.commit.as_str()));
        for ((name, branch), skimmed) in page.iter().zip(skim::ledgers(world, repository.home(), &commits)?) {
            let place = || Place { reference: branch.commit.clone(), ..Place::named(repository.clone(), name) };
            let ledger = match skimmed.map_or_else(|| Record::read(world, place()).map(|record| record.ledger), Ok) {
                Ok(ledger) => ledger,
                // It is an ordinary branch.
                Err(refusal) if refusal.is(Code::Uncommitted) => continue,
                Err(refusal) => {
                    warnings.push(format!("{name} is left out: {refusal}"));
                    continue;
                }
            };
            let key = (ledger.digest.clone(), ledger.state.created_at.clone());
            let length = |ledger: &Ledger| ledger.entries.len() + ledger.state.rulings.len();
            let is_wanted = ledger.state.created_at >= since && ledger.definition.asks_for_verdicts();
            if is_wanted && furthest.get(&key).is_none_or(|known| length(known) < length(&ledger)) {
                furthest.insert(key, ledger);
            }
        }
    }

    let mut counter = Counter { depths: depths(furthest.values()), ..Counter::default() };
    for ledger in furthest.values() {
        counter.add(ledger);
    }
    Ok(Stats { reviews: furthest.len(), models: counter.finish(), warnings })
}

/// For each review, how many of its change came before it. Each link is followed once.
fn depths<'l>(ledgers: impl Iterator<Item = &'l Ledger>) -> BTreeMap<String, usize> {
    let link = |ledger: &'l Ledger| Some((&ledger.digest, &ledger.definition.follows()?.definition_digest));
    let mut follows = BTreeMap::from_iter(ledgers.filter_map(link));
    let mut depths = BTreeMap::new();
    while let Some((digest, mut earlier)) = follows.pop_first() {
        let mut chain = vec![digest];
        while let Some(still_earlier) = follows.remove(earlier) {
            chain.push(earlier);
            earlier = still_earlier;
        }
        let start = depths.get(earlier).copied().unwrap_or(0);
        depths.extend(chain.into_iter().rev().cloned().zip(start + 1..));
    }
    depths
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
        let depth = self.depths.get(&ledger.digest).copied().unwrap_or(0);
        for finding in ledger.findings().findings {
            let key = (first.clone(), finding.id.clone());
            if finding.earlier_status.is_none() {
                let group = finding.reports.first().and_then(|report| group_of(&report.round_id));
                let unprompted =
                    finding.reports.iter().filter(|report| group.is_some() && group_of(&report.round_id) == group);
                let seats = BTreeSet::from_iter(unprompted.map(|report| &report.actor_id));
                self.raised.insert(key.clone(), seats.into_iter().map(|seat| model_of(ledger, seat)).collect());
            }
            if self.latest.get(&key).is_none_or(|(known, _)| *known <= depth) {
                self.latest.insert(key, (depth, finding));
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
                if models.len() == 1 && (finding.status == FindingStatus::Fixed || finding.is_reproduced()) {
                    model.would_lose.push(finding.title.clone());
                }
            }
        }
        self.models.into_values().collect()
    }
}
