// Builds dist/: the addon and the command, then the types that the addon describes, then the JavaScript.
// The arguments go to cargo, so `--release` optimises the first two. On Linux, `--portable` builds them with
// cargo-zigbuild for other machines: the command needs no C library, and the addon no newer glibc than Node does.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { machine } from "node:os";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { cargoBuild } from "./cargo.mjs";
import { typeScript } from "./types.mjs";

const require = createRequire(import.meta.url);
process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** @param {string[]} flags */
function buildPortable(flags) {
  const linux = `--target=${machine()}-unknown-linux`;
  return {
    command: cargoBuild(["--package=plugplan", `${linux}-musl`, ...flags], "zigbuild").command,
    library: cargoBuild(["--package=plugplan-node", `${linux}-gnu.2.28`, ...flags], "zigbuild").library,
  };
}

const flags = process.argv.slice(2).filter((flag) => flag !== "--portable");
const { library, command } =
  process.argv.includes("--portable") && process.platform === "linux"
    ? buildPortable(flags)
    : cargoBuild(["--package=plugplan", "--package=plugplan-node", ...flags]);
const native = `dist/${process.platform}-${process.arch}`;
rmSync("dist", { recursive: true, force: true });
mkdirSync(native, { recursive: true });
copyFileSync(library, `${native}/plugplan.node`);
copyFileSync(command, `${native}/${basename(command)}`);
copyFileSync("../../LICENSE", "LICENSE");
writeFileSync("js/protocol.ts", await typeScript(require(`../${native}/plugplan.node`).schemas()));
execFileSync(process.execPath, [require.resolve("typescript/bin/tsc")], { stdio: "inherit" });
chmodSync("dist/command.js", 0o755);
