//! Reads and applies a unified diff as a model writes one. Its counts are not trusted, and its lines must match exactly.

use super::{paths, text};

/// What a diff does to one file.
pub struct FilePatch {
    pub path: String,
    pub creates: bool,
    pub deletes: bool,
    hunks: Vec<Hunk>,
}

#[derive(Default)]
struct Hunk {
    /// Where it says that it starts, from 0.
    start: Option<usize>,
    /// In Codex's form: the lines that it comes after, such as a class's and then a method's.
    anchors: Vec<String>,
    old: Vec<String>,
    new: Vec<String>,
}

const NO_FILE: &str = "/dev/null";

fn path_in<'l>(line: &'l str, mark: &str) -> Option<&'l str> {
    Some(line.strip_prefix(mark)?.split('\t').next()?.trim().trim_matches('"'))
}

/// An error says why it is no diff that can be applied.
fn parse(diff: &str) -> Result<Vec<FilePatch>, String> {
    let mut files = Vec::<FilePatch>::new();
    let mut lines = diff.trim_end().lines().peekable();
    // An empty line is context that has lost its space, unless the hunk ends with it.
    let mut is_in_hunk = false;
    let mut empty_lines = 0;
    while let Some(line) = lines.next() {
        if let Some((old, new)) = path_in(line, "--- ").zip(lines.peek().and_then(|next| path_in(next, "+++ "))) {
            lines.next();
            files.push(header(old, new)?);
            is_in_hunk = false;
            continue;
        }
        if let Some(file) = codex_header(line) {
            files.push(file?);
            is_in_hunk = true;
            empty_lines = 0;
            continue;
        }
        let Some(file) = files.last_mut() else { continue };
        if let Some(range) = line.strip_prefix("@@") {
            let first = range
                .trim_start_matches([' ', '-'])
                .split([',', ' '])
                .next()
                .and_then(|number| number.parse::<usize>().ok());
            let empty = file.hunks.pop_if(|hunk| hunk.old.is_empty() && hunk.new.is_empty());
            let mut anchors = empty.map(|hunk| hunk.anchors).unwrap_or_default();
            let anchor = range.trim().trim_end_matches('@').trim();
            if first.is_none() && !anchor.is_empty() {
                anchors.push(anchor.into());
            }
            file.hunks.push(Hunk { start: first.map(|line| line.saturating_sub(1)), anchors, ..Hunk::default() });
            is_in_hunk = true;
            empty_lines = 0;
        } else if line.is_empty() {
            empty_lines += 1;
        } else if let Some(hunk) = file.hunks.last_mut().filter(|_| is_in_hunk) {
            if line.starts_with(['-', '+', ' ']) {
                let empty = vec![String::new(); std::mem::take(&mut empty_lines)];
                for side in [&mut hunk.old, &mut hunk.new] {
                    side.extend_from_slice(&empty);
                }
            }
            let (sign, rest) = line.split_at_checked(1).unwrap_or_default();
            match (sign, text::unmarked(rest)) {
                ("-", rest) => hunk.old.push(rest.into()),
                ("+", rest) => hunk.new.push(rest.into()),
                (" ", rest) => [&mut hunk.old, &mut hunk.new].into_iter().for_each(|side| side.push(rest.into())),
                ("\\", _) => {}
                _ if ["diff ", "```", "*** End "].iter().any(|start| line.starts_with(start)) => is_in_hunk = false,
                _ => return Err("it has a line that starts with neither a space, a plus nor a minus".into()),
            }
        }
    }
    if files.is_empty() || files.iter().any(|file| file.hunks.is_empty()) {
        Err("it is not a unified diff".into())
    } else {
        Ok(files)
    }
}

/// A file's first line in the form of Codex's `apply_patch`, whose first hunk needs no `@@`.
fn codex_header(line: &str) -> Option<Result<FilePatch, String>> {
    let (action, path) = line.strip_prefix("*** ")?.split_once(':')?;
    let old = format!("a/{}", path.trim());
    let new = format!("b/{}", path.trim());
    let file = match action {
        _ if path.trim().starts_with('/') => Err(format!("{:?} is no path of the project", path.trim())),
        "Update File" => header(&old, &new),
        "Add File" => header(NO_FILE, &new),
        _ => Err("it deletes or renames a file".into()),
    };
    Some(file.map(|file| FilePatch { hunks: vec![Hunk::default()], ..file }))
}

