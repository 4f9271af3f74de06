//! Who has decided, and whose signature counts.

use super::Contents;
use super::headline::{Headline, Tone};
use crate::api::{ObstacleEffect, Report, display};
use crate::base::text;
use crate::dialogue::rules::ledger::Ledger;
use crate::dialogue::rules::signature::Signers;
use crate::dialogue::rules::{decision, keys};

/// A decision, or another signature of one.
pub struct Signed {
    pub value: String,
    backing: Backing,
    /// A sentence on its signature.
    words: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Backing {
    Unsigned,
    /// No list of signers was at hand, or the list does not allow its key.
    Unvouched,
    Allowed,
}

impl Signed {
    pub fn approves(&self) -> bool {
        decision::approves(&self.value)
    }
}

pub fn of(ledger: &Ledger, signers: &Signers) -> Vec<Signed> {
    let mut all = Vec::new();
    for decided in &ledger.decided {
        let (backing, words) = match decided.key.as_ref().map(|key| (key, signers.vouch(key, &decided.at))) {
            None => (Backing::Unsigned, display::signer(None)),
            Some((_, Ok(signature))) => (Backing::Allowed, display::signer(Some(&signature))),
            Some((key, Err(_))) if signers.is_empty() => {
                let fingerprint = keys::fingerprint(key);
                (Backing::Unvouched, format!("Signed with the key {fingerprint}, which came from the record itself."))
            }
            Some((_, Err(refusal))) => (Backing::Unvouched, format!("This does not count: {}.", refusal.message)),
        };
        all.push(Signed { value: decided.value.clone(), backing, words });
    }
    all
}

impl Contents<'_> {
    /// The last decision that an allowed key has signed, or else the first.
    fn counting(&self) -> Option<&Signed> {
        self.signed.iter().rfind(|signed| signed.backing == Backing::Allowed).or(self.signed.first())
    }

    /// An approval is good news only if an allowed key has signed all of it, and nothing stands in its way.
    fn tone_of(&self, signed: &Signed) -> Tone {
        let is_trusted = signed.backing == Backing::Allowed && self.validation.uncovered.is_empty();
        let is_enough =
            self.verification.as_ref().is_none_or(|done| done.as_ref().is_ok_and(|verification| verification.ok));
        match signed.value.as_str() {
            _ if signed.approves() && is_trusted && is_enough => self.good(),
            _ if signed.approves() => Tone::Wary,
            value if value.eq_ignore_ascii_case("REJECT") => Tone::Bad,
            _ => Tone::Plain,
        }
    }

    pub(super) fn decision(&self) -> Headline {
        let Some((decided, counting)) = self.show.status.decision.as_ref().zip(self.counting()) else {
            let details = vec![format!("It is for {} to decide.", self.definition.owner)];
            return Headline { words: "None yet".into(), tone: Tone::Plain, details };
        };
        // Reports of one fault are one finding.
        let ids = decided.open_findings.iter().enumerate().map(|(place, Report { id, .. })| id.as_ref().ok_or(place));
        let open = text::count(std::collections::BTreeSet::from_iter(ids).len(), "finding");
        let when = decided.decided_at.replacen('T', " at ", 1).replace('Z', " UTC");
        let first = if decided.further.is_empty() { String::new() } else { format!("First {}. ", decided.value) };
        let mut details = vec![format!("{first}{}, {when}, with {open} open.", display::decider(decided))];
        details.extend(display::accepted(&decided.unseen));
        details.extend(decided.further.iter().map(display::further_decision));
        let doubt = match counting.backing {
            _ if !self.validation.ok => ", unverified",
            Backing::Unsigned => ", unsigned",
            Backing::Unvouched => ", by an unknown key",
            Backing::Allowed => "",
        };
        Headline { words: format!("{}{doubt}", counting.value), tone: self.tone_of(counting), details }
    }

    /// A sentence for each signature.
    pub(super) fn signatures(&self) -> Vec<(String, Tone)> {
        let is_overturned = |signed: &Signed| self.counting().is_some_and(|counting| counting.value != signed.value);
        let mut sentences = Vec::new();
        for signed in &self.signed {
            let value = if self.signed.len() > 1 { format!("{}: ", signed.value) } else { String::new() };
            let tone = if is_overturned(signed) { Tone::Plain } else { self.tone_of(signed) };
            sentences.push((format!("{value}{}", signed.words), tone));
        }
        sentences
    }

    /// What `verify` still asks for, such as another person's signature.
    pub(super) fn merge(&self) -> Option<Headline> {
        let verification = match self.verification.as_ref()? {
            Ok(verification) => verification,
            Err(refusal) => {
                let details = vec![refusal.message.clone()];
                return Some(Headline { words: "verify could not be run".into(), tone: Tone::Wary, details });
            }
        };
        let head = display::short(&verification.head);
        if verification.ok {
            return Some(Headline {
                words: format!("verify passes at {head}"),
                tone: self.good(),
                details: Vec::new(),
            });
        }
        let stopping = verification.assessment.obstacles.iter().filter(|one| one.effect != ObstacleEffect::Notes);
        let details = stopping.map(|obstacle| obstacle.message.clone()).collect();
        Some(Headline { words: format!("verify does not pass at {head}"), tone: Tone::Wary, details })
    }
}
