//! A trial as one page that needs no network and holds no script.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::api::{CaseKind, Catch, CostUnit, SeatsWord, Trial, TrialPanel, display};
use crate::base::text;

const STYLE: &str = include_str!("page.css");
/// The plot's area, inside a picture that has room for its labels.
const LEFT: f64 = 56.0;
const TOP: f64 = 16.0;
const WIDTH: f64 = 520.0;
const HEIGHT: f64 = 260.0;

pub fn render(trial: &Trial) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "A trial of reviewers" }
                style { (PreEscaped(STYLE)) }
            }
            body { main {
                h1 { "A trial of reviewers" }
                p.advice { (trial.advice) }
                @for warning in &trial.warnings { p.warning { (warning) } }
                h2 { "Catch against cost" }
                (plot(trial))
                (seats(trial))
                (cases(trial))
                footer {
                    "Intervals are 95%. A model may remember public history, a catch by place may be luck, and a quiet change "
                    "may have a bug that nobody has found. This page is not the proof: " code { "onrecord trial" } " runs it again."
                }
            } }
        }
    };
    page.0 + "\n"
}

/// A panel is labelled by its row in the table under it, since names would run into each other.
fn plot(trial: &Trial) -> Markup {
    let dearest = trial.panels.iter().map(|panel| panel.cost).fold(f64::MIN_POSITIVE, f64::max);
    let unit = trial.panels.first().map_or(CostUnit::Seconds, |panel| panel.unit);
    let x = |cost: f64| (LEFT + cost / dearest * WIDTH).round();
    let y = |share: f64| (TOP + (1.0 - share) * HEIGHT).round();
    let is_best = |panel: &TrialPanel| panel.seats == trial.recommended;
    html! {
        svg viewBox="0 0 640 330" role="img" aria-label="Each panel's share of the bugs, against its cost. The table below has the figures." {
            @for step in [0.0, 0.25, 0.5, 0.75, 1.0] {
                line.grid x1=(LEFT) x2=(LEFT + WIDTH) y1=(y(step)) y2=(y(step)) {}
                text x=(LEFT - 8.0) y=(y(step) + 4.0) text-anchor="end" { (step * 100.0) "%" }
                text x=(x(step * dearest)) y=(TOP + HEIGHT + 20.0) text-anchor="middle" { (unit.amount(step * dearest)) }
            }
            text x=(LEFT + WIDTH / 2.0) y=(TOP + HEIGHT + 44.0) text-anchor="middle" { "Cost of one review" }
            @for (number, panel) in (1..).zip(&trial.panels) {
                g.panel.best[is_best(panel)] {
                    line x1=(x(panel.cost)) x2=(x(panel.cost)) y1=(y(panel.catch_rate.low)) y2=(y(panel.catch_rate.high)) {}
                    circle cx=(x(panel.cost)) cy=(y(panel.catch_rate.value)) r="5" {}
                    text x=(x(panel.cost) + 8.0) y=(y(panel.catch_rate.value) + 4.0) { (number) }
                }
            }
        }
        div.wide tabindex="0" { table {
            tr { th { "No." } th { "Panel" } th { "Catches" } th { "Quiet changes blocked" } th { "Cost of one review" } }
            @for (number, panel) in (1..).zip(&trial.panels) {
                tr.best[is_best(panel)] {
                    td { (number) }
                    td { (panel.seats.join(", ")) @if is_best(panel) { " (recommended)" } }
                    td { (panel.caught) ", or " (panel.catch_rate.percent()) }
                    td { (panel.blocked) }
                    td { (unit.amount(panel.cost)) }
                }
            }
        } }
    }
}

fn seats(trial: &Trial) -> Markup {
    let split = trial.split.as_deref().unwrap_or_default();
    html! {
        h2 { "Seats" }
        div.wide tabindex="0" { table {
            tr {
                th { "Model" } th { "Caught" } th { "By its test" } th { "Alone" } th { "Fixed before " (split) } th { "Since" }
                th { "Quiet changes blocked" } th { "Time" } th { "Cost" }
            }
            @for seat in &trial.seats {
                tr {
                    td { (seat.model) }
                    td { (seat.caught) ", or " (seat.catch_rate.percent()) }
                    td { (seat.by_test) }
                    td { (seat.alone) ", or " (seat.alone_rate.percent()) }
                    td { (seat.older.caught) " of " (seat.older.of) }
                    td { (seat.newer.caught) " of " (seat.newer.of) }
                    td { (seat.noise_rate.percent()) ", with " (text::count(seat.noise, "finding")) }
                    td { (seat.seconds.amount(CostUnit::Seconds)) }
                    td { (seat.cost()) }
                }
            }
        } }
    }
}

fn cases(trial: &Trial) -> Markup {
    html! {
        h2 { "Bugs" }
        @for case in &trial.cases {
            details {
                summary { (case.subject) " " span.count { (catchers(&case.said)) } }
                p {
                    "Fixed by " code { (display::short(&case.fix)) } " on " (case.fixed_on) ". "
                    @match case.kind {
                        CaseKind::Introduced => { "The seats reviewed " code { (display::short(&case.introduced)) } ", which brought it." }
                        CaseKind::Restored => "The seats reviewed that fix being taken out of today's tree.",
                    }
                }
                @for word in &case.said { (said(word)) }
            }
        }
        h2 { "Quiet changes" }
        @for change in &trial.quiet {
            @let grave = change.said.iter().map(SeatsWord::grave_findings).sum();
            details {
                summary {
                    (change.subject) " "
                    span.count { @if change.said.is_empty() { "not reviewed" } @else { (text::count(grave, "grave finding")) } }
                }
                p { code { (display::short(&change.commit)) } }
                @for word in &change.said { (said(word)) }
            }
        }
    }
}

fn catchers(said: &[SeatsWord]) -> String {
    let seats = Vec::from_iter(said.iter().filter(|word| word.caught.is_some()).map(|word| word.seat.as_str()));
    match (said, seats.as_slice()) {
        ([], _) => "not reviewed".into(),
        (_, []) => "missed".into(),
        (_, seats) => format!("caught by {}", seats.join(", ")),
    }
}

fn said(word: &SeatsWord) -> Markup {
    html! {
        h3 { (word.seat) ": " (word.verdict.map_or("no verdict", |verdict| verdict.name())) }
        ul {
            @for finding in &word.findings {
                li {
                    strong { (finding.severity.name()) } " " (finding.title)
                    @if let Some(place) = &finding.place { " " code { (place) } }
                    @match finding.catches {
                        Some(Catch::Test) => { " " mark { "Its test fails on the bug, and passes with the real fix" } }
                        Some(Catch::Place) => { " " mark { "On the lines that the fix changed; judge whether it is the bug" } }
                        None => {}
                    }
                    @if let Some(detail) = &finding.detail { p.detail { (detail) } }
                }
            }
        }
    }
}
