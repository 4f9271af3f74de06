//! Reads the decision out of a file as people write one, and refuses to guess.

use crate::api::Report;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{json, limits, text};

/// The decision in a stored file: the first line that is `Decision:` and one word. This is MADP's rule.
pub fn stored(text: &str) -> Option<&str> {
    let starts =
        text.match_indices("Decision:").filter(|(offset, _)| *offset == 0 || text.split_at(*offset).0.ends_with('\n'));
    starts.into_iter().find_map(|(offset, label)| {
        let line = text.get(offset + label.len()..)?.trim_start().split('\n').next()?.trim_end();
        (!line.is_empty() && !line.contains(char::is_whitespace)).then_some(line)
    })
}

/// A stored decision's reasons: all but the line that gives its value.
pub fn reason_in_full(text: &str) -> String {
    Vec::from_iter(text.lines().filter(|line| stored(line).is_none())).join("\n").trim().into()
}

/// As much of those as later reviewers are told.
pub fn reason(text: &str) -> String {
    text::excerpt(&reason_in_full(text), 2000)
}

/// The open findings as a decision records them. Where they would fill half of `state.json`, each keeps only what
/// names it. Their words are in the turns, whose digests a signature covers too.
pub fn fitted(open: Vec<Report>) -> Vec<Report> {
    if json::pretty(&open).len() as u64 <= limits::LEDGER_FILE / 2 {
        return open;
    }
    let brief = |finding: Report| Report {
        title: text::excerpt(&finding.title, 100),
        file: finding.file.map(|file| text::excerpt(&file, 200)),
        detail: None,
        quote: None,
        code: None,
        scope: None,
        proof: None,
        ..finding
    };
    open.into_iter().map(brief).collect()
}

/// Whether a decision lets the subject go ahead.
pub fn approves(value: &str) -> bool {
    value.eq_ignore_ascii_case("APPROVE")
}

/// The allowed decision that `typed` means, whatever its letter case.
pub fn choose<'a>(typed: &str, allowed: &'a [String]) -> Result<&'a String> {
    let fold = |word: &str| word.trim().to_uppercase().replace([' ', '-'], "_");
    let mut alike = allowed.iter().filter(|decision| fold(decision) == fold(typed));
    let only = alike.next().filter(|first| alike.all(|other| other == *first));
    allowed.iter().find(|decision| *decision == typed).or(only).ok_or_else(|| {
        let message = format!(
            "{:?} is not an allowed decision; it must be one of {}",
            text::excerpt(typed, 60),
            allowed.join(", ")
        );
        Code::InvalidDecision.refuse(message).values("decision", allowed.join(", "), text::excerpt(typed, 60))
    })
}

fn is_markup(c: char) -> bool {
    c.is_whitespace() || "*_`".contains(c)
}

/// What follows the label on a line such as `**Decision:** approve`, and whether it had a colon.
fn labelled(line: &str) -> Option<(&str, bool)> {
    let (label, rest) =
        line.trim_start_matches(|c| is_markup(c) || "#>-+".contains(c)).split_at_checked("decision".len())?;
    let rest = rest.trim_start_matches(is_markup);
    match rest.strip_prefix([':', '：']) {
        _ if !label.eq_ignore_ascii_case("decision") => None,
        Some(value) => Some((value, true)),
        None => rest.is_empty().then_some((rest, false)),
    }
}

fn choose_marked_up<'a>(value: &str, allowed: &'a [String]) -> Result<&'a String> {
    choose(value.trim(), allowed)
        .or_else(|_| choose(value.trim_matches(|c| is_markup(c) || ".!\"'“”".contains(c)), allowed))
}

/// For each line, whether it starts inside an HTML comment or a fenced block, as a template's example would.
fn quoted(lines: &[&str]) -> impl Iterator<Item = bool> {
    lines.iter().scan((false, false), |(in_comment, in_fence), line| {
        let was_quoted = *in_comment || *in_fence;
        *in_fence ^= !*in_comment && ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        if !*in_fence && (line.contains("<!--") || line.contains("-->")) {
            *in_comment = line.rfind("<!--") > line.rfind("-->");
        }
        Some(was_quoted)
    })
}

