//! Text inside a Mermaid diagram.

/// Whatever Mermaid could read as syntax or markup becomes an entity.
pub fn label(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " _-,./()".contains(c);
    text.chars().map(|c| if is_plain(c) { c.into() } else { format!("#{};", u32::from(c)) }).collect()
}

/// A name's id in a diagram: its place in a list, since a name could be one of Mermaid's keywords.
pub fn id(names: &[String], name: &str) -> String {
    format!("n{}", names.iter().position(|known| known == name).unwrap_or_default())
}
