//! Bounded views of a process's output, however much it prints.

use std::ops::ControlFlow;

use crate::base::limits::MIB;

/// Room for the largest turn with its JSON escapes.
pub const LONGEST_LINE: usize = 12 * MIB as usize;
const TAIL: usize = 32 * 1024;

/// Splits output on LF alone, and drops a line that is too long to hold.
#[derive(Default)]
pub struct Lines {
    partial: Vec<u8>,
    skipping: bool,
    pub overflowed: bool,
}

impl Lines {
    pub fn feed(&mut self, mut bytes: &[u8], on_line: &mut dyn FnMut(&[u8]) -> ControlFlow<()>) -> ControlFlow<()> {
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            let (line, rest) = bytes.split_at(end + 1);
            self.extend(line);
            self.flush(on_line)?;
            bytes = rest;
        }
        self.extend(bytes);
        ControlFlow::Continue(())
    }

    /// Hands over the line in progress.
    pub fn flush(&mut self, on_line: &mut dyn FnMut(&[u8]) -> ControlFlow<()>) -> ControlFlow<()> {
        self.skipping = false;
        let flow = if self.partial.is_empty() { ControlFlow::Continue(()) } else { on_line(&self.partial) };
        self.partial.clear();
        flow
    }

    fn extend(&mut self, bytes: &[u8]) {
        if self.partial.len() + bytes.len() > LONGEST_LINE {
            self.skipping = true;
            self.overflowed = true;
            self.partial.clear();
        }
        if !self.skipping {
            self.partial.extend_from_slice(bytes);
        }
    }
}

/// The end of a process's output, for its log.
#[derive(Default)]
pub struct Tail(Vec<u8>);

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes.split_at(bytes.len().saturating_sub(TAIL)).1);
        if self.0.len() > 2 * TAIL {
            self.0.drain(..self.0.len() - TAIL);
        }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::seeded;

    fn lines_of(chunks: &[&[u8]]) -> (Vec<Vec<u8>>, bool) {
        let mut lines = Lines::default();
        let mut seen = Vec::new();
        let mut collect = |line: &[u8]| {
            seen.push(line.to_vec());
            ControlFlow::Continue(())
        };
        for chunk in chunks {
            let _ = lines.feed(chunk, &mut collect);
        }
        let _ = lines.flush(&mut collect);
        (seen, lines.overflowed)
    }

    #[test]
    fn chunk_boundaries_do_not_change_the_lines() {
        seeded(&("[ab\n\u{2028}]{0,30}", 1..9usize), |(text, size)| {
            let expected: Vec<_> = text.split_inclusive('\n').map(|line| line.as_bytes().to_vec()).collect();
            assert_eq!(lines_of(&text.as_bytes().chunks(size).collect::<Vec<_>>()), (expected, false));
        });
    }

    #[test]
    fn an_endless_line_is_dropped_whole() {
        let flood = vec![b'x'; LONGEST_LINE];
        assert_eq!(lines_of(&[&flood, b"xx", b"x\nnext\n"]), (vec![b"next\n".to_vec()], true));
    }
}
