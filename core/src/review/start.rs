//! `review`: from a subject and a list of runtimes to a finished dialogue.

use crate::dialogue::history::record::Record;
use crate::dialogue::steps::locked::LockedDialogue;
use serde_json::json;

use super::defaults::{self, Defaults};
use super::follow::holders::Seats;
use super::proofs::{preflight, recheck};
use super::protocol::Protocol;
use super::related::Shelf;
use super::staging::Reviewing;
use super::standing;
use super::subject::change::range;
use super::subject::change::range::Range;
use super::subject::gather::Gatherer;
use super::{again, asking, carry, choice, naming, panel, stack, standing_rulings};
use crate::agents::checks;
use crate::agents::copy::Copy;
use crate::agents::pool::Pool;
use crate::api::{
    Event, FindingStatus, Phase, PlannedSeat, ReviewPlan, ReviewReport, ReviewRequest, RunRequest, display,
};
use crate::base::effects::Held;
use crate::base::refusal::{Code, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{limits, paths, repository, text};
use crate::dialogue::history::place;
use crate::dialogue::history::place::Place;
use crate::dialogue::rules::definition::Definition;
use crate::dialogue::rules::keys;
use crate::dialogue::steps::init::Opening;
use crate::dialogue::steps::seat::Seat;
use crate::dialogue::steps::{Dialect, run};
use crate::mesh;
use crate::world::{Repository, World};

pub fn review(world: &dyn World, given: &ReviewRequest) -> Result<ReviewReport> {
    check_request(given)?;
    review_in(world, &repository::current(world)?, given)
}

pub fn review_in(world: &dyn World, repository: &Repository, given: &ReviewRequest) -> Result<ReviewReport> {
    hold(world, repository, given, Manner::default())
}

/// As [`review_in`], where the base that is named is a lower branch of a stack.
pub fn review_stacked(world: &dyn World, repository: &Repository, given: &ReviewRequest) -> Result<ReviewReport> {
    hold(world, repository, given, Manner { is_stacked: true, absence: None })
}

/// Records a change with every seat absent, so that a person can sign it and no model is called.
pub fn without_seats(
    world: &dyn World,
    repository: &Repository,
    given: &ReviewRequest,
    reason: &str,
) -> Result<ReviewReport> {
    hold(world, repository, given, Manner { is_stacked: false, absence: Some(reason) })
}

#[derive(Default)]
struct Manner<'a> {
    is_stacked: bool,
    /// The reason why no seat is asked, if none is.
    absence: Option<&'a str>,
}

