//! The mail operations, and the turns that they wake.

use serde_json::{Value, json};

use super::mail_store::{acting, locate, store_exists, store_path};
use super::screen::Guard;
use super::wake;
use crate::api::mail::*;
use crate::base::json;
use crate::base::refusal::{Code, Result};
use crate::base::store::{self, location};
use crate::mail::{self, Engine, Imported, Page};
use crate::world::World;

const USUAL_WAIT_SECONDS: u64 = 600;

/// `data` is set only if it is given, since null would count as set.
fn with_data(mut input: Value, data: Option<&Value>) -> Value {
    if let Some(data) = data {
        json::extend(&mut input, json!({ "data": data }));
    }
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
    let implied = if *blocking || !choices.is_empty() { "question" } else { "message" };
    let input = json!({
        "to": to, "body": body, "kind": kind.as_deref().unwrap_or(implied), "replyTo": reply_to, "refs": refs, "urgent": urgent,
        "blocking": blocking, "choices": Some(choices).filter(|choices| !choices.is_empty()), "choice": choice, "wake": wake,
        "session": session, "idempotencyKey": idempotency_key,
    });
    let input = with_data(input, request.data.as_ref());
    acting(world, request, |engine, caller| {
        let mut sent = engine.send(caller, &input)?;
        let needs_person =
            !sent.gates.is_empty() || sent.deliveries.iter().any(|to| to.recipient.starts_with("human:"));
        sent.wait_seconds = sent.message.blocking.then_some(if needs_person { 1800 } else { USUAL_WAIT_SECONDS });
        let sent = and_wake(world, engine, sent, request.defer);
        let unanswerable = if sent.message.blocking { unanswerable(engine, &sent)? } else { None };
        Ok(Sent { unanswerable, ..sent })
    })
}

/// `None` if any recipient may answer without more being done.
fn unanswerable(engine: &Engine<'_>, sent: &Sent) -> Result<Option<String>> {
    let waking = engine.waking()?;
    let mut reasons = Vec::new();
    for Delivery { recipient, state, .. } in &sent.deliveries {
        let item = recipient.strip_prefix("task:").filter(|_| *state == DeliveryState::Held);
        let woken = sent.woken.iter().find(|woken| Some(&*woken.item) == item);
        reasons.push(match (item, woken.map(|woken| &woken.error)) {
            _ if sent.unknown.contains(recipient) => format!("{recipient} is not known here"),
            (_, Some(Some(error))) => format!("the turn of {recipient} failed: {error}"),
            (Some(item), None) if sent.gates.is_empty() && !waking.iter().any(|due| due == item) => {
                let cause =
                    if sent.message.wake == Wake::Request { "could not be woken" } else { "was not asked to wake" };
                format!("{recipient} is not running, and {cause}")
            }
            _ => return Ok(None),
        });
    }
    Ok(Some(if reasons.is_empty() { "it reached nobody".into() } else { reasons.join("; ") }))
}

/// Where the question offers no choices, the word that was given as one is the answer's text.
fn as_answer(world: &dyn World, mut request: ReplyRequest) -> Result<ReplyRequest> {
    let Entry { message: asked, open, .. } =
        acting(world, &request, |engine, caller| engine.read_message(caller, &request.message))?;
    if !asked.asks() {
        let refusal = Code::Invalid.refuse(format!("that is a {}, which takes no answer", asked.kind));
        return Err(refusal.hint(format!("To reply to it: onrecord mail reply {} TEXT", asked.id)));
    }
    match &asked.choices {
        _ if !request.body.is_empty() => {}
        None => request.body = request.choice.take().unwrap_or_default(),
        Some(choices) if open && request.choice.is_none() => {
            return Err(Code::BadRequest.refuse(format!("an answer needs a choice: {}", choices.join(", "))));
        }
        Some(_) => {}
    }
    Ok(request)
}

pub fn reply(world: &dyn World, given: &ReplyRequest) -> Result<Sent> {
    let request = &if given.must_answer { as_answer(world, given.clone())? } else { given.clone() };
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
    let timeout_ms = request.timeout_seconds.unwrap_or(USUAL_WAIT_SECONDS).saturating_mul(1000);
    acting(world, request, |engine, caller| {
        let answer = engine.wait(caller, &request.message, timeout_ms)?;
        let closed = answer.as_ref().map(|answer| engine.reason_of_close(&answer.message)).transpose()?.flatten();
        Ok(Awaited { answer, closed })
    })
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
    acting(world, request, |engine, caller| {
        Ok(Items { items: engine.items(caller)?, last_replies: Default::default() })
    })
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
    let host = Imported::new(world);
    let guard = Guard::default();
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
    acting(world, request, |engine, caller| {
        let mut pruned = engine.prune(caller, days, request.dry_run)?;
        if request.guard {
            let cutoff = crate::base::text::timestamp(world.wall_ms().saturating_sub(days.saturating_mul(86_400_000)));
            pruned.guard_entries =
                Some(engine.write(|store| crate::guard::log::prune(store, &cutoff, request.dry_run))?);
        }
        Ok(pruned)
    })
}

pub fn configure(world: &dyn World, request: &ConfigureRequest) -> Result<MailSettings> {
    acting(world, request, |engine, caller| engine.configure(caller, request))
}

pub fn check(_: &dyn World, request: &CheckRequest) -> Result<Checked> {
    let problem = mail::check_alone(request).err();
    Ok(Checked { ok: problem.is_none(), problem })
}

pub fn copy(world: &dyn World, request: &CopyRequest) -> Result<Copied> {
    let source = store_path(world, request.store.as_deref())?;
    let target = locate(world, Some(request.to.clone()))?;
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
