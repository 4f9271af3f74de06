//! What people have decided on the work, and which of it stands.

use super::facts::{Case, Review, command};
use crate::api::{DecisionSignature, Obstacle, ObstacleKind};
use crate::dialogue::rules::acts::Decided;
use crate::dialogue::rules::decision;
use crate::dialogue::rules::ledger::Ledger;
use crate::dialogue::rules::signature;

/// One decision in one record.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub name: &'a str,
    tip: &'a str,
    ledger: &'a Ledger,
    position: usize,
    pub decided: &'a Decided,
}

fn words<'a>(name: &'a str, tip: &'a str, ledger: &'a Ledger) -> impl Iterator<Item = Word<'a>> {
    ledger.decided.iter().enumerate().map(move |(position, decided)| Word { name, tip, ledger, position, decided })
}

impl Word<'_> {
    fn approves(&self) -> bool {
        decision::approves(&self.decided.value)
    }

    /// Where `APPROVE` is none of the choices, another is no rejection.
    fn rejects(&self) -> bool {
        !self.approves() && self.ledger.definition.owner_decisions.iter().any(|value| decision::approves(value))
    }

    /// Times are to the second, and are their signers' own claims. So the order in a record must agree with them.
    fn is_after(&self, other: &Word<'_>) -> bool {
        let [own, others] = [self, other].map(|word| &word.decided.at);
        if self.tip == other.tip {
            return self.position > other.position && own >= others;
        }
        let follows = self
            .ledger
            .definition
            .tracking
            .as_ref()
            .is_some_and(|tracking| tracking.parents().contains(&other.ledger.digest));
        own > others || (own == others && follows)
    }
}

/// Each decision on the same change. Damage to a record does not undo what was decided before it.
fn all<'a>(case: &'a Case<'_>) -> Vec<Word<'a>> {
    let mut all = Vec::new();
    for review in case.reviews.iter().filter(|review| review.relation.is_same()) {
        all.extend(words(&review.name, &review.tip, &review.ledger));
    }
    for damaged in case.damaged.iter().filter(|damaged| damaged.relation.is_same()) {
        let own = damaged.ledger.iter().flat_map(|ledger| words(&damaged.name, &damaged.tip, ledger));
        all.extend(own.filter(|word| !word.approves()));
    }
    all
}

pub fn signed_rejections<'a>(case: &'a Case<'_>) -> Vec<Word<'a>> {
    all(case).into_iter().filter(|word| !word.approves() && case.signer_of(word.decided).is_some()).collect()
}

/// A review's approvals by allowed keys that came after each of these rejections.
pub fn standing_approvals<'a>(
    case: &Case<'_>,
    review: &'a Review,
    rejections: &[Word<'_>],
) -> Vec<(&'a Decided, DecisionSignature)> {
    let mut standing = Vec::new();
    for word in words(&review.name, &review.tip, &review.ledger) {
        let is_vouched = case.is_vouched(word.decided.key.as_ref(), &word.decided.at);
        if word.approves() && is_vouched && rejections.iter().all(|rejection| word.is_after(rejection)) {
            standing.extend(case.signer_of(word.decided).map(|signature| (word.decided, signature)));
        }
    }
    standing
}

/// The last rejection of the change, unless an approval that is as good has followed it.
///
/// Where no key is allowed, one in another record counts on anyone's word, if it came after `shown` began. That can only block.
pub fn rejection_of(case: &Case<'_>, shown: &Review) -> Option<Obstacle> {
    let all = all(case);
    let is_signed = |word: &Word<'_>| case.signer_of(word.decided).is_some();
    let is_answered = |rejection: &Word<'_>| {
        all.iter().any(|word| word.approves() && word.is_after(rejection) && (is_signed(word) || !is_signed(rejection)))
    };
    let is_about_it = |word: &Word<'_>| {
        let is_later = word.decided.at >= shown.ledger.state.created_at && !shown.follows(word.ledger);
        word.tip == shown.tip || is_signed(word) || (is_later && case.signers.is_empty())
    };
    let standing = all.iter().filter(|word| word.rejects() && is_about_it(word) && !is_answered(word));
    let last = standing.max_by_key(|word| &word.decided.at)?;
    Some(
        ObstacleKind::Rejected
            .because(format!("the decision in {} is {}", last.name, last.decided.value))
            .in_review(last.name),
    )
}

/// Why a review has no approval by an allowed key, if no signed rejection is the cause.
pub fn why_unapproved(case: &Case<'_>, review: &Review) -> Obstacle {
    let ledger = &review.ledger;
    let sign = command("approve", &review.name);
    let Some(last) = ledger.decided.last() else {
        let next = if ledger.require_ready().is_ok() {
            sign
        } else {
            format!("{} --launch --all", command("run", &review.name))
        };
        return ObstacleKind::Undecided.because("it has no decision").hint(format!("To move it on: {next}"));
    };
    if !ledger.decided.iter().any(|decided| decision::approves(&decided.value)) {
        return ObstacleKind::Rejected.because(format!("its decision is {}", last.value));
    }
    if ledger.decided.iter().any(|decided| decision::approves(&decided.value) && case.signer_of(decided).is_some()) {
        let message = "it is approved only by someone who wrote a commit of it, or by a key with no address";
        return ObstacleKind::OwnChange
            .because(message)
            .hint(format!("Another signer types: {}", command("approve", &review.name)));
    }
    let is_signed = ledger.decided.iter().any(|decided| decided.key.is_some());
    let kind = if is_signed { ObstacleKind::UntrustedSigner } else { ObstacleKind::Unsigned };
    let why = signature::vouch(ledger, case.signers)
        .err()
        .map_or_else(|| "no allowed key approves it".into(), |refusal| refusal.message);
    kind.because(why).hint(format!("An allowed signer adds their signature with: {sign}"))
}
