//! The rows of OpenClaw's state database that planning uses.

use std::path::Path;

use plugplan_codes::{Code, Error, Result};
use plugplan_index::Probe;
use plugplan_text::json::Lenient;
use rusqlite::{Connection, OptionalExtension};
use serde_json::Value;

use crate::sqlite::{query, sibling};

const FIRST_SCHEMA_WITHOUT_INDEX_TABLE: i32 = 13;

/// The rows that discovery and policy use.
#[derive(Debug, Clone, Default, PartialEq, Eq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct State {
    pub records: Vec<InstallRecord>,
    /// `plugins.bundledDiscovery` is `compat`: bundled providers stay enabled despite an allowlist.
    pub compat_discovery: bool,
    /// Whether that setting is stored at all. A start then leaves it alone.
    pub has_discovery_mode: bool,
    /// The version of the database's schema; 0 if there is no database.
    pub schema: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct InstallRecord {
    pub id: String,
    pub source: String,
    pub install_path: Option<String>,
    pub source_path: Option<String>,
}

impl InstallRecord {
    /// `None` if it has no known source.
    pub fn read(id: &str, record: &Value) -> Option<Self> {
        const SOURCES: [&str; 6] = ["npm", "archive", "path", "clawhub", "git", "marketplace"];
        let text = |key| record[key].text().map(str::to_owned);
        let source = text("source").filter(|source| SOURCES.contains(&source.as_str()))?;
        Some(Self { id: id.to_owned(), source, install_path: text("installPath"), source_path: text("sourcePath") })
    }
}

/// Stamps the files that any write to the database touches.
pub(super) fn stamp(database: &Path, probe: &mut Probe<'_>) {
    let _ = (probe.stat_database(database), probe.stat_log(&sibling(database, "-wal")));
}

pub(super) fn read(database: &Path) -> Result<State> {
    const RECORDS: &str = "SELECT coalesce(value_json -> '$.index.installRecords', 'null') \
                           FROM config_machine_state WHERE state_key = 'plugins.installedIndex'";
    let rows = query(database, "config_machine_state", |connection| {
        let records: Option<String> = connection.query_row(RECORDS, [], |row| row.get(0)).optional()?;
        let schema = connection.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0))?;
        Ok((records, machine_state(connection, "plugins.bundledDiscovery", "$")?, schema))
    })?;
    let (mut records, mode, schema) = rows.unwrap_or_default();
    // Before schema 13 the records have a table of their own. A later release moves them when it starts.
    if schema < FIRST_SCHEMA_WITHOUT_INDEX_TABLE && records.is_none() {
        const OLD_RECORDS: &str =
            "SELECT install_records_json FROM installed_plugin_index WHERE index_key = 'installed-plugin-index'";
        let read = |connection: &Connection| connection.query_row(OLD_RECORDS, [], |row| row.get(0)).optional();
        records = query(database, "installed_plugin_index", read)?.flatten();
    }
    let invalid = || {
        let error = Error::new(Code::StateUnreadable, "the install records are invalid, and OpenClaw refuses them too");
        error.in_file(database).with_help("run `openclaw doctor`")
    };
    let records = records.map_or(Some(Vec::new()), |json| install_records(&json)).ok_or_else(invalid)?;
    Ok(State {
        records,
        compat_discovery: mode.as_deref() == Some("compat"),
        has_discovery_mode: mode.is_some(),
        schema: schema.try_into().unwrap_or(0),
    })
}

fn install_records(json: &str) -> Option<Vec<InstallRecord>> {
    let records: serde_json::Map<String, Value> = serde_json::from_str(json).ok()?;
    records.iter().map(|(id, record)| InstallRecord::read(id, record)).collect()
}

pub(super) fn machine_state(connection: &Connection, key: &str, member: &str) -> rusqlite::Result<Option<String>> {
    const QUERY: &str = "SELECT CAST(value_json ->> ?2 AS TEXT) FROM config_machine_state \
                         WHERE state_key = ?1 AND json_valid(value_json)";
    Ok(connection.query_row(QUERY, [key, member], |row| row.get(0)).optional()?.flatten())
}
