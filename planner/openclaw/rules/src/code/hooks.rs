//! Which of a plugin's hooks the gateway keeps (`registerTypedHook`). It loads the plugin either way.

use plugplan_javascript::{ArchivedFound, HookCall};
use serde_json::Value;

use super::PluginCode;

/// The key under `plugins.entries.ID.hooks` that a plugin which is not bundled needs for the conversation.
pub const CONVERSATION_GRANT: &str = "allowConversationAccess";
/// The key that keeps a plugin from changing the prompt, where it is false.
pub const PROMPT_GRANT: &str = "allowPromptInjection";

/// The values of the two grants in a plugin's entry. Null where the config says nothing.
#[derive(Clone, Copy)]
pub struct Grants<'a> {
    conversation: &'a Value,
    prompt: &'a Value,
}

impl<'a> Grants<'a> {
    /// `entries` are the config's entries that name the plugin, of which the last one wins.
    pub fn of(entries: impl Iterator<Item = &'a Value>) -> Self {
        let mut grants = Self { conversation: &Value::Null, prompt: &Value::Null };
        for entry in entries {
            for (key, grant) in [(CONVERSATION_GRANT, &mut grants.conversation), (PROMPT_GRANT, &mut grants.prompt)] {
                if entry["hooks"][key].is_boolean() {
                    *grant = &entry["hooks"][key];
                }
            }
        }
        grants
    }
}

/// Why a hook never runs.
#[derive(Clone, Copy)]
pub enum HookRefusal<'a> {
    /// The config does not grant access to the conversation.
    NotGranted,
    /// This value of the config withholds a grant on purpose.
    Withheld(&'a Value),
    /// The release has no hook of that name.
    Unknown,
    /// It is asked for by `registerHook`, and only `on` reaches such a hook.
    NotTyped,
}

/// A hook that the code asks for by a known name.
pub struct Hook<'a> {
    pub name: &'a str,
    pub call: &'a ArchivedFound<HookCall>,
    pub refusal: Option<HookRefusal<'a>>,
}

impl<'a> PluginCode<'a> {
    /// Each hook once, with its first call.
    pub fn hooks(self, grants: Grants<'a>) -> Vec<Hook<'a>> {
        let mut hooks: Vec<Hook<'a>> = Vec::new();
        for call in self.facts.registered.hooks.iter() {
            let (Some(name), is_typed) = (call.what.name.as_deref(), call.what.is_typed) else { continue };
            if hooks.iter().all(|known| known.name != name || known.call.what.is_typed != is_typed) {
                hooks.push(Hook { name, call, refusal: self.hook_refusal(name, is_typed, grants) });
            }
        }
        hooks
    }

    fn hook_refusal(self, name: &str, is_typed: bool, grants: Grants<'a>) -> Option<HookRefusal<'a>> {
        let tables = self.release.tables;
        match (is_typed, tables.hooks.contains(name)) {
            (true, false) => Some(HookRefusal::Unknown),
            (false, true) => Some(HookRefusal::NotTyped),
            (false, false) => None,
            _ if tables.prompt_hooks.contains(name) && *grants.prompt == false => {
                Some(HookRefusal::Withheld(grants.prompt))
            }
            _ if !tables.conversation_hooks.contains(name) => None,
            _ => match grants.conversation.as_bool() {
                Some(true) => None,
                Some(false) => Some(HookRefusal::Withheld(grants.conversation)),
                None => Some(HookRefusal::NotGranted),
            },
        }
    }
}
