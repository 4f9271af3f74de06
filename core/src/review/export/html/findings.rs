//! Each finding once, with its lines, its test and its ruling.

use maud::{Markup, html};

use super::{chips, claims, files, is_placed, spot, turns};
use crate::api::{Dispute, Finding, FindingStatus, display};
use crate::base::patch::LineKind;
use crate::base::text;
use crate::review::export::listing::Listed;
use crate::review::export::{AFTER_THE_FIX, Contents};

/// The lines that are shown before and after a finding's own, and the most of those.
const AROUND: usize = 2;
const MOST_LINES: usize = 12;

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
    let in_file = file.map(|place| if is_placed(finding) { files::mark_of(finding) } else { files::anchor(place) });
    let is_from_here = finding.earlier_status.is_none() && !finding.seats.is_empty();
    let is_open = finding.is_open();
    let claims = claims::of(finding);
    let is_anothers = |detail: &&String| finding.reports.iter().any(|report| report.detail.as_ref() == Some(*detail));
    html! {
        article class={ "finding " (if is_open { finding.severity.name() } else { "closed" }) } id=(finding.id)
            data-status=(display::name(&finding.status)) tabindex="-1" {
            h3 { span.id { (finding.id) } " " (finding.title) }
            p.about { (chips(finding)) " " (display::facts(&Finding { proof: None, ..finding.clone() })) }
            @if let Some(own) = claims.first() { (own.explanations(finding.detail.as_ref().filter(|detail| !is_anothers(detail)))) }
            (code(finding, file.and_then(|place| listed.get(place))))
            @if let Some(own) = claims.first() { (own.tested()) }
            @for other in claims.iter().skip(1) { (other.whole(is_open)) }
            @if let Some(refutation) = &finding.dispute { (dispute(refutation)) }
            @if let Some(ruling) = &finding.resembles { p.note { (display::resemblance(ruling)) } }
            @for answer in &finding.answers { p.note { (display::ruling(answer)) } }
            @for note in display::fate(finding) { p.note { (note) } }
            p.links {
                @if let Some(anchor) = in_file { a href={ "#" (anchor) } { "In the file" } " " }
                @if let Some(last) = finding.reports.last().filter(|last| is_from_here && !last.unread) {
                    a href={ "#" (turns::anchor(contents, &last.round_id)) } { (last.actor_id) " in " (last.round_id) }
                }
            }
        }
    }
}

/// Its lines among their neighbours, or else as the record quotes them.
fn code(finding: &Finding, file: Option<&Listed>) -> Markup {
    let Some((file, spot)) = file.and_then(|file| Some((file, spot::of(finding, file)?))) else {
        return quoted(finding);
    };
    let start = *spot.lines.start();
    let end = (*spot.lines.end()).min(start + MOST_LINES - 1);
    let near = file.lines.iter().enumerate().take(end + AROUND + 1).skip(start.saturating_sub(AROUND));
    let near = Vec::from_iter(near.filter(|(_, line)| line.kind != LineKind::Remark));
    let marked = near.iter().filter(|(place, line)| spot.holds(file, *place, line)).count();
    let own = file.lines.iter().enumerate().filter(|(place, line)| spot.holds(file, *place, line)).count();
    html! {
        .lines { @for (place, line) in near { (files::line(line, spot.holds(file, place, line))) } }
        @if spot.is_removed { p.note { "It is about code that the change removes." } }
        (left_out(if spot.is_removed { own } else { length(finding) }, marked))
    }
}

fn quoted(finding: &Finding) -> Markup {
    let quote = spot::quoting(finding).and_then(|report| report.quote.as_ref());
    html! {
        @if let Some(code) = &finding.code {
            @if finding.status == FindingStatus::Fixed { p.note { (AFTER_THE_FIX) } }
            pre { code { (code) } }
            @if finding.status != FindingStatus::Fixed { (left_out(length(finding), code.lines().count())) }
        } @else if let Some(quote) = quote {
            p.note { "The reviewer quotes this, which is not in the file as it was reviewed:" }
            pre { code { (quote) } }
        }
    }
}

/// How many lines it is about.
fn length(finding: &Finding) -> usize {
    let further = finding.end_line.zip(finding.line).map_or(0, |(end, start)| end.saturating_sub(start));
    usize::try_from(further).unwrap_or(usize::MAX).saturating_add(1)
}

fn left_out(all: usize, shown: usize) -> Markup {
    html! { @if shown < all { p.note { "It is about " (text::count(all, "line")) ", of which these are the first " (shown) "." } } }
}

fn dispute(Dispute { by, why, file, line, code, answer }: &Dispute) -> Markup {
    html! {
        .claim {
            h4 { (by) " refutes it" }
            @if let Some(why) = why { p.words { (why) } }
            @if let Some(file) = file { p.note { (file) @if let Some(line) = line { ":" (line) } } }
            pre { code { (code) } }
            @if let Some(answer) = answer { p.words { "Its holder answers: " (answer) } }
        }
    }
}
