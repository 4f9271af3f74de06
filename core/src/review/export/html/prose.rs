//! Renders Markdown that an agent wrote. Nothing in it can run, load anything, or pass for the page's own headings.

use maud::{Markup, PreEscaped};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use std::ops::Range;

pub fn render<'m>(markdown: &'m str) -> Markup {
    // For each open link or image, the address to show in its place, unless it stays a link.
    let mut shown = Vec::new();
    let harmless = |event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        // Its language would become a class name.
        Event::Start(Tag::CodeBlock(_)) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
        Event::Start(Tag::Heading { .. }) => {
            Event::Start(Tag::Heading { level: HeadingLevel::H4, id: None, classes: Vec::new(), attrs: Vec::new() })
        }
        Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(HeadingLevel::H4)),
        Event::Start(Tag::Link { ref dest_url, .. })
            if dest_url.starts_with("https://") || dest_url.starts_with("http://") =>
        {
            shown.push(None);
            // In a tab of its own, since the review may be part of a page that holds a draft.
            let link = maud::html! { a href=(dest_url.as_ref()) target="_blank" rel="noreferrer" {} };
            Event::Html(link.0.trim_end_matches("</a>").to_owned().into())
        }
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            shown.push(Some(dest_url));
            Event::Text("".into())
        }
        Event::End(TagEnd::Link | TagEnd::Image) => {
            shown.pop().flatten().map_or(event, |address| Event::Text(format!(" ({address})").into()))
        }
        other => other,
    };
    // A wide table scrolls by itself, by keyboard too, and not with the page.
    let framed = |event: Event<'m>| match event {
        Event::Start(Tag::Table(_)) => vec![Event::Html("<div class=\"wide\" tabindex=\"0\">".into()), event],
        Event::End(TagEnd::Table) => vec![event, Event::Html("</div>".into())],
        other => vec![other],
    };
    let mut html = String::new();
    pulldown_cmark::html::push_html(
        &mut html,
        Parser::new_ext(markdown, Options::ENABLE_TABLES)
            .into_offset_iter()
            .map(|(event, range)| keep_names_whole(markdown, event, range))
            .map(harmless)
            .flat_map(framed),
    );
    PreEscaped(html)
}

/// In words about code, `__init__` and `a*b*c` are far likelier than emphasis that is written so.
fn keep_names_whole<'m>(markdown: &'m str, event: Event<'m>, range: Range<usize>) -> Event<'m> {
    let marks = match event {
        Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => 1,
        Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => 2,
        _ => return event,
    };
    let (before, own) = markdown.split_at(range.start);
    let is_in_a_word = before.ends_with(|c: char| c.is_alphanumeric() || "/.".contains(c));
    match own.get(..marks) {
        Some(written) if own.starts_with('_') || is_in_a_word => Event::Text(written.into()),
        _ => event,
    }
}

#[cfg(test)]
mod tests {
    use super::render;

    #[test]
    fn only_web_links_stay_links() {
        let html = render("# T\n[a](https://example.com) [b](javascript:x) ![c](https://example.com/i.png)").0;
        assert_eq!(
            html,
            "<h4>T</h4>\n<p><a href=\"https://example.com\" target=\"_blank\" rel=\"noreferrer\">a</a> b (javascript:x) c (https://example.com/i.png)</p>\n"
        );
    }

    #[test]
    fn no_text_gives_a_tag_that_is_not_plain_formatting() {
        let pieces = "(<script>|<img src=x onerror=y>|</|<!--|\\[|\\]|\\(|\\)|!|javascript:a|http://b|\"|```|\n|\\||-|<|>| ){0,16}";
        crate::base::testing::seeded(&pieces, |text| {
            for tag in
                render(&text).0.split('<').skip(1).map(|rest| rest.split('>').next().unwrap().trim_start_matches('/'))
            {
                let plain = "p pre code h4 ul li blockquote table thead tbody tr th td a"
                    .split(' ')
                    .chain(["hr /", "br /", "div", "div class=\"wide\" tabindex=\"0\""])
                    .any(|name| name == tag);
                assert!(
                    plain
                        || tag.starts_with("a href=\"http://")
                            && tag.ends_with(" rel=\"noreferrer\"")
                            && tag.matches('"').count() == 6,
                    "{text:?} gives <{tag}>"
                );
            }
        });
    }
}
