//! A file's code, less its white space and its comments. An edit of only those fixes nothing.
//!
//! It knows no language in full. Where it errs it takes code for a comment, which leaves a finding open.

use crate::base::patch::{self, LineKind};
use crate::base::{paths, text};
use std::collections::{BTreeMap, BTreeSet};

/// How much of a line is kept with a finding, and so compared.
const LONGEST_LINE: usize = 160;

/// How a language marks its comments.
#[derive(Clone, Copy)]
struct Marks {
    to_line_end: &'static [&'static str],
    blocks: &'static [(&'static str, &'static str)],
    /// Whether a string that stands as a statement is a comment, as in Python.
    has_docstrings: bool,
}

const C_BLOCK: (&str, &str) = ("/*", "*/");
const MARKUP_BLOCK: (&str, &str) = ("<!--", "-->");

fn marks(path: &str) -> Marks {
    let name = paths::name(path).to_lowercase();
    let ending = name.rsplit('.').next().unwrap_or_default();
    let is = |endings: &str| endings.split(' ').any(|known| known == ending);
    let (to_line_end, blocks): (&[&str], &[(&str, &str)]) = if is(
        "c cc cjs cpp cs cts cxx dart go gradle groovy h hpp java js json5 jsonc jsx kt kts less m mjs mm mts proto rs scala scss sol swift ts tsx zig",
    ) {
        (&["//"], &[C_BLOCK])
    } else if is("bash cmake dockerfile ex exs makefile mk pl py pyi r sh toml yaml yml zsh") {
        (&["#"], &[])
    } else if is("rb") {
        (&["#"], &[("=begin", "=end")])
    } else if is("ada elm hs lua sql") {
        (&["--"], &[("--[[", "]]"), ("{-", "-}"), C_BLOCK])
    } else if is("asm cfg clj cljs el ini lisp scm") {
        (&[";", "#"], &[])
    } else if is("erl tex") {
        (&["%"], &[])
    } else if is("fs ml mli pas") {
        (&["//"], &[("(*", "*)")])
    } else if is("adoc json markdown md rst txt xml") {
        (&[], &[MARKUP_BLOCK])
    } else if is("css htm html svelte vue") {
        (&["//"], &[MARKUP_BLOCK, C_BLOCK])
    } else {
        (&["#", "//", "--", ";;"], &[C_BLOCK, MARKUP_BLOCK, ("<#", "#>")])
    };
    Marks { to_line_end, blocks, has_docstrings: is("py pyi") }
}

/// Reads a text from left to right.
struct Reader<'a> {
    rest: &'a str,
    lines: Vec<String>,
    /// How many brackets are open.
    depth: usize,
}

impl Reader<'_> {
    /// Goes on by this many bytes. With `is_code`, their characters are kept.
    fn take(&mut self, bytes: usize, is_code: bool) {
        let (taken, rest) = self.rest.split_at(self.rest.ceil_char_boundary(bytes));
        self.rest = rest;
        for character in taken.chars() {
            if character == '\n' {
                self.lines.push(String::new());
            } else if let Some(line) = self.lines.last_mut().filter(|_| is_code && !character.is_whitespace()) {
                line.push(character);
            }
        }
    }

    /// The length of what starts here with `open` and runs to `close`, or to the end of the text.
    fn span(&self, open: &str, close: &str) -> usize {
        let inside = self.rest.get(open.len()..).unwrap_or_default();
        inside.find(close).map_or(self.rest.len(), |end| open.len() + end + close.len())
    }

    /// The length of a string that starts here and ends on this line. Any other quote is an apostrophe.
    fn short_string(&self) -> Option<usize> {
        let mut bytes = self.rest.bytes().enumerate();
        let (_, quote) = bytes.next().filter(|(_, byte)| b"\"'`".contains(byte))?;
        while let Some((offset, byte)) = bytes.next().filter(|(_, byte)| *byte != b'\n') {
            if byte == b'\\' {
                bytes.next();
            } else if byte == quote {
                // With an apostrophe in the code, the next one may well stand in a comment.
                let inside = self.rest.get(..offset).unwrap_or_default();
                let has_comment =
                    quote == b'\'' && [" //", " #", " --", " /*", " ;"].iter().any(|mark| inside.contains(mark));
                return (!has_comment).then_some(offset + 1);
            }
        }
        None
    }
}

/// One string for each line, which is empty where the line has no code.
pub fn lines(path: &str, text: &str) -> Vec<String> {
    let marks = marks(path);
    let mut reader = Reader { rest: text, lines: vec![String::new()], depth: 0 };
    while let Some(next) = reader.rest.chars().next() {
        let rest = reader.rest;
        let long_quote = ["\"\"\"", "'''"].into_iter().find(|quote| marks.has_docstrings && rest.starts_with(quote));
        if let Some((open, close)) = marks.blocks.iter().find(|(open, _)| rest.starts_with(open)) {
            reader.take(reader.span(open, close), false);
        } else if marks.to_line_end.iter().any(|mark| rest.starts_with(mark)) {
            reader.take(rest.find('\n').unwrap_or(rest.len()), false);
        } else if let Some(length) = long_quote.map(|quote| reader.span(quote, quote)).or_else(|| reader.short_string())
        {
            let stands_alone = reader.depth == 0 && reader.lines.last().is_some_and(String::is_empty);
            reader.take(length, !(marks.has_docstrings && stands_alone));
        } else {
            reader.depth = if "([{".contains(next) {
                reader.depth + 1
            } else {
                reader.depth.saturating_sub(usize::from(")]}".contains(next)))
            };
            reader.take(next.len_utf8(), true);
        }
    }
    reader.lines
}

