//! The core, natively, against one simulated world that can fail or crash at any effect.

#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "all of this is test code")]

mod crashes;
mod generated;
mod guard;
mod mail;
mod mesh;
mod peers;
mod pending;
mod review;
mod scene;
mod server;
mod tampering;
mod turn;
mod vectors;
mod world;
