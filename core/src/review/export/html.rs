//! A record as one page that needs no network and holds no script.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Report, evidence, prose};
use crate::api::{Finding, Outcome, TrackedFinding, Trust, Turn, Verdict, display};
use crate::base::text;
use crate::dialogue::rules::definition::Slot;
use crate::dialogue::rules::verdict;

const STYLE: &str = include_str!("page.css");

pub fn render(report: &Report<'_>) -> String {
    let Report { show, definition, validation, .. } = report;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
                meta http-equiv="x-dns-prefetch-control" content="off";
                meta name="referrer" content="no-referrer";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (definition.protocol_id) ": " (text::excerpt(report.title(), 80)) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                main {
                    header {
                        p.kicker { "On the record: " (definition.protocol_id) }
                        h1 { (report.title()) }
                        (subject(report))
                    }
                    @if !validation.ok {
                        section.notice.bad {
                            h2 { "This record is not valid" }
                            ul { @for problem in &validation.errors { li { (problem.error.message) } } }
                        }
                    }
                    (decision(report))
                    (summary(report))
                    @if !show.turns.is_empty() {
                        section { h2 { "The turns" } @for taken in &show.turns { (turn(report, taken)) } }
                    }
                    footer {
                        "Exported from " code { (show.status.dialogue) } " at commit " code { (display::short(&show.status.commit)) }
                        ". This page is not the proof: " code { "onrecord validate" } " checks the record itself. "
                        "A model's name is what its runtime recorded, which does not prove what a provider ran."
                    }
                }
            }
        }
    };
    page.0 + "\n"
}

fn subject(report: &Report<'_>) -> Markup {
    const SHOWN: usize = 12;
    let files = &report.show.subject;
    html! {
        ul.subject {
            @for line in report.change() { li { (line) } }
            @for file in files.iter().take(SHOWN) {
                li { code { (file.path) } " " (display::size(file.bytes)) ", sha256 " (display::short(&file.sha256)) }
            }
            @if files.len() > SHOWN { li { "and " (files.len() - SHOWN) " more" } }
        }
    }
}

fn decision(report: &Report<'_>) -> Markup {
    let status = &report.show.status;
    let is_vouched =
        report.validation.decision_signature.as_ref().is_some_and(|signed| signed.trust == Trust::AllowedSigners);
    html! {
        section.decision {
            @if let Some(decision) = &status.decision {
                @let tone = match decision.value.as_str() { "APPROVE" => "good", "REJECT" => "bad", _ => "plain" };
                h2 { span.label { "Decision " } strong class=(tone) { (decision.value) } }
                p.faint {
                    (display::decider(decision)) ", " (decision.decided_at.replacen('T', " at ", 1).replace('Z', " UTC"))
                    ", with " (text::count(decision.open_findings.len(), "finding")) " open."
                }
                .prose { (prose::render(report.reasons())) }
                p.signer.good[is_vouched] { (report.signer()) }
            } @else {
                h2 { span.label { "Decision " } strong { "None yet" } }
                p.faint { (status.turns_done) " of " (text::count(status.turns_total, "turn")) " done. Only " (report.definition.owner) " may decide." }
            }
        }
    }
}

fn summary(report: &Report<'_>) -> Markup {
    let summary = &report.show.summary;
    let tone = match summary.outcome {
        Some(Outcome::Approve) => "good",
        Some(Outcome::Changes) => "bad",
        _ => "plain",
    };
    html! {
        @if !summary.shortfalls.is_empty() {
            section.notice.wary { h2 { "Shortfalls" } ul { @for shortfall in &summary.shortfalls { li { (shortfall.message) } } } }
        }
        @if let Some(progress) = &summary.progress { p { (display::progress(progress)) } }
        @for (title, findings) in display::sections(summary) {
            section { h2 { (title) } ul.findings { @for found in &findings { (tracked(report, found)) } } }
        }
        section {
            h2 { "Who said what" }
            (chart(report))
            dl.facts {
                @if let Some(outcome) = display::outcome(summary) { dt { "Outcome" } dd { strong class=(tone) { (outcome) } } }
                dt { "Spent" } dd { (display::spent(&summary.spent)) }
            }
        }
    }
}

/// A turn's place in the schedule, since its id could hold anything.
fn anchor(report: &Report<'_>, round_id: &str) -> String {
    format!("turn-{}", report.definition.schedule.iter().take_while(|slot| slot.round_id != round_id).count() + 1)
}

