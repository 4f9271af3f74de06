//! The one place that says whether a review is an approval, and whether a change may merge.
//!
//! It has no effects and is never stored, so an old record is assessed by today's rules. docs/what-blocks.md gives them.

mod asked;
mod decisions;
mod dismissals;
mod effect;
mod facts;
pub mod findings;
mod forecast;
mod guesses;
pub mod merge;
mod obstacle;
mod others;
mod overlay;
mod policy;
mod reviewers;
mod seats;
#[cfg(feature = "schema")]
pub mod table;
mod unreviewed;

pub use self::effect::Gate;
pub use self::facts::{Case, Damaged, Relation, Review};
pub use self::others::set_aside;
pub use self::policy::{Policy, Rules};
use crate::api::{Assessment, Obstacle, ObstacleKind, Summary};
use crate::base::refusal::Refusal;

pub struct Assessed {
    pub assessment: Assessment,
    /// With each finding as it counts today.
    pub summary: Summary,
}

/// `known` are the obstacles that only an effect can find.
pub fn assess(case: &Case<'_>, shown: &Review, gate: Gate<'_>, known: Vec<Obstacle>) -> Assessed {
    let judged = findings::judge(case);
    Assessed {
        assessment: reviewers::weigh(case, &judged, shown, gate, known),
        summary: overlay::summary(case, &judged, shown),
    }
}

/// What would stop a merge although the case's `supposed` decision were made.
pub fn forecast(case: &Case<'_>, shown: &Review, policy: &Policy, is_signed: bool) -> Vec<Obstacle> {
    forecast::obstacles(case, &findings::judge(case), shown, policy, is_signed)
}

/// Adds to an assessment that its record fails a check which its reader asked for.
pub fn of_invalid(problem: &Refusal, Assessment { mut obstacles, .. }: Assessment) -> Assessment {
    obstacles.insert(0, ObstacleKind::Invalid.because(&problem.message));
    Assessment { words: "not valid".into(), ..obstacle::weigh(obstacles, None, Gate::Reviewers, None) }
}
