//! What OpenClaw keeps in its code rather than in manifests, as of release 2026.9.6.

pub mod tables;

/// The release whose rules these are.
pub const RELEASE: &str = "2026.9.6";

/// A channel that the core knows by name, whether or not its plugin is installed.
#[derive(Debug)]
pub struct KnownChannel {
    pub id: &'static str,
    pub aliases: &'static [&'static str],
    /// Variables that count as a sign that the channel is set up, separated by spaces.
    pub variables: &'static str,
    /// Whether the core's schema for the channel fills an empty block with defaults.
    pub has_defaults: bool,
    /// Whether the config may name the channel with no plugin installed for it.
    pub built_in: bool,
}

const fn channel(
    id: &'static str,
    aliases: &'static [&'static str],
    built_in: bool,
    has_defaults: bool,
    variables: &'static str,
) -> KnownChannel {
    KnownChannel { id, aliases, variables, has_defaults, built_in }
}

/// In byte order of id.
#[rustfmt::skip]
pub const CHANNELS: &[KnownChannel] = &[
    channel("a2a", &[], true, false, ""),
    channel("buzz", &[], true, true, "BUZZ_RELAY_URL BUZZ_PRIVATE_KEY"),
    channel("clickclack", &[], true, false, "CLICKCLACK_BOT_TOKEN"),
    channel("discord", &[], true, true, "DISCORD_BOT_TOKEN"),
    channel("feishu", &["lark"], true, true, "\
        FEISHU_APP_ID FEISHU_APP_SECRET FEISHU_VERIFICATION_TOKEN FEISHU_ENCRYPT_KEY"),
    channel("googlechat", &["gchat", "google-chat"], true, true, "\
        GOOGLE_CHAT_SERVICE_ACCOUNT GOOGLE_CHAT_SERVICE_ACCOUNT_FILE"),
    channel("imessage", &["imsg"], true, true, ""),
    channel("irc", &["internet-relay-chat"], true, true, "IRC_HOST IRC_NICK"),
    channel("line", &[], true, true, "LINE_CHANNEL_ACCESS_TOKEN LINE_CHANNEL_SECRET"),
    channel("matrix", &[], true, false, "\
        MATRIX_HOMESERVER MATRIX_USER_ID MATRIX_ACCESS_TOKEN MATRIX_PASSWORD MATRIX_DEVICE_ID MATRIX_DEVICE_NAME \
        MATRIX_OPS_HOMESERVER MATRIX_OPS_ACCESS_TOKEN MATRIX_OPS_DEVICE_ID MATRIX_OPS_DEVICE_NAME"),
    channel("mattermost", &[], true, true, "MATTERMOST_BOT_TOKEN MATTERMOST_URL"),
    channel("msteams", &["teams"], true, true, "MSTEAMS_APP_ID MSTEAMS_APP_PASSWORD MSTEAMS_TENANT_ID"),
    channel("nextcloud-talk", &["nc-talk", "nc"], true, true, "NEXTCLOUD_TALK_BOT_SECRET NEXTCLOUD_TALK_API_PASSWORD"),
    channel("nostr", &[], true, false, "NOSTR_PRIVATE_KEY"),
    channel("openclaw-weixin", &["weixin", "wechat", "微信"], false, false, ""),
    channel("openclaw-zaloclawbot", &["zaloclawbot", "zalo-clawbot"], false, false, ""),
    channel("qqbot", &[], false, false, "QQBOT_APP_ID QQBOT_CLIENT_SECRET"),
    channel("raft", &[], true, false, "RAFT_PROFILE"),
    channel("reef", &[], true, true, ""),
    channel("signal", &[], true, true, ""),
    channel("slack", &[], true, true, "SLACK_BOT_TOKEN SLACK_APP_TOKEN SLACK_USER_TOKEN"),
    channel("sms", &[], true, true, "\
        TWILIO_ACCOUNT_SID TWILIO_AUTH_TOKEN TWILIO_PHONE_NUMBER TWILIO_SMS_FROM TWILIO_MESSAGING_SERVICE_SID"),
    channel("synology-chat", &[], true, false, "SYNOLOGY_CHAT_TOKEN SYNOLOGY_CHAT_INCOMING_URL"),
    channel("telegram", &[], true, true, ""),
    channel("tlon", &[], true, false, ""),
    channel("twitch", &["twitch-chat"], true, false, "OPENCLAW_TWITCH_ACCESS_TOKEN"),
    channel("wecom", &["qywx", "wework", "enterprise-wechat"], false, false, ""),
    channel("whatsapp", &[], true, true, ""),
    channel("yuanbao", &["yb", "tencent-yuanbao", "元宝"], false, false, ""),
    channel("zalo", &["zl"], true, false, "ZALO_BOT_TOKEN"),
    channel("zalouser", &["zlu"], true, true, "ZALOUSER_PROFILE ZCA_PROFILE"),
];

