//! What holds when an agent asks for a review: the seats and the budget stay the user's, and it cannot ask for ever.

use std::collections::BTreeSet;

use super::assess::Gate;
use super::defaults::Defaults;
use super::related::Shelf;
use super::standing::Assessor;
use super::subject::change::range::Range;
use super::subject::{Gathered, outside};
use super::{choice, defaults, follow, panel, subject};
use crate::agents;
use crate::api::{Phase, ReviewRequest, RulingAction, Standing};
use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::{ignore, limits, paths, text};
use crate::dialogue::history::catalog::Card;
use crate::dialogue::history::place::Place;
use crate::dialogue::history::record::Record;
use crate::dialogue::history::{catalog, publish};
use crate::world::{Repository, World};

const HOUR_MS: u64 = 3_600_000;
/// A pause this long ends a row of reviews. No loop is that slow.
const PAUSE_MS: u64 = 2 * HOUR_MS;
const USUAL_IN_A_ROW: usize = 3;
const USUAL_IN_A_DAY: usize = 20;

/// The agent CLI that a client's own name for itself stands for, or else that name.
pub fn caller(client: &str) -> String {
    let client = text::excerpt(client, 60).to_lowercase();
    // Many a name has the letters of a short one in it, as "api" has those of "pi".
    let is_named = |name: &&str| match name.len() {
        ..4 => client.split(|c: char| !c.is_alphanumeric()).any(|word| word == *name),
        _ => client.contains(name),
    };
    let known = agents::agents().map(|(_, agent)| agent.name).find(is_named);
    known.map_or_else(|| if client.is_empty() { "an agent".into() } else { client.clone() }, String::from)
}

/// The project's defaults as the default branch has them. The agent can write the working tree's, which may only lower limits.
pub fn project_defaults(world: &dyn World, repository: &Repository, personal: &Defaults) -> Result<Defaults> {
    let base = choice::base(world, repository, None)?;
    let mut trusted = match world.commit_id(repository.home(), &base)? {
        Some(_) => Defaults::of_base(world, repository, &Range::of(world, repository, &base, None)?)?,
        None => Defaults::default(),
    };
    let working = Defaults::of_project(world, repository, None)?;
    if working.review.with != trusted.review.with {
        trusted.warning =
            Some(format!("an agent asked, so the seats in {} count only as {base} has them", defaults::FILE));
    }
    trusted.fill_limits(personal);
    trusted.tighten(&working);
    trusted.tighten(personal);
    let cap = |of: fn(&defaults::Agents) -> Option<usize>, usual: usize| {
        let users = [&trusted, personal].into_iter().filter_map(|defaults| of(&defaults.agents)).min().unwrap_or(usual);
        Some(of(&working.agents).map_or(users, |here| here.min(users)))
    };
    trusted.agents = defaults::Agents {
        max_in_a_row: cap(|caps| caps.max_in_a_row, USUAL_IN_A_ROW),
        max_in_a_day: cap(|caps| caps.max_in_a_day, USUAL_IN_A_DAY),
    };
    Ok(trusted)
}

/// This may run outside the agent's sandbox, so it reads no file for the agent that is not plainly the project's.
pub fn check_files(world: &dyn World, repository: &Repository, request: &ReviewRequest) -> Result<()> {
    let git = repository.home();
    let here = world.describe().directory;
    for typed in &request.files {
        let refuse =
            |problem| Code::Forbidden.on("files", format!("{typed} {problem}")).hint("Give its content as text.");
        if outside::is_outside(world, repository, typed)? {
            return Err(refuse("lies outside the repository"));
        }
        let path = subject::inside(world, repository, &here, typed)?;
        let dirty = world.dirty(git, &[paths::tidy(&path)]).doing("list uncommitted files")?;
        let is_known = !dirty.is_empty() || world.object(git, &format!("HEAD:{path}"), 0)?.is_some();
        if !is_known && world.exists(&paths::join(git, &path))? {
            return Err(refuse("is ignored by Git"));
        }
        let untracked = Vec::from_iter(dirty.iter().filter(|file| !file.tracked).map(|file| file.path.as_str()));
        let rules = lasting_rules(world, repository, &untracked)?;
        if untracked.iter().any(|file| rules.cover(file)) {
            return Err(refuse("is a .env file, or is ignored by rules that the working tree cannot undo"));
        }
    }
    Ok(())
}

/// The rules over these files that the agent cannot undo by editing the working tree.
fn lasting_rules(world: &dyn World, repository: &Repository, files: &[&str]) -> Result<ignore::Rules> {
    let git = repository.home();
    let mut rules = ignore::Rules::default();
    rules.add("", ignore::CUSTOMARY);
    rules.add_personal(world, Some(repository), "");
    for folder in BTreeSet::from_iter(files.iter().flat_map(|file| paths::folders(file).chain([""]))) {
        let found = world.blob(git, "HEAD", &paths::join(folder, ignore::FILE), limits::MIB)?;
        rules.add(folder, &found.unwrap_or_default());
    }
    Ok(rules)
}

