//! Every key that OpenClaw reads in a manifest, and what it takes there. The schema for editors is made from this.

use Expected::*;
use plugplan_openclaw_release::{Field, Fields, Release};
use plugplan_text::json::Parts::{self, All};

use super::TOOL_PROFILES;

pub enum Expected {
    /// Not looked into here: another rule judges it, or OpenClaw passes it on as it is.
    Any,
    AnyObject,
    AnyList,
    Flag,
    Number,
    Text,
    Choice(&'static [&'static str]),
    /// One of the APIs that the release takes in a model catalog.
    ModelApi,
    List(&'static Expected),
    Map(&'static Expected),
    /// A map whose keys count only if one of these lists declares them.
    Owned(&'static [Field], &'static Expected),
    /// The members without which the whole object is dropped, then the others.
    Object(Members, Members),
    /// `activation` or `contracts`: the lists that [`Field`] has under that key, and these members.
    Lists(&'static str, Members),
    Either(&'static Expected, &'static Expected),
}

pub type Members = &'static [(&'static str, Expected)];

impl Expected {
    /// The keys that an object of this form may have.
    pub fn members(&self) -> impl Iterator<Item = (&'static str, &'static Expected)> {
        let (first, second, block): (Members, Members, _) = match *self {
            Object(required, optional) => (required, optional, None),
            Lists(block, members) => (members, &[], Some(block)),
            _ => (&[], &[], None),
        };
        let list = move |field: Field| Some((field.path().strip_prefix(block?)?.strip_prefix('.')?, &TEXTS));
        let lists = Fields::all().iter().take_while(move |_| block.is_some()).filter_map(list);
        let unlisted = lists.filter(move |(key, _)| first.iter().all(|(known, _)| known != key));
        first.iter().chain(second).map(|(key, form)| (*key, form)).chain(unlisted)
    }

    /// Such as "a list of strings".
    pub fn described(&self, release: &Release) -> String {
        match self {
            Any => "any value".into(),
            Flag => "true or false".into(),
            Number => "a number".into(),
            Text => "a string".into(),
            Choice(known) => known.join(" or "),
            ModelApi => Vec::from_iter(release.tables.catalog_apis.iter()).join(" or "),
            List(Text | Choice(_)) => "a list of strings".into(),
            List(_) | AnyList => "a list".into(),
            Object([], _) | AnyObject | Map(_) | Owned(..) | Lists(..) => "an object".into(),
            Object(required, _) => {
                let keys: Vec<_> =
                    required.iter().map(|(key, form)| format!("`{key}` ({})", form.described(release))).collect();
                format!("an object with {}", keys.join(", "))
            }
            Either(one, other) => format!("{}, or {}", one.described(release), other.described(release)),
        }
    }
}

const fn object(optional: Members) -> Expected {
    Object(&[], optional)
}

/// What `activation.onCapabilities` may name.
pub const CAPABILITIES: [&str; 4] = ["provider", "channel", "tool", "hook"];
pub(super) const KINDS: [&str; 2] = ["memory", "context-engine"];

const TEXTS: Expected = List(&Text);
const KIND: Expected = Choice(&KINDS);

const PROVIDERS: &[Field] = &[Field::Providers];
const MODEL_PROVIDERS: &[Field] = &[Field::Providers, Field::CliBackends];

const AUTH_SIGNALS: Expected = List(&Object(
    &[("provider", Text)],
    &[("providerBaseUrl", Object(&[("provider", Text), ("allowedBaseUrls", TEXTS)], &[("defaultBaseUrl", Text)]))],
));

const CONFIG_SIGNALS: Expected = List(&Object(
    &[("rootPath", Text)],
    &[
        ("overlayPath", Text),
        ("overlayMapPath", Text),
        ("required", TEXTS),
        ("requiredAny", TEXTS),
        ("mode", object(&[("path", Text), ("default", Text), ("allowed", TEXTS), ("disallowed", TEXTS)])),
    ],
));

/// A tool's metadata. A generation provider's is the first five of these.
const TOOL_MEMBERS: Members = &[
    ("aliases", TEXTS),
    ("authProviders", TEXTS),
    ("authSignals", AUTH_SIGNALS),
    ("configSignals", CONFIG_SIGNALS),
    ("referenceAudioInputs", Flag),
    ("optional", Flag),
    ("replaySafe", Flag),
    ("sideEffecting", Flag),
    ("profiles", List(&Choice(&TOOL_PROFILES))),
];
const GENERATOR: Expected = object(TOOL_MEMBERS.split_at(5).0);

