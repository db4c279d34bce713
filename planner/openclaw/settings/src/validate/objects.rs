//! The rules across the keys of one object.

use std::net::Ipv4Addr;

use plugplan_openclaw_reader::agents::agent_id;
use plugplan_openclaw_release::tables::{ObjectRule, Tables};
use plugplan_text::json::Lenient;
use plugplan_text::{regex, text};
use serde_json::Value;

use super::strings::{as_text, duration, has_only, is_absolute, is_byte_size, names_provider};
use super::{Fault, Problem};

/// The faults that `rule` finds in `object`, with pointers from there. The object has the form that the rule goes with.
pub(super) fn breaches(rule: ObjectRule, object: &Value, tables: &Tables) -> Vec<Fault> {
    let mut check = Check { object, faults: Vec::new() };
    match rule {
        ObjectRule::AllowOrAlsoAllow => check.conflict_if(
            !object["allow"].items().is_empty() && !object["alsoAllow"].items().is_empty(),
            &["alsoAllow"],
            "cannot stand beside `allow`: move its tools there, or remove `allow` and keep a profile",
        ),
        ObjectRule::ExecModeAlone => check.conflict_if(
            check.has("mode") && (check.has("security") || check.has("ask")),
            &["mode"],
            "cannot stand beside `security` or `ask`",
        ),
        ObjectRule::BrowserProfile => check.browser_profile(),
        ObjectRule::CustomProviders => check.custom_providers(tables),
        ObjectRule::ExactModelOptions => check.exact_model_options(),
        ObjectRule::StdioCommand => check.conflict_if(
            object["transport"] == "stdio" && object["command"].text().is_none(),
            &["transport"],
            "is \"stdio\", which needs a `command`",
        ),
        ObjectRule::RequesterLogin => check.requester_login(),
        ObjectRule::Roster => check.roster(),
        ObjectRule::DistinctAgentIds => check.distinct_agent_ids(),
        ObjectRule::Heartbeat => check.heartbeat(),
        ObjectRule::SandboxBinds => check.sandbox_binds(),
        ObjectRule::NoHostNetwork => {
            check.conflict_if(folded(&object["network"]) == "host", &["network"], "may not be the host's")
        }
        ObjectRule::SandboxDocker => check.sandbox_docker(),
        ObjectRule::SandboxBrowserNetwork => check.own_network(&["browser", "network"], &object["docker"]),
        ObjectRule::AcpPeer => check.conflict_if(
            object["match"]["peer"]["id"].text().is_none(),
            &["match"],
            "needs `peer.id` in an ACP binding",
        ),
        ObjectRule::BroadcastGroups => check.broadcast_groups(),
        ObjectRule::MaintenanceSizes => {
            check.formats(&["maxDiskBytes", "highWaterBytes"], is_byte_size, "a size such as 2gb")
        }
        ObjectRule::MaintenanceDurations => check.durations(&["pruneAfter", "resetArchiveRetention"]),
        ObjectRule::CronRetention => check.durations(&["sessionRetention"]),
        ObjectRule::PersistentHooks => check.persistent_hooks(),
        ObjectRule::NoChannelBindings => check.no_channel_bindings(object, &mut Vec::new()),
        ObjectRule::ChosenProvider => check.chosen_provider(),
        ObjectRule::PortalIngress => check.portal_ingress(),
        ObjectRule::DefaultRole => check.conflict_if(
            object["definitions"].get(object["default"].text().unwrap_or_default()).is_none(),
            &["default"],
            "must name one of `definitions`",
        ),
        ObjectRule::EdgeHeaders => check.edge_headers(),
        ObjectRule::WorkerSecrets => check.worker_secrets(object, &mut Vec::new()),
        ObjectRule::LoopThresholds => check.loop_thresholds(),
        ObjectRule::MinBelowMax => check.conflict_if(check.exceeds("min", "max"), &["max"], "must be at least `min`"),
        ObjectRule::StaleThreshold => check.stale_threshold(),
        ObjectRule::NotEmpty => check.conflict_if(object.members().next().is_none(), &[], "may not be empty"),
        ObjectRule::TailscaleBind => check.tailscale_bind(),
        ObjectRule::TailscaleAuth => check.conflict_if(
            check.is_behind_tailscale() && object["gateway"]["auth"]["mode"] == "none",
            &["gateway", "auth", "mode"],
            "may not be \"none\" behind Tailscale",
        ),
    }
    check.faults
}

