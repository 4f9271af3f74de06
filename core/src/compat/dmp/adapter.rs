//! Plays a vector on the real engine and a real store, and says what happened.

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::scripted::{CLOCK, Scripted, envelope, over, text, typed};
use super::symbols;
use crate::agents::scratch::Scratch;
use crate::api::conformance::{AdaptRequest, AdapterLine};
use crate::api::mail::{Channel, Delivery, DeliveryState, Entries, Message, Profile, Sent};
use crate::base::json::{Lookup, value_of};
use crate::base::refusal::{Code, Result};
use crate::base::store;
use crate::base::store::{Parameter, to_json};
use crate::mail::a2a::inbound::Inbound;
use crate::mail::a2a::{extensions, state};
use crate::mail::address::{self, Scheme};
use crate::mail::engine::{Caller, Engine, Principal, no_such_message};
use crate::mail::input::{self, Origin};
use crate::mail::recovery::VOIDED;
use crate::mail::registry::GATE_TYPES;
use crate::mail::{Page, render};
use crate::world::World;

/// One hello serves both profiles, and core vectors hold under this one too.
const PROFILE: Profile = Profile::Dispatch;

/// Typed, since some runners compare the order of an object's members.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Observation<'a> {
    dmp: &'static str,
    id: &'a str,
    steps: Vec<Outcome>,
    messages: Vec<Message>,
    deliveries: Vec<Delivery>,
    calls: Vec<Value>,
    gate_effects: Vec<String>,
    voided: Vec<String>,
    channels: Vec<Channel>,
    render: Vec<Value>,
}

#[derive(Serialize)]
struct Outcome {
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Value>,
}

pub fn adapt(world: &dyn World, request: &AdaptRequest) -> Result<AdapterLine> {
    let line: Value = serde_json::from_str(&request.line)
        .map_err(|error| Code::BadRequest.refuse(format!("the runner's line is not JSON: {error}")))?;
    let line = match text(&line, "dmp") {
        "hello" => Some(hello().to_string()),
        "run" => Some(match observe_afresh(world, request.store.as_deref(), line.at("/vector")) {
            Err(refusal) if refusal.is(Code::Unsupported) => {
                json!({ "dmp": "unsupported", "id": line.at("/vector/id"), "reason": refusal.message }).to_string()
            }
            observed => observed?,
        }),
        "bye" => None,
        _ => return Err(Code::BadRequest.refuse("the runner's line is no hello, run or bye")),
    };
    Ok(AdapterLine { line })
}

fn hello() -> Value {
    json!({
        "dmp": "hello",
        "implementation": { "name": "onrecord", "version": env!("CARGO_PKG_VERSION") },
        "classes": ["envelope", "host-core", "a2a-binding"],
        "profiles": ["core", "dispatch"],
        "capabilities": ["implicit-members", "muted-senders"],
        "systemAddress": PROFILE.system(),
        "gateTypes": Vec::from_iter(GATE_TYPES.iter().map(|gate| gate.name)),
        "render": render::forms(),
    })
}

/// Each vector gets a store of its own: a file, or a schema of the database at `url`.
fn observe_afresh(world: &dyn World, url: Option<&str>, vector: &Value) -> Result<String> {
    let name = world.random_hex(8);
    let Some(url) = url else {
        let scratch = Scratch::new(world, "/nowhere", &name)?;
        return observe(world, &format!("{}/mail.sqlite3", scratch.path), vector);
    };
    if !store::location::is_postgres(url) {
        return Err(Code::BadRequest.refuse("the adapter's store must be a PostgreSQL URL"));
    }
    let location = format!("{url}{}schema=kit_{name}", if url.contains('?') { '&' } else { '?' });
    let observed = observe(world, &location, vector);
    let store = store::Transaction::begin(world, &location, true)?;
    store.run(&format!("DROP SCHEMA kit_{name} CASCADE"), Vec::new());
    store.commit().and(observed)
}