const MEDIA_PROVIDER: Expected = object(&[
    ("capabilities", List(&Choice(&["image", "audio", "video"]))),
    ("defaultModels", Map(&Text)),
    ("autoPriority", Map(&Number)),
    ("nativeDocumentInputs", TEXTS),
    ("documentModels", AnyObject),
]);

const MODEL: Expected = Object(
    &[("id", Text)],
    &[
        ("name", Text),
        ("api", ModelApi),
        ("baseUrl", Text),
        ("headers", Map(&Text)),
        ("input", TEXTS),
        ("reasoning", Flag),
        ("contextWindow", Number),
        ("contextWindows", AnyList),
        ("contextWindowDefault", Any),
        ("contextTokens", Number),
        ("maxTokens", Number),
        ("thinkingLevelMap", AnyObject),
        ("cost", AnyObject),
        ("compat", AnyObject),
        ("mediaInput", AnyObject),
        ("status", Choice(&["available", "preview", "deprecated", "disabled"])),
        ("statusReason", Text),
        ("replaces", TEXTS),
        ("replacedBy", Text),
        ("tags", TEXTS),
    ],
);

const MODEL_PROVIDER: Expected = object(&[
    ("models", List(&MODEL)),
    ("api", ModelApi),
    ("baseUrl", Text),
    ("headers", Map(&Text)),
    ("defaultModel", Text),
    ("defaultUtilityModel", Text),
]);

const MODEL_CATALOG: Expected = object(&[
    ("providers", Owned(MODEL_PROVIDERS, &MODEL_PROVIDER)),
    ("aliases", Map(&Object(&[("provider", Text)], &[("api", ModelApi), ("baseUrl", Text)]))),
    (
        "suppressions",
        List(&Object(
            &[("provider", Text), ("model", Text)],
            &[("reason", Text), ("retirement", AnyObject), ("when", AnyObject)],
        )),
    ),
    ("discovery", Owned(MODEL_PROVIDERS, &Text)),
    ("modelsDev", Owned(MODEL_PROVIDERS, &Text)),
    ("runtimeAugment", Flag),
]);

const ENDPOINT: Expected = Object(
    &[("endpointClass", Text)],
    &[
        ("hosts", TEXTS),
        ("hostSuffixes", TEXTS),
        ("baseUrls", TEXTS),
        ("googleVertexRegion", Text),
        ("googleVertexRegionHostSuffix", Text),
    ],
);

const AUTH_CHOICE: Expected = Object(
    &[("provider", Text), ("method", Text), ("choiceId", Text)],
    &[
        ("choiceLabel", Text),
        ("choiceHint", Text),
        ("icon", Text),
        ("website", Text),
        ("modelTarget", Choice(&["utility"])),
        ("platforms", TEXTS),
        ("assistantPriority", Number),
        ("assistantVisibility", Choice(&["visible", "manual-only", "detected-only"])),
        ("deprecatedChoiceIds", TEXTS),
        ("groupId", Text),
        ("groupLabel", Text),
        ("groupHint", Text),
        ("onboardingFeatured", Flag),
        ("onboardingScopes", List(&Choice(&["text-inference", "image-generation", "music-generation"]))),
        ("optionKey", Text),
        ("cliFlag", Text),
        ("cliOption", Text),
        ("cliDescription", Text),
        ("appGuidedDiscovery", Flag),
        ("appGuidedSecret", Flag),
        ("appGuidedActionLabel", Text),
        ("appGuidedAuth", Choice(&["oauth", "device-code"])),
        ("personalAccount", Flag),
        ("credentialOnly", Flag),
        ("channelLogin", object(&[("aliases", TEXTS)])),
    ],
);

const SETUP: Expected = object(&[
    (
        "providers",
        List(&Object(
            &[("id", Text)],
            &[("authMethods", TEXTS), ("envVars", TEXTS), ("authEvidence", List(&AnyObject))],
        )),
    ),
    ("cliBackends", TEXTS),
    ("configMigrations", TEXTS),
    (
        "nativeSessionCatalog",
        Object(&[("label", Text)], &[("description", Text), ("nodeCommands", TEXTS), ("legacyDefaultEnabled", Flag)]),
    ),
    ("requiresRuntime", Flag),
]);

const CHANNEL_CONFIG: Expected = Object(
    &[("schema", AnyObject)],
    &[
        ("uiHints", Map(&AnyObject)),
        ("label", Text),
        ("description", Text),
        ("preferOver", TEXTS),
        ("commands", object(&[("nativeCommandsAutoEnabled", Flag), ("nativeSkillsAutoEnabled", Flag)])),
    ],
);

