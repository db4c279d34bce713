//! The gateway takes a config that has shrunk, or has lost its `meta` or its mode, for damaged, and puts its backup in
//! its place (`planSuspiciousConfigRead`).

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use plugplan_codes::Result;
use plugplan_files::Files;
use plugplan_options::Options;
use plugplan_text::json::{self, Lenient, Syntax};
use plugplan_text::{paths, regex};
use serde_json::Value;

use crate::config::MAX_CONFIG_BYTES;
use crate::row_cache::kept_rows;
use crate::sqlite::{query, schema_in_header, sibling};
use crate::{Config, Site, sha256};

/// A smaller config may shrink freely.
const MIN_WATCHED_BYTES: u64 = 512;

/// What the config has lost.
#[derive(Debug, Clone, Copy)]
pub enum Lost {
    HalfItsSize,
    Meta,
    Mode,
}

/// A config that the gateway will not keep, as long as it and its backup are both valid.
#[derive(Debug, Clone)]
pub struct Replaced {
    pub config: PathBuf,
    pub backup: PathBuf,
    pub lost: Lost,
}

/// What OpenClaw notes of a config.
#[derive(Clone, Copy, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct Outline {
    bytes: u64,
    has_meta: bool,
    has_mode: bool,
}

impl Outline {
    fn of(config: &Value, bytes: u64) -> Self {
        Self { bytes, has_meta: config["meta"].is_object(), has_mode: config["gateway"]["mode"].text().is_some() }
    }

    fn lost_since(self, good: Self) -> Option<Lost> {
        let losses = [
            (good.has_mode && !self.has_mode, Lost::Mode),
            (good.has_meta && !self.has_meta, Lost::Meta),
            (good.bytes >= MIN_WATCHED_BYTES && self.bytes < good.bytes / 2, Lost::HalfItsSize),
        ];
        losses.into_iter().find(|(is_lost, _)| *is_lost).map(|(_, lost)| lost)
    }
}

/// One row of `config_health_entries`.
#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct Health {
    config: String,
    last_good: Option<Outline>,
    /// It starts with the hash of a config that OpenClaw has doubted before, and now leaves alone.
    doubted: Option<String>,
}

/// `inputs` gains the files that the answer rests on.
pub fn replacement(site: &Site, config: &Config, options: &Options, inputs: &mut Vec<PathBuf>) -> Option<Replaced> {
    let (files, main) = (&options.files, &config.documents[0]);
    let copies = [".bak", ".last-good"].map(|suffix| sibling(&site.config_file, suffix));
    inputs.extend(copies.clone());
    let [backup, last_good] = copies;
    let backup_size = files.stat(&backup).ok()?.size;
    let current = Outline::of(&config.value, main.source.len() as u64);
    // The database is slow to open, and the copies show how large the last good config was.
    let bytes = files.stat(&last_good).map_or(backup_size, |meta| meta.size.max(backup_size));
    current.lost_since(Outline { bytes, has_meta: true, has_mode: true })?;

    let saved = json::parse(&files.read(&backup, MAX_CONFIG_BYTES).ok()?, Syntax::Json5).ok()?;
    let saved = Some(Outline::of(&saved, backup_size)).filter(|saved| saved.has_mode)?;
    let rows = kept_rows("config health", &site.database(), options, read_health).unwrap_or_default();
    let health = rows.iter().find(|row| row.config == paths::text(&site.config_file));
    if health.and_then(|row| row.doubted.as_ref()).is_some_and(|doubted| doubted.starts_with(&sha256(&main.source))) {
        return None;
    }
    let lost = current.lost_since(health.and_then(|row| row.last_good).unwrap_or(saved))?;
    Some(Replaced { config: site.config_file.clone(), backup, lost })
}

/// The backups that lie beside the config or a database, latest first. Databases that the host cannot read are left out.
pub fn copies_of(site: &Site, files: &Files, file: &Path) -> Vec<PathBuf> {
    let is_copy = |name: &str| {
        let suffix = name.strip_prefix(paths::name(file)).unwrap_or_default();
        regex!(r"^\.(pre-update|last-good|bak(\.\d+)?|pre-.*\.bak|before-fix-.*)$").is_match(suffix)
    };
    let names = files.list(paths::parent(file)).unwrap_or_default().into_iter().filter(|(name, _)| is_copy(name));
    let mut copies = Vec::from_iter(names.map(|(name, _)| file.with_file_name(name)));
    let tables = site.release.tables;
    let newest_schema = if file == site.database() { tables.state_schema } else { tables.agent_schema };
    copies.retain(|copy| schema_in_header(copy).is_none_or(|schema| schema <= newest_schema.to_native()));
    copies.sort_by_cached_key(|copy| Reverse(files.stat(copy).map(|meta| meta.modified).ok()));
    copies
}

fn read_health(database: &Path) -> Result<Vec<Health>> {
    const QUERY: &str =
        "SELECT config_path, last_known_good_json, last_observed_suspicious_signature FROM config_health_entries";
    let outline = |json: String| {
        let good: Value = serde_json::from_str(&json).ok()?;
        Some(Outline {
            bytes: good["bytes"].as_u64()?,
            has_meta: good["hasMeta"] == true,
            has_mode: good["gatewayMode"].is_string(),
        })
    };
    let health = |row: &rusqlite::Row<'_>| {
        Ok(Health {
            config: row.get(0)?,
            last_good: row.get::<_, Option<_>>(1)?.and_then(outline),
            doubted: row.get(2)?,
        })
    };
    query(database, "config_health_entries", |connection| connection.prepare(QUERY)?.query_map([], health)?.collect())
        .map(Option::unwrap_or_default)
}
