//! A dismissal covers the wording that it names. Whatever else was listed under that finding becomes one of its own.

use super::point;
use super::tracked::{Holder, Stance, Tracked};
use crate::api::Report;

impl Tracked {
    /// Takes out each point but the leading one, and gives a finding for each that is still held. They have no ids yet.
    pub fn split_off(&mut self) -> Vec<Self> {
        let lead = self.lead();
        let others = Vec::from_iter(self.points().into_iter().filter(|report| !point::is_same_point(report, &lead)));
        // From here on it stands as it was ruled on, whichever reports are left.
        self.ruled_on = Some(lead);
        others.iter().map(|report| self.take_out(report)).collect()
    }

    fn take_out(&mut self, of: &Report) -> Self {
        let is_of = |report: &Report| point::is_same_point(report, of);
        let mut own = Self { edition: self.edition, split_from: Some(self.id.clone()), ..Self::default() };
        if let Some(inherited) = &mut self.inherited {
            let earlier = &mut inherited.finding;
            own.reports.extend(earlier.reports.extract_if(.., |report| is_of(report)).map(|report| (None, report)));
        }
        own.reports.extend(self.reports.extract_if(.., |(_, report)| is_of(report)));
        own.imports.extend(self.imports.extract_if(.., |report| is_of(report)));
        own.proofs.extend(self.proofs.extract_if(.., |proof| proof.claim.as_ref() == Some(&of.title)));
        for (_, report) in own.reports.iter().filter(|(_, report)| !report.is_imported()) {
            if !self.has_withdrawn(&report.actor_id) {
                own.stances.insert(Holder::of(report), Stance::Holds(report.clone().into(), 0));
            }
        }
        let holds_it = |stance: &Stance| matches!(stance, Stance::Holds(report, _) if is_of(report));
        own.stances.extend(self.stances.extract_if(.., |_, stance| holds_it(stance)));
        own
    }

    pub fn with_id(mut self, id: String) -> Self {
        let held = self.stances.values_mut().filter_map(|stance| match stance {
            Stance::Holds(report, _) => Some(&mut **report),
            _ => None,
        });
        for report in self.reports.iter_mut().map(|(_, report)| report).chain(held) {
            report.id = Some(id.clone());
        }
        Self { id, ..self }
    }
}