fn hold(
    world: &dyn World,
    repository: &Repository,
    given: &ReviewRequest,
    Manner { is_stacked, absence }: Manner<'_>,
) -> Result<ReviewReport> {
    let given = &completed(world, given)?;
    let (base, head) = range::ends(given.diff.as_deref(), given.branch.as_deref())?;
    let repository = repository.clone();
    if let Some(directory) = &given.asked_in
        && repository::open(world, directory)?.common != repository.common
    {
        return Err(
            Code::Forbidden.on("directory", "the directory is no worktree of the repository that this server began in")
        );
    }
    // In an agent's sandbox the CLIs' checks fail too, and this is the cause to name.
    if !given.dry_run {
        world.hold_now(&paths::join(&repository.common, "onrecord/review.lock"), false)?;
    }
    let base = match base {
        None if given.files.is_empty() && given.text.is_none() => Some(choice::base(world, &repository, head)?),
        named => named.map(String::from),
    };
    let range = base.as_ref().map(|base| Range::of(world, &repository, base, head)).transpose()?;
    let with_parent = |range| match given.diff {
        None => stack::from_parent(world, &repository, range, head),
        Some(_) if is_stacked => stack::with_default_rules(world, &repository, range),
        Some(_) => Ok(range),
    };
    let range = range.map(with_parent).transpose()?;
    let range = range.map(|range| Range { is_staged: given.staged, ..range });
    if given.staged && range.as_ref().is_none_or(|range| !range.is_working) {
        return Err(Code::BadRequest.refuse("only the change in this working tree can be taken from the index"));
    }
    let personal = Defaults::personal(world)?;
    let project = match given.asked_by {
        Some(_) => {
            asking::check_files(world, &repository, given)?;
            asking::project_defaults(world, &repository, &personal)?
        }
        None => Defaults::of_project(world, &repository, range.as_ref())?,
    };
    let owner_keys = given.owner_keys.iter().map(|key| read_keys(world, key)).collect::<Result<Vec<_>>>()?.concat();
    let mut request = personal.complete(&project.complete(&given.clone().owner_keys(owner_keys)));
    request.limits = request.limits.or(&defaults::usual_limits());
    let scanner = Scanner::new(world, &request.allow_secrets);
    let mut stem = naming::stem(world, &request, range.as_ref(), head);
    if request.asked_by.is_some() && request.name.is_some() {
        stem = naming::first_of_row(world, &repository, stem)?;
    }
    let gatherer = Gatherer { world, repository: &repository, scanner: &scanner, request: &request };
    let mut gathered = gatherer.gather(range.as_ref(), head, &stem)?;
    // No person is there to read this on the terminal, and an agent's new files are often most of its change.
    if request.asked_by.is_some() && range.is_some() && !gathered.untracked.is_empty() {
        let untracked = text::some_of(&gathered.untracked, 5);
        gathered.subject.warnings.push(format!("left out as untracked, until git add -N: {untracked}"));
    }
    let mut protocol = match &request.definition {
        Some(path) => Protocol::own(world, &repository, range.as_ref(), path)?,
        None => Protocol::preset(world, given, &request, [&project, &personal], range.is_some())?,
    };
    // Held until the review is committed, so that no two slip under a cap together.
    let queue = request.asked_by.as_ref().map(|_| wait_in_queue(world, &repository)).transpose()?;
    let (next_name, namesakes) = naming::next_name(world, &repository, &stem)?;
    let shelf = Shelf::open(world, repository.clone())?;
    if queue.is_some() {
        asking::check_caps(&shelf, (&request, &gathered, &namesakes), &project.agents)?;
    }
    if let Some(record) = again::repeated(&shelf, &request, &gathered, &protocol)?.filter(|_| absence.is_none()) {
        let plan = plan(world, &record.place, &record.ledger.definition, gathered.untracked, protocol.seats_from)?;
        let (done, doing) =
            if record.ledger.phase() == Phase::Open { ("stopped", "carried on") } else { ("finished", "not repeated") };
        world.report(&Event::Warning {
            message: format!("{} is a {done} review of exactly this, so it is {doing}", plan.name),
        });
        let run = RunRequest::default().limits(request.limits.clone()).timeout_seconds(given.timeout_seconds);
        let record =
            if record.ledger.phase() == Phase::Open { finish(world, record.place, &request, run)? } else { record };
        return Ok(ReviewReport { reused: true, ..report(&record, &request, plan)? });
    }
    let name = request.name.clone().filter(|_| queue.is_none()).unwrap_or(next_name);
    let proof_settings =
        || if range.is_some() { Ok(project.prove.clone()) } else { recheck::settings(world, &repository) };
    if request.prove == Some(true) && !request.dry_run {
        preflight::check(world, repository.home(), gathered.subject.source_commit.as_deref(), &proof_settings()?)?;
    }
    let seats = Seats(protocol.draft.models());
    let (taken_over, basis) =
        carry::take_over(&shelf, &scanner, &request, &mut gathered, &namesakes, &seats, &proof_settings)?;
    let rulings = standing_rulings::for_subject(world, repository.home(), &gathered.subject, &scanner)?;
    protocol.cover(&request, &mut gathered, basis.as_ref(), &rulings)?;
    let Protocol { mut draft, seats_from, .. } = protocol;
    let rules = |request: &ReviewRequest| {
        panel::compact(json!({
            "question": request.question,
            "owner_keys": request.owner_keys,
            "limits": request.limits,
            "require_served": request.require_served,
            "require_distinct_models": request.require_distinct_models,
            "stop_early": request.stop_early,
        }))
    };
    // A definition comes before the project's defaults, and what was typed before both.
    let typed = rules(&ReviewRequest { owner_keys: Vec::new(), ..given.clone() });
    draft.merge(rules(&request), false);
    draft.merge(typed, true);
    draft.merge(panel::compact(json!({ "owner_keys": request.owner_keys })), true);
    draft.merge(taken_over, true);
    draft.merge(panel::compact(json!({ "asked_by": request.asked_by, "answers": true })), true);
    let place = Place::named(repository, &name);
    let untracked = std::mem::take(&mut gathered.untracked);
    let opening = Opening::check(
        world,
        place.clone(),
        Dialect::Onrecord,
        draft,
        Some(gathered.finish()),
        &request.allow_secrets,
    )?;
    let mut plan = plan(world, &place, &opening.frozen.definition, untracked, seats_from)?;
    plan.warnings.extend(project.warning);
    if request.dry_run {
        return opening.check_free().map(|_| ReviewReport {
            dry_run: true,
            tripped: false,
            reused: false,
            plan,
            record: None,
        });
    }
    if let Some(reason) = absence {
        opening.commit()?;
        let mut session = LockedDialogue::open(world, &Reviewing, place, Dialect::Onrecord, &request.allow_secrets)?;
        while session.record.ledger.phase() == Phase::Open {
            session.absent(None, reason, true)?;
        }
        return report(&session.record, &request, plan);
    }
    world.report(&Event::Planned { plan: plan.clone().into() });
    // The installed CLIs were checked as they were chosen.
    if seats_from != "installed" {
        check_ready(world, &place, &opening.frozen.definition)?;
    }
    opening.commit()?;
    drop(queue);
    let unseen = Vec::from_iter(plan.not_shown.iter().map(display::not_shown));
    if !unseen.is_empty() {
        world.report(&Event::Warning { message: format!("no reviewer will be shown {}", text::some_of(&unseen, 5)) });
    }
    let record = finish(world, place, &request, RunRequest::default().timeout_seconds(given.timeout_seconds))?;
    report(&record, &request, plan)
}

