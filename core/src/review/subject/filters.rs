//! Finds the paths that Git stores through a filter, such as git-crypt or LFS. Their plain content is never recorded.

use std::collections::BTreeMap;

use crate::base::refusal::{Doing, Result};
use crate::world::World;

/// Where attributes are read from: a commit, or with `None` the working tree.
pub type Origin<'a> = Option<&'a str>;

/// Why each of these paths that has a filter in any of `sources` is not shown. An edit cannot take a filter away.
pub fn reasons(
    world: &dyn World,
    git: &str,
    sources: &[Origin<'_>],
    paths: &[String],
) -> Result<BTreeMap<String, String>> {
    let mut reasons = BTreeMap::new();
    for source in sources.iter().filter(|_| !paths.is_empty()) {
        let values = world.attributes(git, *source, paths, &["filter".into()]).doing("read the files' attributes")?;
        for (path, value) in paths.iter().zip(values.concat()) {
            if !["unspecified", "unset", "set"].contains(&value.as_str()) {
                reasons.insert(path.clone(), format!("Git stores it through the filter {value}"));
            }
        }
    }
    Ok(reasons)
}
