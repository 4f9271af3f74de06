//! The guard: it checks a protocol before use, and every message against it.

mod answers;
mod requests;

pub use self::answers::*;
pub use self::requests::*;