fn finish<'w>(world: &'w dyn World, place: Place, request: &ReviewRequest, run: RunRequest) -> Result<Record<'w>> {
    Ok(run::launch(world, &Reviewing, place, &run.all(true).allow_secrets(request.allow_secrets.clone()))?.0)
}

fn report(record: &Record<'_>, request: &ReviewRequest, plan: ReviewPlan) -> Result<ReviewReport> {
    let record = standing::show(record.world, record)?;
    let tripped = request.fail_on.is_some_and(|fail_on| fail_on.trips_on(&record.assessment));
    Ok(ReviewReport { dry_run: false, tripped, reused: false, plan, record: Some(record) })
}

fn check_request(given: &ReviewRequest) -> Result<()> {
    if given.fresh && given.after.is_some() {
        return Err(Code::BadRequest.refuse("a review cannot be fresh and also follow another"));
    }
    let shapes_the_panel =
        !given.with.is_empty() || !given.seats.is_empty() || given.preset.is_some() || given.rounds.is_some();
    if given.definition.is_some() && (shapes_the_panel || given.word_limit.is_some()) {
        return Err(
            Code::BadRequest.refuse("a definition has its own seats and turns, so those cannot be given beside it")
        );
    }
    if given.text.is_some() && given.diff.is_some() {
        return Err(Code::BadRequest
            .refuse("a review is of a text or of a change, and not both")
            .hint("To say something of a change, add: -m TEXT"));
    }
    given.name.as_deref().filter(|_| given.asked_by.is_none()).map_or(Ok(()), place::check_name)
}

