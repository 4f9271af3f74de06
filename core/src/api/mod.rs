//! The requests that the core takes and the answers that it gives. All cross the boundary as JSON.

/// Declares a request. Its fields are optional in JSON and have setters, so new ones break no caller.
macro_rules! request {
    ($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name { $($(#[$field_meta])* pub $field: $type),* }

        impl $name {
            $(
                #[doc = concat!("Sets `", stringify!($field), "`.")]
                #[must_use]
                pub fn $field(mut self, value: impl Into<$type>) -> Self {
                    self.$field = value.into();
                    self
                }
            )*
        }
    };
}

/// Declares an answer, or a part of one.
macro_rules! answer {
    ($(#[doc = $doc:literal])* $(#[derive($derive:ident)])? $(#[serde($serde:ident)])? $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? }) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize $(, $derive)?)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        $(#[serde($serde)])?
        #[non_exhaustive]
        pub struct $name { $($(#[$field_meta])* pub $field: $type),* }
    };
}

/// Declares a choice of words. A match on it needs no `_` arm, so a new word must be ruled on wherever it decides.
macro_rules! choices {
    ($(#[$meta:meta])* $name:ident { $($cases:tt)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "kebab-case")]
        pub enum $name { $($cases)* }
    };
}

mod answers;
mod approve;
mod assessment;
mod audit;
mod change;
pub mod conformance;
mod coverage;
#[doc(hidden)]
pub mod display;
mod event;
mod findings;
mod fix;
pub mod guard;
mod install;
pub mod madp;
pub mod mail;
mod merge;
pub mod mesh;
mod pending;
mod post;
mod proof;
mod requests;
pub mod server;
mod summary;
mod trial;
mod turn;
mod validation;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::answers::*;
pub use self::approve::*;
pub use self::assessment::*;
pub use self::audit::*;
pub use self::change::*;
pub use self::coverage::*;
pub use self::event::*;
pub use self::findings::*;
pub use self::fix::*;
pub use self::install::*;
pub use self::merge::*;
pub use self::pending::*;
pub use self::post::*;
pub use self::proof::*;
pub use self::requests::*;
pub use self::summary::*;
pub use self::trial::*;
pub use self::turn::*;
pub use self::validation::*;

/// A request, tied to the export that takes it and the answer that it gets.
pub trait Operation: Serialize {
    /// The export, as `interface.function`.
    const NAME: &'static str;
    /// What it answers.
    type Answer: Serialize + DeserializeOwned;

    /// Runs it in the natively linked core.
    #[doc(hidden)]
    fn perform(&self, world: &dyn crate::world::World) -> Result<Self::Answer, crate::Refusal>;
}
