//! The engine for one call: a store, the hooks around it, and who is acting.

use std::cell::{OnceCell, RefCell};

use serde_json::Value;

use super::address::{self, Scheme};
use super::store::{Replies, Transaction};
use crate::api::Event;
use crate::api::mail::{AgentStatus, Hook, Message};
use crate::base::json::{self, Lookup};
use crate::base::refusal::{Code, Refusal, Result};
use crate::world::World;

/// The program around the engine.
pub trait Host {
    fn offers(&self, hook: &str) -> bool;
    /// What the hook returned, or why it failed.
    fn call(&self, hook: &Hook) -> Result<Value, String>;
    fn now_ms(&self) -> u64;
}

/// The host that the `hooks` import and the wall clock stand for.
pub struct Imported<'w> {
    world: &'w dyn World,
    offered: OnceCell<Vec<String>>,
}

impl<'w> Imported<'w> {
    pub fn new(world: &'w dyn World) -> Self {
        Self { world, offered: OnceCell::new() }
    }
}

impl Host for Imported<'_> {
    fn offers(&self, hook: &str) -> bool {
        self.offered.get_or_init(|| self.world.offered().unwrap_or_default()).iter().any(|name| name == hook)
    }

    fn call(&self, hook: &Hook) -> Result<Value, String> {
        let call = json::value_of(hook);
        let reply = self.world.invoke(&call.to_string()).map_err(|fault| fault.message).inspect_err(|message| {
            self.world.report(&Event::HookFailed {
                hook: call.text_at("/hook").unwrap_or_default().into(),
                message: message.clone(),
            });
        })?;
        serde_json::from_str(&reply).map_err(|error| format!("its reply is not JSON: {error}"))
    }

    fn now_ms(&self) -> u64 {
        self.world.wall_ms()
    }
}

/// The same for a message that is absent as for one that is hidden.
pub fn no_such_message(field: &str) -> Refusal {
    Code::NotFound.on(field, "there is no such message, or it is not yours to read")
}

/// The lock that shows this call to be alive.
pub struct Ownership<'w> {
    pub(super) world: &'w dyn World,
    pub(super) name: String,
    pub(super) path: String,
    pub(super) lock: u32,
}

impl Drop for Ownership<'_> {
    fn drop(&mut self) {
        let _ = self.world.remove(&self.path);
        self.world.unlock(self.lock);
    }
}

/// Who the host says is acting.
#[derive(Clone)]
pub enum Caller {
    System,
    /// The store's owner, if there is no address.
    Named {
        address: Option<String>,
        decides: bool,
    },
    /// Whoever holds the token with this digest.
    Bearer(String),
    /// An `a2a:` address, whose message the host is recording.
    Peer(String),
}

impl Caller {
    pub fn plain(address: &str) -> Self {
        Self::Named { address: Some(address.into()), decides: false }
    }
}

pub struct Principal {
    pub address: String,
    /// Whether it may answer gates and read everything.
    pub decides: bool,
    pub is_muted: bool,
}

impl Principal {
    pub fn new(address: &str, decides: bool) -> Self {
        Self { address: address.into(), decides, is_muted: false }
    }
}

pub struct Engine<'w> {
    pub(super) world: &'w dyn World,
    pub(super) host: &'w dyn Host,
    pub location: String,
    pub(super) screen: Option<&'w dyn super::Screen>,
    pub(super) ownership: OnceCell<Ownership<'w>>,
    /// The work items whose turn this call has queued.
    pub woken: RefCell<Vec<String>>,
    /// The wake gates that this call has raised.
    pub(super) raised: RefCell<Vec<String>>,
}

impl<'w> Engine<'w> {
    pub fn new(world: &'w dyn World, host: &'w dyn Host, location: String) -> Self {
        Self {
            world,
            host,
            location,
            screen: None,
            ownership: OnceCell::new(),
            woken: RefCell::default(),
            raised: RefCell::default(),
        }
    }

    /// A file for an OS lock.
    pub fn lock_path(&self, name: &str) -> Result<String> {
        Ok(format!("{}/{name}", crate::base::store::location::locks(self.world, &self.location)?))
    }

