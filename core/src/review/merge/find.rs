//! `find`: the reviews that cover a commit, also after a squash or a rebase.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::{Coverage, CoveredBy, CoveredCommit, CoveringReview, FindRequest, ReviewedChange, ReviewedCommit};
use crate::base::refusal::{Code, Result};
use crate::base::{commit, repository, text};
use crate::dialogue::history::catalog;
use crate::dialogue::history::catalog::Card;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::signature;
use crate::review::assess::Assessed;
use crate::review::standing::Assessor;
use crate::review::subject::change::range;
use crate::review::subject::sameness::Work;
use crate::review::{choice, subject};
use crate::world::{Repository, World};

const MOST_COMMITS: usize = 10_000;
/// How far past a commit the rest of its rebased run is looked for, and in how many cuts of that run.
const MOST_DESCENDANTS: usize = 1000;
const MOST_RUNS: usize = 30;

/// What a rebase keeps of a commit: when it was written, and its subject.
type Stamp = (Option<u64>, String);

#[derive(Clone)]
struct Commit {
    id: String,
    parents: Vec<String>,
    stamp: Stamp,
}

fn stamp(authored_at: Option<u64>, message: &str) -> Stamp {
    (authored_at, text::excerpt(message.trim().lines().next().unwrap_or_default(), 200))
}

fn stamp_of(commit: &ReviewedCommit) -> Stamp {
    stamp(commit.authored_at, &commit.message)
}

pub fn find(world: &dyn World, request: &FindRequest) -> Result<Coverage> {
    let repository = repository::current(world)?;
    let (ids, tip) = commits(world, &repository, request.revision.trim())?;
    let cards = catalog::all(world, &repository)?;
    let changes = Vec::from_iter(cards.iter().filter_map(|card| Some((card, card.outline.change()?))));
    let mut finder = Finder {
        world,
        repository: &repository,
        changes,
        tip,
        rebased: BTreeMap::new(),
        tried: BTreeSet::new(),
        reviews: BTreeMap::new(),
        assessor: None,
        warnings: Vec::new(),
    };
    let mut commits = Vec::new();
    for commit in finder.read(&ids)? {
        let mut reviews = Vec::new();
        for (index, how) in finder.covering(&commit)? {
            let edited = (how == CoveredBy::Edited).then(|| "no commit after it holds those edits".into());
            let review = finder.review(index)?;
            reviews.extend(review.map(|review| CoveringReview {
                how,
                falls_short: review.falls_short.clone().or(edited),
                ..review
            }));
        }
        // A record whose branches are at different commits is listed once, as far as it has got.
        reviews.sort_by_cached_key(|review| {
            std::cmp::Reverse((review.created_at.clone(), review.dialogue.clone(), review.decision.is_some()))
        });
        reviews.dedup_by(|one, other| one.dialogue == other.dialogue && one.created_at == other.created_at);
        let covered = reviews.iter().any(|review| review.falls_short.is_none());
        commits.push(CoveredCommit { commit: commit.id, subject: commit.stamp.1, covered, reviews });
    }
    Ok(Coverage { ok: commits.iter().all(|commit| commit.covered), commits, warnings: finder.warnings })
}

/// The commits that were asked about, and the last of a range.
fn commits(world: &dyn World, repository: &Repository, typed: &str) -> Result<(Vec<String>, Option<String>)> {
    let (base, head) = range::ends(Some(typed), None)?;
    let tip = subject::resolve(world, repository, head.unwrap_or(typed))?;
    let base =
        base.filter(|_| head.is_some()).map_or(Ok(tip.clone()), |base| subject::resolve(world, repository, base))?;
    let span = world.between(repository.home(), Some(&base), &tip).map_err(|fault| range::unrelated(fault, &base))?;
    match span.commits.len() {
        _ if head.is_none() => Ok((vec![tip], None)),
        0 => Err(Code::UnknownRevision
            .refuse(format!("{typed} holds no commit"))
            .hint("A range is written OLDER..NEWER.")),
        1..=MOST_COMMITS => Ok((span.commits, Some(tip))),
        _ => Err(Code::TooLarge.refuse(format!("{typed} is over the limit of {MOST_COMMITS} commits"))),
    }
}