/// A reviewer's fix. Some also add their test's files in it, which the test brings anyway.
pub fn parse_fix(diff: &str, is_of_test: impl Fn(&str) -> bool) -> Result<Vec<FilePatch>, String> {
    let mut files = parse(diff)?;
    files.retain(|file| !(file.creates && is_of_test(&file.path)));
    Ok(files)
}

fn header(old: &str, new: &str) -> Result<FilePatch, String> {
    let is_prefixed = (old == NO_FILE || old.starts_with("a/")) && (new == NO_FILE || new.starts_with("b/"));
    let bare = |path: &str| {
        (path != NO_FILE).then(|| paths::tidy(path.get(if is_prefixed { 2 } else { 0 }..).unwrap_or_default()))
    };
    match (bare(old), bare(new)) {
        (Some(old), Some(new)) if old != new => Err(format!("it renames {old}")),
        (old, new) => {
            let creates = old.is_none();
            let deletes = new.is_none();
            let path = new.or(old).unwrap_or_default();
            let is_fit = paths::is_contained(&path)
                && !path.contains(char::is_control)
                && path.split('/').all(|part| part.len() <= 255);
            is_fit
                .then(|| FilePatch { path: path.clone(), creates, deletes, hunks: Vec::new() })
                .ok_or(format!("{path:?} is no path of the project"))
        }
    }
}

impl FilePatch {
    /// `None` stands for no file, before and after.
    pub fn apply(&self, before: Option<&str>) -> Result<Option<String>, String> {
        let path = &self.path;
        match (before, self.creates) {
            (Some(_), true) => return Err(format!("{path} is there already")),
            (None, false) => return Err(format!("there is no text file {path}")),
            _ => {}
        }
        let whole = before.unwrap_or_default();
        let unmarked = text::unmarked(whole);
        let lines = Vec::from_iter(unmarked.split_inclusive('\n'));
        let mut after = whole.strip_suffix(unmarked).filter(|_| !self.deletes).unwrap_or_default().to_owned();
        let mut done = 0;
        for hunk in &self.hunks {
            let at = hunk
                .place(&lines, done)
                .ok_or_else(|| format!("the lines that it changes are not in {path}, or are there twice"))?;
            after.extend(lines.iter().take(at).skip(done).copied());
            done = at + hunk.old.len();
            hunk.write(&lines, at, &mut after);
        }
        after.extend(lines.iter().skip(done).copied());
        match self.deletes {
            true if !after.is_empty() => Err(format!("it deletes {path} without all of its lines")),
            deletes => Ok((!deletes).then_some(after)),
        }
    }

    /// As `apply`, for a file that may have been edited since the diff was written against `original`.
    pub fn apply_since(&self, original: Option<&str>, now: Option<&str>) -> Result<Option<String>, String> {
        let merged = || super::patch::merge(original?, now?, &self.apply(original).ok()??);
        match merged() {
            Some(merged) => Ok(Some(merged)),
            None if self.is_in(now) => Ok(now.map(String::from)),
            None => self.apply(now),
        }
    }

    /// Whether a file has all that this would put into it.
    fn is_in(&self, text: Option<&str>) -> bool {
        let lines = Vec::from_iter(text::unmarked(text.unwrap_or_default()).split_inclusive('\n'));
        if self.deletes { text.is_none() } else { self.hunks.iter().all(|hunk| hunk.is_in(&lines)) }
    }
}

fn bare(line: &str) -> &str {
    line.trim_end_matches(['\r', '\n'])
}

/// Whether `wanted` stands in `lines` from `at` on, unbroken.
fn stands_at(lines: &[&str], at: usize, wanted: &[String]) -> bool {
    lines.get(at..at.saturating_add(wanted.len())).is_some_and(|found| found.iter().map(|line| bare(line)).eq(wanted))
}

impl Hunk {
    /// A line that it keeps also keeps its ending. A new one ends as most lines of the file do.
    fn write(&self, lines: &[&str], at: usize, after: &mut String) {
        let is_crlf = 2 * lines.iter().filter(|line| line.ends_with("\r\n")).count() > lines.len();
        let ending = if is_crlf { "\r\n" } else { "\n" };
        let replaced = lines.get(at..at + self.old.len()).unwrap_or_default();
        if at > 0 && !self.new.is_empty() && !after.is_empty() && !after.ends_with('\n') && self.old.is_empty() {
            after.push_str(ending);
        }
        for line in &self.new {
            match replaced.iter().find(|old| bare(old) == line && old.ends_with('\n')) {
                Some(kept) => after.push_str(kept),
                None => after.extend([line, ending]),
            }
        }
    }