/// The id of the known channel that `name` stands for.
pub fn known_channel(name: &str) -> Option<&'static KnownChannel> {
    let name = crate::text::fold(name);
    CHANNELS.iter().find(|channel| channel.id == name || channel.aliases.contains(&&*name))
}

/// `name`, or the id of the known channel that it stands for.
pub fn channel_id(name: &str) -> &str {
    known_channel(name).map_or(name, |channel| channel.id)
}

/// Keys under `channels` that are settings, not channels.
pub const CHANNEL_SETTINGS: [&str; 2] = ["defaults", "modelByChannel"];

/// Old ids that policy still takes for the new ones.
pub const PLUGIN_ID_ALIASES: [(&str, &str); 3] =
    [("google-gemini-cli", "google"), ("minimax-portal", "minimax"), ("minimax-portal-auth", "minimax")];
pub const RETIRED_PLUGIN_IDS: [&str; 3] = ["google-antigravity-auth", "google-gemini-cli-auth", "skill-workshop"];
pub const RESERVED_PLUGIN_ID: &str = "node-mcp";
pub const DEFAULT_MEMORY_PLUGIN: &str = "memory-core";
pub const DEFAULT_CONTEXT_ENGINE: &str = "legacy";
/// Plugins under whose entry OpenClaw itself writes a `sessionCatalog` opt-out.
pub const SESSION_CATALOG_PLUGINS: [&str; 2] = ["anthropic", "codex"];

/// The `api` values that a manifest's model catalog may use.
pub const CATALOG_APIS: &[&str] = &[
    "openai-completions",
    "openai-responses",
    "openai-chatgpt-responses",
    "anthropic-messages",
    "google-generative-ai",
    "google-vertex",
    "github-copilot",
    "bedrock-converse-stream",
    "ollama",
    "pi-messages",
    "azure-openai-responses",
];
/// The model APIs that the core speaks with no plugin.
pub const CORE_APIS: &[&str] = &[
    "anthropic-messages",
    "azure-openai-responses",
    "google-generative-ai",
    "google-vertex",
    "mistral-conversations",
    "openai-chatgpt-responses",
    "openai-completions",
    "openai-responses",
];

/// OpenAI models by the way in which they can be reached.
pub const OPENAI_API_KEY_ONLY_MODELS: &[&str] = &["chat-latest", "gpt-5.6"];
pub const OPENAI_SUBSCRIPTION_ONLY_MODELS: &[&str] = &["gpt-5.3-codex-spark"];
pub const OPENAI_DUAL_ROUTE_MODELS: &[&str] = &[
    "gpt-6-astra",
    "gpt-6-sol",
    "gpt-6-luna",
    "gpt-5.6-sol",
    "gpt-5.6-terra",
    "gpt-5.6-luna",
    "gpt-5.5",
    "gpt-5.5-pro",
    "gpt-5.4",
    "gpt-5.4-pro",
    "gpt-5.4-mini",
];

/// Names that tool policy takes for others.
pub const TOOL_ALIASES: [(&str, &str); 3] = [("bash", "exec"), ("apply-patch", "apply_patch"), ("cron", "automations")];

