//! A record as one page that needs no network and holds no script. The check page and the inbox show its `.review`.

mod claims;
mod files;
mod findings;
mod proofs;
mod prose;
mod spot;
mod turns;

use crate::api::RulingAction;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::Contents;
use super::headline::Headline;
use super::listing::Listed;
use crate::api::ShortfallKind;
use crate::api::{Anchor, Finding, FindingStatus, Obstacle, ObstacleEffect, Verdict, display};
use crate::base::text;

const STYLE: &str = include_str!("../page.css");
/// Past this many files and findings, a browser is told to lay out only those near the screen.
const LONG: usize = 40;

pub fn render(contents: &Contents<'_>, listed: &[Listed]) -> String {
    let Contents { show, definition, .. } = contents;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
                meta http-equiv="x-dns-prefetch-control" content="off";
                meta name="referrer" content="no-referrer";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (definition.protocol_id) ": " (text::excerpt(contents.title(), 80)) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                main {
                    .review.long[listed.len() + show.summary.findings.len() > LONG] data-commit=(show.status.commit) {
                        (first_screen(contents, listed))
                        (findings::section(contents, listed))
                        (files::section(contents, listed))
                        (turns::section(contents))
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

fn first_screen(contents: &Contents<'_>, listed: &[Listed]) -> Markup {
    let show = &contents.show;
    let summary = &contents.show.summary;
    // The facts above them have named these.
    let mut shortfalls = contents.caveats();
    // The facts name those files.
    shortfalls.retain(|caveat| {
        summary.shortfalls.iter().all(|own| own.kind != ShortfallKind::NotShown || own.message != *caveat)
    });
    let (doubts, mut facts): (Vec<_>, Vec<_>) = contents.facts().into_iter().partition(|(.., is_doubt)| *is_doubt);
    let reviewed = facts.extract_if(.., |(label, ..)| *label == "Reviewed").next().map(|(_, value, _)| value);
    html! {
        header {
            p.kicker { "On the record: " (contents.definition.protocol_id) }
            h1 { (contents.title()) }
            @if let Some(reviewed) = reviewed { p.faint { (reviewed) } }
        }
        @for alarm in contents.alarms() { (notice(&alarm)) }
        .result {
            section id="outcome" {
                (headline("Outcome", &contents.outcome()))
                ul.seats aria-label="Reviewers" {
                    @for seat in &summary.reviewers {
                        @let (holder, note) = contents.holder(seat);
                        li {
                            span class={ "chip " (seat.final_verdict.map_or("plain", |verdict| tone(contents, verdict))) } { (holder) }
                            " " (display::verdicts(seat))
                            @if let Some(model) = &seat.model { span.faint { " (" (model) ")" } }
                            @if let Some(note) = note { ", " (note) }
                        }
                    }
                }
                @for (label, value, _) in doubts { p.doubt { (label) ": " (value) } }
                (obstacles(&show.assessment.obstacles))
            }
            section id="decision" tabindex="-1" {
                (headline("Decision", &contents.decision()))
                @if !contents.reasons().is_empty() { p.words.reasons { (contents.reasons()) } }
                @for (signer, tone) in contents.signatures() { p class={ "signer " (tone.name()) } { (signer) } }
                @if let Some(Headline { words, tone, details }) = contents.merge() {
                    .signer id="merge" {
                        strong class=(tone.name()) { (words) }
                        @if !details.is_empty() { ul { @for detail in details { li { (detail) } } } }
                    }
                }
            }
        }
        dl.facts {
            @if let Some(question) = show.question.as_ref().filter(|question| *question != contents.title()) { dt { "Asked" } dd { (question) } }
            @if let Some(message) = &show.message { dt { "Its author says" } dd.words { (message) } }
            @for (label, value, _) in facts { dt { (label) } dd { (value) } }
        }
        @if !shortfalls.is_empty() {
            (notice(&Headline { words: "Shortfalls".into(), tone: super::headline::Tone::Wary, details: shortfalls }))
        }
        nav aria-label="Parts of the review" {
            @for (id, name, count) in [("findings", "Findings", summary.findings.len()), ("files", "Files", listed.len()), ("turns", "Turns", show.turns.len())] {
                @if count > 0 { a href={ "#" (id) } { (name) " " span.faint { (count) } } }
            }
        }
    }
}

/// All that the assessment rests on.
fn obstacles(obstacles: &[Obstacle]) -> Markup {
    html! {
        @if !obstacles.is_empty() {
            details.test id="obstacles" {
                summary { "What this rests on" }
                ul {
                    @for obstacle in obstacles {
                        @let (class, effect) = match obstacle.effect {
                            ObstacleEffect::Blocks => ("bad", "blocks"),
                            ObstacleEffect::Doubts => ("wary", "in doubt"),
                            ObstacleEffect::Notes => ("plain", "note"),
                        };
                        li.note {
                            span class={ "chip " (class) } { (effect) } " " (obstacle.message)
                            @if let Some(hint) = &obstacle.hint { p.words { (hint) } }
                        }
                    }
                }
            }
        }
    }
}

/// The class of a seat's verdict.
fn tone(contents: &Contents<'_>, verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Approve => contents.good().name(),
        Verdict::Changes => "bad",
        Verdict::Abstain => "plain",
    }
}

fn headline(label: &str, Headline { words, tone, details }: &Headline) -> Markup {
    html! {
        h2 { span.kicker { (label) " " } strong class=(tone.name()) { (words) } }
        @for detail in details { p { (detail) } }
    }
}

fn notice(Headline { words, tone, details }: &Headline) -> Markup {
    html! { section class={ "notice " (tone.name()) } { h2 { (words) } ul { @for detail in details { li { (detail) } } } } }
}

/// Whether its place is one in the source that this review saw.
fn is_placed(finding: &Finding) -> bool {
    finding.status != FindingStatus::Fixed && finding.anchor != Anchor::Missing
}

fn chips(finding: &Finding) -> Markup {
    let is_open = finding.is_open();
    let has_dismissal = finding.ruling.as_ref().is_some_and(|ruling| ruling.action == RulingAction::Dismiss);
    let status = match finding.status {
        FindingStatus::Open if has_dismissal && finding.counts_as_open.is_some() => "open, dismissal proposed".into(),
        FindingStatus::Dismissed if is_open => "open, despite its dismissal".into(),
        _ if is_open => "open".into(),
        status => display::name(&status),
    };
    let claims = claims::of(finding);
    let own_test = claims.first().and_then(|claim| claim.tests.iter().max_by_key(|test| test.result));
    let is_proved = own_test.is_some_and(|test| test.is_reproduced());
    html! {
        span class={ "chip " (if is_open { finding.severity.name() } else { "plain" }) } { (finding.severity.name()) }
        " " span.chip.status { (status) }
        @if let Some(test) = own_test { " " span.chip.plain.proved[is_open && is_proved] { (test.result) } }
        @if finding.is_reproduced() && !is_proved { " " span.chip.plain { "another claim is reproduced" } }
        @if is_open && finding.dispute.is_some() { " " span.chip.wary { "disputed" } }
    }
}
