//! The official plugins that are not bundled.

/// A plugin of the official catalog, which OpenClaw knows even when it is not installed.
#[derive(Debug)]
pub struct OfficialPlugin {
    package: &'static str,
    id: &'static str,
    /// Contracts that OpenClaw adds to the package's manifest, as `key:value` separated by spaces.
    pub contracts: &'static str,
    /// A channel for which the catalog supplies `channelConfigs`, and the plugins that it is preferred over.
    pub channel: Option<(&'static str, &'static [&'static str])>,
}

const fn official(package: &'static str, id: &'static str, contracts: &'static str) -> OfficialPlugin {
    OfficialPlugin { package, id, contracts, channel: None }
}

#[rustfmt::skip]
pub const OFFICIAL: &[OfficialPlugin] = &[
    official("@openclaw/acpx", "acpx", ""),
    official("@openclaw/amazon-bedrock-mantle-provider", "amazon-bedrock-mantle", ""),
    official("@openclaw/amazon-bedrock-provider", "amazon-bedrock", ""),
    official("@openclaw/anthropic-vertex-provider", "anthropic-vertex", ""),
    official("@openclaw/arcee-provider", "arcee", ""),
    official("@openclaw/baseten-provider", "baseten", ""),
    official("@openclaw/brave-plugin", "brave", ""),
    OfficialPlugin { channel: Some(("buzz", &[])),
      ..official("@openclaw/buzz", "buzz", "") },
    official("@openclaw/byteplus-provider", "byteplus", "videoGenerationProviders:byteplus"),
    official("@openclaw/cerebras-provider", "cerebras", ""),
    official("@openclaw/chutes-provider", "chutes", ""),
    OfficialPlugin { channel: Some(("clickclack", &[])),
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
    OfficialPlugin { channel: Some(("raft", &[])),
      ..official("@openclaw/raft", "raft", "") },
    official("@openclaw/searxng-plugin", "searxng", "webSearchProviders:searxng"),
    official("@openclaw/signal", "signal", ""),
    OfficialPlugin { channel: Some(("slack", &[])),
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
    OfficialPlugin { channel: Some(("qqbot", &["qqbot"])),
      ..official("@tencent-connect/openclaw-qqbot", "openclaw-qqbot", "tools:qqbot_platform_api tools:qqbot_remind") },
    OfficialPlugin { channel: Some(("openclaw-weixin", &[])),
      ..official("@tencent-weixin/openclaw-weixin", "openclaw-weixin", "") },
    OfficialPlugin { channel: Some(("wecom", &[])),
      ..official("@wecom/wecom-openclaw-plugin", "wecom-openclaw-plugin", "tools:wecom_mcp") },
    OfficialPlugin { channel: Some(("openclaw-zaloclawbot", &[])),
      ..official("@zalo-platforms/openclaw-zaloclawbot", "openclaw-zaloclawbot", "") },
    OfficialPlugin { channel: Some(("yuanbao", &[])),
      ..official("openclaw-plugin-yuanbao", "openclaw-plugin-yuanbao", "\
      tools:query_group_info tools:query_session_members tools:yuanbao_remind") },
];

impl OfficialPlugin {
    pub fn id(&self) -> &str {
        self.id
    }

    pub fn package(&self) -> &str {
        self.package
    }
}
