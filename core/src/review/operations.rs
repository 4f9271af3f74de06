//! The operations that take one step on one dialogue.

use super::assess::{Assessed, Gate};
use super::related::trust;
use super::staging::Reviewing;
use super::standing::Assessor;
use super::subject;
use super::subject::Gathered;
use super::subject::drift;
use crate::api::Phase;
use crate::api::RunRequest;
use crate::api::{
    AbsentRequest, InitRequest, ListRequest, Listing, RunReport, Show, ShowRequest, Status, StatusRequest,
    ValidateRequest, Validation,
};
use crate::base::refusal::{Code, Result};
use crate::base::repository;
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::lookup;
use crate::dialogue::history::place::Place;
use crate::dialogue::history::record::Record;
use crate::dialogue::history::{archive, place};
use crate::dialogue::rules::definition::Definition;
use crate::dialogue::rules::definition::Draft;
use crate::dialogue::steps::init::{Opening, read_draft};
use crate::dialogue::steps::locked::LockedDialogue;
use crate::dialogue::steps::validate::Comparison;
use crate::dialogue::steps::validate::Demands;
use crate::dialogue::steps::{Dialect, overview, run, validate, view};
use crate::world::World;

pub fn init(world: &dyn World, request: &InitRequest) -> Result<Status> {
    let place = match (&request.name, &request.dialogue) {
        (Some(name), None) => {
            place::check_name(name).and_then(|()| Ok(Place::named(repository::current(world)?, name)))?
        }
        (None, Some(folder)) => Place::folder(world, folder)?,
        _ => return Err(Code::BadRequest.refuse("a dialogue needs either a name or a folder, and not both")),
    };
    start(world, &place, read_draft(world, &request.definition)?, &request.allow_secrets)?;
    view::status(&Record::read(world, place)?)
}

/// Commits a definition that a person wrote. Its subject's paths start at the repository's root.
pub fn start(world: &dyn World, place: &Place, mut draft: Draft, allow_secrets: &[String]) -> Result<()> {
    let scanner = Scanner::new(world, allow_secrets.iter().chain(&draft.allowed_secrets()));
    let gather =
        |paths: Vec<String>| subject::files::gather(world, &place.repository, &scanner, (place.git(), &paths), None);
    let subject = draft.take_subject_paths()?.map(gather).transpose()?;
    Opening::check(world, place.clone(), Dialect::Onrecord, draft, subject.map(Gathered::finish), allow_secrets)?
        .commit()
}

pub fn run(world: &dyn World, request: &RunRequest) -> Result<RunReport> {
    if request.timeout_seconds == Some(0) {
        return Err(Code::BadRequest.refuse("a timeout is 1 second or more"));
    }
    let place = lookup::find(world, &request.dialogue)?;
    if !request.launch {
        let record = Record::read(world, place)?;
        let planned = run::plan(&record, request)?;
        return Ok(RunReport { dry_run: true, planned, ..report(&record, Vec::new())? });
    }
    let (record, committed) = run::launch(world, &Reviewing, place, request)?;
    let report = report(&record, committed)?;
    let is_finished = record.ledger.phase() != Phase::Open;
    let tripped = request.fail_on.is_some_and(|fail_on| is_finished && fail_on.trips_on(&report.assessment));
    Ok(RunReport { tripped, ..report })
}

fn report(record: &Record<'_>, committed: Vec<String>) -> Result<RunReport> {
    let assessor = Assessor::near(record.world, record, None)?;
    let Assessed { assessment, summary } = assessor.assess(record, Gate::Reviewers)?;
    let mut status = view::status(record)?;
    assessor.add_next_step(record, &assessment, &mut status)?;
    Ok(RunReport { tripped: false, dry_run: false, planned: Vec::new(), committed, status, assessment, summary })
}

pub fn status(world: &dyn World, request: &StatusRequest) -> Result<Status> {
    let record = Record::find(world, &request.dialogue)?;
    let is_of_change = record.ledger.definition.subject.as_ref().is_some_and(|subject| subject.change.is_some());
    if is_of_change && record.ledger.phase() != Phase::Open {
        return Ok(report(&record, Vec::new())?.status);
    }
    view::status(&record)
}

pub fn list(world: &dyn World, request: &ListRequest) -> Result<Listing> {
    overview::list(world, request)
}

pub fn show(world: &dyn World, request: &ShowRequest) -> Result<Show> {
    archive::open(world, &request.dialogue, |source, place| {
        let record = Record::read(source, place)?;
        let gate = if request.plan_hook { Gate::PlanHook } else { Gate::Reviewers };
        let mut show = Assessor::near(world, &record, None)?.show(&record, gate)?;
        show.status.warnings.extend(request.compare.then(|| drift::moved_on(world, &record)).flatten());
        Ok(show)
    })
}

pub fn absent(world: &dyn World, request: &AbsentRequest) -> Result<RunReport> {
    let mut session =
        LockedDialogue::open(world, &Reviewing, lookup::find(world, &request.dialogue)?, Dialect::Onrecord, &[])?;
    let committed = session.absent(request.actor.as_deref(), &request.reason, request.remaining)?;
    report(&session.record, committed)
}

pub fn validate(world: &dyn World, request: &ValidateRequest) -> Result<Validation> {
    let signers = request.allowed_signers.as_ref().map(|path| trust::of_file(world, path)).transpose()?;
    let compare = |place: &Place, definition: &Definition| drift::of_working_tree(world, place, definition);
    let subject: Option<Comparison<'_>> = if request.subject { Some(&compare) } else { None };
    archive::open(world, &request.dialogue, |source, place| {
        let demands = Demands { served: request.require_served, signers: signers.as_ref(), subject };
        let (mut validation, record) = validate::validate(source, place, &demands)?;
        if let Some(record) = record {
            validation.assessment =
                Some(Assessor::near(world, &record, signers)?.assess(&record, Gate::Reviewers)?.assessment);
        }
        Ok(validation)
    })
}
