// Times OpenClaw's own planner inside its warm process, for the installation under $HOME. Prints microseconds as JSON.
// Module loading is left out, and each query gets the prepared inputs that make it fastest.
import { readFileSync } from "node:fs";
import { internals } from "../../registry/openclaw/learner/js/internals.mjs";

const SECONDS_PER_FIGURE = 2;
const TRIGGERS = [
  { kind: "provider", provider: "openai" },
  { kind: "command", command: "browser" },
  { kind: "channel", channel: "telegram" },
  { kind: "command", command: "absent" },
];

/**
 * The median time of one call, over rounds of `calls` calls.
 * @param {number} calls
 * @param {(call: number) => unknown} run
 * @returns {number}
 */
function median(calls, run) {
  const rounds = [];
  const end = performance.now() + SECONDS_PER_FIGURE * 1000;
  while (rounds.length < 3 || performance.now() < end) {
    const start = performance.now();
    for (let call = 0; call < calls; call++) run(call);
    rounds.push(((performance.now() - start) * 1000) / calls);
  }
  return rounds.sort((left, right) => left - right)[rounds.length >> 1];
}

const openclaw = await internals(process.argv[2], [
  "applyPluginAutoEnable",
  "createPluginToolAllowlist",
  "loadPluginMetadataSnapshot",
  "normalizePluginsConfig",
  "resolveGatewayStartupPluginPlanFromRegistry",
  "resolveManifestActivationPlan",
  "resolvePluginToolPluginIds",
]);
const env = process.env;
const written = JSON.parse(readFileSync(`${env.HOME}/.openclaw/openclaw.json`, "utf8"));
const open = () => openclaw.loadPluginMetadataSnapshot({ config: written, env, allowCurrent: false });
const load = median(1, open);

const snapshot = open();
const { manifestRegistry, discovery, index, normalizePluginId, plugins } = snapshot;
const shared = { env, manifestRegistry, discovery, ambientEnvTriggers: "suppress" };
const autoEnable = () => openclaw.applyPluginAutoEnable({ ...shared, config: { ...written } }).config;
const planInputs = { ...shared, activationSourceConfig: written, index, normalizePluginId };
const config = autoEnable();
const normalizedConfig = openclaw.normalizePluginsConfig(config.plugins);
const allowlist = openclaw.createPluginToolAllowlist();

const figures = {
  plugins: plugins.length,
  load,
  startup: median(1, () =>
    openclaw.resolveGatewayStartupPluginPlanFromRegistry({ ...planInputs, config: autoEnable() }),
  ),
  trigger: median(100, (call) => {
    const trigger = TRIGGERS[call % TRIGGERS.length];
    return openclaw.resolveManifestActivationPlan({ trigger, normalizedConfig, manifestRecords: plugins });
  }),
  tools: median(3, () => openclaw.resolvePluginToolPluginIds({ config, env, allowlist, snapshot })),
};
process.stdout.write(JSON.stringify(figures), () => process.exit(0));
