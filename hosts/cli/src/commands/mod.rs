//! One file for each command of a review or a dialogue: its arguments, whose doc comments are its help, and what it does.

pub mod absent;
pub mod apply;
pub mod approve;
pub mod decide;
pub mod demo;
pub mod dismiss;
pub mod doctor;
pub mod export;
pub mod find;
pub mod findings;
pub mod fix;
pub mod init;
pub mod list;
pub mod new;
pub mod recheck;
pub mod reopen;
pub mod review;
pub mod run;
pub mod setup;
pub mod show;
pub mod stats;
pub mod status;
pub mod sync;
pub mod validate;
pub mod verify;
