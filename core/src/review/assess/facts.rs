//! All that an assessment goes by.

use std::collections::BTreeSet;

use ssh_key::PublicKey;

use crate::api::Finding;
use crate::api::{DecisionSignature, NotShown, ReviewedChange};
use crate::base::refusal::Refusal;
use crate::base::text;
use crate::dialogue::rules::acts::Decided;
use crate::dialogue::rules::ledger::Ledger;
use crate::dialogue::rules::signature::Signers;
use crate::findings::Grounds;
use crate::findings::Tally;
use crate::findings::edits::Edits;
use crate::findings::state::{FindingState, FixedBy};
use crate::findings::tracking::Inherited;

/// Every review of one piece of work, as one clone has them.
pub struct Case<'a> {
    pub reviews: Vec<Review>,
    pub damaged: Vec<Damaged>,
    pub signers: &'a Signers,
    /// Under `not_author`: the addresses of those who wrote the work. They can reject it, and vouch for nothing.
    pub authors: Vec<String>,
    /// For a merge: the paths that the work has now.
    pub paths: Vec<String>,
    /// For a forecast: a decision to take as signed by an allowed key, with its review's definition digest.
    pub supposed: Option<(String, Decided)>,
}

/// How what a review saw stands to the work in question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// It is exactly that, so its approval would be one of the work.
    Exact,
    /// It makes the same edits, perhaps on another base.
    Same,
    /// The work has grown out of it.
    Earlier,
    /// It has grown out of the work.
    Later,
    /// It is other work, which has some of the same.
    Beside,
}

impl Relation {
    pub fn is_same(self) -> bool {
        matches!(self, Self::Exact | Self::Same)
    }
}

/// One valid branch of a record.
pub struct Review {
    pub name: String,
    pub tip: String,
    pub relation: Relation,
    pub ledger: Ledger,
    /// With the turns that this machine keeps for a review that has stopped.
    pub tally: Tally,
    /// Whether it has a turn, kept or committed, or a ruling.
    pub has_spoken: bool,
    /// Whether it was begun in this clone, and each turn was taken here.
    pub is_own: bool,
    /// The digests of its rulings that were made in this clone.
    pub own_rulings: BTreeSet<String>,
    /// The files that no seat saw, and that could hold code. Only a review that could approve the work has them listed.
    pub unseen: Vec<NotShown>,
    /// The ids of its findings that are about code which the work does not have.
    pub on_other_code: BTreeSet<String>,
    /// The ids of those that it calls fixed, by an edit which the work has undone.
    pub undone: BTreeSet<String>,
}

/// A record that breaks a rule, or of which the clone has only a part.
pub struct Damaged {
    pub name: String,
    pub tip: String,
    pub relation: Relation,
    pub problem: Refusal,
    /// As much as could be rebuilt.
    pub ledger: Option<Ledger>,
    /// What it says that it is about.
    pub change: Option<ReviewedChange>,
    pub claimed_digest: Option<String>,
    /// Whether it is no branch's tip, and lies under other commits.
    pub is_buried: bool,
}

/// `onrecord VERB NAME`, ready to paste.
pub fn command(verb: &str, name: &str) -> String {
    format!("onrecord {verb} {}", text::shell_word(name))
}

impl Review {
    pub fn parents(&self) -> Vec<String> {
        self.ledger.definition.tracking.as_ref().map(|tracking| tracking.parents()).unwrap_or_default()
    }

    pub fn inherited(&self, id: &str) -> Option<&Inherited> {
        let number = id.strip_prefix('F')?.parse::<usize>().ok()?;
        self.ledger.definition.tracking.as_ref()?.inherited.get(number.checked_sub(1)?)
    }

    /// The edits that had been made, when this review began, since a seat had held a finding. Of a fixed one, those that fixed it.
    pub fn edits_of(&self, finding: &Finding, grounds: &Grounds) -> Edits {
        let index = self.inherited(&finding.id).and_then(|inherited| inherited.edits);
        let tracking = self.ledger.definition.tracking.as_ref();
        let all = tracking.zip(index).and_then(|(tracking, index)| tracking.edits.get(index));
        match &grounds.state {
            FindingState::Fixed(FixedBy::Seat(_, pointed_at)) => pointed_at.clone(),
            FindingState::Fixed(FixedBy::Earlier(_)) => all.cloned().unwrap_or_default(),
            FindingState::Open(_) if !grounds.is_raised && grounds.rulings.is_empty() => {
                all.cloned().unwrap_or_default()
            }
            FindingState::Open(_)
            | FindingState::Fixed(_)
            | FindingState::Withdrawn(_)
            | FindingState::Dismissed(_) => Edits::new(),
        }
    }

    pub fn change(&self) -> Option<&ReviewedChange> {
        self.ledger.definition.subject.as_ref()?.change.as_ref()
    }

    /// These definition digests, and those of all that they follow on from.
    pub fn with_ancestors(reviews: &[Self], mut digests: BTreeSet<String>) -> BTreeSet<String> {
        let mut to_visit = Vec::from_iter(digests.iter().cloned());
        while let Some(digest) = to_visit.pop() {
            for review in reviews.iter().filter(|review| review.ledger.digest == digest) {
                to_visit.extend(review.parents().into_iter().filter(|parent| digests.insert(parent.clone())));
            }
        }
        digests
    }

    pub fn follows(&self, other: &Ledger) -> bool {
        self.parents().contains(&other.digest)
    }

    /// Times are to the second. Within one, only a review that follows on from the other is known to be later.
    pub fn is_after(&self, other: &Self) -> bool {
        self.follows(&other.ledger)
            || (self.ledger.state.created_at > other.ledger.state.created_at && !other.follows(&self.ledger))
    }
}

impl Case<'_> {
    /// The decision's signature, if it is by an allowed key.
    pub fn signer_of(&self, decided: &Decided) -> Option<DecisionSignature> {
        self.signers.vouch(decided.key.as_ref()?, &decided.at).ok()
    }

    /// Whether an allowed key signed it at that time, and one that can vouch for this work.
    pub fn is_vouched(&self, key: Option<&PublicKey>, at: &str) -> bool {
        key.is_some_and(|key| self.signers.vouch(key, at).is_ok() && !self.signers.could_be_of(key, &self.authors))
    }

    /// What this clone has made counts no more than what any other has.
    pub fn distrust_this_clone(&mut self) {
        for review in &mut self.reviews {
            review.is_own = false;
            review.own_rulings.clear();
        }
    }

    pub fn signed_decisions<'l>(&'l self, ledger: &'l Ledger) -> Vec<&'l Decided> {
        let supposed = self.supposed.iter().filter(|(digest, _)| *digest == ledger.digest).map(|(_, decided)| decided);
        ledger
            .decided
            .iter()
            .filter(|decided| self.is_vouched(decided.key.as_ref(), &decided.at))
            .chain(supposed)
            .collect()
    }
}
