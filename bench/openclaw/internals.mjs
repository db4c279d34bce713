// Hands out OpenClaw's internal functions by name. Its bundle has hashed file names and renamed exports.
import { readdirSync, readFileSync, realpathSync } from "node:fs";
import nodeModule from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/**
 * @param {string} packageFolder
 * @param {string[]} names
 * @returns {Promise<Record<string, (...args: any[]) => any>>}
 */
export async function internals(packageFolder, names) {
  const dist = realpathSync(join(packageFolder, "dist"));
  // Smallest first: the large single-file bundles repeat the functions of the ordinary chunks.
  const chunks = readdirSync(dist)
    .filter((file) => file.endsWith(".mjs"))
    .map((file) => ({ url: pathToFileURL(join(dist, file)).href, text: readFileSync(join(dist, file), "utf8") }))
    .sort((left, right) => left.text.length - right.text.length);
  const namesByUrl = Map.groupBy(names, (name) => {
    const chunk = chunks.find(({ text }) => text.includes(`\nfunction ${name}(`) || text.includes(`\nconst ${name} =`));
    if (!chunk) throw new Error(`this OpenClaw has no function ${name}`);
    return chunk.url;
  });
  // Node 20's types, which the npm package is checked against, lack this function.
  /** @type {any} */ (nodeModule).registerHooks({
    /** @type {(url: string, context: object, next: Function) => object} */
    load(url, context, next) {
      const loaded = next(url, context);
      const wanted = namesByUrl.get(url);
      return wanted ? { ...loaded, source: `${loaded.source}\nexport const exposed = { ${wanted} };` } : loaded;
    },
  });
  const found = {};
  for (const url of namesByUrl.keys()) Object.assign(found, (await import(url)).exposed);
  return /** @type {any} */ (found);
}
