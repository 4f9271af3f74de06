//! What a review is called, unless it is told.

use super::subject::change::range::Range;
use super::subject::outside;
use crate::api::ReviewRequest;
use crate::base::paths;
use crate::base::refusal::Result;
use crate::dialogue::history::place;
use crate::world::{Repository, World};

/// A name for the subject: its first file's or line's, or its branch's. An agent's name for it only leads the review's.
pub fn stem(world: &dyn World, request: &ReviewRequest, range: Option<&Range>, head: Option<&str>) -> String {
    let source = match (range, head.filter(|head| *head != "HEAD")) {
        _ if request.asked_by.is_some() && request.name.is_some() => request.name.clone().unwrap_or_default(),
        (None, _) if request.files.is_empty() => {
            outside::title(request.text.as_deref().unwrap_or_default()).to_lowercase()
        }
        (None, _) => {
            let path = paths::normalize(&world.absolute(request.files.first().map_or("", String::as_str)));
            let name = paths::name(&path);
            name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map_or(name, |(stem, _)| stem).to_owned()
        }
        (Some(_), Some(head)) => head.strip_prefix("origin/").unwrap_or(head).into(),
        (Some(range), None) => range.branch.clone().unwrap_or_else(|| "change".into()),
    };
    let words: Vec<_> =
        source.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
    let mut stem = words.join("-").trim_start_matches('_').to_owned();
    stem.truncate(stem.floor_char_boundary(60));
    if place::check_name(&stem).is_ok() { stem } else { "review".into() }
}

/// `plan` for `plan-2` if both are reviews, since an agent names a revision by the name that it was last given.
pub fn first_of_row(world: &dyn World, repository: &Repository, name: String) -> Result<String> {
    let taken = place::taken_names(world, repository)?;
    let is_taken = |wanted: &str| taken.iter().any(|name| name == wanted);
    Ok(match name.rsplit_once('-') {
        Some((stem, number)) if number.parse::<u16>().is_ok() && is_taken(stem) && is_taken(&name) => stem.into(),
        _ => name,
    })
}

/// The first free name after those of the stem's earlier reviews, and theirs, latest first.
pub fn next_name(world: &dyn World, repository: &Repository, stem: &str) -> Result<(String, Vec<String>)> {
    let numbered = |name: String| {
        let number = if name == stem { 1 } else { name.strip_prefix(stem)?.strip_prefix('-')?.parse::<u16>().ok()? };
        Some((u32::from(number), name))
    };
    let earlier: std::collections::BTreeMap<_, _> =
        place::taken_names(world, repository)?.into_iter().filter_map(numbered).collect();
    let first = earlier.keys().next_back().map_or(1, |last| last + 1);
    let mut names = (first..).map(|number| if number == 1 { stem.to_owned() } else { format!("{stem}-{number}") });
    let name = names.find(|name| !place::folder_holds_dialogue(world, name)).unwrap_or_default();
    Ok((name, earlier.into_values().rev().collect()))
}
