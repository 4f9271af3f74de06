//! A file's content as text for a reviewer, whatever is in it.

use std::fmt::Write;

use encoding_rs::{Encoding, UTF_8};

pub struct Readable {
    pub text: String,
    /// How the text differs from the bytes, if it does.
    pub remark: Option<&'static str>,
}

/// `None` for binary content. A few NUL bytes or a legacy encoding do not make it so.
pub fn of(bytes: &[u8]) -> Option<Readable> {
    let is_utf16 = Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8);
    if is_utf16 && let Ok(text) = super::decode(bytes) {
        return Some(Readable { text: with_bytes(&text, bytes), remark: Some("is UTF-16, and is shown decoded") });
    }
    let (text, escapes) = escaped(bytes);
    if bytes.contains(&0) && escapes * 4 > bytes.len() {
        return None;
    }
    let remark = "holds control characters or bytes that are not UTF-8, which are shown as escapes";
    Some(Readable { text, remark: (escapes > 0).then_some(remark) })
}

/// A shell that is given a UTF-16 file reads its bytes, and ASCII behind a false mark decodes as Chinese.
/// So a line that has a character of two ASCII bytes is followed by its bytes.
fn with_bytes(decoded: &str, bytes: &[u8]) -> String {
    let mut units = bytes.chunks(2).skip(1);
    let mut text = String::new();
    for line in decoded.split_inclusive('\n') {
        let own = Vec::from_iter(units.by_ref().take(line.encode_utf16().count()));
        let (shown, _) = escaped(line.as_bytes());
        if !own.iter().any(|unit| unit.iter().all(|byte| (1..128).contains(byte))) {
            text += &shown;
            continue;
        }
        let (as_bytes, _) = escaped(&own.concat());
        let _ = writeln!(text, "{} <as bytes: {}>", shown.trim_end(), as_bytes.replace('\n', "<U+000A>"));
    }
    text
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
