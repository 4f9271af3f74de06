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
mod effects;
#[cfg_attr(linked, path = "linked.rs")]
#[cfg_attr(not(linked), path = "component.rs")]
mod engine;
#[cfg(not(linked))]
mod limited;
#[cfg(not(linked))]
mod precompiled;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use onrecord_core::api::mail::Hook;
use onrecord_core::api::{Event, Operation};
use onrecord_core::vector::Vector;
pub use onrecord_core::{Code, Refusal, RefusalKind, api};

pub use self::cancellation::Cancellation;
use self::effects::process::delegated::Runner;
pub use self::effects::process::delegated::{Process, ProcessOutput};

/// How this build runs the core: as the component, or linked natively for want of a WebAssembly target.
pub const ENGINE: &str = engine::ENGINE;

type Listener = dyn Fn(&Event) + Send + Sync;

/// Where and how operations run. It is cheap to make and to clone.
#[derive(Clone, Default)]
pub struct Onrecord {
    directory: Option<PathBuf>,
    executable: Vec<String>,
    listener: Option<Arc<Listener>>,
    cancellation: Option<Cancellation>,
    stop_when: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
    runner: Option<Runner>,
    hooks: BTreeMap<String, effects::hooks::Callback>,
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

    /// The command that [`Self::executable`] set.
    pub fn command(&self) -> &[String] {
        &self.executable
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

    /// Stops a call once `asked` is true. It is asked on the calling thread, many times a second while the call waits.
    #[must_use]
    pub fn stop_when(self, asked: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { stop_when: Some(Arc::new(asked)), ..self }
    }

    /// Has every process but Git run by `run`, on a thread of its own. The evidence of such a turn says so.
    ///
    /// ```
    /// use onrecord::api::DoctorRequest;
    /// use onrecord::{Onrecord, ProcessOutput};
    ///
    /// let onrecord = Onrecord::new().run_process(|process| {
    ///     assert_eq!(process.argv[1], "--version");
    ///     Ok(ProcessOutput { stdout: b"1.2.3".into(), ..ProcessOutput::default() })
    /// });
    /// let checkup = onrecord.call(&DoctorRequest::default())?;
    /// assert_eq!(checkup.runtimes[0].version.as_deref(), Some("1.2.3"));
    /// # Ok::<(), onrecord::Refusal>(())
    /// ```
    #[must_use]
    pub fn run_process(self, run: impl Fn(&Process) -> Result<ProcessOutput, String> + Send + Sync + 'static) -> Self {
        Self { runner: Some(Arc::new(run)), ..self }
    }

    /// Gives the mail engine one of [`Hook::NAMES`]. It runs on the calling thread, and may make calls itself.
    ///
    /// ```
    /// use onrecord::Onrecord;
    /// use onrecord::api::mail::SendRequest;
    ///
    /// let folder = tempfile::tempdir()?;
    /// let onrecord = Onrecord::new().directory(folder.path()).hook("implicit_members", |_| Ok(["human:ana"].into()));
    /// let request = SendRequest::default().store("mail.sqlite3".to_owned());
    /// let sent = onrecord.call(&request.to(["channel:on-call".to_owned()]).body("The disk is full."))?;
    /// assert_eq!(sent.deliveries[0].recipient, "human:ana");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn hook(
        mut self,
        name: &str,
        hook: impl Fn(&Hook) -> Result<serde_json::Value, String> + Send + Sync + 'static,
    ) -> Self {
        self.hooks.insert(name.into(), Arc::new(hook));
        self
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
        if let Some(unknown) = self.hooks.keys().find(|name| !Hook::NAMES.contains(&name.as_str())) {
            return Err(
                Code::BadRequest.refuse(format!("there is no hook {unknown:?}; there are {}", Hook::NAMES.join(", ")))
            );
        }
        engine::call(Rc::new(effects::Host::new(self)?), operation, request)
    }
}

/// Closes the mail stores that are kept open between calls. Nothing is lost without this,
/// but until then part of a store may be in the `-wal` file beside it.
pub fn close_stores() {
    effects::store::close_idle();
}

/// Runs a file of `vectors/`, with its recorded replies in place of real effects, and gives the answer's JSON.
///
/// # Errors
/// The call's own refusal, or `internal` if it asks for other effects than those recorded.
pub fn replay(vector: &str) -> Result<String, Refusal> {
    let vector = Vector::parse(vector)?;
    let tape = Rc::new(vector.tape());
    let outcome = engine::call(tape.clone(), &vector.operation, &vector.request);
    if outcome.as_ref().is_err_and(|refusal| refusal.field.as_deref() == Some(CORE)) {
        outcome
    } else {
        tape.finish().and(outcome)
    }
}

/// The field of a refusal that stands for a trap or a panic.
const CORE: &str = "core";

fn bug(cause: impl std::fmt::Display) -> Refusal {
    let refusal = Code::Internal.refuse(format!("the core failed, which is a bug in onrecord: {cause}"));
    Refusal { field: Some(CORE.into()), ..refusal }
}