/// A review, as far as the caps care.
struct Earlier<'a> {
    card: &'a Card,
    began_at: String,
    changed_at: String,
    is_finished: bool,
    has_answers: bool,
    /// Whether a person began it, ruled on a finding of it or decided it.
    saw_a_person: bool,
}

/// Newest first.
fn earlier<'a>(world: &dyn World, repository: &Repository, mut cards: Vec<&'a Card>) -> Result<Vec<Earlier<'a>>> {
    cards.retain(|card| card.is_local());
    let states = catalog::states(world, repository, &Vec::from_iter(cards.iter().map(|card| &*card.branch.commit)))?;
    let mut reviews = Vec::new();
    for (card, state) in cards.into_iter().zip(states).filter_map(|(card, state)| Some((card, state?))) {
        let answers = state.rulings.iter().filter(|record| record.ruling.action == RulingAction::Answer).count();
        let was_ruled_on = state.rulings.len() > answers || state.owner_decision.is_some();
        reviews.push(Earlier {
            saw_a_person: card.outline.asked_by.is_none() || was_ruled_on,
            has_answers: answers > 0,
            is_finished: state.status != Phase::Open,
            began_at: state.created_at,
            changed_at: state.updated_at,
            card,
        });
    }
    reviews.sort_by_cached_key(|review| {
        std::cmp::Reverse((review.began_at.clone(), review.card.name.len(), review.card.name.clone()))
    });
    Ok(reviews)
}

/// Refuses a review that is already there, or that would be one too many.
pub fn check_caps(
    shelf: &Shelf<'_>,
    (request, gathered, namesakes): (&ReviewRequest, &Gathered, &[String]),
    caps: &defaults::Agents,
) -> Result<()> {
    let world = shelf.world;
    let repository = &shelf.repository;
    let ago = |milliseconds| text::timestamp(world.wall_ms().saturating_sub(milliseconds));
    let same_work = earlier(world, repository, follow::earlier::same_work(shelf, gathered, namesakes)?)?;
    if let Some(last) = same_work.first().filter(|last| last.card.outline.is_of(&gathered.subject)) {
        let is_running = publish::is_running(world, &Place::named(repository.clone(), &last.card.name));
        let asked = &last.card.outline.question;
        // An answer to a narrow question must not pass for a review.
        let asks_the_same = match &request.question {
            Some(_) => request.question == *asked,
            None => asked.as_deref().is_none_or(panel::is_usual_question),
        };
        if asks_the_same && (is_running || (request.unless_reviewed && last.is_finished && !last.has_answers)) {
            let name = last.card.name.clone();
            let refusal = Code::AlreadyExists.on("subject", format!("{name} is a review of exactly this"));
            return Err(Refusal { observed: Some(name), ..refusal });
        }
    }
    let most = caps.max_in_a_row.unwrap_or(USUAL_IN_A_ROW);
    let is_recent = |last: &Earlier<'_>| last.changed_at > ago(PAUSE_MS);
    // A hook shows its user each plan that it does not send back.
    let was_sent_back = |review: &Earlier<'_>| {
        let record = Record::read(world, review.card.place(repository));
        let assessed = record.and_then(|record| Assessor::near(world, &record, None)?.assess(&record, Gate::PlanHook));
        assessed.is_ok_and(|assessed| assessed.assessment.standing == Standing::Blocked)
    };
    let ends_the_row =
        |review: &Earlier<'_>| review.saw_a_person || (request.unless_reviewed && !was_sent_back(review));
    let in_a_row = same_work.iter().take_while(|review| !ends_the_row(review)).count();
    if let Some(last) = same_work.first().filter(|last| in_a_row >= most && is_recent(last)) {
        let message =
            format!("agents have had this reviewed {} in a row, which is the cap", text::count(in_a_row, "time"));
        let command = Place::named(repository.clone(), &last.card.name).command("findings");
        return Err(Code::LimitReached
            .on("max_in_a_row", message)
            .hint(format!("Stop, and ask the user to look at: {command}")));
    }
    let cards = shelf.cards.iter().filter(|card| card.outline.asked_by.is_some()).collect();
    let today = earlier(world, repository, cards)?.iter().filter(|review| review.began_at > ago(24 * HOUR_MS)).count();
    if today >= caps.max_in_a_day.unwrap_or(USUAL_IN_A_DAY) {
        let message = format!("agents have started {} here in a day, which is the cap", text::count(today, "review"));
        return Err(Code::LimitReached.on("max_in_a_day", message).hint("The user can still run: onrecord review"));
    }
    Ok(())
}
