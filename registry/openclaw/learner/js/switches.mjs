// Probes for the switches that no installation's plan shows. The release crate's tables/quirks.rs says what each one means.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { layOut, pluginFiles } from "./installations.mjs";
import { enter } from "./planning.mjs";

export const SWITCH_SOURCES = ["loadOpenClawPlugins", "loadPluginManifest"];

/**
 * Only a whole start would show these, and one takes as long as all the learning. So each goes by a function that the
 * behaviour came with. After a `:` stands a word that the function must hold, and `!` turns the switch round.
 */
const BY_FUNCTION = {
  checksIntegrity: "assertSqliteIntegrity",
  findsAnotherNode: "recoverNodeRuntime",
  installsAtStart: "recordGatewayBootStart",
  logsByProfile: "resolveLogProfileSegment",
  looksForRuntimeOwners: "collectConfiguredRuntimePluginIds:hasAgentHarnessOwners",
  migratesOldState: "completeDoctorPreflightMigrations",
  narrowsStartupManifests: "resolveConfigValidationMetadataPluginIds",
  needsEverySecret: "!setActiveDegradedSecretOwners",
  needsHeartbeatOwner: "collectHeartbeatOwnerWarnings",
  needsItsInstalls: "runStartupUpgradeConvergence",
  opensAgentDatabases: "preflightOpenClawDatabaseSchemas",
  recordsStarts: "recordGatewayBootStart",
  refetchesBrokenInstalls: "collectInstalledPluginMissingRequiredDependencies",
  startsCompatProviders: "isBundledProviderCompatPlugin",
  waitsForBrokenPlugins: "readDeferredPluginMigrations",
  waitsForMissingChannels: "inspectPluginMigrationAvailability",
};

/** These are only looked for, and not imported. */
export const MARKER_SOURCES = Object.values(BY_FUNCTION).map((marker) => marker.replace(/^!|:.*/g, ""));

/** @param {Record<string, string | undefined>} textOf The text of each function that the host has. */
export function markerProbes(textOf) {
  const probe = (/** @type {string} */ marker) => {
    const [name, word = ""] = marker.replace("!", "").split(":");
    return Boolean(textOf[name]?.includes(word)) !== marker.startsWith("!");
  };
  return Object.fromEntries(Object.entries(BY_FUNCTION).map(([name, marker]) => [name, () => probe(marker)]));
}

/**
 * Which keys of a manifest the host keeps, and for which it refuses one.
 * @param {Record<string, any>} openclaw
 * @param {string} scratch
 */
export function manifestProbes(openclaw, scratch) {
  let count = 0;
  const read = (/** @type {object} */ manifest) => {
    const home = join(scratch, `manifest-${++count}`);
    enter(layOut(home, { config: {} }, { probe: manifest }));
    return openclaw.loadPluginManifest(join(home, ".openclaw/extensions/probe")).manifest;
  };
  const keepsContract = (/** @type {string} */ key) => () =>
    Boolean(read({ contracts: { [key]: ["a"] } }).contracts?.[key]);
  const model = { provider: "a", id: "b", name: "B", capabilities: { questionTypes: ["boolean"] } };
  const deciding = { contracts: { decisionProviders: ["a"] }, decisionModels: [model] };
  return {
    checkedKeys: () =>
      ["backupResources", "dashboard", "categories", "controlUi", "themes"].filter((key) => !read({ [key]: 1 })),
    hasCliCommands: () =>
      Boolean(read({ cliCommands: [{ name: "a", description: "A", hasSubcommands: false }] }).cliCommands),
    hasDecisionProviders: keepsContract("decisionProviders"),
    hasMemoryEmbeddingProviders: keepsContract("memoryEmbeddingProviders"),
    hasStorageProviders: keepsContract("storageProviders"),
    hasWorkerProfileSuggestions: keepsContract("workerProfileSuggestions"),
    readsDecisionCapabilities: () => Boolean(read(deciding).decisionModels?.[0]?.capabilities),
    readsOldVariableMaps: () => Boolean(read({ providerAuthEnvVars: { a: ["A"] } }).providerAuthEnvVars),
  };
}

/**
 * Which of a few made-up plugins the host's loader takes.
 * @param {Record<string, any>} openclaw
 * @param {string} scratch
 */
export function loaderProbes(openclaw, scratch) {
  // A loader that copies a plugin links the host into the copy. Node's permission model allows no link, and these
  // plugins need none.
  fs.symlinkSync = () => {};
  syncBuiltinESMExports();
  let count = 0;
  /** @type {(entry: string, more?: {files?: object, dependencies?: object}) => boolean} */
  const loads = (entry, { files = {}, dependencies } = {}) => {
    const id = `probe-${++count}`;
    const own = {
      ...files,
      "package.json": { name: id, type: "module", dependencies, openclaw: { extensions: ["./index.js"] } },
    };
    const placed = Object.entries(own).map(([name, content]) => [`extensions/${id}/${name}`, content]);
    const config = { plugins: { entries: { [id]: { enabled: true } } } };
    const all = { ...pluginFiles(`extensions/${id}`, {}, entry), ...Object.fromEntries(placed) };
    enter(layOut(join(scratch, id), { config, files: all }, {}));
    const logger = { info() {}, warn() {}, error() {}, debug() {} };
    const { plugins } = openclaw.loadOpenClawPlugins({
      config,
      env: process.env,
      logger,
      cache: false,
      activate: false,
    });
    return plugins.find((/** @type {{id: string}} */ plugin) => plugin.id === id).status === "loaded";
  };
  const SOUND = "export default { register() {} };";
  /** @type {<T>(probe: () => T) => () => T} */
  const withControl = (probe) => () => {
    if (!loads(SOUND)) throw new Error("the loader refuses a sound plugin");
    return probe();
  };
  const ownSdk = {
    "node_modules/openclaw/package.json": {
      name: "openclaw",
      type: "module",
      exports: { "./plugin-sdk/gone": "./gone.js" },
    },
    "node_modules/openclaw/gone.js": "export {};",
  };
  return {
    callsActivate: withControl(() => loads("export default { activate() {} };")),
    copiesPlugins: withControl(() => !loads(SOUND, { dependencies: { absent: "1" } })),
    fallsBackOnPluginsSdk: withControl(() => loads(`import "openclaw/plugin-sdk/gone";${SOUND}`, { files: ownSdk })),
    nativeLoading: withControl(() => {
      if (loads(`__dirname;${SOUND}`)) return "FirstTry";
      return loads(`import "./other";__dirname;${SOUND}`, { files: { "other.js": "" } })
        ? "UnlessUnresolved"
        : "Always";
    }),
  };
}
