//! What stops the gateway once its config has passed, and before it listens: its logins, its hooks and its secrets.

use std::borrow::Cow;
use std::net::Ipv4Addr;

use plugplan_openclaw_reader::{ServiceCommand, Site};
use plugplan_openclaw_release::Release;
use plugplan_openclaw_release::tables::Words;
use plugplan_text::json::{Lenient, pointer_below};
use plugplan_text::text;
use serde_json::Value;

use super::{Fault, Problem};
use crate::process::{GatewayProcess, PASSWORD_VARIABLE, TOKEN_VARIABLE};
use crate::secrets::{Resolution, SecretRef, Unavailable};

/// The secrets that are in use unless a block above them is switched off (`collectCoreConfigAssignments`). Others count
/// only in some mode of their owner. `*` is any one key or item, and `**` all that lies below.
const SECRET_PLACES: [&str; 13] = [
    "models.providers.*.apiKey",
    "models.providers.*.headers.*",
    "models.providers.*.request.**",
    "skills.entries.*.apiKey",
    "memory.search.remote.apiKey",
    "agents.entries.*.memory.search.remote.apiKey",
    "tts.providers.*.apiKey",
    "tts.personas.*.providers.*.apiKey",
    "agents.entries.*.tts.providers.*.apiKey",
    "tools.media.*.request.**",
    "tools.media.models.*.request.**",
    "cron.webhookToken",
    "gateway.controlUi.github.token",
];

/// The flags of `gateway run` that outrank a key of `gateway`, each with its choices. A secret has none.
const FLAGS: [(&str, &[&str], &[&str]); 6] = [
    ("--bind", &["bind"], &["loopback", "lan", "auto", "custom", "tailnet"]),
    ("--auth", &["auth", "mode"], &["none", "token", "password", "trusted-proxy"]),
    ("--tailscale", &["tailscale", "mode"], &["off", "serve", "funnel"]),
    ("--token", &["auth", "token"], &[]),
    ("--password", &["auth", "password"], &[]),
    ("--password-file", &["auth", "password"], &[]),
];

/// What those steps find.
#[derive(Default)]
pub struct StartFaults {
    pub certain: Vec<Fault>,
    /// The faults of a service's own flags.
    pub of_flags: Vec<(&'static str, Problem)>,
    /// These stop the gateway unless its command line binds it to loopback or gives it a token. Where that line is
    /// known, they are certain.
    pub logins: Vec<Fault>,
    /// The pointers of the secrets that the start needs, and that may or may not resolve.
    pub unknown_secrets: Vec<String>,
    /// The variable that must hold the gateway's own login, where no file says whether it is set.
    pub unknown_login: Option<&'static str>,
}

/// A place whose secret the start asks for because of a plugin: the keys of a block, and a dotted path below it.
pub type SecretPlace<'a> = (Vec<&'a str>, String);

