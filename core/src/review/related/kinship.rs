//! Whether two reviews are of the same work, and which came first. These are guesses, which only ever add a review to heed.

use std::collections::{BTreeMap, BTreeSet};

use super::{Found, Shelf};
use crate::api::{ReviewedChange, ReviewedCommit, ReviewedFile};
use crate::base::patch::{self, LineKind};
use crate::base::refusal::Result;
use crate::dialogue::history::catalog::{self, Card, Outline};
use crate::dialogue::rules::definition::Subject;
use crate::dialogue::rules::layout::{self, CHANGE};
use crate::review::assess::{Relation, Review};

/// A shorter line, such as a closing brace, stands in any change.
const TELLING_LINE: usize = 6;

/// One form that the work has: a review's subject, or one that is about to be reviewed.
pub struct Version<'a> {
    pub subject: &'a Subject,
    /// Gives its diff, which is seldom needed.
    pub diff: Box<dyn Fn() -> Result<Vec<u8>> + 'a>,
    /// The reviews that it follows on from, and its own definition digest if it has one.
    pub digests: Vec<String>,
    pub created_at: String,
}

impl Version<'_> {
    /// Whether a record is of the very same edits or files.
    pub fn is_that_of(&self, outline: &Outline) -> bool {
        let Some((own, other)) = self.subject.change.as_ref().zip(outline.change()) else {
            return !self.subject.files.is_empty() && outline.has_files_of(self.subject);
        };
        let is_same_edit = |(own, other): (&ReviewedFile, &ReviewedFile)| {
            own.path == other.path
                && (own.after == other.after || (own.edit_print.is_some() && own.edit_print == other.edit_print))
        };
        own.files.len() == other.files.len() && own.files.iter().zip(&other.files).all(is_same_edit)
    }
}

/// The reviews of any version of these changes. Other subjects are related only by following one another.
pub fn of_the_same_work<'s>(shelf: &'s Shelf<'_>, versions: &[Version<'_>]) -> Result<Vec<&'s Card>> {
    let mut same = BTreeMap::new();
    for version in versions {
        let Some(now) = &version.subject.change else { continue };
        let mut unsure = Vec::new();
        for card in &shelf.cards {
            let Some(then) = card.outline.change().filter(|_| !same.contains_key(&card.branch.commit)) else {
                continue;
            };
            let is_same_work = if version.is_that_of(&card.outline) { Some(true) } else { by_history(then, now) };
            if is_same_work == Some(true) {
                same.insert(&card.branch.commit, card);
            } else if is_same_work.is_none() {
                unsure.push(card);
            }
        }
        if unsure.is_empty() {
            continue;
        }
        let diff = (version.diff)()?;
        let lines = telling_lines(&diff);
        let words = edited_words(&diff);
        let kept = |diff: &[u8]| Some([share(&telling_lines(diff), &lines), share(&edited_words(diff), &words)]);
        let commits = Vec::from_iter(unsure.iter().map(|card| card.branch.commit.as_str()));
        let shares = catalog::files(shelf.world, &shelf.repository, &commits, &layout::subject(CHANGE), kept)?;
        for (card, shares) in unsure.into_iter().zip(shares) {
            let Some((then, [of_lines, of_words])) = card.outline.change().zip(shares) else { continue };
            let was_rewritten = of_lines > Share::None && any_commit(then, now, is_as_old);
            // On the same branch and base, it may have been committed anew with each of its lines touched.
            if of_lines == Share::Most || was_rewritten || (of_words == Share::Most && is_in_same_place(then, now)) {
                same.insert(&card.branch.commit, card);
            }
        }
    }
    Ok(same.into_values().collect())
}

/// How much of an earlier change is still there.
#[derive(PartialEq, PartialOrd)]
enum Share {
    None,
    Some,
    /// Half, or more.
    Most,
}

fn share(then: &BTreeSet<String>, now: &BTreeSet<String>) -> Share {
    match then.intersection(now).count() {
        0 => Share::None,
        kept if 2 * kept < then.len() => Share::Some,
        _ => Share::Most,
    }
}

fn edited_words(diff: &[u8]) -> BTreeSet<String> {
    let diff = String::from_utf8_lossy(diff);
    let edited =
        patch::lines(&diff).into_iter().filter(|line| matches!(line.kind, LineKind::Added | LineKind::Removed));
    let words = edited.flat_map(|line| line.text.split(|c: char| !c.is_alphanumeric()));
    words.filter(|word| word.len() > 1).map(String::from).collect()
}

pub fn branch_of(change: &ReviewedChange) -> Option<&str> {
    change.branch.as_deref().map(|branch| branch.trim_start_matches("origin/"))
}

/// Whether the one change has grown into the other, or out of it. `None` if only their lines can tell.
fn by_history(then: &ReviewedChange, now: &ReviewedChange) -> Option<bool> {
    if any_commit(then, now, |one, other| one.id == other.id) {
        return Some(true);
    }
    let paths =
        now.files.iter().flat_map(|file| file.old_path.iter().chain([&file.path]).map(move |path| (path, file)));
    let by_path = BTreeMap::from_iter(paths);
    let shared = Vec::from_iter(then.files.iter().filter_map(|file| Some((file, *by_path.get(&file.path)?))));
    if shared.is_empty() {
        // Its files may all have been renamed.
        return if any_commit(then, now, is_as_old) || is_in_same_place(then, now) { None } else { Some(false) };
    }
    // What the base of one already has is finished work, and that one comes after it.
    if shared.iter().all(|(then, now)| then.after == now.before)
        || shared.iter().all(|(then, now)| now.after == then.before)
    {
        return Some(false);
    }
    let was_uncommitted_here = then.commits.is_empty() && is_in_same_place(then, now);
    (was_uncommitted_here || any_commit(then, now, is_rewritten_as)).then_some(true)
}

