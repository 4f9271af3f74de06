//! The shapes that replies must have.

use std::collections::BTreeMap;
use std::ops::Range;

use super::blocks;
use super::input::Command;
use crate::api::mesh::Escalation;
use crate::base::text;

pub const ESCALATION: &str = "User Escalation Request";
const FIELDS: [&str; 4] = ["blocking", "question", "reason", "can_continue_without_answer"];

#[derive(Clone, Copy)]
pub struct ReplyFormat {
    /// The key of the first line.
    pub verdict: Option<&'static str>,
    pub heading: &'static str,
}

pub const GOVERNOR: ReplyFormat = ReplyFormat { verdict: Some("escalate_to_user"), heading: "Governor Review Reply" };

impl Command {
    pub fn shape(self) -> ReplyFormat {
        let (verdict, heading) = match self {
            Self::Sync => (None, "Discussion Reply"),
            Self::ReviewPlan => (Some("approved_to_mutate"), "Plan Review Reply"),
            Self::ReviewWork => (Some("approved_work"), "Work Review Reply"),
            Self::Execute | Self::ExecutePart => (None, "Work Report"),
        };
        ReplyFormat { verdict, heading }
    }
}

pub struct Reply {
    /// Without the escalation.
    pub text: String,
    pub verdict: Option<bool>,
    pub escalation: Option<Escalation>,
}

fn boolean(word: &str) -> Option<bool> {
    word.trim().to_lowercase().parse().ok()
}

/// Each line, with its level and title if it is a heading.
struct Outline<'t>(Vec<(&'t str, Option<(usize, &'t str)>)>);

impl<'t> Outline<'t> {
    fn new(text: &'t str) -> Self {
        let heading = |line: &'t str| {
            let title = line.trim_start_matches('#');
            let level = line.len() - title.len();
            ((1..=6).contains(&level) && title.starts_with(char::is_whitespace)).then(|| (level, title.trim()))
        };
        Self(
            blocks::lines(text).into_iter().map(|(line, is_code)| (line, heading(line).filter(|_| !is_code))).collect(),
        )
    }

    /// The lines from a heading up to the next that `ends` it, given that one's level and this one's.
    fn section(&self, title: &str, ends: impl Fn((usize, &str), usize) -> bool) -> Option<Range<usize>> {
        let mut headings = self.0.iter().enumerate().filter_map(|(place, (_, heading))| Some((place, (*heading)?)));
        let (start, (level, _)) = headings.find(|(_, (_, found))| found.eq_ignore_ascii_case(title))?;
        Some(start..headings.find(|(_, heading)| ends(*heading, level)).map_or(self.0.len(), |(place, _)| place))
    }

    fn lines(&self, section: Range<usize>) -> impl Iterator<Item = &'t str> {
        let lines = self.0.get(section).unwrap_or_default().iter();
        lines.filter(|(line, heading)| heading.is_none() && !line.trim().is_empty()).map(|(line, _)| *line)
    }

    /// `None` if there is no such section. Only a subsection's text counts as its own.
    fn has_text(&self, title: &str) -> Option<bool> {
        let is_discussion = title == Command::Sync.shape().heading;
        let section = self.section(title, |(level, next), own| {
            level <= own || (is_discussion && next.eq_ignore_ascii_case("Plan"))
        })?;
        Some(self.lines(section).next().is_some())
    }
}

fn verdict(shape: ReplyFormat, raw: &str) -> Option<bool> {
    let (key, value) = raw.trim().split(['\n', '\r']).next()?.split_once(':')?;
    boolean(value).filter(|_| shape.verdict.is_some_and(|wanted| key.trim().eq_ignore_ascii_case(wanted)))
}

