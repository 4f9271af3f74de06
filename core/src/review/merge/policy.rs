//! What a project asks of an approval, under `[verify]` in its `onrecord.toml`.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::agents::{self, model};
use crate::api::{Finding, FindingStatus, ModelBasis, RulingAction, SeatOptions, Severity, Summary, Turn, Verdict};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text;
use crate::dialogue::rules::ledger::{self, Ledger};
use crate::review::defaults::{Defaults, Verify};

pub struct Policy<'a> {
    rules: &'a Verify,
    /// Each `RUNTIME[:MODEL]` that must have answered, with the substitute that the project allows for it.
    seats: Vec<(&'a str, Option<&'a str>)>,
}

/// The values of `worst_open`.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum WorstOpen {
    None,
    #[serde(untagged)]
    Of(Severity),
}

impl<'a> Policy<'a> {
    pub fn of(project: &'a Defaults) -> Result<Self> {
        let named = project.verify.seats.as_ref().unwrap_or(&project.review.with);
        let mut seats = Vec::new();
        let mut counts = BTreeMap::<&str, usize>::new();
        for seat in named.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|seat| !seat.is_empty()) {
            let name = agents::parse_seat(seat)
                .map_err(|refusal| Code::InvalidSettings.refuse(refusal.message).within("the policy's seats"))?
                .1
                .name;
            let number = *counts.entry(name).and_modify(|count| *count += 1).or_insert(1);
            let id = if number == 1 { name.into() } else { format!("{name}-{number}") };
            let options = [&*id, "all"].into_iter().filter_map(|key| project.seats.get(key));
            seats.push((seat, options.into_iter().find_map(|options: &SeatOptions| options.substitute.as_deref())));
        }
        // A seat that names its model chooses first, so that one which takes any does not use its reviewer up.
        seats.sort_by_key(|(seat, _)| !seat.contains(':'));
        Ok(Self { rules: &project.verify, seats })
    }

    pub fn signers(&self) -> usize {
        self.rules.signers.unwrap_or(1)
    }

    /// Each way in which a review falls short of it.
    pub fn faults(&self, ledger: &Ledger, summary: &Summary) -> Vec<Refusal> {
        let turns = Vec::from_iter(ledger.taken().map(|taken| &taken.view));
        let mut answered = turns.clone();
        answered.retain(|turn| {
            matches!(turn.verdict, Some(Verdict::Approve | Verdict::Changes)) && turn.model_basis != ModelBasis::Fake
        });
        let are_several = answered
            .iter()
            .any(|turn| answered.first().is_some_and(|first| first.scheduled_actor_id != turn.scheduled_actor_id));
        let mut faults =
            Vec::from_iter(answered.is_empty().then(|| Code::NotApproved.refuse("no seat answered it with a verdict")));
        for (seat, substitute) in &self.seats {
            let fits = |turn: &&&Turn| [seat].into_iter().chain(substitute).any(|seat| is_by(ledger, turn, seat));
            match answered.iter().find(fits).map(|turn| turn.scheduled_actor_id.clone()) {
                Some(used) => answered.retain(|turn| turn.scheduled_actor_id != used),
                None => faults.push(
                    Code::NotApproved
                        .refuse(format!("the policy needs an answer from the seat {seat}, and it has none")),
                ),
            }
        }
        if self.rules.distinct_models && !(are_several && summary.distinct_models) {
            faults.push(
                Code::SameModel
                    .refuse("the policy needs distinct models, in two seats or more, and it does not have them"),
            );
        }
        if self.rules.served {
            let unserved = turns.iter().find_map(|turn| ledger::check_served(turn).err());
            faults.extend(unserved.map(|refusal| refusal.within("the policy needs served evidence")));
        }
        if let Some(turn) = turns.iter().find(|turn| self.rules.confined && turn.confinement.is_none()) {
            let message =
                format!("the policy needs confined seats, and {} was not confined in {}", turn.actor_id, turn.round_id);
            faults.push(Code::NotApproved.refuse(message).hint("To see why: onrecord doctor"));
        }
        faults.extend(self.too_grave(summary));
        faults
    }

    pub fn too_grave(&self, summary: &Summary) -> Option<Refusal> {
        let written = self.rules.worst_open.as_ref()?;
        let worst = serde_json::from_value(written.as_str().into()).unwrap_or(WorstOpen::None);
        // An earlier approval's findings are dismissed for the reviewers' sake. Nobody has ruled on them.
        let was_only_left =
            |finding: &Finding| finding.ruling.as_ref().is_some_and(|ruling| ruling.action == RulingAction::Decide);
        let is_open = |finding: &&Finding| match finding.status {
            FindingStatus::Dismissed => was_only_left(finding),
            status => status == FindingStatus::Open,
        };
        let open = summary.findings.iter().filter(is_open);
        let graver = open.filter(|finding| !matches!(worst, WorstOpen::Of(worst) if finding.severity >= worst));
        let graver = Vec::from_iter(graver.map(|finding| format!("{} ({})", finding.id, finding.severity.name())));
        let message =
            format!("the policy has worst_open = {written:?}, and it leaves open {}", text::some_of(&graver, 10));
        (!graver.is_empty()).then(|| Code::NotApproved.refuse(message))
    }
}

/// Whether a turn was taken by this `RUNTIME[:MODEL]`.
fn is_by(ledger: &Ledger, turn: &Turn, seat: &str) -> bool {
    let Ok((runtime, agent, named)) = agents::parse_seat(seat) else { return false };
    let pinned = ledger
        .definition
        .actor(&turn.actor_id)
        .ok()
        .filter(|actor| actor.model_aliases.is_empty() && turn.accepted_models.is_empty());
    // A name such as `opus` is the CLI's to resolve. A review's own aliases could make any model pass for it.
    let is_model = |named: &str| {
        model::is_one_model(named, &turn.model)
            || (agent.is_alias)(named) && pinned.is_some_and(|actor| actor.expected_model.as_deref() == Some(named))
    };
    runtime.transport == turn.transport && named.is_none_or(is_model)
}
