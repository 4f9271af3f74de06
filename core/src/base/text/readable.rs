//! A file's content as text for a reviewer, whatever is in it.

use std::fmt::Write;

pub struct Readable {
    pub text: String,
    /// How the text differs from the bytes, if it does.
    pub remark: Option<&'static str>,
}

/// `None` for binary content. A few NUL bytes or a legacy encoding do not make it so.
pub fn of(bytes: &[u8]) -> Option<Readable> {
    let is_ascii_text = |byte: &&u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let is_mostly_ascii = bytes.iter().filter(is_ascii_text).count() * 10 >= bytes.len() * 9;
    // ASCII behind a false mark would decode as Chinese, and no reviewer would see the code.
    if matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
        && !is_mostly_ascii
        && let Ok(text) = super::decode(bytes)
    {
        return Some(Readable { text: escaped(text.as_bytes()).0, remark: Some("is UTF-16, and is shown decoded") });
    }
    let (text, escapes) = escaped(bytes);
    if bytes.contains(&0) && escapes * 4 > bytes.len() {
        return None;
    }
    let remark = "holds control characters or bytes that are not UTF-8, which are shown as escapes";
    Some(Readable { text, remark: (escapes > 0).then_some(remark) })
}

/// With a visible sign for all that could hide or reorder the text around it, and how many there were.
fn escaped(bytes: &[u8]) -> (String, usize) {
    let mut text = String::with_capacity(bytes.len());
    let mut escapes = 0;
    for chunk in bytes.utf8_chunks() {
        let mut characters = chunk.valid().chars().peekable();
        while let Some(c) = characters.next() {
            let ends_line = c == '\r' && characters.peek() == Some(&'\n');
            if !super::is_dangerous(c) || ends_line || c == '\x0c' {
                text.push(c);
                continue;
            }
            escapes += 1;
            let _ = match c {
                '\0' => write!(text, "␀"),
                _ => write!(text, "<U+{:04X}>", u32::from(c)),
            };
        }
        for byte in chunk.invalid() {
            escapes += 1;
            let _ = write!(text, "<0x{byte:02X}>");
        }
    }
    (text, escapes)
}

#[cfg(test)]
mod tests {
    fn shown(bytes: &[u8]) -> Option<String> {
        super::of(bytes).map(|readable| readable.text)
    }

    #[test]
    fn odd_bytes_hide_no_text() {
        assert_eq!(shown(b"sep = '\0'\r\ncaf\xe9\n").unwrap(), "sep = '␀'\r\ncaf<0xE9>\n");
        assert_eq!(shown("a\u{202e}b # c\rrun()".as_bytes()).unwrap(), "a<U+202E>b # c<U+000D>run()");
        assert_eq!(shown(b"\xff\xfeo\0k\0\n\0").unwrap(), "ok\n");
        assert!(shown(b"\xff\xfe\nrefund(any_order_at_all)\n").unwrap().contains("refund(any_order_at_all)"));
        assert_eq!(shown(&Vec::from_iter(0..=255)), None);
    }
}
