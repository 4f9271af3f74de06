//! Mail, after the Dispatch Messaging Protocol (DMP). Envelopes and deliveries keep its camelCase.

mod answers;
mod envelope;
mod hook;
mod requests;

pub use self::answers::*;
pub use self::envelope::*;
pub use self::hook::*;
pub use self::requests::*;
