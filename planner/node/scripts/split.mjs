// Lays a build out as the packages of a release, ready for `npm pack`: FOLDER/plugplan has the JavaScript, and
// FOLDER/native has this platform's addon and command.
// usage: node scripts/split.mjs FOLDER
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** Each has a row in .github/workflows/release.yml. */
const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"];

const source = fileURLToPath(new URL("..", import.meta.url));
const destination = process.argv[2];
if (!destination) throw new Error("usage: node scripts/split.mjs FOLDER");

/**
 * @param {string} name
 * @param {object} manifest
 * @returns {string} The package's folder, which must be new, so that nothing of an earlier build gets into it.
 */
function startPackage(name, manifest) {
  const folder = join(destination, name);
  mkdirSync(destination, { recursive: true });
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
  cpSync(join(source, "LICENSE"), join(folder, "LICENSE"));
  return folder;
}

const manifest = JSON.parse(readFileSync(join(source, "package.json"), "utf8"));
const { version, license } = manifest;
const platform = `${process.platform}-${process.arch}`;
const nativeFiles = join(source, "dist", platform);

const main = startPackage("plugplan", {
  ...manifest,
  scripts: undefined,
  devDependencies: undefined,
  // The checkout cannot list these: `npm ci` would look for a version that is not released yet.
  optionalDependencies: Object.fromEntries(PLATFORMS.map((each) => [`@plugplan/${each}`, version])),
});
cpSync(join(source, "dist"), join(main, "dist"), { recursive: true, filter: (path) => path !== nativeFiles });

const native = startPackage("native", {
  name: `@plugplan/${platform}`,
  version,
  description: `The addon and the command of plugplan for ${platform}`,
  license,
  os: [process.platform],
  cpu: [process.arch],
  preferUnplugged: true,
});
cpSync(nativeFiles, native, { recursive: true });
