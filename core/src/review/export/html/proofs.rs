//! A reviewer's test, with what came of each run.

use maud::{Markup, html};

use crate::api::{FindingProof, display};
use crate::review::export::runs;

/// Its source is one step away, since a test can fail for the wrong reason.
pub fn test(proof: &FindingProof) -> Markup {
    html! {
        p.note { (display::proof(proof)) }
        @if let Some(test) = &proof.test {
            details.test {
                summary { "The test" @if test.fix.is_some() { ", the fix" } " and what it printed" }
                p.note { "Run as " code { (test.run) } @if let Some(means) = &proof.confinement { ", confined by " (means) } }
                @for (path, content) in &test.files { p.note { code { (path) } } pre { code { (content) } } }
                @if let Some(fix) = &test.fix { p.note { "The reviewer's fix" } pre { code { (fix) } } }
                @for (number, (words, output)) in runs(proof).iter().enumerate() {
                    @if output.is_empty() {
                        p.note { (words) }
                    } @else {
                        // Later runs mostly differ from the first only in their timings.
                        details.note open[number == 0] { summary { (words) } pre { code { (output) } } }
                    }
                }
            }
        }
    }
}