fn is_in_same_place(then: &ReviewedChange, now: &ReviewedChange) -> bool {
    then.base == now.base && then.branch.is_some() && branch_of(then) == branch_of(now)
}

fn any_commit(
    then: &ReviewedChange,
    now: &ReviewedChange,
    fits: impl Fn(&ReviewedCommit, &ReviewedCommit) -> bool,
) -> bool {
    then.commits.iter().any(|one| now.commits.iter().any(|other| fits(one, other)))
}

fn is_as_old(one: &ReviewedCommit, other: &ReviewedCommit) -> bool {
    one.authored_at.is_some() && one.authored_at == other.authored_at
}

fn is_rewritten_as(one: &ReviewedCommit, other: &ReviewedCommit) -> bool {
    is_as_old(one, other) && one.message.lines().next() == other.message.lines().next()
}

/// Whether `then` is a branch that is stacked on `now`. Its later commits were not undone there, and are other work.
pub fn is_stacked_on(then: &ReviewedChange, now: &ReviewedChange) -> bool {
    goes_on_from(then, now) && branch_of(then) != branch_of(now)
}

fn goes_on_from(later: &ReviewedChange, earlier: &ReviewedChange) -> bool {
    later.head != earlier.head && later.commits.iter().any(|commit| commit.id == earlier.head)
}

/// The lines that a diff adds, or else those that it removes, each with its sign.
fn telling_lines(diff: &[u8]) -> BTreeSet<String> {
    let diff = String::from_utf8_lossy(diff);
    let mut added = BTreeSet::new();
    let mut removed = BTreeSet::new();
    for line in patch::lines(&diff).iter().filter(|line| line.text.trim().len() >= TELLING_LINE) {
        if line.kind == LineKind::Added {
            added.insert(format!("+{}", line.text.trim()));
        } else if line.kind == LineKind::Removed {
            removed.insert(format!("-{}", line.text.trim()));
        }
    }
    if added.is_empty() { removed } else { added }
}

/// Says of each review that is not of the very same edits whether it is earlier, later or beside the work.
pub fn place_in_time(found: &mut Found, versions: &[Version<'_>]) {
    let same =
        found.reviews.iter().filter(|review| review.relation.is_same()).map(|review| review.ledger.digest.clone());
    let own = BTreeSet::from_iter(versions.iter().flat_map(|version| version.digests.clone()).chain(same));
    let ancestors = Review::with_ancestors(&found.reviews, own.clone());
    let mut relations = Vec::new();
    for review in &found.reviews {
        let is_descendant =
            || !Review::with_ancestors(&found.reviews, [review.ledger.digest.clone()].into()).is_disjoint(&own);
        relations.push(match review.change() {
            _ if review.relation != Relation::Beside => review.relation,
            _ if ancestors.contains(&review.ledger.digest) => Relation::Earlier,
            Some(change) => relation(change, &review.ledger.state.created_at, is_descendant(), versions),
            None if is_descendant() => Relation::Later,
            None if versions.iter().any(|version| version.created_at >= review.ledger.state.created_at) => {
                Relation::Earlier
            }
            None => Relation::Beside,
        });
    }
    for (review, relation) in found.reviews.iter_mut().zip(relations) {
        review.relation = relation;
    }
    for damaged in found.damaged.iter_mut().filter(|damaged| damaged.relation == Relation::Beside) {
        let is_followed = damaged.claimed_digest.as_ref().is_some_and(|digest| ancestors.contains(digest));
        damaged.relation = match &damaged.change {
            // Its state may not say when it began. An earlier record is heeded most.
            Some(change) if !is_followed => relation(change, &String::new(), false, versions),
            _ => Relation::Earlier,
        };
    }
}

fn relation(then: &ReviewedChange, created_at: &String, is_descendant: bool, versions: &[Version<'_>]) -> Relation {
    let changes = Vec::from_iter(versions.iter().filter_map(|version| version.subject.change.as_ref()));
    let is_in = |now: &&ReviewedChange| {
        let has_its_files = then.files.iter().all(|file| now.files.iter().any(|other| other.path == file.path));
        let is_there = |own: &ReviewedCommit| {
            let is_it = |other| is_rewritten_as(own, other) || (has_its_files && is_as_old(own, other));
            now.commits.iter().any(|other| own.id == other.id || is_it(other))
        };
        !then.commits.is_empty() && then.commits.iter().all(is_there)
    };
    let is_on_same_branch =
        changes.iter().any(|now| branch_of(now).zip(branch_of(then)).is_none_or(|(one, other)| one == other));
    let began = versions.iter().map(|version| &version.created_at).max();
    let is_newer = is_descendant
        || Some(created_at) > began
        || (Some(created_at) == began && changes.iter().any(|now| goes_on_from(then, now)));
    if changes.iter().any(|now| goes_on_from(now, then)) {
        Relation::Earlier
    } else if is_newer {
        if is_on_same_branch { Relation::Later } else { Relation::Beside }
    } else if is_on_same_branch || changes.iter().any(is_in) {
        Relation::Earlier
    } else {
        Relation::Beside
    }
}
