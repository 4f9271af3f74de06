//! What a project asks of an approval, under `[verify]` in its `onrecord.toml`.

use super::asked::Asked;
use super::facts::{Case, Review};
use super::unreviewed::Unreviewed;
use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::agents::{self, model};
use crate::api::{
    ModelBasis, Obstacle, ObstacleKind, ReviewRequest, ReviewedFile, SeatOptions, Severity, Turn, Verdict,
};
use crate::base::refusal::{Code, Result};
use crate::dialogue::rules::ledger::{self, Ledger};
use crate::dialogue::rules::summary;

/// As it is written.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Rules {
    /// From the repository's root, as is `revoked_keys`.
    pub allowed_signers: Option<String>,
    pub revoked_keys: Option<String>,
    /// Those of `[review]`, unless it is given.
    seats: Option<Vec<String>>,
    distinct_models: bool,
    served: bool,
    confined: bool,
    worst_open: WorstOpen,
    signers: Option<usize>,
    not_author: bool,
    any_question: bool,
    /// Patterns, as in `.gitignore`.
    unreviewed: Vec<String>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum WorstOpen {
    Any,
    Critical,
    Major,
    #[default]
    Minor,
    None,
}

#[derive(Default)]
pub struct Policy {
    rules: Rules,
    /// Each `RUNTIME[:MODEL]` that must have answered, with the substitute that the project allows for it.
    seats: Vec<(String, Option<String>)>,
    asked: Asked,
    unreviewed: Unreviewed,
}