fn observe(world: &dyn World, location: &str, vector: &Value) -> Result<String> {
    let host = Scripted::new(vector.at("/given"))?;
    // Each step gets its own, as each call of the API does.
    let engine = || Engine::new(world, &host, location.into());
    let messages = || engine().read(|transaction| transaction.messages("1 = 1 ORDER BY number", Vec::new()));
    engine().write(|transaction| host.seed(transaction))?;
    engine().write(|transaction| host.seed_mail(transaction))?;

    let mut steps = Vec::new();
    let mut rendered = Vec::new();
    for (number, step) in (1..).zip(vector.list_at("/when")) {
        let bindings =
            symbols::bind(vector, value_of(&steps).list_at(""), value_of(&messages()?).list_at(""), PROFILE.system());
        let outcome = match perform(&engine(), &host, &symbols::replace(step, &bindings, false)) {
            Ok(result) => Outcome { ok: true, result, error: None },
            Err(refusal) if refusal.field.is_some() => Outcome {
                ok: false,
                result: None,
                error: Some(json!({ "code": refusal.code, "field": refusal.field })),
            },
            Err(refusal) => return Err(refusal),
        };
        if outcome.ok && step.at("/op") == "render" {
            rendered.push(json!({ "step": number, "text": value_of(&outcome).at("/result/text") }));
        }
        steps.push(outcome);
    }
    let (deliveries, gate_effects, voided, channels) = engine().read(|transaction| {
        Ok((
            transaction.deliveries("1 = 1", Vec::new())?,
            transaction.texts("SELECT id FROM mail_questions WHERE effect = 'applied' ORDER BY id", Vec::new())?,
            transaction.texts("SELECT id FROM mail_messages WHERE marker = ?1 ORDER BY number", vec![VOIDED.cell()])?,
            transaction.channel_names()?.iter().map(|name| transaction.channel(name)).collect::<Result<_>>()?,
        ))
    })?;
    let id = text(vector, "id");
    let messages = messages()?;
    let calls = host.calls.take();
    Ok(to_json(&Observation {
        dmp: "observation",
        id,
        steps,
        messages,
        deliveries,
        calls,
        gate_effects,
        voided,
        channels,
        render: rendered,
    }))
}