fn folded(value: &Value) -> std::borrow::Cow<'_, str> {
    text::fold(value.as_str().unwrap_or_default())
}

fn is_filled(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
}

/// Whether a broadcast's key is `channel:peer`.
pub(super) fn names_channel(key: &str) -> bool {
    key.split_once(':').is_some_and(|(channel, peer)| {
        channel.starts_with(|c: char| c.is_ascii_alphabetic()) && has_only(channel, "_-") && !peer.is_empty()
    })
}

struct Check<'a> {
    object: &'a Value,
    faults: Vec<Fault>,
}

impl<'a> Check<'a> {
    fn has(&self, key: &str) -> bool {
        self.object.get(key).is_some()
    }

    fn exceeds(&self, key: &str, other: &str) -> bool {
        self.object[key].as_f64().zip(self.object[other].as_f64()).is_some_and(|(number, other)| number > other)
    }

    fn fault_if(&mut self, is_broken: bool, keys: &[&str], problem: Problem) {
        if is_broken {
            self.faults.push(Fault::new("", keys, problem));
        }
    }

    fn conflict_if(&mut self, is_broken: bool, keys: &[&str], rule: &'static str) {
        self.fault_if(is_broken, keys, Problem::Conflict(rule));
    }

    /// `false` switches such a setting off.
    fn formats(&mut self, keys: &[&str], holds: fn(&str) -> bool, format: &'static str) {
        for key in keys {
            let is_wrong = self.object.get(key).is_some_and(|value| *value != false && !holds(&as_text(value)));
            self.fault_if(is_wrong, &[key], Problem::WrongFormat(format));
        }
    }

    fn durations(&mut self, keys: &[&str]) {
        self.formats(keys, |text| duration(text, "m").is_some(), "a duration such as 30m or 12h");
    }

    fn browser_profile(&mut self) {
        let (driver, has_url) = (&self.object["driver"], is_filled(&self.object["cdpUrl"]));
        let (is_attached, is_relayed) = (driver == "existing-session", driver == "extension");
        self.conflict_if(
            !is_attached && !is_relayed && !has_url && !self.has("cdpPort"),
            &[],
            "needs `cdpPort` or `cdpUrl`",
        );
        let has_folder = is_filled(&self.object["userDataDir"]);
        self.conflict_if(has_folder && !is_attached, &["userDataDir"], "needs the driver \"existing-session\"");
        self.conflict_if(has_url && is_relayed, &["cdpUrl"], "cannot be used with the driver \"extension\"");
    }

    fn custom_providers(&mut self, tables: &Tables) {
        for (id, provider) in
            self.object.members().filter(|(id, _)| !tables.built_in_providers.contains(&text::fold(id)))
        {
            self.conflict_if(!is_filled(&provider["baseUrl"]), &[id], "is no built-in provider, so it needs `baseUrl`");
            self.conflict_if(!provider["models"].is_array(), &[id], "is no built-in provider, so it needs `models`");
        }
    }

    fn exact_model_options(&mut self) {
        for (name, model) in self.object.members().filter(|(name, _)| name.contains('*') || !names_provider(name)) {
            for key in ["codeMode", "pickerRuntimes"] {
                self.conflict_if(model.get(key).is_some(), &[name, key], "is only for an exact provider/model");
            }
        }
    }

    fn requester_login(&mut self) {
        let server = self.object;
        let is_remote = is_filled(&server["url"]) && !self.has("command") && server["transport"] != "stdio";
        let is_sound = is_remote && server["auth"] == "oauth" && server["oauth"].get("authProfileId").is_none();
        self.conflict_if(
            server["oauth"]["identity"] == "per-requester" && !is_sound,
            &["oauth", "identity"],
            "needs `auth: \"oauth\"` and a `url`, with no `command` and no `authProfileId`",
        );
    }

