//! An audit as one page that needs no network and holds no script.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::api::{Audit, AuditedChange, display};
use crate::base::text;

const STYLE: &str = "body { font: 15px/1.45 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100% } tr { break-inside: avoid }
th, td { border-top: 1px solid #bbb; padding: .4rem .6rem .4rem 0; text-align: left; vertical-align: top; overflow-wrap: anywhere }
.short { color: #b3261e } footer { margin-top: 2rem; color: #555 }";

pub fn render(range: &str, tip: &str, audit: &Audit) -> String {
    let (approved, short): (Vec<_>, Vec<_>) = audit.changes.iter().partition(|change| change.ok);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Audit of " (range) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                h1 { "Audit of " (range) }
                p.short[!audit.ok] { "Of " (text::count(audit.changes.len(), "change")) " up to " code { (tip) } ", " (short.len()) " fell short." }
                (table("Fell short", &short))
                (table("Approved, or empty", &approved))
                footer {
                    "Each change is held to the policy and the signers of the commit before it. This page is not the proof: "
                    code { "onrecord audit" } " checks the records themselves, in any clone that has them."
                }
            }
        }
    };
    page.0 + "\n"
}

fn table(title: &str, changes: &[&AuditedChange]) -> Markup {
    html! {
        @if !changes.is_empty() {
            h2 { (title) }
            table {
                tr { th { "Commits" } th { "Subject" } th { "Review" } th { "Signed by, or what is lacking" } }
                @for change in changes {
                    tr {
                        td { @for commit in &change.commits { code { (display::short(commit)) } " " } }
                        td { (change.subject) }
                        td { (change.reviews.join(", ")) }
                        td {
                            @for problem in &change.problems { div.short { (problem) } }
                            @for signer in &change.signers { div { (display::signer(Some(signer))) } }
                        }
                    }
                }
            }
        }
    }
}
