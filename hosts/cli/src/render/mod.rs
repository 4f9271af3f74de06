//! Answers as text for a person: wrapped, and with colour only where the reader wants it.

pub mod access;
pub mod approval;
pub mod dialogue;
pub mod findings;
pub mod fixes;
pub mod guard;
pub mod mail;
pub mod merge;
pub mod mesh;
pub mod proofs;
pub mod setup;
mod summary;
pub mod trial;

use console::{Style, Term};
use onrecord::{Refusal, RefusalKind};
use textwrap::{Options, WordSeparator, WordSplitter};

use crate::terminal::harmless;

#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Faint,
    Strong,
    Good,
    Wary,
    Bad,
}

/// Whatever is put on a page is made harmless first.
pub struct Page {
    text: String,
    width: usize,
    colours: bool,
    is_terminal: bool,
    is_discarded: bool,
}

impl Page {
    pub fn for_stdout() -> Self {
        Self::new(&Term::stdout(), console::colors_enabled())
    }

    pub fn for_stderr() -> Self {
        Self::new(&Term::stderr(), console::colors_enabled_stderr())
    }

    /// For a page that JSON takes the place of. Laying out a long one is slow.
    pub fn discarded() -> Self {
        Self { is_discarded: true, ..Self::for_stdout() }
    }

    fn new(term: &Term, colours: bool) -> Self {
        let width = term
            .size_checked()
            .filter(|_| term.is_term())
            .map_or(80, |(_, columns)| usize::from(columns).clamp(40, 100));
        Self { text: String::new(), width, colours, is_terminal: term.is_term(), is_discarded: false }
    }

    pub fn finish(self) -> String {
        self.text
    }

    fn paint(&self, tone: Tone, text: &str) -> String {
        let style = Style::new().force_styling(self.colours);
        let style = match tone {
            Tone::Plain => style,
            Tone::Faint => style.dim(),
            Tone::Strong => style.bold(),
            Tone::Good => style.green(),
            Tone::Wary => style.yellow(),
            Tone::Bad => style.red().bold(),
        };
        style.apply_to(text).to_string()
    }

    /// `first` leads the first line and `rest` the others; both are as wide.
    fn wrap(&mut self, [first, rest]: [&str; 2], text: &str, tone: Tone) {
        if self.is_discarded {
            return;
        }
        let room = self.width.saturating_sub(console::measure_text_width(first)).max(20);
        // A path, an id or a flag is never split, so that it can be copied.
        let options = Options::new(room)
            .break_words(false)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation);
        for (number, line) in textwrap::wrap(&harmless(text).replace('\t', "    "), options).iter().enumerate() {
            let line = format!("{}{}", if number == 0 { first } else { rest }, self.paint(tone, line));
            self.text.extend([line.trim_end(), "\n"]);
        }
    }

    pub fn text(&mut self, text: &str) {
        self.wrap(["", ""], text, Tone::Plain);
    }

    /// Text that hangs from a label.
    pub fn item(&mut self, label: &str, tone: Tone, text: &str) {
        let label = harmless(label);
        self.wrap([&self.paint(tone, &label), &" ".repeat(console::measure_text_width(&label))], text, Tone::Plain);
    }

    pub fn warning(&mut self, text: &str) {
        self.searchable("  ! ", Tone::Wary, text);
    }

    /// In a log it stays on one line, where the files that it names can be searched for.
    fn searchable(&mut self, label: &str, tone: Tone, text: &str) {
        let width = self.width;
        self.width = if self.is_terminal { width } else { usize::MAX / 2 };
        self.item(label, tone, text);
        self.width = width;
    }

    fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    fn heading(&mut self, title: &str) {
        self.gap();
        self.wrap(["", ""], title, Tone::Strong);
    }

    fn aside(&mut self, indent: usize, text: &str) {
        self.wrap([&" ".repeat(indent); 2], text, Tone::Faint);
    }

    /// Someone else's words, behind a rule that they cannot write over.
    fn quote(&mut self, text: &str) {
        self.quote_at(4, text);
    }

    fn quote_at(&mut self, indent: usize, text: &str) {
        self.wrap([&self.paint(Tone::Faint, &format!("{:>indent$}", "| ")); 2], text.trim_end(), Tone::Plain);
    }

    /// A line that is never wrapped, so that it can be pasted.
    fn command(&mut self, label: &str, command: &str) {
        self.text += &format!("{}{}\n", self.paint(Tone::Faint, &harmless(label)), harmless(command));
    }

    /// Rows whose columns line up. The last column wraps.
    fn table<const N: usize>(&mut self, indent: &str, rows: &[[String; N]]) {
        for (start, last) in aligned(rows) {
            self.item(&format!("{indent}{start}"), Tone::Plain, last);
        }
    }

    /// As `table`, with one line for each row, so that it can be filtered.
    fn columns<const N: usize>(&mut self, rows: &[[String; N]]) {
        for (start, last) in aligned(rows) {
            self.command("", format!("{start}{last}").trim_end());
        }
    }

    fn hints(&mut self, hint: Option<&str>) {
        for line in hint.into_iter().flat_map(str::lines) {
            let is_command = |rest: &str| {
                ["onrecord ", "madp ", "git ", "npm ", "pipx ", "tmux ", "--", "/"]
                    .iter()
                    .any(|start| rest.starts_with(start))
            };
            match line.split_once(": ").filter(|(_, rest)| is_command(rest)) {
                Some((lead, command)) if line.len() + 6 > self.width => {
                    self.item("hint: ", Tone::Wary, &format!("{lead}:"));
                    self.command("      ", command);
                }
                _ => self.item("hint: ", Tone::Wary, line),
            }
        }
    }
}

/// Each row's last cell, after the others with their padding.
fn aligned<const N: usize>(rows: &[[String; N]]) -> impl Iterator<Item = (String, &String)> {
    let widest = |column| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| console::measure_text_width(cell)).max()
    };
    let widths: [usize; N] = std::array::from_fn(|column| widest(column).unwrap_or(0));
    let padded = |(cell, width): (&String, usize)| {
        console::pad_str(cell, width + 2, console::Alignment::Left, None).into_owned()
    };
    rows.iter()
        .filter_map(|row| row.split_last())
        .map(move |(last, cells)| (cells.iter().zip(widths).map(padded).collect(), last))
}

/// A command on a review, which is not named if the user named none.
fn on(verb: &str, review: &str) -> String {
    let name =
        if review.is_empty() { String::new() } else { format!(" {}", onrecord::api::display::shell_word(review)) };
    format!("onrecord {verb}{name}")
}

pub fn refusal(refusal: &Refusal) -> String {
    let mut page = Page::for_stderr();
    // In a log, a message stays on one line, where it can be searched for.
    page.width = if page.is_terminal { page.width } else { usize::MAX / 2 };
    page.item(
        if refusal.kind == RefusalKind::Cancelled { "stopped: " } else { "error: " },
        Tone::Bad,
        &refusal.message,
    );
    page.hints(refusal.hint.as_deref());
    page.finish()
}

fn evidence(turn: &onrecord::api::mail::TurnEvidence) -> String {
    format!("{} ({}) through {}", turn.model, turn.model_basis.name(), turn.transport)
}
