//! The protocol of a new review: the user's own, or a preset's seats with the turns that the subject calls for.

use serde_json::json;

use super::coverage::earlier::{Basis, Terms, is_same_seat};
use super::defaults::Defaults;
use super::panel::{Member, Preset};
use super::prompt::diffs::QUOTED_BYTES;
use super::subject::Gathered;
use super::subject::change::range::Range;
use super::{choice, coverage, panel, trusted};
use crate::api::{FileRole, ReviewRequest, StandingRuling};
use crate::base::refusal::Result;
use crate::dialogue::rules::definition::{Actor, Definition, Draft};
use crate::dialogue::steps::init;
use crate::world::{Repository, World};

pub struct Protocol {
    pub draft: Draft,
    /// Who chose its seats.
    pub seats_from: &'static str,
    /// `None` for the user's own.
    panel: Option<Panel>,
}

struct Panel {
    members: Vec<Member>,
    actors: Vec<Actor>,
    preset: Preset,
    /// Whether a check takes the place of the second round, unless rounds are asked for.
    checks: bool,
}

impl Protocol {
    /// A definition names programs to run, so a change cannot bring its own.
    pub fn own(world: &dyn World, repository: &Repository, range: Option<&Range>, path: &str) -> Result<Self> {
        let draft = match range {
            Some(range) => Draft::of_file(path, &trusted::read(world, repository, range, "definition", path)?)?,
            None => init::read_draft(world, path)?,
        };
        Ok(Self { draft: draft.for_review()?, seats_from: "definition", panel: None })
    }

    /// `given` is the request as it was typed, and `request` the same with its defaults.
    pub fn preset(
        world: &dyn World,
        given: &ReviewRequest,
        request: &ReviewRequest,
        [project, personal]: [&Defaults; 2],
        is_change: bool,
    ) -> Result<Self> {
        let choosers = [
            ("request", !given.with.is_empty()),
            ("project", project.names_seats()),
            ("personal", personal.names_seats()),
        ];
        let seats_from = choosers.iter().find(|(_, chose)| *chose).map_or("installed", |(chooser, _)| chooser);
        let with = if request.with.is_empty() {
            choice::installed_seats(world, request.require_served, request.asked_by.as_deref())?
        } else {
            request.with.clone()
        };
        let members = panel::members(&with, &[&request.seats, &project.seats, &personal.seats])?;
        if request.require_distinct_models {
            panel::check_distinct(&members)?;
        }
        let name = request.preset.as_deref().unwrap_or(if is_change { "code" } else { "design" });
        let preset = panel::preset(name)?;
        let actors = json!(panel::actors(&members, &preset, request.timeout_seconds));
        let draft = Draft::of(panel::compact(json!({
            "question": request.question.as_deref().unwrap_or(preset.question),
            "actors": actors,
            "schedule": panel::schedule(&members, &preset, request.rounds, request.word_limit)?,
            "allow_absences": true,
            "word_count": request.word_limit.map(|_| "unicode"),
        })))?;
        let actors = serde_json::from_value(actors).unwrap_or_default();
        let checks = name.trim().eq_ignore_ascii_case("code");
        Ok(Self { draft, seats_from, panel: Some(Panel { members, actors, preset, checks }) })
    }

    /// Whether a review was asked the same, of the same seats. A protocol of the user's own is like no other.
    pub fn is_like(&self, request: &ReviewRequest, then: &Definition) -> bool {
        let Some(Panel { members, actors, preset, .. }) = &self.panel else { return false };
        let later_rounds = then.schedule.iter().filter(|slot| slot.duty.is_none()).count() / members.len().max(1);
        let rounds = later_rounds + usize::from(then.coverage.is_some());
        actors.len() == then.actors.len()
            && actors.iter().zip(&then.actors).all(|(one, other)| is_same_seat(one, other))
            && then.question.as_deref() == Some(request.question.as_deref().unwrap_or(preset.question))
            && then.schedule.first().is_some_and(|slot| slot.word_limit == request.word_limit)
            && request.rounds.is_none_or(|asked| asked as usize == rounds)
            && then.asks_for_proofs() == (request.prove == Some(true))
            && then.owner_keys == request.owner_keys
            && then.require_served == request.require_served
            && then.require_distinct_models == request.require_distinct_models
    }

    /// Shares a change among the turns. `basis` is the review that this one follows.
    pub fn cover(
        &mut self,
        request: &ReviewRequest,
        gathered: &mut Gathered,
        basis: Option<&Basis>,
        rulings: &[StandingRuling],
    ) -> Result<()> {
        self.draft.merge(panel::compact(json!({ "standing_rulings": rulings })), true);
        let Some(Panel { members, actors, preset, checks }) =
            self.panel.as_ref().filter(|panel| panel.preset.takes_parts())
        else {
            warn_if_too_long(gathered);
            return Ok(());
        };
        let usual_rounds = if *checks { None } else { Some(members.len().min(2) as u32) };
        let rounds = request.rounds.or(usual_rounds);
        let terms = Terms {
            actors,
            question: request.question.as_deref().unwrap_or(preset.question),
            purpose: preset.opening,
            asks_for_proofs: request.prove == Some(true),
            has_rounds: rounds.is_some(),
        };
        let Some(plan) = coverage::plan(gathered, basis, &terms) else { return Ok(()) };
        let keys = json!({
            "schedule": panel::schedule_in_parts(members, preset, &plan, rounds, request.word_limit)?,
            "coverage": plan.coverage,
            "checks": rounds.is_none() && (members.len() > 1 || !rulings.is_empty()),
        });
        self.draft.merge(panel::compact(keys), true);
        Ok(())
    }
}

/// A protocol that has no parts quotes one prompt's worth of a change.
fn warn_if_too_long(gathered: &mut Gathered) {
    let files = gathered.subject.change.iter().flat_map(|change| &change.files);
    let source_bytes: u64 = files.filter(|file| file.kind == FileRole::Source).map(|file| file.diff_bytes).sum();
    if source_bytes >= QUOTED_BYTES as u64 {
        let warning = "the change is too long to quote in a prompt, so the reviewers were told to read its longest diffs from files";
        gathered.subject.warnings.push(warning.into());
    }
}