/// Whether a reply whose shape is wrong says no: on any line outside code, and in any markup.
/// A quoted verdict counts only if there is no other.
pub fn rejects(shape: ReplyFormat, raw: &str) -> bool {
    let text = text::unix_lines(raw);
    let prose = blocks::lines(&text).into_iter().filter(|(_, is_code)| !is_code);
    let verdicts = prose.filter_map(|(line, _)| {
        let approves = verdict(shape, line.replace(['*', '`', '#', '>'], "").trim_matches([' ', '-', '.']))?;
        Some((line.trim_start().starts_with('>'), approves))
    });
    verdicts.min().is_some_and(|(_, approves)| !approves)
}

/// A reply's question, whatever else is wrong with it.
pub fn question(raw: &str) -> Option<Escalation> {
    let text = text::unix_lines(raw);
    let outline = Outline::new(&text);
    read_escalation(outline.lines(outline.section(ESCALATION, |_, _| true)?)).ok().map(|(asked, _)| asked)
}

/// An error says what is wrong, to the channel.
pub fn read(shape: ReplyFormat, raw: &str) -> Result<Reply, String> {
    let text = text::unix_lines(raw);
    let verdict = verdict(shape, raw);
    let heading = shape.heading;
    if let (Some(key), None) = (shape.verdict, verdict) {
        return Err(format!("the first line must be `{key}: true` or `{key}: false`, with nothing else on it"));
    }
    let mut outline = Outline::new(text.trim());
    let section = outline.section(ESCALATION, |_, _| true);
    let (escalation, unused) =
        section.clone().map(|section| read_escalation(outline.lines(section))).transpose()?.unzip();
    outline.0.drain(section.unwrap_or_default());
    match outline.has_text(heading) {
        None => Err(format!("the heading `## {heading}` is missing")),
        Some(false) => Err(format!("there is no text under `## {heading}`")),
        _ if heading == Command::Sync.shape().heading && outline.has_text("Plan") == Some(false) => {
            Err("there is no text under `## Plan`".into())
        }
        _ => {
            let text = Vec::from_iter(outline.0.iter().map(|(line, _)| *line)).join("\n");
            let unused = unused
                .filter(|unused| !unused.is_empty())
                .map(|unused| format!("\n\n## Said Beside Its Question\n{unused}"));
            Ok(Reply { text: text.trim().to_owned() + &unused.unwrap_or_default(), verdict, escalation })
        }
    }
}

/// A field may be a bullet, have a bold key, and run on over further lines.
/// Also gives the fields that are unknown or that a later one replaced, which stay in the reply.
fn read_escalation<'t>(lines: impl Iterator<Item = &'t str>) -> Result<(Escalation, String), String> {
    let mut fields = BTreeMap::<String, String>::new();
    let mut last = None::<String>;
    let mut unused = Vec::new();
    for line in lines {
        let bare = line.trim().trim_start_matches(['-', '*', '+', ' ']);
        let field = bare.split_once(':').map(|(key, value)| {
            let value = if key.ends_with('*') { value } else { value.strip_prefix("**").unwrap_or(value) };
            (key.trim_matches(['*', '`', ' ']).to_lowercase().replace(' ', "_"), value.trim())
        });
        let is_key = |(key, value): &(String, &str)| {
            // "Option A: keep it" is a part of the question before it.
            let is_prose = last.as_deref().is_some_and(|last| last != "blocking") && !line.starts_with(key.as_str());
            let is_word = !is_prose && key.len() <= 40 && key.chars().all(|c| c.is_alphanumeric() || c == '_');
            FIELDS.contains(&key.as_str()) || (is_word && bare == line && !value.is_empty() && !value.starts_with("//"))
        };
        match (field.filter(is_key), last.as_ref().and_then(|key| fields.get_mut(key))) {
            (Some((key, value)), _) => {
                unused.extend(fields.insert(key.clone(), value.into()).map(|earlier| (key.clone(), earlier)));
                last = Some(key);
            }
            (None, Some(value)) => *value = format!("{value} {}", line.trim()).trim().into(),
            (None, None) => return Err(format!("`## {ESCALATION}` must start with a line of the form `key: value`")),
        }
    }
    let mut take = |key: &str| {
        fields.remove(key).filter(|value| !value.is_empty()).ok_or_else(|| format!("`## {ESCALATION}` needs a `{key}`"))
    };
    let asked = Escalation {
        blocking: boolean(&take("blocking")?)
            .ok_or_else(|| format!("in `## {ESCALATION}`, `blocking` must be true or false"))?,
        question: take("question")?,
        reason: take("reason")?,
        can_continue_without_answer: take("can_continue_without_answer").ok(),
        ..Escalation::default()
    };
    Ok((asked, unused.into_iter().chain(fields).map(|(key, value)| format!("\n{key}: {value}")).collect()))
}

