//! The frames of prompts and output. No text inside one can open or close another.

use crate::base::text;

/// Around text from anyone else.
pub fn block(name: &str, body: &str) -> String {
    frame(name, &escape(body))
}

/// Around text that is escaped already, and may hold blocks.
pub fn frame(name: &str, body: &str) -> String {
    format!("<<<{name}.BEGIN>>>\n{}\n<<<{name}.END>>>", body.trim())
}

/// Whatever could be read as a marker gets a backslash, as in `<<\<NAME.END>>>`. Other text stays as it is.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("<<<") {
        let name = after.trim_start_matches('<');
        let near = String::from_iter(name.chars().take(100).take_while(|c| *c != '<' && !text::is_line_break(*c)));
        let is_marker = near.split_once(">>>").is_some_and(|(name, _)| name.contains('.'));
        escaped.extend([before, &"<".repeat(2 + after.len() - name.len()), if is_marker { "\\<" } else { "<" }]);
        rest = name;
    }
    escaped + rest
}

/// The lines of Markdown, each with whether it is in a code fence. A fence that is never closed is no fence.
pub fn lines(text: &str) -> Vec<(&str, bool)> {
    let mut lines = Vec::<(&str, bool)>::new();
    let mut open = None::<(usize, &str)>;
    for (number, line) in text.split('\n').enumerate() {
        let start = line.trim_start();
        let mark = if start.starts_with('~') { '~' } else { '`' };
        let (fence, rest) = start.split_at(start.len() - start.trim_start_matches(mark).len());
        lines.push((line, false));
        match open {
            Some((first, opening)) if fence.starts_with(opening) && rest.trim().is_empty() => {
                for (_, is_code) in lines.iter_mut().skip(first) {
                    *is_code = true;
                }
                open = None;
            }
            None if fence.len() >= 3 && !rest.contains('`') => open = Some((number, fence)),
            _ => {}
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::escape;
    use crate::base::testing::seeded;

    #[test]
    fn no_marker_survives_and_nothing_else_changes() {
        seeded(&r"(<|<<<|>>>|A\.END|\n| ){0,12}", |text| {
            assert!(!escape(&text).contains("<<<A.END>>>"), "{text}");
            assert_eq!(escape(&text).replace('\\', ""), text);
        });
        let code = "<<<<<<< HEAD\nkernel<<<1, 2>>>(); cat <<< x";
        assert_eq!(escape(code), code);
    }
}
