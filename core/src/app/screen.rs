//! Judges mail to a channel that is bound to a protocol, inside the send's own transaction.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::api::guard::{BlockReason, Judgement, Move, MoveAction, Passage};
use crate::api::mail::Message;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::store::Transaction;
use crate::base::text;
use crate::guard::protocol::{Breach, listed};
use crate::guard::system::{Judge, PayloadChecks, System};
use crate::mail::{Screen, Screened, address};

/// Keeps the judgement of the last message that it screened.
#[derive(Default)]
pub struct Guard {
    pub judged: RefCell<Option<Judgement>>,
    /// A move whose payload is to be checked once the store is unlocked.
    put_off: RefCell<Option<(System, Move)>>,
    checks: RefCell<Option<PayloadChecks>>,
}

/// The move that a mail carries, as `data` or as its whole body.
fn carried(message: &Message) -> Result<Move, Breach> {
    let form = r#"Mail to this channel has the data {"message": NAME, "payload": {...}}."#;
    let body = || serde_json::from_str(&message.body).ok().filter(Value::is_object);
    let data = message.data.clone().filter(|data| data.get("message").is_some());
    let Some(Value::Object(mut members)) = data.or_else(body).or_else(|| message.data.clone()) else {
        return Err(BlockReason::Malformed.because(form));
    };
    members.retain(|key, _| key != "type" && key != "evidence");
    match Move::deserialize(Value::Object(members)) {
        Ok(said) if said.action == MoveAction::Exchange => Ok(said),
        Ok(_) => Err(BlockReason::Malformed.because("Mail is delivered as it is sent, so it takes no action.")),
        Err(error) => {
            Err(BlockReason::Malformed.because(format!("{form} This has {}.", text::excerpt(&error.to_string(), 200))))
        }
    }
}

/// The sender's address decides the role, whatever the data says.
fn attribute(message: &Message, addresses: &BTreeMap<String, String>, speaks_for: &[String]) -> (Move, Option<Breach>) {
    let held =
        Vec::from_iter(addresses.iter().filter(|(_, address)| speaks_for.contains(address)).map(|(role, _)| role));
    let (said, breach) = carried(message).map_or_else(|breach| (Move::default(), Some(breach)), |said| (said, None));
    match (held.as_slice(), held.contains(&&said.role)) {
        (_, true) => (said, breach),
        ([only], _) if said.role.is_empty() => (Move { role: (*only).clone(), ..said }, breach),
        ([], _) => (
            Move { role: message.from.clone(), ..said },
            Some(BlockReason::UnknownRole.because(format!("{} plays no role here.", message.from))),
        ),
        ([first, ..], _) => {
            let cause = format!("The data's \"role\" must be yours: {}.", listed(&held, "or"));
            (Move { role: (*first).clone(), ..said }, breach.or(Some(BlockReason::WrongRole.because(cause))))
        }
    }
}

/// The system of the first bound channel among the addresses.
fn bound(store: &Transaction<'_>, to: &[String]) -> Result<Option<System>> {
    let channels = to.iter().filter(|to| address::scheme(to) == Some(address::Scheme::Channel));
    let found = channels.map(|to| System::find(store, address::part(to))).collect::<Result<Vec<_>>>()?;
    Ok(found.into_iter().flatten().find(|system| !system.addresses.is_empty()))
}

impl Screen for Guard {
    fn catch_up(&self) -> bool {
        let checks =
            self.put_off.take().map(|(system, said)| PayloadChecks::of(&*system.protocol, [&said].into_iter()));
        checks.map(|checks| self.checks.replace(Some(checks))).is_some()
    }

    fn rules_on(&self, store: &Transaction<'_>, to: &[String]) -> Result<bool> {
        Ok(bound(store, to)?.is_some())
    }

    fn screen(
        &self,
        store: &Transaction<'_>,
        message: &Message,
        speaks_for: &[String],
        now_ms: u64,
    ) -> Result<Screened> {
        let Some(system) = bound(store, &message.to)? else { return Ok(Screened::Open) };
        if message.to.len() > 1 {
            return Err(Code::Invalid
                .on("to", format!("channel:{} is bound to a protocol, so it must be the only address", system.name)));
        }
        if ["question", "handoff", "answer"].contains(&message.kind.as_str()) {
            let problem =
                format!("channel:{} takes no {}, since its protocol says what may follow", system.name, message.kind);
            return Err(Code::Invalid.on("kind", problem));
        }
        let (said, breach) = attribute(message, &system.addresses, speaks_for);
        let checks = self.checks.borrow().clone();
        if checks.is_none() && system.protocol.has_patterns() {
            self.put_off.replace(Some((system, said)));
            return Err(Code::Unavailable.refuse("the payload has yet to be checked"));
        }
        let mut judge = Judge::new(&system, store);
        judge.checks = checks.unwrap_or_default();
        judge.mail = Some(message.id.clone());
        let batch = breach.map_or(Ok(std::slice::from_ref(&said)), |breach| Err((&said, breach)));
        let judged =
            judge.judge(&[batch], now_ms)?.pop().ok_or_else(|| Code::Internal.refuse("a message got no judgement"))?;
        let screened = match judged.outcome {
            Passage::Accepted => {
                Screened::Only(judged.to.iter().filter_map(|role| system.addresses.get(role).cloned()).collect())
            }
            Passage::Repeat => Screened::Repeat(judge.mail),
            Passage::Blocked => Screened::Refused(refusal(&judged)),
        };
        self.judged.replace(Some(judged));
        Ok(screened)
    }
}

fn refusal(judged: &Judgement) -> Refusal {
    let correction = judged.correction.as_deref().unwrap_or_default();
    let (cause, options) =
        correction.split_once('\n').map_or((correction, None), |(cause, options)| (cause, Some(options.into())));
    let observed = judged.reason.as_ref().map(crate::base::json::name);
    Refusal { hint: options, field: judged.parameter.clone(), observed, ..Code::OutOfProtocol.refuse(cause) }
}
