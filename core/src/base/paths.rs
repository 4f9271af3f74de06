//! Unix paths as text. `std::path` follows the build target, and the core must not.

/// `path` taken from `base`, without empty and `.` components. `..` stays, since links decide its meaning.
pub fn join(base: &str, path: &str) -> String {
    if path.starts_with('/') || base.is_empty() { tidy(path) } else { tidy(&format!("{base}/{path}")) }
}

pub fn tidy(path: &str) -> String {
    assemble(path, components(path).collect())
}

/// As [`tidy`], with each `..` cancelling the component before it.
pub fn normalize(path: &str) -> String {
    let mut kept = Vec::new();
    for part in components(path) {
        if part == ".." && kept.last().is_some_and(|last| *last != "..") {
            kept.pop();
        } else {
            kept.push(part);
        }
    }
    assemble(path, kept)
}

fn components(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}

fn assemble(original: &str, parts: Vec<&str>) -> String {
    match (original.starts_with('/'), parts.is_empty()) {
        (true, _) => format!("/{}", parts.join("/")),
        (false, true) => ".".into(),
        (false, false) => parts.join("/"),
    }
}

/// The parent directory and the last component.
pub fn split(path: &str) -> Option<(&str, &str)> {
    let (parent, name) = path.rsplit_once('/').filter(|(_, name)| !name.is_empty())?;
    Some((if parent.is_empty() { "/" } else { parent }, name))
}

pub fn name(path: &str) -> &str {
    split(path).map_or(path, |(_, name)| name)
}

/// The folders that a relative path lies in, outermost first.
pub fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| path.split_at(slash).0)
}

/// `path` relative to `base`, if it is `base` or lies under it. An empty `base` holds everything.
pub fn under<'a>(base: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(base)?;
    if rest.is_empty() || base.is_empty() || base == "/" { Some(rest) } else { rest.strip_prefix('/') }
}

/// The way from one absolute directory to another.
pub fn relative(from: &str, to: &str) -> String {
    let shared = components(from).zip(components(to)).take_while(|(one, other)| one == other).count();
    assemble("", components(from).skip(shared).map(|_| "..").chain(components(to).skip(shared)).collect())
}

/// Whether a relative path stays inside the directory it is joined to, and out of Git's own.
pub fn is_contained(path: &str) -> bool {
    !path.contains('\0')
        && path.split('/').all(|part| !matches!(part, "" | "." | "..") && !part.eq_ignore_ascii_case(".git"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joining_tidies_but_keeps_parent_components() {
        assert_eq!(join("/a", "./b//../c/"), "/a/b/../c");
        assert_eq!(join("/a", "/b"), "/b");
        assert_eq!(join("", "b"), "b");
        assert_eq!(normalize("/a/b/../c"), "/a/c");
        assert_eq!(tidy("./"), ".");
        assert_eq!(relative("/a/b", "/a/c/d"), "../c/d");
        assert_eq!(relative("/a", "/a"), ".");
    }

    #[test]
    fn under_respects_component_boundaries() {
        assert_eq!(under("/a", "/a/b"), Some("b"));
        assert_eq!(under("/a", "/a"), Some(""));
        assert_eq!(under("/a", "/ab"), None);
        assert_eq!(under("", "b"), Some("b"));
    }

    #[test]
    fn escaping_paths_are_not_contained() {
        assert!(is_contained("a/b.md"));
        for path in ["", "/a", "a/../../b", "a/.GIT/config", "a//b"] {
            assert!(!is_contained(path), "{path}");
        }
    }
}
