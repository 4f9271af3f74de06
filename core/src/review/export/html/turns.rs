//! The turns, folded, round by round, with every attempt that failed and every seat that was absent.

use maud::{Markup, html};

use super::{prose, tone};
use crate::api::{Turn, display};
use crate::base::text;
use crate::dialogue::rules::definition::Slot;
use crate::dialogue::rules::verdict;
use crate::review::export::{Contents, evidence, failure};

/// A turn's place in the schedule, since its id could hold anything.
pub fn anchor(contents: &Contents<'_>, round_id: &str) -> String {
    format!("turn-{}", contents.definition.schedule.iter().take_while(|slot| slot.round_id != round_id).count() + 1)
}

pub fn section(contents: &Contents<'_>) -> Markup {
    html! {
        section id="turns" tabindex="-1" {
            h2 { "Turns" }
            @for (title, slots) in contents.rounds() {
                h3 { (title) }
                @for each in slots { (slot(contents, each)) }
            }
        }
    }
}

fn slot(contents: &Contents<'_>, Slot { round_id, actor_id, .. }: &Slot) -> Markup {
    let show = &contents.show;
    let absence = show.absences.iter().find(|absence| absence.round_id == *round_id);
    html! {
        @for failed in contents.failed_attempts().filter(|failed| failed.round_id == *round_id) { p.gap { (failure(failed)) } }
        @match (show.turns.iter().find(|turn| turn.round_id == *round_id), absence) {
            (Some(taken), _) => (turn(contents, taken)),
            (None, Some(absence)) => p.gap { (actor_id) " was absent from " (round_id) ": " (absence.reason) },
            (None, None) if show.status.next.iter().any(|next| next.round_id == *round_id && next.kept) => {
                p.gap { (actor_id) " has taken " (round_id) ". It enters the record with the rest of its round." }
            },
            (None, None) => p.gap { (actor_id) " has yet to take " (round_id) "." },
        }
    }
}

fn turn(contents: &Contents<'_>, turn: &Turn) -> Markup {
    let words = turn.verdict.and_then(|_| verdict::split(&turn.text)).map_or(&*turn.text, |(before, _)| before);
    html! {
        details.turn id=(anchor(contents, &turn.round_id)) {
            summary {
                strong { (turn.actor_id) } " "
                @if let Some(verdict) = turn.verdict { span class={ "chip " (tone(contents, verdict)) } { (verdict.name()) } " " }
                span.faint {
                    (turn.round_id) ", " (turn.model)
                    @if !turn.findings.is_empty() { ", " (text::count(turn.findings.len(), "finding")) }
                }
            }
            .prose { (prose::render(words)) }
            @for found in &turn.findings {
                p.note { "Reported as " (found.severity.name()) ": " (found.title) }
            }
            @for account in &turn.earlier {
                p.note {
                    "Says that " (account.id) " is " (display::name(&account.status))
                    @if let Some(why) = &account.why { ": " (why) }
                }
            }
            dl.facts aria-label="Evidence" { @for (label, value) in evidence(turn) { dt { (label) } dd { (value) } } }
        }
    }
}
