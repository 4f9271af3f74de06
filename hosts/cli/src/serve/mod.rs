//! `onrecord serve`: the sockets around the core's `server` operations.

mod chores;
mod entrance;
mod exchange;
mod limits;
mod news;
mod origin;

use std::net::SocketAddr;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::Router;
use clap::Args;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use onrecord::api::mail::{RecoverRequest, TokensRequest};
use onrecord::{Code, Onrecord, Refusal};
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Semaphore, watch};

use self::entrance::Entrance;
use self::limits::Limits;
use self::news::News;
use self::origin::PublicUrl;
use crate::exit::Exit;
use crate::runner::Runner;
use crate::terminal;

const MOST_CONNECTIONS: usize = 900;
/// Calls into the core at once, each with a thread and a connection to the store.
const MOST_CALLS: usize = 16;
/// For a request's head, for its body, and for the requests that are running at a shutdown.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct Serve {
    /// Where to listen; port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7420")]
    listen: String,
    /// The database: a file or a PostgreSQL URL [default: ONRECORD_STORE, or else this repository's]
    #[arg(long, value_name = "STORE")]
    store: Option<String>,
    /// The URL that clients reach it at, as through a proxy that adds TLS
    #[arg(long, value_name = "URL")]
    public_url: Option<PublicUrl>,
    /// Requests a second for each token, and for each address that has none
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    rate: u32,
    /// How long a blocking A2A call waits
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(..=600))]
    a2a_wait: u64,
    /// Launch no agent: leave woken work items to another server, or to `mail recover`
    #[arg(long)]
    no_turns: bool,
    /// Open the inbox in a browser, signed in as the store's owner by a link that works once
    #[arg(long)]
    open: bool,
}

struct Server {
    onrecord: Onrecord,
    options: Serve,
    is_quiet: bool,
    limits: Limits,
    calls: Arc<Semaphore>,
    entrance: Option<Entrance>,
    /// Whether a request has failed on the store since `/health` last wrote to it.
    doubts_writes: AtomicBool,
    /// The last failure that was logged, and when.
    last_failure: Mutex<Option<(String, Instant)>>,
    news: watch::Sender<News>,
    /// Each connection holds a receiver, so that the last one's end can be awaited.
    stopping: watch::Sender<bool>,
}

impl Server {
    fn log(&self, line: &str) {
        terminal::complain(&format!("{}\n", terminal::harmless(line)));
    }

    /// A cause that repeats is logged once in a while.
    fn log_failure(&self, cause: &str) {
        let mut last = self.last_failure.lock().unwrap_or_else(PoisonError::into_inner);
        if last.as_ref().is_none_or(|(known, at)| known != cause || at.elapsed() > Duration::from_secs(10)) {
            self.log(&format!("error: {cause}"));
            *last = Some((cause.into(), Instant::now()));
        }
    }

    fn is_stopping(&self) -> bool {
        *self.stopping.borrow()
    }

    async fn stopped(&self) {
        let _ = self.stopping.subscribe().wait_for(|stopping| *stopping).await;
    }
}

pub fn run(Runner { onrecord, json, quiet }: Runner, options: Serve) -> Result<Exit, Refusal> {
    // Also refuses inside an agent's turn, which must not answer for people.
    let has_tokens = !onrecord.call(&TokensRequest::default().store(options.store.clone()))?.tokens.is_empty();
    onrecord.call(&RecoverRequest::default().store(options.store.clone()).defer(true))?;
    let failed = |error: std::io::Error| Code::Io.refuse(format!("cannot serve at {}: {error}", options.listen));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    let (listener, mut interrupt, mut terminate) = runtime
        .block_on(async {
            Ok((
                TcpListener::bind(&options.listen).await?,
                signal(SignalKind::interrupt())?,
                signal(SignalKind::terminate())?,
            ))
        })
        .map_err(failed)?;
    let address = listener.local_addr().map_err(failed)?;
    let entrance = options.open.then(|| Entrance::new(&onrecord, &options.store)).transpose()?;
    announce(address, &options, json, has_tokens, entrance.as_ref());
    let limits = Limits::new(options.rate);
    let calls = Semaphore::new(MOST_CALLS).into();
    let (news, stopping, doubts_writes, last_failure) = Default::default();
    let server = Arc::new(Server {
        onrecord,
        options,
        is_quiet: quiet,
        limits,
        calls,
        entrance,
        doubts_writes,
        last_failure,
        news,
        stopping,
    });
    runtime.block_on(async {
        let chores = tokio::spawn(chores::run(Arc::clone(&server)));
        let mut signalled = async || tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} };
        tokio::select! { () = accept(&server, listener) => {}, () = signalled() => {} }
        server.stopping.send_replace(true);
        let drained = async { (server.stopping.closed().await, chores.await) };
        tokio::select! { _ = tokio::time::timeout(PATIENCE, drained) => {}, () = signalled() => {} }
    });
    runtime.shutdown_background();
    server.entrance.iter().try_for_each(|entrance| entrance.close(&server.onrecord, &server.options.store))?;
    Ok(Exit::Done)
}

fn announce(address: SocketAddr, options: &Serve, json: bool, has_tokens: bool, entrance: Option<&Entrance>) {
    let url = format!("http://{address}");
    // A passkey needs a host's name.
    let is_here = address.ip().is_loopback() || address.ip().is_unspecified();
    let direct = if is_here { format!("http://localhost:{}", address.port()) } else { url.clone() };
    let origin = options.public_url.as_ref().map_or(&direct, |public| &public.origin);
    let link = entrance.map(|entrance| format!("{origin}/#enter/{}", entrance.code));
    terminal::print(&match (&link, json) {
        (None, true) => terminal::json_line(&serde_json::json!({ "url": url })),
        (Some(link), true) => terminal::json_line(&serde_json::json!({ "url": url, "link": link })),
        (None, false) => format!("Listening on {url}\n"),
        (Some(link), false) => format!("Listening on {url}\nThis link signs you in once, within ten minutes: {link}\n"),
    });
    // Where there is no browser, the link has been printed.
    for link in link.iter().filter(|_| !json) {
        let _ = open::that_detached(link);
    }
    if !address.ip().is_loopback() && options.public_url.is_none() {
        terminal::complain("warning: tokens cross the network in the clear; add a proxy with TLS, and --public-url\n");
    }
    if !has_tokens && !json && link.is_none() {
        terminal::complain("To sign in, add --open, or make a token: onrecord token create human:owner\n");
    }
}

async fn accept(server: &Arc<Server>, listener: TcpListener) {
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        match listener.accept().await {
            Ok((stream, from)) => {
                let connection = connect(Arc::clone(server), stream, from);
                tokio::spawn(async move { (connection.await, place).0 });
            }
            // Out of descriptors, most likely.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

/// Not `axum::serve`, which would wait for a request's head for ever.
async fn connect(server: Arc<Server>, stream: TcpStream, from: SocketAddr) {
    let _alive = server.stopping.subscribe();
    let _ = stream.set_nodelay(true);
    let routes = Router::new().fallback(exchange::answer).with_state((Arc::clone(&server), from.ip()));
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(64 * 1024);
    let mut connection = std::pin::pin!(
        builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes)).with_upgrades()
    );
    tokio::select! {
        _ = connection.as_mut() => return,
        () = server.stopped() => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}