pub fn start_faults(
    config: &Value,
    process: &GatewayProcess,
    site: &Site,
    of_plugins: &[SecretPlace<'_>],
) -> StartFaults {
    let mut found = StartFaults::default();
    let (gateway, flags) = with_flags(&config["gateway"], site.known_command(), &mut found);
    let mut check = Check { config, gateway: &gateway, process, release: site.release, found };
    check.login();
    check.exposure();
    if site.known_command().is_some() {
        check.bind();
    }
    check.remote_login();
    check.hooks();
    check.secrets_in_use(of_plugins);
    let mut found = check.found;
    for (flag, pointer) in flags {
        for faults in [&mut found.certain, &mut found.logins] {
            let overridden = faults.extract_if(.., |fault| fault.pointer == pointer);
            found.of_flags.extend(overridden.map(|fault| (flag, fault.problem)));
        }
    }
    found
}

/// The `gateway` block with the values of the command's flags, and each flag that was given with its key's pointer.
fn with_flags(
    gateway: &Value,
    command: Option<&ServiceCommand>,
    found: &mut StartFaults,
) -> (Value, Vec<(&'static str, String)>) {
    let (mut gateway, mut given) = (gateway.clone(), Vec::new());
    for (flag, keys, choices) in FLAGS {
        let Some(value) = command.and_then(|command| command.value(flag)) else { continue };
        if !choices.is_empty() && !choices.contains(&value) {
            found.of_flags.push((flag, Problem::Conflict("has a value that the gateway does not know")));
        }
        let mut place = &mut gateway;
        for key in keys {
            if !place.is_object() {
                *place = Value::Null;
            }
            place = &mut place[key];
        }
        *place = value.into();
        given.push((flag, pointer_below("/gateway", keys)));
    }
    (gateway, given)
}

/// The secrets of Talk's chosen providers, and those of a sandbox that is reached by SSH.
fn chosen_secret_places(config: &Value) -> Vec<SecretPlace<'_>> {
    let mut places = Vec::new();
    for (keys, talk) in [(&["talk"][..], &config["talk"]), (&["talk", "realtime"], &config["talk"]["realtime"])] {
        let is_alone = talk["providers"].members().count() == 1;
        let is_chosen = |id: &str| talk["provider"].text().map_or(is_alone, |name| text::fold(name) == text::fold(id));
        let chosen = talk["providers"].members().filter(|(id, _)| is_chosen(id));
        places.extend(chosen.map(|(id, _)| ([keys, &["providers", id]].concat(), "apiKey".to_owned())));
    }
    let shared = &config["agents"]["defaults"]["sandbox"];
    let of_agents =
        config["agents"]["entries"].members().map(|(id, agent)| (vec!["agents", "entries", id], &agent["sandbox"]));
    for (keys, sandbox) in of_agents.chain([(vec!["agents", "defaults"], shared)]) {
        let setting = |key: &str| sandbox[key].text().or(shared[key].text());
        let is_ignored = !std::ptr::eq(sandbox, shared) && setting("scope") == Some("shared");
        if setting("backend") == Some("ssh") && !is_ignored {
            let names = ["identityData", "certificateData", "knownHostsData"];
            places.extend(names.map(|name| (keys.clone(), format!("sandbox.ssh.{name}"))));
        }
    }
    places
}

fn is_set(secret: &Value) -> bool {
    secret.is_object() || secret.text().is_some()
}

struct Check<'a> {
    config: &'a Value,
    /// That block of the config, with the service's flags in it.
    gateway: &'a Value,
    process: &'a GatewayProcess,
    release: &'a Release,
    found: StartFaults,
}

