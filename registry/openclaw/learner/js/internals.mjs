// Hands out OpenClaw's internal functions by name. Its bundle has hashed file names and renamed exports.
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import nodeModule from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/**
 * The file that declares each of the names, and for a function the text from its declaration to its end.
 * @param {string} packageFolder
 * @param {string[]} names
 * @returns {Map<string, {url: string, text: string}>}
 */
export function declarations(packageFolder, names) {
  const root = realpathSync(packageFolder);
  const paths = [root, join(root, "dist")].flatMap((folder) => readdirSync(folder).map((file) => join(folder, file)));
  // Smallest first: the large single-file bundles repeat the functions of the ordinary chunks.
  const chunks = paths.filter((path) => /\.m?js$/.test(path)).map((path) => ({ path, size: statSync(path).size }));
  const declaration = new RegExp(`\n(?:export )?(?:async function|function|const) (${names.join("|")})[ (]`, "g");
  const found = new Map();
  for (const { path } of chunks.sort((left, right) => left.size - right.size)) {
    const source = readFileSync(path, "latin1");
    for (const { 1: name, index } of source.matchAll(declaration)) {
      const text = source.slice(index, source.indexOf("\n}", index));
      if (!found.has(name)) found.set(name, { url: pathToFileURL(path).href, text });
    }
  }
  return found;
}

/**
 * Imports what is declared. A name whose file cannot be imported is left out.
 * @param {Iterable<[string, {url: string}]>} declared
 * @returns {Promise<Record<string, any>>}
 */
export async function importDeclared(declared) {
  const byUrl = Map.groupBy(declared, ([, { url }]) => url);
  // Node 20's types, which the npm package is checked against, lack this function.
  /** @type {any} */ (nodeModule).registerHooks({
    /** @type {(url: string, context: object, next: Function) => object} */
    load(url, context, next) {
      const loaded = next(url, context);
      const wanted = byUrl.get(url)?.map(([name]) => name);
      return wanted ? { ...loaded, source: `${loaded.source}\nexport const exposed = { ${wanted} };` } : loaded;
    },
  });
  const found = {};
  for (const url of byUrl.keys()) Object.assign(found, (await import(url).catch(console.error))?.exposed);
  return found;
}

/**
 * @param {string} packageFolder
 * @param {string[]} names Functions and constants that every release has.
 * @param {string[]} optionalNames Those that some releases lack.
 */
export async function internals(packageFolder, names, optionalNames = []) {
  const found = await importDeclared(declarations(packageFolder, [...names, ...optionalNames]));
  const missing = names.filter((name) => !(name in found));
  if (missing.length) throw new Error(`this OpenClaw has no ${missing.join(", ")}`);
  return found;
}

/**
 * Keeps OpenClaw's code away from the caller's installation and variables. Call it before `internals`.
 * @returns {string} The new home, which is removed at exit.
 */
export function useScratchHome() {
  const home = mkdtempSync(join(tmpdir(), "plugplan-"));
  process.on("exit", () => rmSync(home, { recursive: true, force: true }));
  for (const name of Object.keys(process.env)) if (name !== "PATH") delete process.env[name];
  process.env.HOME = home;
  return home;
}