fn tracked(report: &Report<'_>, finding: &TrackedFinding) -> Markup {
    let here = finding.reports.last().filter(|_| finding.earlier_status.is_none() && !finding.seats.is_empty());
    html! {
        li {
            span class={ "chip " (finding.severity.name()) } { (finding.severity.name()) }
            div {
                strong { (finding.title) }
                @if let Some(detail) = &finding.detail { .prose { (prose::render(detail)) } }
                @if let Some(code) = &finding.code { .prose { pre { code { (code) } } } }
                p.faint {
                    (finding.id) ", " (display::facts(finding))
                    @if let Some(last) = here { "; see " a href={ "#" (anchor(report, &last.round_id)) } { (last.actor_id) " in " (last.round_id) } }
                }
                @for note in display::notes(finding) { p.faint { (note) } }
            }
        }
    }
}

fn finding(finding: &Finding) -> Markup {
    html! {
        li {
            span class={ "chip " (finding.severity.name()) } { (finding.severity.name()) }
            div {
                strong { (finding.title) }
                @if let Some(detail) = &finding.detail { .prose { (prose::render(detail)) } }
                p.faint {
                    @if let Some(place) = display::location(finding) { code { (place) } " " }
                    @if let Some(id) = &finding.id { (id) }
                }
            }
        }
    }
}

/// A lane for each seat and a column for each round. It is a table, so it also reads without the picture.
fn chart(report: &Report<'_>) -> Markup {
    let rounds = report.rounds();
    html! {
        .scroll tabindex="0" role="region" aria-label="Verdicts by seat and round" {
            table.chart {
                thead { tr {
                    th scope="col" { "Seat" }
                    @for (number, round) in (1..).zip(&rounds) {
                        th scope="col" { "Round " (number) @if round.iter().all(|slot| slot.blind_group.is_some()) { small { "independently" } } }
                    }
                } }
                tbody {
                    @for seat in &report.show.summary.reviewers {
                        @let mut held = None;
                        tr {
                            th scope="row" { (seat.actor_id) small { (seat.model.as_deref().unwrap_or("")) } }
                            @for round in &rounds {
                                td { @if let Some(slot) = round.iter().find(|slot| slot.actor_id == seat.actor_id) { (node(report, slot, &mut held)) } }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// `held` is the seat's verdict before this turn, and then after it.
fn node(report: &Report<'_>, slot: &Slot, held: &mut Option<Verdict>) -> Markup {
    let Some(turn) = report.show.turns.iter().find(|turn| turn.round_id == slot.round_id) else {
        let absence = report.show.absences.iter().find(|absence| absence.round_id == slot.round_id);
        return html! { span.node.missing { i {} b { (absence.map_or("to come", |_| "absent")) } } };
    };
    let (said, moved) = (
        turn.verdict.map_or("spoke", Verdict::name),
        held.filter(|before| turn.verdict.is_some_and(|now| now != *before)),
    );
    *held = turn.verdict.or(*held);
    let mark = match turn.verdict {
        Some(Verdict::Approve) => "✓",
        Some(Verdict::Changes) => "!",
        Some(Verdict::Abstain) => "–",
        None => "•",
    };
    html! {
        a class={ "node " (said) } href={ "#" (anchor(report, &slot.round_id)) } {
            i aria-hidden="true" { (mark) }
            b { (said) }
            @if let Some(before) = moved { small.moved { "moved from " (before.name()) } }
            @if !turn.findings.is_empty() { small { (text::count(turn.findings.len(), "finding")) } }
            @if turn.substitution_reason.is_some() { small { "by " (turn.actor_id) } }
        }
    }
}

fn turn(report: &Report<'_>, turn: &Turn) -> Markup {
    html! {
        article id=(anchor(report, &turn.round_id)) tabindex="-1" {
            h3 {
                span.faint { (turn.round_id) } " " (turn.actor_id) " "
                @if let Some(verdict) = turn.verdict { span class={ "chip " (verdict.name()) } { (verdict.name()) } }
            }
            .prose { (prose::render(turn.verdict.and_then(|_| verdict::split(&turn.text)).map_or(&turn.text, |(before, _)| before))) }
            @if !turn.findings.is_empty() { ul.findings { @for found in &turn.findings { (finding(found)) } } }
            dl.facts.evidence aria-label="Evidence" { @for (label, value) in evidence(turn) { dt { (label) } dd { (value) } } }
        }
    }
}