fn perform(engine: &Engine<'_>, host: &Scripted, step: &Value) -> Result<Option<Box<RawValue>>> {
    let named = |member| text(step, member);
    let address = step.at("/as/address").as_str().unwrap_or_default();
    let principal = Principal::new(address, address == PROFILE.system() || step.at("/as/canDecide") == true);
    let caller = if address == PROFILE.system() {
        Caller::System
    } else {
        Caller::Named { address: Some(address.into()), decides: principal.decides }
    };
    let origin = if named("origin") == "received" { Origin::Received } else { Origin::Local };
    let sent = |sent: Sent| {
        over(
            json!({ "message": sent.message.id, "downgraded": sent.downgraded }),
            &if sent.replayed { json!({ "replayed": true }) } else { Value::Null },
        )
    };
    let ids = |page: Entries| Vec::from_iter(page.entries.into_iter().map(|entry| entry.message.id));
    let stored = |id| engine.read(|transaction| transaction.message(id));
    let result = match named("op") {
        "send" => sent(engine.post(&caller, step.at("/input"), origin)?),
        "reply" => sent(engine.reply(&caller, named("message"), step.at("/input").clone(), false)?),
        "close" => json!({ "message": engine.close(&Caller::System, named("question"), named("reason"))?.id }),
        "markRead" => engine.write(|transaction| {
            let delivery = transaction.deliveries_of(named("message"))?.into_iter().find(|delivery| delivery.recipient == named("recipient"));
            Ok(json!({ "state": transaction.mark_read(delivery.ok_or_else(|| no_such_message("recipient"))?).state }))
        })?,
        "inbox" => {
            let all = json!(["held", "sending", "pushed", "notified", "read", "answered"]);
            let states: Vec<DeliveryState> = typed(step.get("states").unwrap_or(&all))?;
            let newest_first = ids(engine.inbox(&Caller::System, Some(named("recipient")), &states, Page::FULL, false)?);
            json!({ "messages": Vec::from_iter(newest_first.iter().rev().filter(|_| !states.is_empty())) })
        }
        "thread" => match stored(named("thread"))?.filter(|root| root.thread == root.id) {
            Some(root) => json!({ "messages": ids(engine.thread(&Caller::System, &root.id, Page::FULL)?) }),
            None => json!({ "messages": [] }),
        },
        "canRead" => {
            let message = stored(named("message"))?;
            json!({ "readable": message.map_or(Ok(false), |message| engine.read(|transaction| transaction.takes_part(&principal, &message)))? })
        }
        "openBlocking" => {
            let mut open = engine.open_questions(&Caller::System, false, Page::FULL)?;
            open.entries.retain(|entry| entry.message.blocking);
            json!({ "messages": ids(open) })
        }
        "join" => engine.set_member(&Caller::System, named("channel"), Some(named("member")), true).map(|_| json!({}))?,
        "leave" => json!({ "removed": engine.set_member(&Caller::System, named("channel"), Some(named("member")), false)?.changed }),
        "deliverHeld" => {
            let row = |Delivery { message, recipient, state, .. }| json!({ "message": message, "recipient": recipient, "state": state });
            json!({ "deliveries": Vec::from_iter(engine.deliver_held(named("session"), named("workItem"))?.into_iter().map(row)) })
        }
        "recover" => engine.recover().map(|done| json!({ "retried": done.retried, "reverted": done.reverted, "replayed": done.replayed, "voided": done.voided }))?,
        "parseAddress" => parsed(named("input"))?,
        "validate" => input::check(step.at("/input"), &principal, stored(named("replyTarget"))?.as_ref(), origin, PROFILE).map(|_| json!({}))?,
        "render" => {
            let message = stored(named("message"))?.ok_or_else(|| no_such_message("message"))?;
            json!({ "text": if named("form") == "digest" { render::digest } else { render::push }(&message, step.at("/external") == true) })
        }
        "a2a.validate" if named("extension") == "work" => extensions::check_work(step.at("/raw")).map(|()| json!({}))?,
        "a2a.validate" => extensions::check_envelope(step.at("/raw")).map(|()| json!({}))?,
        "a2a.project" => return Ok(to_raw_value(&facts(step.at("/facts"))?.project(PROFILE)).ok()),
        "a2a.inbound" => {
            let envelope = step.at("/envelope");
let data_parts = step.list_at("/parts");
let answers = step.at("/answers").as_str();
            sent(engine.receive(&Inbound { client: named("as"), envelope, text: named("body"), data_parts, answers, ..Inbound::BLANK })?)
        }
        "world" => return engine.write(|transaction| host.change(transaction, step.at("/change"))).map(|()| None),
        other => return Err(Code::Unsupported.refuse(format!("there is no op called {other:?}"))),
    };
    Ok(to_raw_value(&result).ok())
}

fn parsed(address: &str) -> Result<Value> {
    let part = address::part(address);
    let kind = address.split(':').next();
    let members = match PROFILE.parse(address, "address")? {
        Scheme::Human => json!({ "handle": part }),
        Scheme::Agent => {
            json!({ "handle": part.rsplit('/').next(), "operator": part.split_once('/').map(|(operator, _)| operator) })
        }
        Scheme::Task | Scheme::Run => json!({ "id": part }),
        Scheme::Channel => json!({ "name": part }),
        Scheme::A2a => json!({ "alias": part }),
    };
    Ok(over(json!({ "kind": kind, "address": address }), &members))
}

/// Each message among a vector's facts is partial, and is laid over a question from a client.
fn facts(given: &Value) -> Result<state::Facts> {
    let root = json!({ "id": "m-root", "from": "agent:client", "to": ["human:owner"], "kind": "question", "body": "q", "blocking": true });
    let whole = |partial: &Value| over(envelope(&root, CLOCK), partial);
    let mut facts = over(json!({ "root": {} }), given);
    for (name, fact) in facts.as_object_mut().into_iter().flatten() {
        match (name.as_str(), &*fact) {
            ("root" | "answer", Value::Object(_)) => *fact = whole(fact),
            ("openQuestions" | "scope", Value::Array(messages)) => *fact = messages.iter().map(whole).collect(),
            _ => {}
        }
    }
    typed(&facts)
}
