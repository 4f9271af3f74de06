//! Files and edits that a reply gives as fenced blocks, so that a model need not escape code as a JSON string.
//!
//! A block is named by a word after its opening fence, or else by the line above it.

use crate::base::paths;

/// What may stand before a name, as in `file=tests/a.py`, `python:tests/a.py` or `File: tests/a.py`.
const SEPARATORS: [char; 2] = ['=', ':'];

struct Fence {
    /// The words after its opening fence.
    own_names: Vec<String>,
    /// Those of the line above.
    names_above: Vec<String>,
    content: String,
}

#[derive(Default)]
pub struct Fences(Vec<Fence>);

/// A fence's character, its length, its indentation, and what follows it.
fn fence_in(line: &str) -> Option<(char, usize, usize, &str)> {
    let bare = line.trim_start_matches(' ');
    let mark = bare.chars().next().filter(|mark| "`~".contains(*mark))?;
    let rest = bare.trim_start_matches(mark);
    let length = bare.len() - rest.len();
    (length >= 3 && !rest.contains('`')).then(|| (mark, length, line.len() - bare.len(), rest.trim()))
}

fn names_in(line: &str) -> Vec<String> {
    let words = line.split(|c: char| c.is_whitespace() || SEPARATORS.contains(&c));
    let bare = words.map(|word| word.trim_matches(|c| "\"'`*#(){},".contains(c)));
    bare.filter(|word| !word.is_empty()).map(paths::tidy).collect()
}

impl Fences {
    pub fn of(text: &str) -> Self {
        let mut fences = Vec::new();
        let mut above = "";
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            let Some((mark, length, indentation, info)) = fence_in(line) else {
                above = if line.trim().is_empty() { above } else { line };
                continue;
            };
            let closes = |line: &str| {
                fence_in(line).is_some_and(|(own, own_length, own_indentation, rest)| {
                    // A diff's unchanged line starts with a space, and may be a fence of the file that it changes.
                    own == mark && own_length >= length && own_indentation <= indentation && rest.is_empty()
                })
            };
            let mut content = String::new();
            for line in lines.by_ref().take_while(|line| !closes(line)) {
                let spaces = line.len() - line.trim_start_matches(' ').len();
                content.extend([line.get(spaces.min(indentation)..).unwrap_or_default(), "\n"]);
            }
            fences.push(Fence {
                own_names: names_in(info),
                names_above: names_in(std::mem::take(&mut above)),
                content,
            });
        }
        Self(fences)
    }

    /// The content of the block of this name. An error says why there is not exactly one.
    pub fn named(&self, name: &str) -> Result<&str, String> {
        let name = paths::tidy(name.trim());
        let mut found = Vec::from_iter(self.0.iter().filter(|fence| fence.own_names.contains(&name)));
        if found.is_empty() {
            // A line such as "The fix for tests/a.py" names no file if the block has a name of its own.
            found.extend(self.0.iter().filter(|fence| fence.own_names.len() < 2 && fence.names_above.contains(&name)));
        }
        found.dedup_by(|one, other| one.content == other.content);
        match found.as_slice() {
            [only] => Ok(&only.content),
            [] => Err(format!("no fenced block of the reply is named {name:?}")),
            _ => Err(format!("two fenced blocks of the reply are named {name:?}")),
        }
    }
}
