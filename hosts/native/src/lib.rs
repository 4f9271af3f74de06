//! onrecord as a Rust library: its WebAssembly component, with real processes, files and Git.
//!
//! Each operation is a request type in [`api`]. Calls block, and may be made from any thread.
//!
//! ```
//! use onrecord::Onrecord;
//! use onrecord::api::{NewRequest, ValidateRequest};
//!
//! let onrecord = Onrecord::new();
//! let template = onrecord.call(&NewRequest::default().with(["claude".to_owned(), "gemini".to_owned()]))?;
//! assert!(template.text.contains("gemini-cli"));
//!
//! let outside = onrecord.directory("/").call(&ValidateRequest::default().dialogue("design"));
//! assert_eq!(outside.unwrap_err().code, "no-repository");
//! # Ok::<(), onrecord::Refusal>(())
//! ```

mod cancellation;
mod component;
mod effects;
mod precompiled;

use std::path::PathBuf;
use std::sync::Arc;

use onrecord_core::api::{Event, Operation};
pub use onrecord_core::{Code, Refusal, RefusalKind, api};

pub use self::cancellation::Cancellation;

type Listener = dyn Fn(&Event) + Send + Sync;

/// Where and how operations run. It is cheap to make and to clone.
#[derive(Clone, Default)]
pub struct Onrecord {
    directory: Option<PathBuf>,
    executable: Vec<String>,
    listener: Option<Arc<Listener>>,
    cancellation: Option<Cancellation>,
}

impl Onrecord {
    /// Works in the current directory.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the directory that a request's paths start from, and whose repository holds its names.
    #[must_use]
    pub fn directory(self, directory: impl Into<PathBuf>) -> Self {
        Self { directory: Some(directory.into()), ..self }
    }

    /// Sets the command that starts the onrecord CLI. Only the demo and the canary need it.
    #[must_use]
    pub fn executable(self, command: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { executable: command.into_iter().map(Into::into).collect(), ..self }
    }

    /// Has progress passed to `listener`, on the calling thread.
    #[must_use]
    pub fn on_event(self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// Lets a call be stopped from another thread or by a signal.
    #[must_use]
    pub fn cancellation(self, cancellation: Cancellation) -> Self {
        Self { cancellation: Some(cancellation), ..self }
    }

    /// Runs an operation to its end.
    ///
    /// # Errors
    /// A [`Refusal`] says why it did not happen, and what to do next.
    pub fn call<O: Operation>(&self, request: &O) -> Result<O::Answer, Refusal> {
        let unreadable =
            |error: serde_json::Error| Code::Internal.refuse(format!("cannot exchange {} as JSON: {error}", O::NAME));
        let answer = self.call_json(O::NAME, &serde_json::to_string(request).map_err(unreadable)?)?;
        serde_json::from_str(&answer).map_err(unreadable)
    }

    /// As [`Self::call`], with the operation named as `interface.function`, and JSON both ways.
    ///
    /// # Errors
    /// Also if there is no such operation, or the request does not fit its schema.
    pub fn call_json(&self, operation: &str, request: &str) -> Result<String, Refusal> {
        component::call(effects::Host::new(self)?, operation, request)
    }
}
