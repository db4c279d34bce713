//! The rows of OpenClaw's state database that planning uses.

use std::path::Path;

use plugplan_codes::{Code, Error, Result};
use plugplan_index::Probe;
use plugplan_options::Options;
use plugplan_text::json::Lenient;
use rusqlite::{Connection, OptionalExtension};
use serde_json::Value;

use crate::fetched_models;
use crate::row_cache::kept_rows;
use crate::sqlite::{is_open_elsewhere, query, schema_in_header, sibling};

const FIRST_SCHEMA_WITHOUT_INDEX_TABLE: u32 = 13;
const MAX_CHECKED_BYTES: u64 = 256 << 20;

/// The rows that discovery and policy use.
#[derive(Debug, Clone, Default, PartialEq, Eq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct State {
    pub records: Vec<InstallRecord>,
    /// `plugins.bundledDiscovery` is `compat`: bundled providers stay enabled despite an allowlist.
    pub compat_discovery: bool,
    /// Whether that setting is stored at all. A start then leaves it alone.
    pub has_discovery_mode: bool,
    /// Whether it holds a fetched model catalog.
    pub has_fetched_models: bool,
    /// The version of the database's schema; 0 if there is no database.
    pub schema: u32,
    /// OpenClaw cannot read the database either. The other fields are then empty.
    pub is_damaged: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct InstallRecord {
    pub id: String,
    pub source: String,
    /// What to fetch it by, such as its name on npm.
    pub spec: Option<String>,
    pub install_path: Option<String>,
    pub source_path: Option<String>,
}

impl InstallRecord {
    /// `None` if it has no known source.
    pub fn read(id: &str, record: &Value) -> Option<Self> {
        const SOURCES: [&str; 6] = ["npm", "archive", "path", "clawhub", "git", "marketplace"];
        let text = |key| record[key].text().map(str::to_owned);
        let source = text("source").filter(|source| SOURCES.contains(&source.as_str()))?;
        Some(Self {
            id: id.to_owned(),
            source,
            spec: text("spec"),
            install_path: text("installPath"),
            source_path: text("sourcePath"),
        })
    }
}

/// Stamps the files that any write to the database touches.
pub(super) fn stamp(database: &Path, probe: &mut Probe<'_>) {
    let _ = (probe.stat_database(database), probe.stat_log(&sibling(database, "-wal")));
}

pub(super) fn is_damage(error: &Error) -> bool {
    error.code() == Code::StateDamaged
}

pub(super) fn read(database: &Path) -> Result<State> {
    match read_rows(database) {
        Err(error) if is_damage(&error) => Ok(State { is_damaged: true, ..State::default() }),
        other => other,
    }
}

fn read_rows(database: &Path) -> Result<State> {
    const RECORDS: &str = "SELECT coalesce(value_json -> '$.index.installRecords', 'null') \
                           FROM config_machine_state WHERE state_key = 'plugins.installedIndex'";
    let rows = query(database, "config_machine_state", |connection| {
        let records: Option<String> = connection.query_row(RECORDS, [], |row| row.get(0)).optional()?;
        let mode = machine_state(connection, "plugins.bundledDiscovery", "$")?;
        let mut row = connection.prepare("SELECT 1 FROM config_machine_state WHERE state_key = ?1")?;
        Ok((records, mode, row.exists([fetched_models::STATE_KEY])?, schema_of(connection)?))
    })?;
    let (mut records, mode, has_fetched_models, schema) = rows.unwrap_or_default();
    // Before schema 13 the records have a table of their own. A later release moves them when it starts.
    if schema < FIRST_SCHEMA_WITHOUT_INDEX_TABLE && records.is_none() {
        const OLD_RECORDS: &str =
            "SELECT install_records_json FROM installed_plugin_index WHERE index_key = 'installed-plugin-index'";
        let read = |connection: &Connection| connection.query_row(OLD_RECORDS, [], |row| row.get(0)).optional();
        records = query(database, "installed_plugin_index", read)?.flatten();
    }
    let invalid = || Error::new(Code::StateDamaged, "the install records are invalid");
    let records = records.map_or(Some(Vec::new()), |json| install_records(&json)).ok_or_else(invalid)?;
    Ok(State {
        records,
        compat_discovery: mode.as_deref() == Some("compat"),
        has_discovery_mode: mode.is_some(),
        has_fetched_models,
        schema,
        is_damaged: false,
    })
}

fn schema_of(connection: &Connection) -> rusqlite::Result<u32> {
    let version: i32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    Ok(version.try_into().unwrap_or(0))
}

/// The version of the schema of an agent's database. SQLite is asked only if the header does not
/// have the `usual` one.
pub(super) fn agent_schema(database: &Path, usual: u32, options: &Options) -> Result<u32> {
    if schema_in_header(database) == Some(usual) {
        return Ok(usual);
    }
    let read = |database: &Path| query(database, "schema_meta", schema_of).map(Option::unwrap_or_default);
    kept_rows("agent's schema", database, options, read)
}

/// Whether SQLite's own check finds damage. That reads every page, so it is left out for a very large database, and
/// for one that a running gateway has open, which passed the check when it started.
pub(super) fn fails_integrity_check(database: &Path, options: &Options) -> bool {
    let is_due =
        options.files.stat(database).is_ok_and(|meta| meta.size <= MAX_CHECKED_BYTES) && !is_open_elsewhere(database);
    is_due && kept_rows("integrity", database, options, check_integrity).unwrap_or(false)
}

fn check_integrity(database: &Path) -> Result<bool> {
    let check = |connection: &Connection| connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0));
    match query::<String>(database, "schema_meta", check) {
        Err(error) if is_damage(&error) => Ok(true),
        other => other.map(|verdict| verdict.is_some_and(|verdict| verdict != "ok")),
    }
}

/// Whether a start of this version has got through its migrations (`recordSuccessfulStartupMigrations`). True where
/// that cannot be read.
pub(super) fn was_migrated_by(database: &Path, version: &str) -> bool {
    const QUERY: &str = "SELECT app_version FROM schema_meta WHERE meta_key = 'startup-migrations'";
    let read = |connection: &Connection| connection.query_row(QUERY, [], |row| row.get::<_, String>(0)).optional();
    let Ok(checkpoint) = query(database, "schema_meta", read) else { return true };
    checkpoint.flatten().is_some_and(|checkpoint| checkpoint.lines().next() == Some(version))
}

/// Whether some plugin's migration has been put off (`readDeferredPluginMigrations`). True where that cannot be read.
pub(super) fn awaits_a_plugin(database: &Path) -> bool {
    const QUERY: &str =
        "SELECT 1 FROM migration_runs WHERE id LIKE 'deferred-plugin-migration:%' AND status = 'pending'";
    let found = query(database, "migration_runs", |connection| connection.prepare(QUERY)?.exists([]));
    !matches!(found, Ok(None | Some(false)))
}

/// Whether the audit events are as the first schema had them (`hasCanonicalAuditEventsSchema`).
pub(super) fn has_old_audit_table(database: &Path, schema: u32) -> bool {
    schema <= 1 && matches!(query(database, "audit_events", |_| Ok(())), Ok(Some(())))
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
