//! The official plugins that are not bundled. OpenClaw knows them from its catalogs, installed or not.

use super::Field;
use crate::Release;
use crate::tables::{Rows, Tables, Words};

/// One plugin of the official catalogs.
#[derive(Debug, Clone, Copy)]
pub struct OfficialPlugin {
    id: &'static str,
    tables: &'static Tables,
}

impl OfficialPlugin {
    pub fn id(self) -> &'static str {
        self.id
    }

    /// Its name on npm.
    pub fn package(self) -> &'static str {
        self.tables.official_packages.first(self.id).unwrap_or(self.id)
    }

    /// The contracts that OpenClaw adds to the package's manifest.
    pub fn contracts(self) -> impl Iterator<Item = (Field, &'static str)> {
        let pairs = self.tables.official_contracts.get(self.id).into_iter().flat_map(Words::iter);
        pairs.filter_map(|pair| pair.split_once(':')).filter_map(|(key, name)| Some((Field::of_contract(key)?, name)))
    }

    /// The channel for which the catalog supplies `channelConfigs`, and the plugins that this one is preferred over.
    pub fn channel_config(self) -> Option<(&'static str, impl Iterator<Item = &'static str> + Clone)> {
        let mut words = self.tables.official_channel_configs.get(self.id)?.iter();
        Some((words.next()?, words))
    }
}

impl Release {
    /// The official plugins whose row in `table` has a word that `is_wanted`.
    pub fn official_where(
        &self,
        table: &'static Rows,
        is_wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = (OfficialPlugin, &'static str)> {
        let tables = self.tables;
        table.iter().filter_map(move |(id, words)| {
            Some((OfficialPlugin { id, tables }, words.iter().find(|word| is_wanted(word))?))
        })
    }

    /// The first official plugin whose row in `table` has `word`.
    pub fn official_with(&self, table: &'static Rows, word: &str) -> Option<OfficialPlugin> {
        self.official_where(table, |known| known == word).map(|(plugin, _)| plugin).next()
    }

    pub fn official_with_id(&self, id: &str) -> Option<OfficialPlugin> {
        let (id, _) = self.tables.official_packages.iter().find(|(known, _)| known.eq_ignore_ascii_case(id))?;
        Some(OfficialPlugin { id, tables: self.tables })
    }

    pub fn official_with_package(&self, name: &str) -> Option<OfficialPlugin> {
        self.official_with(&self.tables.official_packages, name)
    }

    /// The official plugin whose contract `field` has `name`.
    pub fn official_declaring(&self, field: Field, name: &str) -> Option<OfficialPlugin> {
        self.official_with(&self.tables.official_contracts, &format!("{}:{name}", field.contract_key()?))
    }
}
