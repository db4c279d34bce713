//! The capabilities that plugins define or provide.

use std::collections::BTreeSet;

use plugplan_channek_reader::manifest::DEFINITIONS;
use plugplan_channek_reader::{Candidate, Posted};
use plugplan_codes::{Code, Error, Result};
use plugplan_protocol::*;
use plugplan_scoped::Scope;
use plugplan_text::json::Lenient;
use plugplan_text::suggest::near_matches;
use serde_json::Value;

use super::inputs::CallValues;
use super::installation::{Verdict, is_trusted};
use super::params::Params;
use super::{Installation, readiness};

/// What a caller relies on: the inputs in any order, and the type of the output.
fn signature(definition: &Value) -> (BTreeSet<(String, String, bool)>, Value) {
    let inputs = inputs(definition).into_iter().map(|input| (input.key, input.kind, input.required));
    (inputs.collect(), definition["output"]["type"].clone())
}

fn inputs(definition: &Value) -> Vec<CapabilityInput> {
    let input = |input: &Value| {
        Some(CapabilityInput {
            key: input["key"].text()?.to_owned(),
            kind: input["type"].text().unwrap_or("string").to_owned(),
            required: input["required"] == true,
            description: input["description"].text().map(str::to_owned),
        })
    };
    definition["inputs"].items().iter().filter_map(input).collect()
}

impl Installation {
    pub(super) fn capability_ids(&self) -> BTreeSet<&str> {
        let summaries = self.catalog.plugins().filter_map(|plugin| plugin.manifest());
        let named = summaries
            .flat_map(|summary| summary.providers.iter().map(|provider| &provider.1).chain(summary.defines.iter()));
        named.map(|id| id.as_str()).collect()
    }

    /// Fails if no plugin defines or provides the capability.
    pub fn require_capability(&self, id: &str) -> Result<()> {
        if [Posted::Provided, Posted::Defined]
            .into_iter()
            .any(|kind| self.catalog.declaring(kind as u8, id).next().is_some())
        {
            return Ok(());
        }
        let help = match near_matches(id, self.capability_ids()).first() {
            Some(near) => format!("did you mean `{near}`?"),
            None => "`plugplan capabilities` lists them, and `plugplan list` the plugins that were rejected".to_owned(),
        };
        Err(Error::new(Code::UnknownCapability, format!("no plugin defines or provides `{id}`")).with_help(help))
    }

    /// The capability without its providers. The definition that counts is a usable plugin's, and of the highest scope.
    /// A channel's own plugin has no say in a call unless it is among the `trusted`.
    pub(super) fn definition(&self, id: &str, trusted: Option<&[String]>) -> Result<Capability> {
        let mut definers: Vec<_> =
            self.catalog.declaring(Posted::Defined as u8, id).map(|(plugin, _)| plugin).collect();
        definers.retain(|plugin| plugin.scope() != Scope::Workspace || is_trusted(*plugin, trusted));
        definers.sort_by_key(|plugin| {
            (self.verdict(*plugin) != Verdict::Usable, plugin.scope() != Scope::Builtin, plugin.scope() != Scope::User)
        });
        let mut definitions = Vec::new();
        for plugin in definers {
            let manifest = self.reread(plugin)?.manifest;
            let own = manifest.contributions(DEFINITIONS).find(|definition| definition.id() == id);
            definitions.extend(own.map(|definition| (plugin.id().to_owned(), definition.value.clone())));
        }
        let first = definitions.first().map_or(&Value::Null, |(_, definition)| definition);
        let differing = definitions.iter().skip(1).filter(|(_, other)| signature(other) != signature(first));
        Ok(Capability {
            id: id.to_owned(),
            label: first["label"].text().map(str::to_owned),
            inputs: inputs(first),
            defined_by: definitions.iter().map(|(plugin, _)| plugin.clone()).collect(),
            definition_conflicts: differing.map(|(plugin, _)| plugin.clone()).collect(),
            providers: Vec::new(),
        })
    }

    pub fn capabilities(&self, request: &CapabilitiesRequest) -> Result<CapabilitiesAnswer> {
        let ids = match request.capability.as_deref() {
            Some(id) => self.require_capability(id).map(|()| BTreeSet::from([id]))?,
            None => self.capability_ids(),
        };
        let (mut capabilities, mut behind) = (Vec::new(), BTreeSet::new());
        let mut routing = ResolveRequest { probes: request.probes.clone(), ..ResolveRequest::default() };
        for id in ids {
            id.clone_into(&mut routing.capability);
            let providers = self.ranked(&routing, &CallValues::default())?.into_iter().map(|ranked| {
                behind.insert(ranked.plugin.number);
                let offline = ranked.is_offline();
                let (reason, message) = ranked.route.err().map(|refusal| (refusal.reason, refusal.message)).unzip();
                CapabilityProvider {
                    provider_id: ranked.provider_id,
                    plugin_id: ranked.plugin.id().to_owned(),
                    kind: ranked.kind,
                    offline,
                    traits: ranked.traits,
                    readiness: ranked.readiness,
                    reason,
                    message,
                }
            });
            capabilities.push(Capability { providers: providers.collect(), ..self.definition(id, None)? });
        }
        let plugins =
            behind.into_iter().map(|number| self.plugin_readiness(self.catalog.candidate(number), &request.probes));
        Ok(CapabilitiesAnswer { capabilities, plugins: plugins.collect::<Result<_>>()? })
    }

    pub(super) fn plugin_readiness(&self, plugin: Candidate<'_>, probes: &ProbeResults) -> Result<PluginReadiness> {
        let manifest = self.reread(plugin)?.manifest;
        let requirements = self.requirements(plugin, &manifest, &Params::merged(&manifest, &self.state), probes);
        Ok(PluginReadiness {
            plugin_id: plugin.id().to_owned(),
            readiness: readiness::of_plugin(&requirements),
            requirements: requirements.into_iter().map(|requirement| requirement.status).collect(),
        })
    }
}
