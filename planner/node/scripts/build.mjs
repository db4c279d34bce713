// Builds dist/: the addon and the command, then the types that the addon describes, then the JavaScript.
// The arguments go to cargo, so `--release` optimises the first two.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { typeScript } from "./types.mjs";

const require = createRequire(import.meta.url);
process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** @returns {{library: string, command: string}} The paths of what cargo built. */
function buildNative() {
  const args = ["build", "--package=plugplan", "--package=plugplan-node", "--message-format=json-render-diagnostics"];
  const output = execFileSync("cargo", [...args, ...process.argv.slice(2)], {
    encoding: "utf8",
    maxBuffer: 1 << 26,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const lines = output.trim().split("\n");
  const messages = lines.map((line) => JSON.parse(line));
  return {
    library: messages.findLast(({ target }) => target?.kind.includes("cdylib")).filenames[0],
    command: messages.findLast(({ executable }) => executable).executable,
  };
}

const { library, command } = buildNative();
const native = `dist/${process.platform}-${process.arch}`;
rmSync("dist", { recursive: true, force: true });
mkdirSync(native, { recursive: true });
copyFileSync(library, `${native}/plugplan.node`);
copyFileSync(command, `${native}/${basename(command)}`);
copyFileSync("../../LICENSE", "LICENSE");
writeFileSync("js/protocol.ts", await typeScript(require(`../${native}/plugplan.node`).schemas()));
execFileSync(process.execPath, [require.resolve("typescript/bin/tsc")], { stdio: "inherit" });
chmodSync("dist/command.js", 0o755);