const CONFIG_CONTRACTS: Expected = object(&[
    ("compatibilityMigrationPaths", TEXTS),
    ("compatibilityRuntimePaths", TEXTS),
    ("dangerousFlags", List(&Object(&[("path", Text), ("equals", Any)], &[]))),
    (
        "secretInputs",
        object(&[
            ("bundledDefaultEnabled", Flag),
            (
                "paths",
                List(&Object(
                    &[("path", Text)],
                    &[("expected", Choice(&["string"])), ("ownerKind", Choice(&["capability", "route"]))],
                )),
            ),
        ]),
    ),
]);

const SECRET_PROVIDER: Expected = Object(
    &[("source", Choice(&["exec"])), ("command", Choice(&["${node}"]))],
    &[
        ("providerAlias", Text),
        ("displayName", Text),
        ("description", Text),
        ("args", TEXTS),
        ("timeoutMs", Number),
        ("noOutputTimeoutMs", Number),
        ("maxOutputBytes", Number),
        ("jsonOnly", Flag),
        ("env", Map(&Text)),
        ("passEnv", TEXTS),
    ],
);

const DOCTOR_CONTRACT: Expected = object(&[
    ("configRepair", Flag),
    ("resolveSessionStoreAgentIds", Flag),
    ("sessionRouteStateOwners", Flag),
    (
        "stateMigrations",
        Either(
            &Flag,
            &List(&Object(&[("id", Text)], &[("doctorOnly", Flag), ("phase", Choice(&["after-session-repair"]))])),
        ),
    ),
]);

const ROUTE_STATE_OWNER: Expected = Object(
    &[("id", Text), ("label", Text)],
    &[("providerIds", TEXTS), ("runtimeIds", TEXTS), ("cliSessionKeys", TEXTS), ("authProfilePrefixes", TEXTS)],
);

const COMMAND_ALIAS: Expected =
    Object(&[("name", Text)], &[("kind", Choice(&["runtime-slash"])), ("cliCommand", Text)]);
const CAPABILITY: Expected = Choice(&CAPABILITIES);

const CHANNEL_PARTS: Parts = Parts::Only(&[
    ("preferOver", All),
    ("schema", Parts::Only(&[("properties", Parts::Filled(&Parts::Only(&[("default", Parts::Outline)])))])),
]);

const SETUP_PARTS: Parts = Parts::Only(&[
    ("providers", Parts::Only(&[("id", All), ("envVars", All)])),
    ("cliBackends", All),
    ("requiresRuntime", All),
]);

/// Each row has a key and its form. After `=>` come the parts of its value that the index needs.
macro_rules! optional_keys {
    ($($key:literal: $form:expr $(=> $parts:expr)?;)*) => {
        /// A whole manifest.
        pub const MANIFEST: Expected = Object(&[("id", Text), ("configSchema", AnyObject)], &[$(($key, $form)),*]);

        /// What is parsed to build the index.
        pub(super) const INDEXED: Parts = Parts::Only(&[
            ("id", All),
            ("configSchema", Parts::Only(&[("properties", Parts::Each(&Parts::Outline))])),
            // Only early releases read this one.
            ("providerAuthEnvVars", All),
            $($(($key, $parts),)?)*
        ]);
    };
}

