//! The mail operations: finds the store and the caller, and runs the turns that mail wakes.

use std::cell::LazyCell;

use serde_json::{Value, json};

use super::guard::channel::Guard;
use super::wake;
use crate::agents::INSIDE_TURN;
use crate::api::mail::*;
use crate::base::refusal::{Code, Result};
use crate::base::store::{self, location};
use crate::base::{json, paths, repository};
use crate::mail::{self, Caller, Engine, Imported, Page};
use crate::world::World;

/// Where a repository keeps its mail, under Git's common directory.
pub(super) const STORE: &str = "onrecord/mail.sqlite3";

/// The store's absolute path, or its URL. `given` is what the request or the environment names.
fn locate(world: &dyn World, given: Option<String>) -> Result<String> {
    match given {
        Some(url) if location::is_postgres(&url) => Ok(url),
        // A mistyped URL must not become a file with a password in its name.
        Some(url)
            if url.contains("://")
                || ["postgres:", "postgresql:", "host=", "dbname=", "user="]
                    .iter()
                    .any(|start| url.starts_with(start)) =>
        {
            Err(Code::Unsupported.refuse("a store is a file, or a URL that starts with postgres://"))
        }
        Some(path) if path.is_empty() => Err(Code::BadRequest.refuse("the mail store's path is empty")),
        Some(path) if path.starts_with('/') => Ok(paths::tidy(&path)),
        Some(path) => Ok(world.absolute(&path)),
        None => {
            let repository = repository::current(world);
            let repository = repository.map_err(|refusal| {
                refusal.and_hint("To keep mail outside one, add --store FILE or set ONRECORD_STORE.")
            })?;
            Ok(paths::join(&repository.common, STORE))
        }
    }
}

pub fn store_path(world: &dyn World, store: Option<&str>) -> Result<String> {
    locate(world, store.map(Into::into).or_else(|| world.variable("ONRECORD_STORE")))
}

/// Looking must not make a file.
pub(super) fn store_exists(world: &dyn World, location: &str) -> Result<bool> {
    Ok(location::is_postgres(location) || world.exists(location)?)
}

fn caller(world: &dyn World, principal: Option<&str>, cannot_decide: bool) -> Result<Caller> {
    let variables = LazyCell::new(|| world.variables());
    let variable = |name: &str| {
        variables.iter().find(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value.clone())
    };
    let address = principal.map(String::from).or_else(|| variable("ONRECORD_AS"));
    let is_person = address.as_ref().is_none_or(|address| address.starts_with("human:"));
    let is_system = principal == Some("system");
    if let Some(turn) = (is_person || is_system).then(|| variable(INSIDE_TURN)).flatten() {
        return Err(
            Code::InsideTurn.refuse(format!("this runs inside the agent turn {turn}, which may not act as a person"))
        );
    }
    Ok(if is_system { Caller::System } else { Caller::Named { address, decides: is_person && !cannot_decide } })
}

