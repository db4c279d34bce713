//! Who owns a contract: by OpenClaw's general policy, and after each contract's own rules.

use plugplan_registry::openclaw::{Field, Plugin};
use plugplan_registry::text;

use super::evaluation::PROVIDER_CONTRACTS;
use super::explain::Explainer;
use super::policy::{Verdict, View};
use super::tools::signals::Evidence;
use super::wanted::decision_models;
use super::wanted::speech::speech_id;
use crate::Result;
use crate::protocol::{Cause, DecisionModel, Owner, OwnersAnswer, OwnersRequest};
use crate::suggest::near_matches;

const RETIRED_CONTRACT: &str = "memoryEmbeddingProviders";

/// What `owners` takes besides the keys under `contracts`.
const OTHER_LISTS: [(&str, &[Field]); 5] = [
    ("providers", &[Field::Providers]),
    ("channels", &[Field::Channels]),
    ("cliBackends", &[Field::CliBackends]),
    ("commands", &[Field::CliCommands, Field::CommandAliases]),
    ("decisionModels", &[Field::DecisionProviders]),
];

/// The contracts that accept one value only.
const SOLE_VALUES: [(Field, &str); 3] = [
    (Field::EmbeddedExtensionFactories, "codex-app-server"),
    (Field::GatewayMethodDispatch, "authenticated-request"),
    (Field::CodeModeExecutors, "quickjs"),
];

struct Claim<'a> {
    plugin: Plugin<'a>,
    /// All that it declares for the contract.
    ids: Vec<&'a str>,
}