/// The tools that each `tools.profile` and each `group:` name stands for, separated by spaces.
#[rustfmt::skip]
pub const TOOL_SETS: &[(&str, &str)] = &[
    ("minimal", "session_status gateway"),
    ("coding", "\
      ls read write edit apply_patch exec process code_execution secrets web_search web_fetch x_search memory_search \
      memory_get sessions sessions_list sessions_history sessions_search conversations_list conversations_send \
      conversations_turn sessions_send sessions_spawn github_identity_status github_publish agents_wait sessions_yield \
      subagents session_status suggest_task dismiss_task screen theme dashboard terminal portal automations gateway \
      plugins get_goal create_goal update_goal progress_card ask_user skill_workshop view_image image_generate \
      music_generate video_generate bundle-mcp"),
    ("messaging", "\
      secrets sessions sessions_list sessions_history sessions_search conversations_list conversations_send \
      conversations_turn sessions_send sessions_spawn sessions_yield subagents session_status theme message gateway \
      ask_user bundle-mcp"),
    ("full", "*"),
    ("group:openclaw", "\
      code_execution secrets web_search web_fetch x_search memory_search memory_get sessions sessions_list \
      sessions_history sessions_search conversations_list conversations_send conversations_turn sessions_send \
      sessions_spawn github_identity_status github_publish agents_wait sessions_yield subagents session_status \
      suggest_task dismiss_task browser screen theme dashboard terminal portal show_widget message heartbeat_respond \
      automations gateway plugins openclaw nodes computer mobile_ui agents_list get_goal create_goal update_goal \
      progress_card ask_user skill_workshop view_image image_generate music_generate video_generate tts pdf"),
    ("group:fs", "ls read write edit apply_patch"),
    ("group:runtime", "exec process code_execution secrets"),
    ("group:web", "web_search web_fetch x_search"),
    ("group:memory", "memory_search memory_get"),
    ("group:sessions", "\
      sessions sessions_list sessions_history sessions_search conversations_list conversations_send conversations_turn \
      sessions_send sessions_spawn github_identity_status github_publish agents_wait sessions_yield subagents \
      session_status suggest_task dismiss_task"),
    ("group:ui", "browser screen theme dashboard terminal portal canvas show_widget"),
    ("group:messaging", "message"),
    ("group:automation", "heartbeat_respond automations gateway plugins openclaw"),
    ("group:nodes", "nodes computer mobile_ui"),
    ("group:agents", "agents_list get_goal create_goal update_goal progress_card ask_user skill_workshop"),
    ("group:media", "view_image image_generate music_generate video_generate tts pdf"),
];

