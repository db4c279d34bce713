// Small installations to put to the host. Each is compared with plugplan's own answers, and most also settle a switch.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const ROOM = { type: "object", properties: { room: { type: "string", default: "lobby" } } };
const needsRoom = { configSignals: [{ rootPath: "plugins.entries.poster.config", required: ["room"] }] };
const onStartup = { activation: { onStartup: true } };

/** The manifests of the plugins that every installation has. */
const CAST = {
  acme: { providers: ["acme"], modelSupport: { modelPrefixes: ["acme-"] } },
  bridge: { channels: ["chat"], channelConfigs: { chat: { schema: { type: "object" } } } },
  clock: onStartup,
  engine: { kind: "context-engine", activation: { onCommands: ["rev"] } },
  hammer: { contracts: { tools: ["nail"] } },
  poster: { contracts: { tools: ["post"] }, configSchema: ROOM, toolMetadata: { post: needsRoom } },
  recall: { kind: "memory" },
  shell: { cliBackends: ["shell-cli"] },
  voice: {
    contracts: { speechProviders: ["voice"], realtimeVoiceProviders: ["voice"], webSearchProviders: ["voice"] },
  },
  watcher: { activation: { onConfigPaths: ["messages"] } },
};

export const REQUESTS = [
  { op: "plan", trigger: { kind: "startup" } },
  { op: "list" },
  { op: "tools" },
  { op: "tools", allow: ["na*"] },
  { op: "owners", contract: "speechProviders" },
  { op: "plan", trigger: { kind: "provider", provider: "acme" } },
  { op: "plan", trigger: { kind: "channel", channel: "chat" } },
  { op: "plan", trigger: { kind: "command", command: "rev" } },
];

/**
 * What the host said of an installation. The lists hold the ids of plugins, and are empty if it refused the config.
 * @typedef {{boots: boolean} & Record<"starts" | "autoEnabled" | "listed" | "enabled" | "withTools" | "byGlob" | "speaking", string[]>} Seen
 */
/**
 * @typedef {object} Installation
 * @property {object} config
 * @property {Record<string, unknown>} [files] Further files, from the state folder.
 * @property {Record<string, string>} [variables]
 * @property {boolean} [hasBundled] Bundled plugins take time, so they are there only where they matter.
 * @property {(seen: Seen) => boolean} [isOn] The value of the switch that has the installation's name.
 */

/** @type {(...ids: string[]) => {entries: Record<string, object>}} */
const enabling = (...ids) => ({ entries: Object.fromEntries(ids.map((id) => [id, { enabled: true }])) });
/** @type {(model: string) => object} */
const using = (model) => ({ defaults: { model: { primary: model } } });

/** @type {(folder: string, manifest: object, entry?: string) => Record<string, unknown>} */
export const pluginFiles = (folder, manifest, entry = "export default { register() {} };") => ({
  [`${folder}/openclaw.plugin.json`]: { id: folder.split("/").at(-1), configSchema: { type: "object" }, ...manifest },
  [`${folder}/index.js`]: entry,
});

const customRoute = { baseUrl: "https://api.openai.com/v1", headers: { a: "b" }, models: [] };

const withLoneFile = {
  config: { plugins: { load: { paths: ["~/.openclaw/lone.js"] }, ...enabling("lone") } },
  files: { "lone.js": "export default { register() {} };" },
};

