//! What can be done with a dialogue. [`locked::LockedDialogue`] is the only writer.

mod absence;
mod attempt;
mod claim;
pub mod decide;
mod decide_again;
pub mod from_page;
pub mod init;
pub mod launch;
pub mod locked;
pub mod material;
pub mod overview;
pub mod prompt;
mod receipt;
mod recovery;
mod room;
pub mod ruling;
pub mod run;
mod search;
pub mod seat;
pub mod signer;
pub mod staging;
pub mod validate;
pub mod view;

/// Whose habits a call follows. Both drive the same engine.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Onrecord,
    /// No defaults, no repair attempt, and nothing stored that MADP cannot read.
    Madp,
}
