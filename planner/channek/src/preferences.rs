//! Which providers the caller, the card and the user prefer or rule out.
//!
//! A switch that cannot be read may have been meant to keep a call from some provider. So it is an error, and no
//! provider that it could concern runs until it is fixed.

use plugplan_channek_reader::State;
use plugplan_channek_reader::validate::member;
use plugplan_codes::{Code, Diagnostic, Level};
use plugplan_protocol::ResolveRequest;
use plugplan_scoped::Document;
use plugplan_text::json::{self, Lenient};
use plugplan_text::suggest::near_matches;
use serde_json::Value;

/// What decides the order of one capability's providers, and which of them may run.
pub(super) struct Preferences<'a> {
    /// The most wanted first.
    pub named: Vec<&'a str>,
    /// The ids beyond which no provider may run, and who says so.
    pub limit: Option<(Vec<&'a str>, &'static str)>,
    pub turned_off: Vec<&'a str>,
    /// The mistakes in the card and the user's settings that bear on this capability.
    pub mistakes: Vec<Diagnostic>,
}

impl<'a> Preferences<'a> {
    pub fn read(state: &'a State, request: &'a ResolveRequest) -> Self {
        let all_wishes = state.card.value["requires"]["providers"].items().iter();
        let wishes: Vec<_> = all_wishes.filter(|wish| wish["capability"].text() == Some(&request.capability)).collect();
        let mut named: Vec<_> = request.prefer.iter().chain(&request.only).map(String::as_str).collect();
        named.extend(wishes.iter().flat_map(|wish| wish["prefer"].texts()));
        let limit = if !request.only.is_empty() {
            Some((request.only.iter().map(String::as_str).collect(), "--only names another"))
        } else if wishes.iter().any(|wish| wish["fallback"] == false) {
            Some((named.clone(), "the card allows no fallback, and does not name it"))
        } else {
            None
        };
        let user = state.user.as_ref().map_or(&Value::Null, |user| &user.value["providers"]);
        named.extend(user["prefer"].texts());
        let mistakes = mistakes(state, Some(&request.capability));
        Self { named, limit, turned_off: user["off"].texts().collect(), mistakes }
    }
}

/// What is mistyped or misspelt in the preferences for `capability`, or for any.
pub(super) fn mistakes(state: &State, capability: Option<&str>) -> Vec<Diagnostic> {
    let mut in_card = ShapeCheck { document: &state.card, mistakes: Vec::new() };
    in_card.card(capability);
    let Some(document) = &state.user else { return in_card.mistakes };
    let mut in_settings = ShapeCheck { document, mistakes: in_card.mistakes };
    in_settings.user_settings();
    in_settings.mistakes
}

fn is_id_list(value: &Value) -> bool {
    value.as_array().is_some_and(|ids| ids.iter().all(Value::is_string))
}

struct ShapeCheck<'a> {
    document: &'a Document,
    mistakes: Vec<Diagnostic>,
}

impl ShapeCheck<'_> {
    fn card(&mut self, capability: Option<&str>) {
        self.expect(Level::Error, "/requires", Value::is_object, "an object");
        self.expect(Level::Error, "/requires/providers", Value::is_array, "a list");
        self.spelling("", &["requires"]);
        self.spelling("/requires", &["providers"]);
        for (number, wish) in self.document.value["requires"]["providers"].items().iter().enumerate() {
            let pointer = format!("/requires/providers/{number}");
            let Some(concerned) = wish["capability"].text() else {
                // A bare id holds no switch.
                let level = if wish.is_object() { Level::Error } else { Level::Warning };
                self.add(level, &pointer, "each of `requires.providers` must be an object with a `capability`".into());
                continue;
            };
            if capability.is_none_or(|capability| capability == concerned) {
                self.expect(Level::Error, &member(&pointer, "fallback"), Value::is_boolean, "true or false");
                self.expect(Level::Warning, &member(&pointer, "prefer"), is_id_list, "a list of provider ids");
                self.spelling(&pointer, &["prefer", "fallback"]);
            }
        }
    }

    fn user_settings(&mut self) {
        self.expect(Level::Error, "/providers", Value::is_object, "an object");
        self.expect(Level::Error, "/providers/off", is_id_list, "a list of provider ids");
        self.expect(Level::Warning, "/providers/prefer", is_id_list, "a list of provider ids");
        self.spelling("", &["providers"]);
        for (key, _) in self.document.value["providers"].members() {
            if !matches!(key, "off" | "prefer") {
                let message = format!("`providers` takes `off` and `prefer`, not `{key}`");
                self.add(Level::Error, &member("/providers", key), message);
            }
        }
    }

    /// The value at `pointer` may also be absent or null.
    fn expect(&mut self, level: Level, pointer: &str, fits: fn(&Value) -> bool, wanted: &str) {
        let Some(value) = self.document.value.pointer(pointer) else { return };
        if !value.is_null() && !fits(value) {
            let key = pointer.rsplit('/').next().unwrap_or_default();
            let found = if value.is_array() { "this list" } else { json::type_name(value) };
            self.add(level, pointer, format!("`{key}` must be {wanted}, not {found}"));
        }
    }

    /// Warns of a key that looks like a typo for one of `known`. Other keys may be the app's, or a plugin's id.
    fn spelling(&mut self, pointer: &str, known: &[&str]) {
        let Some(object) = self.document.value.pointer(pointer) else { return };
        let absent = || known.iter().copied().filter(|key| object.get(key).is_none());
        for (key, _) in object.members().filter(|(key, _)| !key.contains('.')) {
            if let Some(meant) = near_matches(key, absent()).first() {
                self.add(Level::Warning, &member(pointer, key), format!("`{key}` is ignored; did you mean `{meant}`?"));
            }
        }
    }

    fn add(&mut self, level: Level, pointer: &str, message: String) {
        let mistake = Diagnostic::new(Code::BadPreference, &self.document.path, message).with_level(level);
        self.mistakes.push(mistake.at(self.document.position(pointer)));
    }
}

/// The mistake in one line, for a note or as the reason why a provider is left out.
pub(super) fn in_words(mistake: &Diagnostic) -> String {
    match mistake.line.zip(mistake.column) {
        Some((line, column)) => format!("{}:{line}:{column}: {}", mistake.path, mistake.message),
        None => mistake.message.clone(),
    }
}
