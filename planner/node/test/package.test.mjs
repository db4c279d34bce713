import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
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

/** Runs the installed command on the demo, with nothing but Node and a shell on PATH. */
function npx(root, ...args) {
  const env = { HOME: join(root, "home"), PATH: `${dirname(process.execPath)}:/bin` };
  const command = ["--no", "--offline", "--", "plugplan", "--host-dir", join(root, "host"), ...args];
  return spawnSync("npx", command, { cwd: join(root, "app"), env, encoding: "utf8" });
}

test("the packed package installs in an empty folder, and works from ESM, CommonJS and TypeScript", (t) => {
  const { root, options, write } = sandbox(t);
  const run = (program, args, cwd = join(root, "app")) => execFileSync(program, args, { cwd, encoding: "utf8" });
  // The build under test is packed as it is.
  const packed = run("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", root], folder).trim();
  write("app/package.json", {});
  run("npm", ["install", "--offline", "--no-audit", "--no-fund", join(root, packed)]);

  assert.match(npx(root, "plan", "startup").stdout, /^8 plugins load at startup/);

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

test("a release is the JavaScript, with an optional package for each platform", (t) => {
  const { root, options, write } = sandbox(t);
  const [release, app] = [join(root, "release"), join(root, "app")];
  const run = (program, args, cwd) => execFileSync(program, args, { cwd, encoding: "utf8" });
  run(process.execPath, ["scripts/split.mjs", release], folder);
  const packed = run("npm", ["pack", "--silent", "./plugplan", "./native"], release).trim().split("\n");
  write("app/package.json", {});
  run("npm", ["install", "--offline", "--no-audit", "--no-fund", ...packed.map((name) => join(release, name))], app);

  const platform = `${process.platform}-${process.arch}`;
  const manifest = JSON.parse(readFileSync(join(app, "node_modules/plugplan/package.json"), "utf8"));
  assert.equal(manifest.optionalDependencies[`@plugplan/${platform}`], manifest.version);
  assert.equal(manifest.scripts, undefined);
  assert.ok(!readdirSync(join(app, "node_modules/plugplan/dist")).includes(platform));
  const workflow = readFileSync(join(repository, ".github/workflows/release.yml"), "utf8");
  const built = [...workflow.matchAll(/\{ platform: ([\w-]+)/g)].map(([, name]) => `@plugplan/${name}`);
  assert.deepEqual(Object.keys(manifest.optionalDependencies), built.sort());

  assert.match(npx(root, "plan", "startup").stdout, /^8 plugins load at startup/);
  assert.equal(npx(root, "assert", "--starts", "spend-guard").status, 1);
  const use = `require("plugplan").open(${JSON.stringify(options)}).why("telegram").state`;
  assert.equal(run(process.execPath, ["--print", use], app), "starts\n");

  rmSync(join(app, "node_modules/@plugplan"), { recursive: true });
  const { status, stderr } = npx(root, "list");
  assert.equal(status, 2);
  assert.match(stderr, new RegExp(`install @plugplan/${platform}`));
});

test("a signal reaches the command, and the launcher ends as it does", async (t) => {
  const { root, options } = sandbox(t);
  const socket = join(root, "socket");
  const start = (...args) =>
    spawn(process.execPath, [join(folder, "dist/command.js"), "--host-dir", options.hostDir, ...args], {
      env: options.env,
    });

  const server = start("serve", "--socket", socket);
  await once(server.stderr, "data");
  assert.ok(existsSync(socket));
  server.kill("SIGTERM");
  assert.deepEqual(await once(server, "exit"), [0, null]);
  assert.ok(!existsSync(socket));

  const batch = start("batch");
  batch.stdin.write('{"op":"list"}\n');
  await once(batch.stdout, "data");
  batch.kill("SIGTERM");
  assert.deepEqual(await once(batch, "exit"), [null, "SIGTERM"]);
});