pub fn render(Escalation { blocking, question, reason, can_continue_without_answer, .. }: &Escalation) -> String {
    let meanwhile = can_continue_without_answer.as_ref().map(|text| format!("\ncan_continue_without_answer: {text}"));
    format!(
        "## {ESCALATION}\n\nblocking: {blocking}\nquestion: {question}\nreason: {reason}{}",
        meanwhile.unwrap_or_default()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_stands_alone_on_the_first_line() {
        let verdict = |first: &str| {
            read(Command::ReviewPlan.shape(), &format!("{first}\r\n# plan review REPLY\r\n### Plan\r\nWhy."))
                .ok()?
                .verdict
        };
        assert_eq!(
            ["\n Approved_To_Mutate :TRUE ", "approved_to_mutate: false"].map(verdict),
            [Some(true), Some(false)]
        );
        for first in [
            "**approved_to_mutate: true**",
            "approved_to_mutate: true.",
            "Hi.\napproved_to_mutate: true",
            "approved_work: true",
        ] {
            assert_eq!(verdict(first), None, "{first}");
        }
    }

    #[test]
    fn a_heading_counts_outside_code_and_with_text_of_its_own() {
        let is_valid = |reply| read(Command::Sync.shape(), reply).is_ok();
        for reply in [
            "## Discussion Reply\n### First\nText.",
            "```\n## Discussion Reply\nText.",
            "## Discussion Reply\nA.\n## Plan\nB.",
        ] {
            assert!(is_valid(reply), "{reply}");
        }
        for reply in [
            "````\n```\n## Discussion Reply\nText.\n````",
            "## Discussion Reply\n## Other\nText.",
            "## Discussion Reply\nText.\n## Plan",
            "## Discussion Reply\n### User Escalation Request\nblocking: true\nquestion: A?\nreason: B.",
            "## Discussion Reply\nText.\n## User Escalation Request\nblocking: perhaps\nquestion: A?\nreason: B.",
        ] {
            assert!(!is_valid(reply), "{reply}");
        }
    }

    #[test]
    fn an_escalation_may_have_bullets_and_long_fields_and_is_taken_out() {
        let asked = "- **Blocking:** TRUE\n- Question: Drop\n  the table: yes?\nmood: calm\n* reason:\n  Final.";
        let reply =
            read(Command::Execute.shape(), &format!("## Work Report\nDone.\n## {ESCALATION}\n{asked}\n## More\nText."))
                .unwrap();
        assert_eq!(reply.text, "## Work Report\nDone.\n## More\nText.\n\n## Said Beside Its Question\n\nmood: calm");
        assert!(
            render(&reply.escalation.unwrap())
                .ends_with("blocking: true\nquestion: Drop the table: yes?\nreason: Final.")
        );
    }

    #[test]
    fn no_word_of_an_escalation_is_lost() {
        let asked = "blocking: true\nquestion: Drop it?\nquestion: Rename it?\nOption A: keep\nreason: Style.\nWarning: half done";
        let reply =
            read(Command::Execute.shape(), &format!("## Work Report\nDone.\n## {ESCALATION}\n{asked}")).unwrap();
        let Escalation { question, reason, .. } = reply.escalation.unwrap();
        assert_eq!([question, reason], ["Rename it? Option A: keep", "Style. Warning: half done"]);
        assert!(reply.text.ends_with("\nquestion: Drop it?"));
    }
}
