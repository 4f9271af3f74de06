//! The routes under `/api` (DMP's Appendix A). The engine applies the read rule to each.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::call::{Call, ok, respond, stream};
use crate::api::guard::{LogRequest, StatusRequest};
use crate::api::mail::*;
use crate::api::server::Handled;
use crate::api::{Listed, Pending};
use crate::app::{guard, inbox};
use crate::base::json;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::store::Transaction;

use crate::mail::registry::FIELDS;

/// Declares a request's body.
macro_rules! body {
    ($(#[doc = $doc:literal])* $name:ident { $($(#[doc = $field_doc:literal])* $field:ident: $type:ty),* $(,)? }) => {
        $(#[doc = $doc])*
        #[derive(Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields)]
        pub struct $name { $($(#[doc = $field_doc])* $field: $type),* }
    };
}

pub(super) use body;

body!(Waiting {
    /// Dialogues first, then mail, then the mesh.
    pending: Vec<Pending>,
    /// The dialogues among those that are undecided.
    dialogues: Vec<Listed>,
});

body!(Closing {
    /// Why. An A2A client whose question this is will read it.
    reason: String,
});
body!(Membership {
    /// An address; by default the caller's.
    member: Option<String>,
});
body!(Registration {
    /// The last part of its address. One that starts with `a2a.` makes an A2A client.
    name: String,
    /// The program that it runs in.
    client: Option<String>,
});
body!(Registered {
    agent: Agent,
    /// Its bearer token, which is never shown again.
    token: String,
});
body!(Approval {
    /// The people whom an A2A client may write to; by default the store's owner.
    recipients: Option<Vec<String>>,
});
body!(Staging {
    status: ItemStatus,
    /// What it came to, in place of any earlier report.
    results: Option<WorkResults>,
});

body!(NewPeer {
    alias: String,
    /// Its card's URL, or its origin.
    url: String,
    /// Its bearer token or API key.
    credential: Option<String>,
    /// Only for the operator tier.
    allow_http: Option<bool>,
    /// Only for the operator tier.
    allow_other_origin: Option<bool>,
    per_hour: Option<u64>,
});

/// The body as a send input, with the header's key.
fn input(call: &Call<'_>, defaults: Value) -> Result<Value> {
    let mut input = defaults;
    json::extend(&mut input, call.object()?);
    if let Some(key) =
        input.as_object().into_iter().flat_map(|members| members.keys()).find(|key| !FIELDS.contains(&key.as_str()))
    {
        let refusal =
            Code::Invalid.on(key, format!("a message has no field {:?}", crate::base::text::excerpt(key, 80)));
        return Err(refusal.hint(format!("It has {}.", FIELDS.join(", "))));
    }
    if let Some(key) = call.header("idempotency-key") {
        json::extend(&mut input, json!({ "idempotencyKey": key }));
    }
    Ok(input)
}

fn stored(sent: &Sent) -> Handled {
    Handled { principal: Some(sent.message.from.clone()), ..respond(if sent.replayed { 200 } else { 201 }, sent) }
}

pub fn send(call: &Call<'_>) -> Result<Handled> {
    Ok(stored(&call.engine.send(&call.caller(), &input(call, json!({ "kind": "message" }))?)?))
}

pub fn reply(call: &Call<'_>) -> Result<Handled> {
    Ok(stored(&call.engine.reply(&call.caller(), call.parameter(), input(call, json!({ "body": "" }))?, true)?))
}

pub fn message(call: &Call<'_>) -> Result<Handled> {
    ok(&call.engine.peek(&call.caller(), call.parameter())?)
}

pub fn close(call: &Call<'_>) -> Result<Handled> {
    match call.typed()? {
        Closing { reason } if reason.trim().is_empty() => {
            Err(Code::Invalid.on("reason", "closing a question needs a reason"))
        }
        Closing { reason } => ok(&call.engine.close(&call.caller(), call.parameter(), &reason)?),
    }
}

pub fn answer(call: &Call<'_>) -> Result<Handled> {
    let answer = call.engine.wait(&call.caller(), call.parameter(), 0)?;
    let closed = answer.as_ref().map(|answer| call.engine.reason_of_close(&answer.message)).transpose()?.flatten();
    let waits = answer.is_none() && call.query("wait").is_some_and(|wait| wait != "0" && wait != "false");
    Ok(Handled { resume: waits.then(String::new), wait_seconds: 30, ..respond(200, &Awaited { answer, closed }) })
}

pub fn threads(call: &Call<'_>) -> Result<Handled> {
    ok(&call.engine.threads(&call.caller(), call.page(50)?)?)
}

pub fn thread(call: &Call<'_>) -> Result<Handled> {
    ok(&call.engine.thread(&call.caller(), call.parameter(), call.page(1000)?)?)
}

pub fn mailbox(call: &Call<'_>) -> Result<Handled> {
    let states = call.query("state").map_or(json!([]), |states| states.split(',').collect());
    let states: Vec<DeliveryState> = serde_json::from_value(states)
        .map_err(|_| Code::Invalid.on("state", "state lists held, sending, pushed, notified, read or answered"))?;
    let inbox = call.engine.inbox(&call.caller(), call.query("address").as_deref(), &states, call.page(50)?, false);
    // The library's name for that parameter is not the route's.
    ok(&inbox.map_err(|refusal| match refusal.field.as_deref() {
        Some("recipient") => Refusal {
            field: Some("address".into()),
            message: refusal.message.replacen("recipient", "address", 1),
            ..refusal
        },
        _ => refusal,
    })?)
}

pub fn unread(call: &Call<'_>) -> Result<Handled> {
    ok(&call.engine.unread_news(&call.caller(), call.page(50)?)?)
}

pub fn read(call: &Call<'_>) -> Result<Handled> {
    ok(&call.engine.read_delivery(&call.caller(), call.parameter())?)
}

pub fn channels(call: &Call<'_>) -> Result<Handled> {
    ok(&call.engine.channels(&call.caller())?)
}

fn set_member(call: &Call<'_>, joins: bool) -> Result<Handled> {
    let member = call.typed::<Membership>()?.member.or_else(|| call.query("member"));
    ok(&call.engine.set_member(&call.caller(), call.parameter(), member.as_deref(), joins)?)
}

pub fn join(call: &Call<'_>) -> Result<Handled> {
    set_member(call, true)
}

pub fn leave(call: &Call<'_>) -> Result<Handled> {
    set_member(call, false)
}

pub fn roster(call: &Call<'_>) -> Result<Handled> {
    ok(&Agents { agents: call.engine.agents(&call.caller())? })
}

/// The operator in its address keeps it from ever taking a local agent's name.
pub fn register(call: &Call<'_>) -> Result<Handled> {
    let Registration { name, client } = call.typed()?;
    let operator = call.address().strip_prefix("human:").unwrap_or("remote");
    let (mut agent, token) = call.engine.enrol(operator, &name, client.as_deref())?;
    // A stranger is not told who the owner is.
    agent.owner.retain(|_| call.token.is_some());
    Ok(respond(201, &Registered { agent, token }))
}

/// The CLI registers an unknown agent by approving it. Here that would let a typing error through.
fn known_agent(call: &Call<'_>) -> Result<String> {
    let address = format!("agent:{}", call.parameter().trim_start_matches("agent:"));
    let is_known = call.engine.agents(&call.caller())?.iter().any(|agent| agent.address == address);
    if is_known { Ok(address) } else { Err(Code::NotFound.on("agent", "there is no such agent")) }
}

fn set_agent(call: &Call<'_>, change: SetAgentRequest) -> Result<Handled> {
    ok(&call.engine.set_agent(&call.caller(), &change.agent(known_agent(call)?))?)
}

pub fn approve(call: &Call<'_>) -> Result<Handled> {
    if let Some(recipients) = call.typed::<Approval>()?.recipients {
        call.engine.set_recipients(&call.caller(), &known_agent(call)?, &recipients)?;
    }
    set_agent(call, SetAgentRequest::default().status(AgentStatus::Approved))
}

pub fn revoke(call: &Call<'_>) -> Result<Handled> {
    set_agent(call, SetAgentRequest::default().status(AgentStatus::Revoked))
}

pub fn mute(call: &Call<'_>) -> Result<Handled> {
    set_agent(call, SetAgentRequest::default().muted(true))
}

pub fn unmute(call: &Call<'_>) -> Result<Handled> {
    set_agent(call, SetAgentRequest::default().muted(false))
}

pub fn decisions(call: &Call<'_>) -> Result<Handled> {
    ok(&call.engine.open_questions(&call.caller(), false, call.page(1000)?)?)
}

pub fn questions(call: &Call<'_>) -> Result<Handled> {
    ok(&call.engine.questions_for(&call.caller(), call.page(1000)?)?)
}

pub fn search(call: &Call<'_>) -> Result<Handled> {
    ok(&call.engine.search(&call.caller(), &call.query("q").unwrap_or_default(), call.page(50)?)?)
}

pub fn pending(call: &Call<'_>) -> Result<Handled> {
    let (mut waiting, _) = inbox::outside_mail(call.world, true, false)?;
    inbox::add_mail(&mut waiting, &call.engine, &call.caller())?;
    // Outside a repository, or with a policy that cannot be read, nothing waits for a signature.
    let unsigned = crate::review::merge::waiting::for_a_signature(call.world).unwrap_or_default();
    ok(&Waiting { pending: [unsigned, waiting.pending].concat(), dialogues: waiting.dialogues })
}

pub fn me(call: &Call<'_>) -> Result<Handled> {
    ok(&call.token)
}

/// Its `resume` is mail's cursor and the guard's last number.
pub fn events(call: &Call<'_>) -> Result<Handled> {
    let decides = call.token.as_ref().is_some_and(|token| token.tier >= Tier::Decide);
    let logged = || crate::guard::log::last_number(&Transaction::begin(call.world, &call.engine.location, false)?);
    let logged = if decides { logged()? } else { 0 };
    let (after, mut events) = match call.request.resume.as_ref().and_then(|resume| resume.split_once(' ')) {
        Some((after, seen)) => {
            let has_grown = seen != logged.to_string();
            (
                after.into(),
                Vec::from_iter(has_grown.then(|| json!({ "type": "guard.logged", "number": logged, "cursor": after }))),
            )
        }
        None => {
            let after = call
                .header("last-event-id")
                .map(String::from)
                .or(call.query("after"))
                .map_or_else(|| call.engine.head(), Ok)?;
            (after.clone(), vec![json!({ "type": "hello", "cursor": after })])
        }
    };
    let quiet = call.request.quiet_until.as_ref().filter(|_| !decides).and_then(|version| version.split(' ').next());
    let after = quiet.map(String::from).into_iter().fold(after, Ord::max);
    let changes = call.engine.changes(&call.caller(), &after)?;
    events.extend(changes.events);
    Ok(Handled {
        wait_seconds: (!changes.has_more).into(),
        concerns: (!changes.has_more).then(|| if decides { "*" } else { call.address() }.into()),
        ..stream(events, Some(format!("{} {logged}", changes.cursor)))
    })
}

pub fn items(call: &Call<'_>) -> Result<Handled> {
    let items = call.engine.items(&call.caller())?;
    ok(&Items { last_replies: call.engine.last_replies(&items)?, items })
}

/// Only the status: tying a runtime to an item decides what the server launches, and is left to its operator.
pub fn set_item(call: &Call<'_>) -> Result<Handled> {
    let id = call.parameter().trim_start_matches("task:");
    let Staging { status, results } = call.typed()?;
    if !call.engine.items(&call.caller())?.iter().any(|item| item.id == id) {
        return Err(Code::NotFound.on("item", "there is no such work item"));
    }
    ok(&call.engine.set_item(&call.caller(), &SetItemRequest::default().item(id).status(status).results(results))?)
}

pub fn peers(call: &Call<'_>) -> Result<Handled> {
    ok(&Peers { peers: call.engine.peers(&call.caller())? })
}

pub fn add_peer(call: &Call<'_>) -> Result<Handled> {
    let NewPeer { alias, url, credential, allow_http, allow_other_origin, per_hour } = call.typed()?;
    let request = AddPeerRequest::default().alias(alias).url(url).credential(credential).per_hour(per_hour);
    let request = request.allow_http(allow_http == Some(true)).allow_other_origin(allow_other_origin == Some(true));
    let is_operator = call.token.as_ref().is_some_and(|token| token.tier == Tier::Operator);
    Ok(respond(201, &call.engine.add_peer(&call.caller(), &request, is_operator)?))
}

pub fn remove_peer(call: &Call<'_>) -> Result<Handled> {
    ok(&call.engine.remove_peer(&call.caller(), call.parameter())?)
}

pub fn systems(call: &Call<'_>) -> Result<Handled> {
    let request = StatusRequest::default().system(call.query("system"));
    let own = call.engine.own_addresses(&call.caller())?;
    ok(&guard::status_for(call.world, &call.engine.location, &request, own)?)
}

pub fn turns(call: &Call<'_>) -> Result<Handled> {
    let own = call.engine.own_addresses(&call.caller())?.unwrap_or_else(|| vec![call.address().into()]);
    ok(&guard::status_for(call.world, &call.engine.location, &StatusRequest::default().all(true), Some(own))?)
}

pub fn guard_log(call: &Call<'_>) -> Result<Handled> {
    let request =
        LogRequest::default().system(call.query("system")).after(call.number("after")?).limit(call.number("limit")?);
    ok(&guard::read_log(call.world, &call.engine.location, &request.before(call.number("before")?))?)
}

pub fn health(call: &Call<'_>) -> Result<Handled> {
    if call.request.doubts_writes {
        call.engine.try_writing()?;
    }
    call.engine.head().and_then(|_| ok(&json!({ "ok": true })))
}
