//! From a message's `to` to its deliveries (§3.5, §6.1).

use super::address::{self, Scheme};
use super::engine::Engine;
use super::store::Transaction;
use crate::api::mail::{Delivery, DeliveryState, Hook, Message, Route, Wake};
use crate::base::refusal::{Code, Refusal, Result};

struct Target {
    address: String,
    via: Route,
    /// The first entry that reached it, in `to` as the sender wrote it.
    index: usize,
}

impl Target {
    fn field(&self) -> String {
        format!("to[{}]", self.index)
    }
}

/// A reply to a session that has ended goes to its work item.
fn rewrite(transaction: &Transaction<'_>, address: &str, target: Option<&Message>) -> Result<String> {
    let is_party =
        target.is_some_and(|target| target.from == address || target.to.iter().any(|listed| listed == address));
    let session = if is_party { transaction.session(address)? } else { Default::default() };
    Ok(session.item.filter(|_| !session.is_live).map_or_else(|| address.into(), |item| address::task(&item)))
}

impl Transaction<'_> {
    /// Where a delivery to this address starts, and the session that it is bound to.
    pub fn starting_state(&self, recipient: &str) -> Result<(DeliveryState, Option<String>)> {
        Ok(match self.live_session(recipient)? {
            Some(session) => (DeliveryState::Sending, Some(session)),
            None if address::scheme(recipient) == Some(Scheme::Human) => (DeliveryState::Notified, None),
            // It has no mailbox to wait in: its task shows the message at once.
            None if self.is_client(recipient)? => (DeliveryState::Pushed, None),
            None => (DeliveryState::Held, None),
        })
    }
}

impl Engine<'_> {
    /// Also rewrites a reply's `to`. `only` stands in for a channel's members.
    pub(super) fn resolve(
        &self,
        transaction: &Transaction<'_>,
        message: &mut Message,
        target: Option<&Message>,
        is_muted: bool,
        only: Option<Vec<String>>,
    ) -> Result<Vec<Delivery>> {
        let written =
            message.to.iter().map(|address| rewrite(transaction, address, target)).collect::<Result<Vec<_>>>()?;
        if target.is_some() {
            let is_first =
                |(index, address): &(usize, &String)| !written.iter().take(*index).any(|earlier| earlier == *address);
            message.to = written.iter().enumerate().filter(is_first).map(|(_, address)| address.clone()).collect();
        }
        let own_item = transaction.session(&message.from)?.item.map(|item| address::task(&item));
        let mut targets = match only.map(std::collections::BTreeSet::from_iter) {
            Some(only) => only.into_iter().map(|address| Target { address, via: Route::Channel, index: 0 }).collect(),
            None => self.expand(transaction, &written)?,
        };
        targets.retain(|Target { address, .. }| {
            *address != message.from && Some(address) != own_item.as_ref() && address != transaction.profile().system()
        });
        let targets = self.admit(transaction, message, target, targets)?;

        let mut deliveries = Vec::new();
        for reached in targets {
            let (state, session) =
                if is_muted { (DeliveryState::Read, None) } else { transaction.starting_state(&reached.address)? };
            if state == DeliveryState::Held && address::scheme(&reached.address) == Some(Scheme::Run) {
                if reached.via == Route::Channel {
                    continue;
                }
                check_ended_session(transaction, message, target, &reached)?;
            }
            let id = transaction.new_id("d", 0);
            let updated_at = message.created_at.clone();
            deliveries.push(Delivery {
                id,
                message: message.id.clone(),
                recipient: reached.address,
                session,
                via: reached.via,
                state,
                updated_at,
            });
        }
        Ok(deliveries)
    }

    /// Each recipient once; a direct entry wins over a channel.
    fn expand(&self, transaction: &Transaction<'_>, written: &[String]) -> Result<Vec<Target>> {
        let mut targets = Vec::<Target>::new();
        let mut places = std::collections::BTreeMap::new();
        for (index, entry) in written.iter().enumerate() {
            let (via, addresses) = match address::scheme(entry) {
                Some(Scheme::Channel) => (Route::Channel, self.members(transaction, address::part(entry), index)?),
                _ => (Route::Direct, vec![entry.clone()]),
            };
            for address in addresses {
                let place = *places.entry(address.clone()).or_insert(targets.len());
                match targets.get_mut(place) {
                    Some(known) if via == Route::Direct => known.via = via,
                    Some(_) => {}
                    None => targets.push(Target { address, via, index }),
                }
            }
        }
        Ok(targets)
    }

    /// Keeps gates inside the host (§5.8), and asks it about each external recipient (§8.8).
    fn admit(
        &self,
        transaction: &Transaction<'_>,
        message: &Message,
        target: Option<&Message>,
        targets: Vec<Target>,
    ) -> Result<Vec<Target>> {
        let touches_gate = target.into_iter().chain([message]).any(|each| each.gate_data().is_some());
        let mut admitted = Vec::new();
        for reached in targets {
            let address = &reached.address;
            if !self.is_external(transaction, address)? {
                admitted.push(reached);
                continue;
            }
            if touches_gate {
                return Err(Code::Forbidden.on(
                    "data",
                    format!("{address} is external, and neither a gate nor a reply to one may leave this host"),
                ));
            }
            let hook = || Hook::AdmitExternal { recipient: address.clone(), message: message.clone() };
            let objection = match self.ask(transaction, "admit_external", address, hook)? {
                Some(ruling) if ruling == "skip" => continue,
                Some(ruling) if ruling != "deliver" => {
                    Some(Code::Forbidden.refuse(format!("this host sends no such mail to {address}")))
                }
                Some(_) => None,
                None if address::scheme(address) == Some(Scheme::A2a) => {
                    transaction.peer_objection(address, message, reached.via)?
                }
                None => transaction.client_objection(address, message)?,
            };
            match objection {
                None => admitted.push(reached),
                Some(refusal) if reached.via == Route::Direct => {
                    return Err(Refusal { field: Some(reached.field()), ..refusal });
                }
                Some(_) => {}
            }
        }
        Ok(admitted)
    }
}

/// Mail waits for an ended session only if it replies to that session, or if a person asks to wake it.
fn check_ended_session(
    transaction: &Transaction<'_>,
    message: &Message,
    target: Option<&Message>,
    reached: &Target,
) -> Result<()> {
    let address = &reached.address;
    let item = transaction.session(&reached.address)?.item;
    let is_woken =
        item.is_some() && message.wake == Wake::Request && address::scheme(&message.from) == Some(Scheme::Human);
    if is_woken || target.is_some_and(|target| target.from == *address) {
        return Ok(());
    }
    let refusal = Code::Invalid.on(reached.field(), format!("the session {address} is not running"));
    Err(item.into_iter().fold(refusal, |refusal, item| refusal.hint(format!("Write to its work item, task:{item}."))))
}