optional_keys! {
    "name": Text;
    "description": Text;
    "version": Text => All;
    "kind": Either(&KIND, &List(&KIND)) => All;
    "activation": Lists("activation", &[("onStartup", Flag), ("onCapabilities", List(&CAPABILITY))]) => All;
    "contracts": Lists("contracts", &[]) => All;
    "enabledByDefault": Flag => All;
    "enabledByDefaultOnPlatforms": TEXTS => All;
    "requiresPlugins": TEXTS => All;
    "legacyPluginIds": TEXTS => All;
    "autoEnableWhenConfiguredProviders": TEXTS => All;
    "channels": TEXTS => All;
    "channelConfigs": Map(&CHANNEL_CONFIG) => Parts::Each(&CHANNEL_PARTS);
    "channelAccountKeyPolicies": Owned(&[Field::Channels], &Object(&[("canonicalAliasesRequireOwnField", Text)], &[]));
    "providers": TEXTS => All;
    "cliBackends": TEXTS => All;
    "providerCatalogEntry": Text;
    "capabilityCatalogEntry": Text;
    "providerEndpoints": List(&ENDPOINT) => All;
    "providerRequest": object(&[("providers", Owned(PROVIDERS, &AnyObject))]);
    "providerAuthAliases": Map(&Either(&Text, &Object(&[("provider", Text), ("baseUrls", TEXTS)], &[]))) => All;
    "providerAuthChoices": List(&AUTH_CHOICE);
    "providerUsageAuthEnvVars": Map(&TEXTS);
    "syntheticAuthRefs": TEXTS;
    "nonSecretAuthMarkers": TEXTS;
    "secretProviderIntegrations": Map(&SECRET_PROVIDER);
    "modelSupport": object(&[("modelPrefixes", TEXTS), ("modelPatterns", TEXTS)]) => All;
    "modelCatalog": MODEL_CATALOG => super::models::CATALOG_PARTS;
    "modelPricing": object(&[("providers", Owned(PROVIDERS, &AnyObject))]);
    "modelIdNormalization": object(&[("providers", Owned(PROVIDERS, &AnyObject))]);
    "decisionModels": List(&Object(&[("provider", Text), ("id", Text), ("name", Text)], &[("capabilities", AnyObject)])) => All;
    "toolMetadata": Owned(&[Field::Tools], &object(TOOL_MEMBERS)) => All;
    "imageGenerationProviderMetadata": Owned(&[Field::ImageGenerationProviders], &GENERATOR) => All;
    "videoGenerationProviderMetadata": Owned(&[Field::VideoGenerationProviders], &GENERATOR) => All;
    "musicGenerationProviderMetadata": Owned(&[Field::MusicGenerationProviders], &GENERATOR) => All;
    "mediaUnderstandingProviderMetadata": Owned(&[Field::MediaUnderstandingProviders], &MEDIA_PROVIDER);
    "transcriptSources": Owned(&[Field::TranscriptSourceProviders], &object(&[("name", Text), ("autoStart", AnyObject)]));
    "commandAliases": List(&Either(&Text, &COMMAND_ALIAS)) => All;
    "cliCommands": List(&Object(&[("name", Text), ("description", Text), ("hasSubcommands", Flag)], &[])) => All;
    "setup": SETUP => SETUP_PARTS;
    "skills": TEXTS => All;
    "mcpServers": Map(&AnyObject);
    "uiHints": Map(&AnyObject);
    "configGroups": List(&Object(&[("id", Text), ("title", Text), ("properties", TEXTS)], &[("order", Number)]));
    "configContracts": CONFIG_CONTRACTS;
    "catalog": object(&[("featured", Flag), ("order", Number)]);
    "doctorContract": DOCTOR_CONTRACT;
    "doctorHealthChecks": Flag;
    "sessionRouteStateOwners": List(&ROUTE_STATE_OWNER);
    "qaRunners": List(&Object(&[("commandName", Text)], &[("description", Text)]));
    "categories": AnyList => All;
    "backupResources": AnyList => All;
    "themes": AnyList => All;
    "dashboard": AnyObject => All;
    "controlUi": AnyObject => All;
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn schema(form: &Expected) -> Value {
        let properties =
            || form.members().map(|(key, form)| (key.to_owned(), schema(form))).collect::<serde_json::Map<_, _>>();
        match form {
            Any => json!({}),
            AnyObject => json!({"type": "object"}),
            AnyList => json!({"type": "array"}),
            Flag => json!({"type": "boolean"}),
            Number => json!({"type": "number"}),
            Text => json!({"type": "string"}),
            Choice(known) => json!({"enum": known}),
            ModelApi => json!({"enum": Vec::from_iter(Release::reference().tables.catalog_apis.iter())}),
            List(item) => json!({"type": "array", "items": schema(item)}),
            Map(member) | Owned(_, member) => json!({"type": "object", "additionalProperties": schema(member)}),
            Object([], _) | Lists(..) => {
                json!({"type": "object", "additionalProperties": false, "properties": properties()})
            }
            Object(required, _) => {
                let required: Vec<_> = required.iter().map(|(key, _)| key).collect();
                json!({"type": "object", "additionalProperties": false, "required": required, "properties": properties()})
            }
            Either(one, other) => json!({"anyOf": [schema(one), schema(other)]}),
        }
    }

    #[test]
    fn the_published_schema_is_made_from_the_form() {
        let mut made = json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": "OpenClaw plugin manifest",
            "description": format!("What OpenClaw {} reads in openclaw.plugin.json.", Release::reference().version()),
            "patternProperties": {"^[$_]": {}},
        });
        made.as_object_mut().unwrap().append(schema(&MANIFEST).as_object_mut().unwrap());
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/openclaw.plugin.schema.json");
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, format!("{made:#}\n")).unwrap();
        }
        let published: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        assert!(published == made, "run this test with UPDATE_DOCS=1");

        let validator = jsonschema::validator_for(&published).unwrap();
        let manifest = |activation| json!({"$schema": "", "id": "a", "configSchema": {}, "activation": activation});
        assert!(validator.is_valid(&manifest(json!({"onStartup": true, "onCommands": ["a"]}))));
        assert!(!validator.is_valid(&manifest(json!({"onStartUp": true}))));
        assert!(!validator.is_valid(&manifest(json!({"onStartup": "true"}))));
    }
}