    pub fn read<T>(&self, work: impl Fn(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.transact(false, &work)
    }

    pub fn write<T>(&self, work: impl Fn(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.transact(true, &work)
    }

    /// No hook may run inside a transaction. So one that needs a hook's reply is rolled back, and tried again with it.
    fn transact<T>(&self, write: bool, work: &dyn Fn(&Transaction<'_>) -> Result<T>) -> Result<T> {
        let mut replies = Replies::new();
        loop {
            let mut transaction = Transaction::begin(self.world, &self.location, write)?;
            transaction.replies = replies;
            transaction.now_ms = self.host.now_ms();
            let outcome = work(&transaction);
            let Some((subject, hook)) = transaction.wanted.take() else {
                let refusal = match outcome {
                    Ok(value) => return transaction.commit().map(|()| value),
                    Err(refusal) => refusal,
                };
                replies = std::mem::take(&mut transaction.replies);
                // A refusal by a rule may rest on another writer's work, and then stands only if that does.
                match transaction.roll_back() {
                    Err(lost) if write && refusal.field.is_some() => return Err(lost),
                    _ => {}
                }
                if self.screen.is_some_and(super::Screen::catch_up) {
                    continue;
                }
                return Err(refusal);
            };
            replies = std::mem::take(&mut transaction.replies);
            drop(transaction);
            replies.insert(subject, self.host.call(&hook));
        }
    }

    /// A hook's reply about `subject`, from inside a transaction; `None` if there is no such hook.
    pub(super) fn ask(
        &self,
        transaction: &Transaction<'_>,
        name: &'static str,
        subject: &str,
        hook: impl FnOnce() -> Hook,
    ) -> Result<Option<Value>> {
        if !self.host.offers(name) {
            return Ok(None);
        }
        let failed = |cause: &str| Code::Unavailable.refuse(format!("the hook {name} failed: {cause}"));
        let subject = (name, subject.to_owned());
        match transaction.replies.get(&subject) {
            Some(reply) => reply.clone().map(Some).map_err(|cause| failed(&cause)),
            None => {
                transaction.wanted.replace(Some((subject, hook())));
                Err(failed("it has not been asked yet"))
            }
        }
    }

    /// Calls a hook, outside any transaction; `None` if there is no such hook.
    pub(super) fn hook(&self, name: &str, hook: impl FnOnce() -> Hook) -> Option<Result<Value, String>> {
        self.host.offers(name).then(|| self.host.call(&hook()))
    }

    /// The person who gets gates and notices about an address.
    pub(super) fn owner_of(&self, target: &str) -> Result<String> {
        let named = self.hook("owner", || Hook::Owner { target: target.into() }).and_then(Result::ok);
        match named.as_ref().and_then(Value::as_str).filter(|owner| address::scheme(owner) == Some(Scheme::Human)) {
            Some(owner) => Ok(owner.into()),
            None => self.read(|transaction| Ok(transaction.settings.owner.clone())),
        }
    }

    pub(super) fn is_external(&self, transaction: &Transaction<'_>, address: &str) -> Result<bool> {
        let classed = || self.ask(transaction, "external", address, || Hook::External { address: address.into() });
        Ok(address::scheme(address) == Some(Scheme::A2a)
            || transaction.is_client(address)?
            || classed()?.is_some_and(|class| class == "client" || class == "peer"))
    }
}

fn forbidden(message: String) -> Refusal {
    Code::Forbidden.on("from", message)
}

impl Transaction<'_> {
    /// Who a caller is, if it may act at all (§9).
    pub fn authorize(&self, caller: &Caller) -> Result<Principal> {
        match caller {
            Caller::System => Ok(Principal::new(self.profile().system(), true)),
            Caller::Peer(address) => Ok(Principal::new(address, false)),
            Caller::Bearer(digest) => self.bearer(digest, false)?.1,
            Caller::Named { address, decides } => {
                let address = address.as_ref().unwrap_or(&self.settings.owner);
                self.principal(address, *decides, || self.standing(address))
            }
        }
    }

    /// `standing` gives an agent's status, and whether it is muted.
    pub(super) fn principal(
        &self,
        address: &str,
        decides: bool,
        standing: impl FnOnce() -> Result<Option<(AgentStatus, bool)>>,
    ) -> Result<Principal> {
        match self.profile().parse(address, "from")? {
            _ if address == self.profile().system() => {
                return Err(forbidden(format!("{address} is the host itself, and nobody may act as it")));
            }
            Scheme::Human => {}
            _ if decides => return Err(forbidden(format!("{address} is no person, so it may not decide"))),
            Scheme::Run => {}
            Scheme::Agent => return Self::approved_agent(address, standing()?),
            Scheme::Task | Scheme::Channel | Scheme::A2a => {
                return Err(forbidden(format!("{address} only receives mail")));
            }
        }
        Ok(Principal::new(address, decides))
    }

    fn approved_agent(address: &str, standing: Option<(AgentStatus, bool)>) -> Result<Principal> {
        let problem = match standing {
            Some((AgentStatus::Approved, is_muted)) => {
                return Ok(Principal { is_muted, ..Principal::new(address, false) });
            }
            Some((AgentStatus::Pending, _)) => "is waiting for a person's approval",
            Some((AgentStatus::Revoked, _)) => "has been revoked",
            None => "is not registered",
        };
        Err(forbidden(format!("{address} {problem}"))
            .hint(format!("A person can approve it with: onrecord mail agents approve {address}")))
    }

    pub fn require_decider(&self, caller: &Caller, action: &str) -> Result<Principal> {
        Some(self.authorize(caller)?)
            .filter(|principal| principal.decides)
            .ok_or_else(|| forbidden(format!("only a person may {action}")))
    }

    /// Whether a principal may read a message and reply to it (§4.6).
    pub fn takes_part(&self, principal: &Principal, message: &Message) -> Result<bool> {
        if principal.decides || message.from == principal.address {
            return Ok(true);
        }
        let deliveries = self.deliveries_of(&message.id)?;
        let own = &principal.address;
        if deliveries.iter().any(|delivery| delivery.recipient == *own || delivery.session.as_ref() == Some(own)) {
            return Ok(true);
        }
        let Some(item) = self.session(own)?.item else { return Ok(false) };
        for party in deliveries.iter().map(|delivery| &delivery.recipient).chain([&message.from]) {
            if self.item_of(party)?.as_ref() == Some(&item) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A message that the principal takes part in.
    pub fn visible(&self, principal: &Principal, id: &str, field: &str) -> Result<Message> {
        match self.message(id)? {
            Some(message) if self.takes_part(principal, &message)? => Ok(message),
            _ => Err(no_such_message(field)),
        }
    }
}