/// Variables that neither the config's `env` nor the working folder's `.env` may set. A final `*` marks a prefix.
pub const DANGEROUS_VARIABLES: &str = "\
    ALL_PROXY AMQP_URL ANSIBLE_CALLBACK_PLUGINS ANSIBLE_COLLECTIONS_PATH ANSIBLE_CONFIG ANSIBLE_CONNECTION_PLUGINS \
    ANSIBLE_FILTER_PLUGINS ANSIBLE_INVENTORY_PLUGINS ANSIBLE_LIBRARY ANSIBLE_LOOKUP_PLUGINS ANSIBLE_MODULE_UTILS \
    ANSIBLE_REMOTE_TEMP ANSIBLE_ROLES_PATH ANSIBLE_STRATEGY_PLUGINS ANT_OPTS AWS_ACCESS_KEY_ID AWS_CONFIG_FILE \
    AWS_CONTAINER_CREDENTIALS_FULL_URI AWS_CONTAINER_CREDENTIALS_RELATIVE_URI AWS_SECRET_ACCESS_KEY \
    AWS_SECURITY_TOKEN AWS_SESSION_TOKEN AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE AZURE_AUTH_LOCATION \
    AZURE_CLIENT_ID AZURE_CLIENT_SECRET BASHOPTS BASH_ENV BROWSER BUNDLE_GEMFILE BUN_CONFIG_REGISTRY BZR_EDITOR \
    BZR_PLUGIN_PATH BZR_SSH CARGO_BUILD_RUSTC CARGO_BUILD_RUSTC_WORKSPACE_WRAPPER CARGO_BUILD_RUSTC_WRAPPER \
    CARGO_BUILD_RUSTDOC CARGO_HOME CATALINA_OPTS CC CFLAGS CGO_CFLAGS CGO_LDFLAGS CLASSPATH CMAKE_CXX_COMPILER \
    CMAKE_C_COMPILER CMAKE_TOOLCHAIN_FILE COMPOSER_HOME CONDA_DEFAULT_ENV CONDA_PREFIX CONFIG_SHELL CONFIG_SITE \
    CORECLR_PROFILER CORECLR_PROFILER_PATH CPATH CPLUS_INCLUDE_PATH CPP CURL_CA_BUNDLE CURL_HOME CXX CXXCPP \
    C_INCLUDE_PATH DATABASE_URL DENO_DIR DOCKER_CERT_PATH DOCKER_CONTEXT DOCKER_HOST DOCKER_TLS_VERIFY \
    DOTNET_ADDITIONAL_DEPS DOTNET_STARTUP_HOOKS EDITOR ELIXIR_ERL_OPTIONS EMACSLOADPATH ENV ERL_AFLAGS ERL_FLAGS \
    ERL_ZFLAGS EXINIT FCEDIT FPATH GCONV_PATH GEM_HOME GEM_PATH GH_TOKEN GITHUB_TOKEN GITLAB_TOKEN \
    GIT_ALLOW_PROTOCOL GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_ASKPASS GIT_COMMON_DIR GIT_DIR GIT_EDITOR GIT_EXEC_PATH \
    GIT_EXTERNAL_DIFF GIT_HOOK_PATH GIT_INDEX_FILE GIT_NAMESPACE GIT_OBJECT_DIRECTORY GIT_PAGER \
    GIT_PROTOCOL_FROM_USER GIT_PROXY_COMMAND GIT_SEQUENCE_EDITOR GIT_SSH GIT_SSH_COMMAND GIT_SSL_CAINFO \
    GIT_SSL_CAPATH GIT_SSL_NO_VERIFY GIT_TEMPLATE_DIR GIT_WORK_TREE GLIBC_TUNABLES GOENV GOFLAGS GONOPROXY \
    GONOSUMCHECK GONOSUMDB GOOGLE_APPLICATION_CREDENTIALS GOPATH GOPRIVATE GOPROXY GRADLE_OPTS GRADLE_USER_HOME \
    GVIMINIT HELM_HOME HELM_PLUGINS HGEDITOR HGMERGE HGRCPATH HISTFILE HOME HOSTALIASES HTTPS_PROXY HTTP_PROXY IFS \
    JAVA_OPTS JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS JULIA_EDITOR KSH_ENV KUBECONFIG LDFLAGS LESSCLOSE LESSOPEN \
    LIBRARY_PATH LUA_CPATH LUA_INIT LUA_INIT_5_1 LUA_INIT_5_2 LUA_INIT_5_3 LUA_INIT_5_4 LUA_PATH MAKE MAKEFLAGS \
    MANPAGER MAVEN_OPTS MFLAGS MONGODB_URI MYVIMRC NODE_AUTH_TOKEN NODE_EXTRA_CA_CERTS NODE_OPTIONS NODE_PATH \
    NODE_REDIRECT_WARNINGS NODE_REPL_EXTERNAL_MODULE NODE_REPL_HISTORY NODE_TLS_REJECT_UNAUTHORIZED NODE_V8_COVERAGE \
    NO_PROXY NPM_TOKEN OBJC_INCLUDE_PATH OPENSSL_CONF OPENSSL_ENGINES PACKER_PLUGIN_PATH PAGER PERL5DB PERL5DBCMD \
    PERL5LIB PERL5OPT PHPRC PHP_INI_SCAN_DIR PIP_CONFIG_FILE PIP_EXTRA_INDEX_URL PIP_FIND_LINKS PIP_INDEX_URL \
    PIP_PYPI_URL PIP_TRUSTED_HOST PROMPT_COMMAND PS4 PYTHONBREAKPOINT PYTHONHOME PYTHONPATH PYTHONSTARTUP \
    PYTHONUSERBASE REDIS_URL REQUESTS_CA_BUNDLE RUBYLIB RUBYOPT RUBYSHELL RUSTC RUSTC_WORKSPACE_WRAPPER \
    RUSTC_WRAPPER RUSTDOC RUSTFLAGS RUSTUP_DIST_ROOT RUSTUP_DIST_SERVER RUSTUP_HOME RUSTUP_TOOLCHAIN \
    RUSTUP_UPDATE_ROOT R_ENVIRON R_ENVIRON_USER R_LIBS_USER R_PROFILE R_PROFILE_USER SBT_OPTS SHELL SHELLOPTS \
    SSH_ASKPASS SSH_AUTH_SOCK SSLKEYLOGFILE SSL_CERT_DIR SSL_CERT_FILE SUDO_ASKPASS SUDO_EDITOR SVN_EDITOR SVN_SSH \
    SYSTEMROOT TCLLIBPATH TF_CLI_CONFIG_FILE TF_PLUGIN_CACHE_DIR UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_INDEX \
    UV_INDEX_URL UV_PYTHON VAGRANT_VAGRANTFILE VIMINIT VIRTUAL_ENV VISUAL WGETRC WINDIR XDG_CACHE_HOME \
    XDG_CONFIG_DIRS XDG_CONFIG_HOME XDG_DATA_DIRS XDG_DATA_HOME XDG_RUNTIME_DIR XDG_STATE_HOME YARN_RC_FILENAME \
    ZDOTDIR _JAVA_OPTIONS BASH_FUNC_* CARGO_REGISTRIES_* DYLD_* GIT_CONFIG_* LD_* NPM_CONFIG_* TF_VAR_*";

