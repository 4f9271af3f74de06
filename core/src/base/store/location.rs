//! What names a store: the path of a SQLite file, or a PostgreSQL URL.

use crate::base::refusal::Result;
use crate::base::{digest, paths};
use crate::world::World;

pub fn is_postgres(location: &str) -> bool {
    location.starts_with("postgres://") || location.starts_with("postgresql://")
}

/// A location for a message. A URL loses its user and its parameters, either of which may hold a password.
pub fn shown(location: &str) -> String {
    let Some((scheme, rest)) = location.split_once("://") else { return location.into() };
    let is_in_parameter = |(before, _): &(&str, &str)| before.contains('?') && before.contains('=');
    let rest = match rest.rsplit_once('@') {
        Some(parts) if is_in_parameter(&parts) => "",
        Some((_, after)) => after,
        None => rest,
    };
    format!("{scheme}://{}", rest.split('?').next().unwrap_or_default())
}

/// The folder for the OS locks of this machine's users of a store, the same by whichever path it was named.
pub fn locks(world: &dyn World, location: &str) -> Result<String> {
    if !is_postgres(location) {
        return Ok(format!("{}.locks", world.real_path(location)?));
    }
    let state =
        world.variable("XDG_STATE_HOME").or_else(|| Some(paths::join(&world.variable("HOME")?, ".local/state")));
    let state = state.filter(|state| state.starts_with('/')).unwrap_or_else(|| world.describe().temporary);
    let schema = location.rsplit(['?', '&']).find(|part| part.starts_with("schema=")).unwrap_or_default();
    Ok(format!("{state}/onrecord/locks/{}", digest::sha256(shown(location) + schema).split_at(16).0))
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_password_is_shown() {
        for (url, shown) in [
            ("postgres://ana:hush@db:5432/team?sslmode=require", "postgres://db:5432/team"),
            ("postgres://ana:hu@s/h?@db/team", "postgres://db/team"),
            ("postgresql://db/team?password=hush", "postgresql://db/team"),
            ("postgres://db/team?password=a@hush", "postgres://"),
            ("/srv/a@b?.sqlite3", "/srv/a@b?.sqlite3"),
        ] {
            assert_eq!(super::shown(url), shown);
        }
    }
}
