//! `verify`: whether exactly this change has a valid, approving decision by an allowed key.

use std::collections::BTreeSet;

use super::policy::Policy;
use super::sameness::Work;
use crate::api::{DecisionSignature, Outcome, Severity, Verification, VerifyRequest};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{paths, repository, text};
use crate::dialogue::history::catalog;
use crate::dialogue::history::catalog::Card;
use crate::dialogue::history::place::Place;
use crate::dialogue::rules::ledger::Ledger;
use crate::dialogue::rules::signature::Signers;
use crate::dialogue::rules::{decision, signature, summary};
use crate::dialogue::steps::validate::Inspection;
use crate::review::defaults::Defaults;
use crate::review::subject::change::range;
use crate::review::subject::change::range::Range;
use crate::review::{choice, defaults, trusted};
use crate::world::{Repository, World};

pub fn verify(world: &dyn World, request: &VerifyRequest) -> Result<Verification> {
    let repository = repository::current(world)?;
    let (base, head) = range::ends(request.diff.as_deref(), request.branch.as_deref())?;
    let base = base.map_or_else(|| choice::base(world, &repository, head), |base| Ok(base.into()))?;
    let range = Range::of(world, &repository, &base, head)?;
    let span = &range.span;
    let project = Defaults::of_base(world, &repository, &range)?;
    let policy = Policy::of(&project)?;
    let signers = signers(world, &repository, &range, request, &project)?;
    world.prefetch(repository.home(), &Vec::from_iter(span.base.iter().chain([&range.head]).cloned()))?;
    let work = Work::between(world, repository.home(), span.base.as_deref(), &range.head, range.is_working)?;

    let mut answer = Verification { base: span.base.clone(), head: range.head.clone(), ..Verification::default() };
    answer.warnings.extend(range.warning.clone());
    if work.has_uncommitted_edits {
        answer.warnings.push("the working tree has uncommitted edits, which count as part of the change".into());
    }
    if let Some(refusal) = why_unverifiable(&work, &range) {
        return Ok(Verification { errors: vec![refusal], ..answer });
    }
    let cards = catalog::all(world, &repository)?;
    let read = |card: &Card| Review::read(world, card.place(&repository), &policy, &signers);
    let mut reviews = Vec::new();
    let mut others = Vec::new();
    for card in &cards {
        let Some(change) = card.outline.change().filter(|change| work.could_be(change)) else { continue };
        // Edits in the working tree could hide what a later commit does.
        let is_masked = work.has_uncommitted_edits && change.head != range.head;
        match work.differences(change)?.is_empty() {
            true if is_masked => answer.errors = vec![uncommitted()],
            true => reviews.push(read(card)?),
            false => others.push(card),
        }
    }
    if reviews.is_empty() {
        if answer.errors.is_empty() {
            explain_nearest(&mut answer, &cards, &work, &range)?;
        }
        return Ok(answer);
    }
    let would_pass = reviews.iter().any(|review| review.faults.is_empty());
    let buried = if would_pass { catalog::buried_decisions(world, &repository)? } else { Vec::new() };
    let masked = cards.iter().filter(|card| {
        work.has_uncommitted_edits && card.outline.change().is_some_and(|change| change.head != range.head)
    });
    for card in others.into_iter().chain(&buried).chain(masked) {
        if card.outline.change().map_or(Ok(false), |change| work.repeats(change))? {
            reviews.extend(Some(read(card)?).filter(|review| review.rejection().is_some()));
        }
    }
    answer.errors.clear();
    judge(&mut answer, &reviews, &policy);
    Ok(Verification { ok: answer.errors.is_empty(), ..answer })
}

fn why_unverifiable(work: &Work<'_>, range: &Range) -> Option<Refusal> {
    let code = Code::InvalidSubject;
    let base = &range.base_name;
    if range.span.is_tangled {
        let refusal = code.refuse(format!(
            "the change has more than one merge base with {base}, so its diff is not what a merge would do"
        ));
        return Some(refusal.hint(format!("Rebase it, or merge {base} into it.")));
    }
    let unreadable = work
        .unreadable_path()
        .map(|path| code.refuse(format!("the name {path:?} is not UTF-8, so it cannot be compared exactly")));
    unreadable.or_else(|| {
        work.is_empty().then(|| code.refuse(format!("there is no change since {base}, so nothing was verified")))
    })
}

fn uncommitted() -> Refusal {
    let refusal = Code::SubjectChanged
        .refuse("only with its uncommitted edits is this a reviewed change, and its commits are not the reviewed ones");
    refusal.hint("Commit the edits. To check the commits alone, add: --branch HEAD")
}

fn signers(
    world: &dyn World,
    repository: &Repository,
    range: &Range,
    request: &VerifyRequest,
    project: &Defaults,
) -> Result<Signers> {
    let what = "allowed signers file";
    match (&request.allowed_signers, &project.verify.allowed_signers) {
        (Some(path), _) => Signers::of_file(path, &trusted::read(world, repository, range, what, path)?),
        (None, Some(path)) => {
            Signers::of_file(path, &trusted::in_base(world, repository, range, what, &paths::normalize(path))?)
        }
        (None, None) => Err(Code::InvalidSigners.refuse("nothing says whose signature counts").hint(format!(
            "Add: --allowed-signers FILE\nOr, in the {} of {}, set allowed_signers under [verify].",
            defaults::FILE,
            range.base_name
        ))),
    }
}

