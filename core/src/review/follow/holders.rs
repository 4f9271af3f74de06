//! Only who holds a finding can withdraw it, and another model in the same seat is someone else.

use crate::api::{Finding, FindingStatus};
use crate::dialogue::rules::definition::Actor;

/// The id and the model of each seat of the review that is being made.
pub struct Seats(pub Vec<(String, String)>);

/// How a holder is named while it has no seat.
fn unseated(id: &str, model: &str) -> String {
    format!("{id} ({model})")
}

impl Seats {
    /// `earlier` are the seats of the review that the finding comes from.
    pub fn rename_holders(&self, finding: &mut Finding, earlier: &[Actor]) {
        if finding.status != FindingStatus::Open {
            return;
        }
        let authors = finding.reports.iter_mut().map(|report| &mut report.actor_id);
        for name in finding.seats.iter_mut().chain(&mut finding.agreed).chain(authors) {
            let then = earlier.iter().find(|actor| actor.actor_id == *name);
            if let Some(actor) = then {
                *name = unseated(name, actor.expected_model.as_ref().unwrap_or(&actor.transport));
            }
            if let Some((id, _)) = self.0.iter().find(|(id, model)| unseated(id, model) == *name) {
                name.clone_from(id);
            }
        }
    }
}
