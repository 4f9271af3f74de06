//! Tells source from lock files, generated files and vendored ones. A wrong guess changes their order, and hides none.

use crate::api::FileRole;
use crate::base::paths;

const LOCKS: &[&str] = &["go.sum", "go.work.sum", "npm-shrinkwrap.json", "package.resolved", "pylock.toml"];
const LOCK_ENDINGS: &[&str] = &[".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl"];
const GENERATED_ENDINGS: &[&str] = &[
    ".min.js",
    ".min.css",
    ".js.map",
    ".css.map",
    ".snap",
    ".pb.go",
    ".pb.cc",
    ".pb.h",
    "_pb2.py",
    "_pb2.pyi",
    "_pb2_grpc.py",
    ".g.dart",
    ".freezed.dart",
    ".designer.cs",
];
const GENERATED_FOLDERS: &[&str] = &["__generated__", "__snapshots__", "dist", "generated"];
const VENDORED_FOLDERS: &[&str] = &["node_modules", "pods", "third-party", "third_party", "vendor", "vendored"];

/// By the path alone.
pub fn of_path(path: &str) -> FileRole {
    let path = path.to_lowercase();
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| path.ends_with(ending));
    let is_under = |names: &[&str]| paths::folders(&path).any(|folder| names.contains(&paths::name(folder)));
    if LOCKS.contains(&paths::name(&path)) || ends_with(LOCK_ENDINGS) {
        FileRole::Lock
    } else if is_under(VENDORED_FOLDERS) {
        FileRole::Vendored
    } else if is_under(GENERATED_FOLDERS) || ends_with(GENERATED_ENDINGS) {
        FileRole::Generated
    } else {
        FileRole::Source
    }
}

/// Whether its first lines say that a tool wrote it.
pub fn is_marked_generated(text: &str) -> bool {
    let start = text.get(..text.floor_char_boundary(500)).unwrap_or_default().to_lowercase();
    start.contains("@generated") || (start.contains("generated") && start.contains("do not edit"))
}
