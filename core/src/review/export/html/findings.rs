//! Each finding once, with its lines, its test and its ruling.

use maud::{Markup, html};

use super::{chips, files, is_placed, prose, turns};
use crate::api::{Finding, FindingProof, FindingStatus, display};
use crate::base::patch::LineKind;
use crate::review::export::listing::Listed;
use crate::review::export::{AFTER_THE_FIX, Contents, runs};

/// The lines that are shown before and after a finding's own, and the most of those.
const AROUND: usize = 2;
const MOST_LINES: u64 = 12;

pub fn section(contents: &Contents<'_>, listed: &[Listed]) -> Markup {
    let sections = contents.sections();
    html! {
        @if !sections.is_empty() {
            section id="findings" tabindex="-1" {
                @for (title, findings) in &sections {
                    h2 { (title) }
                    @for found in findings { (finding(contents, found, listed)) }
                }
            }
        }
    }
}

fn finding(contents: &Contents<'_>, finding: &Finding, listed: &[Listed]) -> Markup {
    let file = listed.iter().position(|file| Some(&file.path) == finding.file.as_ref());
    let is_from_here = finding.earlier_status.is_none() && !finding.seats.is_empty();
    let is_open = finding.is_open();
    html! {
        article class={ "finding " (if is_open { finding.severity.name() } else { "closed" }) } id=(finding.id)
            data-status=(display::name(&finding.status)) tabindex="-1" {
            h3 { span.id { (finding.id) } " " (finding.title) }
            p.about { (chips(finding)) " " (display::facts(&Finding { proof: None, ..finding.clone() })) }
            @if let Some(detail) = &finding.detail { .prose { (prose::render(detail)) } }
            (code(finding, file.and_then(|place| listed.get(place))))
            @for note in display::notes(finding) { p.note { (note) } }
            @for proof in finding.proofs() { (test(proof)) }
            p.links {
                @if let Some(place) = file { a href={ "#" (files::anchor(place)) } { "In the file" } " " }
                @if let Some(last) = finding.reports.last().filter(|last| is_from_here && !last.unread) {
                    a href={ "#" (turns::anchor(contents, &last.round_id)) } { (last.actor_id) " in " (last.round_id) }
                }
            }
        }
    }
}

/// Its lines among their neighbours, or else as the record quotes them.
fn code(finding: &Finding, file: Option<&Listed>) -> Markup {
    let excerpt = || {
        let file = file.filter(|_| is_placed(finding))?;
        let first = finding.line?;
        let last = finding.end_line.unwrap_or(first).clamp(first, first.saturating_add(MOST_LINES));
        let start = file.place_of(first)?;
        let end = (file.place_of(last).unwrap_or(start) + AROUND + 1).min(file.lines.len());
        let lines =
            file.lines.get(start.saturating_sub(AROUND)..end)?.iter().filter(|line| line.kind != LineKind::Remark);
        Some(
            html! { .lines { @for line in lines { (files::line(line, file.number_of(line).is_some_and(|at| (first..=last).contains(&at)))) } } },
        )
    };
    excerpt().unwrap_or_else(|| {
        html! { @if let Some(code) = &finding.code {
        @if finding.status == FindingStatus::Fixed { p.note { (AFTER_THE_FIX) } }
        pre { code { (code) } } } }
    })
}

/// One step away, since a test can fail for the wrong reason.
fn test(proof: &FindingProof) -> Markup {
    let Some(test) = &proof.test else { return html! {} };
    html! {
        details.test {
            summary { "The test" @if test.fix.is_some() { ", the fix" } " and what it printed" }
            p.note { "Run as " code { (test.run) } @if let Some(means) = &proof.confinement { ", confined by " (means) } }
            @for (path, content) in &test.files { p.note { code { (path) } } pre { code { (content) } } }
            @if let Some(fix) = &test.fix { p.note { "The reviewer's fix" } pre { code { (fix) } } }
            @for (words, run) in runs(proof) {
                p.note { (words) }
                @if !run.output.trim().is_empty() { pre { code { (run.output) } } }
            }
        }
    }
}
