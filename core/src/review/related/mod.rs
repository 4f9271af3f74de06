//! Finds and reads every review of one piece of work, so that `assess` can go by them all.

mod buried;
pub mod files;
pub mod kinship;
mod read;
pub mod trust;
mod unseen;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use self::files::Files;
use self::kinship::Version;
pub use self::read::review_of;
use super::assess::{Case, Damaged, Relation, Review};
use crate::base::refusal::Result;
use crate::dialogue::history::catalog::{self, Card};
use crate::dialogue::history::place::Place;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::ledger::Ledger;
use crate::dialogue::rules::signature::Signers;
use crate::findings::state::{FindingState, FixedBy};
use crate::world::{Repository, World};

/// The records of one repository.
pub struct Shelf<'w> {
    pub world: &'w dyn World,
    pub repository: Repository,
    pub cards: Vec<Card>,
    /// The definition digest that each card claims.
    digests: OnceCell<Vec<Option<String>>>,
}

/// Reviews as they are found. Those that were there first keep their relation.
#[derive(Default)]
pub struct Found {
    pub reviews: Vec<Review>,
    pub damaged: Vec<Damaged>,
}

impl<'w> Shelf<'w> {
    pub fn open(world: &'w dyn World, repository: Repository) -> Result<Self> {
        let cards = catalog::all(world, &repository)?;
        Ok(Self { world, repository, cards, digests: OnceCell::new() })
    }

    /// Adds each record that other commits were put on top of. That reads all their commits, so only a merge asks for it.
    /// Gives whether there was any.
    pub fn unbury(&mut self) -> Result<bool> {
        let buried = buried::cards(self.world, &self.repository, &self.cards)?;
        let has_any = !buried.is_empty();
        self.cards.extend(buried);
        self.digests.take();
        Ok(has_any)
    }

    pub fn record_of(&self, review: &Review) -> Record<'w> {
        let place = Place { reference: review.tip.clone(), ..Place::named(self.repository.clone(), &review.name) };
        Record { world: self.world, place, tip: review.tip.clone(), ledger: review.ledger.clone() }
    }

    fn digests(&self) -> Result<&[Option<String>]> {
        if let Some(known) = self.digests.get() {
            return Ok(known);
        }
        let commits = Vec::from_iter(self.cards.iter().map(|card| card.branch.commit.as_str()));
        let states = catalog::states(self.world, &self.repository, &commits)?;
        Ok(self.digests.get_or_init(|| states.into_iter().map(|state| Some(state?.definition_digest)).collect()))
    }

    /// Adds every other review of the work to those that are `found`, and the `wanted` ones. `versions` are what it is known as.
    pub fn complete<'s>(
        &'s self,
        found: &mut Found,
        versions: &[Version<'_>],
        mut wanted: Vec<&'s Card>,
    ) -> Result<()> {
        let known = found.reviews.len();
        wanted.extend(kinship::of_the_same_work(self, versions)?);
        loop {
            for card in wanted {
                if !found.has(&card.branch.commit) {
                    let is_same = versions.iter().any(|version| version.is_that_of(&card.outline));
                    found.read(self, card, if is_same { Relation::Same } else { Relation::Beside })?;
                }
            }
            wanted = self.linked(found)?;
            if wanted.is_empty() {
                break;
            }
        }
        found.drop_needless(known);
        kinship::place_in_time(found, versions);
        Ok(())
    }

    /// The records that one of those found follows on from, or that follow on from one.
    fn linked(&self, found: &Found) -> Result<Vec<&Card>> {
        let digests = BTreeSet::from_iter(found.reviews.iter().map(|review| review.ledger.digest.as_str()));
        let parents = BTreeSet::from_iter(found.reviews.iter().flat_map(Review::parents));
        let claimed =
            if parents.iter().all(|parent| digests.contains(parent.as_str())) { &[] } else { self.digests()? };
        let mut linked = Vec::new();
        for (number, card) in self.cards.iter().enumerate().filter(|(_, card)| !found.has(&card.branch.commit)) {
            let is_parent = matches!(claimed.get(number), Some(Some(digest)) if parents.contains(digest));
            if is_parent || card.outline.parents().iter().any(|parent| digests.contains(parent)) {
                linked.push(card);
            }
        }
        Ok(linked)
    }
}

impl Found {
    fn has(&self, tip: &str) -> bool {
        self.reviews.iter().any(|review| review.tip == tip) || self.damaged.iter().any(|damaged| damaged.tip == tip)
    }

    /// The commits of the protocol that some branch has gone on from.
    fn passed(&self) -> BTreeSet<String> {
        let mut passed = BTreeSet::new();
        for review in &self.reviews {
            passed.extend(review.ledger.commits.iter().map(|(id, _)| id.clone()).filter(|id| *id != review.tip));
        }
        passed
    }

    pub fn drop_branches_behind(&mut self) {
        let behind = self.passed();
        self.reviews.retain(|review| !behind.contains(&review.tip));
    }

    /// Drops each branch that another has all of. The first `kept` stay.
    fn drop_needless(&mut self, kept: usize) {
        let behind = self.passed();
        let others = self.reviews.split_off(kept);
        self.reviews.extend(others.into_iter().filter(|review| !behind.contains(&review.tip)));
        // A commit that is no part of the protocol may stand on a record and leave it whole.
        let is_whole = |ledger: &Ledger| self.reviews.iter().any(|review| review.ledger.state == ledger.state);
        self.damaged.retain(|damaged| {
            !(damaged.is_buried && (behind.contains(&damaged.tip) || damaged.ledger.as_ref().is_some_and(is_whole)))
        });
    }

    /// `work` tells which findings of other versions are about the work too, and which of their fixes it still has.
    pub fn into_case<'s>(mut self, work: Option<&Files<'_>>, signers: &'s Signers) -> Result<Case<'s>> {
        for review in &mut self.reviews {
            let Some(work) = work.filter(|_| !review.relation.is_same()) else { continue };
            for (finding, grounds) in review.tally.findings.iter().zip(&review.tally.grounds) {
                if review.relation > Relation::Earlier && work.lack(finding)? {
                    review.on_other_code.insert(finding.id.clone());
                }
                let was_fixed_here = matches!(grounds.state, FindingState::Fixed(FixedBy::Seat(..)));
                if review.relation == Relation::Earlier
                    && was_fixed_here
                    && work.undo(&review.edits_of(finding, grounds))?
                {
                    review.undone.insert(finding.id.clone());
                }
            }
        }
        // What is wrong with a record of other work says nothing of this work.
        self.damaged.retain(|damaged| damaged.relation != Relation::Beside);
        Ok(Case {
            reviews: self.reviews,
            damaged: self.damaged,
            signers,
            authors: Vec::new(),
            paths: Vec::new(),
            supposed: None,
        })
    }
}
