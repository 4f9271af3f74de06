//! The operations that take one step on one dialogue.

use super::staging::Reviewing;
use super::subject;
use super::subject::Gathered;
use super::subject::drift;
use crate::api::RunRequest;
use crate::api::{
    AbsentRequest, DecideRequest, InitRequest, ListRequest, Listing, RunReport, Show, ShowRequest, Status,
    StatusRequest, ValidateRequest, Validation,
};
use crate::base::refusal::{Code, Result};
use crate::base::repository;
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::place::Place;
use crate::dialogue::history::record::Record;
use crate::dialogue::history::{archive, place};
use crate::dialogue::rules::definition::Definition;
use crate::dialogue::rules::definition::Draft;
use crate::dialogue::steps::decide::Given;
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
    run::run(world, &Reviewing, request)
}

pub fn status(world: &dyn World, request: &StatusRequest) -> Result<Status> {
    view::status(&Record::find(world, &request.dialogue)?)
}

pub fn list(world: &dyn World, request: &ListRequest) -> Result<Listing> {
    overview::list(world, request)
}

pub fn show(world: &dyn World, request: &ShowRequest) -> Result<Show> {
    archive::open(world, &request.dialogue, |source, place| {
        let record = Record::read(source, place)?;
        let mut show = view::show(&record)?;
        show.status.warnings.extend(request.compare.then(|| drift::moved_on(world, &record)).flatten());
        Ok(show)
    })
}

pub fn absent(world: &dyn World, request: &AbsentRequest) -> Result<RunReport> {
    let mut session =
        LockedDialogue::open(world, &Reviewing, Place::find(world, &request.dialogue)?, Dialect::Onrecord, &[])?;
    let committed = session.absent(request.actor.as_deref(), &request.reason, request.remaining)?;
    run::report(&session.record, None, committed)
}

pub fn decide(world: &dyn World, request: &DecideRequest) -> Result<Status> {
    let given = match (&request.value, &request.file, &request.message) {
        (Some(value), None, message) => Given::Value { value, message: message.as_deref() },
        (None, Some(file), None) => Given::File(file),
        (None, None, _) => {
            let Record { ledger, place, .. } = Record::find(world, &request.dialogue)?;
            ledger.require_ready()?;
            let refusal = Code::BadRequest
                .refuse(format!("a decision needs a value: {}", ledger.definition.owner_decisions.join(", ")));
            return Err(refusal.hint(format!("To be asked, type in a terminal: {}", place.command("decide"))));
        }
        _ => return Err(Code::BadRequest.refuse("a decision is either a value with an optional message, or a file")),
    };
    let mut session = LockedDialogue::open(
        world,
        &Reviewing,
        Place::find(world, &request.dialogue)?,
        Dialect::Onrecord,
        &request.allow_secrets,
    )?;
    session.decide(&given, request.sign.as_deref())?;
    let mut status = view::status(&session.record)?;
    status.warnings.extend(drift::moved_on(world, &session.record));
    Ok(status)
}

pub fn validate(world: &dyn World, request: &ValidateRequest) -> Result<Validation> {
    let signers = request.allowed_signers.as_ref().map(|path| validate::read_signers(world, path)).transpose()?;
    let compare = |place: &Place, definition: &Definition| drift::of_working_tree(world, place, definition);
    let subject: Option<Comparison<'_>> = if request.subject { Some(&compare) } else { None };
    let demands = Demands { served: request.require_served, signers, subject };
    archive::open(world, &request.dialogue, |source, place| validate::validate(source, place, &demands))
}
