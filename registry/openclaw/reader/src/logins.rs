//! The providers for which OpenClaw has stored a login. Only their names leave SQLite.

use std::path::{Path, PathBuf};

use plugplan_codes::Result;
use plugplan_options::Options;
use rusqlite::Connection;
use serde_json::Value;

use super::Site;
use super::agents::{Agent, Agents, MAIN_AGENT, agent_folder};
use super::row_cache::kept_rows;
use super::state::{is_damage, machine_state};
use crate::sqlite::{query, sibling};

pub(super) const AGENT_DATABASE: &str = "openclaw-agent.sqlite";

/// The providers for which `agent` has a stored auth profile.
pub fn providers(site: &Site, agent: Option<&Agent<'_>>, options: &Options) -> Result<Vec<String>> {
    let shared = kept_rows("logins", &site.database(), options, in_state_database)?;
    let folders = [shared.is_none().then(|| older_shared_folder(site)), agent.map(|agent| agent_folder(site, agent))];
    let mut found = shared.unwrap_or_default();
    for folder in folders.into_iter().flatten() {
        found.extend(kept_rows("agent's logins", &folder.join(AGENT_DATABASE), options, in_agent_database)?);
    }
    found.sort();
    found.dedup();
    Ok(found)
}

/// `None` unless the shared logins have been moved there.
fn in_state_database(database: &Path) -> Result<Option<Vec<String>>> {
    let found = query(database, "config_machine_state", |connection| {
        if machine_state(connection, "auth.sharedStore", "$.location")?.as_deref() != Some("state-db") {
            return Ok(None);
        }
        in_cell(connection, "config_machine_state", "value_json", "state_key = 'authProfiles.store'").map(Some)
    });
    unless_damaged(found).map(Option::flatten)
}

fn in_agent_database(database: &Path) -> Result<Vec<String>> {
    let found = query(database, "auth_profile_store", |connection| {
        in_cell(connection, "auth_profile_store", "store_json", "store_key = 'primary'")
    });
    unless_damaged(found).map(Option::unwrap_or_default)
}

/// A damaged database gives the gateway no login either, and the boot verdict tells of it.
fn unless_damaged<T>(found: Result<Option<T>>) -> Result<Option<T>> {
    found.or_else(|error| if is_damage(&error) { Ok(None) } else { Err(error) })
}

fn in_cell(connection: &Connection, table: &str, column: &str, row: &str) -> rusqlite::Result<Vec<String>> {
    let query = format!(
        "SELECT p.value ->> 'provider' FROM {table}, json_each({column}, '$.profiles') p \
         WHERE {row} AND p.type = 'object' AND json_type(p.value, '$.provider') = 'text'"
    );
    connection.prepare(&query)?.query_map([], |row| row.get(0))?.collect()
}

fn older_shared_folder(site: &Site) -> PathBuf {
    let main = Agent { id: MAIN_AGENT.into(), settings: &Value::Null };
    site.environment.filled("OPENCLAW_AGENT_DIR").map_or_else(|| agent_folder(site, &main), |path| site.user_path(path))
}

/// The files, besides the state database, that [`providers`] may read.
pub fn databases(site: &Site, agents: &Agents<'_>) -> Vec<PathBuf> {
    let folders = agents.all.iter().map(|agent| agent_folder(site, agent)).chain([older_shared_folder(site)]);
    folders
        .map(|folder| folder.join(AGENT_DATABASE))
        .flat_map(|database| [sibling(&database, "-wal"), database])
        .collect()
}