pub(super) fn acting<T>(
    world: &dyn World,
    request: &dyn Acting,
    work: impl FnOnce(&Engine<'_>, &Caller) -> Result<T>,
) -> Result<T> {
    let (store, principal, cannot_decide) = request.acting();
    let caller = caller(world, principal, cannot_decide)?;
    work(&Engine::new(world, &Imported::new(world), store_path(world, store)?).screened(&Guard::default()), &caller)
}

/// The addresses that a principal speaks for; `None` for a person who decides.
pub(super) fn own_addresses(world: &dyn World, location: &str, principal: Option<&str>) -> Result<Option<Vec<String>>> {
    match principal.map(String::from).or_else(|| world.variable("ONRECORD_AS")) {
        None => Ok(None),
        Some(address) => Engine::new(world, &Imported::new(world), location.into()).own_addresses(&caller(
            world,
            Some(&address),
            false,
        )?),
    }
}

/// `data` is set only if it is given, since null would count as set.
fn with_data(mut input: Value, data: Option<&Value>) -> Value {
    data.into_iter().for_each(|data| json::extend(&mut input, json!({ "data": data })));
    input
}

fn and_wake(world: &dyn World, engine: &Engine<'_>, sent: Sent, defer: bool) -> Sent {
    Sent { woken: wake::run_all(world, engine, engine.woken.take(), defer), ..sent }
}

pub fn send(world: &dyn World, request: &SendRequest) -> Result<Sent> {
    let SendRequest {
        to,
        body,
        kind,
        reply_to,
        refs,
        urgent,
        blocking,
        choices,
        choice,
        wake,
        session,
        idempotency_key,
        ..
    } = request;
    let input = json!({
        "to": to, "body": body, "kind": kind.as_deref().unwrap_or("message"), "replyTo": reply_to, "refs": refs, "urgent": urgent,
        "blocking": blocking, "choices": Some(choices).filter(|choices| !choices.is_empty()), "choice": choice, "wake": wake,
        "session": session, "idempotencyKey": idempotency_key,
    });
    let input = with_data(input, request.data.as_ref());
    acting(world, request, |engine, caller| Ok(and_wake(world, engine, engine.send(caller, &input)?, request.defer)))
}

pub fn reply(world: &dyn World, request: &ReplyRequest) -> Result<Sent> {
    let ReplyRequest { message, body, choice, refs, wake, session, idempotency_key, .. } = request;
    let fields = json!({ "body": body, "choice": choice, "refs": refs, "wake": wake, "session": session, "idempotencyKey": idempotency_key });
    let fields = with_data(fields, request.data.as_ref());
    acting(world, request, |engine, caller| {
        Ok(and_wake(world, engine, engine.reply(caller, message, fields, true)?, request.defer))
    })
}

pub fn close(world: &dyn World, request: &CloseRequest) -> Result<Message> {
    if request.reason.trim().is_empty() {
        return Err(Code::Invalid.on("reason", "closing a question needs a reason"));
    }
    acting(world, request, |engine, caller| engine.close(caller, &request.message, &request.reason))
}

pub fn wait(world: &dyn World, request: &WaitRequest) -> Result<Awaited> {
    let timeout_ms = request.timeout_seconds.unwrap_or(600).saturating_mul(1000);
    acting(world, request, |engine, caller| Ok(Awaited { answer: engine.wait(caller, &request.message, timeout_ms)? }))
}

pub fn inbox(world: &dyn World, request: &MailboxRequest) -> Result<Entries> {
    let page = Page::new(request.limit.or(Some(50)), request.cursor)?;
    acting(world, request, |engine, caller| {
        engine.inbox(caller, request.recipient.as_deref(), &request.states, page, request.mark_read)
    })
}

pub fn thread(world: &dyn World, request: &ThreadRequest) -> Result<Entries> {
    acting(world, request, |engine, caller| {
        engine.thread(caller, &request.message, Page::new(request.limit, request.cursor)?)
    })
}

pub fn read(world: &dyn World, request: &ReadRequest) -> Result<Entry> {
    acting(world, request, |engine, caller| engine.read_message(caller, &request.message))
}

pub fn gates(world: &dyn World, request: &GatesRequest) -> Result<Entries> {
    acting(world, request, |engine, caller| {
        engine.open_questions(caller, false, Page::new(request.limit, request.cursor)?)
    })
}

pub fn join(world: &dyn World, request: &JoinRequest) -> Result<Channels> {
    acting(world, request, |engine, caller| {
        engine.set_member(caller, &request.channel, request.member.as_deref(), true)
    })
}

pub fn leave(world: &dyn World, request: &LeaveRequest) -> Result<Channels> {
    acting(world, request, |engine, caller| {
        engine.set_member(caller, &request.channel, request.member.as_deref(), false)
    })
}

pub fn channels(world: &dyn World, request: &ChannelsRequest) -> Result<Channels> {
    acting(world, request, |engine, caller| engine.channels(caller))
}

pub fn agents(world: &dyn World, request: &AgentsRequest) -> Result<Agents> {
    acting(world, request, |engine, caller| Ok(Agents { agents: engine.agents(caller)? }))
}

pub fn register(world: &dyn World, request: &RegisterRequest) -> Result<Agent> {
    Engine::new(world, &Imported::new(world), store_path(world, request.store.as_deref())?)
        .register(&request.agent, request.client.as_deref())
}

pub fn set_agent(world: &dyn World, request: &SetAgentRequest) -> Result<Agent> {
    acting(world, request, |engine, caller| engine.set_agent(caller, request))
}

pub fn items(world: &dyn World, request: &ItemsRequest) -> Result<Items> {
    acting(world, request, |engine, caller| Ok(Items { items: engine.items(caller)? }))
}

pub fn set_item(world: &dyn World, request: &SetItemRequest) -> Result<Item> {
    acting(world, request, |engine, caller| engine.set_item(caller, request))
}

pub fn wake(world: &dyn World, request: &WakeRequest) -> Result<Woken> {
    acting(world, request, |engine, caller| {
        let woken = wake::run(world, engine, engine.request_turn(caller, &request.item)?, false);
        woken.error.clone().map_or(Ok(woken), Err)
    })
}

pub fn start_session(world: &dyn World, request: &StartSessionRequest) -> Result<SessionReport> {
    acting(world, request, |engine, caller| {
        Ok(SessionReport { deliveries: engine.start_session(caller, &request.session, request.item.as_deref())? })
    })
}

pub fn end_session(world: &dyn World, request: &EndSessionRequest) -> Result<SessionReport> {
    acting(world, request, |engine, caller| {
        engine.end_session(caller, &request.session).map(|()| SessionReport { deliveries: Vec::new() })
    })
}

pub fn recover(world: &dyn World, request: &RecoverRequest) -> Result<Recovered> {
    let (host, guard) = (Imported::new(world), Guard::default());
    let engine = Engine::new(world, &host, store_path(world, request.store.as_deref())?).screened(&guard);
    let report = engine.recover()?;
    engine.send_kept(None)?;
    let mut due = engine.waking()?;
    due.retain(|item| request.items.is_empty() || request.items.contains(item));
    Ok(Recovered { woken: wake::run_all(world, &engine, due, request.defer), ..report })
}

pub fn prune(world: &dyn World, request: &PruneRequest) -> Result<Pruned> {
    let days =
        request.older_than_days.ok_or_else(|| Code::BadRequest.refuse("say how many days old a thread must be"))?;
    acting(world, request, |engine, caller| engine.prune(caller, days, request.dry_run))
}

pub fn configure(world: &dyn World, request: &ConfigureRequest) -> Result<MailSettings> {
    acting(world, request, |engine, caller| engine.configure(caller, request))
}

pub fn check(_: &dyn World, request: &CheckRequest) -> Result<Checked> {
    let problem = mail::check_alone(request).err();
    Ok(Checked { ok: problem.is_none(), problem })
}

pub fn copy(world: &dyn World, request: &CopyRequest) -> Result<Copied> {
    let (source, target) = (store_path(world, request.store.as_deref())?, locate(world, Some(request.to.clone()))?);
    if !store_exists(world, &source)? {
        return Err(Code::FileNotFound.refuse(format!("there is no store at {source}")));
    }
    if source == target {
        return Err(Code::BadRequest
            .refuse("a store cannot be copied into itself")
            .hint("Name the source with --store."));
    }
    acting(world, request, |engine, caller| engine.require_decider(caller, "copy a store"))?;
    let counts = store::copy::copy(world, &source, &target)?;
    Ok(Copied { to: location::shown(&target), messages: counts.messages, rows: counts.rows })
}

pub fn create_token(world: &dyn World, request: &CreateTokenRequest) -> Result<IssuedToken> {
    acting(world, request, |engine, caller| engine.create_token(caller, request))
}

pub fn tokens(world: &dyn World, request: &TokensRequest) -> Result<Tokens> {
    acting(world, request, |engine, caller| Ok(Tokens { tokens: engine.tokens(caller)? }))
}

pub fn revoke_token(world: &dyn World, request: &RevokeTokenRequest) -> Result<Token> {
    acting(world, request, |engine, caller| engine.revoke_token(caller, &request.token))
}

/// Whoever can open the store is its operator.
pub fn add_peer(world: &dyn World, request: &AddPeerRequest) -> Result<Peer> {
    acting(world, request, |engine, caller| engine.add_peer(caller, request, !request.untrusted))
}

pub fn peers(world: &dyn World, request: &PeersRequest) -> Result<Peers> {
    acting(world, request, |engine, caller| Ok(Peers { peers: engine.peers(caller)? }))
}

pub fn remove_peer(world: &dyn World, request: &RemovePeerRequest) -> Result<Peer> {
    acting(world, request, |engine, caller| engine.remove_peer(caller, &request.alias))
}