/// Gives the decision, and the text to store: the file itself if MADP would read it the same way.
pub fn read<'a>(bytes: &[u8], allowed: &'a [String]) -> Result<(&'a String, String)> {
    let decoded =
        text::decode(bytes).map_err(|error| Code::InvalidDecision.refuse(format!("the decision: {error}")))?;
    let unix = text::unix_lines(&decoded);
    let lines: Vec<_> = unix.lines().collect();
    let mut found: Option<(usize, &String)> = None;
    for (index, line) in lines.iter().enumerate() {
        let Some((mut value, has_colon)) = labelled(line) else { continue };
        if value.chars().all(is_markup) {
            value = lines.iter().skip(index + 1).find(|next| !next.trim().is_empty()).unwrap_or(&"");
        }
        let mentions = || value.split_whitespace().any(|word| choose_marked_up(word, allowed).is_ok());
        let is_title = !has_colon || (line.trim_start().starts_with('#') && !mentions());
        match (choose_marked_up(value, allowed), found) {
            (Ok(decision), Some((first, earlier))) if earlier != decision => {
                let message = format!(
                    "the decision is ambiguous: line {} says {earlier} and line {} says {decision}",
                    first + 1,
                    index + 1
                );
                return Err(Code::InvalidDecision.refuse(message));
            }
            (Ok(decision), _) => found = found.or(Some((index, decision))),
            (Err(_), _) if is_title => {}
            (Err(refusal), _) => return Err(on_line(refusal, index)),
        }
    }
    let Some((index, decision)) = found else {
        let refusal = Code::InvalidDecision.refuse("the file has no 'Decision:' line");
        return Err(
            refusal.hint(format!("Write 'Decision: X' on a line of its own, with X one of {}.", allowed.join(", ")))
        );
    };
    let is_decision = |(line, is_quoted): (&&str, bool)| !is_quoted && labelled(line).is_some();
    if !lines.iter().zip(quoted(&lines)).any(is_decision) {
        return Err(on_line(
            Code::InvalidDecision.refuse("the only decision is inside a comment or a code block"),
            index,
        ));
    }
    let canonical = format!("Decision: {decision}");
    let rewritten = lines
        .iter()
        .enumerate()
        .map(|(at, line)| if at == index { &canonical } else { *line })
        .collect::<Vec<_>>()
        .join("\n");
    let mut candidates = [String::from_utf8(bytes.into()).ok(), Some(rewritten + "\n")].into_iter().flatten();
    let readable = candidates.find(|text| stored(text) == Some(decision));
    Ok((decision, readable.unwrap_or_else(|| format!("{canonical}\n\n{unix}"))))
}

fn on_line(refusal: Refusal, index: usize) -> Refusal {
    refusal
        .within(format_args!("line {}", index + 1))
        .hint("Put the decision alone on its line, and the reasons below it.")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decide(bytes: &[u8]) -> Result<(String, String), String> {
        let allowed = ["APPROVE", "REJECT", "NEED_MORE_EVIDENCE"].map(String::from);
        read(bytes, &allowed).map(|(decision, text)| (decision.clone(), text)).map_err(|refusal| refusal.message)
    }

    #[test]
    fn decisions_as_people_write_them_are_stored_so_that_madp_reads_them() {
        let utf16: Vec<u8> = "\u{feff}Decision: APPROVE\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let typed = [
            "\u{feff}Decision: APPROVE",
            "**Decision:** approve",
            "**Decision**: `Approve`.",
            "# Decision: the retry cap\n\n  decision : APPROVE\rWhy.",
            "## Decision\n\nApprove\n",
            "- Decision:\n\napprove\n",
            "Decision: APPROVE\nDecision: approve\n",
        ];
        for bytes in typed.map(str::as_bytes).into_iter().chain([&*utf16]) {
            let (decision, text) = decide(bytes).unwrap();
            assert_eq!((&*decision, stored(&text)), ("APPROVE", Some("APPROVE")), "{text}");
        }
        assert_eq!(decide(b"Decision: need more evidence").unwrap().0, "NEED_MORE_EVIDENCE");
    }

    #[test]
    fn a_file_that_madp_reads_is_stored_byte_for_byte() {
        assert_eq!(decide(b"Title\r\nDecision: REJECT\r\nWhy").unwrap().1, "Title\r\nDecision: REJECT\r\nWhy");
    }

    #[test]
    fn a_stored_decision_is_the_first_line_that_is_the_label_and_one_word() {
        assert_eq!(stored(" Decision: A\ndecision: B\nDecision: C and D\nDecision:\tE \r\nDecision: F"), Some("E"));
    }

    #[test]
    fn ambiguity_is_refused_with_its_line() {
        for (text, cause) in [
            ("Decision: REJECT because X\nDecision: APPROVE", "line 1: \"REJECT because X\""),
            ("```\nDecision: APPROVE\n```\nDecision: REJECT", "line 2 says APPROVE and line 4 says REJECT"),
            ("# Decision: reject it\nDecision: APPROVE", "line 1"),
            ("Decision: MAYBE", "one of APPROVE, REJECT"),
            ("Decisions are hard", "no 'Decision:' line"),
        ] {
            let message = decide(text.as_bytes()).unwrap_err();
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    #[ignore = "it reads ../shared: make test-upstream"]
    fn a_stored_decision_is_read_as_madp_reads_it() {
        for case in crate::base::testing::madp_vectors("decision_token") {
            assert_eq!(case["token"].as_str(), stored(case["text"].as_str().unwrap()), "{case}");
        }
    }
}