    fn roster(&mut self) {
        let agents = self.object["entries"].members().count();
        let marked = self.object["entries"].members().filter(|(_, agent)| agent["default"] == true).count();
        let is_explicit = self.object["ownership"] == "explicit";
        self.conflict_if(agents == 0, &["entries"], "must hold an agent");
        self.conflict_if(marked > 1, &["entries"], "may mark only one agent as `default`");
        self.conflict_if(is_explicit && marked > 0, &["ownership"], "cannot stand beside an agent marked `default`");
        self.conflict_if(
            agents > 1 && marked == 0 && !is_explicit,
            &["entries"],
            "has several agents, so `agents.ownership` must be \"explicit\"",
        );
    }

    fn distinct_agent_ids(&mut self) {
        let mut ids = foldhash::HashSet::default();
        for (key, _) in self.object["entries"].members() {
            self.conflict_if(!ids.insert(agent_id(key)), &["entries", key], "has the same id as an earlier agent");
        }
    }

    fn heartbeat(&mut self) {
        if is_filled(&self.object["every"]) {
            self.durations(&["every"]);
        }
        for key in ["start", "end"] {
            let time = self.object["activeHours"][key].as_str().unwrap_or_default();
            let is_time = matches!(time.as_bytes(), [b'0'..=b'2', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']);
            let is_sound = time.is_empty() || (is_time && time < "24") || (key == "end" && time == "24:00");
            self.fault_if(!is_sound, &["activeHours", key], Problem::WrongFormat("a time such as 08:30"));
        }
    }

    fn sandbox_binds(&mut self) {
        for (at, bind) in self.object["binds"].items().iter().enumerate() {
            let problem = Problem::WrongFormat("a mount whose source is an absolute path");
            self.fault_if(!is_absolute(bind.as_str().unwrap_or_default()), &["binds", &at.to_string()], problem);
        }
    }

    fn sandbox_docker(&mut self) {
        self.own_network(&["network"], self.object);
        for key in ["seccompProfile", "apparmorProfile"] {
            self.conflict_if(folded(&self.object[key]) == "unconfined", &[key], "may not be \"unconfined\"");
        }
    }

    fn own_network(&mut self, keys: &[&str], docker: &Value) {
        let network = keys.iter().fold(self.object, |value, key| &value[key]);
        self.conflict_if(
            folded(network).starts_with("container:") && docker["dangerouslyAllowContainerNamespaceJoin"] != true,
            keys,
            "joins another container, which needs `docker.dangerouslyAllowContainerNamespaceJoin`",
        );
    }

    fn broadcast_groups(&mut self) {
        for (key, group) in self.object.members() {
            self.conflict_if(
                group.is_object() && !names_channel(key),
                &[key],
                "has options, so its key must be channel:peer",
            );
            self.conflict_if(group.items().len() > 16 && names_channel(key), &[key], "may have at most 16 agents");
        }
    }

    fn persistent_hooks(&mut self) {
        for (at, mapping) in self.object["mappings"].items().iter().enumerate() {
            let has_key = mapping["sessionKey"].text().or(self.object["defaultSessionKey"].text()).is_some();
            let is_persistent = mapping["sessionMode"] == "persistent" && mapping["action"] != "wake";
            self.conflict_if(
                is_persistent && !has_key && mapping.get("transform").is_none(),
                &["mappings", &at.to_string(), "sessionMode"],
                "is \"persistent\", which needs `sessionKey`, `transform` or `hooks.defaultSessionKey`",
            );
        }
    }

    fn no_channel_bindings(&mut self, value: &'a Value, path: &mut Vec<&'a str>) {
        for (key, member) in value.members() {
            path.push(key);
            let is_binding = path.ends_with(&["bindings", "acp"]) && (member.is_object() || member.is_array());
            self.conflict_if(is_binding, path, "belongs in the top-level `bindings`");
            self.no_channel_bindings(member, path);
            path.pop();
        }
    }

    fn chosen_provider(&mut self) {
        let (chosen, providers) = (folded(&self.object["provider"]), &self.object["providers"]);
        let count = providers.members().count();
        if chosen.is_empty() {
            self.conflict_if(count > 1, &["providers"], "has several providers, so `provider` must name one");
        } else {
            self.conflict_if(
                count > 0 && providers.get(&*chosen).is_none(),
                &["provider"],
                "must name one of `providers`",
            );
        }
    }

    fn portal_ingress(&mut self) {
        const USUAL_PORT: u64 = 18789;
        let gateway = self.object;
        let Some(ingress) = gateway["portals"].get("ingress") else { return };
        let domain = format!(".{}", folded(&ingress["domain"]));
        let origins = gateway["publicOrigin"].text().into_iter().chain(gateway["controlUi"]["allowedOrigins"].texts());
        let is_shared = origins
            .filter_map(|origin| url::Url::parse(origin).ok())
            .any(|origin| format!(".{}", origin.host_str().unwrap_or_default()).ends_with(&domain));
        self.conflict_if(is_shared, &["portals", "ingress", "domain"], "must differ from the gateway's own origins");
        let port = gateway["port"].as_u64().unwrap_or(USUAL_PORT);
        self.conflict_if(
            ingress["port"] == port,
            &["portals", "ingress", "port"],
            "must differ from the gateway's port",
        );
    }

    fn edge_headers(&mut self) {
        let mut seen = foldhash::HashSet::default();
        for (name, _) in self.object.members() {
            let is_name = !name.is_empty() && has_only(name, "!#$%&'*+-.^_`|~");
            let of_transport = regex!(
                "(?i)^(host|connection|upgrade|content-length|sec-websocket-(key|version|protocol|extensions))$"
            );
            self.conflict_if(!is_name || of_transport.is_match(name), &[name], "is no header that may be set here");
            self.conflict_if(
                !seen.insert(name.to_lowercase()),
                &[name],
                "differs from another header only in letter case",
            );
        }
    }

    fn worker_secrets(&mut self, value: &'a Value, path: &mut Vec<&'a str>) {
        let secret_key =
            regex!("(?i)^keyref$|(token|serviceaccount)(ref)?$|password|secret|(api|encrypt|private).?key");
        for (key, member) in value.members() {
            path.push(key);
            if secret_key.is_match(key) && !key.to_lowercase().ends_with("passwordfile") {
                let is_reference = ["source", "provider", "id"].iter().all(|key| member[key].is_string());
                self.conflict_if(!is_reference, path, "must be a reference to a secret, not the secret");
            } else {
                self.worker_secrets(member, path);
            }
            path.pop();
        }
    }

    fn loop_thresholds(&mut self) {
        for [lower, higher] in
            [["warningThreshold", "criticalThreshold"], ["criticalThreshold", "globalCircuitBreakerThreshold"]]
        {
            let is_broken = self.has(lower) && self.has(higher) && !self.exceeds(higher, lower);
            self.conflict_if(is_broken, &[higher], "must be above the threshold before it");
        }
    }

    fn is_behind_tailscale(&self) -> bool {
        matches!(self.object["gateway"]["tailscale"]["mode"].as_str(), Some("serve" | "funnel"))
    }

    fn tailscale_bind(&mut self) {
        let gateway = &self.object["gateway"];
        let is_loopback = match gateway["bind"].as_str() {
            None | Some("loopback") => true,
            Some("custom") => gateway["customBindHost"]
                .text()
                .and_then(|host| host.parse().ok())
                .is_some_and(|address: Ipv4Addr| address.is_loopback()),
            Some(_) => false,
        };
        self.conflict_if(
            self.is_behind_tailscale() && !is_loopback,
            &["gateway", "bind"],
            "must be loopback behind Tailscale",
        );
    }

    fn stale_threshold(&mut self) {
        const KEY: &str = "channelStaleEventThresholdMinutes";
        let interval = self.object["channelHealthCheckMinutes"].as_f64().unwrap_or(5.0);
        let is_sooner = self.object[KEY].as_f64().is_some_and(|threshold| threshold < interval);
        self.conflict_if(is_sooner, &[KEY], "must be at least `channelHealthCheckMinutes`");
    }
}