    /// Its new lines may also stand elsewhere, as in a sibling function, and so may its old ones.
    fn is_in(&self, lines: &[&str]) -> bool {
        let has = |at: usize| [&self.old, &self.new].map(|side| !side.is_empty() && stands_at(lines, at, side));
        let is_longer = self.new.len() > self.old.len();
        let anchored = self.anchored(lines, 0).and_then(|from| (from..lines.len()).find(|at| has(*at).contains(&true)));
        let inserted =
            self.start.map(|start| start + usize::from(self.old.is_empty() && stands_at(lines, start + 1, &self.new)));
        if let Some([old, new]) = anchored.or(inserted).map(has).filter(|found| found.contains(&true)) {
            return new && (!old || is_longer);
        }
        let places = |side: &[String]| {
            Vec::from_iter((0..lines.len()).filter(|at| !side.is_empty() && stands_at(lines, *at, side)))
        };
        let new = places(&self.new);
        let is_within_new = |old: &usize| new.iter().any(|at| at <= old && old + self.old.len() <= at + self.new.len());
        !new.is_empty() && places(&self.old).iter().all(is_within_new)
    }

    /// The line that its last anchor names, if it has any and all are there.
    fn anchored(&self, lines: &[&str], from: usize) -> Option<usize> {
        let mut found = None;
        for anchor in &self.anchors {
            let rest = || lines.iter().enumerate().skip(found.unwrap_or(from));
            let mut partly = rest().filter(|(_, line)| line.contains(anchor.as_str()));
            let only = partly.next().filter(|_| partly.next().is_none());
            found = Some(rest().find(|(_, line)| line.trim() == anchor).or(only)?.0);
        }
        found
    }

    /// Where it says, if its lines are there; else the only place that has them.
    fn place(&self, lines: &[&str], from: usize) -> Option<usize> {
        let fits = |at: &usize| *at >= from && stands_at(lines, *at, &self.old);
        if let Some(anchor) = self.anchored(lines, 0).filter(|_| !self.old.is_empty()) {
            return (anchor..lines.len()).find(fits);
        }
        if self.old.is_empty() {
            // With no line of its own, it names the one that it comes after.
            return if lines.is_empty() {
                Some(0)
            } else {
                self.start.map(|start| start.saturating_add(1)).filter(fits)
            };
        }
        let mut places = (from..lines.len()).filter(fits);
        self.start.filter(fits).or_else(|| places.next().filter(|_| places.next().is_none()))
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    fn applied(before: &str, hunks: &str) -> Result<Option<String>, String> {
        parse(&format!("--- a/f\n+++ b/f\n{hunks}"))?.remove(0).apply(Some(before))
    }

    #[test]
    fn wrong_counts_a_lost_space_and_other_line_endings_are_forgiven() {
        for header in ["@@ -1,3 +1,3 @@", "@@ -40,9 +40,1 @@ def f():", "@@", "@@ ... @@"] {
            assert_eq!(applied("a\n\nb\nc", &format!("{header}\n a\n\n-b\n+B\n```\n")), Ok(Some("a\n\nB\nc".into())));
        }
        assert_eq!(applied("a\r\nb\r\n", "@@\n-b\n+B\n"), Ok(Some("a\r\nB\r\n".into())));
    }

    #[test]
    fn an_empty_line_between_hunks_is_no_context() {
        assert_eq!(applied("a\nb\nc\n", "@@\n-a\n+A\n\n@@\n-c\n+C\n\n```"), Ok(Some("A\nb\nC\n".into())));
    }

    #[test]
    fn a_fix_is_not_taken_for_applied_because_its_line_stands_elsewhere() {
        let patch = parse("--- a/f\n+++ b/f\n@@ -1 +1 @@\n-yes\n+no\n").unwrap().remove(0);
        assert_eq!(["yes\nno\n", "no\nno\n", "no\nyes\n"].map(|text| patch.is_in(Some(text))), [false, true, true]);
    }

    #[test]
    fn a_place_is_never_guessed() {
        assert_eq!(applied("x\nx\n", "@@ -2 +2 @@\n-x\n+y\n"), Ok(Some("x\ny\n".into())));
        assert!(applied("x\nx\n", "@@ -7 +7 @@\n-x\n+y\n").is_err());
        assert!(applied("x \n", "@@ -1 +1 @@\n-x\n+y\n").is_err());
    }

    #[test]
    fn no_path_leaves_the_project() {
        for path in ["/etc/passwd", "b/../x", "b/.git/config", "b/.GIT/hooks/x"] {
            assert!(parse(&format!("--- /dev/null\n+++ {path}\n@@\n+x\n")).is_err(), "{path}");
        }
    }
}
