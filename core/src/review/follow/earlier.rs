//! Finds the reviews that a new one takes over from, whatever they were called.

use std::collections::BTreeSet;

use crate::base::refusal::Result;
use crate::dialogue::history::catalog::{self, Card, SubjectOutline};
use crate::dialogue::rules::layout::{self, CHANGE};
use crate::review::assess::Review;
use crate::review::related::Shelf;
use crate::review::related::kinship::{self, Version, branch_of};
use crate::review::subject::Gathered;
use crate::world::World;

const TELLING_WORD: usize = 4;

pub fn version_of<'a>(world: &dyn World, gathered: &'a Gathered) -> Version<'a> {
    let diff = Box::new(|| Ok(gathered.contents.get(CHANGE).cloned().unwrap_or_default()));
    Version { subject: &gathered.subject, diff, digests: Vec::new(), created_at: world.timestamp() }
}

/// The reviews of this work that no other follows, the latest first. `tips` are those of [`same_work`].
pub fn last_ones<'r>(reviews: &'r [Review], tips: &BTreeSet<&String>, gathered: &Gathered) -> Vec<&'r Review> {
    // A review that never got an answer or a ruling adds nothing to the one before it.
    let mut useful = Vec::from_iter(reviews.iter().filter(|review| review.has_spoken && tips.contains(&review.tip)));
    // A branch that has reviews of its own goes on from those, and not from those of a branch stacked on it or under it.
    let branch = gathered.subject.change.as_ref().and_then(branch_of);
    let is_on = |review: &Review| review.change().and_then(branch_of).map(|other| Some(other) == branch);
    if useful.iter().any(|review| is_on(review) == Some(true)) {
        useful.retain(|review| is_on(review) != Some(false));
    }
    let followed = Review::with_ancestors(reviews, useful.iter().flat_map(|review| review.parents()).collect());
    useful.retain(|review| !followed.contains(&review.ledger.digest));
    useful.sort_by_key(|review| {
        std::cmp::Reverse((&review.ledger.state.created_at, review.name.len(), &review.name, review.ledger.events()))
    });
    useful
}

/// Many a plan is called `plan.md`, or starts with "Context". One from elsewhere must also keep half of the last one's words.
pub fn with_like_text<'s>(shelf: &Shelf<'_>, gathered: &Gathered, cards: Vec<&'s Card>) -> Result<Vec<&'s Card>> {
    let ([name], 1) = (gathered.subject.outside.as_slice(), gathered.subject.files.len()) else { return Ok(cards) };
    let now = gathered.contents.get(name).map(|text| words_after_title(text)).unwrap_or_default();
    let is_like =
        |text: &[u8]| Some(words_after_title(text)).map(|then| 2 * then.intersection(&now).count() >= then.len());
    let commits = Vec::from_iter(cards.iter().map(|card| card.branch.commit.as_str()));
    let likenesses = catalog::files(shelf.world, &shelf.repository, &commits, &layout::subject(name), is_like)?;
    Ok(cards.into_iter().zip(likenesses).filter(|(_, is_like)| *is_like == Some(true)).map(|(card, _)| card).collect())
}

fn words_after_title(text: &[u8]) -> BTreeSet<String> {
    let text = String::from_utf8_lossy(text).to_lowercase();
    let lines = text.lines().filter(|line| line.contains(char::is_alphanumeric)).skip(1);
    let words = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric()));
    words.filter(|word| word.len() >= TELLING_WORD).map(String::from).collect()
}

/// Every review of it, whether or not a seat answered. `namesakes` are those whose names have the stem of this one's.
pub fn same_work<'s>(shelf: &'s Shelf<'_>, gathered: &Gathered, namesakes: &[String]) -> Result<Vec<&'s Card>> {
    let now = &gathered.subject;
    let mut same = kinship::of_the_same_work(shelf, &[version_of(shelf.world, gathered)])?;
    same.retain(|card| {
        !card.outline.change().zip(now.change.as_ref()).is_some_and(|(then, now)| kinship::is_stacked_on(then, now))
    });
    let named = BTreeSet::from_iter(now.files.iter().map(|file| &file.path));
    for card in &shelf.cards {
        let Some(SubjectOutline { base_commit, files, change: None, .. }) = &card.outline.subject else { continue };
        let is_namesake = namesakes.contains(&card.name);
        let shared = files.iter().filter(|file| named.contains(&file.path)).count();
        let is_same = match (base_commit, &now.base_commit) {
            // Without a list of its files, a change has only its name to go by.
            (Some(_), Some(_)) => is_namesake,
            (None, None) => shared > 0 && (is_namesake || shared == files.len()),
            (Some(_), None) | (None, Some(_)) => false,
        };
        if is_same {
            same.push(card);
        }
    }
    Ok(same)
}
