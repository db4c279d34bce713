//! `decisionModels`.

use indexmap::IndexSet;
use plugplan_openclaw_release::Field;
use plugplan_text::json::Lenient;
use serde_json::{Map, Value};

use super::cursor::Cursor;
use super::{DecisionModel, Manifest};

const QUESTION_TYPES: [&str; 3] = ["boolean", "choice", "score"];
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

pub(super) fn read(models: &Cursor<'_, '_>, manifest: &Manifest) -> Vec<DecisionModel> {
    let mut seen = foldhash::HashSet::default();
    let model = |model: Cursor<'_, '_>| {
        let [provider, id, name] =
            [model.required("provider")?, model.required("id")?, model.required("name")?].map(str::to_owned);
        if !manifest.values(Field::DecisionProviders).any(|owned| owned == provider) {
            model.drop("a model whose `provider` is in contracts.decisionProviders");
            return None;
        }
        if !seen.insert(format!("{provider}/{id}")) {
            model.drop("a model that is not listed already");
            return None;
        }
        Some(DecisionModel { provider, id, name, capabilities: capabilities(&model.at("capabilities")) })
    };
    models.items("a list").filter_map(model).collect()
}

/// Bad `questionTypes` lose the whole block; any other bad member loses only itself.
fn capabilities(block: &Cursor<'_, '_>) -> Option<String> {
    let types = block.expect("an object with one to three `questionTypes` of boolean, choice and score", |block| {
        let listed = block["questionTypes"].items();
        let known: Option<IndexSet<_>> =
            listed.iter().map(|kind| QUESTION_TYPES.into_iter().find(|known| kind == known)).collect();
        known.filter(|_| (1..=3).contains(&listed.len()))
    })?;
    let mut kept = Map::from_iter([("questionTypes".to_owned(), Value::from_iter(types))]);
    for (key, member) in block.members() {
        let value = match key {
            "maxQuestions" | "maxChoiceAlternatives" | "maxScoreLevels" | "maxInputTokens" => member
                .expect("a positive integer", |value| {
                    value.as_u64().filter(|limit| (1..=MAX_SAFE_INTEGER).contains(limit))
                })
                .is_some(),
            "inputTokenScope" => member.choice(&["encoded-question", "state-plus-each-criterion"]).is_some(),
            "confidence" => member.choice(&["provider-specific", "none"]).is_some(),
            "requiresBooleanCriteria" => member.flag().is_some(),
            _ => false,
        }
        .then_some(member.value);
        kept.extend(value.flatten().map(|value| (key.to_owned(), value.clone())));
    }
    Some(Value::Object(kept).to_string())
}
