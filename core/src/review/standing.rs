//! Assesses one record, with the other reviews of its work. Every surface but `verify` gets its assessment here.

use super::assess::{self, Assessed, Case, Gate, Policy, Relation, Review};
use super::defaults::Defaults;
use super::next_step;
use super::related::files::Files;
use super::related::kinship::Version;
use super::related::{self, Found, Shelf, trust};
use super::subject::change::range::Range;
use super::subject::drift;
use super::subject::source::Source;
use crate::api::Listed;
use crate::api::{Assessment, Obstacle, ObstacleKind, Show, Status};
use crate::base::refusal::{Code, Result};
use crate::base::repository;
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::lookup;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::acts::Decided;
use crate::dialogue::rules::layout::{self, CHANGE};
use crate::dialogue::rules::signature::Signers;
use crate::dialogue::steps::view;
use crate::world::{Repository, World};

/// In a list. Each takes a replay of every review of its change.
const MOST_ASSESSED: usize = 20;

pub struct Assessor<'w> {
    world: &'w dyn World,
    /// `None` for a record file, which stands alone.
    shelf: Option<Shelf<'w>>,
    signers: Signers,
}

pub fn version_of<'r>(record: &'r Record<'_>) -> Option<Version<'r>> {
    Some(Version {
        subject: record.ledger.definition.subject.as_ref()?,
        diff: Box::new(|| record.file(&layout::subject(CHANGE))),
        digests: vec![record.ledger.digest.clone()],
        created_at: record.ledger.state.created_at.clone(),
    })
}

impl<'w> Assessor<'w> {
    /// For this record. `signers` take the place of the default branch's.
    pub fn near(world: &'w dyn World, record: &Record<'_>, signers: Option<Signers>) -> Result<Self> {
        // With no verdict there is no finding and no approval, so no other record could matter.
        if record.place.is_record_file() || !record.ledger.definition.asks_for_verdicts() {
            return Ok(Self { world, shelf: None, signers: signers.unwrap_or_default() });
        }
        Self::of_repository(world, record.place.repository.clone(), signers)
    }

    pub fn of_repository(world: &'w dyn World, repository: Repository, signers: Option<Signers>) -> Result<Self> {
        let signers = signers.unwrap_or_else(|| trust::of_default_branch(world, &repository));
        Ok(Self { world, shelf: Some(Shelf::open(world, repository)?), signers })
    }

    pub fn signers(&self) -> &Signers {
        &self.signers
    }

    pub fn unbury(&mut self) -> Result<()> {
        self.shelf.iter_mut().try_for_each(|shelf| shelf.unbury().map(drop))
    }

