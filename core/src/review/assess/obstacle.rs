//! Makes obstacles, and weighs them.

use super::effect::{Gate, effect};
use crate::api::{Assessment, Obstacle, ObstacleEffect, ObstacleKind, Standing};
use crate::base::refusal::{Code, Refusal};

/// The evidence that each condition holds. Without it nothing is clear, however few obstacles there are.
pub struct Earned(pub(super) ());

impl ObstacleKind {
    /// It blocks, until it is weighed for a gate.
    pub(crate) fn because(self, message: impl Into<String>) -> Obstacle {
        Obstacle {
            kind: self,
            effect: ObstacleEffect::Blocks,
            message: message.into(),
            hint: None,
            review: None,
            is_anothers: false,
            findings: Vec::new(),
            severity: None,
            files: Vec::new(),
        }
    }
}

impl Obstacle {
    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub(crate) fn in_review(self, name: &str) -> Self {
        Self { review: Some(name.into()), ..self }
    }

    pub(super) fn stops(&self, gate: Gate<'_>) -> bool {
        effect(self.kind, self.severity, gate) != ObstacleEffect::Notes
    }

    pub(crate) fn as_refusal(&self) -> Refusal {
        let code = match self.kind {
            ObstacleKind::Invalid | ObstacleKind::Unreadable => Code::InvalidHistory,
            ObstacleKind::CutOff => Code::ShallowHistory,
            ObstacleKind::NoReview if self.review.is_none() => Code::DialogueNotFound,
            ObstacleKind::NoReview | ObstacleKind::MovedOn => Code::SubjectChanged,
            ObstacleKind::Incomparable => Code::InvalidSubject,
            ObstacleKind::Undecided | ObstacleKind::Unsigned | ObstacleKind::TooFewSigners => Code::Unsigned,
            ObstacleKind::UntrustedSigner | ObstacleKind::OwnChange => Code::UntrustedSigner,
            ObstacleKind::SameModel => Code::SameModel,
            ObstacleKind::WeakEvidence => Code::WeakEvidence,
            _ => Code::NotApproved,
        };
        Refusal { hint: self.hint.clone(), ..code.refuse(&self.message) }
    }
}

/// `shown` names the review that is assessed. The caller gives the assessment its words.
pub(super) fn weigh(
    mut obstacles: Vec<Obstacle>,
    earned: Option<Earned>,
    gate: Gate<'_>,
    shown: Option<&str>,
) -> Assessment {
    for obstacle in &mut obstacles {
        obstacle.is_anothers |= obstacle.review.as_deref().zip(shown).is_some_and(|(own, shown)| own != shown);
        obstacle.effect = effect(obstacle.kind, obstacle.severity, gate);
    }
    obstacles.sort_by_key(|obstacle| obstacle.effect);
    // Two branches of one record have the same faults.
    let mut seen = std::collections::BTreeSet::new();
    obstacles.retain(|obstacle| seen.insert(obstacle.message.clone()));
    Assessment { standing: standing(&obstacles, earned), words: String::new(), obstacles }
}

fn standing(obstacles: &[Obstacle], earned: Option<Earned>) -> Standing {
    match (obstacles.iter().map(|obstacle| obstacle.effect).min(), earned) {
        (Some(ObstacleEffect::Blocks), _) => Standing::Blocked,
        (Some(ObstacleEffect::Doubts), _) | (_, None) => Standing::InDoubt,
        (Some(ObstacleEffect::Notes) | None, Some(Earned(()))) => Standing::Clear,
    }
}
