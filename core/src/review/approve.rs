//! `approve`: signs an approval once nothing stands in its way.

use super::defaults::Defaults;
use super::subject::change::range::Range;
use super::subject::drift;
use super::subject::sameness::Work;
use crate::dialogue::history::place::Place;
use std::collections::BTreeMap;

use super::related::trust;
use super::{choice, decide, defaults, standing, start};
use crate::api::{
    Approval, ApproveRequest, DecideRequest, Obstacle, ObstacleEffect, ObstacleKind, ReviewRequest, Show,
};
use crate::base::refusal::{Code, Doing, Result};
use crate::base::{json, repository, text};
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::decision;
use crate::dialogue::steps::signer::{GITS_KEY, Signer};
use crate::world::{Repository, World};

const SPARED: &str = "the policy lets these paths go unreviewed";
const SIGNERS: &str = "allowed_signers";

pub fn approve(world: &dyn World, request: &ApproveRequest) -> Result<Approval> {
    let found = Record::find(world, &request.dialogue);
    let repository = repository::current(world)?;
    let base = if request.dialogue.is_empty() && !request.dry_run { spared_base(world, &repository)? } else { None };
    let is_reviewed = found.as_ref().is_ok_and(|record| drift::moved_on(world, record).is_none());
    let Some(base) = base.filter(|_| !is_reviewed) else { return approve_record(&found?, request) };
    Signer::of(world, repository.home(), request.sign.as_deref().unwrap_or(GITS_KEY))?;
    // A record needs a seat, and this one is never started.
    let review = ReviewRequest::default()
        .diff(base)
        .with(["claude".into()])
        .prove(false)
        .allow_secrets(request.allow_secrets.clone());
    let name = start::without_seats(world, &repository, &review, SPARED)?.plan.name;
    approve_record(&Record::named(world, &repository, &name)?, request)
}

/// The default branch, if its policy lets every path of the work here go unreviewed.
fn spared_base(world: &dyn World, repository: &Repository) -> Result<Option<String>> {
    let base = choice::base(world, repository, None)?;
    let Ok(range) = Range::of(world, repository, &base, None) else { return Ok(None) };
    let policy = Defaults::of_base(world, repository, &range)?.policy()?;
    let work = Work::between(world, repository.home(), range.span.base.as_deref(), &range.head, range.is_working)?;
    Ok((!work.is_empty() && work.all_paths().all(|path| policy.spares(path))).then_some(base))
}

pub fn approve_record(record: &Record<'_>, request: &ApproveRequest) -> Result<Approval> {
    let world = record.world;
    if let Some(kind) = request.despite.iter().find(|kind| !kind.is_a_matter_of_judgement()) {
        return Err(Code::BadRequest.on("despite", format!("nobody can approve in spite of {}", json::name(kind))));
    }
    let key = request.sign.clone().unwrap_or_else(|| GITS_KEY.into());
    // Before anyone is asked for a ruling.
    Signer::of(world, record.place.git(), &key)?;
    let value = record.ledger.definition.owner_decisions.iter().find(|value| decision::approves(value));
    let value = value.ok_or_else(|| {
        Code::BadRequest.refuse("its definition has no decision that approves").hint(record.place.command("decide"))
    })?;
    let decision = DecideRequest::default()
        .value(value.clone())
        .message(request.message.clone())
        .sign(key)
        .unseen(request.unseen.clone())
        .set_aside(request.set_aside.clone())
        .allow_secrets(request.allow_secrets.clone());
    let show = standing::show(world, record)?;
    let mut refused =
        decide::decide_at(world, record.place.clone(), &decision.clone().dry_run(true))?.verify_will_refuse;
    // An assessment looks at this only if it is clear, and here its other obstacles may be ruled on.
    refused.extend(standing::moved_on(world, record).map(|obstacle| obstacle.in_review(&record.place.label)));
    let obstacles = obstacles(&show, refused, request);
    if request.dry_run || !obstacles.is_empty() {
        return Ok(Approval { approved: false, obstacles, to_commit: BTreeMap::new(), record: show });
    }
    decide::decide_at(world, record.place.clone(), &decision)?;
    let record = Record::read(world, Place { reference: record.place.target(), ..record.place.clone() })?;
    Ok(Approval {
        approved: true,
        obstacles,
        to_commit: first_signer(&record)?,
        record: standing::show(world, &record)?,
    })
}

/// What stops the review here, and what `verify` would `refuse` in any clone, less what the request rules on.
fn obstacles(show: &Show, refused: Vec<Obstacle>, request: &ApproveRequest) -> Vec<Obstacle> {
    let mut obstacles = show.assessment.obstacles.clone();
    // Of a change, the forecast has these, less those that the request accepts by name.
    let is_accepted = |obstacle: &Obstacle| match obstacle.kind {
        ObstacleKind::Unseen => {
            show.change.is_some() || obstacle.files.iter().all(|path| request.unseen.contains(path))
        }
        ObstacleKind::Unreadable => {
            show.change.is_some() || obstacle.review.iter().any(|name| request.set_aside.contains(name))
        }
        // The forecast holds it to the policy, whatever the reason says.
        ObstacleKind::Absent | ObstacleKind::NothingShown => show.turns.is_empty() && show.change.is_some(),
        _ => false,
    };
    obstacles.retain(|obstacle| obstacle.effect != ObstacleEffect::Notes && !is_accepted(obstacle));
    for obstacle in refused {
        let is_known = |known: &Obstacle| {
            (known.kind, &known.review, &known.findings) == (obstacle.kind, &obstacle.review, &obstacle.findings)
        };
        if obstacle.kind == ObstacleKind::Unseen || !obstacles.iter().any(is_known) {
            obstacles.push(obstacle);
        }
    }
    obstacles.retain(|obstacle| !request.despite.contains(&obstacle.kind));
    obstacles
}

/// The lines that make the key which has just signed an allowed one. Empty if the project has any.
fn first_signer(record: &Record<'_>) -> Result<BTreeMap<String, String>> {
    let world = record.world;
    let key = record.ledger.decided.last().and_then(|decided| decided.key.as_ref()?.to_openssh().ok());
    let Some(key) = key.filter(|_| trust::of_default_branch(world, &record.place.repository).is_empty()) else {
        return Ok(BTreeMap::new());
    };
    let address =
        world.config(record.place.git(), &["user.email".into()]).doing("read Git's settings")?.pop().flatten();
    let address = address.or_else(|| world.variable("GIT_AUTHOR_EMAIL")).unwrap_or_else(|| "you@example.com".into());
    Ok(BTreeMap::from([
        (SIGNERS.into(), format!("{} {}\n", text::one_line(&address).replace(' ', ""), key.trim())),
        (defaults::FILE.into(), format!("[verify]\nallowed_signers = \"{SIGNERS}\"\n")),
    ]))
}
