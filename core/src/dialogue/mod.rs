//! Dialogues: a frozen schedule, one commit for each turn, and an owner's decision.
//!
//! [`ledger::Ledger`] holds the rules and has no effects. Three readers feed it: a launch, the
//! working files and the history. [`session::Session`] is the only writer.

mod absence;
pub mod anchor;
pub mod archive;
mod attempt;
pub mod briefing;
mod budget;
mod claim;
pub mod decide;
mod decision;
pub mod definition;
mod drift;
pub mod evidence;
pub mod folder;
pub mod init;
mod journal;
pub mod launch;
pub mod layout;
pub mod ledger;
mod lineage;
mod material;
mod message;
pub mod place;
pub mod publish;
mod receipt;
mod recovery;
pub mod replay;
pub mod seal;
pub mod seat;
pub mod session;
pub mod state;
pub mod store;
pub mod subject;
pub mod summary;
pub mod validate;
pub mod verdict;
pub mod view;

/// Whose habits a call follows. Both faces drive the same engine.
#[derive(Clone, Copy, PartialEq)]
pub enum Face {
    Onrecord,
    /// No defaults, no repair attempt, and nothing stored that MADP cannot read.
    Madp,
}
