//! What `review` takes when it is told nothing: the default branch, and the installed CLIs.

use crate::agents::survey;
use crate::api::{Event, InstalledRuntime, ModelBasis};
use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::repository;
use crate::world::{Reference, Repository, World};

/// Names of a default branch, for a repository whose remote does not say.
const USUAL: [&str; 4] = ["main", "master", "trunk", "develop"];
const LOCAL: &str = "refs/heads/";
const ORIGIN: &str = "refs/remotes/origin/";

/// The default branch. On that branch it is what has been pushed, or else the last commit.
pub fn base(world: &dyn World, repository: &Repository, head: Option<&str>) -> Result<String> {
    let git = repository.home();
    let branches = world.references(git, &[LOCAL.into(), ORIGIN.into()]).doing("list branches")?;
    let current = match head.filter(|head| *head != "HEAD") {
        Some(head) => Some(head.to_owned()),
        None => repository::current_branch(world, repository)?,
    };
    let Some(default) = default_branch(&branches).or(current.as_deref()) else { return Ok("HEAD".into()) };
    let local = commit(&branches, LOCAL, default);
    let remote = commit(&branches, ORIGIN, default);
    let pushed = remote.map(|_| format!("origin/{default}"));
    // A commit that the local branch has, under whatever name it is asked for, may still be waiting to be pushed.
    let is_part_of_it = |head: &str| {
        let differs = local.is_some() && remote.is_some() && local != remote;
        differs && world.between(git, Some(default), head).is_ok_and(|span| span.commits.is_empty())
    };
    if current.as_deref() == Some(default) || head.is_some_and(|head| !head.is_empty() && is_part_of_it(head)) {
        let followed = world.between(git, Some(default), default).ok().and_then(|span| span.upstream);
        return Ok(followed.or(pushed).unwrap_or_else(|| "HEAD".into()));
    }
    // A local copy that is merely behind would make others' merged work part of the change.
    let is_behind = |pushed: &String| {
        local != remote && world.between(git, Some(pushed), default).is_ok_and(|span| span.commits.is_empty())
    };
    Ok(pushed.filter(|pushed| local.is_none() || is_behind(pushed)).unwrap_or_else(|| default.into()))
}

fn commit<'b>(branches: &'b [Reference], folder: &str, name: &str) -> Option<&'b String> {
    branches.iter().find(|branch| branch.name.strip_prefix(folder) == Some(name)).map(|branch| &branch.commit)
}

fn default_branch(branches: &[Reference]) -> Option<&str> {
    let is_there = |name: &&str| [ORIGIN, LOCAL].iter().any(|folder| commit(branches, folder, name).is_some());
    let Some(tip) = commit(branches, ORIGIN, "HEAD") else { return USUAL.into_iter().find(is_there) };
    // A listing gives the commit of `origin/HEAD`, and not the branch that it stands for.
    let remote = branches.iter().filter_map(|branch| branch.name.strip_prefix(ORIGIN)).filter(|name| *name != "HEAD");
    USUAL.into_iter().chain(remote).find(|name| commit(branches, ORIGIN, name) == Some(tip))
}

/// The first two installed CLIs that pass their checks. Their order puts those of different vendors first.
pub fn seats(runtimes: &[InstalledRuntime]) -> Vec<String> {
    let usable = runtimes.iter().filter(|runtime| runtime.path.is_some() && survey::problem(runtime).is_none());
    usable.take(2).map(|runtime| runtime.name.clone()).collect()
}

/// As [`seats`], with a warning for each CLI that is passed over. The agent that asks is no second opinion.
pub fn installed_seats(world: &dyn World, require_served: bool, caller: Option<&str>) -> Result<Vec<String>> {
    let mut runtimes = survey::all(world, survey::Depth::Quick)?;
    runtimes.retain(|runtime| Some(runtime.name.as_str()) != caller);
    runtimes.retain(|runtime| !require_served || runtime.model_basis == ModelBasis::Served);
    let seats = seats(&runtimes);
    let mut problems = runtimes.iter().filter_map(survey::problem);
    if seats.is_empty() {
        return Err(problems
            .next()
            .unwrap_or_else(|| no_reviewers(caller))
            .and_hint("For each CLI's state: onrecord doctor"));
    }
    for problem in problems {
        world.report(&Event::Warning { message: format!("{}; onrecord doctor has the remedy", problem.message) });
    }
    Ok(seats)
}

fn no_reviewers(caller: Option<&str>) -> Refusal {
    if let Some(caller) = caller {
        let refusal = Code::ProgramNotFound
            .refuse(format!("a second opinion needs an agent CLI besides {caller}, and none is on PATH"));
        return refusal
            .hint(format!("The user can install one, or name the seats: onrecord setup {caller} --with SEATS"));
    }
    let refusal = Code::BadRequest.refuse("a review needs reviewers, and no agent CLI that could be one is on PATH");
    refusal.hint("To try onrecord without one: onrecord demo")
}
