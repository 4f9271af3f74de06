//! What to type after a review of a change, by where it stands.

use crate::api::{Assessment, ObstacleEffect, ObstacleKind, Phase, Status};
use crate::base::text;

/// `None` leaves the dialogue's own next command. A review that is its branch's newest needs no name.
pub fn of(status: &Status, assessment: &Assessment, is_newest: bool) -> Option<String> {
    let name = if is_newest { String::new() } else { format!(" {}", text::shell_word(&status.dialogue)) };
    let stopping = || assessment.obstacles.iter().filter(|obstacle| obstacle.effect != ObstacleEffect::Notes);
    let is_outdated = |kind| matches!(kind, ObstacleKind::MovedOn | ObstacleKind::Superseded);
    let command = match status.status {
        Phase::Open | Phase::Claimed | Phase::Blocked => return None,
        _ if status.divergence.is_some() => return None,
        _ if stopping().any(|obstacle| is_outdated(obstacle.kind)) => "review".into(),
        _ if stopping().any(|obstacle| obstacle.kind == ObstacleKind::Open && !obstacle.is_anothers) => {
            format!("fix{name}")
        }
        _ if stopping().any(|obstacle| obstacle.kind == ObstacleKind::Open) => "review".into(),
        Phase::ReadyForOwner => format!("approve{name}"),
        Phase::OwnerDecided => return None,
    };
    Some(format!("onrecord {command}"))
}