/// With the caller named as a seat would be, and with what a mesh's log says of the work.
fn completed(world: &dyn World, given: &ReviewRequest) -> Result<ReviewRequest> {
    let mut request = given.clone().asked_by(given.asked_by.as_deref().map(asking::caller));
    if let Some(workspace) = &given.mesh {
        let mesh::Account { text, reviewer } = mesh::account(world, workspace)?;
        request.message = Some(Vec::from_iter(request.message.into_iter().chain([text])).join("\n\n"));
        if given.with.is_empty() {
            request.with.push(reviewer);
        }
    }
    Ok(request)
}

fn wait_in_queue<'w>(world: &'w dyn World, repository: &Repository) -> Result<Held<'w>> {
    let path = paths::join(&repository.common, "onrecord/asking.lock");
    loop {
        match world.hold_now(&path, false)? {
            Some(held) => return Ok(held),
            None => world.sleep(50)?,
        }
    }
}

/// Refuses, before any seat is paid for, if one of them could not take its turn and has no substitute.
pub(super) fn check_ready(world: &dyn World, place: &Place, definition: &Definition) -> Result<()> {
    let pool = Pool::new(world);
    for seat in Seat::first_of_each(world, definition)?.iter().filter(|seat| seat.slot.substitute_actor_ids.is_empty())
    {
        let mut call = seat.call(world, &pool, definition, &place.site())?;
        if let Some(failure) = checks::first_failure(&pool.finish(checks::run(&mut call, false))?) {
            return Err(failure.within(format_args!("{} cannot review", seat.actor.actor_id)));
        }
    }
    Ok(())
}

/// A public key as it is, or those in a file, less their comments.
fn read_keys(world: &dyn World, given: &str) -> Result<Vec<String>> {
    let bytes = match keys::public_key(given) {
        Some(_) => given.into(),
        None => world.read_input("owner's key", given, limits::MIB, true)?,
    };
    let text = text::decode(&bytes).unwrap_or_default();
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let keys: Option<Vec<_>> = lines.map(|line| keys::public_key(line)?.to_openssh().ok()).collect();
    keys.filter(|keys| !keys.is_empty()).ok_or_else(|| {
        Code::InvalidSigners.refuse(format!("{given} is not an SSH public key")).hint("Name the .pub file.")
    })
}

fn plan(
    world: &dyn World,
    place: &Place,
    definition: &Definition,
    untracked: Vec<String>,
    seats_from: &str,
) -> Result<ReviewPlan> {
    let subject = definition.subject.clone().unwrap_or_default();
    let copied = subject.source_commit.as_ref().map(|commit| Copy::new(world, None).files(place.git(), commit));
    let (source, _) = copied.transpose()?.unwrap_or_default();
    let pool = Pool::new(world);
    let planned = |seat: &Seat| {
        Ok(PlannedSeat {
            actor_id: seat.actor.actor_id.clone(),
            transport: seat.actor.transport.clone(),
            model: seat.actor.expected_model.clone(),
            substitute_for: seat.selection.reason().map(|_| seat.slot.actor_id.clone()),
            credential_variables: seat.call(world, &pool, definition, &place.site())?.credential_variables()?,
        })
    };
    let inherited = definition.tracking.iter().flat_map(|tracking| &tracking.inherited);
    let inherited = inherited
        .map(|earlier| earlier.finding.clone())
        .filter(|finding| finding.status == FindingStatus::Open)
        .collect();
    Ok(ReviewPlan {
        name: place.label.clone(),
        root: place.repository.root.clone(),
        subject: definition.subject_files().into(),
        change: subject.change,
        not_shown: subject.not_shown,
        coverage: definition.shown(),
        warnings: subject.warnings,
        rules: subject.rules.into_keys().collect(),
        source_commit: subject.source_commit,
        source_files: source.len(),
        source_bytes: source.iter().map(|file| file.size).sum(),
        untracked,
        seats: Seat::first_of_each(world, definition)?.iter().map(planned).collect::<Result<_>>()?,
        seats_from: seats_from.into(),
        turns: definition.schedule.len(),
        limits: definition.limits.clone(),
        follows: definition.follows().map(|follows| follows.dialogue.clone()),
        imported: definition.tracking.as_ref().map_or(0, |tracking| tracking.imported.len()),
        inherited,
    })
}