/// Further variables that the working folder's `.env` may not set. `*` marks a prefix, a suffix or an inner part.
pub const PROTECTED_VARIABLES: &str = "\
    AI_GATEWAY_API_KEY ANTHROPIC_API_KEY ANTHROPIC_OAUTH_TOKEN APPDATA ARCEEAI_API_KEY AWS_ACCOUNT_ID \
    AWS_ACCOUNT_ID_ENDPOINT_MODE AWS_BEARER_TOKEN_BEDROCK AWS_BEDROCK_SKIP_AUTH AWS_CREDENTIAL_EXPIRATION \
    AWS_CREDENTIAL_SCOPE AWS_EC2_METADATA_DISABLED AWS_EC2_METADATA_SERVICE_ENDPOINT \
    AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE AWS_EC2_METADATA_V1_DISABLED AWS_ENDPOINT_URL AWS_PROFILE AWS_ROLE_ARN \
    AWS_ROLE_SESSION_NAME AZURE_OPENAI_API_KEY AZURE_SPEECH_API_KEY AZURE_SPEECH_KEY AZURE_SPEECH_REGION \
    BRAVE_API_KEY BROWSER_EXECUTABLE_PATH BUZZ_RELAY_URL BYTEPLUS_API_KEY BYTEPLUS_SEED_SPEECH_API_KEY \
    CEREBRAS_API_KEY CHUTES_API_KEY CHUTES_OAUTH_TOKEN CLOUDFLARE_AI_GATEWAY_API_KEY COMFY_API_KEY \
    COMFY_CLOUD_API_KEY COMSPEC COPILOT_GITHUB_TOKEN DASHSCOPE_API_KEY DEEPGRAM_API_KEY DEEPINFRA_API_KEY \
    DEEPSEEK_API_KEY DISCORD_API_URL ELEVENLABS_API_KEY EXA_API_KEY FAL_API_KEY FAL_KEY FIRECRAWL_API_KEY \
    FIREWORKS_API_KEY GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_CLOUD_API_KEY GRADIUM_API_KEY GROQ_API_KEY HF_TOKEN \
    HOMEBREW_BREW_FILE HOMEBREW_CURL_PATH HOMEBREW_GIT_PATH HOMEBREW_PREFIX HUGGINGFACE_HUB_TOKEN INWORLD_API_KEY \
    IRC_HOST KILOCODE_API_KEY KIMICODE_API_KEY KIMI_API_KEY LITELLM_API_KEY LM_API_TOKEN LOCALAPPDATA \
    MATRIX_HOMESERVER MATTERMOST_URL MINIMAX_API_HOST MINIMAX_API_KEY MINIMAX_CODE_PLAN_KEY MINIMAX_CODING_API_KEY \
    MINIMAX_OAUTH_TOKEN MISTRAL_API_KEY MODELSTUDIO_API_KEY MODEL_API_KEY MOONSHOT_API_KEY NPM_CONFIG_PREFIX \
    NPM_EXECPATH NVIDIA_API_KEY OLLAMA_API_KEY OPENAI_API_KEY OPENAI_API_KEYS OPENCODE_API_KEY OPENCODE_ZEN_API_KEY \
    OPENROUTER_API_KEY PATH PERPLEXITY_API_KEY PI_CODING_AGENT_DIR PLAYWRIGHT_CHROMIUM_EXECUTABLE_PATH PNPM_HOME \
    PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 QIANFAN_API_KEY QWEN_API_KEY QWEN_TOKEN_PLAN_API_KEY \
    RUNWAYML_API_SECRET RUNWAY_API_KEY SENSEAUDIO_API_KEY SGLANG_API_KEY SLACK_API_URL SMS_ALLOWED_USERS \
    SMS_DANGEROUSLY_DISABLE_SIGNATURE_VALIDATION SMS_PUBLIC_WEBHOOK_URL SPEECH_KEY SPEECH_REGION STATE_DIRECTORY \
    STEPFUN_API_KEY SYNOLOGY_ALLOWED_USER_IDS SYNOLOGY_CHAT_INCOMING_URL SYNOLOGY_NAS_HOST SYNTHETIC_API_KEY \
    TAVILY_API_KEY TOGETHER_API_KEY TOKENHUB_API_KEY TOKENPLAN_API_KEY VENICE_API_KEY VLLM_API_KEY \
    VOLCANO_ENGINE_API_KEY VOLCENGINE_TTS_API_KEY VOLCENGINE_TTS_APPID VOLCENGINE_TTS_TOKEN VOYAGE_API_KEY \
    VYDRA_API_KEY XAI_API_KEY XIAOMI_API_KEY XI_API_KEY ZAI_API_KEY ZALO_API_URL Z_AI_API_KEY ANTHROPIC_API_KEY_* \
    AWS_CONTAINER_* AWS_ENDPOINT_URL_* CLAWHUB_* CLOUDSDK_* OPENAI_API_KEY_* OPENCLAW_* *_API_HOST *_BASE_URL \
    *_ENDPOINT *_HOMESERVER *_DANGEROUSLY_* *_DISABLE_AUTH_* *_DISABLE_CERT_* *_DISABLE_SIGNATURE_* *_DISABLE_SSL_* \
    *_DISABLE_TLS_* *_SKIP_AUTH_*";

