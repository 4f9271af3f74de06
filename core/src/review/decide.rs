//! `decide`: records a decision, and says what `verify` will still refuse.

use super::assess::{Case, Review};
use super::staging::Reviewing;
use super::standing::Assessor;
use super::subject::drift;
use crate::api::{DecideRequest, Obstacle, Status};
use crate::base::refusal::{Code, Result};
use crate::base::{paths, text};
use crate::dialogue::history::lookup;
use crate::dialogue::history::place::Place;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::acts::Decided;
use crate::dialogue::rules::decision;
use crate::dialogue::steps::decide::{Accepted, Given};
use crate::dialogue::steps::locked::LockedDialogue;
use crate::dialogue::steps::{Dialect, view};
use crate::world::World;

pub fn decide(world: &dyn World, request: &DecideRequest) -> Result<Status> {
    decide_at(world, lookup::find(world, &request.dialogue)?, request)
}

pub fn decide_at(world: &dyn World, place: Place, request: &DecideRequest) -> Result<Status> {
    if request.dry_run {
        let record = Record::read(world, place)?;
        let accepted = accepted(&record, &request.unseen, &request.set_aside, request.sign.is_some())?;
        let decisions = &record.ledger.definition.owner_decisions;
        let value = request.value.as_ref().map(|typed| decision::choose(typed, decisions)).transpose()?;
        let approves = value.is_none_or(|value| decision::approves(value));
        return status(&record, approves.then_some(accepted), request.sign.is_some());
    }
    let given = match (&request.value, &request.file, &request.message) {
        (Some(value), None, message) => Given::Value { value, message: message.as_deref() },
        (None, Some(file), None) => Given::File(file),
        (None, None, _) => {
            let Record { ledger, place, .. } = Record::read(world, place)?;
            ledger.require_ready()?;
            let refusal = Code::BadRequest
                .refuse(format!("a decision needs a value: {}", ledger.definition.owner_decisions.join(", ")));
            return Err(refusal.hint(format!("To be asked, type in a terminal: {}", place.command("decide"))));
        }
        _ => return Err(Code::BadRequest.refuse("a decision is either a value with an optional message, or a file")),
    };
    let mut session = LockedDialogue::open(world, &Reviewing, place, Dialect::Onrecord, &request.allow_secrets)?;
    let accepted = accepted(&session.record, &request.unseen, &request.set_aside, request.sign.is_some())?;
    session.decide(&given, &accepted, request.sign.as_deref())?;
    let approves = session.record.ledger.decided.last().is_some_and(|decided| decision::approves(&decided.value));
    status(&session.record, approves.then_some(accepted), request.sign.is_some())
}

/// `approval` is what the decision accepts, if it approves.
fn status(record: &Record<'_>, approval: Option<Accepted>, is_signed: bool) -> Result<Status> {
    let mut status = view::status(record)?;
    status.warnings.extend(drift::moved_on(record.world, record));
    if let Some(accepted) = approval {
        status.verify_will_refuse = forecast(record, accepted, is_signed)?;
    }
    Ok(status)
}

pub fn forecast(
    record: &Record<'_>,
    Accepted { unseen, set_aside }: Accepted,
    is_signed: bool,
) -> Result<Vec<Obstacle>> {
    let vouches = record.ledger.dismissal_digests();
    let decided =
        Decided { value: "APPROVE".into(), at: record.world.timestamp(), key: None, unseen, set_aside, vouches };
    Assessor::near(record.world, record, None)?.forecast(record, decided, is_signed)
}

/// Each name must be of something that stands in the way, so that a slip of the pen does not pass for an acceptance.
pub fn accepted(record: &Record<'_>, unseen: &[String], set_aside: &[String], is_signed: bool) -> Result<Accepted> {
    if unseen.is_empty() && set_aside.is_empty() {
        return Ok(Accepted::default());
    }
    if !is_signed {
        let refusal = Code::BadRequest.refuse("only a signed decision can accept a file or set a record aside");
        return Err(refusal.hint("Add: --sign KEYFILE"));
    }
    let mut assessor = Assessor::near(record.world, record, None)?;
    assessor.unbury()?;
    let case = assessor.case(record)?;
    let mut accepted = Accepted::default();
    for typed in unseen {
        accepted.unseen.push(unseen_file(record, case.reviews.first(), typed)?);
    }
    for name in set_aside {
        accepted.set_aside.extend(damaged_tips(&case, name)?);
    }
    for list in [&mut accepted.unseen, &mut accepted.set_aside] {
        list.sort();
        list.dedup();
    }
    Ok(accepted)
}

/// From the repository's root, or from where the user stands.
fn unseen_file(record: &Record<'_>, review: Option<&Review>, typed: &str) -> Result<String> {
    let unseen = Vec::from_iter(review.iter().flat_map(|review| &review.unseen).map(|file| file.path.as_str()));
    let absolute = paths::normalize(&record.world.absolute(typed));
    let from_here = paths::under(record.place.git(), &absolute).map(String::from);
    let spellings = [Some(typed.to_owned()), from_here, Some(paths::normalize(typed))];
    spellings.into_iter().flatten().find(|path| unseen.contains(&path.as_str())).ok_or_else(|| {
        let refusal = Code::BadRequest.on("unseen", format!("{typed} is not among the files that no seat saw"));
        refusal.hint(if unseen.is_empty() {
            "There is none.".into()
        } else {
            format!("Those are: {}", text::some_of(&unseen, 20))
        })
    })
}

fn damaged_tips(case: &Case<'_>, name: &str) -> Result<Vec<String>> {
    let damaged =
        case.damaged.iter().filter(|damaged| damaged.name == name && !damaged.problem.is(Code::ShallowHistory));
    let tips = Vec::from_iter(damaged.map(|damaged| damaged.tip.clone()));
    if tips.is_empty() {
        let refusal =
            Code::BadRequest.on("set_aside", format!("{name} is no record of this change that cannot be read"));
        return Err(refusal.hint("The findings of a valid review are dismissed, one by one: onrecord dismiss NAME ID -m REASON --sign KEYFILE"));
    }
    Ok(tips)
}
