//! `onrecord review`: builds the change, seats a panel, holds the dialogue and exports its record.

pub mod apply;
mod asking;
mod carry;
mod change;
pub mod choice;
pub mod defaults;
pub mod export;
pub mod findings;
mod follow;
mod gather;
pub mod merge;
mod naming;
mod outside;
mod panel;
pub mod recheck;
mod sarif;
pub mod start;
pub mod stats;
pub mod sync;
pub mod template;
mod trusted;
