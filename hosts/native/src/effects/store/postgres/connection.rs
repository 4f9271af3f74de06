//! A connection that never waits for ever. The kernel of a stopped server still answers, so TCP notices nothing.

use std::time::Duration;

use onrecord_core::world::{Effect, Fault};
use tokio::runtime::Runtime;
use tokio::time::{sleep, timeout};
use tokio_postgres::{Client, SimpleQueryMessage};

use super::url::Url;
use super::{fault, tls};
use crate::effects::other;

/// After this long with no answer, a second connection asks whether the server is there, and waits as long again.
const SUSPICIOUS: Duration = Duration::from_secs(5);
/// For a server that is there. It is longer than any wait for a lock.
const LONGEST: Duration = Duration::from_secs(60);

pub enum Failure {
    Said(tokio_postgres::Error),
    Silent(Duration),
}

impl Failure {
    pub fn fault(self) -> Fault {
        match self {
            Self::Said(error) => fault(error),
            Self::Silent(waited) => other(format!("the database gave no answer within {} s", waited.as_secs())),
        }
    }
}

pub struct Connection {
    client: Client,
    /// `None` once it has been given up, when it may be in the middle of an answer.
    runtime: Option<Runtime>,
    /// Its URL, less the schema.
    pub server: String,
    pub pid: u32,
}

impl Connection {
    pub fn open(url: &Url) -> Effect<Self> {
        let (config, verification) = url.config()?;
        let connector = tls::connector(&verification)?;
        let patience = config.get_connect_timeout().copied().unwrap_or(LONGEST);
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(crate::effects::fault)?;
        let patience = patience * config.get_hosts().len().max(1) as u32;
        let connected = runtime.block_on(async { timeout(patience, config.connect(connector)).await });
        let (client, traffic) = connected.map_err(|_| Failure::Silent(patience).fault())?.map_err(fault)?;
        runtime.spawn(traffic);
        Ok(Self { client, runtime: Some(runtime), server: url.server.clone(), pid: std::process::id() })
    }

    pub fn query(&mut self, url: &Url, text: &str) -> Result<Vec<SimpleQueryMessage>, Failure> {
        let runtime = self.runtime.as_ref().ok_or(Failure::Silent(2 * SUSPICIOUS))?;
        let outcome = runtime.block_on(async {
            tokio::select! {
                biased;
                answer = self.client.simple_query(text) => answer.map_err(Failure::Said),
                () = sleep(LONGEST) => Err(Failure::Silent(LONGEST)),
                () = until_it_is_gone(url) => Err(Failure::Silent(2 * SUSPICIOUS)),
            }
        });
        if matches!(outcome, Err(Failure::Silent(_))) {
            self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
        }
        outcome
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

/// Any answer will do, even a refusal.
async fn until_it_is_gone(url: &Url) {
    loop {
        sleep(SUSPICIOUS).await;
        let Ok((config, verification)) = url.config() else { continue };
        let Ok(connector) = tls::connector(&verification) else { continue };
        if timeout(SUSPICIOUS, config.connect(connector)).await.is_err() {
            return;
        }
    }
}
