//! The edits that might fix a typo at one key of the config. None copies a text of the user's, which may be a secret.

use plugplan_openclaw_reader::Config;
use plugplan_openclaw_reader::config::dotted;
use plugplan_text::json::{self, Lenient, pointer_segments};
use plugplan_text::suggest::is_typo_for;
use serde_json::{Value, json};

use super::commands::{holds_only_names, holds_settings};
use super::patch::Change;
use super::remedies::{Remedy, set_at};

/// The lists of ids and tool names, whose items are no secrets.
const LISTS_OF_NAMES: [&str; 3] = ["allow", "alsoAllow", "deny"];

/// One key of the config, as it is written.
pub struct WrittenKey<'a> {
    pointer: &'a str,
    /// The pointer of what holds it.
    parent: &'a str,
    name: String,
    pub value: &'a Value,
    /// What holds it, if that is a list.
    list: Option<&'a [Value]>,
}

impl<'a> WrittenKey<'a> {
    pub fn at(config: &'a Config, pointer: &'a str) -> Option<Self> {
        let (document, local) = config.document_of(pointer);
        let holder = document.value().pointer(local.rsplit_once('/')?.0)?;
        Some(Self {
            pointer,
            parent: pointer.rsplit_once('/')?.0,
            name: pointer_segments(pointer).last()?.to_string(),
            value: document.value().pointer(local)?,
            list: holder.as_array().map(Vec::as_slice),
        })
    }

    /// The plugin, channel or provider that it names: by its text, or else by its key. A model names its provider.
    pub fn named(&self) -> &str {
        self.model().split('/').next().unwrap_or_default()
    }

    /// The model that it names, with its provider.
    pub fn model(&self) -> &str {
        self.value.text().unwrap_or(&self.name)
    }

    /// Whether its key, its text or the provider in that is a plain typo for `name`.
    pub fn is_typo_for(&self, name: &str) -> bool {
        [&self.name, self.model(), self.named()].iter().any(|written| is_typo_for(written, name))
    }

    pub fn name_model(&self, model: &str) -> Remedy {
        if self.value.is_string() { self.set(model.into()) } else { self.rename(model) }
    }

    pub fn rename(&self, name: &str) -> Remedy {
        let new = self.parent.to_owned() + &json::pointer([name]);
        let description = format!("rename {} to \"{name}\"", dotted(self.pointer));
        Remedy { description, change: Change::Rename(self.pointer.to_owned(), new) }
    }

    pub fn move_to(&self, new: String) -> Remedy {
        let description = format!("move {} to {}", dotted(self.pointer), dotted(&new));
        Remedy { description, change: Change::Rename(self.pointer.to_owned(), new) }
    }

    pub fn set(&self, value: Value) -> Remedy {
        let is_granted = self.list.is_some() && ["/allow", "/alsoAllow"].iter().any(|list| self.parent.ends_with(list));
        set_at(self.pointer.to_owned(), value, if is_granted { " (this allows it)" } else { "" })
    }

    /// Puts `name` in place of [`Self::named`].
    pub fn respell(&self, name: &str) -> Remedy {
        self.name_model(&self.model().replacen(self.named(), name, 1))
    }

    /// `None` for the last name of an allowlist, as an empty one allows everything.
    pub fn remove(&self) -> Option<Remedy> {
        let change = match self.list {
            Some([_]) if self.parent.ends_with("/allow") => return None,
            Some(_) => Change::Remove(self.parent.to_owned(), vec![self.value.clone()]),
            None => Change::Unset(self.pointer.to_owned()),
        };
        let loss = if self.holds_settings() { " (this deletes what is written there)" } else { "" };
        Some(Remedy { description: format!("remove {}{loss}", dotted(self.pointer)), change })
    }

    /// Whether removing it would lose more than a name or a switch.
    pub fn holds_settings(&self) -> bool {
        self.list.is_none() && !self.parent.ends_with("/slots") && holds_settings(self.value)
    }

    /// Whether it is a plugin's or a channel's own setting. Unlike the core's numbers and lists, those may be secrets.
    pub fn is_free_form(&self) -> bool {
        matches!(
            Vec::from_iter(self.pointer.split('/'))[..],
            ["", "channels", ..] | ["", "plugins", "entries", _, "config", ..]
        )
    }

    /// The value as the type that was probably meant: a switch or small number without its quotes, or names as a list.
    pub fn retype(&self) -> Option<Remedy> {
        let text = self.value.text()?;
        let value = match text.to_lowercase().as_str() {
            "true" | "yes" | "on" => json!(true),
            "false" | "no" | "off" => json!(false),
            _ if let Ok(number) = text.parse::<u32>() => json!(number),
            _ if LISTS_OF_NAMES.contains(&self.name.as_str()) => {
                Some(text.split(',').map(str::trim).collect()).filter(holds_only_names)?
            }
            _ => return None,
        };
        Some(self.set(value))
    }
}
