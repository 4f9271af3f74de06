//! What makes a turn one of many in a session: resuming it, writing to a workspace, and counting this turn alone.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use super::Call;
use crate::api::Usage;
use crate::api::mesh::Sandbox;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text;

type OnId<'a> = Box<dyn Fn(&str) -> Result<()> + 'a>;

pub struct Resume<'a> {
    pub id: Option<String>,
    /// Whether no turn of that session has ended well, so that the CLI may never have stored it.
    pub is_unproven: bool,
    /// Whether a later turn may resume it. Only then is it kept among the user's own sessions.
    pub is_lasting: bool,
    pub sandbox: Sandbox,
    pub workspace: &'a str,
    /// A folder of this channel's own, for a CLI that cannot share the user's sessions.
    pub store: String,
    /// A folder that only full access may change.
    pub protected: &'a str,
    /// Claude Code's, already held to the sandbox.
    pub permission_mode: Option<String>,
    pub extra_args: Vec<String>,
    /// The CLI's running total: as of the turn before, and then as of this one.
    pub total: Cell<Usage>,
    /// Is told the session's id as soon as the CLI names it.
    pub on_id: OnId<'a>,
    /// Is asked now and again, with how long the CLI has been silent. An error stops it.
    pub watch: Box<dyn Fn(u64) -> Result<()> + 'a>,
    pub seen: Seen,
}

#[derive(Default)]
pub struct Seen {
    /// The session that the CLI began, if it is not the one that was resumed.
    pub id: RefCell<Option<String>>,
    fault: RefCell<Option<Refusal>>,
    pub version: RefCell<Option<String>>,
}

/// Whether a session's id is safe on a command line and in a file's name.
pub fn is_id(id: &str) -> bool {
    let is_plain = id.chars().all(|c| c.is_ascii_alphanumeric() || "._:-".contains(c));
    is_plain && id.len() <= 200 && id.starts_with(|c: char| c.is_ascii_alphanumeric())
}

impl Resume<'_> {
    fn adopt(&self, id: &str, may_move: bool) -> Result<()> {
        let known = self.seen.id.borrow().clone().or(self.id.clone());
        match known {
            Some(known) if known == id => Ok(()),
            Some(known) if !may_move => {
                let id = text::excerpt(id, 200);
                let refusal =
                    Code::SessionLost.refuse(format!("the runner was to resume the session {known}, but began {id}"));
                Err(refusal.values("session_id", known, id))
            }
            _ if !is_id(id) => {
                Err(Code::InvalidEvidence.refuse(format!("{:?} cannot be a session's id", text::excerpt(id, 80))))
            }
            _ => (self.on_id)(id).map(|()| drop(self.seen.id.replace(Some(id.into())))),
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        self.seen.fault.take().map_or(Ok(()), Err)
    }
}

impl Call<'_> {
    pub fn sandbox(&self) -> Sandbox {
        self.session.map_or(Sandbox::ReadOnly, |session| session.sandbox)
    }

    pub fn has_lasting_session(&self) -> bool {
        self.session.is_some_and(|session| session.is_lasting)
    }

    pub fn resume(&self) -> Option<&str> {
        self.session?.id.as_deref()
    }

    /// Breaks off a turn that is in another session than the one it was to resume.
    /// `may_move` is for a CLI that renames sessions itself, and fails on an id that it does not know.
    pub fn saw_session(&self, id: Option<&str>, may_move: bool) -> ControlFlow<()> {
        match self.session.zip(id).map(|(session, id)| (session, session.adopt(id, may_move))) {
            Some((session, Err(refusal))) => {
                session.seen.fault.replace(Some(refusal));
                ControlFlow::Break(())
            }
            _ => ControlFlow::Continue(()),
        }
    }

    pub fn saw_version(&self, version: Option<&str>) {
        if let Some((session, version)) = self.session.zip(version) {
            session.seen.version.replace(Some(text::excerpt(version, 80)));
        }
    }

    /// This turn's usage: the CLI's figure for it if there is one, or else the gain in its running total.
    pub fn own_share(&self, total: Usage, own: Option<Usage>) -> Usage {
        let Some(session) = self.session else { return total };
        let gain = total.since(session.total.get());
        if total.tokens().is_some_and(|tokens| tokens > 0) {
            session.total.set(total);
        }
        own.filter(|own| own.tokens().is_some()).unwrap_or(gain)
    }
}
