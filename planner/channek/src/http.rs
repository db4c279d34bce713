//! Builds an HTTP call, in which no value can leave the place that the template gives it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use plugplan_channek_reader::template::pieces;
use plugplan_codes::Code;
use plugplan_protocol::{BodyKind, CallTerms, HttpCall};
use plugplan_text::json::{self, Lenient, Syntax};
use plugplan_text::paths;
use serde_json::Value;
use url::Url;

use super::fill::{Filler, Part, Refusal, Source, refuse};
use super::inputs::{Input, scalar_text};

/// All but RFC 3986's unreserved characters.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Whether nothing that follows `start` can change the URL's scheme, host or port.
pub(super) fn fixes_origin(start: &str) -> bool {
    let origin = |next| Url::parse(&format!("{start}{next}")).ok().map(|url| url.origin());
    origin("1").is_some_and(|one| one.is_tuple() && Some(one) == origin("2"))
}

impl Filler<'_> {
    pub fn http(&mut self, invoke: &Value, terms: CallTerms) -> Result<HttpCall, Refusal> {
        let body_kind: Option<BodyKind> = serde::Deserialize::deserialize(&invoke["body"]["kind"]).ok();
        let template = &invoke["body"]["template"];
        let (body, body_file) = match body_kind {
            Some(BodyKind::Json) => (self.json_body(template)?, None),
            Some(BodyKind::Form) => (self.form_body(template)?, None),
            Some(BodyKind::Binary) => self.binary_body(template.as_str().unwrap_or_default())?,
            None => (Value::Null, None),
        };
        let headers = self.table(&invoke["headers"])?;
        if let Some((name, _)) = headers.iter().find(|(_, value)| value.contains(|c: char| c.is_control() && c != '\t'))
        {
            return refuse(
                Code::Refused,
                format!("the header {name} would hold a line break or another control character"),
            );
        }
        Ok(HttpCall {
            method: invoke["method"].as_str().unwrap_or_default().to_owned(),
            url: self.url(invoke["url"].text().unwrap_or_default())?,
            headers,
            body_kind,
            body,
            body_file,
            terms: CallTerms { files: std::mem::take(&mut self.files), ..terms },
        })
    }

    fn url(&mut self, template: &str) -> Result<String, Refusal> {
        let parts = self.parts(template)?;
        let own = parts.iter().take_while(|part| part.source == Source::Machine).count();
        let start: String = parts[..own].iter().map(|part| part.text.as_str()).collect();
        let encoded = |part: &Part| match part.source == Source::Machine || part.is_unfilled {
            true => part.text.clone(),
            false => utf8_percent_encode(&part.text, RESERVED).to_string(),
        };
        let url: String = parts.iter().map(encoded).collect();
        let is_web = |text: &str| {
            Url::parse(text).is_ok_and(|url| {
                matches!(url.scheme(), "http" | "https") && url.host_str().is_some_and(|host| !host.contains('{'))
            })
        };
        let lacks_setting = parts[..own].iter().any(|part| part.is_unfilled || part.text.is_empty());
        if own < parts.len() && !fixes_origin(&start) && !lacks_setting {
            return refuse(Code::Refused, "a card or an input could choose the URL's scheme, host or port");
        }
        if !is_web(&url) || (own < parts.len() && !fixes_origin(&start)) {
            return refuse(
                Code::NeedsSetup,
                format!("`{template}` does not give an http or https URL with these settings"),
            );
        }
        // Encoding cannot help here: `%2E%2E` climbs as `..` does.
        let is_dots = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte == b'.');
        let path = url.split(['?', '#']).next().unwrap_or_default();
        let climbs = path.split('/').any(|segment| segment.len() <= 2 && is_dots(segment));
        if climbs
            && parts[own..]
                .iter()
                .any(|part| part.source != Source::Machine && (part.text.is_empty() || is_dots(&part.text)))
        {
            return refuse(Code::Refused, "a value would be a `.` or `..` segment of the URL's path");
        }
        Ok(url)
    }

    fn json_body(&mut self, template: &Value) -> Result<Value, Refusal> {
        let Value::String(source) = template else { return self.filled_strings(template) };
        let (mut text, mut in_string, mut is_escaped) = (String::new(), false, false);
        for (written, placeholder) in pieces(source) {
            if placeholder.is_none() {
                for byte in written.bytes() {
                    in_string ^= byte == b'"' && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                }
                text.push_str(written);
                continue;
            }
            let value = self.text(written)?;
            let is_bare = !in_string
                && serde_json::from_str(&value).is_ok_and(|value: Value| value.is_number() || value.is_boolean());
            let quoted = Value::from(value.as_str()).to_string();
            text.push_str(match in_string {
                true if is_escaped => {
                    return refuse(Code::Refused, "`body.template` has a backslash before a placeholder");
                }
                true => &quoted[1..quoted.len() - 1],
                false if is_bare => &value,
                false => &quoted,
            });
        }
        json::parse(text.as_bytes(), Syntax::Json)
            .or_else(|error| refuse(Code::Refused, format!("`body.template` is not JSON: {}", error.message)))
    }

    fn filled_strings(&mut self, template: &Value) -> Result<Value, Refusal> {
        match template {
            Value::String(text) => self.text(text).map(Value::from),
            Value::Array(items) => items.iter().map(|item| self.filled_strings(item)).collect(),
            Value::Object(members) => {
                members.iter().map(|(key, member)| Ok((key, self.filled_strings(member)?))).collect()
            }
            other => Ok(other.clone()),
        }
    }

    /// The template is an object of fields, or a query string.
    fn form_body(&mut self, template: &Value) -> Result<Value, Refusal> {
        let query = url::form_urlencoded::parse(template.as_str().unwrap_or_default().as_bytes()).into_owned();
        let members = template
            .members()
            .map(|(name, value)| (name.to_owned(), scalar_text(value).unwrap_or_else(|| value.to_string())));
        query.chain(members).map(|(name, value)| Ok((name, self.text(&value)?))).collect()
    }

    /// A template that is one input stands for that input's bytes.
    fn binary_body(&mut self, template: &str) -> Result<(Value, Option<String>), Refusal> {
        let sole = pieces(template).next().filter(|(written, _)| *written == template);
        Ok(match sole.and_then(|(_, placeholder)| self.values.inputs.get(placeholder?.input()?)) {
            Some(Input::InFile(path) | Input::Path(path)) => (Value::Null, Some(paths::text(path))),
            Some(Input::Text(text)) => (text.as_str().into(), None),
            None => (self.text(template)?.into(), None),
        })
    }
}
