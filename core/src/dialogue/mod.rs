//! Dialogues: a frozen schedule, one commit for each turn, and an owner's decision.
//!
//! [`steps`] change a dialogue, [`history`] reads and writes its commits, and both are held to [`rules`].

pub mod history;
pub mod rules;
pub mod steps;
