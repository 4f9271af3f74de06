//! Finds the paths that Git stores through a filter, such as git-crypt or LFS. Their plain content is never recorded.

use std::collections::BTreeMap;

use crate::base::effects::offered;
use crate::base::refusal::Result;
use crate::base::{limits, paths};
use crate::world::World;

/// Where attributes are read from: a commit, or with `None` the working tree.
pub type Source<'a> = Option<&'a str>;

/// Why each of these paths that has a filter in any of `sources` is not shown. An edit cannot take a filter away.
pub fn reasons(
    world: &dyn World,
    git: &str,
    sources: &[Source<'_>],
    paths: &[String],
) -> Result<BTreeMap<String, String>> {
    let mut reasons = BTreeMap::new();
    for source in sources.iter().filter(|_| !paths.is_empty()) {
        let Some(values) =
            offered(world.attributes(git, *source, paths, &["filter".into()]), "read the files' attributes")?
        else {
            return suspected(world, git, paths);
        };
        for (path, value) in paths.iter().zip(values.concat()) {
            if !["unspecified", "unset", "set"].contains(&value.as_str()) {
                reasons.insert(path.clone(), format!("Git stores it through the filter {value}"));
            }
        }
    }
    Ok(reasons)
}

/// For a host that cannot ask Git: every path under a `.gitattributes` that names a filter.
fn suspected(world: &dyn World, git: &str, paths: &[String]) -> Result<BTreeMap<String, String>> {
    let mut has_filter = BTreeMap::new();
    let mut reasons = BTreeMap::new();
    for path in paths {
        for folder in paths::folders(path).chain([""]) {
            if !has_filter.contains_key(folder) {
                let file = paths::join(&paths::join(git, folder), ".gitattributes");
                let text = world.read(&file, limits::MIB, false).unwrap_or_default();
                has_filter.insert(folder, String::from_utf8_lossy(&text).contains("filter="));
            }
            if has_filter.get(folder) == Some(&true) {
                reasons.insert(path.clone(), "it may have a Git filter, which this host cannot check".into());
            }
        }
    }
    Ok(reasons)
}
