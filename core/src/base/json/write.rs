//! The two encodings: canonical for digests, pretty for files and output.

use super::{Json, Node};

impl Node {
    /// Sorted keys and no spaces. This is Python's form, not RFC 8785.
    pub fn canonical(&self) -> String {
        let mut out = String::new();
        self.write(&mut out, None);
        out
    }

    /// Sorted keys, a two-space indent and a final newline.
    pub fn pretty(&self) -> String {
        let mut out = String::new();
        self.write(&mut out, Some(0));
        out + "\n"
    }

    fn write(&self, out: &mut String, depth: Option<usize>) {
        match &self.value {
            Json::Null => out.push_str("null"),
            Json::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
            Json::Integer(digits) => out.push_str(digits),
            Json::Float(number) => out.push_str(&float(*number)),
            Json::Text(text) => out.push_str(&quoted(text)),
            Json::List(items) => container(out, ('[', ']'), depth, items.iter().map(|item| (None, item))),
            Json::Object(members) => {
                container(out, ('{', '}'), depth, members.iter().map(|(key, item)| (Some(key), item)));
            }
        }
    }
}

fn container<'a>(
    out: &mut String,
    (open, close): (char, char),
    depth: Option<usize>,
    items: impl ExactSizeIterator<Item = (Option<&'a String>, &'a Node)>,
) {
    let break_line = |out: &mut String, depth: Option<usize>| {
        if let Some(depth) = depth {
            out.push('\n');
            out.extend(std::iter::repeat_n("  ", depth));
        }
    };
    let inner = depth.map(|depth| depth + 1);
    let empty = items.len() == 0;
    out.push(open);
    for (index, (key, item)) in items.enumerate() {
        if index > 0 {
            out.push(',');
        }
        break_line(out, inner);
        if let Some(key) = key {
            out.push_str(&quoted(key));
            out.push_str(if depth.is_some() { ": " } else { ":" });
        }
        item.write(out, inner);
    }
    if !empty {
        break_line(out, depth);
    }
    out.push(close);
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

fn float(number: f64) -> String {
    if number.is_nan() {
        return "NaN".into();
    }
    if number.is_infinite() {
        return if number > 0.0 { "Infinity" } else { "-Infinity" }.into();
    }
    if number == 0.0 || (1e-4..1e16).contains(&number.abs()) {
        let positional = number.to_string();
        return if positional.contains('.') { positional } else { positional + ".0" };
    }
    let scientific = format!("{number:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or_default())
}
