// Answers requests of plugplan's protocol with OpenClaw's own planning functions.

export const PLANNING_SOURCES = [
  "applyPluginAutoEnable",
  "hasManifestToolAvailability",
  "isInstalledPluginEnabled",
  "listAvailableManifestContractPlugins",
  "loadGatewayStartupConfigSnapshot",
  "loadPluginMetadataSnapshot",
  "prepareGatewayPluginBootstrap",
  "resolveManifestActivationPlan",
];

/** The first came in 2026.9, and the second replaced the last soon after. */
export const TOOL_SOURCES = [
  "createPluginToolAllowlist",
  "resolvePluginToolPluginIds",
  "resolvePluginToolRuntimePluginIds",
];

const { env } = process;
const log = { info() {}, warn() {}, error() {}, debug() {} };

/**
 * The answers for the installation that the process's variables lead to.
 * @param {Record<string, any>} openclaw
 * @param {{op: string}[]} requests
 */
async function answer(openclaw, requests) {
  // The gateway's own steps, up to the point where it would import plugin code.
  const loaded = await openclaw.loadGatewayStartupConfigSnapshot({ minimalTestGateway: false, log });
  const bootstrap = await openclaw.prepareGatewayPluginBootstrap({
    cfgAtStart: loaded.snapshot.runtimeConfig,
    activationSourceConfig: loaded.snapshot.sourceConfig,
    pluginMetadataSnapshot: loaded.pluginMetadataSnapshot,
    minimalTestGateway: false,
    log,
    // Read since 2026.8.
    ambientEnvTriggers: "suppress",
    // Read before 2026.8.
    startupRuntimeConfig: loaded.snapshot.config,
    loadRuntimePlugins: false,
  });
  const config = bootstrap.gatewayPluginConfigAtStart;
  // Before 2026.8 an allowlist narrows the snapshot of the start, and later requests load a whole one.
  const ofStart = bootstrap.pluginMetadataSnapshot ?? bootstrap.pluginLookUpTable;
  const snapshot =
    ofStart && !ofStart.pluginIds
      ? ofStart
      : openclaw.loadPluginMetadataSnapshot({ config, env, workspaceDir: bootstrap.defaultWorkspaceDir });

  /** @type {{id: string, origin: string, rootDir: string, contracts?: {tools?: string[]}}[]} */
  const plugins = snapshot.plugins;

  function list() {
    /** @type {{level: string, source?: string}[]} */
    const diagnostics = snapshot.diagnostics;
    return {
      plugins: plugins.map(({ id, origin, rootDir }) => {
        return { id, origin, rootDir, enabled: openclaw.isInstalledPluginEnabled(snapshot.index, id, config, env) };
      }),
      errorsAt: diagnostics.filter(({ level }) => level === "error").map(({ source }) => source),
    };
  }

  /** @param {{trigger: {kind: string}}} request */
  function plan(request) {
    if (request.trigger.kind !== "startup") {
      return openclaw.resolveManifestActivationPlan({ ...request, config, manifestRecords: plugins });
    }
    const { autoEnabledReasons } = openclaw.applyPluginAutoEnable({
      config: loaded.snapshot.sourceConfig,
      env,
      manifestRegistry: snapshot.manifestRegistry,
      discovery: snapshot.discovery,
      ambientEnvTriggers: "suppress",
    });
    return { pluginIds: bootstrap.startupPluginIds, autoEnabled: Object.keys(autoEnabledReasons) };
  }

  /** @param {{allow?: string[], deny?: string[], authProviders?: string[]}} request */
  function tools({ allow, deny, authProviders = [] }) {
    const context = { config, env, hasAuthForProvider: (/** @type {string} */ id) => authProviders.includes(id) };
    const query = { ...context, toolDenylist: deny, snapshot };
    const resolve = openclaw.resolvePluginToolPluginIds ?? openclaw.resolvePluginToolRuntimePluginIds;
    const allowlist = openclaw.createPluginToolAllowlist?.(allow);
    return {
      pluginIds: config.plugins?.enabled === false ? [] : resolve({ ...query, allowlist, toolAllowlist: allow }),
      tools: plugins.flatMap((plugin) =>
        (plugin.contracts?.tools ?? []).map((name) => ({
          name,
          pluginId: plugin.id,
          signalsPass: openclaw.hasManifestToolAvailability({ ...context, plugin, toolNames: [name] }),
        })),
      ),
    };
  }

  /** @param {{contract: string, id?: string}} request */
  function owners({ contract, id }) {
    /** @type {{id: string}[]} */
    const available = openclaw.listAvailableManifestContractPlugins({ snapshot, config, env, contract, value: id });
    return { pluginIds: available.map((plugin) => plugin.id) };
  }

  /** @type {Record<string, (request: any) => object>} */
  const answerers = { list, plan, tools, owners, check: () => ({ boots: true }) };
  return { answers: requests.map(({ op, ...request }) => answerers[op](request)) };
}

/** @param {Error} error */
function failure(error) {
  // Where an enabled plugin is itself broken, this step fails and yet the gateway starts. That needs the other recorder.
  const isAboutBrokenPlugin = /^plugins\S*: plugin( \S+)?: /m.test(error.message);
  const isRefusal = error.message.startsWith("Invalid config") && !isAboutBrokenPlugin;
  return isRefusal ? { refused: error.message } : { failed: error.stack };
}

/**
 * Makes the process that of another installation.
 * @param {Record<string, string>} variables
 */
export function enter(variables) {
  const kept = ["PATH", "SYSTEMROOT"];
  for (const name of Object.keys(env)) if (!kept.includes(name.toUpperCase())) delete env[name];
  Object.assign(env, variables);
  process.chdir(variables.HOME);
}

/**
 * @param {Record<string, any>} openclaw
 * @param {Record<string, string>} variables
 * @param {{op: string}[]} requests
 * @returns {Promise<{answers?: any[], refused?: string, failed?: string}>}
 */
export function ask(openclaw, variables, requests) {
  enter(variables);
  return answer(openclaw, requests).catch(failure);
}
