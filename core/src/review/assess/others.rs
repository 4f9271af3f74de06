//! The obstacles that lie in any review of the work: its findings, later reviews, and records that cannot be read.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::{Case, Damaged, Relation, Review, command};
use super::findings::{Judged, State, Witness};
use super::seats;
use crate::api::{Obstacle, ObstacleKind, Report, Severity};
use crate::base::refusal::Code;
use crate::base::text;

/// Findings that make one obstacle together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group<'a> {
    kind: ObstacleKind,
    severity: Severity,
    is_anothers: bool,
    name: &'a str,
    although: Option<&'a str>,
}

/// With `keeps_own`, `shown` answers for its own findings even where a later review has taken them over.
pub fn of_findings(judged: &[Judged<'_>], shown: &Review, keeps_own: bool) -> Vec<Obstacle> {
    let mut groups = BTreeMap::<Group<'_>, (&Review, Vec<(&str, &Report)>)>::new();
    for one in judged.iter().filter(|one| one.is_heeded()) {
        let is_anothers = one.review.tip != shown.tip;
        let speaks_for_the_work = one.review.relation <= Relation::Earlier;
        let (kind, point, although) = match &one.state {
            State::Open { points, although, .. } if keeps_own && !is_anothers => {
                (ObstacleKind::Open, points.first(), although.as_deref())
            }
            State::Open { left, although, .. } => (ObstacleKind::Open, left.first(), although.as_deref()),
            State::Closed(Witness::Nobody) if speaks_for_the_work => {
                (ObstacleKind::Unwitnessed, one.grounds.points.first(), None)
            }
            State::Closed(Witness::Later) if speaks_for_the_work => {
                (ObstacleKind::ClosedElsewhere, one.grounds.points.first(), None)
            }
            State::Closed(_) | State::Dismissed(_) | State::Elsewhere => continue,
        };
        let Some(point) = point else { continue };
        let group = Group { kind, severity: point.severity, is_anothers, name: &one.review.name, although };
        groups.entry(group).or_insert((one.review, Vec::new())).1.push((&one.finding.id, point));
    }
    Vec::from_iter(groups.iter().map(|(group, (review, found))| obstacle(group, review, found, shown)))
}

fn obstacle(group: &Group<'_>, review: &Review, found: &[(&str, &Report)], shown: &Review) -> Obstacle {
    let Group { kind, severity, name, is_anothers, .. } = *group;
    let findings = Vec::from_iter(found.iter().map(|(id, _)| (*id).to_owned()));
    let listed = text::some_of(&Vec::from_iter(findings.iter().map(|id| format!("{id} ({})", severity.name()))), 10);
    let title = match found {
        [(_, only)] => format!(": {}", text::excerpt(&only.title, 120)),
        _ => String::new(),
    };
    let (message, hint) = if kind == ObstacleKind::Open {
        let holder = match (is_anothers, review.is_after(shown)) {
            (false, _) => name.into(),
            (true, true) => format!("the later review {name}"),
            (true, false) => format!("the review {name}"),
        };
        let although = group.although.map(|why| format!("; {why}")).unwrap_or_default();
        (format!("{holder} leaves open {listed}{title}{although}"), way_past(review, &findings, group))
    } else {
        let message = format!(
            "the seats of {name} closed {listed}, in a record that was made elsewhere and is not signed{title}"
        );
        (
            message,
            format!(
                "To see their words: {}\nA signed decision on it, or on the next review, vouches for them.",
                command("findings", name)
            ),
        )
    };
    Obstacle { findings, severity: Some(severity), ..kind.because(message).hint(hint).in_review(name) }
}

fn way_past(review: &Review, ids: &[String], group: &Group<'_>) -> String {
    let name = &review.name;
    if review.ledger.check_may_rule(true).is_err() {
        return "The next review takes it over, to be fixed or dismissed there: onrecord review".into();
    }
    let sign = if review.ledger.check_may_rule(false).is_err() || group.is_anothers || group.although.is_some() {
        " --sign KEYFILE"
    } else {
        ""
    };
    let ids = Vec::from_iter(ids.iter().take(10).map(String::as_str)).join(" ");
    format!("Fix it and review again, or overrule it: {} {ids} -m REASON{sign}", command("dismiss", name))
}

/// The reviews that came after `shown`.
pub fn of_later_reviews(case: &Case<'_>, judged: &[Judged<'_>], shown: &Review) -> Vec<Obstacle> {
    let later = Vec::from_iter(case.reviews.iter().filter(|review| review.has_spoken && review.is_after(shown)));
    let last = |is_wanted: fn(Relation) -> bool| {
        let all = later.iter().filter(|review| is_wanted(review.relation));
        all.copied().reduce(|last, next| if last.is_after(next) { last } else { next })
    };
    let mut obstacles = Vec::new();
    if let Some(review) = last(Relation::is_same) {
        let name = &review.name;
        obstacles.push(
            if seats::still_asking(review, judged).is_empty() {
                ObstacleKind::Followed.because(format!("{name} is a later review of this change"))
            } else {
                ObstacleKind::AsksForChanges
                    .because(format!("{name} is a later review of this change, and asks for changes"))
            }
            .in_review(name),
        );
    }
    if let Some(Review { name, .. }) = last(|relation| relation == Relation::Later) {
        let obstacle = ObstacleKind::Superseded.because(format!("{name} is a review of a later version of this work"));
        obstacles.push(obstacle.hint(format!("For that one: {}", command("show", name))).in_review(name));
    }
    obstacles
}

/// The commits that an allowed key has set aside.
pub fn set_aside<'a>(case: &'a Case<'_>) -> BTreeSet<&'a String> {
    let decisions = case.reviews.iter().flat_map(|review| case.signed_decisions(&review.ledger));
    decisions.flat_map(|decided| &decided.set_aside).collect()
}

/// `shown` is the review on which a signer would set one aside.
pub fn of_damaged(case: &Case<'_>, shown: Option<&Review>) -> Vec<Obstacle> {
    let set_aside = set_aside(case);
    let mut obstacles = Vec::new();
    for Damaged { name, tip, problem, ledger, .. } in &case.damaged {
        let obstacle = if problem.is(Code::ShallowHistory) {
            let message =
                format!("{name} is a review of this change, and this shallow clone has only its last commits");
            ObstacleKind::CutOff.because(message).hint("Fetch the history with: git fetch --unshallow")
        } else if let Some(shown) = shown {
            if set_aside.contains(tip) {
                continue;
            }
            let findings = ledger.iter().flat_map(|ledger| ledger.findings().findings);
            let grave = Vec::from_iter(
                findings.filter(|finding| finding.is_open_and_grave()).map(|finding| format!("{:?}", finding.title)),
            );
            let open = if grave.is_empty() {
                String::new()
            } else {
                format!("; as far as it can, it leaves open {}", text::some_of(&grave, 3))
            };
            let message = format!("{name} is a review of this change too, and cannot be read: {problem}{open}");
            let decide = command("decide", &shown.name);
            let flag = format!("--set-aside {}", text::shell_word(name));
            let hint = format!(
                "For the full report: {}\nIf it was pushed only to block: {decide} APPROVE --sign KEYFILE {flag}",
                command("validate", name)
            );
            ObstacleKind::Unreadable.because(message).hint(hint)
        } else {
            let message = format!("the review {name} is of this change, but: its record is invalid: {problem}");
            ObstacleKind::Invalid.because(message).hint(format!("For the full report: {}", command("validate", name)))
        };
        obstacles.push(obstacle.in_review(name));
    }
    obstacles
}
