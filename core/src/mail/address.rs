//! Addresses (§3). They stay strings, and are compared exactly.

use std::fmt::Display;

use super::terms::is_identifier;
use crate::api::mail::Profile;
use crate::base::refusal::{Code, Result};
use crate::base::{digest, text};

pub const SCHEMES: &[&str] = &["human", "agent", "task", "run", "channel", "a2a"];

#[derive(Clone, Copy, PartialEq)]
pub enum Scheme {
    Human,
    Agent,
    Task,
    Run,
    Channel,
    A2a,
}

pub fn scheme(address: &str) -> Option<Scheme> {
    let named = SCHEMES.iter().position(|name| address.split_once(':').is_some_and(|(scheme, _)| scheme == *name))?;
    [Scheme::Human, Scheme::Agent, Scheme::Task, Scheme::Run, Scheme::Channel, Scheme::A2a].get(named).copied()
}

/// What follows the scheme.
pub fn part(address: &str) -> &str {
    address.split_once(':').map_or(address, |(_, part)| part)
}

pub fn task(item: &str) -> String {
    format!("task:{item}")
}

impl Profile {
    pub(crate) fn system(self) -> &'static str {
        match self {
            Self::Core => "agent:onrecord",
            Self::Dispatch => "agent:dispatch",
        }
    }

    /// Whether it speaks for a person or for the host, so that its answer to a gate counts.
    pub(crate) fn is_authority(self, address: &str) -> bool {
        address == self.system() || scheme(address) == Some(Scheme::Human)
    }

    /// An address of this scheme, from one that may have been typed without it.
    pub(crate) fn complete(self, scheme: &str, typed: &str, field: &str) -> Result<String> {
        let address = format!("{scheme}:{}", typed.strip_prefix(&format!("{scheme}:")).unwrap_or(typed));
        self.parse(&address, field).map(|_| address)
    }

    pub(crate) fn parse(self, address: &str, field: impl Display) -> Result<Scheme> {
        let invalid = |rule: &str| {
            Code::Invalid
                .on(&field, format!("{field} is {:?}, which is no address: {rule}", text::excerpt(address, 80)))
        };
        let scheme =
            scheme(address).ok_or_else(|| invalid("one starts with human:, agent:, task:, run: or channel:"))?;
        let part = part(address);
        let is_narrow = self == Self::Dispatch;
        let most_segments = match scheme {
            Scheme::Channel => usize::MAX,
            Scheme::Agent => 2,
            _ => 1,
        };
        let is_numbered = |prefix: &str| {
            part.strip_prefix(prefix).is_some_and(|digits| digest::is_hex(digits, &[6, 7, 8, 9, 10, 11, 12]))
        };
        Err(invalid(match scheme {
            _ if address.len() > 256 => "it is over 256 bytes",
            _ if !part.split('/').all(is_identifier) => {
                "a name is 1 to 64 of a-z, 0-9, '.', '_' and '-', and starts with a letter or digit"
            }
            _ if part.split('/').count() > most_segments => "it has too many slashes",
            Scheme::A2a if part.len() > 40 => "a peer's alias is at most 40 characters",
            Scheme::Task if is_narrow && !is_numbered("t-") && !is_numbered("e-") => {
                "in this profile a work item is t- or e- and 6 to 12 hexadecimal digits"
            }
            Scheme::Run if is_narrow && !is_numbered("r-") => {
                "in this profile a session is r- and 6 to 12 hexadecimal digits"
            }
            _ => return Ok(scheme),
        }))
    }
}

/// Says that an address is new, since it may be another's misspelled.
pub fn notice_of_new(kind: &str, address: &str, known: &[String]) -> String {
    let near = crate::base::text::nearest(part(address), known.iter().map(|other| part(other)));
    let meant = known.iter().find(|other| Some(part(other)) == near);
    format!("{address} is a new {kind}{}", meant.map(|meant| format!("; did you mean {meant}?")).unwrap_or_default())
}