/// A record of exactly this change.
struct Review {
    place: Place,
    /// As much as could be rebuilt.
    ledger: Option<Ledger>,
    is_valid: bool,
    /// The allowed signers of its decision.
    signers: Vec<DecisionSignature>,
    /// Why it is no approval.
    faults: Vec<Refusal>,
}

impl Review {
    fn read(world: &dyn World, place: Place, policy: &Policy<'_>, allowed: &Signers) -> Result<Self> {
        let mut checked = Inspection::of_history(world, &place)?;
        checked.check_launched();
        let Inspection { ledger, problems, .. } = checked;
        let signers = ledger.as_ref().map(|ledger| signature::vouch_all(ledger, allowed)).unwrap_or_default();
        let invalid = problems.into_iter().next().map(|problem| {
            problem
                .error
                .within("its record is invalid")
                .hint(format!("For the full report: {}", place.command("validate")))
        });
        let is_valid = invalid.is_none() && ledger.is_some();
        let faults = match ledger.as_ref().filter(|_| is_valid) {
            Some(ledger) => faults(ledger, &place, policy, allowed, &signers),
            None => vec![invalid.unwrap_or_else(|| Code::Uncommitted.refuse("its record is empty"))],
        };
        Ok(Self { place, ledger, is_valid, signers, faults })
    }

    fn decided_at(&self) -> Option<&str> {
        Some(&self.ledger.as_ref()?.state.owner_decision.as_ref()?.decided_at)
    }

    /// The value of a signed decision against the change. Damage to the record after that decision does not undo it.
    fn rejection(&self) -> Option<&str> {
        let value = &self.ledger.as_ref()?.state.owner_decision.as_ref()?.decision;
        (!self.signers.is_empty() && !decision::approves(value)).then_some(value)
    }

    /// A word on the critical findings of this review, if `shown` began afresh and so knows nothing of them.
    fn left_behind(&self, shown: &Self) -> Option<String> {
        let (ledger, later) = self.ledger.as_ref().filter(|_| self.is_valid).zip(shown.ledger.as_ref())?;
        let is_critical = ledger.findings().open.iter().any(|report| report.severity == Severity::Critical);
        let name = &self.place.label;
        (is_critical && ledger.first_digest() != later.first_digest())
            .then(|| format!("{name} is another review of this change, and has a critical finding open"))
    }

    fn began_at(&self) -> Option<&str> {
        Some(&self.ledger.as_ref()?.state.created_at)
    }

    /// Whether it follows on directly from the other.
    fn follows(&self, other: &Self) -> bool {
        let followed = self.ledger.as_ref().and_then(|ledger| ledger.definition.follows());
        followed.zip(other.ledger.as_ref()).is_some_and(|(followed, other)| followed.definition_digest == other.digest)
    }

    /// Whether it is a later review in the other's row, and so has the last word on their findings.
    fn continues(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|review| review.ledger.as_ref().map(Ledger::first_digest));
        self.is_valid && own == others && (self.began_at() > other.began_at() || self.follows(other))
    }

    /// Times are to the second. Within one, only a review that follows on from the other is known to be later.
    fn is_after(&self, other: &Self) -> bool {
        self.decided_at() > other.decided_at() || (self.decided_at() == other.decided_at() && self.follows(other))
    }
}

fn faults(
    ledger: &Ledger,
    place: &Place,
    policy: &Policy<'_>,
    allowed: &Signers,
    signers: &[DecisionSignature],
) -> Vec<Refusal> {
    let mut faults = Vec::new();
    match &ledger.state.owner_decision {
        None => {
            let finish = if ledger.require_ready().is_ok() {
                format!("{} APPROVE --sign KEYFILE", place.command("decide"))
            } else {
                place.resume_command()
            };
            faults.push(Code::Unsigned.refuse("it has no decision").hint(format!("To move it on: {finish}")));
        }
        Some(decided) if !decision::approves(&decided.decision) => {
            faults.push(Code::NotApproved.refuse(format!("its decision is {}", decided.decision)));
        }
        Some(_) if signers.is_empty() => faults.extend(signature::vouch(ledger, allowed).err().map(|refusal| {
            refusal.hint(match ledger.signer {
                Some(_) => format!(
                    "An allowed signer adds their signature with: {} APPROVE --sign KEYFILE",
                    place.command("decide")
                ),
                None => "An unsigned decision stays so. Review it again, and decide that with: --sign KEYFILE".into(),
            })
        })),
        Some(_) => {}
    }
    faults.extend(policy.faults(ledger, &summary::summarize(ledger)));
    faults
}

