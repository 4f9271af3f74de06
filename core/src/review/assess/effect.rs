//! The whole rule book: what each obstacle does at each gate.

use super::policy::Policy;
use crate::api::ObstacleEffect::{Blocks, Doubts, Notes};
use crate::api::{ObstacleEffect, ObstacleKind, Severity};

/// Who asks.
#[derive(Clone, Copy)]
pub enum Gate<'a> {
    /// Is this review an approval? It is what `review`, `show`, the inbox and the exports say.
    Reviewers,
    /// Should the plan go back to its author before a person sees it?
    PlanHook,
    /// May this change merge?
    Merge(&'a Policy),
}

/// There is no `_` arm, so a new obstacle does not compile until it is ruled on.
pub fn effect(kind: ObstacleKind, severity: Option<Severity>, gate: Gate<'_>) -> ObstacleEffect {
    let if_grave = if severity == Some(Severity::Minor) { Notes } else { Blocks };
    let by_policy = match (gate, severity) {
        (Gate::Merge(policy), Some(severity)) if policy.tolerates(severity) => Notes,
        _ => Blocks,
    };
    let [reviewers, plan_hook, merge] = match kind {
        ObstacleKind::Open => [if_grave, if_grave, by_policy],
        ObstacleKind::Unwitnessed => [Notes, Notes, by_policy],
        ObstacleKind::ClosedElsewhere => [Notes, Notes, Notes],
        // A person may approve against a verdict, though not against a finding.
        ObstacleKind::AsksForChanges => [Blocks, Doubts, Notes],
        ObstacleKind::Rejected => [Blocks, Doubts, Blocks],
        ObstacleKind::Unseen => [Doubts, Doubts, Blocks],
        ObstacleKind::NothingShown => [Doubts, Doubts, Notes],
        ObstacleKind::Invalid => [Doubts, Doubts, Blocks],
        ObstacleKind::Unreadable => [Doubts, Doubts, Doubts],
        ObstacleKind::CutOff => [Doubts, Doubts, Doubts],
        ObstacleKind::NoVerdict => [Doubts, Doubts, Notes],
        ObstacleKind::Unfinished => [Doubts, Doubts, Notes],
        // Which seats must have answered is the policy's to say.
        ObstacleKind::Absent => [Doubts, Doubts, Notes],
        ObstacleKind::Abstained => [Doubts, Doubts, Notes],
        // The findings that the first reply had stay open, and block as any other does.
        ObstacleKind::ChangedInRepair => [Doubts, Doubts, Notes],
        ObstacleKind::NoRealAnswer => [Notes, Notes, Blocks],
        ObstacleKind::Followed => [Notes, Notes, Notes],
        // `verify` compares the change itself, so what came after it does not matter there.
        ObstacleKind::Superseded => [Doubts, Doubts, Notes],
        ObstacleKind::MovedOn => [Doubts, Doubts, Blocks],
        ObstacleKind::NoReview => [Notes, Notes, Blocks],
        ObstacleKind::Incomparable => [Notes, Notes, Blocks],
        ObstacleKind::Undecided => [Notes, Notes, Blocks],
        ObstacleKind::Unsigned => [Notes, Notes, Blocks],
        ObstacleKind::UntrustedSigner => [Notes, Notes, Blocks],
        ObstacleKind::TooFewSigners => [Notes, Notes, Blocks],
        ObstacleKind::OwnChange => [Notes, Notes, Blocks],
        ObstacleKind::OtherQuestion => [Notes, Notes, Blocks],
        ObstacleKind::MissingSeat => [Notes, Notes, Blocks],
        ObstacleKind::SameModel => [Notes, Notes, Blocks],
        ObstacleKind::WeakEvidence => [Notes, Notes, Blocks],
        ObstacleKind::Unconfined => [Notes, Notes, Blocks],
    };
    match gate {
        Gate::Reviewers => reviewers,
        Gate::PlanHook => plan_hook,
        Gate::Merge(_) => merge,
    }
}