/** @type {Record<string, Installation>} */
export const INSTALLATIONS = {
  admitsLoneFiles: { ...withLoneFile, isOn: ({ listed }) => listed.includes("lone") },
  alwaysEnablesChannels: {
    config: { channels: { chat: { room: "a" } }, plugins: { entries: { clock: { config: { a: 1 } } } } },
    isOn: ({ autoEnabled }) => autoEnabled.includes("bridge"),
  },
  attributesManifestErrors: {
    config: { plugins: enabling("clock") },
    files: { "extensions/broken/openclaw.plugin.json": "{", "extensions/broken/index.js": "" },
    isOn: ({ boots }) => boots,
  },
  autoEnableDropsDefaults: {
    config: { agents: using("acme/a"), plugins: enabling("poster") },
    isOn: ({ withTools }) => !withTools.includes("poster"),
  },
  autoEnableSkipsWorkspacePlugins: {
    config: { agents: using("local/a"), plugins: { allow: ["local"] } },
    files: pluginFiles("workspace/.openclaw/extensions/local", { providers: ["local"] }),
    isOn: ({ autoEnabled }) => !autoEnabled.includes("local"),
  },
  channelSwitchFollowsManifest: {
    config: { channels: { chat: { enabled: false } } },
    isOn: ({ enabled }) => !enabled.includes("bridge"),
  },
  channelsNeedConfig: {
    config: {},
    variables: { TELEGRAM_COLOUR: "blue" },
    hasBundled: true,
    isOn: ({ starts }) => !starts.includes("telegram"),
  },
  checksCodexRoute: {
    config: { agents: using("openai/gpt-5.5"), models: { providers: { openai: customRoute } } },
    files: pluginFiles("extensions/codex", { activation: { onAgentHarnesses: ["codex"] } }),
    isOn: ({ autoEnabled }) => !autoEnabled.includes("codex"),
  },
  discoversToolsByGlob: { config: {}, isOn: ({ byGlob }) => byGlob.includes("hammer") },
  dreamsByDefault: {
    config: { plugins: { slots: { memory: "recall" } } },
    hasBundled: true,
    isOn: ({ starts }) => starts.includes("memory-core"),
  },
  enablesRealtimeVoice: {
    config: {
      talk: { realtime: { provider: "voice" } },
      plugins: { load: { paths: ["~/.openclaw/extensions/clock"] } },
    },
    isOn: ({ autoEnabled }) => autoEnabled.includes("voice"),
  },
  foldsIds: { config: { plugins: { deny: ["CLOCK"] } }, isOn: ({ enabled }) => !enabled.includes("clock") },
  passesOverMissingPaths: { config: { plugins: { load: { paths: ["~/gone"] } } }, isOn: ({ boots }) => boots },
  policyHidesBundledContracts: {
    config: { plugins: { deny: ["openai"] } },
    hasBundled: true,
    isOn: ({ speaking }) => !speaking.includes("openai"),
  },
  reservesAnId: {
    config: {},
    files: pluginFiles("extensions/node-mcp", {}),
    isOn: ({ listed }) => !listed.includes("node-mcp"),
  },
  splitsEntries: {
    config: {},
    files: {
      ...pluginFiles("extensions/pair", {}),
      "extensions/pair/other.js": "export default { register() {} };",
      "extensions/pair/package.json": { name: "pair", openclaw: { extensions: ["./index.js", "./other.js"] } },
    },
    isOn: ({ listed }) => listed.includes("pair/other"),
  },
  startsAnyForConfigPath: {
    config: { messages: { ackReaction: "a" }, plugins: enabling("watcher") },
    isOn: ({ starts }) => starts.includes("watcher"),
  },
  startsEnabledChannels: { config: { plugins: enabling("bridge") }, isOn: ({ starts }) => starts.includes("bridge") },
  startsForCliBackend: {
    config: { agents: using("shell-cli/a"), plugins: enabling("shell") },
    isOn: ({ starts }) => starts.includes("shell"),
  },
  startsForTools: { config: { plugins: enabling("hammer") }, isOn: ({ starts }) => starts.includes("hammer") },
  startsForUtilityModel: {
    config: { agents: { defaults: { utilityModel: "acme/a" } }, plugins: enabling("acme") },
    isOn: ({ starts }) => starts.includes("acme"),
  },
  startsLoneFiles: { ...withLoneFile, isOn: ({ starts }) => starts.includes("lone") },

  bundledPluginsByDefault: { config: {}, hasBundled: true },
  bundledPluginsNotAllowed: {
    config: { plugins: { allow: ["clock"] }, tools: { alsoAllow: ["browser"] } },
    hasBundled: true,
  },
  everyPluginEnabled: { config: { plugins: enabling(...Object.keys(CAST)) } },
  pluginsOff: { config: { plugins: { enabled: false, ...enabling("clock") } } },
  allowlistAndDenylist: { config: { plugins: { allow: ["clock", "hammer", "acme"], deny: ["hammer"] } } },
  entrySwitchedOff: { config: { agents: using("acme/a"), plugins: { entries: { acme: { enabled: false } } } } },
  modelByPrefix: { config: { agents: using("acme-large") } },
  slots: { config: { plugins: { allow: ["clock"], slots: { memory: "recall", contextEngine: "engine" } } } },
  installedChannel: { config: { channels: { chat: { room: "a" } }, plugins: { allow: ["bridge"] } } },
  searchProvider: { config: { tools: { web: { search: { provider: "voice" } } } } },
  workspacePlugin: { config: {}, files: pluginFiles("workspace/.openclaw/extensions/local", onStartup) },
  unknownKey: { config: { gateway: { noSuchKey: true } } },
  unknownChannel: { config: { channels: { nowhere: { room: "a" } } } },
  unknownSlotHolder: { config: { plugins: { slots: { memory: "nobody" } } } },
  settingOfWrongType: { config: { plugins: { entries: { poster: { config: { room: 1 } } } } } },
};

/**
 * Writes the files of an installation, and gives its variables.
 * @param {string} home
 * @param {Installation} installation
 * @param {Record<string, object>} cast
 * @returns {Record<string, string>}
 */
export function layOut(home, { config, files, variables, hasBundled }, cast = CAST) {
  const plugins = Object.entries(cast).map(([id, manifest]) => pluginFiles(`extensions/${id}`, manifest));
  for (const [name, content] of Object.entries(Object.assign({ "openclaw.json": config }, ...plugins, files))) {
    const path = join(home, ".openclaw", name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  }
  const places = { HOME: home, USERPROFILE: home, TMPDIR: home, TEMP: home };
  // The host would write its log outside the home.
  return {
    ...places,
    OPENCLAW_LOG_LEVEL: "silent",
    ...(hasBundled ? {} : { OPENCLAW_DISABLE_BUNDLED_PLUGINS: "1" }),
    ...variables,
  };
}

/**
 * The ids in one of the host's answers that plugplan must agree on.
 * @param {any} answer
 * @returns {string[]}
 */
export const idsIn = (answer) =>
  answer.pluginIds ??
  answer.plugins.filter((/** @type {any} */ it) => it.enabled).map((/** @type {any} */ it) => it.id);

/**
 * @param {any[] | undefined} answers To `REQUESTS`. There are none for a config that is refused.
 * @returns {Seen}
 */
export function seenIn(answers) {
  const [starts = [], enabled = [], withTools = [], byGlob = [], speaking = []] = answers?.map(idsIn) ?? [];
  const listed = answers?.[1].plugins.map((/** @type {{id: string}} */ { id }) => id) ?? [];
  const autoEnabled = answers?.[0].autoEnabled ?? [];
  return { boots: Boolean(answers), starts, autoEnabled, listed, enabled, withTools, byGlob, speaking };
}
