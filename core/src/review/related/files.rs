//! What the work's own files say of the findings of other reviews.

use crate::api::Finding;
use crate::base::refusal::Result;
use crate::findings::code;
use crate::findings::edits::{CodeLines, Edits};
use crate::review::subject::source::Source;

/// A shorter line is too common to be looked for in other files.
const DISTINCTIVE: usize = 12;

/// Gives any file of the project, with its credentials masked.
type Reader<'a> = Box<dyn Fn(&str) -> Result<Option<String>> + 'a>;

/// The files of the work in question.
pub struct Files<'a> {
    /// Those that it touches.
    pub touched: Vec<String>,
    pub text: Reader<'a>,
}

impl<'a> Files<'a> {
    pub fn of(source: &'a Source<'_>) -> Self {
        let text = |path: &str| {
            let is_touched = source.paths().any(|own| own == path);
            if is_touched {
                source.reviewed_or_rebuilt(path)
            } else {
                Ok(source.reviewed(path)?.as_deref().map(String::from))
            }
        };
        Self { touched: source.paths().map(String::from).collect(), text: Box::new(text) }
    }

    /// Whether a finding is plainly about something that the work does not have, under its own name or another.
    pub fn lack(&self, finding: &Finding) -> Result<bool> {
        let Some(path) = &finding.file else { return Ok(false) };
        let lines = Vec::from_iter(finding.code.iter().flat_map(|code| code.lines()).map(code::bare));
        let telling = Vec::from_iter(lines.iter().filter(|line| line.contains(char::is_alphanumeric)));
        let is_touched = self.touched.contains(path);
        if telling.is_empty() || (is_touched && (self.text)(path)?.is_none()) {
            return Ok(!is_touched);
        }
        for other in [path].into_iter().chain(&self.touched) {
            let is_its = |line: String| telling.contains(&&line) && (other == path || line.len() >= DISTINCTIVE);
            if (self.text)(other)?.is_some_and(|text| text.lines().map(code::bare).any(is_its)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether the work has the code again that one of these edits replaced. A file that is gone may have been renamed.
    pub fn undo(&self, fix: &Edits) -> Result<bool> {
        for (path, edits) in fix {
            let candidates =
                if (self.text)(path)?.is_some() { std::slice::from_ref(path) } else { self.touched.as_slice() };
            for candidate in candidates {
                let Some(text) = (self.text)(candidate)? else { continue };
                let now = CodeLines::of(candidate, &text);
                if edits.iter().any(|edit| !now.undone_at(edit).is_empty()) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