struct Finder<'a> {
    world: &'a dyn World,
    repository: &'a Repository,
    changes: Vec<(&'a Card, &'a ReviewedChange)>,
    tip: Option<String>,
    /// The changes, by their indexes, that each commit is known to be a rebased part of.
    rebased: BTreeMap<String, BTreeSet<usize>>,
    /// Each commit and change whose run has been looked for.
    tried: BTreeSet<(String, usize)>,
    /// By the index of its change; `None` if it is invalid.
    reviews: BTreeMap<usize, Option<CoveringReview>>,
    assessor: Option<Assessor<'a>>,
    warnings: Vec<String>,
}

impl<'a> Finder<'a> {
    fn read(&self, ids: &[String]) -> Result<Vec<Commit>> {
        let stamped = |commit: commit::Commit| Commit {
            stamp: stamp(commit.authored_at, &text::harmless(&commit.message)),
            id: commit.id,
            parents: commit.parents,
        };
        Ok(commit::Commit::read_all(self.world, self.repository.home(), ids)?.into_iter().map(stamped).collect())
    }

    /// `None` where a shallow clone lacks the base.
    fn work(&self, base: Option<&String>, head: &str) -> Result<Option<Work<'a>>> {
        let git = self.repository.home();
        if base.map_or(Ok(false), |base| self.world.commit_id(git, base).map(|found| found.is_none()))? {
            return Ok(None);
        }
        Work::between(self.world, git, base.map(String::as_str), head, false).map(Some)
    }

    fn covering(&mut self, commit: &Commit) -> Result<BTreeMap<usize, CoveredBy>> {
        let mut found = BTreeMap::new();
        let parents = commit.parents.iter().map(Some).chain(commit.parents.is_empty().then_some(None));
        let works = parents.map(|parent| self.work(parent, &commit.id)).collect::<Result<Vec<_>>>()?;
        for (index, (_, change)) in self.changes.clone().into_iter().enumerate() {
            let mut is_squash = false;
            if change.commits.iter().any(|reviewed| reviewed.id == commit.id) {
                // Uncommitted edits may have undone it before the reviewers' eyes, and never have been committed.
                let is_whole = !change.uncommitted || !self.rebased_run(commit, change, index)?.is_empty();
                found.insert(index, if is_whole { CoveredBy::Commit } else { CoveredBy::Edited });
                continue;
            }
            for work in works.iter().flatten().filter(|work| work.could_be(change)) {
                is_squash |= work.differences(change)?.is_empty();
            }
            let shares_a_file = || works.iter().flatten().any(|work| work.resemblance(change).1 > 0);
            let was_copied = |reviewed: &ReviewedCommit| {
                reviewed.authored_at == commit.stamp.0 && stamp_of(reviewed) == commit.stamp
            };
            let could_hold_edits = || change.uncommitted && commit.parents == [change.head.clone()] && shares_a_file();
            let is_part = || change.commits.iter().any(was_copied) && (change.commits.len() > 1 || shares_a_file());
            let is_known = self.tried.contains(&(commit.id.clone(), index));
            if !is_squash && !is_known && !self.is_rebased(commit, index) && (is_part() || could_hold_edits()) {
                for id in self.rebased_run(commit, change, index)? {
                    self.rebased.entry(id).or_default().insert(index);
                }
            }
            found.extend(
                is_squash
                    .then_some((index, CoveredBy::Squash))
                    .or(self.is_rebased(commit, index).then_some((index, CoveredBy::Rebase))),
            );
        }
        Ok(found)
    }

    fn is_rebased(&self, commit: &Commit, index: usize) -> bool {
        self.rebased.get(&commit.id).is_some_and(|changes| changes.contains(&index))
    }

    /// The run of commits around this one that together make exactly the change; none if there is no such run.
    fn rebased_run(&mut self, commit: &Commit, change: &ReviewedChange, index: usize) -> Result<Vec<String>> {
        let stamps = BTreeSet::from_iter(change.commits.iter().map(stamp_of));
        let mut run = vec![commit.clone()];
        while run.len() < change.commits.len() + usize::from(change.uncommitted) {
            let parent = run.first().and_then(|first| first.parents.first()).map_or(&[][..], std::slice::from_ref);
            let Some(parent) = self.read(parent)?.pop().filter(|parent| stamps.contains(&parent.stamp)) else { break };
            run.insert(0, parent);
        }
        let own = run.len() - 1;
        let later = self.descendants(&commit.id)?;
        let mut edits_to_come = change.uncommitted;
        for _ in 0..change.commits.len() {
            let children = Vec::from_iter(
                later.iter().filter(|child| run.last().is_some_and(|last| child.parents == [last.id.clone()])),
            );
            let copied = children.iter().find(|child| stamps.contains(&child.stamp));
            let Some(child) = copied.or_else(|| children.first().filter(|_| std::mem::take(&mut edits_to_come))) else {
                break;
            };
            run.push((*child).clone());
        }
        // A run of many commits that was amended would else be cut anew for each of them.
        if run.len() > MOST_RUNS {
            self.tried.extend(run.iter().map(|commit| (commit.id.clone(), index)));
        }
        let cuts = (0..=own).flat_map(|start| (own..run.len()).rev().map(move |end| start..=end));
        for cut in cuts.take(MOST_RUNS).filter_map(|cut| run.get(cut)) {
            let Some((first, last)) = cut.first().zip(cut.last()) else { continue };
            let work = self.work(first.parents.first(), &last.id)?.filter(|work| work.could_be(change));
            if work.map_or(Ok(false), |work| work.differences(change).map(|paths| paths.is_empty()))? {
                return Ok(cut.iter().map(|commit| commit.id.clone()).collect());
            }
        }
        Ok(Vec::new())
    }

    /// The first commits after this one, on the way to the range's end, `HEAD` or the default branch.
    fn descendants(&self, id: &str) -> Result<Vec<Commit>> {
        let default = choice::base(self.world, self.repository, Some(""))?;
        let mut found = Vec::new();
        for tip in self.tip.iter().map(String::as_str).chain(["HEAD", &default]) {
            let span = self.world.between(self.repository.home(), Some(id), tip).ok();
            let after =
                span.filter(|span| span.base.as_deref() == Some(id)).map(|span| span.commits).unwrap_or_default();
            found.extend(after.into_iter().take(MOST_DESCENDANTS));
        }
        self.read(&Vec::from_iter(BTreeSet::from_iter(found)))
    }

    fn review(&mut self, index: usize) -> Result<Option<CoveringReview>> {
        let Some((card, change)) = self.changes.get(index).filter(|_| !self.reviews.contains_key(&index)) else {
            return Ok(self.reviews.get(&index).cloned().flatten());
        };
        let record = match Record::read(self.world, card.place(self.repository)) {
            Err(refusal) if refusal.is(Code::Io) => return Err(refusal),
            read => read.map_err(|refusal| self.warnings.push(format!("{} is left out: {refusal}", card.name))).ok(),
        };
        let mut assessed = None;
        if let Some(record) = &record {
            if self.assessor.is_none() {
                self.assessor = Some(Assessor::of_repository(self.world, self.repository.clone(), None)?);
            }
            assessed = self.assessor.as_ref().map(|assessor| assessor.assess_in_the_past(record)).transpose()?;
        }
        let review =
            record.zip(assessed).map(|(Record { ledger, .. }, Assessed { assessment, summary })| CoveringReview {
                assessment,
                dialogue: card.name.clone(),
                how: CoveredBy::Commit,
                falls_short: match change.narrowed.as_slice() {
                    _ if ledger.taken().next().is_none() => Some("no seat answered".into()),
                    [] => None,
                    paths => Some(format!("it was narrowed to {}", text::some_of(paths, 5))),
                },
                outcome: summary.outcome,
                decision: ledger.state.owner_decision.as_ref().map(|decided| decided.decision.clone()),
                decided_by: ledger.decider().map(String::from),
                signature: signature::describe(&ledger),
                created_at: ledger.state.created_at.clone(),
            });
        self.reviews.insert(index, review.clone());
        Ok(review)
    }
}