    /// The record is the first of its reviews.
    pub fn case(&self, record: &Record<'_>) -> Result<Case<'_>> {
        let mut found = Found::default();
        found.reviews.push(related::review_of(self.world, record, Relation::Exact)?);
        if let Some(shelf) = &self.shelf {
            shelf.complete(&mut found, &Vec::from_iter(version_of(record)), Vec::new())?;
        }
        let scanner = Scanner::new(self.world, []);
        let source = Source::of_record(record, &scanner);
        found.into_case(source.as_ref().map(Files::of).as_ref(), &self.signers)
    }

    /// Whether the work has moved on is looked at only where it could matter: when nothing else stands in the way.
    pub fn assess(&self, record: &Record<'_>, gate: Gate<'_>) -> Result<Assessed> {
        let case = self.case(record)?;
        let shown = shown(&case, record)?;
        let assessed = assess::assess(&case, shown, gate, Vec::new());
        if !assessed.assessment.is_clear() || self.shelf.is_none() {
            return Ok(assessed);
        }
        let Some(obstacle) = moved_on(self.world, record) else { return Ok(assessed) };
        Ok(assess::assess(&case, shown, gate, vec![obstacle]))
    }

    /// As it stood for the commits that it saw, whatever has come after them.
    pub fn assess_in_the_past(&self, record: &Record<'_>) -> Result<Assessed> {
        let case = self.case(record)?;
        Ok(assess::assess(&case, shown(&case, record)?, Gate::Reviewers, Vec::new()))
    }

    pub fn show(&self, record: &Record<'_>, gate: Gate<'_>) -> Result<Show> {
        let Assessed { assessment, summary } = self.assess(record, gate)?;
        let mut show = view::show(record, summary, assessment)?;
        self.add_next_step(record, &show.assessment, &mut show.status)?;
        Ok(show)
    }

    pub fn add_next_step(&self, record: &Record<'_>, assessment: &Assessment, status: &mut Status) -> Result<()> {
        let is_of_change = record.ledger.definition.subject.as_ref().is_some_and(|subject| subject.change.is_some());
        if let Some(shelf) = self.shelf.as_ref().filter(|_| is_of_change) {
            let newest = lookup::newest(self.world, &shelf.repository, &shelf.cards, None)?;
            let step = next_step::of(status, assessment, newest.as_ref() == Some(&status.dialogue));
            status.next_command = step.or(status.next_command.take());
        }
        Ok(())
    }

    /// What `verify` would refuse of a change although an allowed key made this decision.
    pub fn forecast(&self, record: &Record<'_>, decided: Decided, is_signed: bool) -> Result<Vec<Obstacle>> {
        let change = record.ledger.definition.subject.as_ref().and_then(|subject| subject.change.as_ref());
        let Some((change, shelf)) = change.zip(self.shelf.as_ref()) else { return Ok(Vec::new()) };
        let range = Range::at(self.world, &shelf.repository, &change.base_name);
        let project =
            range.and_then(|range| Defaults::of_base(self.world, &shelf.repository, &range)).unwrap_or_default();
        let policy = project.policy().unwrap_or_else(|_| Policy::default());
        let mut case = Case { supposed: Some((record.ledger.digest.clone(), decided)), ..self.case(record)? };
        // A merge is checked in another clone, which has no reason to trust this one.
        case.distrust_this_clone();
        Ok(assess::forecast(&case, shown(&case, record)?, &policy, is_signed))
    }
}

pub fn moved_on(world: &dyn World, record: &Record<'_>) -> Option<Obstacle> {
    let warning = drift::moved_on(world, record)?;
    Some(ObstacleKind::MovedOn.because(warning).hint("To have it reviewed as it is now: onrecord review"))
}

fn shown<'c>(case: &'c Case<'_>, record: &Record<'_>) -> Result<&'c Review> {
    let own = case.reviews.iter().find(|review| review.tip == record.tip);
    own.ok_or_else(|| Code::Internal.refuse("a review is missing from its own case"))
}

/// The usual assessment of one record.
pub fn of(world: &dyn World, record: &Record<'_>) -> Result<Assessed> {
    Assessor::near(world, record, None)?.assess(record, Gate::Reviewers)
}

pub fn show(world: &dyn World, record: &Record<'_>) -> Result<Show> {
    Assessor::near(world, record, None)?.show(record, Gate::Reviewers)
}

/// A record that cannot be assessed is still listed, with no assessment, and so is never shown as an approval.
pub fn assess_latest(world: &dyn World, dialogues: &mut [Listed]) {
    let mut latest = Vec::from_iter(dialogues.iter_mut().filter(|listed| listed.outcome.is_some()));
    if latest.is_empty() {
        return;
    }
    latest.sort_by(|one, other| other.updated_at.cmp(&one.updated_at));
    let Ok(assessor) = repository::current(world).and_then(|here| Assessor::of_repository(world, here, None)) else {
        return;
    };
    for listed in latest.into_iter().take(MOST_ASSESSED) {
        let assessed =
            Record::find(world, &listed.dialogue).and_then(|record| assessor.assess(&record, Gate::Reviewers));
        if let Ok(Assessed { assessment, summary }) = assessed {
            listed.assessment = Some(assessment);
            listed.outcome = summary.outcome;
        }
    }
}