impl<'a> Check<'a> {
    fn auth(&self) -> &'a Value {
        &self.gateway["auth"]
    }

    fn has_secret(&self, key: &str, variable: &str) -> bool {
        is_set(&self.auth()[key]) || self.process.has_variable(variable)
    }

    /// As [`Self::has_secret`], but a variable that may be set counts, and is noted.
    fn may_have_secret(&mut self, key: &str, variable: &'static str) -> bool {
        if !self.has_secret(key, variable) && self.process.is_variable_unknown(variable) {
            self.found.unknown_login = Some(variable);
            return true;
        }
        self.has_secret(key, variable)
    }

    fn mode(&self) -> &'a str {
        let usual = if self.has_secret("password", PASSWORD_VARIABLE) { "password" } else { "token" };
        self.auth()["mode"].as_str().unwrap_or(usual)
    }

    fn conflict_if(&mut self, is_broken: bool, pointer: &str, rule: &'static str) {
        if is_broken {
            self.found.certain.push(Fault::new(pointer, &[], Problem::Conflict(rule)));
        }
    }

    /// `ensureGatewayStartupAuth` and `assertGatewayRuntimeSecurityConfig`.
    fn login(&mut self) {
        const MODE: &str = "/gateway/auth/mode";
        let (gateway, auth, mode) = (self.gateway, self.auth(), self.mode());
        let written = &self.config["gateway"]["auth"];
        let is_ambiguous = written["mode"].is_null() && is_set(&written["token"]) && is_set(&written["password"]);
        self.conflict_if(is_ambiguous, "/gateway/auth", "has a token and a password, so `mode` must choose");
        match mode {
            // With no token at all, the gateway makes one up.
            "token" => self.own_secret("token", TOKEN_VARIABLE, &self.release.tables.placeholder_tokens),
            "password" => {
                let has_password = self.may_have_secret("password", PASSWORD_VARIABLE);
                self.conflict_if(
                    !has_password,
                    MODE,
                    "is \"password\", which needs `password` or OPENCLAW_GATEWAY_PASSWORD",
                );
                self.own_secret("password", PASSWORD_VARIABLE, &self.release.tables.placeholder_passwords);
            }
            "trusted-proxy" => {
                let is_complete = auth["trustedProxy"]["userHeader"].text().is_some()
                    && !gateway["trustedProxies"].items().is_empty();
                self.conflict_if(
                    !is_complete,
                    MODE,
                    "is \"trusted-proxy\", which needs `trustedProxy` and `gateway.trustedProxies`",
                );
                let has_token = auth["token"].text().is_some() || self.process.has_variable(TOKEN_VARIABLE);
                self.conflict_if(
                    has_token,
                    MODE,
                    "is \"trusted-proxy\", which rules out `token` and OPENCLAW_GATEWAY_TOKEN",
                );
            }
            _ => {}
        }
        let is_public = gateway["tailscale"]["mode"] == "funnel";
        let may_choose_password =
            is_public && auth["mode"].is_null() && self.may_have_secret("password", PASSWORD_VARIABLE);
        self.conflict_if(
            is_public && mode != "password" && !may_choose_password,
            "/gateway/tailscale/mode",
            "is \"funnel\", which needs a password",
        );
        let is_open = gateway["tailscale"]["mode"] == "serve" && mode == "none";
        self.conflict_if(is_open, "/gateway/tailscale/mode", "is \"serve\", which needs a login");
    }

    fn is_strict_on_secrets(&self) -> bool {
        self.release.quirks.needs_every_secret
    }

    fn own_secret(&mut self, key: &str, variable: &str, placeholders: &Words) {
        let (written, keys) = (&self.auth()[key], ["gateway", "auth", key]);
        let value = match SecretRef::of(written) {
            // In those releases the gateway's own variable comes before the config.
            Some(_) if self.is_strict_on_secrets() && self.process.may_have_variable(variable) => return,
            Some(secret) => match self.require(&keys, &secret) {
                Some(fault) if self.is_strict_on_secrets() => return self.found.logins.push(fault),
                Some(fault) => return self.found.certain.push(fault),
                None => secret.variable().and_then(|name| self.process.variable(name)),
            },
            None => written.text().or(self.process.variable(variable)),
        };
        match value {
            Some(value) if placeholders.contains(value) => {
                self.found.certain.push(Fault::new("", &keys, Problem::Conflict("is a placeholder, not a secret")));
            }
            None if written.is_string() && written.text().is_none() && placeholders.contains("") => {
                self.found.logins.push(Fault::new("", &keys, Problem::Conflict("is blank")));
            }
            _ => {}
        }
    }

    /// `shouldBlockGatewayBindWithoutExplicitAuth`.
    fn exposure(&mut self) {
        let gateway = self.gateway;
        let is_elsewhere = gateway["customBindHost"].text().is_some_and(|host| !host.starts_with("127."));
        let is_exposed = gateway["bind"] == "lan" || (gateway["bind"] == "custom" && is_elsewhere);
        let has_no_token = is_exposed && self.mode() == "token" && !self.may_have_secret("token", TOKEN_VARIABLE);
        if is_exposed && (self.mode() == "none" || has_no_token) {
            let rule = "listens beyond this machine, which needs a token or a password";
            self.found.logins.push(Fault::new("/gateway/bind", &[], Problem::Conflict(rule)));
        }
    }

    /// `resolveGatewayRuntimeConfig`. Without the command line, the bind is not known.
    fn bind(&mut self) {
        let (gateway, bind) = (self.gateway, &self.gateway["bind"]);
        let address = gateway["customBindHost"].text().and_then(|host| host.parse::<Ipv4Addr>().ok());
        let rule = "is \"custom\", which needs an IPv4 address in `gateway.customBindHost`";
        self.conflict_if(bind == "custom" && address.is_none(), "/gateway/bind", rule);
        let is_exposed = bind == "lan" || (bind == "custom" && address.is_some_and(|address| !address.is_loopback()));
        let uses_tailscale = matches!(gateway["tailscale"]["mode"].as_str(), Some("serve" | "funnel"));
        self.conflict_if(is_exposed && uses_tailscale, "/gateway/bind", "must be \"loopback\" for Tailscale");
    }

    /// The fault, if a secret that the start needs does not resolve. One that may not is noted.
    fn require(&mut self, keys: &[&str], secret: &SecretRef<'_>) -> Option<Fault> {
        match secret.resolution(self.config, self.process) {
            Resolution::Found => {}
            Resolution::Unknown => self.found.unknown_secrets.push(pointer_below("", keys)),
            Resolution::Fails(cause) => return Some(Fault::new("", keys, Problem::SecretUnavailable(cause))),
        }
        None
    }

    /// The secrets for a remote gateway must resolve too, wherever they could be used (`createGatewayCredentialPlan`).
    fn remote_login(&mut self) {
        let gateway = self.gateway;
        let is_remote = gateway["mode"] == "remote"
            || gateway["remote"]["url"].text().is_some()
            || matches!(gateway["tailscale"]["mode"].as_str(), Some("serve" | "funnel"));
        for key in ["token", "password"].into_iter().filter(|_| is_remote) {
            let secret = SecretRef::of(&gateway["remote"][key]);
            let fault = secret.and_then(|secret| self.require(&["gateway", "remote", key], &secret));
            self.found.certain.extend(fault);
        }
    }

    /// A secret whose variable is unset costs only its owner, but one from no known provider stops the start.
    fn secrets_in_use(&mut self, of_plugins: &[SecretPlace<'a>]) {
        for place in SECRET_PLACES {
            self.secrets_at(self.config, &mut Vec::new(), place);
        }
        for (keys, path) in chosen_secret_places(self.config).iter().chain(of_plugins) {
            let block = keys.iter().fold(self.config, |block, key| &block[key]);
            self.secrets_at(block, &mut keys.iter().map(|key| Cow::from(*key)).collect(), path);
        }
    }

    /// Follows the `rest` of one of [`SECRET_PLACES`] from `value`, which stands at `keys`.
    fn secrets_at(&mut self, value: &'a Value, keys: &mut Vec<Cow<'a, str>>, rest: &str) {
        if let Some(secret) = SecretRef::of(value).filter(|_| matches!(rest, "" | "**")) {
            let resolution = secret.resolution(self.config, self.process);
            if self.is_strict_on_secrets() || resolution == Resolution::Fails(Unavailable::NoProvider) {
                let fault = self.require(&Vec::from_iter(keys.iter().map(|key| &**key)), &secret);
                self.found.certain.extend(fault);
            }
            return;
        }
        if rest.is_empty() || value["enabled"] == false {
            return;
        }
        let (step, rest) = rest.split_once('.').unwrap_or((rest, if rest == "**" { rest } else { "" }));
        let items = value.items().iter().enumerate().map(|(at, item)| (Cow::from(at.to_string()), item));
        for (key, child) in value.members().map(|(key, member)| (key.into(), member)).chain(items) {
            if key == step || step.starts_with('*') {
                keys.push(key);
                self.secrets_at(child, keys, rest);
                keys.pop();
            }
        }
    }

    /// `resolveHooksConfig`.
    fn hooks(&mut self) {
        const PREFIXES: &str = "/hooks/allowedSessionKeyPrefixes";
        let hooks = &self.config["hooks"];
        if hooks["enabled"] != true {
            return;
        }
        self.conflict_if(hooks["token"].text().is_none(), "/hooks/enabled", "needs `hooks.token`");
        self.conflict_if(hooks["path"].text() == Some("/"), "/hooks/path", "may not be /");
        let prefixes = || hooks["allowedSessionKeyPrefixes"].texts().map(text::fold);
        if prefixes().next().is_some() {
            let usual_key = text::fold(hooks["defaultSessionKey"].text().unwrap_or("hook:example"));
            let is_allowed = prefixes().any(|prefix| usual_key.starts_with(&*prefix));
            self.conflict_if(!is_allowed, PREFIXES, "must cover `defaultSessionKey`, or \"hook:\" where that is unset");
        } else {
            self.conflict_if(
                has_templated_session_key(hooks),
                PREFIXES,
                "is needed where a hook's session key has a template",
            );
        }
    }
}

/// Whether a mapping that no earlier one hides has `{{…}}` in its session key, as that of the Gmail preset does.
fn has_templated_session_key(hooks: &Value) -> bool {
    let own = hooks["mappings"].items().iter().map(|mapping| {
        let path = mapping["match"]["path"].text().map(|path| path.trim_matches('/'));
        let is_templated = mapping["sessionKey"].text().is_some_and(|key| key.contains("{{") && key.contains("}}"));
        (path, mapping["match"]["source"].text(), is_templated)
    });
    let preset = hooks["presets"].texts().filter(|name| *name == "gmail").map(|name| (Some(name), None, true));
    let mut earlier = foldhash::HashSet::default();
    for (path, source, is_templated) in own.chain(preset) {
        let is_hidden =
            [(path, source), (path, None), (None, source), (None, None)].iter().any(|key| earlier.contains(key));
        if is_templated && !is_hidden {
            return true;
        }
        earlier.insert((path, source));
    }
    false
}
