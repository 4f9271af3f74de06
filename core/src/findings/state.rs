//! Where a finding stands in one review, and on what grounds.

use super::edits::Edits;
use crate::api::{FindingStatus, Severity};

/// The rules by which a record's findings are merged and closed. A record keeps the edition that it began with.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Edition {
    /// `review-rules-2`, in which silence, an edited line and like words could close a finding.
    Second,
    /// `review-rules-3`, in which no guess does.
    #[default]
    Third,
}

#[derive(Clone, PartialEq)]
pub enum FindingState {
    Open(OpenBecause),
    Fixed(FixedBy),
    Withdrawn(WithdrawnBy),
    Dismissed(DismissedBy),
}

#[derive(Clone, PartialEq)]
pub enum OpenBecause {
    /// A seat or a tool reports it, or a person opened it again.
    Held,
    Unaccounted,
    /// It was dismissed as the first, and is now called the second.
    Escalated(Severity, Severity),
    /// It was dismissed, and is raised again on code that has changed since.
    CodeChanged,
    /// This seat calls it fixed, and no code has changed where it points.
    NothingChanged(String),
    /// Only likeness had joined it to this finding, which was then dismissed.
    SplitFrom(String),
    /// With what would else have closed it.
    TestFails(Option<String>),
    TestNotSeenToPass,
}

#[derive(Clone, PartialEq)]
pub enum FixedBy {
    Test,
    /// With the seat's words, and the edits that it points at.
    Seat(String, Edits),
    /// The change no longer touches its file.
    Gone,
    /// The tool that reported it no longer does.
    Tool,
    /// A guess, of the second edition.
    EditedLine,
    /// An earlier review, with the words that it gave.
    Earlier(Option<String>),
}

#[derive(Clone, PartialEq)]
pub enum WithdrawnBy {
    /// With the words of one of its holders.
    Seat(String),
    /// A guess, of the second edition: its holder left it out. With the words that say so.
    Silence(String),
    Earlier(Option<String>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum DismissedBy {
    /// A ruling in this review.
    Ruling,
    /// A ruling in an earlier one.
    Earlier,
    /// In the second edition, an approval that left it open.
    Approval,
}

pub(super) const EDITED_LINE: &str = "its line has changed, and no reviewer raised it again or said that it is fixed";
pub(super) const LEFT_OUT: &str = "it left it out of";

impl FindingState {
    pub fn status(&self) -> FindingStatus {
        match self {
            Self::Open(_) => FindingStatus::Open,
            Self::Fixed(_) => FindingStatus::Fixed,
            Self::Withdrawn(_) => FindingStatus::Withdrawn,
            Self::Dismissed(_) => FindingStatus::Dismissed,
        }
    }

    /// For a person, where the status does not say it all.
    pub fn why(&self) -> Option<String> {
        match self {
            Self::Open(because) => because.words(),
            Self::Fixed(FixedBy::Test) => Some("its test passes now".into()),
            Self::Fixed(FixedBy::Gone) => Some("the change no longer touches its file".into()),
            Self::Fixed(FixedBy::Tool) => Some("the tool that reported it no longer does".into()),
            Self::Fixed(FixedBy::EditedLine) => Some(EDITED_LINE.into()),
            Self::Fixed(FixedBy::Seat(words, _))
            | Self::Withdrawn(WithdrawnBy::Seat(words) | WithdrawnBy::Silence(words)) => Some(words.clone()),
            Self::Fixed(FixedBy::Earlier(words)) | Self::Withdrawn(WithdrawnBy::Earlier(words)) => words.clone(),
            Self::Dismissed(_) => None,
        }
    }
}

impl OpenBecause {
    fn words(&self) -> Option<String> {
        Some(match self {
            Self::Held => return None,
            Self::Unaccounted => "no reviewer said what became of it".into(),
            Self::Escalated(then, now) => {
                format!("it was dismissed as {}, and is now called {}", then.name(), now.name())
            }
            Self::CodeChanged => "it was dismissed, and is raised again on code that has changed since".into(),
            Self::NothingChanged(seat) => format!("{seat} calls it fixed, but no code has changed where it points"),
            Self::SplitFrom(id) => format!("it was listed under {id}, whose dismissal does not cover these words"),
            Self::TestFails(None) => return None,
            Self::TestFails(Some(otherwise)) => format!("its test fails, so it stays open; {otherwise}"),
            Self::TestNotSeenToPass => "its test has not been seen to pass, so it stays open".into(),
        })
    }
}
