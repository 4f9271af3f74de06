//! What a reply that could not be read said, beyond the turn that took its place.

use super::reply::glimpse::Glimpse;
use crate::api::{Report, Severity, Turn, UnreadReply, Verdict};

/// A reply that could not be read.
#[derive(Clone)]
pub struct Unread {
    pub reply: UnreadReply,
    pub glimpse: Glimpse,
    /// Whether it could be read after all, and was sent back for what it said or left out.
    pub is_readable: bool,
    /// How many turns and absences the record had before it.
    pub entries_before: usize,
}

impl Unread {
    /// Its findings that no readable turn of its author has.
    pub fn lost(&self, turns: &[&Turn]) -> Vec<Report> {
        let UnreadReply { round_id, actor_id, .. } = &self.reply;
        let mut readable =
            Vec::from_iter(turns.iter().filter(|turn| turn.actor_id == *actor_id).flat_map(|turn| &turn.findings));
        let mut lost = Vec::new();
        for finding in &self.glimpse.findings {
            // Each readable finding stands for one at most.
            match readable.iter().position(|other| is_kept(finding, other)) {
                Some(found) => drop(readable.remove(found)),
                None => lost.push(Report { unread: true, id: None, ..finding.clone().by(round_id, actor_id) }),
            }
        }
        lost
    }

    /// Whether it said more than the turn which took its place.
    pub fn was_softened(&self, turns: &[&Turn]) -> bool {
        let Some(turn) = turns.iter().find(|turn| turn.round_id == self.reply.round_id) else { return false };
        let has_critical = turn.findings.iter().any(|finding| finding.severity == Severity::Critical);
        let is_milder = turn.verdict != Some(Verdict::Changes)
            && (self.glimpse.wants_changes || self.glimpse.says_critical && !has_critical);
        is_milder || !self.lost(turns).is_empty()
    }
}

/// A title from a broken block may be cut short, or run on.
fn is_kept(unread: &Report, readable: &Report) -> bool {
    let [one, other] = [unread, readable].map(|finding| finding.title.to_lowercase());
    let is_alike = one.contains(&other) || other.contains(&one) || strsim::sorensen_dice(&one, &other) >= 0.6;
    readable.severity <= unread.severity && is_alike
}
