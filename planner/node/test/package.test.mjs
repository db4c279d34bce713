import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { repository, sandbox } from "./support.mjs";

const folder = join(repository, "planner/node");
const TYPED_USE = `
import { expectPlugin, open, type PlanEntry, type State } from "plugplan";
const planner = open({ config: { plugins: {} }, env: process.env });
const entries: PlanEntry[] = planner.plan({ kind: "provider", provider: "a" }, { origin: "bundled" }).entries;
const state: State = planner.request({ op: "why", name: entries[0].pluginId }).state;
expectPlugin(planner, state).toStart();
// @ts-expect-error
planner.plan({ kind: "provider", command: "a" });
// @ts-expect-error
planner.request({ op: "list" }).pluginIds;
// @ts-expect-error
open({ hostdir: "a" });
`;

test("the packed package installs in an empty folder, and works from ESM, CommonJS and TypeScript", (t) => {
  const { root, options, write } = sandbox(t);
  const run = (program, args, cwd = join(root, "app")) => execFileSync(program, args, { cwd, encoding: "utf8" });
  // The build under test is packed as it is.
  const packed = run("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", root], folder).trim();
  write("app/package.json", {});
  run("npm", ["install", "--offline", "--no-audit", "--no-fund", join(root, packed)]);

  const use = `console.log(open(${JSON.stringify(options)}).plan({ kind: "channel", channel: "telegram" }).pluginIds[0])`;
  write("app/use.mjs", `import { open } from "plugplan"; ${use}`);
  write("app/use.cjs", `const { open } = require("plugplan"); ${use}`);
  for (const script of ["use.mjs", "use.cjs"]) assert.equal(run(process.execPath, [script]), "telegram\n");

  for (const name of ["typed.mts", "typed.cts"]) write(`app/${name}`, TYPED_USE);
  const types = ["--typeRoots", join(folder, "node_modules/@types"), "--types", "node"];
  const tsc = [
    join(folder, "node_modules/typescript/bin/tsc"),
    "--noEmit",
    "--strict",
    "--module",
    "nodenext",
    ...types,
  ];
  assert.equal(run(process.execPath, [...tsc, "typed.mts", "typed.cts"]), "");
});
