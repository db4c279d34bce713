//! `owners`.

use indexmap::IndexMap;
use plugplan_codes::Result;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::{Field, Fields};
use plugplan_openclaw_rules::owners::{self, Claim};
use plugplan_openclaw_settings::selections::decision_models;
use plugplan_protocol::{DecisionModel, Owner, OwnersAnswer, OwnersRequest, Usable};
use plugplan_text::suggest::near_matches;
use plugplan_text::text;

use super::inquiry::Inquiry;

const RETIRED_CONTRACT: &str = "memoryEmbeddingProviders";

/// What `owners` takes besides the keys under `contracts`.
const OTHER_LISTS: [(&str, &[Field]); 5] = [
    ("providers", &[Field::Providers]),
    ("channels", &[Field::Channels]),
    ("cliBackends", &[Field::CliBackends]),
    ("commands", &[Field::CliCommands, Field::CommandAliases]),
    ("decisionModels", &[Field::DecisionProviders]),
];

pub fn owners(inquiry: &Inquiry<'_>, request: &OwnersRequest) -> Result<OwnersAnswer> {
    let evaluation = inquiry.evaluation();
    let (contract, id) = (request.contract.as_str(), request.id.as_deref().filter(|id| !id.is_empty()));
    let contract_field = Field::of_contract(contract).filter(|field| inquiry.catalog.release().knows(*field));
    let fields = match OTHER_LISTS.iter().find(|(name, _)| *name == contract) {
        Some((_, fields)) => fields,
        None => contract_field.as_slice(),
    };
    let mut answer = OwnersAnswer::default();
    let claims = match fields {
        [] if evaluation.quirks().may_know_more && contract != RETIRED_CONTRACT => {
            owners::claims_to_unknown(evaluation, contract, id)
        }
        [] => {
            answer.notes.push(unknown_contract(contract));
            Vec::new()
        }
        // A model is asked for as `provider/id`.
        _ if contract == "decisionModels" => {
            owners::claims(evaluation, fields, id.and_then(|model| model.split('/').next()))
        }
        _ => owners::claims(evaluation, fields, id),
    };
    let field = fields.first().copied();
    for (Claim { plugin, ids }, exclusion) in
        claims.iter().zip(owners::exclusions(inquiry.startup(), &claims, field, id))
    {
        let is_spelt_alike = contract_field.is_none() || id.is_none_or(|id| ids.contains(&id));
        if is_spelt_alike && owners::unavailable(evaluation, *plugin, field).is_none() {
            answer.plugin_ids.push(plugin.id().to_owned());
        }
        if exclusion.is_none() {
            answer.effective.push(plugin.id().to_owned());
        }
        let place = field.map_or("contracts", Field::path);
        answer.owners.push(Owner {
            plugin_id: plugin.id().to_owned(),
            origin: plugin.origin().label(),
            ids: ids.iter().map(|id| (*id).to_owned()).collect(),
            canonical: owners::has_aliases(field).then(|| ids[0].to_owned()),
            excluded: exclusion.map(|exclusion| inquiry.explainer.exclusion_cause(*plugin, exclusion, place)),
            available: generator_availability(inquiry, *plugin, field, id)?,
        });
    }
    match field {
        Some(Field::DecisionProviders) => answer.models = decision_picker(inquiry, &claims, &answer.effective, id),
        Some(Field::TrustedToolPolicies) => {
            answer.notes.push("a policy id is local to its plugin, so several plugins may declare the same one".into());
        }
        _ => {}
    }
    Ok(answer)
}

/// For an image, video or music provider: whether a signal shows it to be set up.
fn generator_availability(
    inquiry: &Inquiry<'_>,
    plugin: Plugin<'_>,
    field: Option<Field>,
    id: Option<&str>,
) -> Result<Option<Usable>> {
    let mut best = None;
    for generator in plugin.manifest().generators.iter() {
        let (number, provider) = (generator.0, &generator.1);
        if field.is_some_and(|field| field as u8 == number)
            && id.is_none_or(|id| text::fold(&provider.name) == text::fold(id))
        {
            let logins = inquiry.installation.logins(inquiry.agent(None)?)?;
            best = best.max(Some(inquiry.installation.signal_facts(&logins).judge(plugin, &provider.value)));
        }
    }
    Ok(best)
}

/// The models of enabled plugins, then the config's choices that are not among them.
fn decision_picker(
    inquiry: &Inquiry<'_>,
    claims: &[Claim<'_>],
    effective: &[String],
    id: Option<&str>,
) -> Vec<DecisionModel> {
    let evaluation = inquiry.evaluation();
    let saved: Vec<_> = decision_models(&evaluation.selections.agents).collect();
    let is_effective = |claim: &&Claim<'_>| effective.iter().any(|id| id == claim.plugin.id());
    let mut picker = IndexMap::new();
    for claim in claims.iter().filter(is_effective).chain(claims) {
        for declared in claim.plugin.manifest().decision_models.iter() {
            let model = format!("{}/{}", declared.provider, declared.id);
            let (available, selected) = (is_effective(&claim), saved.iter().any(|choice| choice.text == model));
            if !available && !selected {
                continue;
            }
            let capabilities =
                declared.capabilities.as_ref().filter(|_| evaluation.quirks().reads_decision_capabilities);
            picker.entry(model.clone()).or_insert(DecisionModel {
                model,
                name: Some(declared.name.to_string()),
                plugin_id: Some(claim.plugin.id().to_owned()),
                available,
                selected,
                capabilities: capabilities.and_then(|json| serde_json::from_str(json).ok()),
            });
        }
    }
    for choice in saved {
        let model = inquiry.explainer.locator.shown(choice.at, choice.text).to_owned();
        let gone =
            DecisionModel { model, name: None, plugin_id: None, available: false, selected: true, capabilities: None };
        picker.entry(choice.text.to_owned()).or_insert(gone);
    }
    let is_asked_for =
        |model: &DecisionModel| id.is_none_or(|id| model.model == id || model.model.split('/').next() == Some(id));
    picker.into_values().filter(is_asked_for).collect()
}

fn unknown_contract(contract: &str) -> String {
    if contract == RETIRED_CONTRACT {
        return format!("OpenClaw no longer reads `{RETIRED_CONTRACT}`; plugins declare `embeddingProviders`");
    }
    let known = Fields::all().iter().filter_map(Field::contract_key).chain(OTHER_LISTS.map(|(name, _)| name));
    match near_matches(contract, known).first() {
        Some(same) if *same == contract => format!("only releases later than this one know `{contract}`"),
        Some(likely) => format!("this OpenClaw has no contract `{contract}`; did you mean `{likely}`?"),
        None => format!("this OpenClaw has no contract `{contract}`"),
    }
}
