//! The forms in which the config names a provider or a model.

use std::borrow::Cow;

use plugplan_text::json::Lenient;
use plugplan_text::text;
use serde_json::Value;

/// An id that the config names.
#[derive(Clone)]
pub struct Choice<'a> {
    /// In lower case, unless the field says otherwise.
    pub id: Cow<'a, str>,
    /// The config value that names it.
    pub at: &'a Value,
}

impl<'a> Choice<'a> {
    pub fn of(at: &'a Value) -> Option<Self> {
        Some(Self { id: text::fold(at.text()?), at })
    }
}

/// A reference to a model, such as `openai/gpt-5.5`.
#[derive(Clone, Copy)]
pub struct ModelRef<'a> {
    pub text: &'a str,
    pub at: &'a Value,
}

impl<'a> ModelRef<'a> {
    /// The provider in lower case, and the model.
    pub fn parts(self) -> Option<(Cow<'a, str>, &'a str)> {
        let (provider, model) = self.text.split_once('/')?;
        let (provider, model) = (text::fold(provider), text::trim(model));
        (!provider.is_empty() && !model.is_empty()).then_some((provider, model))
    }

    /// Whatever stands before the slash.
    pub fn provider(self) -> Option<Choice<'a>> {
        let (provider, _) = self.text.split_once('/').filter(|(provider, _)| !provider.is_empty())?;
        Some(Choice { id: text::fold(provider), at: self.at })
    }
}

/// The models of a selector: a string, or `primary` and `fallbacks`.
pub fn selected(selector: &Value) -> impl Iterator<Item = ModelRef<'_>> {
    let (first, rest) =
        if selector.is_object() { (&selector["primary"], selector["fallbacks"].items()) } else { (selector, &[][..]) };
    [first].into_iter().chain(rest).filter_map(|at| Some(ModelRef { text: at.text()?, at }))
}

/// The models that are the keys of a `models` map.
pub fn keyed(map: &Value) -> impl Iterator<Item = ModelRef<'_>> {
    map.members().map(|(key, at)| ModelRef { text: text::trim(key), at })
}

/// The member whose key equals `folded` in lower case.
pub fn member_named<'a>(map: &'a Value, folded: &str) -> Option<&'a Value> {
    map.members().find(|(key, _)| text::fold(key) == folded).map(|(_, value)| value)
}

/// Splits `model@profile`. A date or a quantization after `@` belongs to the model.
pub fn split_profile(model: &str) -> (&str, Option<&str>) {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_date = |part: &str| part.len() == 8 && is_digits(part);
    let is_quantization = |part: &str| {
        let part = part.to_ascii_lowercase();
        let level = part.strip_prefix("iq").or(part.strip_prefix('q')).and_then(|rest| rest.split('_').next());
        level.or(part.strip_suffix("bit")).is_some_and(is_digits)
    };
    let name_start = model.rfind('/').map_or(0, |slash| slash + 1);
    let mut signs = model[name_start..].match_indices('@').map(|(at, _)| name_start + at).peekable();
    for belongs_to_model in [&is_date as &dyn Fn(&str) -> bool, &is_quantization] {
        signs.next_if(|at| belongs_to_model(model[at + 1..].split('@').next().unwrap_or_default()));
    }
    let parts = signs.next().map(|at| (text::trim(&model[..at]), text::trim(&model[at + 1..])));
    parts
        .filter(|(id, profile)| !id.is_empty() && !profile.is_empty())
        .map_or((model, None), |(id, profile)| (id, Some(profile)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_and_quantizations_are_not_profiles() {
        assert_eq!(split_profile("@cf/m@work"), ("@cf/m", Some("work")));
        assert_eq!(split_profile("m@20260101"), ("m@20260101", None));
        assert_eq!(split_profile("m@20260101@q4_k_m@me@home"), ("m@20260101@q4_k_m", Some("me@home")));
    }
}
