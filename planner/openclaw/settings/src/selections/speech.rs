//! The speech providers that the config uses, wherever it sets `tts`.

use std::borrow::Cow;

use plugplan_openclaw_reader::agents::Agents;
use plugplan_text::json::Lenient;
use plugplan_text::text;
use serde_json::Value;

use super::choice::{Choice, member_named};
use crate::config_paths::is_switched_on;
use crate::policy::Policy;

/// Any other key of a `tts` block that holds an object is a provider's settings.
const TTS_SETTINGS: [&str; 12] = [
    "auto",
    "enabled",
    "maxTextLength",
    "mode",
    "modelOverrides",
    "persona",
    "personas",
    "prefsPath",
    "provider",
    "providers",
    "summaryModel",
    "timeoutMs",
];

/// `edge` is the old name of `microsoft`.
pub fn speech_id(name: &str) -> Cow<'_, str> {
    let id = text::fold(name);
    if id == "edge" { "microsoft".into() } else { id }
}

pub(super) fn providers<'a>(config: &'a Value, agents: &Agents<'a>, policy: &Policy<'a>) -> Vec<Choice<'a>> {
    let mut found = Vec::from_iter(talk_provider(&config["talk"]));
    let shared = &config["tts"];
    // The last layer is the one that is new; a scope without it adds nothing to the layers before.
    let mut add = |layers: &[&'a Value]| {
        let Some(at) = layers.last().copied().filter(|own| own.is_object()) else { return };
        let mut merged = Cow::Borrowed(layers[0]);
        for layer in &layers[1..] {
            merged = Cow::Owned(overlaid(merged.into_owned(), layer));
        }
        let at = at.get("provider").unwrap_or(at);
        found.extend(in_block(&merged).map(|id| Choice { id: id.into_owned().into(), at }));
    };
    add(&[shared]);
    agents.all.iter().for_each(|agent| add(&[shared, &agent.settings["tts"]]));
    for (_, channel) in config["channels"].members() {
        add(&[shared, &channel["tts"]]);
        add(&[&channel["voice"]["tts"]]);
        for (_, account) in channel["accounts"].members() {
            add(&[shared, &channel["tts"], &account["tts"]]);
            add(&[&account["voice"]["tts"]]);
        }
    }
    policy.entries.iter().for_each(|entry| add(&[&entry.config["tts"]]));
    found
}

fn overlaid(mut base: Value, layer: &Value) -> Value {
    let (Some(members), true) = (base.as_object_mut(), layer.is_object()) else {
        return if layer.is_null() { base } else { layer.clone() };
    };
    for (key, value) in layer.members() {
        let member = members.entry(key).or_insert(Value::Null);
        *member = overlaid(member.take(), value);
    }
    base
}

fn inline_providers(block: &Value) -> impl Iterator<Item = (&str, &Value)> {
    block.members().filter(|(key, value)| value.is_object() && !TTS_SETTINGS.contains(key))
}

/// Whether the block switches the provider on or off, if it has settings for it.
fn switch(block: &Value, id: &str) -> Option<bool> {
    let is_it = |(key, _): &(&str, &Value)| speech_id(key) == id;
    let listed = block["providers"].members().filter(is_it).last();
    listed.or_else(|| inline_providers(block).find(is_it)).map(|(_, settings)| is_switched_on(settings))
}

fn in_block(block: &Value) -> impl Iterator<Item = Cow<'_, str>> {
    let with_settings =
        block["providers"].members().chain(inline_providers(block)).filter(|(_, settings)| is_switched_on(settings));
    let named = block["provider"].text().into_iter().chain(with_settings.map(|(key, _)| key)).map(speech_id);
    let persona = block["persona"].text().and_then(|name| member_named(&block["personas"], &text::fold(name)));
    let of_persona = persona.and_then(|persona| {
        let id = speech_id(persona["provider"].text()?);
        (switch(persona, &id).or(switch(block, &id)) != Some(false)).then_some(id)
    });
    named.filter(|id| switch(block, id) != Some(false)).chain(of_persona)
}

/// The provider of a `talk` or `talk.realtime` block: the one it names, or its only one.
pub(super) fn talk_provider(talk: &Value) -> Option<Choice<'_>> {
    let Some(listed) = talk.get("providers").filter(|listed| !listed.is_null()) else {
        return Choice::of(&talk["provider"]);
    };
    let mut members = listed.members();
    match (Choice::of(&talk["provider"]), members.next(), members.next()) {
        (Some(named), ..) => member_named(listed, &named.id).map(|_| named),
        (None, Some((key, at)), None) => Some(Choice { id: text::fold(key), at }),
        _ => None,
    }
}
