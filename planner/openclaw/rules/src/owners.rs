//! Who owns a contract: by OpenClaw's general policy, and after each contract's own rules.

use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::Field;
use plugplan_openclaw_settings::selections::speech::speech_id;
use plugplan_text::text;

use super::code::load::LoadFailure;
use super::enablement::{OffBecause, as_written};
use super::evaluation::{Evaluation, PROVIDER_FIELDS};
use super::import::load_failure;
use super::startup::Startup;

/// A plugin that declares a contract.
pub struct Claim<'a> {
    pub plugin: Plugin<'a>,
    /// All that it declares for the contract. Never empty.
    pub ids: Vec<&'a str>,
}

/// Why a claim does not count.
#[derive(Clone, Copy)]
pub enum Exclusion<'a> {
    Off(OffBecause),
    LoadFails(LoadFailure<'a>),
    /// The contract accepts only this value.
    IllegalValue(&'static str),
    BundledOnly,
    /// Outside the bundle, the contract needs the config itself to enable the plugin.
    NotChosen,
    /// It has the id only as an alias, and another plugin has it as its own.
    AliasOutranked,
}

/// Who declares `id`, or anything, in one of `fields`. In the order of discovery.
pub fn claims<'a>(evaluation: &Evaluation<'a>, fields: &[Field], id: Option<&str>) -> Vec<Claim<'a>> {
    let catalog = evaluation.catalog;
    let mut plugins = Vec::new();
    for &field in fields {
        match id {
            None => plugins.extend(catalog.plugins().filter(|plugin| plugin.fields().contains(field))),
            Some(id) => plugins.extend(catalog.declaring(field, &text::fold(id))),
        }
        if let (Field::SpeechProviders, Some(id)) = (field, id) {
            plugins.extend(catalog.declaring(field, &speech_id(id)));
        }
    }
    plugins.sort_unstable_by_key(|plugin| plugin.position());
    plugins.dedup_by_key(|plugin| plugin.number);
    let claim =
        |plugin: Plugin<'a>| Claim { plugin, ids: fields.iter().flat_map(|field| plugin.values(*field)).collect() };
    plugins.into_iter().map(claim).collect()
}

/// A host that is newer than our rules may know contracts that we do not.
pub fn claims_to_unknown<'a>(evaluation: &Evaluation<'a>, contract: &str, id: Option<&str>) -> Vec<Claim<'a>> {
    let mut claims = Vec::new();
    for plugin in evaluation.catalog.in_startup_order() {
        let Some(listed) = plugin.manifest().other_contracts.iter().find(|other| other.name == contract) else {
            continue;
        };
        let ids: Vec<_> = listed.value.iter().map(|id| id.as_str()).collect();
        if !ids.is_empty() && id.is_none_or(|id| ids.contains(&id)) {
            claims.push(Claim { plugin, ids });
        }
    }
    claims
}

/// The general policy (`listAvailableManifestContractPlugins`).
pub fn unavailable(evaluation: &Evaluation<'_>, plugin: Plugin<'_>, field: Option<Field>) -> Option<OffBecause> {
    let is_provider = field.is_some_and(|field| PROVIDER_FIELDS.contains(field));
    match evaluation.unavailable(plugin)? {
        OffBecause::NotAllowed if is_provider && plugin.is_bundled() && evaluation.has_compat_discovery() => None,
        because => Some(because),
    }
}

/// Whether the first of a claim's ids is the provider's own, and the others are aliases of it.
pub fn has_aliases(field: Option<Field>) -> bool {
    matches!(field, Some(Field::SpeechProviders | Field::RealtimeVoiceProviders))
}

/// For each of the claims to `id`: what the contract's own rules have against it.
pub fn exclusions<'a>(
    startup: &Startup<'a>,
    claims: &[Claim<'a>],
    field: Option<Field>,
    id: Option<&str>,
) -> Vec<Option<Exclusion<'a>>> {
    let fails = |claim: &Claim<'a>| load_failure(startup, claim.plugin).map(Exclusion::LoadFails);
    let mut exclusions: Vec<_> =
        claims.iter().map(|claim| exclusion(&startup.evaluation, claim, field, id).or_else(|| fails(claim))).collect();
    let Some(id) = id.filter(|_| has_aliases(field)).map(speech_id) else { return exclusions };
    let is_own = |claim: &Claim<'_>| text::fold(claim.ids[0]) == id;
    if claims.iter().zip(&exclusions).any(|(claim, exclusion)| is_own(claim) && exclusion.is_none()) {
        for (_, exclusion) in claims.iter().zip(&mut exclusions).filter(|(claim, _)| !is_own(claim)) {
            exclusion.get_or_insert(Exclusion::AliasOutranked);
        }
    }
    exclusions
}

fn exclusion(
    evaluation: &Evaluation<'_>,
    claim: &Claim<'_>,
    field: Option<Field>,
    id: Option<&str>,
) -> Option<Exclusion<'static>> {
    let plugin = claim.plugin;
    if let Some(legal) = field.and_then(Field::sole_value)
        && (!claim.ids.contains(&legal) || id.is_some_and(|id| id != legal))
    {
        return Some(Exclusion::IllegalValue(legal));
    }
    let off = match unavailable(evaluation, plugin, field) {
        // The bundled executor was once part of the core, and stays as available as it was then.
        off if field == Some(Field::CodeModeExecutors) && plugin.is_bundled() => {
            off.filter(|because| *because != OffBecause::NotAllowed)
        }
        _ if !evaluation.policy.enabled => Some(OffBecause::PluginsOff),
        None if field == Some(Field::DecisionProviders) => evaluation.enablement(plugin).off_because(),
        off => off,
    };
    if let Some(because) = off {
        return Some(Exclusion::Off(because));
    }
    match field? {
        _ if plugin.is_bundled() => None,
        Field::EmbeddedExtensionFactories => Some(Exclusion::BundledOnly),
        Field::AgentToolResultMiddleware | Field::TrustedToolPolicies
            if !as_written(&evaluation.policy, plugin).is_chosen() =>
        {
            Some(Exclusion::NotChosen)
        }
        _ => None,
    }
}
