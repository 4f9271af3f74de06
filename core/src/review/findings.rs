//! `findings`, `dismiss`, `reopen`, and the author's `answer`.

use super::sarif;
use super::staging::Reviewing;
use crate::api::{AnswerFindingRequest, DismissRequest, FindingList, FindingsRequest, ReopenRequest, RulingAction};
use crate::base::refusal::{Code, Result};
use crate::base::repository;
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::place::Place;
use crate::dialogue::history::record::Record;
use crate::dialogue::history::{archive, catalog};
use crate::dialogue::rules::summary;
use crate::dialogue::steps::locked::LockedDialogue;
use crate::dialogue::steps::{Dialect, ruling};
use crate::findings::tracking::Tracking;
use crate::findings::{Tracker, ranked};
use crate::world::World;

pub fn findings(world: &dyn World, request: &FindingsRequest) -> Result<FindingList> {
    match (request.dialogue.as_str(), request.merge.as_slice()) {
        (dialogue, []) => archive::open(world, dialogue, |source, place| {
            let summary = summary::summarize(&Record::read(source, place)?.ledger);
            let narrows_the_view = ["not-shown", "unread", "changed-in-repair", "unfinished", "absent"];
            let shortfalls =
                summary.shortfalls.into_iter().filter(|shortfall| narrows_the_view.contains(&&*shortfall.kind));
            Ok(FindingList {
                findings: summary.findings,
                warnings: shortfalls.map(|shortfall| shortfall.message).collect(),
            })
        }),
        ("", files) => merge(world, files),
        _ => Err(Code::BadRequest.refuse("findings are those of a review or of SARIF files, and not both")),
    }
}

fn merge(world: &dyn World, files: &[String]) -> Result<FindingList> {
    let scanner = Scanner::new(world, &Vec::new());
    let sarif::Results { imported, warnings } = sarif::read(world, files, Some(&world.describe().directory), &scanner)?;
    let mut findings = ranked(Tracker::new("", Some(&Tracking { imported, ..Tracking::default() })).findings());
    // With no review around them, the tools are the reviewers.
    for finding in &mut findings {
        finding.seats.clone_from(&finding.imported_from);
    }
    Ok(FindingList { findings, warnings })
}

pub fn dismiss(world: &dyn World, request: &DismissRequest) -> Result<FindingList> {
    let DismissRequest { dialogue, ids, message, allow_secrets } = request;
    rule(world, dialogue, RulingAction::Dismiss, ids, message, allow_secrets)
}

pub fn reopen(world: &dyn World, request: &ReopenRequest) -> Result<FindingList> {
    let ReopenRequest { dialogue, ids, message, allow_secrets } = request;
    rule(world, dialogue, RulingAction::Reopen, ids, message.as_deref().unwrap_or_default(), allow_secrets)
}

pub fn answer(world: &dyn World, request: &AnswerFindingRequest) -> Result<FindingList> {
    if request.message.trim().is_empty() {
        return Err(Code::BadRequest.on("message", "the answer is blank"));
    }
    let ids = ruling::read_ids(std::slice::from_ref(&request.id))?;
    let mut session =
        LockedDialogue::open(world, &Reviewing, Place::find(world, &request.dialogue)?, Dialect::Onrecord, &[])?;
    session.rule(RulingAction::Answer, &ids, &request.message, request.author.as_deref().map(super::asking::caller))?;
    Ok(FindingList { findings: ranked(session.record.ledger.findings().findings), warnings: Vec::new() })
}

fn rule(
    world: &dyn World,
    dialogue: &str,
    action: RulingAction,
    ids: &[String],
    reason: &str,
    allow_secrets: &[String],
) -> Result<FindingList> {
    let ids = ruling::read_ids(ids)?;
    let mut session =
        LockedDialogue::open(world, &Reviewing, Place::find(world, dialogue)?, Dialect::Onrecord, allow_secrets)?;
    let cards = repository::current(world).and_then(|repository| catalog::all(world, &repository)).unwrap_or_default();
    let later = cards.iter().find(|card| card.outline.follows() == Some(&session.record.ledger.digest));
    session.rule(action, &ids, reason, None)?;
    let warning = later.map(|later| {
        format!("{} has already taken these findings over; to have it count there, rule on that review too", later.name)
    });
    Ok(FindingList { findings: ranked(session.record.ledger.findings().findings), warnings: Vec::from_iter(warning) })
}
