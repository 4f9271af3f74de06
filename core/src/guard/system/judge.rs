//! Judges messages against a system's histories, and logs each in the same transaction.

use std::borrow::Cow;

use super::System;
use super::credentials;
use super::histories::Histories;
use crate::api::guard::{BlockReason, GuardEntryKind, Judgement, Move, MoveAction, Passage};
use crate::base::refusal::Result;
use crate::base::store::Transaction;
use crate::base::{json, limits, text};
use crate::guard::history::History;
use crate::guard::log::{self, Line, Said};
use crate::guard::protocol::Protocol;
use crate::guard::protocol::{Admission, Breach, Fact};
use crate::guard::{correction, values};

const LARGEST_PAYLOAD: usize = 64 << 10;
/// How many open enactments a correction draws on, where the message's own gives its role no move.
const MOST_SUGGESTED: u64 = 20;

const DEAD_END: &str = "This enactment is at a dead end: it is not complete, and no role can send anything more in it. \
    That is a fault of the protocol, so tell whoever runs it.";

/// Messages that go whole or not at all, or why there are none.
pub type Batch<'m> = Result<&'m [Move], (&'m Move, Breach)>;

/// Checks of payloads that were made before the store was locked, since a pattern can take long.
#[derive(Clone, Default)]
pub struct PayloadChecks(std::collections::BTreeMap<String, Result<(), Breach>>);

impl PayloadChecks {
    fn key(said: &Move) -> String {
        crate::base::store::to_json(&(&said.message, &said.payload))
    }

    pub fn of<'m>(protocol: &dyn Protocol, moves: impl Iterator<Item = &'m Move>) -> Self {
        let storable = moves.filter(|said| !is_oversized(said));
        Self(storable.map(|said| (Self::key(said), protocol.check_payload(said))).collect())
    }

    fn outcome(&self, protocol: &dyn Protocol, said: &Move) -> Result<(), Breach> {
        let known = if self.0.is_empty() { None } else { self.0.get(&Self::key(said)) };
        known.cloned().unwrap_or_else(|| protocol.check_payload(said))
    }
}

pub struct Judge<'a> {
    system: &'a System,
    store: &'a Transaction<'a>,
    histories: Histories<'a>,
    lines: Vec<Line>,
    judgements: Vec<Judgement>,
    /// The id of the mail that carries the message. After a repeat, that of the mail that first did.
    pub mail: Option<String>,
    pub checks: PayloadChecks,
    /// Random, for the entries of long histories, which a later call can then take up.
    pub mark: Option<String>,
}

impl<'a> Judge<'a> {
    pub fn new(system: &'a System, store: &'a Transaction<'a>) -> Self {
        Self {
            system,
            store,
            histories: Histories::new(system, store),
            lines: Vec::new(),
            judgements: Vec::new(),
            mail: None,
            checks: PayloadChecks::default(),
            mark: None,
        }
    }

