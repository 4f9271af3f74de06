//! Finds the last review of the same work, whatever it was called.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::{ReviewedChange, ReviewedCommit};
use crate::base::patch;
use crate::base::patch::LineKind;
use crate::base::refusal::Result;
use crate::dialogue::history::catalog;
use crate::dialogue::history::catalog::{Card, SubjectOutline};
use crate::dialogue::history::place::Place;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::layout;
use crate::dialogue::rules::layout::CHANGE;
use crate::review::subject::Gathered;
use crate::world::{Repository, World};

/// A shorter line, such as a closing brace, stands in any change.
const TELLING_LINE: usize = 6;
const TELLING_WORD: usize = 4;

/// `namesakes` are the reviews whose names have the stem that this one's would by default.
/// `is_named` says that its caller chose that stem for this very work.
pub fn find<'w>(
    world: &'w dyn World,
    repository: &Repository,
    gathered: &Gathered,
    namesakes: &[String],
    is_named: bool,
) -> Result<Option<Record<'w>>> {
    let mut cards = same_work(world, repository, gathered, namesakes)?;
    if !is_named {
        cards = with_like_text(world, repository, gathered, cards)?;
    }
    let commits = Vec::from_iter(cards.iter().map(|card| card.branch.commit.as_str()));
    let states = catalog::states(world, repository, &commits)?;
    // A review that never got an answer or a ruling adds nothing to the one before it.
    let mut useful = Vec::from_iter(cards.iter().zip(states).filter_map(|(card, state)| Some((card, state?))));
    useful.retain(|(_, state)| !state.completed_turns.is_empty() || !state.rulings.is_empty());
    // A branch that has reviews of its own goes on from those, and not from those of a branch stacked on it or under it.
    let branch = gathered.subject.change.as_ref().and_then(branch_of);
    let is_on = |card: &Card| card.outline.change().and_then(branch_of).map(|other| Some(other) == branch);
    if useful.iter().any(|(card, _)| is_on(card) == Some(true)) {
        useful.retain(|(card, _)| is_on(card) != Some(false));
    }
    let followed = BTreeSet::from_iter(useful.iter().filter_map(|(card, _)| card.outline.follows()));
    let last = useful.iter().max_by_key(|(card, state)| {
        (!followed.contains(&*state.definition_digest), &state.created_at, card.name.len(), &card.name)
    });
    let read = |name| Place::find_named(world, repository.clone(), name).and_then(|place| Record::read(world, place));
    last.map(|(card, _)| read(&card.name)).transpose()
}

/// Many a plan is called `plan.md`, or starts with "Context". One from elsewhere must also keep half of the last one's words.
fn with_like_text(
    world: &dyn World,
    repository: &Repository,
    gathered: &Gathered,
    cards: Vec<Card>,
) -> Result<Vec<Card>> {
    let ([name], 1) = (gathered.subject.outside.as_slice(), gathered.subject.files.len()) else { return Ok(cards) };
    let now = gathered.contents.get(name).map(|text| words_after_title(text)).unwrap_or_default();
    let is_like =
        |text: &[u8]| Some(words_after_title(text)).map(|then| 2 * then.intersection(&now).count() >= then.len());
    let commits = Vec::from_iter(cards.iter().map(|card| card.branch.commit.as_str()));
    let likenesses = catalog::files(world, repository, &commits, &layout::subject(name), is_like)?;
    Ok(cards.into_iter().zip(likenesses).filter(|(_, is_like)| *is_like == Some(true)).map(|(card, _)| card).collect())
}

fn words_after_title(text: &[u8]) -> BTreeSet<String> {
    let text = String::from_utf8_lossy(text).to_lowercase();
    let lines = text.lines().filter(|line| line.contains(char::is_alphanumeric)).skip(1);
    let words = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric()));
    words.filter(|word| word.len() >= TELLING_WORD).map(String::from).collect()
}

fn branch_of(change: &ReviewedChange) -> Option<&str> {
    change.branch.as_deref().map(|branch| branch.trim_start_matches("origin/"))
}

/// Every review of it, whether or not a seat answered.
pub fn same_work(
    world: &dyn World,
    repository: &Repository,
    gathered: &Gathered,
    namesakes: &[String],
) -> Result<Vec<Card>> {
    let now = &gathered.subject;
    let named = BTreeSet::from_iter(now.files.iter().map(|file| &file.path));
    let mut same = Vec::new();
    let mut unsure = Vec::new();
    for card in catalog::all(world, repository)? {
        let Some(SubjectOutline { base_commit, files, change, .. }) = &card.outline.subject else { continue };
        let is_namesake = namesakes.contains(&card.name);
        let is_same = match (change, &now.change) {
            _ if base_commit.is_some() != now.base_commit.is_some() => Some(false),
            (Some(then), Some(now)) => by_history(then, now),
            // Without a list of its files, a change has only its name to go by.
            _ if base_commit.is_some() => Some(is_namesake),
            _ => {
                let shared = files.iter().filter(|file| named.contains(&file.path)).count();
                Some(shared > 0 && (is_namesake || shared == files.len()))
            }
        };
        match is_same {
            Some(true) => same.push(card),
            Some(false) => {}
            None => unsure.push(card),
        }
    }
    if let Some((change, diff)) = now.change.as_ref().zip(gathered.contents.get(CHANGE)) {
        let commits = Vec::from_iter(unsure.iter().map(|card| card.branch.commit.as_str()));
        let lines = telling_lines(diff);
        let kept = |diff: &[u8]| Some(telling_lines(diff)).map(|then| (then.intersection(&lines).count(), then.len()));
        let shares = catalog::files(world, repository, &commits, &layout::subject(CHANGE), kept)?;
        for (card, (kept, all)) in unsure.into_iter().zip(shares.into_iter().map(Option::unwrap_or_default)) {
            let was_rewritten = card.outline.change().is_some_and(|then| any_commit(then, change, is_as_old));
            if kept > 0 && (was_rewritten || 2 * kept >= all) {
                same.push(card);
            }
        }
    }
    Ok(same)
}

/// Whether the one change has grown into the other. `None` if only their lines can tell.
fn by_history(then: &ReviewedChange, now: &ReviewedChange) -> Option<bool> {
    if any_commit(then, now, |one, other| one.id == other.id) {
        // The later commits of a branch that is stacked on this one were not undone here. They are other work.
        let is_stacked = then.head != now.head && then.commits.iter().any(|commit| commit.id == now.head);
        return Some(!is_stacked || branch_of(then) == branch_of(now));
    }
    let paths =
        now.files.iter().flat_map(|file| file.old_path.iter().chain([&file.path]).map(move |path| (path, file)));
    let by_path = BTreeMap::from_iter(paths);
    let shared = Vec::from_iter(then.files.iter().filter_map(|file| Some((file, *by_path.get(&file.path)?))));
    // What the base already has is finished work, and this change comes after it.
    let has_landed = !shared.is_empty() && shared.iter().all(|(then, now)| then.after == now.before);
    let is_same_commit = |one: &ReviewedCommit, other: &ReviewedCommit| {
        is_as_old(one, other) && one.message.lines().next() == other.message.lines().next()
    };
    let was_uncommitted_here =
        then.commits.is_empty() && then.base == now.base && then.branch.is_some() && then.branch == now.branch;
    match shared.is_empty() {
        _ if has_landed => Some(false),
        // Its files may all have been renamed.
        true => (!any_commit(then, now, is_as_old)).then_some(false),
        false => (was_uncommitted_here || any_commit(then, now, is_same_commit)).then_some(true),
    }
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
