// Builds dist/: the plugin's JavaScript, and the command as this platform's npm package has it.
// With PLUGPLAN_BINARY set, that build of the command is taken, and no Rust is needed.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { cargoBuild } from "../../node/scripts/cargo.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const command = process.env.PLUGPLAN_BINARY ?? cargoBuild(["--package=plugplan", "--release", "--locked"]).command;
// src/command.ts says why it lies here.
const native = `dist/node_modules/@plugplan/${process.platform}-${process.arch}`;
rmSync("dist", { recursive: true, force: true });
mkdirSync(native, { recursive: true });
copyFileSync(command, `${native}/${basename(command)}`);
copyFileSync("../../LICENSE", "LICENSE");
execFileSync(process.execPath, [createRequire(import.meta.url).resolve("typescript/bin/tsc")], { stdio: "inherit" });
