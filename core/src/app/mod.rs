//! The operations that users call, and whatever loops over an area or spans several.

pub mod demo;
pub mod doctor;
pub mod enact;
pub mod export;
pub mod guard;
pub mod inbox;
pub mod madp;
pub mod mail;
mod panel;
mod project;
pub mod review;
pub mod run;
mod sandbox;
pub mod server;
pub mod steps;
pub mod template;
mod wake;