impl<'a> Explainer<'a, '_> {
    pub fn owners(&self, request: &OwnersRequest) -> Result<OwnersAnswer> {
        let (contract, id) = (request.contract.as_str(), request.id.as_deref().filter(|id| !id.is_empty()));
        let later_rules = self.evaluation.context.later_rules;
        let own = Field::of_contract(contract).filter(|field| later_rules || !field.is_from_later_release());
        let fields =
            OTHER_LISTS.iter().find(|(name, _)| *name == contract).map_or(own.as_slice(), |(_, fields)| fields);
        let mut answer = OwnersAnswer::default();
        let claims = match fields {
            [] if later_rules && contract != RETIRED_CONTRACT => self.claims_to_unknown(contract, id),
            [] => {
                answer.notes.push(unknown_contract(contract));
                Vec::new()
            }
            // A model is asked for as `provider/id`.
            _ if contract == "decisionModels" => self.claims(fields, id.and_then(|model| model.split('/').next())),
            _ => self.claims(fields, id),
        };
        let field = fields.first().copied();
        let has_canonical_owner = |id: &str| {
            claims
                .iter()
                .any(|claim| text::fold(claim.ids[0]) == speech_id(id) && self.excluded(claim, field, None).is_none())
        };
        let is_aliased = matches!(field, Some(Field::SpeechProviders | Field::RealtimeVoiceProviders));
        let alias_is_taken = id.filter(|id| is_aliased && has_canonical_owner(id));
        for claim in &claims {
            let Claim { plugin, ids } = claim;
            let is_spelt_alike = own.is_none() || id.is_none_or(|id| ids.contains(&id));
            if is_spelt_alike && self.unavailable(*plugin, field).is_none() {
                answer.plugin_ids.push(plugin.id().to_owned());
            }
            let outranked = alias_is_taken.filter(|id| text::fold(ids[0]) != speech_id(id));
            let excluded = (self.excluded(claim, field, id)).or_else(|| {
                outranked.map(|_| {
                    Cause::new(
                        "alias-outranked",
                        "it has this id only as an alias, and another plugin has it as its own",
                    )
                })
            });
            answer.effective.extend(excluded.is_none().then(|| plugin.id().to_owned()));
            answer.owners.push(Owner {
                plugin_id: plugin.id().to_owned(),
                origin: plugin.origin().label(),
                ids: ids.iter().map(|id| (*id).to_owned()).collect(),
                canonical: is_aliased.then(|| ids[0].to_owned()),
                excluded,
                available: self.generator_availability(*plugin, field, id)?,
            });
        }
        match field {
            Some(Field::DecisionProviders) => answer.models = self.decision_picker(&claims, &answer.effective, id),
            Some(Field::TrustedToolPolicies) => answer
                .notes
                .push("a policy id is local to its plugin, so several plugins may declare the same one".into()),
            _ => {}
        }
        Ok(answer)
    }

    fn claims(&self, fields: &[Field], id: Option<&str>) -> Vec<Claim<'a>> {
        let catalog = self.evaluation.catalog;
        let mut plugins: Vec<_> = match id {
            None => catalog.plugins().filter(|plugin| fields.iter().any(|field| plugin.fields().has(*field))).collect(),
            Some(id) => {
                let renamed = fields.contains(&Field::SpeechProviders).then(|| speech_id(id));
                let keys: Vec<_> = [text::fold(id)].into_iter().chain(renamed).collect();
                fields.iter().flat_map(|field| keys.iter().flat_map(|key| catalog.declaring(*field, key))).collect()
            }
        };
        plugins.sort_unstable_by_key(|plugin| plugin.position());
        plugins.dedup_by_key(|plugin| plugin.number);
        plugins
            .into_iter()
            .map(|plugin| Claim { plugin, ids: fields.iter().flat_map(|field| plugin.values(*field)).collect() })
            .collect()
    }

    /// A host that is newer than our rules may know contracts that we do not.
    fn claims_to_unknown(&self, contract: &str, id: Option<&str>) -> Vec<Claim<'a>> {
        let claim = |plugin: Plugin<'a>| {
            let listed = plugin.manifest().other_contracts.iter().find(|other| other.name == contract)?;
            let ids: Vec<_> = listed.value.iter().map(|id| id.as_str()).collect();
            id.map_or(!ids.is_empty(), |id| ids.contains(&id)).then_some(Claim { plugin, ids })
        };
        self.evaluation.catalog.in_startup_order().filter_map(claim).collect()
    }

    /// The general policy.
    fn unavailable(&self, plugin: Plugin<'a>, field: Option<Field>) -> Option<Verdict> {
        let is_provider = field.is_some_and(|field| PROVIDER_CONTRACTS.has(field) || field == Field::Providers);
        let is_waived = is_provider && plugin.is_bundled() && self.evaluation.catalog.extras().state.compat_discovery;
        self.evaluation.unavailable(plugin).filter(|verdict| !is_waived || *verdict != Verdict::NotAllowed)
    }

    /// The contract's own rules.
    fn excluded(&self, claim: &Claim<'a>, field: Option<Field>, id: Option<&str>) -> Option<Cause> {
        let (plugin, policy) = (claim.plugin, &self.evaluation.policy);
        let in_manifest = |code, message: String| Some(Self::at_field(code, message, plugin, field?.path()));
        if let Some((_, legal)) = SOLE_VALUES.iter().find(|(sole, _)| Some(*sole) == field)
            && (!claim.ids.contains(legal) || id.is_some_and(|id| id != *legal))
        {
            return in_manifest("illegal-value", format!("the only value that this contract accepts is `{legal}`"));
        }
        let verdict = self.evaluation.verdict(plugin);
        let off = match self.unavailable(plugin, field) {
            // The bundled executor was once part of the core, and stays as available as it was then.
            off if field == Some(Field::CodeModeExecutors) && plugin.is_bundled() => {
                off.filter(|verdict| *verdict != Verdict::NotAllowed)
            }
            _ if !policy.enabled => Some(Verdict::PluginsOff),
            None if field == Some(Field::DecisionProviders) => (!verdict.is_enabled()).then_some(verdict),
            off => off,
        };
        let is_chosen = || policy.verdict(plugin, policy.standing(View::Written, plugin)).is_explicit();
        match (off, field.filter(|_| !plugin.is_bundled())) {
            (Some(verdict), _) => Some(self.verdict_cause(plugin, verdict)),
            (None, Some(Field::EmbeddedExtensionFactories)) => {
                in_manifest("bundled-only", "only a bundled plugin may hold this contract".into())
            }
            (None, Some(Field::AgentToolResultMiddleware | Field::TrustedToolPolicies)) if !is_chosen() => in_manifest(
                "not-explicitly-enabled",
                "outside the bundle, this contract needs the config itself to enable the plugin".into(),
            ),
            _ => None,
        }
    }

    fn generator_availability(
        &self,
        plugin: Plugin<'a>,
        field: Option<Field>,
        id: Option<&str>,
    ) -> Result<Option<crate::protocol::Usable>> {
        let generators =
            plugin.manifest().generators.iter().filter(|generator| Some(generator.0) == field.map(|field| field as u8));
        let mut asked = generators
            .map(|generator| &generator.1)
            .filter(|provider| id.is_none_or(|id| text::fold(&provider.name) == text::fold(id)))
            .peekable();
        if asked.peek().is_none() {
            return Ok(None);
        }
        let logins = self.installation.logins(self.evaluation.wanted.roster.default_agent())?;
        let evidence = Evidence { installation: self.installation, logins: &logins };
        Ok(asked.map(|provider| evidence.judge(plugin, &provider.value)).max())
    }

    /// The models of enabled plugins, then the config's choices that are not among them.
    fn decision_picker(&self, claims: &[Claim<'a>], effective: &[String], id: Option<&str>) -> Vec<DecisionModel> {
        let saved: Vec<_> = decision_models(&self.evaluation.wanted.roster).map(|model| model.text).collect();
        let is_effective = |claim: &&Claim<'_>| effective.iter().any(|id| id == claim.plugin.id());
        let mut picker = indexmap::IndexMap::new();
        for claim in claims.iter().filter(is_effective).chain(claims) {
            for declared in claim.plugin.manifest().decision_models.iter() {
                let model = format!("{}/{}", declared.provider, declared.id);
                let (available, selected) = (is_effective(&claim), saved.contains(&model.as_str()));
                let capabilities = declared
                    .capabilities
                    .as_ref()
                    .filter(|_| self.evaluation.context.later_rules)
                    .and_then(|json| serde_json::from_str(json).ok());
                let (name, plugin_id) = (Some(declared.name.to_string()), Some(claim.plugin.id().to_owned()));
                if available || selected {
                    picker.entry(model.clone()).or_insert(DecisionModel {
                        model,
                        name,
                        plugin_id,
                        available,
                        selected,
                        capabilities,
                    });
                }
            }
        }
        for model in saved.into_iter().map(str::to_owned) {
            picker.entry(model.clone()).or_insert(DecisionModel {
                model,
                name: None,
                plugin_id: None,
                available: false,
                selected: true,
                capabilities: None,
            });
        }
        let is_asked_for =
            |model: &DecisionModel| id.is_none_or(|id| model.model == id || model.model.split('/').next() == Some(id));
        picker.into_values().filter(is_asked_for).collect()
    }
}

fn unknown_contract(contract: &str) -> String {
    let known = Field::ALL.iter().filter_map(|field| field.contract_key()).chain(OTHER_LISTS.map(|(name, _)| name));
    match near_matches(contract, known).first() {
        _ if contract == RETIRED_CONTRACT => {
            format!("OpenClaw no longer reads `{RETIRED_CONTRACT}`; plugins declare `embeddingProviders`")
        }
        Some(same) if *same == contract => format!("only releases later than this one know `{contract}`"),
        Some(likely) => format!("this OpenClaw has no contract `{contract}`; did you mean `{likely}`?"),
        None => format!("this OpenClaw has no contract `{contract}`"),
    }
}
