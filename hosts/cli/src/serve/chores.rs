//! What the server does unasked: notices changes, recovers, relays to peers, and runs woken turns.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use onrecord::Refusal;
use onrecord::api::mail::RecoverRequest;
use onrecord::api::server::TendRequest;
use tokio::task::{JoinHandle, spawn_blocking};

use super::Server;

const TICK: Duration = Duration::from_millis(100);
const RECOVERY: Duration = Duration::from_secs(5);
/// A slow peer or a long turn holds one of these, and the others go on.
const MOST_RELAYS: usize = 4;
const MOST_TURNS: usize = 4;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Chore {
    Recover,
    Relay(usize),
    Turn(String),
}

impl Chore {
    fn perform(&self, server: &Arc<Server>) -> Result<(), Refusal> {
        let store = server.options.store.clone();
        let watcher = Arc::clone(server);
        let onrecord = server.onrecord.clone().stop_when(move || watcher.is_stopping());
        match self {
            Self::Recover => drop(onrecord.call(&RecoverRequest::default().store(store).defer(true))?),
            Self::Relay(_) => loop {
                let tended = onrecord.call(&TendRequest::default().store(store.clone()))?;
                if let Some(failure) = &tended.failure {
                    server.log(failure);
                }
                if !tended.due || server.is_stopping() {
                    break;
                }
            },
            Self::Turn(item) => {
                let woken = onrecord.call(&RecoverRequest::default().store(store).items([item.clone()]))?.woken;
                // Its message may quote the agent, and the sender has been told it.
                for error in woken.iter().flat_map(|woken| &woken.error) {
                    server.log(&format!("task:{item}: {}", error.code));
                }
            }
        }
        Ok(())
    }

    /// The least time between two starts.
    fn interval(&self) -> Duration {
        match self {
            Self::Recover => RECOVERY,
            Self::Relay(_) => TICK,
            Self::Turn(_) => 10 * TICK,
        }
    }
}

pub async fn run(server: Arc<Server>) {
    let mut started = BTreeMap::<Chore, (Instant, JoinHandle<()>)>::new();
    let mut last_failure = None;
    while !server.is_stopping() {
        let onrecord = server.onrecord.clone();
        let request = TendRequest::default().store(server.options.store.clone()).dry_run(true);
        let request = request.since(server.news.borrow().version.clone());
        let Ok(outcome) = spawn_blocking(move || onrecord.call(&request)).await else { break };
        let failure = outcome.as_ref().err().map(ToString::to_string);
        if failure != last_failure {
            server.log(&failure.as_ref().map_or("the store is back".into(), |failure| format!("error: {failure}")));
            last_failure = failure;
        }
        started.retain(|chore, (at, handle)| !handle.is_finished() || at.elapsed() < chore.interval());
        let mut due = Vec::new();
        if let Ok(tended) = outcome {
            server.news.send_if_modified(|news| news.take(tended.version, tended.concerned));
            due.push(Chore::Recover);
            due.extend((0..MOST_RELAYS).map(Chore::Relay).find(|chore| tended.due && !started.contains_key(chore)));
            let turns =
                started.iter().filter(|(chore, (_, handle))| matches!(chore, Chore::Turn(_)) && !handle.is_finished());
            let room = if server.options.no_turns { 0 } else { MOST_TURNS.saturating_sub(turns.count()) };
            due.extend(
                tended.waking.into_iter().map(Chore::Turn).filter(|chore| !started.contains_key(chore)).take(room),
            );
        }
        for chore in due {
            let server = Arc::clone(&server);
            let own = chore.clone();
            let perform =
                move || own.perform(&server).unwrap_or_else(|refusal| server.log_failure(&refusal.to_string()));
            started.entry(chore).or_insert_with(|| (Instant::now(), spawn_blocking(perform)));
        }
        tokio::time::sleep(TICK).await;
    }
    for (_, handle) in started.into_values() {
        let _ = handle.await;
    }
}
