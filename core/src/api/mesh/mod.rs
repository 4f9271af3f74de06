//! The mesh: long-lived channels that plan, review and execute, behind gates that hold.

mod answers;
mod requests;

pub use self::answers::*;
pub use self::requests::*;
