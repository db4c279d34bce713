//! OpenClaw's side: the API that `register` is given, and the SDK's helpers that make an entry.

use plugplan_text::text;

use super::super::MAX_FACTS;
use super::super::facts::{FaultKind, Found, HookCall, Need, Place, ToolCall};
use super::super::loading::SourceOffset;
use super::super::modules::{ModuleId, Target};
use super::super::resolve::Way;
use super::call::argument;
use super::value::{Callable, Native, Object, Value};
use super::{Evaluator, Path, STEPS_PER_HELPER, library};

/// A call of `registerTool`. OpenClaw calls its factory only after `register` has returned.
pub(super) struct PendingTool<'a> {
    site: SourceOffset,
    call: ToolCall,
    factories: Vec<Value<'a>>,
    /// The tools that the call gives as they are.
    objects: Vec<Value<'a>>,
}

const OF_EVERY_OBJECT: [&str; 8] = [
    "__proto__",
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
];

/// `api[key]`.
pub(super) fn member(key: &str) -> Value<'_> {
    match key {
        // As the gateway passes it.
        "registrationMode" => Value::Text("full"),
        _ if key == "on" || key.starts_with("register") => Value::Native(Native::ApiMethod(key)),
        "pluginConfig" => Value::Unknown,
        _ if OF_EVERY_OBJECT.contains(&key) || key.contains('.') => Value::Unknown,
        _ => Value::Native(Native::ApiMember(key)),
    }
}

/// Each text that the value may be, trimmed. `None` stands for one that is computed.
fn texts(value: Value<'_>) -> Vec<Option<String>> {
    let given = value.choices().iter().filter(|choice| choice.is_nullish() != Some(true));
    given.map(|choice| if let Value::Text(name) = choice { Some(text::trim(name).to_owned()) } else { None }).collect()
}

