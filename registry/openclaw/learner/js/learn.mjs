// Learns the tables and switches of one release of OpenClaw from its installed package. See docs/releases.md.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { INSTALLATIONS, idsIn, layOut, REQUESTS, seenIn } from "./installations.mjs";
import { declarations, importDeclared } from "./internals.mjs";
import { LIST_SOURCES, listReaders } from "./lists.mjs";
import { officialReaders } from "./official.mjs";
import { learnOldKeys, OLD_KEY_SOURCES } from "./old-keys.mjs";
import { ask, enter, PLANNING_SOURCES, TOOL_SOURCES } from "./planning.mjs";
import { readSdk } from "./plugin-api.mjs";
import { apiMembers, REGISTRATION_SOURCES, registrationLearners, trustedMethods } from "./registrations.mjs";
import { readShapes, SHAPE_SOURCES, unknownChecks } from "./shapes.mjs";
import { findSteps, repairProbes, STEP_SOURCES } from "./steps.mjs";
import { loaderProbes, MARKER_SOURCES, manifestProbes, markerProbes, SWITCH_SOURCES } from "./switches.mjs";

/** @import { Tables } from "./table-files.mjs" */

const IMPORTED = [
  LIST_SOURCES,
  OLD_KEY_SOURCES,
  PLANNING_SOURCES,
  REGISTRATION_SOURCES,
  SHAPE_SOURCES,
  STEP_SOURCES,
  SWITCH_SOURCES,
  TOOL_SOURCES,
].flat();

/**
 * A view of `found` that throws at a name which was expected and is gone. Such a name may only have been changed, so
 * nothing can be concluded from its absence.
 * @type {<T extends object>(found: T, expected: string[]) => T}
 */
const strictView = (found, expected) =>
  new Proxy(found, {
    get(target, name) {
      if (!(name in target) && expected.includes(String(name))) throw new Error(`${String(name)} is gone`);
      return Reflect.get(target, name);
    },
  });

/**
 * What the package exports for plugins. These names last longer than its internal ones.
 * @param {string} packageFolder
 */
async function publicParts(packageFolder) {
  const load = (/** @type {string} */ file) =>
    import(pathToFileURL(join(packageFolder, "dist", file)).href).catch(() => ({}));
  const { OpenClawSchema } = await load("plugin-sdk/config-schema.js");
  const { createPluginRuntime } = await load("plugins/runtime/index.js");
  return Object.fromEntries(Object.entries({ OpenClawSchema, createPluginRuntime }).filter(([, part]) => part));
}

/**
 * Puts each installation to the host's planning functions. One on which they fail is left out.
 * @param {Record<string, any>} openclaw
 * @param {string} scratch
 */
async function askAboutInstallations(openclaw, scratch) {
  const replies = new Map();
  for (const [name, installation] of Object.entries(INSTALLATIONS)) {
    const variables = layOut(join(scratch, name), installation);
    const { answers, failed } = await ask(openclaw, variables, REQUESTS);
    if (failed && !/^\w*Error: Invalid config/.test(failed)) console.error(`${name}: ${failed}`);
    else replies.set(name, { name, variables, answers });
  }
  return replies;
}

/**
 * @param {string} packageFolder
 * @param {string} scratch An empty folder, which is all that is written to.
 * @param {Tables} nearest Gives whatever cannot be learnt. Its `sources` are the names that the host should have.
 * @param {Tables[]} earlier The releases whose keys may be old in this one.
 * @param {boolean} isThorough Takes nothing from `nearest` that a probe can find, and takes a missing name to be gone.
 */
export async function learn(packageFolder, scratch, nearest, earlier, isThorough = false) {
  const ownVariables = layOut(join(scratch, "home"), { config: {}, hasBundled: true }, {});
  enter(ownVariables);
  const declared = declarations(packageFolder, [...IMPORTED, ...MARKER_SOURCES]);
  const imported = await importDeclared([...declared].filter(([name]) => IMPORTED.includes(name)));
  // One of the tool functions stands in for another.
  const expected = isThorough
    ? []
    : nearest.sources.filter((/** @type {string} */ name) => !TOOL_SOURCES.includes(name));
  const openclaw = strictView({ ...imported, ...(await publicParts(packageFolder)) }, expected);
  const textOf = strictView(Object.fromEntries([...declared].map(([name, { text }]) => [name, text])), expected);

  /** @type {string[]} */
  const notLearnt = [];
  /** @type {(learners: Record<string, () => unknown>, fallback: Tables) => Tables} */
  const each = (learners, fallback) =>
    Object.fromEntries(
      Object.entries(learners).map(([name, learner]) => {
        try {
          return [name, learner()];
        } catch (error) {
          console.error(`${name}: ${error}`);
          notLearnt.push(name);
          return [name, fallback[name]];
        }
      }),
    );

  const readers = { ...listReaders(openclaw, packageFolder), ...officialReaders(packageFolder) };
  const tables = each({ ...readers, sdk: () => readSdk(packageFolder), shapes: () => readShapes(openclaw) }, nearest);
  const switches = {
    ...nearest.switches,
    ...each({ ...repairProbes(openclaw), ...markerProbes(textOf) }, nearest.switches),
  };
  const earlierShapes = earlier.map(({ shapes }) => shapes);
  const base = !isThorough && nearest.switches.repairsAtStart ? nearest : undefined;
  const oldKeys = () =>
    switches.repairsAtStart
      ? learnOldKeys(openclaw, tables.shapes, earlierShapes, switches.repairsWithPlugins, base)
      : {};
  Object.assign(tables, each({ steps: () => findSteps(openclaw), oldKeys }, nearest));

  const replies = await askAboutInstallations(openclaw, scratch);
  const byPlan = Object.entries(INSTALLATIONS).flatMap(([name, { isOn }]) =>
    isOn ? [[name, () => isOn(seenIn(replies.get(name).answers))]] : [],
  );
  const { checkedKeys, ...ofManifests } = manifestProbes(openclaw, scratch);
  Object.assign(tables, each({ checkedKeys }, nearest));
  const probes = { ...Object.fromEntries(byPlan), ...ofManifests, ...loaderProbes(openclaw, scratch) };
  Object.assign(switches, each(probes, nearest.switches));

  // These come last, as some registrations change the whole process.
  enter(ownVariables);
  const registrationRules = () => {
    const rules = each(registrationLearners(openclaw, tables.chatCommands), nearest.registrationRules);
    return Object.fromEntries(Object.entries(rules).filter(([, list]) => list?.length));
  };
  const ofApi = {
    registrationRules,
    apiMembers: () => apiMembers(openclaw),
    trustedMethods: () => trustedMethods(openclaw),
  };
  Object.assign(tables, each(ofApi, nearest));

  const unasked = Object.keys(INSTALLATIONS).filter((name) => !replies.has(name));
  return {
    tables: { ...tables, switches, sources: [...declared.keys()].sort(), unknownChecks: [...unknownChecks].sort() },
    notLearnt: [...new Set([...notLearnt, ...unasked])],
    requests: REQUESTS,
    installations: [...replies.values()].map(({ answers, ...rest }) => ({ ...rest, ids: answers?.map(idsIn) })),
  };
}
