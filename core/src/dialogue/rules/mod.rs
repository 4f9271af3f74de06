//! What a record may hold, and what it adds up to. Nothing here has an effect.
//!
//! Three readers feed [`ledger::Ledger`]: a launch, a folder's working files and the history.

pub mod decision;
pub mod definition;
pub mod evidence;
pub mod findings;
pub mod keys;
pub mod layout;
pub mod ledger;
pub mod message;
pub mod proofs;
pub mod reply;
pub mod signature;
mod standing;
pub mod state;
pub mod summary;
pub mod verdict;