/// A plugin of the official catalog, which OpenClaw knows even when it is not installed.
#[derive(Debug)]
pub struct Official {
    pub package: &'static str,
    pub id: &'static str,
    /// Contracts that OpenClaw adds to the package's manifest, as `key:value` separated by spaces.
    pub contracts: &'static str,
    /// A channel for which the catalog supplies `channelConfigs`, and the plugins that it is preferred over.
    pub channel: Option<(&'static str, &'static [&'static str])>,
}

const fn official(package: &'static str, id: &'static str, contracts: &'static str) -> Official {
    Official { package, id, contracts, channel: None }
}

#[rustfmt::skip]
pub const OFFICIAL: &[Official] = &[
    official("@openclaw/acpx", "acpx", ""),
    official("@openclaw/amazon-bedrock-mantle-provider", "amazon-bedrock-mantle", ""),
    official("@openclaw/amazon-bedrock-provider", "amazon-bedrock", ""),
    official("@openclaw/anthropic-vertex-provider", "anthropic-vertex", ""),
    official("@openclaw/arcee-provider", "arcee", ""),
    official("@openclaw/baseten-provider", "baseten", ""),
    official("@openclaw/brave-plugin", "brave", ""),
    Official { channel: Some(("buzz", &[])),
      ..official("@openclaw/buzz", "buzz", "") },
    official("@openclaw/byteplus-provider", "byteplus", "videoGenerationProviders:byteplus"),
    official("@openclaw/cerebras-provider", "cerebras", ""),
    official("@openclaw/chutes-provider", "chutes", ""),
    Official { channel: Some(("clickclack", &[])),
      ..official("@openclaw/clickclack", "clickclack", "tools:discussion") },
    official("@openclaw/cloudflare-ai-gateway-provider", "cloudflare-ai-gateway", ""),
    official("@openclaw/codex", "codex", "migrationProviders:codex"),
    official("@openclaw/cohere-provider", "cohere", ""),
    official("@openclaw/comfy-provider", "comfy", "\
      imageGenerationProviders:comfy musicGenerationProviders:comfy videoGenerationProviders:comfy"),
    official("@openclaw/copilot", "copilot", ""),
    official("@openclaw/deepinfra-provider", "deepinfra", "\
      mediaUnderstandingProviders:deepinfra embeddingProviders:deepinfra imageGenerationProviders:deepinfra \
      speechProviders:deepinfra videoGenerationProviders:deepinfra"),
    official("@openclaw/deepseek-provider", "deepseek", ""),
    official("@openclaw/diagnostics-otel", "diagnostics-otel", ""),
    official("@openclaw/diagnostics-prometheus", "diagnostics-prometheus", ""),
    official("@openclaw/diffs", "diffs", ""),
    official("@openclaw/diffs-language-pack", "diffs-language-pack", ""),
    official("@openclaw/discord", "discord", "transcriptSourceProviders:discord-voice"),
    official("@openclaw/duckduckgo-plugin", "duckduckgo", "webSearchProviders:duckduckgo"),
    official("@openclaw/exa-plugin", "exa", "webSearchProviders:exa"),
    official("@openclaw/facetime", "facetime", "tools:facetime_call"),
    official("@openclaw/featherless-provider", "featherless", ""),
    official("@openclaw/feishu", "feishu", "\
      tools:feishu_app_scopes tools:feishu_bitable_create_app tools:feishu_bitable_create_field \
      tools:feishu_bitable_create_record tools:feishu_bitable_get_meta tools:feishu_bitable_get_record \
      tools:feishu_bitable_list_fields tools:feishu_bitable_list_records tools:feishu_bitable_update_record \
      tools:feishu_chat tools:feishu_doc tools:feishu_drive tools:feishu_perm tools:feishu_wiki"),
    official("@openclaw/firecrawl-plugin", "firecrawl", "\
      webFetchProviders:firecrawl webSearchProviders:firecrawl webSearchProviders:firecrawl-free \
      tools:firecrawl_search tools:firecrawl_scrape"),
    official("@openclaw/fireworks-provider", "fireworks", ""),
    official("@openclaw/fish-audio-speech", "fish-audio-speech", ""),
    official("@openclaw/gmi-provider", "gmi", ""),
    official("@openclaw/google-meet", "google-meet", ""),
    official("@openclaw/googlechat", "googlechat", ""),
    official("@openclaw/gradium-speech", "gradium", "speechProviders:gradium"),
    official("@openclaw/groq-provider", "groq", "mediaUnderstandingProviders:groq"),
    official("@openclaw/imessage", "imessage", ""),
    official("@openclaw/inworld-speech", "inworld", "speechProviders:inworld"),
    official("@openclaw/irc", "irc", ""),
    official("@openclaw/kilocode-provider", "kilocode", ""),
    official("@openclaw/kimi-provider", "kimi", ""),
    official("@openclaw/line", "line", ""),
    official("@openclaw/llama-cpp-provider", "llama-cpp", "embeddingProviders:local"),
    official("@openclaw/lobster", "lobster", ""),
    official("@openclaw/longcat-provider", "longcat", ""),
    official("@openclaw/matrix", "matrix", ""),
    official("@openclaw/mattermost", "mattermost", ""),
    official("@openclaw/memory-lancedb", "memory-lancedb", ""),
    official("@openclaw/meta-provider", "meta", ""),
    official("@openclaw/mistral-provider", "mistral", "\
      embeddingProviders:mistral mediaUnderstandingProviders:mistral realtimeTranscriptionProviders:mistral"),
    official("@openclaw/moonshot-provider", "moonshot", "\
      mediaUnderstandingProviders:moonshot webSearchProviders:kimi"),
    official("@openclaw/msteams", "msteams", ""),
    official("@openclaw/mxc-sandbox", "mxc", ""),
    official("@openclaw/nextcloud-talk", "nextcloud-talk", ""),
    official("@openclaw/nostr", "nostr", ""),
    official("@openclaw/novita-provider", "novita", ""),
    official("@openclaw/onnx", "onnx", ""),
    official("@openclaw/opencode-go-provider", "opencode-go", "mediaUnderstandingProviders:opencode-go"),
    official("@openclaw/opencode-provider", "opencode", "mediaUnderstandingProviders:opencode"),
    official("@openclaw/openshell-sandbox", "openshell", ""),
    official("@openclaw/parallel-plugin", "parallel", "\
      webSearchProviders:parallel webSearchProviders:parallel-free"),
    official("@openclaw/perplexity-plugin", "perplexity", "webSearchProviders:perplexity"),
    official("@openclaw/pixverse-provider", "pixverse", ""),
    official("@openclaw/qianfan-provider", "qianfan", ""),
    official("@openclaw/qwen-provider", "qwen", "mediaUnderstandingProviders:qwen videoGenerationProviders:qwen"),
    official("@openclaw/radius-provider", "radius", ""),
    Official { channel: Some(("raft", &[])),
      ..official("@openclaw/raft", "raft", "") },
    official("@openclaw/searxng-plugin", "searxng", "webSearchProviders:searxng"),
    official("@openclaw/signal", "signal", ""),
    Official { channel: Some(("slack", &[])),
      ..official("@openclaw/slack", "slack", "") },
    official("@openclaw/sms", "sms", ""),
    official("@openclaw/stepfun-provider", "stepfun", ""),
    official("@openclaw/synology-chat", "synology-chat", ""),
    official("@openclaw/synthetic-provider", "synthetic", ""),
    official("@openclaw/tavily-plugin", "tavily", "\
      webSearchProviders:tavily tools:tavily_search tools:tavily_extract"),
    official("@openclaw/team-reports", "team-reports", ""),
    official("@openclaw/teams-meetings", "teams-meetings", "tools:teams_meetings transcriptSourceProviders:teams"),
    official("@openclaw/tencent-provider", "tencent", ""),
    official("@openclaw/tlon", "tlon", ""),
    official("@openclaw/tokenjuice", "tokenjuice", ""),
    official("@openclaw/twitch", "twitch", ""),
    official("@openclaw/typesafe", "typesafe", ""),
    official("@openclaw/venice-provider", "venice", ""),
    official("@openclaw/vercel-ai-gateway-provider", "vercel-ai-gateway", ""),
    official("@openclaw/voice-call", "voice-call", ""),
    official("@openclaw/volcengine-provider", "volcengine", "speechProviders:volcengine"),
    official("@openclaw/voyage-provider", "voyage", "embeddingProviders:voyage"),
    official("@openclaw/vydra-provider", "vydra", "\
      speechProviders:vydra imageGenerationProviders:vydra videoGenerationProviders:vydra"),
    official("@openclaw/whatsapp", "whatsapp", "tools:whatsapp_call tools:whatsapp_login"),
    official("@openclaw/xiaomi-provider", "xiaomi", "\
      speechProviders:xiaomi usageProviders:xiaomi usageProviders:xiaomi-token-plan"),
    official("@openclaw/zai-provider", "zai", "mediaUnderstandingProviders:zai"),
    official("@openclaw/zalo", "zalo", ""),
    official("@openclaw/zalouser", "zalouser", "tools:zalouser"),
    official("@openclaw/zoom-meetings", "zoom-meetings", "tools:zoom_meetings transcriptSourceProviders:zoom"),
    Official { channel: Some(("qqbot", &["qqbot"])),
      ..official("@tencent-connect/openclaw-qqbot", "openclaw-qqbot", "tools:qqbot_platform_api tools:qqbot_remind") },
    Official { channel: Some(("openclaw-weixin", &[])),
      ..official("@tencent-weixin/openclaw-weixin", "openclaw-weixin", "") },
    Official { channel: Some(("wecom", &[])),
      ..official("@wecom/wecom-openclaw-plugin", "wecom-openclaw-plugin", "tools:wecom_mcp") },
    Official { channel: Some(("openclaw-zaloclawbot", &[])),
      ..official("@zalo-platforms/openclaw-zaloclawbot", "openclaw-zaloclawbot", "") },
    Official { channel: Some(("yuanbao", &[])),
      ..official("openclaw-plugin-yuanbao", "openclaw-plugin-yuanbao", "\
      tools:query_group_info tools:query_session_members tools:yuanbao_remind") },
];
