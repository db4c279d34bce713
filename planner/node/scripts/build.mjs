// Builds dist/: the addon, then the types that it describes, then the JavaScript. `--release` optimises the addon.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { typeScript } from "./types.mjs";

const require = createRequire(import.meta.url);
process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** @returns {string} The path of the library that cargo built. */
function buildLibrary() {
  const args = ["build", "--package=plugplan-node", "--message-format=json-render-diagnostics"];
  const messages = execFileSync("cargo", [...args, ...process.argv.slice(2)], {
    encoding: "utf8",
    maxBuffer: 1 << 26,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const lines = messages.trim().split("\n");
  return lines.map((line) => JSON.parse(line)).findLast(({ target }) => target?.kind.includes("cdylib")).filenames[0];
}

const library = buildLibrary();
const addon = `dist/plugplan.${process.platform}-${process.arch}.node`;
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
copyFileSync(library, addon);
copyFileSync("../../LICENSE", "LICENSE");
writeFileSync("js/protocol.ts", await typeScript(require(`../${addon}`).schemas()));
execFileSync(process.execPath, [require.resolve("typescript/bin/tsc")], { stdio: "inherit" });
