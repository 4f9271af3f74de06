//! One request: its checks, its calls into the core, and its response, which may be a stream.

use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use axum::body::{self, Body};
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, stream};
use onrecord::api::server::{HandleRequest, Handled};
use serde_json::json;
use tokio::sync::{OwnedSemaphorePermit, watch};
use tokio::time::{sleep, timeout};

use super::news::News;
use super::{PATIENCE, Server, origin};

const MOST_BYTES: usize = 1 << 20;
/// A waiting request looks again this often even if no mail has come, for a revocation or a work item's status.
const LOOK_AGAIN: Duration = Duration::from_secs(1);
/// The same for a stream that is told when it is concerned.
const LOOK_ANYWAY: Duration = Duration::from_secs(60);
/// How long a request may queue while all calls are busy, as they are when the store hangs.
const LONGEST_QUEUE: Duration = Duration::from_secs(10);

const FILES: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("../../web/index.html")),
    ("/inbox.css", "text/css", include_str!("../../web/inbox.css")),
    ("/inbox.js", "text/javascript", include_str!("../../web/inbox.js")),
    ("/client.js", "text/javascript", include_str!("../../web/client.js")),
    ("/elements.js", "text/javascript", include_str!("../../web/elements.js")),
    ("/blocks.js", "text/javascript", include_str!("../../web/blocks.js")),
    ("/deciding.js", "text/javascript", include_str!("../../web/deciding.js")),
    ("/keys.js", "text/javascript", include_str!("../../web/keys.js")),
    ("/moves.js", "text/javascript", include_str!("../../web/moves.js")),
    ("/numbers.js", "text/javascript", include_str!("../../web/numbers.js")),
    ("/review.js", "text/javascript", include_str!("../../web/review.js")),
    ("/scrolling.js", "text/javascript", include_str!("../../web/scrolling.js")),
    ("/search.js", "text/javascript", include_str!("../../web/search.js")),
    ("/guard.js", "text/javascript", include_str!("../../web/guard.js")),
    ("/mail.js", "text/javascript", include_str!("../../web/mail.js")),
    ("/passkeys.js", "text/javascript", include_str!("../../web/passkeys.js")),
    ("/reviews.js", "text/javascript", include_str!("../../web/reviews.js")),
    ("/waiting.js", "text/javascript", include_str!("../../web/waiting.js")),
    ("/work.js", "text/javascript", include_str!("../../web/work.js")),
    ("/openapi.json", "application/json", include_str!("../../web/openapi.json")),
];

/// A review's page has its style inline.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; \
    img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// What a log line says of a request. It has nothing that the caller wrote but the method.
#[derive(Clone, Default)]
struct Logged {
    route: Option<String>,
    principal: Option<String>,
}

pub async fn answer(State((server, from)): State<(Arc<Server>, IpAddr)>, request: Request) -> Response {
    let started = Instant::now();
    let (parts, body) = request.into_parts();
    let mut logged = Logged::default();
    let method = parts.method.clone();
    let is_a2a = parts.uri.path().starts_with("/a2a/");
    let mut response = respond(&server, from, parts, body, &mut logged)
        .await
        .unwrap_or_else(|(status, why)| refusal(status, why, is_a2a));
    let fixed = [
        ("content-security-policy", POLICY),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "no-referrer"),
        ("cache-control", "no-store"),
    ];
    for (name, value) in fixed {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    if !server.is_quiet {
        let [route, principal] = [logged.route, logged.principal].map(|known| known.unwrap_or("-".into()));
        server.log(&format!(
            "{from} {principal} {method:.8} {route} {} {} ms",
            response.status().as_u16(),
            started.elapsed().as_millis(),
            method = method.as_str()
        ));
    }
    response
}

fn refusal(status: StatusCode, message: &str, is_a2a: bool) -> Response {
    let (code, name) = match status.as_u16() {
        403 => ("forbidden", "PERMISSION_DENIED"),
        413 => ("too-large", "INVALID_ARGUMENT"),
        429 => ("limited", "RESOURCE_EXHAUSTED"),
        503 => ("unavailable", "UNAVAILABLE"),
        _ => ("invalid", "INVALID_ARGUMENT"),
    };
    let info =
        json!({ "@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": name, "domain": "a2a-protocol.org" });
    let body = if is_a2a {
        json!({ "error": { "code": status.as_u16(), "status": name, "message": message, "details": [info] } })
    } else {
        json!({ "error": message, "code": code })
    };
    let retry = matches!(status.as_u16(), 429 | 503).then_some([(header::RETRY_AFTER, "1")]);
    (status, [(header::CONTENT_TYPE, "application/json")], retry, body.to_string()).into_response()
}

