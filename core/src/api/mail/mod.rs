//! Mail, after the Dispatch Messaging Protocol (DMP). Envelopes and deliveries keep its camelCase.

/// Declares a request that someone makes of a store.
macro_rules! mail_request {
    ($(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        request!($(#[$meta])* $name {
            /// The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own.
            store: Option<String>,
            /// Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
            principal: Option<String>,
            /// Treat a person as one who may not answer gates or read others' mail.
            cannot_decide: bool,
            $($fields)*
        });

        impl Acting for $name {
            fn acting(&self) -> (Option<&str>, Option<&str>, bool) {
                (self.store.as_deref(), self.principal.as_deref(), self.cannot_decide)
            }
        }
    };
}

mod access;
mod answers;
mod envelope;
mod hook;
mod requests;
mod results;

pub use self::access::*;
pub use self::answers::*;
pub use self::envelope::*;
pub use self::hook::*;
pub use self::requests::*;
pub use self::results::*;
pub use super::TurnEvidence;