impl Policy {
    /// `review` and `options` are the project's `[review]` and `[seats]`. `usual` has the words of the presets.
    pub fn of(
        rules: &Rules,
        review: &ReviewRequest,
        options: &BTreeMap<String, SeatOptions>,
        usual: Vec<&'static str>,
    ) -> Result<Self> {
        let named = rules.seats.as_deref().unwrap_or(&review.with);
        let mut seats = Vec::new();
        let mut counts = BTreeMap::<&str, usize>::new();
        for seat in named.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|seat| !seat.is_empty()) {
            let (_, agent, _) = agents::parse_seat(seat)
                .map_err(|refusal| Code::InvalidSettings.refuse(refusal.message).within("the policy's seats"))?;
            let name = agent.name;
            let number = *counts.entry(name).and_modify(|count| *count += 1).or_insert(1);
            let id = if number == 1 { name.into() } else { format!("{name}-{number}") };
            let substitute = [&*id, "all"].into_iter().find_map(|key| options.get(key)?.substitute.clone());
            seats.push((seat.to_owned(), substitute));
        }
        // A seat that names its model chooses first, so that one which takes any does not use its reviewer up.
        seats.sort_by_key(|(seat, _)| !seat.contains(':'));
        let unreviewed = Unreviewed::of(&rules.unreviewed, [&rules.allowed_signers, &rules.revoked_keys]);
        Ok(Self { rules: rules.clone(), seats, asked: Asked::of(review, options, usual), unreviewed })
    }

    pub fn excludes_authors(&self) -> bool {
        self.rules.not_author
    }

    /// Whether one signature may be too few.
    pub fn needs_another_person(&self) -> bool {
        self.rules.not_author || self.signers() > 1
    }

    /// Whether no seat has to see this path.
    pub fn spares(&self, path: &str) -> bool {
        self.unreviewed.covers(path)
    }

    /// No pattern covers this file of keys either. Its path is from the repository's root.
    pub fn guard_keys(&mut self, path: &str) {
        self.unreviewed.guard_keys(path);
    }

    /// Takes out of one review's obstacles what they say of files that no seat has to see.
    pub(super) fn excuse(&self, case: &Case<'_>, review: &Review, obstacles: &mut Vec<Obstacle>) {
        use ObstacleKind::{MissingSeat, NoRealAnswer, OtherQuestion, SameModel, Unconfined, WeakEvidence};
        let files = review.change().map_or(0, |change| change.files.len());
        if files > 0 && self.spared(case, review).len() == files {
            let about_seats = [MissingSeat, NoRealAnswer, OtherQuestion, SameModel, Unconfined, WeakEvidence];
            obstacles.retain(|obstacle| !about_seats.contains(&obstacle.kind));
        }
    }

    /// The paths of a review's change that no seat has to see.
    pub(super) fn spared<'r>(&self, case: &Case<'_>, review: &'r Review) -> Vec<&'r String> {
        let files = review.change().map_or(&[][..], |change| &change.files);
        let named = BTreeSet::from_iter(files.iter().flat_map(|file| file.old_path.iter().chain([&file.path])));
        // An approval follows a file that the base renames, and that may have taken it out of the docs.
        if case.paths.iter().any(|path| !named.contains(path) && !self.spares(path)) {
            return Vec::new();
        }
        files.iter().filter(|file| self.spares_file(file)).map(|file| &file.path).collect()
    }

    /// To move code into a folder of docs takes it out of the program.
    fn spares_file(&self, file: &ReviewedFile) -> bool {
        file.old_path.iter().chain([&file.path]).all(|path| self.spares(path))
    }

    pub(super) fn signers(&self) -> usize {
        self.rules.signers.unwrap_or(1).max(1)
    }

    /// Whether a finding of this severity may stay open.
    pub(super) fn tolerates(&self, severity: Severity) -> bool {
        match self.rules.worst_open {
            WorstOpen::Any | WorstOpen::Critical => true,
            WorstOpen::Major => severity != Severity::Critical,
            WorstOpen::Minor => severity == Severity::Minor,
            WorstOpen::None => false,
        }
    }

    /// Each way in which a review's seats fall short of it.
    pub(super) fn obstacles(&self, ledger: &Ledger) -> Vec<Obstacle> {
        let turns = Vec::from_iter(ledger.taken().map(|taken| &taken.view));
        let mut answered = real_answers(ledger);
        let are_several = answered
            .windows(2)
            .any(|pair| matches!(pair, [one, next] if one.scheduled_actor_id != next.scheduled_actor_id));
        let earlier = ledger.definition.earlier_readers();
        let mut obstacles = Vec::new();
        for (seat, substitute) in &self.seats {
            let fits = |turn: &&&Turn| [seat].into_iter().chain(substitute).any(|seat| is_by(ledger, turn, seat));
            let Some(&used) = answered.iter().find(fits) else {
                let message = format!("the policy needs an answer from the seat {seat}, and it has none");
                obstacles.push(ObstacleKind::MissingSeat.because(message));
                continue;
            };
            answered.retain(|turn| turn.scheduled_actor_id != used.scheduled_actor_id);
            // Lines are left to an earlier review only where its seats themselves answered, and no substitute.
            let own = ledger.definition.actor(&used.scheduled_actor_id).ok();
            let was_by_it = |model: &String| {
                let Some(own) = own else { return false };
                let (actor_id, transport) = (own.actor_id.clone(), own.transport.clone());
                fits(&&&Turn { actor_id, transport, model: model.clone(), ..used.clone() })
            };
            let models = earlier.map(|readers| readers.models.get(&used.scheduled_actor_id));
            if models.is_some_and(|models| !models.is_some_and(|all| all.iter().all(was_by_it))) {
                obstacles
                    .push(in_earlier_review(ObstacleKind::MissingSeat, &format!("an answer from the seat {seat}")));
            }
        }
        if let Some(readers) = earlier {
            for (kind, is_lacking, what) in [
                (ObstacleKind::SameModel, self.rules.distinct_models && !readers.distinct_models, "distinct models"),
                (ObstacleKind::WeakEvidence, self.rules.served && !readers.served, "served evidence"),
                (ObstacleKind::Unconfined, self.rules.confined && !readers.confined, "confined seats"),
            ] {
                obstacles.extend(is_lacking.then(|| in_earlier_review(kind, what)));
            }
        }
        if !self.rules.any_question {
            obstacles.extend(self.asked.obstacle(&ledger.definition));
        }
        if self.rules.distinct_models && !(are_several && summary::summarize(ledger).distinct_models) {
            let message = "the policy needs distinct models, in two seats or more, and it does not have them";
            obstacles.push(ObstacleKind::SameModel.because(message));
        }
        if self.rules.served
            && let Some(refusal) = turns.iter().find_map(|turn| ledger::check_served(turn).err())
        {
            let obstacle = ObstacleKind::WeakEvidence.because(format!("the policy needs served evidence: {refusal}"));
            obstacles.push(Obstacle { hint: refusal.hint, ..obstacle });
        }
        if self.rules.confined
            && let Some(turn) = turns.iter().find(|turn| turn.confinement.is_none() || turn.unconfined.is_some())
        {
            let Turn { actor_id, round_id, .. } = turn;
            let cause = turn.unconfined.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default();
            let message =
                format!("the policy needs confined seats, and {actor_id} was not confined in {round_id}{cause}");
            obstacles.push(ObstacleKind::Unconfined.because(message).hint("To see why: onrecord doctor"));
        }
        obstacles
    }
}

fn in_earlier_review(kind: ObstacleKind, lacking: &str) -> Obstacle {
    let message = format!("the policy needs {lacking}, and it leaves lines to an earlier review that lacked that");
    kind.because(message).hint("To have the whole change shown again: onrecord review")
}

/// The turns in which a model approved or asked for changes.
pub(super) fn real_answers(ledger: &Ledger) -> Vec<&Turn> {
    let turns = ledger.taken().map(|taken| &taken.view);
    let has_judged = |turn: &&Turn| matches!(turn.verdict, Some(Verdict::Approve | Verdict::Changes));
    turns.filter(has_judged).filter(|turn| turn.model_basis != ModelBasis::Fake).collect()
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
