//! What one review's seats said and saw.

use std::collections::BTreeSet;

use super::facts::{Review, command};
use super::findings::{Judged, State};
use super::obstacle::Earned;
use super::policy;
use crate::api::{Obstacle, ObstacleKind, Phase, ShortfallKind, Summary, Verdict, display};
use crate::base::text;
use crate::findings::verdicts;

/// The seats whose own last word asks for changes, and not only over what is dismissed or late.
pub fn still_asking(review: &Review, judged: &[Judged<'_>]) -> Vec<String> {
    let is_harmless = |id: &String| {
        let own = judged.iter().find(|one| one.review.tip == review.tip && one.finding.id == *id);
        own.is_some_and(|one| one.finding.late || matches!(one.state, State::Dismissed(_)))
    };
    let mut seats = Vec::new();
    for (seat, verdict) in verdicts::by_actor(&Vec::from_iter(review.ledger.taken().map(|taken| &taken.view))) {
        let is_overruled =
            review.tally.asking.get(seat).is_some_and(|ids| !ids.is_empty() && ids.iter().all(is_harmless));
        if verdict == Verdict::Changes && !is_overruled {
            seats.push(seat.into());
        }
    }
    seats
}

/// Each seat that owes a verdict has taken its turns, and approves or is overruled.
pub fn earned(review: &Review, summary: &Summary, asking: &[String]) -> Option<Earned> {
    let slots = review.ledger.definition.schedule.iter().filter(|slot| slot.verdict);
    let owing = BTreeSet::from_iter(slots.map(|slot| &slot.actor_id));
    let has_judged = |seat: &&String| {
        let own = summary.reviewers.iter().find(|reviewer| reviewer.actor_id == **seat);
        own.is_some_and(|own| {
            own.absences == 0 && matches!(own.final_verdict, Some(Verdict::Approve | Verdict::Changes))
        })
    };
    let holds =
        review.ledger.phase() != Phase::Open && !owing.is_empty() && owing.iter().all(has_judged) && asking.is_empty();
    holds.then_some(Earned(()))
}

/// `None` for a shortfall that only informs, or whose obstacle is found from the facts themselves.
fn kind_of(shortfall: ShortfallKind) -> Option<ObstacleKind> {
    match shortfall {
        ShortfallKind::Unfinished => Some(ObstacleKind::Unfinished),
        ShortfallKind::Absent => Some(ObstacleKind::Absent),
        ShortfallKind::ChangedInRepair => Some(ObstacleKind::ChangedInRepair),
        ShortfallKind::NotShown
        | ShortfallKind::Unread
        | ShortfallKind::Overruled
        | ShortfallKind::Unaccounted
        | ShortfallKind::UnconfirmedFix
        | ShortfallKind::Subject
        | ShortfallKind::SameModel
        | ShortfallKind::Substitute
        | ShortfallKind::AcceptedModel
        | ShortfallKind::CallerSupplied
        | ShortfallKind::Delegated
        | ShortfallKind::Unconfined
        | ShortfallKind::WeakEvidence
        | ShortfallKind::Unpinned => None,
    }
}

pub fn obstacles(review: &Review, summary: &Summary, asking: &[String]) -> Vec<Obstacle> {
    let definition = &review.ledger.definition;
    let mut obstacles = Vec::new();
    if !asking.is_empty() {
        let verb = if asking.len() == 1 { "asks" } else { "ask" };
        obstacles.push(ObstacleKind::AsksForChanges.because(format!("{} {verb} for changes", asking.join(" and "))));
    }
    for shortfall in &summary.shortfalls {
        obstacles.extend(kind_of(shortfall.kind).map(|kind| kind.because(&shortfall.message)));
    }
    for seat in summary.reviewers.iter().filter(|seat| seat.final_verdict == Some(Verdict::Abstain)) {
        obstacles.push(ObstacleKind::Abstained.because(format!("{} could not judge it", seat.actor_id)));
    }
    if !definition.asks_for_verdicts() {
        obstacles.push(ObstacleKind::NoVerdict.because("no verdict was asked for"));
    }
    if policy::real_answers(&review.ledger).is_empty() {
        obstacles.push(ObstacleKind::NoRealAnswer.because("no seat answered it with a verdict"));
    }
    if review.change().is_some_and(|change| change.files.iter().all(|file| !file.shown)) {
        obstacles.push(ObstacleKind::NothingShown.because("no file of the change could be shown to a seat"));
    }
    obstacles
}

/// `accepted` are the paths that a signed decision names.
pub fn unseen(review: &Review, accepted: &BTreeSet<&String>) -> Option<Obstacle> {
    let unseen = Vec::from_iter(review.unseen.iter().filter(|file| !accepted.contains(&file.path)));
    if unseen.is_empty() {
        return None;
    }
    let named = text::some_of(&Vec::from_iter(unseen.iter().map(|file| display::not_shown(file))), 10);
    let files = Vec::from_iter(unseen.iter().map(|file| file.path.clone()));
    let flags = String::from_iter(files.iter().take(10).map(|path| format!(" --unseen {}", text::shell_word(path))));
    let hint = format!("To accept that by name: {} APPROVE --sign KEYFILE{flags}", command("decide", &review.name));
    let obstacle = ObstacleKind::Unseen.because(format!("no seat saw {named}, which could hold code")).hint(hint);
    Some(Obstacle { files, ..obstacle })
}