    pub fn judge(&mut self, batches: &[Batch<'_>], now_ms: u64) -> Result<Vec<Judgement>> {
        let moves = batches.iter().flat_map(|batch| batch.as_ref().copied().unwrap_or_default());
        let moves = Vec::from_iter(moves.map(|written| (written, credentials::masked(written))));
        let mut ids = Vec::from_iter(moves.iter().map(|(_, said)| self.system.protocol.enactment(said)));
        self.histories.load(ids.iter().flatten())?;
        // A log from before credentials were masked may hold one, even as an enactment's key.
        let mut has_masks = false;
        for ((written, _), id) in moves.iter().zip(&mut ids).filter(|((_, said), _)| matches!(said, Cow::Owned(_))) {
            let as_written = self.system.protocol.enactment(written);
            self.histories.load(&as_written)?;
            if as_written.as_ref().is_some_and(|id| self.histories.has(id)) {
                *id = as_written;
            }
            has_masks = true;
        }
        if has_masks {
            self.histories.mask_credentials();
        }
        let mut ids = ids.into_iter();
        for batch in batches {
            match batch {
                Ok(moves) => self.batch(moves, ids.by_ref().take(moves.len()).collect())?,
                Err((said, breach)) => self.block(said, None, breach.clone())?,
            }
        }
        self.histories.save(log::append(self.store, &self.system.name, now_ms, std::mem::take(&mut self.lines))?);
        self.histories.remember();
        Ok(std::mem::take(&mut self.judgements))
    }

    fn batch(&mut self, moves: &[Move], ids: Vec<Option<String>>) -> Result<()> {
        let start = self.judgements.len();
        let mut each = moves.iter().zip(&ids).enumerate();
        let Some((place, breach)) =
            each.find_map(|(place, (said, id))| Some((place, self.pass(said, id.as_deref()).err()?)))
        else {
            return Ok(());
        };
        self.lines.truncate(start);
        for undone in self.judgements.split_off(start).iter().filter(|judged| judged.outcome == Passage::Accepted) {
            self.histories.facts(undone.enactment.as_deref().unwrap_or_default()).map(|history| history.edit().pop());
        }
        self.histories.share();
        let mut breach = Some(breach);
        for (index, (said, id)) in moves.iter().zip(ids).enumerate() {
            let withheld = || {
                BlockReason::Batch
                    .because(format!("Message {} of its batch is blocked, so none of them went.", place + 1))
            };
            self.block(said, id, breach.take_if(|_| index == place).unwrap_or_else(withheld))?;
        }
        Ok(())
    }

    fn pass(&mut self, written: &Move, id: Option<&str>) -> Result<(), Breach> {
        check_storable(written)?;
        let said = &*credentials::masked(written);
        let protocol = &self.system.protocol;
        let mut nothing = History::default();
        let history = id.and_then(|id| self.histories.facts(id)).unwrap_or(&mut nothing);
        let (outcome, kind, place) = match protocol.admit(history, said)? {
            Admission::Repeat(place) => (Passage::Repeat, GuardEntryKind::Repeat, place),
            Admission::New(index) => {
                self.checks.outcome(&**protocol, written)?;
                let Move { role, action, payload, id, .. } = said.clone();
                history.push(Fact { index, role, action, payload, id, mail: self.mail.clone() });
                (Passage::Accepted, GuardEntryKind::Accepted, history.len() - 1)
            }
        };
        let (name, mut to) = history.get(place).map(|fact| protocol.describe(fact)).unwrap_or_default();
        if outcome == Passage::Repeat {
            to.clear();
            self.mail = self.mail.take().and_then(|_| history.get(place)?.mail.clone());
        }
        let mark = self.mark.as_deref().filter(|_| !history.is_short());
        self.lines.push(log::line(
            kind,
            id,
            &Said { message: name, to: &to, mail: self.mail.as_deref(), mark, ..logged(said) },
        ));
        let enabled = protocol.enabled(history, id.unwrap_or_default(), Some(&said.payload));
        let is_said_again =
            outcome == Passage::Repeat && matches!(said.action, MoveAction::Exchange | MoveAction::Send);
        self.judgements.push(Judgement {
            correction: is_said_again.then(|| correction::for_repeat(said, &enabled)),
            outcome,
            role: said.role.clone(),
            message: name.into(),
            enactment: id.map(Into::into),
            to,
            complete: protocol.is_complete(history, Some(&said.payload)),
            enabled,
            reason: None,
            parameter: None,
        });
        if said.action == MoveAction::Supply {
            self.histories.share();
        }
        Ok(())
    }

    fn block(&mut self, said: &Move, id: Option<String>, breach: Breach) -> Result<()> {
        let protocol = &self.system.protocol;
        let said = if is_oversized(said) { Cow::Borrowed(said) } else { credentials::masked(said) };
        let (said, cause) = (&*said, credentials::masked_cause(&breach, matches!(said, Cow::Owned(_))));
        let named = id.clone().filter(|id| self.histories.has(id));
        let mut enabled =
            named.as_ref().map(|id| protocol.enabled(self.histories.get(id), id, None)).unwrap_or_default();
        // A state machine takes a message with no name for one of the first enactment. In BSPL a key is a name too.
        let names_one = said.enactment.is_some() || (protocol.state(&[]).is_none() && id.is_some());
        if !names_one && breach.reason != BlockReason::Batch && !enabled.iter().any(|form| form.role == said.role) {
            let mut others = self.histories.active(MOST_SUGGESTED)?;
            others.retain(|other| Some(other) != named.as_ref());
            self.histories.load(&others)?;
            let forms = others.iter().flat_map(|id| protocol.enabled(self.histories.get(id), id, None));
            enabled.extend(forms.filter(|form| named.is_none() || form.role == said.role));
        }
        enabled.extend(self.histories.opening());
        let needs_name = named.is_some() && protocol.state(&[]).is_some();
        let is_stuck = named.as_ref().is_some_and(|id| self.histories.is_dead_end(id, &|role| role == said.role));
        let breach = if is_stuck { Breach { cause: format!("{} {DEAD_END}", breach.cause), ..breach } } else { breach };
        let [role, message] = [&said.role, &said.message].map(|name| text::excerpt(name, 200));
        let nothing = values::Payload::new();
        let short_id = said.id.as_deref().map(|id| text::excerpt(id, 200));
        let entry = Said {
            role: &role,
            message: &message,
            payload: if is_oversized(said) { &nothing } else { &said.payload },
            id: short_id.as_deref(),
            reason: Some(breach.reason),
            text: Some(&cause),
            ..logged(said)
        };
        self.lines.push(log::line(GuardEntryKind::Blocked, id.as_deref(), &entry));
        self.judgements.push(Judgement {
            outcome: Passage::Blocked,
            correction: Some(correction::write(
                said,
                &breach,
                &enabled,
                protocol.roles().contains(&said.role),
                needs_name,
            )),
            complete: named.is_some_and(|id| protocol.is_complete(self.histories.get(&id), None)),
            reason: Some(breach.reason),
            parameter: breach.parameter,
            to: Vec::new(),
            enactment: id,
            role,
            message,
            enabled,
        });
        Ok(())
    }
}

impl System {
    /// Whether this could be its first message. It needs no store.
    pub fn check_first(&self, said: &Move) -> Result<(), Breach> {
        check_storable(said)
            .and_then(|()| self.protocol.admit(&History::default(), said))
            .and_then(|_| self.protocol.check_payload(said))
    }
}

fn check_storable(said: &Move) -> Result<(), Breach> {
    if is_oversized(said) {
        return Err(
            BlockReason::Malformed.because(format!("A payload has at most 64 KiB, and {} levels.", limits::JSON_DEPTH))
        );
    }
    let Some((name, _)) = said.payload.iter().find(|(_, value)| json::is_inexact(value)) else { return Ok(()) };
    let name = text::excerpt(name, 80);
    Err(BlockReason::InvalidValue
        .on(&name, format!("{name} holds a number too large to be kept exactly. Send it as text.")))
}

fn is_oversized(said: &Move) -> bool {
    let weight = values::payload_weight(&said.payload, limits::JSON_DEPTH);
    weight.is_none_or(|weight| weight + said.id.as_ref().map_or(0, String::len) > LARGEST_PAYLOAD)
}

fn logged(Move { role, message, payload, action, id, .. }: &Move) -> Said<'_> {
    let action = Some(*action).filter(|action| *action != MoveAction::Exchange);
    Said {
        role,
        message,
        payload,
        action,
        id: id.as_deref(),
        to: &[],
        mail: None,
        reason: None,
        text: None,
        mark: None,
    }
}
