//! `findings`, `dismiss`, `reopen`, and the author's `answer`.

use super::assess::Assessed;
use super::staging::Reviewing;
use super::standing_rulings::{self, Rulebook};
use super::{sarif, standing};
use crate::api::{
    AnswerFindingRequest, DismissRequest, FindingList, FindingsRequest, ObstacleEffect, ObstacleKind, ReopenRequest,
    RulingAction, ShortfallKind,
};
use crate::base::refusal::{Code, Result};
use crate::base::repository;
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::archive;
use crate::dialogue::history::lookup;
use crate::dialogue::history::record::Record;
use crate::dialogue::steps::Dialect;
use crate::dialogue::steps::locked::LockedDialogue;
use crate::dialogue::steps::ruling::{self, Proposed};
use crate::findings::state::Edition;
use crate::findings::tracking::Tracking;
use crate::findings::{Tracker, ranked};
use crate::world::World;

/// Each takes a search of the earlier reviews.
const MOST_SUGGESTED: usize = 3;

pub fn findings(world: &dyn World, request: &FindingsRequest) -> Result<FindingList> {
    match (request.dialogue.as_str(), request.merge.as_slice()) {
        (dialogue, []) => archive::open(world, dialogue, |source, place| {
            use ShortfallKind::{Absent, ChangedInRepair, NotShown, Unfinished, Unread};
            let record = Record::read(source, place)?;
            let Assessed { assessment, summary } = standing::of(world, &record)?;
            let narrows_the_view = [NotShown, Unread, ChangedInRepair, Unfinished, Absent];
            let shortfalls =
                summary.shortfalls.into_iter().filter(|shortfall| narrows_the_view.contains(&shortfall.kind));
            let mut warnings = Vec::from_iter(shortfalls.map(|shortfall| shortfall.message));
            for obstacle in &assessment.obstacles {
                if obstacle.effect != ObstacleEffect::Notes && obstacle.review.as_ref() != Some(&record.place.label) {
                    warnings.push(obstacle.message.clone());
                }
            }
            Ok(FindingList { findings: summary.findings, warnings, assessment: Some(assessment) })
        }),
        ("", files) => merge(world, files),
        _ => Err(Code::BadRequest.refuse("findings are those of a review or of SARIF files, and not both")),
    }
}

fn merge(world: &dyn World, files: &[String]) -> Result<FindingList> {
    let here = world.describe().directory;
    let has = |path: &str| world.exists(&world.absolute(path)) == Ok(true);
    // Nothing of this is stored.
    let project = sarif::Project { root: Some(&here), has: &has, ignores: &|_| false };
    let sarif::Results { found, warnings, .. } = sarif::read(world, files, &project, &Scanner::new(world, []))?;
    let tracking =
        Tracking { imported: found.into_iter().map(|found| found.imported).collect(), ..Tracking::default() };
    let merged = Tracker::new("", Edition::default(), Some(&tracking)).findings();
    let mut findings = ranked(merged.into_iter().map(|(finding, _)| finding).collect());
    // With no review around them, the tools are the reviewers.
    for finding in &mut findings {
        finding.seats.clone_from(&finding.imported_from);
    }
    Ok(FindingList { findings, warnings, assessment: None })
}

pub fn dismiss(world: &dyn World, request: &DismissRequest) -> Result<FindingList> {
    let DismissRequest { dialogue, ids, message, sign, always, allow_secrets } = request;
    let ids = &ruling::read_ids(ids)?;
    let rulebook = always.then(|| Rulebook::open(world, &repository::current(world)?)).transpose()?;
    let proposed = Proposed { action: RulingAction::Dismiss, ids, reason: message, by: None, key: sign.as_deref() };
    let (mut list, record) = rule(world, dialogue, proposed, allow_secrets)?;
    let dismissed = Vec::from_iter(list.findings.iter().filter(|finding| ids.contains(&finding.id)));
    let file = standing_rulings::FILE;
    if let Some(rulebook) = rulebook {
        rulebook.add(world, &dismissed, message)?;
        list.warnings
            .push(format!("the ruling is in {file}, for you to commit. It counts for a change whose base has it"));
        return Ok(list);
    }
    for finding in dismissed.into_iter().filter(|finding| finding.file.is_some()).take(MOST_SUGGESTED) {
        if let Some(earlier) = standing_rulings::dismissed_before(&record, finding)? {
            let id = &finding.id;
            list.warnings.push(format!("a finding like {id} was dismissed in {earlier} too. To keep the ruling in {file}, repeat this with --always"));
        }
    }
    Ok(list)
}

pub fn reopen(world: &dyn World, request: &ReopenRequest) -> Result<FindingList> {
    let ReopenRequest { dialogue, ids, message, sign, allow_secrets } = request;
    let ids = &ruling::read_ids(ids)?;
    let reason = message.as_deref().unwrap_or_default();
    rule(
        world,
        dialogue,
        Proposed { action: RulingAction::Reopen, ids, reason, by: None, key: sign.as_deref() },
        allow_secrets,
    )
    .map(|(list, _)| list)
}

pub fn answer(world: &dyn World, request: &AnswerFindingRequest) -> Result<FindingList> {
    if request.message.trim().is_empty() {
        return Err(Code::BadRequest.on("message", "the answer is blank"));
    }
    let ids = &ruling::read_ids(std::slice::from_ref(&request.id))?;
    let by = request.author.as_deref().map(super::asking::caller);
    rule(
        world,
        &request.dialogue,
        Proposed { action: RulingAction::Answer, ids, reason: &request.message, by, key: None },
        &[],
    )
    .map(|(list, _)| list)
}

fn rule<'w>(
    world: &'w dyn World,
    dialogue: &str,
    proposed: Proposed<'_>,
    allow_secrets: &[String],
) -> Result<(FindingList, Record<'w>)> {
    let mut session =
        LockedDialogue::open(world, &Reviewing, lookup::find(world, dialogue)?, Dialect::Onrecord, allow_secrets)?;
    let is_answer = proposed.action == RulingAction::Answer;
    let known = session.record.ledger.findings().findings.len();
    session.rule(proposed)?;
    let tally = session.record.ledger.findings();
    let mut warnings = Vec::new();
    for (finding, grounds) in tally.findings.iter().zip(&tally.grounds).skip(known) {
        let dismissed = grounds.split_from.as_deref().unwrap_or_default();
        warnings.push(format!(
            "{dismissed} also listed {:?}. A dismissal covers only the words that it names, so that is now {}, and open",
            finding.title, finding.id
        ));
    }
    let Assessed { assessment, summary } = standing::of(world, &session.record)?;
    for obstacle in assessment.obstacles.iter().filter(|_| !is_answer) {
        let later = obstacle.review.as_ref().filter(|name| **name != session.record.place.label);
        if let Some(later) = later.filter(|_| obstacle.kind == ObstacleKind::Superseded) {
            warnings.push(format!(
                "{later} has already taken these findings over; where their code has changed, rule on that review too"
            ));
        } else if later.is_some() && obstacle.effect == ObstacleEffect::Blocks {
            warnings.push(obstacle.message.clone());
        }
    }
    Ok((FindingList { findings: summary.findings, warnings, assessment: Some(assessment) }, session.record))
}