fn judge(answer: &mut Verification, reviews: &[Review], policy: &Policy<'_>) {
    let rejections = Vec::from_iter(reviews.iter().filter(|review| review.rejection().is_some()));
    let approvals = reviews.iter().filter(|review| review.faults.is_empty());
    let standing = Vec::from_iter(
        approvals.clone().filter(|approval| rejections.iter().all(|rejection| approval.is_after(rejection))),
    );
    let last_rejection = rejections.iter().copied().max_by_key(|review| review.decided_at());
    let nearest = || {
        reviews
            .iter()
            .max_by_key(|review| (review.is_valid, std::cmp::Reverse(review.faults.len()), review.decided_at()))
    };
    let latest = standing.iter().copied().max_by_key(|review| review.decided_at());
    let Some(shown) = latest.or(last_rejection).or_else(nearest) else { return };
    let name = &shown.place.label;
    answer.dialogue = Some(name.clone());
    answer.summary = shown.ledger.as_ref().filter(|_| shown.is_valid).map(summary::summarize);
    answer.not_shown = answer.summary.iter().flat_map(|summary| summary.not_shown.clone()).collect();
    answer.warnings.extend(
        reviews.iter().filter(|review| review.place.label != *name).filter_map(|other| other.left_behind(shown)),
    );
    answer.signers = people(standing.iter().flat_map(|review| &review.signers));

    if let Some(value) = shown.rejection() {
        let outranked = approvals
            .map(|approval| format!(", which outranks the earlier approval in {}", approval.place.label))
            .next();
        answer.errors.push(
            Code::NotApproved.refuse(format!(
                "{name} has a signed rejection of this change: {value}{}",
                outranked.unwrap_or_default()
            )),
        );
    } else if standing.is_empty() {
        answer.errors.extend(
            shown
                .faults
                .iter()
                .cloned()
                .map(|fault| fault.within(format_args!("the review {name} is of this change, but"))),
        );
    } else if answer.signers.len() < policy.signers() {
        let message = format!(
            "the policy needs the signatures of {} different people, and has {}",
            policy.signers(),
            answer.signers.len()
        );
        answer.errors.push(
            Code::Unsigned
                .refuse(message)
                .hint(format!("Another adds theirs with: {} APPROVE --sign KEYFILE", shown.place.command("decide"))),
        );
    }
    if answer.errors.is_empty() {
        heed_later_review(answer, reviews, shown, policy);
    }
}

/// What a later review of the same change has found is held to the policy too, although nobody has decided it.
fn heed_later_review(answer: &mut Verification, reviews: &[Review], shown: &Review, policy: &Policy<'_>) {
    let later = reviews.iter().filter(|review| review.continues(shown));
    let last = later.max_by_key(|review| (review.began_at(), review.place.label.len(), &review.place.label));
    let Some((place, ledger)) = last.and_then(|last| Some((&last.place, last.ledger.as_ref()?))) else { return };
    let name = &place.label;
    let summary = summary::summarize(ledger);
    if let Some(refusal) = policy.too_grave(&summary) {
        let refusal = refusal.within(format_args!("the later review {name} is of this change too"));
        answer.errors.push(refusal.hint(format!("To see its findings: {}", place.command("findings"))));
    } else if summary.outcome == Some(Outcome::Changes) {
        answer.warnings.push(format!("{name} is a later review of this change, and asks for changes"));
    }
}

/// One signature for each person. Two keys are one person's if they share a principal.
fn people<'a>(signatures: impl Iterator<Item = &'a DecisionSignature>) -> Vec<DecisionSignature> {
    let mut seen = BTreeSet::new();
    let mut is_new = |signature: &DecisionSignature| {
        let principals = signature.principals.iter().flat_map(|list| list.split(',')).map(str::to_lowercase);
        let names = BTreeSet::from_iter(principals.chain([signature.fingerprint.clone()]));
        let is_new = seen.is_disjoint(&names);
        seen.extend(names);
        is_new
    };
    signatures.filter(|signature| is_new(signature)).cloned().collect()
}

fn explain_nearest(answer: &mut Verification, cards: &[Card], work: &Work<'_>, range: &Range) -> Result<()> {
    let commits = BTreeSet::from_iter(&range.span.commits);
    let rated = cards.iter().filter_map(|card| {
        let change = card.outline.change()?;
        let shared = change.commits.iter().filter(|commit| commits.contains(&commit.id)).count();
        let (alike, touched) = work.resemblance(change);
        let is_same_branch = change.branch.is_some() && change.branch == range.branch;
        let rating = (shared, alike, is_same_branch, touched, card.name.len(), &card.name);
        (shared + touched > 0 || is_same_branch).then_some((rating, card, change))
    });
    let review = format!("To have it reviewed: onrecord review --diff {}", text::shell_word(&range.base_name));
    let refusal = match rated.max_by_key(|(rating, ..)| *rating) {
        Some((_, card, change)) => {
            (answer.dialogue, answer.differing) = (Some(card.name.clone()), work.differences(change)?);
            let files = text::some_of(&answer.differing, 20);
            Code::SubjectChanged
                .refuse(format!("no review is of exactly this change; the nearest, {}, differs in {files}", card.name))
        }
        None => Code::DialogueNotFound.refuse("there is no review of this change here"),
    };
    answer.errors.push(refusal.hint(format!("If it was reviewed in another clone: onrecord sync\n{review}")));
    Ok(())
}
