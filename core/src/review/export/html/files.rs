//! The reviewed files, each with its findings in place.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{chips, is_placed, spot};
use crate::api::Finding;
use crate::base::patch::LineKind;
use crate::base::text;
use crate::review::export::Contents;
use crate::review::export::listing::{Line, Listed};

/// The most lines of one file, and of all. The page says how many it leaves out.
const MOST_OF_A_FILE: usize = 3000;
const MOST_OF_ALL: usize = 40_000;
/// In characters.
const LONGEST_LINE: usize = 1000;
/// Up to this many lines in all, files without a finding start unfolded too.
const READ_AT_ONCE: usize = 1500;

/// By its place in the list, since a path could hold anything.
pub fn anchor(place: usize) -> String {
    format!("file-{}", place + 1)
}

/// Where a finding stands among its file's lines.
pub fn mark_of(finding: &Finding) -> String {
    format!("{}-in-file", finding.id)
}

pub fn section(contents: &Contents<'_>, listed: &[Listed]) -> Markup {
    let mut by_file = BTreeMap::<&str, Vec<&Finding>>::new();
    for finding in contents.show.summary.findings.iter().filter(|finding| is_placed(finding)) {
        by_file.entry(finding.file.as_deref().unwrap_or_default()).or_default().push(finding);
    }
    let is_short = listed.iter().map(|file| file.lines.len()).sum::<usize>() <= READ_AT_ONCE;
    // A file with a finding has the first claim on the room.
    let mut room = MOST_OF_ALL;
    let mut shown = vec![0; listed.len()];
    let mut claims = Vec::from_iter(listed.iter().zip(&mut shown));
    claims.sort_by_key(|(file, _)| (!by_file.contains_key(&*file.path), !file.is_source));
    for (file, shown) in claims {
        *shown = file.lines.len().min(MOST_OF_A_FILE).min(room);
        room -= *shown;
    }
    html! {
        @if !listed.is_empty() {
            section id="files" tabindex="-1" {
                h2 { "Files" }
                @for (place, (listed, shown)) in listed.iter().zip(shown).enumerate() {
                    @let found = by_file.get(&*listed.path).map_or(&[][..], Vec::as_slice);
                    details.file id=(anchor(place)) open[!found.is_empty() || (is_short && listed.is_source)] {
                        (summary(listed, found.len()))
                        (lines(listed, shown, found))
                    }
                }
            }
        }
    }
}

fn summary(file: &Listed, findings: usize) -> Markup {
    let [added, removed] = [LineKind::Added, LineKind::Removed].map(|kind| file.count(kind));
    html! {
        summary {
            code { (file.path) } " " span.faint { (file.status) }
            @if added > 0 { " " span.tally.added { "+" (added) } }
            @if removed > 0 { " " span.tally.removed { "−" (removed) } }
            @if findings > 0 { " " span.chip.plain { (text::count(findings, "finding")) } }
            @if let Some(reason) = &file.not_shown { " " span.chip.wary { "not shown: " (reason) } }
        }
    }
}

fn lines(file: &Listed, shown: usize, found: &[&Finding]) -> Markup {
    // A finding whose line is not among those shown stands first.
    let mut after = BTreeMap::<Option<usize>, Vec<&Finding>>::new();
    for finding in found {
        let place = spot::of(finding, file).map(|spot| *spot.lines.start()).filter(|place| *place < shown);
        after.entry(place).or_default().push(finding);
    }
    let marks = |place| {
        html! {
            @for finding in after.get(&place).into_iter().flatten() {
                p.mark id=(mark_of(finding)) tabindex="-1" { a href={ "#" (finding.id) } { (finding.id) } " " (chips(finding)) " " (finding.title) }
            }
        }
    };
    html! {
        .lines {
            (marks(None))
            @for (place, each) in file.lines.iter().take(shown).enumerate() {
                (line(each, after.contains_key(&Some(place)))) (marks(Some(place)))
            }
            @if shown < file.lines.len() {
                p.mark { "This page leaves out " (text::count(file.lines.len() - shown, "more line")) ", which the record holds under subject/." }
            }
        }
    }
}

/// The style sheet draws its number and its sign, so that copying gives the code alone.
pub fn line(Line { kind, numbers: [old, new], text }: &Line, is_marked: bool) -> Markup {
    let kept = text.get(..text.char_indices().nth(LONGEST_LINE).map_or(text.len(), |(end, _)| end)).unwrap_or_default();
    let words = html! { (kept) @if kept.len() < text.len() { " [cut]" } };
    let number = new.or(*old);
    html! {
        @match kind {
            LineKind::Added => ins.at[is_marked] data-n=[number] { (words) },
            LineKind::Removed => del.at[is_marked] data-n=[number] { (words) },
            LineKind::Same => span.at[is_marked] data-n=[number] { (words) },
            LineKind::Remark => span.remark { (words) },
        }
    }
}
