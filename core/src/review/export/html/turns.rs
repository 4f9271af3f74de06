//! The turns, folded, round by round, with every attempt that failed and every seat that was absent.

use crate::findings::reply;
use maud::{Markup, html};

use super::{proofs, prose, tone};
use crate::api::{Account, FailedAttempt, Report, Turn, display};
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
    let next = show.status.next.iter().find(|next| next.round_id == *round_id);
    let absence = show.absences.iter().find(|absence| absence.round_id == *round_id);
    let why_absent = absence.map(|absence| &absence.reason).or(next.and_then(|next| next.absent.as_ref()));
    html! {
        @for attempt in contents.failed_attempts().filter(|failed| failed.round_id == *round_id) { (failed(contents, attempt)) }
        @match (show.turns.iter().find(|turn| turn.round_id == *round_id), why_absent) {
            (Some(taken), _) => (turn(contents, taken)),
            (None, Some(reason)) => p.gap { (actor_id) " was absent from " (round_id) ": " (reason) },
            (None, None) if next.is_some_and(|next| next.kept) => {
                p.gap { "A reply for " (round_id) " has come, and enters the record with the rest of its round." }
            },
            (None, None) => p.gap { (actor_id) " has yet to take " (round_id) "." },
        }
    }
}

fn failed(contents: &Contents<'_>, attempt: &FailedAttempt) -> Markup {
    let unread = contents.show.summary.unread_replies.iter().find(|reply| reply.attempt_id == attempt.id);
    html! {
        .gap {
            (failure(attempt))
            @if let Some((reply, text)) = unread.zip(contents.unread.get(&attempt.id)) {
                details.test { summary { "The reply that was not taken" } p.note { (reply.problem) } pre { code { (text) } } }
            }
        }
    }
}

fn turn(contents: &Contents<'_>, turn: &Turn) -> Markup {
    let before_the_block = turn.verdict.and_then(|_| verdict::split(&turn.text)).map(|(before, _)| before);
    html! {
        details.turn id=(anchor(contents, &turn.round_id)) {
            summary {
                strong { (turn.actor_id) } " "
                @if let Some(verdict) = turn.verdict { span class={ "chip " (tone(contents, verdict)) } { (verdict.name()) } " " }
                span.faint {
                    (turn.round_id) ", " (turn.model)
                    @if let Some(part) = turn.part.filter(|_| has_parts(contents)) { ", part " (part) }
                    @if turn.actor_id != turn.scheduled_actor_id { ", in place of " (turn.scheduled_actor_id) }
                    @if !turn.findings.is_empty() { ", " (text::count(turn.findings.len(), "finding")) }
                }
            }
            .prose { (prose::render(before_the_block.unwrap_or(&turn.text))) }
            @if before_the_block.is_some() { p.words { (reply::remarks(&turn.text).trim()) } }
            @for found in &turn.findings { (report(contents, found)) }
            @for said in &turn.earlier { (account(said)) }
            details.test { summary { "The reply as it was written" } pre { code { (turn.text) } } }
            dl.facts aria-label="Evidence" { @for (label, value) in evidence(turn) { dt { (label) } dd { (value) } } }
        }
    }
}

fn has_parts(contents: &Contents<'_>) -> bool {
    contents.show.summary.coverage.as_ref().is_some_and(|shown| shown.parts > 1)
}

/// A finding keeps only the most telling tests of each claim. Any other is shown with its turn.
fn report(contents: &Contents<'_>, report: &Report) -> Markup {
    let findings = contents.show.summary.findings.iter();
    let mut kept = findings.flat_map(|finding| finding.proofs().chain(&finding.other_proofs));
    let untold = report.proof.as_deref().filter(|own| !kept.any(|kept| kept.runs == own.runs && kept.test == own.test));
    html! {
        p.note { "Reported as " (report.severity.name()) ": " (report.title) }
        @if let Some(detail) = &report.detail { .prose.faint { (prose::render(detail)) } }
        @if let Some(test) = untold { (proofs::test(test)) }
    }
}

fn account(Account { id, status, why, quote, code, same_as, file, line, .. }: &Account) -> Markup {
    html! {
        p.note {
            "Says that " (id) " is " (display::name(status))
            @if let Some(other) = same_as { ", and the same as " (other) }
            @if let Some(file) = file { ", by " (file) @if let Some(line) = line { ":" (line) } }
            @if let Some(why) = why { ": " (why) }
        }
        @if let Some(quote) = quote {
            @if code.is_none() { p.note { "It quotes this, which is not in the source:" } }
            pre { code { (code.as_ref().unwrap_or(quote)) } }
        }
    }
}
