//! Cuts one file's diff into pieces, and finds what is new in it.

use crate::base::patch;
use std::ops::Range;

use imara_diff::InternedInput;

use crate::dialogue::rules::definition::coverage::{Piece, header_length};

/// How many lines of the diff are quoted on either side of one that is new.
const CONTEXT: usize = 12;
/// Room for the line that says where a piece resumes.
pub const RESUMING_BYTES: usize = 70;

/// Each line with the offset at which it starts.
fn lines(diff: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    diff.split_inclusive(|byte| *byte == b'\n').scan(0, |next, line| {
        let start = *next;
        *next += line.len();
        Some((start, line))
    })
}

/// The added and removed lines that start within these bytes.
pub fn changed_lines(diff: &[u8], range: Range<usize>) -> u64 {
    let start = range.start.max(header_length(diff));
    // From the byte before, so that each line that starts in the range is seen with its line feed.
    let pairs = diff.get(start.saturating_sub(1)..range.end).unwrap_or_default().windows(2);
    pairs.filter(|pair| matches!(pair, [b'\n', b'+' | b'-'])).count() as u64
}

/// The first line's number on each side, from `@@ -3,7 +3,8 @@`.
fn hunk_start(line: &[u8]) -> Option<[u64; 2]> {
    let line = String::from_utf8_lossy(line.strip_prefix(b"@@ -")?);
    let (old, new) = line.split_once(" +")?;
    let number = |side: &str| side.split([',', ' ']).next()?.parse().ok();
    Some([number(old)?, number(new)?])
}

/// Pieces that hold exactly these ranges, which start at lines and are in order. With its headers, each fits in `room`.
pub fn pieces(file: usize, diff: &[u8], ranges: &[Range<usize>], room: usize) -> Vec<Piece> {
    let header = header_length(diff);
    let longest = room.saturating_sub(header + RESUMING_BYTES).max(room / 2);
    let mut pieces = Vec::new();
    for range in ranges {
        let mut from = range.start;
        while from < range.end {
            let to = cut(diff, from, range.end, longest);
            pieces.push(Piece { file, from, to, resumes_at: None });
            from = to;
        }
    }

    let mut waiting = pieces.iter_mut().filter(|piece| piece.from >= header).peekable();
    let mut numbers = [0, 0];
    for (start, line) in lines(diff).filter(|(start, _)| *start >= header) {
        if waiting.peek().is_none() {
            break;
        }
        let hunk = hunk_start(line);
        while let Some(piece) = waiting.next_if(|piece| piece.from < start + line.len()) {
            piece.resumes_at = (hunk.is_none() || piece.from > start).then_some(numbers);
        }
        let [old, new] = numbers;
        numbers = match line.first() {
            Some(b' ') => [old + 1, new + 1],
            Some(b'-') => [old + 1, new],
            Some(b'+') => [old, new + 1],
            _ => hunk.unwrap_or(numbers),
        };
    }
    pieces
}

/// Where a piece ends: before a hunk if one starts in its second half, else after a line, and else inside one.
fn cut(diff: &[u8], from: usize, end: usize, longest: usize) -> usize {
    if end - from <= longest {
        return end;
    }
    let fitting = diff.get(from..from + longest).unwrap_or_default();
    let hunk = memchr::memmem::rfind(fitting, b"\n@@ ").filter(|at| *at > longest / 2);
    if let Some(line_feed) = hunk.or_else(|| memchr::memrchr(b'\n', fitting).filter(|at| *at > longest / 8)) {
        return from + line_feed + 1;
    }
    let is_inside_a_character = |at: &usize| diff.get(*at).is_some_and(|byte| byte & 0xc0 == 0x80);
    (from + 1..=from + longest).rev().find(|at| !is_inside_a_character(at)).unwrap_or(from + longest)
}

/// The bytes of `now` around each line that `then` did not have in that place, or that has gone from it.
pub fn news(then: &[u8], now: &[u8]) -> Vec<Range<usize>> {
    // Line numbers and object ids change with every edit, and say nothing that the other lines do not.
    fn comparable(diff: &[u8]) -> impl Iterator<Item = &[u8]> {
        lines(diff).map(|(_, line)| match line {
            [b'@', b'@', ..] => b"@@".as_slice(),
            _ if line.starts_with(b"index ") => {
                line.rsplit(|byte| *byte == b' ').next().filter(|mode| mode.len() == 7).unwrap_or_default()
            }
            _ => line,
        })
    }
    let mut input = InternedInput::default();
    input.update_before(comparable(then));
    input.update_after(comparable(now));
    let starts = Vec::from_iter(lines(now).map(|(start, _)| start));
    let offset = |line: usize| starts.get(line).copied().unwrap_or(now.len());
    let header = header_length(now);
    let mut ranges = Vec::<Range<usize>>::new();
    for hunk in patch::diff(&input).hunks() {
        let start = offset((hunk.after.start as usize).saturating_sub(CONTEXT));
        let start = if start <= header { 0 } else { start };
        let end = offset(hunk.after.end as usize + CONTEXT).max(header);
        match ranges.last_mut().filter(|last| start <= last.end) {
            Some(last) => last.end = end,
            None => ranges.push(start..end),
        }
    }
    ranges
}
