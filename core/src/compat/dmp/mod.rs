//! DMP's conformance kit (§12): a runner for any adapter, and the adapter for this engine.

mod adapter;
mod compare;
mod forms;
mod pipe;
mod report;
mod runner;
mod scripted;
mod symbols;
mod vectors;

pub use self::adapter::adapt;
pub use self::runner::run;
