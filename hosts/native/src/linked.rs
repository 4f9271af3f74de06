//! The same core, linked natively. A source install falls back on it when Rust has no WebAssembly target.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use onrecord_core::Refusal;
use onrecord_core::world::World;

pub const ENGINE: &str = "natively linked core";

pub fn call(world: Rc<dyn World>, operation: &str, request: &str) -> Result<String, Refusal> {
    catch_unwind(AssertUnwindSafe(|| onrecord_core::call(&*world, operation, request)))
        .map_err(|_| crate::bug("it panicked"))?
}