/// The files in which a diff changes code, as far as its hunks show. One whose diff was too long to give counts.
pub fn edited_in(diff: &str) -> BTreeSet<String> {
    let mut sides = BTreeMap::<&str, [String; 2]>::new();
    let mut edited = BTreeSet::new();
    let mut path = "";
    for line in patch::every_line(diff) {
        let [removed, added] = sides.entry(path).or_default();
        match line.kind {
            LineKind::Removed => removed.extend(lines(path, line.text)),
            LineKind::Added => added.extend(lines(path, line.text)),
            _ if line.old.is_some() => {}
            _ => {
                path = line.text.strip_prefix("+++ b/").unwrap_or(path).trim_end();
                edited.extend(line.text.split_once(" has changed").map(|(path, _)| path.to_owned()));
            }
        }
    }
    edited.extend(sides.into_iter().filter(|(_, [removed, added])| removed != added).map(|(path, _)| path.to_owned()));
    edited
}

/// Here it is an error to take code for a comment, and only a quote can lead to that.
pub fn is_surely_same(path: &str, one: &str, other: &str) -> bool {
    if [one, other].iter().any(|text| text.contains(['"', '\'', '`'])) {
        return text::one_line(one) == text::one_line(other);
    }
    lines(path, one).concat() == lines(path, other).concat()
}

/// Whether a file's name says that it is prose.
pub fn is_prose(path: &str) -> bool {
    [".adoc", ".md", ".rst", ".txt"].iter().any(|ending| path.ends_with(ending))
}

/// Whether the code that is kept with a report is all of the lines that it is about.
pub fn is_whole(code: &str, line: Option<u64>, end_line: Option<u64>) -> bool {
    let further = end_line.zip(line).map_or(0, |(end, start)| end.saturating_sub(start));
    further < code.lines().count() as u64 && code.lines().all(|line| line.trim().chars().count() < LONGEST_LINE)
}

/// As much of a line as is kept. Its indentation is not counted, so that a change to that cuts it at the same place.
pub fn shortened(line: &str) -> String {
    let (indentation, rest) = line.split_at(line.len() - line.trim_start().len());
    indentation.chars().take(LONGEST_LINE).chain(rest.trim_end().chars().take(LONGEST_LINE)).collect()
}

/// One line as it is looked for again: without its indentation, and without a comment at its end.
pub fn bare(line: &str) -> String {
    let line = text::one_line(&shortened(line));
    let comment = [" #", " //", " /*"].iter().filter_map(|mark| line.find(mark)).min();
    line.get(..comment.unwrap_or(line.len())).unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    fn code(path: &str, text: &str) -> String {
        super::lines(path, text).concat()
    }

    #[test]
    fn comments_and_white_space_are_no_code() {
        for (path, plain, commented) in [
            ("a.py", "def f():\n  return 1\n", "def f( ):  # it's\n\t'''Doc.\n\n\tMore.'''\n\t'note'\n\treturn 1\n"),
            ("a.rs", "fn f<'a>(x: &'a u8) {}", "/// Doc.\nfn f<'a>(x: /* one\n two */ &'a u8) { // it's\n}"),
            ("a.sql", "select 1", "select -- all\n1"),
            ("a.md", "# Plan", "# Plan <!-- todo -->"),
            ("run", "go", "go # now\n// later"),
        ] {
            assert_eq!(code(path, plain), code(path, commented), "{path}");
            assert_eq!(super::lines(path, commented).len(), commented.split('\n').count());
        }
    }

    #[test]
    fn a_diff_edits_the_files_in_which_it_changes_code() {
        let file = |path: &str, new: &str| format!("--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-x = 1\n+{new}\n");
        let diff =
            file("a.py", "x = 1  # One.") + &file("b.py", "x = 2") + "c.py has changed too; its diff is too long.\n";
        assert_eq!(Vec::from_iter(super::edited_in(&diff)), ["b.py", "c.py"]);
    }

    #[test]
    fn what_only_looks_like_a_comment_is_code() {
        for (path, one, other) in [
            ("a.js", "get('https://a')", "get('https://b')"),
            ("a.py", "x = a // 2", "x = a // 3"),
            ("a.py", "run(\n  '''select 1'''\n)", "run(\n  '''select 2'''\n)"),
            ("a.py", "c = \"\\\" #fff\"", "c = \"\\\" #000\""),
            ("a.c", "#define N 1", "#define N 2"),
            ("a.md", "# Plan one", "# Plan two"),
        ] {
            assert_ne!(code(path, one), code(path, other), "{one}");
        }
    }
}
