//! Where an older record has closed a finding on a guess. It replays so, and counts as open.

use super::facts::Review;
use crate::api::{Finding, Report, RulingAction, Severity};
use crate::findings::state::{DismissedBy, Edition, FindingState, FixedBy, WithdrawnBy};
use crate::findings::{Grounds, code};

/// Why a finding that its record calls fixed, withdrawn or dismissed is none of these.
pub fn why_still_open(review: &Review, finding: &Finding, grounds: &Grounds) -> Option<&'static str> {
    let is_grave = finding.severity != Severity::Minor;
    let has_line_changed = review.inherited(&finding.id).is_some_and(|inherited| inherited.line_changed);
    match &grounds.state {
        FindingState::Dismissed(DismissedBy::Approval) => Some("an approval left it open, and nobody has dismissed it"),
        FindingState::Fixed(FixedBy::EditedLine) if is_grave => {
            Some("its line has changed, but no seat said that it is fixed")
        }
        FindingState::Withdrawn(WithdrawnBy::Silence(_)) if is_grave => {
            Some("its holder left it out, and did not withdraw it")
        }
        FindingState::Fixed(FixedBy::Seat(words, _))
            if is_grave && is_second(review) && !could_be_fixed(review, finding, words) =>
        {
            Some("a seat calls it fixed, but no code had changed that could have fixed it")
        }
        FindingState::Dismissed(DismissedBy::Earlier) if is_second(review) && grounds.is_raised && has_line_changed => {
            Some("it was dismissed, and is raised again on code that has changed since")
        }
        _ => None,
    }
}

fn is_second(review: &Review) -> bool {
    review.ledger.definition.edition() == Some(Edition::Second)
}

/// Seats were not asked where a fix is, so an edit of any code will do. Prose must be the finding's own, or be named.
fn could_be_fixed(review: &Review, finding: &Finding, words: &str) -> bool {
    let edited = review.ledger.definition.follows().map(|follows| code::edited_in(&follows.diff)).unwrap_or_default();
    edited.iter().any(|path| {
        !code::is_prose(path) || finding.file.as_ref().is_none_or(|own| own == path) || words.contains(path)
    })
}

/// The other grave things that were said under the id of a dismissed finding. Dismissing it once more covers them too.
pub fn hidden_points(review: &Review, finding: &Finding, grounds: &Grounds) -> Vec<Report> {
    let dismissals = grounds.rulings.iter().filter(|ruling| ruling.action == RulingAction::Dismiss).count();
    let is_repeated = dismissals + usize::from(grounds.is_dismissed_earlier) > 1
        && grounds.rulings.iter().all(|ruling| ruling.action == RulingAction::Dismiss);
    if !is_second(review) || is_repeated {
        return Vec::new();
    }
    let is_other = |point: &&Report| point.title != finding.title || point.severity < finding.severity;
    grounds.points.iter().filter(is_other).filter(|point| point.severity != Severity::Minor).cloned().collect()
}

/// Whether only tools report it, on something that the change does not touch.
pub fn is_elsewhere(review: &Review, finding: &Finding) -> bool {
    if !is_second(review) {
        return finding.elsewhere;
    }
    // Such a record does not say, so only a whole file that the change leaves alone is known to be elsewhere.
    let is_untouched = review
        .change()
        .zip(finding.file.as_ref())
        .is_some_and(|(change, path)| change.files.iter().all(|file| file.path != *path));
    finding.seats.is_empty() && !finding.imported_from.is_empty() && is_untouched
}