impl<'a> Evaluator<'a, '_, '_> {
    /// An object of its own, since plugins replace its methods by wrappers.
    pub(super) fn new_api(&mut self) -> Value<'a> {
        let prototype = Some(Value::Native(Native::Api));
        Value::Object(self.allocate(Object { prototype, holds_api: true, ..Object::default() }))
    }

    pub(super) fn is_api(&self, value: Value<'a>) -> bool {
        matches!(value, Value::Object(id) if self.objects[id].prototype == Some(Value::Native(Native::Api)))
    }

    /// `key` of the API's member at `path`. Only `runtime` is followed further than that.
    pub(super) fn inner_member(&self, path: &str, key: &str) -> Value<'a> {
        let is_followed = !path.strip_prefix("runtime.").unwrap_or(path).contains('.');
        if !is_followed || OF_EVERY_OBJECT.contains(&key) || key.contains('.') {
            return Value::Unknown;
        }
        Value::Native(Native::ApiMember(self.modules.arena.alloc_concat_strs_array([path, ".", key])))
    }

    /// Notes a use that throws if the API lacks that member.
    pub(super) fn use_member(&mut self, site: SourceOffset, path: &str) {
        let known = &self.registered.members;
        let may_be_added = self.is_api_proxied || self.changed_members.iter().any(|changed| path.starts_with(changed));
        if self.path.is_sure() && !may_be_added && known.len() < MAX_FACTS && known.iter().all(|it| it.what != path) {
            self.registered.members.push(Found { what: path.to_owned(), place: self.place(site) });
        }
    }

    pub(super) fn place(&self, (module, offset): SourceOffset) -> Place {
        self.modules.get(module).place(offset)
    }

    pub(super) fn api_method(&mut self, name: &'a str, arguments: &[Value<'a>]) -> Value<'a> {
        let registered = &self.registered;
        let count = self.tools.len()
            + registered.hooks.len()
            + registered.commands.len()
            + registered.cli_commands.len()
            + registered.services.len()
            + registered.calls.len();
        if self.path.in_handler || self.path.is_later || count >= MAX_FACTS {
            self.skipped_code = true;
            return Value::Undefined;
        }
        let (site, first) = (self.site, argument(arguments, 0));
        self.use_member(site, name);
        self.note_call(site, name, arguments);
        match name {
            "registerTool" => self.register_tool(site, first, argument(arguments, 1), !self.is_api_proxied),
            "on" => self.register_hooks(site, texts(first), true),
            "registerHook" => self.register_old_hook(site, first, argument(arguments, 2)),
            "registerCommand" => {
                let names = texts(self.get(first, "name"));
                let place = self.place(site);
                self.registered.commands.extend(names.into_iter().map(|what| Found { what, place: place.clone() }));
            }
            "registerCli" => self.register_cli(site, argument(arguments, 1)),
            "registerService" => {
                let ids = texts(self.get(first, "id"));
                self.registered.services.extend(ids);
            }
            _ => return Value::Unknown,
        }
        Value::Undefined
    }

    fn register_cli(&mut self, site: SourceOffset, options: Value<'a>) {
        if self.get(options, "parentPath") != Value::Undefined {
            return;
        }
        let (listed, descriptors) = (self.get(options, "commands"), self.get(options, "descriptors"));
        let (mut names, _) = self.items(listed);
        for descriptor in self.items(descriptors).0 {
            names.push(self.get(descriptor, "name"));
        }
        for what in names.into_iter().flat_map(texts).flatten().take(MAX_FACTS) {
            self.registered.cli_commands.push(Found { what, place: self.place(site) });
        }
    }

    fn register_hooks(&mut self, site: SourceOffset, names: Vec<Option<String>>, is_typed: bool) {
        let is_optional = self.path.branch != 0 || names.len() > 1 && is_typed;
        for name in names.into_iter().take(MAX_FACTS) {
            self.registered
                .hooks
                .push(Found { what: HookCall { name, is_typed, is_optional }, place: self.place(site) });
        }
    }

    fn register_old_hook(&mut self, site: SourceOffset, events: Value<'a>, options: Value<'a>) {
        let (mut listed, _) = self.items(events);
        if listed.is_empty() {
            listed.push(events);
        }
        self.register_hooks(site, listed.into_iter().flat_map(texts).collect(), false);
        let is_unnamed = ["name", "entry"].iter().all(|key| self.get(options, key) == Value::Undefined);
        if is_unnamed && self.path.is_sure() {
            self.loading.fault(self.modules, site, FaultKind::HookUnnamed);
        }
    }

    /// `is_final` says that OpenClaw gets the tool as it is here, and no wrapper completes it.
    fn register_tool(&mut self, site: SourceOffset, tool: Value<'a>, options: Value<'a>, is_final: bool) {
        let listed = self.get(options, "names");
        let (mut names, has_others) = if listed == Value::Undefined { (Vec::new(), false) } else { self.items(listed) };
        names.push(self.get(options, "name"));
        let (mut factories, mut objects) = (Vec::new(), Vec::new());
        for &choice in tool.choices() {
            if self.callable(choice).is_some() {
                factories.push(choice);
            } else if matches!(self.get(choice, "contextVersion"), Value::Number(_)) {
                factories.push(self.get(choice, "create"));
            } else {
                names.push(self.get(choice, "name"));
                objects.extend(is_final.then_some(choice));
            }
        }
        let mut call = ToolCall { has_unknown: has_others, ..ToolCall::default() };
        for name in names {
            // Where a name is one of several, none of them is sure to be in the call.
            let is_sure = name.choices().len() == 1 && tool.choices().len() == 1 && !has_others;
            call.add(name, is_sure);
        }
        self.tools.push(PendingTool { site, call, factories, objects });
    }

    /// Calls each tool's factory, as OpenClaw does when a session needs its tools.
    pub(super) fn build_tools(&mut self) {
        for PendingTool { site, mut call, factories, mut objects } in std::mem::take(&mut self.tools) {
            let path = Path { is_later: true, is_caught: true, ..Path::default() };
            let mut built = ToolCall::default();
            for factory in factories {
                self.apart(path, STEPS_PER_HELPER * 4, |this| this.build(factory, &mut built, &mut objects));
            }
            call.incomplete = self.apart(path, STEPS_PER_HELPER * 4, |this| this.incomplete_tools(&objects));
            // Where the options name the tools, a factory that cannot be followed is taken to build just those.
            self.skipped_code |= built.has_unknown;
            call.has_unknown |=
                call.named.is_empty() && (built.has_unknown || built.built.len() + call.built.len() == 0);
            built.built.retain(|name| !call.named.contains(name) && !call.built.contains(name));
            call.built.append(&mut built.built);
            self.registered.tools.push(Found { what: call, place: self.place(site) });
        }
    }

    fn build(&mut self, factory: Value<'a>, call: &mut ToolCall, objects: &mut Vec<Value<'a>>) {
        for &result in self.call(factory, Value::Undefined, &[Value::Unknown]).choices() {
            let mut tools = Vec::new();
            call.has_unknown |= self.flatten_into(&mut tools, result);
            for tool in tools {
                call.add(self.get(tool, "name"), false);
                objects.extend((!self.is_api_proxied).then_some(tool));
            }
        }
    }

    /// A call of something that the `openclaw` package exports.
    pub(super) fn host_function(&mut self, path: &'a str, name: &'a str, arguments: &[Value<'a>]) -> Value<'a> {
        let site = self.site;
        if self.path.is_sure() {
            self.loading.host_import(self.modules, site, path, Some(name), Need::Load);
        }
        let definition = argument(arguments, 0);
        if name == "loadBundledEntryExportSync" {
            return self.load_reference(site, definition, argument(arguments, 1));
        }
        let register = match name {
            "definePluginEntry" => self.get(definition, "register"),
            "defineChannelPluginEntry" => self.channel_register(definition),
            "defineBundledChannelEntry" => {
                // Its `register` loads these two.
                for key in ["plugin", "runtime"] {
                    let (url, reference) = (self.get(definition, "importMetaUrl"), self.get(definition, key));
                    self.referenced_module(site, url, reference);
                }
                self.channel_register(definition)
            }
            "defineToolPlugin" => self.tool_plugin_register(site, definition),
            _ => return self.call_unknown(Value::Undefined, arguments),
        };
        let (id, kind) = (self.get(definition, "id"), self.get(definition, "kind"));
        self.object_of(&[("id", id), ("kind", kind), ("register", register)])
    }

    fn channel_register(&mut self, definition: Value<'a>) -> Value<'a> {
        let steps =
            ["registerCliMetadata", "registerFull", "registerCapabilities"].map(|key| self.get(definition, key));
        let given: Vec<_> = steps.into_iter().filter(|step| *step != Value::Undefined).collect();
        self.function_of(Callable::InTurn(self.slice_of(&given)))
    }

    /// The module that `reference` names, which the SDK loads from beside `url`.
    fn referenced_module(&mut self, site: SourceOffset, url: Value<'a>, reference: Value<'a>) -> Option<ModuleId> {
        let Value::Text(specifier) = self.get(reference, "specifier") else { return None };
        if url != library::member("import.meta", "url") {
            return None;
        }
        // The SDK also looks in other places, so a file that is not found here is no fault.
        let Target::Own(module) = self.modules.follow(site.0, specifier) else { return None };
        if self.path.is_sure() {
            self.loading.load(self.modules, module);
        }
        Some(module)
    }

    /// `loadBundledEntryExportSync(url, { specifier, exportName })`.
    fn load_reference(&mut self, site: SourceOffset, url: Value<'a>, reference: Value<'a>) -> Value<'a> {
        match (self.referenced_module(site, url, reference), self.get(reference, "exportName")) {
            (Some(module), Value::Text(name)) => {
                let exports = self.module_value(Way::Import, module);
                self.get(exports, name)
            }
            _ => Value::Unknown,
        }
    }

    fn tool_plugin_register(&mut self, site: SourceOffset, definition: Value<'a>) -> Value<'a> {
        let (list, define) = (self.get(definition, "tools"), self.function_of(Callable::Identity));
        let listed = self.call(list, definition, &[define]);
        let (mut tools, has_others) = self.items(listed);
        tools.extend(has_others.then_some(Value::Unknown));
        for tool in tools.into_iter().take(MAX_FACTS) {
            self.register_tool(site, tool, Value::Undefined, false);
        }
        self.function_of(Callable::InTurn(&[]))
    }
}

impl ToolCall {
    fn add(&mut self, name: Value<'_>, is_in_call: bool) {
        for name in texts(name) {
            let list = if is_in_call { &mut self.named } else { &mut self.built };
            match name {
                Some(name) if name.is_empty() || list.contains(&name) => {}
                Some(name) if list.len() < MAX_FACTS => list.push(name),
                _ => self.has_unknown = true,
            }
        }
    }
}
