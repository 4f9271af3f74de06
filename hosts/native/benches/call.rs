//! Prints the milliseconds of the first call, then the median microseconds of a small one.

use std::time::Instant;

use onrecord::api::NewRequest;
use onrecord::{Onrecord, Refusal};

fn main() -> Result<(), Refusal> {
    let call = |_| {
        let started = Instant::now();
        Onrecord::new().call(&NewRequest::default()).map(|_| started.elapsed())
    };
    let first = call(0)?;
    let mut times = (0..5001).map(call).collect::<Result<Vec<_>, _>>()?;
    println!("{} {}", first.as_secs_f64() * 1e3, times.select_nth_unstable(2500).1.as_secs_f64() * 1e6);
    Ok(())
}
