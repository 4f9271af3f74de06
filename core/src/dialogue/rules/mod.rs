//! What a record may hold, and what it adds up to. Nothing here has an effect.
//!
//! Three readers feed [`ledger::Ledger`]: a launch, a folder's working files and the history.

pub mod acts;
pub mod decision;
mod decisions;
pub mod definition;
mod duties;
pub mod evidence;
pub mod keys;
pub mod layout;
pub mod ledger;
pub mod message;
mod rulings;
pub mod signature;
pub mod state;
pub mod summary;
pub mod verdict;
