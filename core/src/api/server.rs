//! The server, less its sockets. `onrecord serve` passes each HTTP request through these, and so can your own server.

use std::collections::BTreeMap;

request!(
    /// Answers one HTTP request to the mail API or the A2A binding. It never waits.
    HandleRequest {
        /// The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own.
        store: Option<String>,
        /// In upper case.
        method: String,
        /// The path and the query, as they were sent.
        target: String,
        /// Each as `name: value`.
        headers: Vec<String>,
        /// Its body.
        body: String,
        /// The scheme and host that clients reach the server at.
        origin: String,
        /// How long a blocking A2A call waits; 60 by default, and at most 600.
        wait_seconds: Option<u64>,
        /// From the last response to this same request.
        resume: Option<String>,
        /// With `resume`: a version from `tend` up to which nothing has concerned this stream.
        quiet_until: Option<String>,
        /// Whether a write has failed lately, so that `/health` has to try one.
        doubts_writes: bool,
    }
);

answer!(
    /// The response to a request, so far.
    #[derive(Default)]
    Handled {
        /// Its HTTP status.
        status: u16,
        /// Its headers.
        headers: BTreeMap<String, String>,
        /// Its body, unless it is a stream.
        body: String,
        /// For a stream, the next events, each as JSON.
        events: Option<Vec<String>>,
        /// Repeat the request with this once the store has changed: for more events, or for a better body.
        resume: Option<String>,
        /// How long a better body is worth waiting for; in a stream, the longest pause before it is repeated.
        wait_seconds: u64,
        /// The route's pattern, which is safe to log.
        route: Option<String>,
        /// Whose token it had.
        principal: Option<String>,
        /// For a stream that needs no repeating until `tend` names this address. `*` is any change at all.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        concerns: Option<String>,
        /// Why the server failed. It is for the log, and not for the client.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        failure: Option<String>,
    }
);

request!(
    /// Makes the call to an A2A peer that is most overdue. Repeat it while `due`, and look a few times a second.
    TendRequest {
        /// The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own.
        store: Option<String>,
        /// Only look, and call no peer.
        dry_run: bool,
        /// An earlier `version`, to be told whom the changes since then concern.
        since: Option<String>,
    }
);

answer!(
    /// Where a store stands.
    Tended {
        /// It changes when mail or the guard's log does, or someone loses their access.
        version: String,
        /// The addresses that may have new events since `since`; null for all.
        concerned: Option<Vec<String>>,
        /// Whether a call to a peer is due.
        due: bool,
        /// Why this call to a peer failed, if it is to be tried again. It is safe to log.
        failure: Option<String>,
        /// The work items whose turn is due, for `mail.recover`.
        waking: Vec<String>,
    }
);
