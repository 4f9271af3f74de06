//! The operations that span areas.

pub mod demo;
mod demo_loop;
pub mod doctor;
pub mod enact;
pub mod guard;
pub mod inbox;
pub mod install;
pub mod mail;
pub mod mail_store;
pub mod scratch_repository;
pub mod screen;
pub mod setup;
mod wake;
