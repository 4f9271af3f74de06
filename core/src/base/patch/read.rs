//! Reads a diff that onrecord or Git wrote, whose hunks say exactly how long they are.

#[derive(Clone, Copy, PartialEq)]
pub enum LineKind {
    /// A hunk's header, or a word on the file.
    Remark,
    Same,
    Added,
    Removed,
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub kind: LineKind,
    /// Its number before the change. An added line has none.
    pub old: Option<u64>,
    /// Its number after the change. A removed line has none.
    pub new: Option<u64>,
    /// Less its sign and its line feed.
    pub text: &'a str,
}

const NO_LINE_FEED: &str = "\\ ";
/// What starts the lines outside a hunk that say more than the files' names.
const REMARKS: [&str; 5] = ["@@ ", "# ", NO_LINE_FEED, "old mode ", "new mode "];

/// One side of a hunk, as far as it has been read.
#[derive(Default)]
struct Side {
    next: u64,
    left: u64,
}

impl Side {
    /// From `-3,7` or `+3`.
    fn parse(position: &str) -> Option<Self> {
        let position = position.get(1..)?;
        let (start, length) = position.split_once(',').unwrap_or((position, "1"));
        Some(Self { next: start.parse().ok()?, left: length.parse().ok()? })
    }

    fn take(&mut self) -> Option<u64> {
        let number = self.next;
        self.next = number.saturating_add(1);
        self.left = self.left.saturating_sub(1);
        Some(number)
    }
}

fn hunk_header(line: &str) -> Option<(Side, Side)> {
    let mut positions = line.strip_prefix("@@ ")?.split(' ');
    Some((Side::parse(positions.next()?)?, Side::parse(positions.next()?)?))
}

/// The lines of one file's diff, or of several, less those that only name a file.
pub fn lines(diff: &str) -> Vec<Line<'_>> {
    let mut lines = every_line(diff);
    lines.retain(|line| line.kind != LineKind::Remark || REMARKS.iter().any(|start| line.text.starts_with(start)));
    lines
}

/// Whatever stands outside a hunk is given as a remark.
pub fn every_line(diff: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut old = Side::default();
    let mut new = Side::default();
    for line in diff.split_terminator('\n') {
        let remark = Line { kind: LineKind::Remark, old: None, new: None, text: line };
        if let Some(sides) = hunk_header(line) {
            (old, new) = sides;
            lines.push(remark);
            continue;
        }
        match line.split_at_checked(1) {
            Some((" ", text)) if new.left > 0 => {
                lines.push(Line { kind: LineKind::Same, old: old.take(), new: new.take(), text });
            }
            Some(("+", text)) if new.left > 0 => {
                lines.push(Line { kind: LineKind::Added, old: None, new: new.take(), text });
            }
            Some(("-", text)) if old.left > 0 => {
                lines.push(Line { kind: LineKind::Removed, old: old.take(), new: None, text });
            }
            _ => lines.push(remark),
        }
    }
    lines
}

/// The text that one file's diff leads to; `None` if the diff is not of `before`.
pub fn apply(before: &str, diff: &str) -> Option<String> {
    let mut rest = (1..).zip(before.split_inclusive('\n')).peekable();
    let mut after = String::new();
    let mut written = 0;
    let mut last_kind = LineKind::Remark;
    for line in lines(diff) {
        // The lines between two hunks are unchanged.
        while let Some((_, text)) = rest.next_if(|(number, _)| match line.old {
            Some(old) => *number < old,
            None => line.new.is_some_and(|new| written + 1 < new),
        }) {
            after += text;
            written += 1;
        }
        if line.old.is_some() && rest.next()?.1.trim_end_matches('\n') != line.text {
            return None;
        }
        if line.new.is_some() {
            after.extend([line.text, "\n"]);
            written += 1;
        } else if line.kind == LineKind::Remark && line.text.starts_with(NO_LINE_FEED) && last_kind != LineKind::Removed
        {
            after.pop();
        }
        last_kind = line.kind;
    }
    after.extend(rest.map(|(_, text)| text));
    Some(after)
}
