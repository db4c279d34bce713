// Builds dist/: the addon and the command, then the types that the addon describes, then the JavaScript.
// The arguments go to cargo, so `--release` optimises the first two.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { cargoBuild } from "./cargo.mjs";
import { typeScript } from "./types.mjs";

const require = createRequire(import.meta.url);
process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const { library, command } = cargoBuild(["--package=plugplan", "--package=plugplan-node", ...process.argv.slice(2)]);
const native = `dist/${process.platform}-${process.arch}`;
rmSync("dist", { recursive: true, force: true });
mkdirSync(native, { recursive: true });
copyFileSync(library, `${native}/plugplan.node`);
copyFileSync(command, `${native}/${basename(command)}`);
copyFileSync("../../LICENSE", "LICENSE");
writeFileSync("js/protocol.ts", await typeScript(require(`../${native}/plugplan.node`).schemas()));
execFileSync(process.execPath, [require.resolve("typescript/bin/tsc")], { stdio: "inherit" });
chmodSync("dist/command.js", 0o755);
