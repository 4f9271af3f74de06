//! The home directory that a seat gets in place of the user's. It goes with the turn, and all that was written to it.

use std::collections::BTreeMap;

use super::installed;
use super::login::Logins;
use super::view::View;
use super::wanted::Wanted;
use crate::agents::{Agent, Call};
use crate::base::refusal::{Doing, Result};
use crate::base::{limits, paths};
use crate::world::WriteMode;

/// Claude Code's `.claude.json` can grow to this.
const LARGEST_SETTINGS: u64 = 64 * limits::MIB;

pub struct StandIn {
    pub variables: BTreeMap<String, String>,
    pub logins: Logins,
    /// Each of the CLI's folders that holds a login: the seat's, and the user's.
    pub folders: Vec<(String, String)>,
    /// Folders inside shared ones that are to look empty.
    pub covered: Vec<String>,
}

impl StandIn {
    /// Makes it, and adds to the view what it leads to.
    pub fn make(call: &Call<'_>, agent: &Agent, wanted: &Wanted, view: &mut View<'_>) -> Result<Self> {
        let world = call.world;
        let home = call.file("home");
        let temporary = call.file("tmp");
        for folder in [&home, &temporary] {
            world.delete(folder)?;
            world.make_directory(folder, true).doing("make the seat's home")?;
            view.write(folder);
        }
        let mut variables = wanted.variables.clone();
        variables.insert("HOME".into(), home.clone());
        variables.insert("TMPDIR".into(), temporary);
        let logins = Logins::new(wanted.chosen.login_expires_ms);
        let mut stand_in = Self { variables, logins, folders: Vec::new(), covered: Vec::new() };

        // Every file is written before the first link is made, so that no write can follow one to the user's home.
        let mut links = Vec::new();
        let mut moved = wanted.chosen.first_folder.clone();
        for folder in agent.needs.folders {
            let real = moved.take().unwrap_or_else(|| call.users_folder(folder.variable, folder.usual));
            let own = paths::join(&home, folder.usual);
            world.make_directory(&own, false).doing("make the seat's home")?;
            for name in folder.settings {
                let Ok(bytes) = world.read(&paths::join(&real, name), LARGEST_SETTINGS, true) else { continue };
                world.put(&paths::join(&own, name), &(agent.needs.narrow)(name, bytes), WriteMode::Scratch)?;
            }
            for name in folder.logins {
                stand_in.logins.add(world, &paths::join(&real, name), &paths::join(&own, name))?;
            }
            for name in folder.installed {
                view.read_public(&paths::join(&real, name));
                links.push((paths::join(&own, name), paths::join(&real, name)));
            }
            if !folder.logins.is_empty()
                && let Some(real) = view.follow(&real)
            {
                stand_in.folders.push((own, real));
            }
            if folder.variable != "HOME" {
                stand_in.variables.remove(folder.variable);
            }
        }
        for shared in &wanted.chosen.shared {
            world.make_directory(&shared.real, false).doing("make the folder of the CLI's sessions")?;
            view.write(&shared.real);
            if let Some(inside) = &shared.inside {
                let own = paths::join(&home, inside);
                world.delete(&own)?;
                links.push((own, shared.real.clone()));
            }
            if let Some(name) = shared.obeyed {
                stand_in.covered.push(world.real_path(&paths::join(&shared.real, name))?);
            }
        }
        for path in wanted.files.iter().map(String::as_str).chain(agent.needs.system.iter().copied()) {
            view.read_public(path);
        }
        let clouds = wanted.chosen.clouds.iter().map(|cloud| cloud.program);
        for program in clouds.chain(wanted.chosen.programs.iter().map(String::as_str)) {
            installed::add_named(view, call, program);
        }
        links.extend(view.in_home.iter().map(|path| (paths::join(&home, path), paths::join(&view.home, path))));
        let mut linked: Vec<String> = Vec::new();
        for (own, real) in links {
            let is_behind_link = linked.iter().any(|other| paths::under(other, &own).is_some());
            let holds_the_seat = paths::under(&real, &home).or(paths::under(&call.places.exchange, &real)).is_some();
            if !is_behind_link && !holds_the_seat && world.exists(&real)? && !world.exists(&own)? {
                world.link(&own, &real).doing("make the seat's home")?;
                linked.push(own);
            }
        }
        Ok(stand_in)
    }
}
