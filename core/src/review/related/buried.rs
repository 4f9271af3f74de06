//! Records that other commits were put on top of. A tip says what its last writer wants it to.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::commit::Commit;
use crate::base::refusal::{Doing, Result};
use crate::dialogue::history::catalog::{self, Card};
use crate::dialogue::history::place;
use crate::dialogue::rules::layout::DEFINITION;
use crate::dialogue::rules::message::EVENT;
use crate::world::{Repository, World};

/// One card for the last commit of each such record. `known` are those of the tips.
pub fn cards(world: &dyn World, repository: &Repository, known: &[Card]) -> Result<Vec<Card>> {
    let git = repository.home();
    let tips = BTreeSet::from_iter(place::branches(world, repository)?.into_iter().map(|(_, branch)| branch.commit));
    let ids = world.mentioning(git, &Vec::from_iter(tips.iter().cloned()), EVENT).doing("search the records")?;
    let ids = Vec::from_iter(BTreeSet::from_iter(ids));
    let commits = Commit::read_all(world, git, &ids)?;
    let names = Vec::from_iter(ids.iter().map(|id| format!("{id}:{DEFINITION}")));
    let definitions = world.objects(git, &names, 0).doing("read the records")?;
    let definitions = BTreeMap::from_iter(ids.iter().zip(definitions).filter_map(|(id, blob)| Some((id, blob?.id))));

    // A commit is no record's last if another goes straight on from it, with the same definition.
    let mut last = BTreeSet::from_iter(definitions.keys().copied());
    for Commit { id, parents, .. } in &commits {
        if let [parent] = parents.as_slice()
            && definitions.get(parent) == definitions.get(id)
        {
            last.remove(parent);
        }
    }
    for card in known {
        last.remove(&card.branch.commit);
    }
    catalog::at_commits(world, repository, &Vec::from_iter(last.into_iter().map(String::as_str)))
}
