//! The server, less its sockets: finds a request's route and its caller, and keeps peers' mail moving.

mod a2a;
mod api;
mod call;
#[cfg(feature = "schema")]
pub mod openapi;
mod passkeys;
mod reviews;
mod routes;

use self::call::Call;
use self::routes::{Access, ROUTES};
use crate::api::mail::Tier;
use crate::api::server::{HandleRequest, Handled, TendRequest, Tended};
use crate::app::mail_store::store_path;
use crate::app::screen::Guard;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::store::Transaction;
use crate::mail::a2a::network;
use crate::mail::{Engine, Imported, tokens};
use crate::world::World;

pub fn handle(world: &dyn World, request: &HandleRequest) -> Result<Handled> {
    let host = Imported::new(world);
    let guard = Guard::default();
    let engine = Engine::new(world, &host, store_path(world, request.store.as_deref())?).screened(&guard);
    let mut call = Call::new(world, engine, request);
    let (route, outcome) = dispatch(&mut call);
    let is_a2a = request.target.starts_with(a2a::ROOT);
    let cause = outcome
        .as_ref()
        .err()
        .filter(|refusal| status(refusal) >= 500 && refusal.field.as_deref() != Some(network::PEER));
    let cause = cause.map(|refusal| refusal.message.clone());
    let mut handled = outcome.unwrap_or_else(|refusal| if is_a2a { a2a::failure(&refusal) } else { failure(&refusal) });
    let extra = match handled.status {
        401 => Some(("www-authenticate", "Bearer")),
        429 => Some(("retry-after", "60")),
        503 => Some(("retry-after", "1")),
        _ => None,
    };
    handled.headers.extend(extra.map(|(name, value)| (name.into(), value.into())));
    Ok(Handled {
        route,
        failure: cause,
        principal: call.token.map(|token| token.address).or(handled.principal),
        ..handled
    })
}

fn dispatch(call: &mut Call<'_>) -> (Option<String>, Result<Handled>) {
    let path = call.request.target.split('?').next().unwrap_or_default();
    let mut fitting = ROUTES.iter().filter_map(|route| Some((route, routes::capture(route.path, path)?))).peekable();
    let is_known = fitting.peek().is_some();
    let Some((route, parameters)) = fitting.find(|(route, _)| route.method == call.request.method) else {
        let refusal = if is_known {
            Code::BadRequest.on("method", "that route has other methods")
        } else {
            Code::NotFound.on("route", "there is no such route")
        };
        return (None, Err(refusal));
    };
    call.parameters = parameters;
    let outcome = admit(call, route.access).and_then(|()| (route.handler)(call));
    // Who is asking comes before anything that is wrong with the question.
    let outcome = outcome.or_else(|refusal| match route.access {
        Access::Sender if status(&refusal) != 503 => admit(call, Access::Member).and(Err(refusal)),
        _ => Err(refusal),
    });
    (Some(route.path.into()), outcome)
}

fn admit(call: &mut Call<'_>, access: Access) -> Result<()> {
    let digest = match (access, call.bearer()) {
        (Access::Anyone, _) | (Access::Sender, Some(_)) => return Ok(()),
        (Access::Optional, None) if call.header("authorization").is_none() => return Ok(()),
        (_, digest) => digest.ok_or_else(tokens::unknown)?,
    };
    let token = call.token.insert(call.engine.identify(&digest, access == Access::Client)?);
    if access == Access::Decider && token.tier < Tier::Decide {
        Err(Code::Forbidden.on("from", "this is only for a person who decides"))
    } else {
        Ok(())
    }
}

fn status(refusal: &Refusal) -> u16 {
    let is = |codes: &[Code]| codes.iter().any(|code| refusal.is(*code));
    match refusal.field.as_deref() {
        Some(tokens::FIELD) if is(&[Code::Forbidden]) => 401,
        Some("method") if is(&[Code::BadRequest]) => 405,
        _ if is(&[Code::Invalid, Code::BadRequest, Code::InvalidDecision]) => 400,
        _ if is(&[Code::Forbidden]) => 403,
        _ if is(&[Code::NotFound, Code::DialogueNotFound]) => 404,
        _ if is(&[Code::TooLarge]) => 413,
        _ if is(&[Code::Limited]) => 429,
        _ if is(&[Code::Unavailable, Code::Io, Code::UnknownFormat, Code::Cancelled]) => 503,
        _ if is(&[Code::Internal]) => 500,
        _ => 409,
    }
}

/// A failure of the store names where it is, which is for the operator's eyes.
fn public_message(refusal: &Refusal) -> &str {
    match status(refusal) {
        500.. if refusal.field.as_deref() != Some(network::PEER) => "the server cannot use its store at the moment",
        _ => &refusal.message,
    }
}

fn failure(refusal: &Refusal) -> Handled {
    let status = status(refusal);
    let code = match status {
        400 => Code::Invalid.name(),
        503 => Code::Unavailable.name(),
        _ => &refusal.code,
    };
    let mut body = serde_json::json!({ "error": public_message(refusal), "code": code, "field": refusal.field, "hint": refusal.hint });
    if let Some(members) = body.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    call::respond(status, &body)
}

pub fn tend(world: &dyn World, request: &TendRequest) -> Result<Tended> {
    let host = Imported::new(world);
    let engine = Engine::new(world, &host, store_path(world, request.store.as_deref())?);
    let failure = if request.dry_run { None } else { engine.relay()? };
    let logged = crate::guard::log::last_number(&Transaction::begin(world, &engine.location, false)?)?;
    // A version is mail's cursor, the guard's last number, and how many have lost their access.
    let since = request.since.as_ref().and_then(|since| since.split(' ').collect::<Vec<_>>().try_into().ok());
    let news = engine.news(since.map(|[cursor, _, barred]: [&str; 3]| (cursor, barred)))?;
    Ok(Tended {
        version: format!("{} {logged} {}", news.cursor, news.barred),
        concerned: news.concerned,
        due: engine.is_relay_due()?,
        failure,
        waking: engine.waking()?,
    })
}