type Refused = (StatusCode, &'static str);

async fn respond(
    server: &Arc<Server>,
    from: IpAddr,
    mut parts: Parts,
    body: Body,
    logged: &mut Logged,
) -> Result<Response, Refused> {
    let origin = origin::check(&parts.headers, server.options.public_url.as_ref())
        .map_err(|why| (StatusCode::FORBIDDEN, why))?;
    let credential = parts.headers.get(header::AUTHORIZATION).or(parts.headers.get(header::SEC_WEBSOCKET_PROTOCOL));
    let secret = credential.and_then(|value| value.to_str().ok()?.rsplit([' ', '\t', ',']).next());
    let token = server.limits.token(secret.unwrap_or_default());
    if !server.limits.admit(token, from) {
        return Err((StatusCode::TOO_MANY_REQUESTS, "too many requests"));
    }
    if let Some((path, kind, text)) =
        FILES.iter().find(|file| file.0 == parts.uri.path() && [Method::GET, Method::HEAD].contains(&parts.method))
    {
        logged.route = Some((*path).into());
        return Ok(([(header::CONTENT_TYPE, *kind)], *text).into_response());
    }
    let bytes = timeout(PATIENCE, body::to_bytes(body, MOST_BYTES))
        .await
        .map_err(|_| (StatusCode::REQUEST_TIMEOUT, "the body came too slowly"))?;
    let bytes = bytes.map_err(|_| (StatusCode::PAYLOAD_TOO_LARGE, "the body is over 1 MiB, or was cut off"))?;
    if parts.method == Method::POST && parts.uri.path() == "/enter" {
        logged.route = Some("/enter".into());
        let token = server.entrance.as_ref().and_then(|entrance| entrance.redeem(&bytes));
        let token = token.ok_or((StatusCode::FORBIDDEN, "this link has been used, or is too old"))?;
        return Ok(
            ([(header::CONTENT_TYPE, "application/json")], json!({ "token": token }).to_string()).into_response()
        );
    }
    let is_health = parts.uri.path() == "/health";
    let headers =
        parts.headers.iter().map(|(name, value)| format!("{name}: {}", String::from_utf8_lossy(value.as_bytes())));
    let request = HandleRequest::default()
        .store(server.options.store.clone())
        .method(if parts.method == Method::HEAD { "GET" } else { parts.method.as_str() })
        .target(parts.uri.path_and_query().map_or("/", |target| target.as_str()))
        .headers(Vec::from_iter(headers))
        .body(String::from_utf8(bytes.into()).map_err(|_| (StatusCode::BAD_REQUEST, "the body is not UTF-8"))?)
        .origin(origin)
        .doubts_writes(is_health && server.doubts_writes.load(Ordering::Relaxed))
        .wait_seconds(server.options.a2a_wait);

    let mut exchange =
        Exchange { server: Arc::clone(server), news: server.news.subscribe(), seen: 0, request, _place: None };
    let mut handled =
        exchange.call().await.ok_or((StatusCode::SERVICE_UNAVAILABLE, "the server cannot answer at the moment"))?;
    if handled.failure.is_some() || (exchange.request.doubts_writes && handled.status == 200) {
        server.doubts_writes.store(handled.failure.is_some(), Ordering::Relaxed);
    }
    *logged = Logged { route: handled.route.take(), principal: handled.principal.take() };
    if logged.principal.is_some() {
        server.limits.recognize(token);
    }
    if handled.resume.is_some() {
        exchange._place = server.limits.place(token);
        match (&exchange._place, &parts.method) {
            (Some(_), _) => {}
            // Its message is stored by now, so it gets its task as that stands.
            (None, &Method::POST) if !parts.uri.path().ends_with(":subscribe") => handled.resume = None,
            (None, _) => return Err((StatusCode::TOO_MANY_REQUESTS, "too many of this token's requests are waiting")),
        }
    }
    let headers = std::mem::take(&mut handled.headers);
    let mut response = match (&handled.events, parts.uri.path()) {
        (None, _) => {
            let handled = exchange.best(handled).await;
            (StatusCode::from_u16(handled.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), handled.body)
                .into_response()
        }
        (Some(_), "/ws") => {
            let upgrade = WebSocketUpgrade::from_request_parts(&mut parts, &()).await;
            let upgrade = upgrade.map_err(|_| {
                (StatusCode::UPGRADE_REQUIRED, "this route takes a WebSocket; /api/events has the same events")
            })?;
            upgrade
                .protocols(["bearer"])
                .max_message_size(4096)
                .on_upgrade(|socket| forward(socket, exchange.events(handled)))
        }
        (Some(_), _) => {
            let events = exchange.events(handled).map(|event| Ok::<_, Infallible>(server_sent(&event)));
            Sse::new(events).keep_alive(KeepAlive::default()).into_response()
        }
    };
    let header =
        |(name, value): (String, String)| HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
    for (name, value) in headers.into_iter().filter_map(header) {
        response.headers_mut().insert(name, value);
    }
    Ok(response)
}

/// Its id is what a standard client sends back when it connects again.
fn server_sent(event: &str) -> Event {
    let cursor = serde_json::from_str::<serde_json::Value>(event)
        .ok()
        .and_then(|event| Some(event.get("cursor")?.as_str()?.to_owned()));
    cursor.into_iter().fold(Event::default(), Event::id).data(event)
}

async fn forward(mut socket: WebSocket, events: impl Stream<Item = String>) {
    let mut events = std::pin::pin!(events);
    loop {
        let message = tokio::select! {
            event = events.next() => event.map_or(Message::Close(None), Message::text),
            said = socket.recv() => if matches!(said, Some(Ok(_))) { continue } else { return },
            () = sleep(PATIENCE) => Message::Ping(Default::default()),
        };
        let is_last = matches!(message, Message::Close(_));
        if !timeout(PATIENCE, socket.send(message)).await.is_ok_and(|sent| sent.is_ok()) || is_last {
            return;
        }
    }
}

/// Whose changes a stream is repeated for, and after how long it is repeated anyway.
fn waiting_for(handled: &Handled) -> (String, Duration) {
    match &handled.concerns {
        Some(address) => (address.clone(), LOOK_ANYWAY),
        None => ("*".into(), Duration::from_secs(handled.wait_seconds)),
    }
}

struct Exchange {
    server: Arc<Server>,
    request: HandleRequest,
    news: watch::Receiver<News>,
    /// The last change that was known before its last call.
    seen: u64,
    _place: Option<OwnedSemaphorePermit>,
}

impl Exchange {
    async fn call(&mut self) -> Option<Handled> {
        let Ok(place) = timeout(LONGEST_QUEUE, Arc::clone(&self.server.calls).acquire_owned()).await else {
            self.server.log_failure("every call has been waiting on the store for 10 s");
            return None;
        };
        self.seen = self.news.borrow_and_update().count;
        let server = Arc::clone(&self.server);
        let request = self.request.clone();
        // The place goes with the call, which runs on if its client leaves.
        let outcome = tokio::task::spawn_blocking(move || (server.onrecord.call(&request), place).0).await.ok()?;
        let handled = outcome.inspect_err(|refusal| self.server.log_failure(&refusal.to_string())).ok()?;
        if let Some(cause) = &handled.failure {
            self.server.log_failure(cause);
        }
        Some(handled)
    }

    /// The response to the same request once a change concerns `address`, or after `pause`; `None` at a shutdown.
    async fn again(&mut self, resume: String, address: &str, pause: Duration) -> Option<Handled> {
        self.request.resume = Some(resume);
        self.request.quiet_until = None;
        let seen = self.seen;
        let quiet_until = &mut self.request.quiet_until;
        let concerned = self.news.wait_for(|news| {
            let is_concerned = news.concerns(address, seen);
            if !is_concerned && news.count > seen {
                quiet_until.clone_from(&news.version);
            }
            is_concerned
        });
        tokio::select! {
            biased;
            () = self.server.stopped() => return None,
            () = async { drop(timeout(pause, concerned).await) } => {}
        }
        self.call().await
    }

    /// The last word on a request that waits. What it stored stands, so a later failure of the store is not its answer.
    async fn best(mut self, mut handled: Handled) -> Handled {
        let deadline = tokio::time::Instant::now() + Duration::from_secs(handled.wait_seconds);
        while let Some(resume) = handled.resume.clone() {
            match tokio::time::timeout_at(deadline, self.again(resume, "*", LOOK_AGAIN)).await {
                Ok(Some(next)) if next.status < 500 => handled = next,
                Ok(Some(_)) => {}
                _ => break,
            }
        }
        handled
    }

    /// It ends when the core says so, or refuses, as it does a token that has been revoked since.
    fn events(self, first: Handled) -> impl Stream<Item = String> + Send + 'static {
        let start = (self, waiting_for(&first), first.resume);
        let later = stream::unfold(start, async |(mut exchange, (address, pause), resume)| {
            let next = exchange.again(resume.clone()?, &address, pause).await?;
            Some(match (next.status, waiting_for(&next)) {
                (500.., _) => (stream::iter(Vec::new()), (exchange, ("*".into(), LOOK_AGAIN), resume)),
                (_, wait) => (stream::iter(next.events?), (exchange, wait, next.resume)),
            })
        });
        stream::iter(first.events.unwrap_or_default()).chain(later.flatten())
    }
}
