import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { open, openAsync, PlugplanError } from "plugplan";
import { CONFIG, sandbox } from "./support.mjs";

const require = createRequire(import.meta.url);
const STARTUP = { kind: "startup" };
const starts = (planner, id) => planner.plan(STARTUP).pluginIds.includes(id);

test("each method gives the protocol's answer", async (t) => {
  const planner = await openAsync(sandbox(t).options);
  assert.deepEqual(planner.plan(STARTUP).entries.find(({ pluginId }) => pluginId === "telegram").reasons, [
    "configured-channel",
  ]);
  assert.deepEqual(planner.plan(STARTUP, { onlyPluginIds: ["notes"] }).pluginIds, ["notes"]);
  assert.equal(planner.list().plugins.find(({ id }) => id === "spend-guard").state, "idle");
  assert.equal(planner.tools({ names: ["weather_forecast"] }).tools[0].usable, "no");
  assert.deepEqual(planner.owners("speechProviders", "elevenlabs").pluginIds, ["elevenlabs"]);
  assert.equal(planner.why("canvas").cause.code, "denied");
  assert.ok(planner.check().findings.some(({ pluginId }) => pluginId === "ledger"));
  assert.equal(planner.diff({ set: { "plugins.entries.notes.enabled": false } }).stops[0].pluginId, "notes");
  assert.equal(planner.request({ op: "show", name: "weather" }).host.name, "openclaw");
});

test("a trigger plan made in JavaScript equals the protocol's", (t) => {
  const { options, addPlugin } = sandbox(t);
  const names = ["shared", "Überall"];
  const hints = ["onProviders", "onCommands", "onChannels", "onRoutes", "onAgentHarnesses"];
  const activation = { ...Object.fromEntries(hints.map((hint) => [hint, names])), onCapabilities: ["tool", "hook"] };
  const owns = { providers: names, channels: names, cliBackends: names, commandAliases: names, hooks: ["h"] };
  addPlugin("home/.openclaw/extensions/all", { id: "all", activation, ...owns, contracts: { tools: ["t"] } });
  addPlugin("home/.openclaw/extensions/some", { id: "some", providers: names, activation: { onRoutes: names } });
  const planner = open(options);
  const keys = [...names, " SHARED ", "überall", "telegram", "claude-cli", "absent", "", "x".repeat(5000)];
  const fields = {
    provider: "provider",
    command: "command",
    channel: "channel",
    route: "route",
    agentHarness: "runtime",
  };
  const triggers = [
    ...Object.entries(fields).flatMap(([kind, field]) => keys.map((key) => ({ kind, [field]: key }))),
    ...["provider", "channel", " Tool", "hook"].map((capability) => ({ kind: "capability", capability })),
  ];
  for (const trigger of triggers) {
    assert.equal(JSON.stringify(planner.plan(trigger)), JSON.stringify(planner.request({ op: "plan", trigger })));
  }
  const shared = planner.plan({ kind: "provider", provider: "shared" });
  assert.deepEqual(
    [shared.pluginIds, shared.entries[0].reasons.length, shared.fallbacks.length],
    [["all", "some"], 2, 1],
  );
});

test("changing an answer changes no other", (t) => {
  const planner = open(sandbox(t).options);
  const ask = () => planner.plan({ kind: "channel", channel: "telegram" });
  const [spoilt, expected] = [ask(), structuredClone(ask())];
  spoilt.entries[0].reasons.pop();
  spoilt.host.name = "other";
  assert.deepEqual(ask(), expected);
});

test("a bad request throws, and the planner goes on", (t) => {
  const planner = open(sandbox(t).options);
  for (const trigger of [
    undefined,
    null,
    "startup",
    { kind: "provider" },
    { kind: "provider", provider: 3 },
    { kind: "provider", command: "a" },
    { kind: "provider", provider: "a", extra: true },
    { kind: "capability", capability: "flying" },
    { kind: "context", context: "turn" },
  ]) {
    assert.throws(() => planner.plan(trigger), { name: "PlugplanError", code: "bad-request" });
  }
  assert.throws(() => planner.request(), { code: "bad-request" });
  assert.throws(() => planner.why("x".repeat(2 << 20)), { code: "request-too-long" });
  assert.ok(starts(planner, "telegram"));
});

test("bad options and unreadable files throw or reject", async (t) => {
  const { options, write, root } = sandbox(t);
  for (const bad of ["host", { hostdir: "a" }, { config: [] }, { frozen: true }, { roots: "a" }, { cwd: 3 }]) {
    assert.throws(() => open(bad), { code: "bad-options" });
    await assert.rejects(openAsync(bad), { code: "bad-options" });
  }
  const isHelpful = (error) =>
    error instanceof PlugplanError && error.code === "host-not-found" && error.help.length > 0;
  assert.throws(() => open({ env: { HOME: root } }), isHelpful);
  write(CONFIG, "{\n  plugins: ]");
  await assert.rejects(openAsync(options), { code: "config-unreadable", message: /openclaw\.json:2:12: / });
});

test("the config and the environment may be objects", (t) => {
  const { options, root } = sandbox(t);
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is OpenClaw's own syntax
  const config = { plugins: { deny: ["${UNWANTED}"] } };
  const denying = (UNWANTED) => open({ ...options, config, env: { ...options.env, UNWANTED, UNSET: undefined } });
  assert.deepEqual([starts(denying("browser"), "browser"), starts(denying("other"), "browser")], [false, true]);
  assert.ok(starts(open({ ...options, cwd: root, hostDir: "host", config: CONFIG }), "telegram"));
});

test("the index is kept where the options say", (t) => {
  const { options, root, addPlugin } = sandbox(t);
  open({ ...options, index: false });
  assert.ok(!existsSync(join(root, "home/.cache")));
  const index = join(root, "kept.index");
  const before = open({ ...options, index }).list().plugins.length;
  addPlugin("home/.openclaw/extensions/late", { id: "late" });
  const counts = [true, false].map((frozen) => open({ ...options, index, frozen }).list().plugins.length);
  assert.deepEqual(counts, [before, before + 1]);
});

test("only refresh changes the answers, and a failed one changes none", async (t) => {
  const { options, write, addPlugin } = sandbox(t);
  const planner = open(options);
  const owners = () => planner.plan({ kind: "command", command: "go" }).pluginIds;
  for (const [id, refresh] of [
    ["aa", () => planner.refresh()],
    ["a", () => planner.refreshAsync()],
  ]) {
    const before = owners();
    addPlugin(`home/.openclaw/extensions/${id}`, { id, commandAliases: ["go"] });
    assert.deepEqual(owners(), before);
    assert.equal(await refresh(), planner);
    assert.deepEqual(owners(), [id, ...before]);
  }
  write(CONFIG, "{");
  assert.throws(() => planner.refresh(), { code: "config-unreadable" });
  await assert.rejects(planner.refreshAsync(), { code: "config-unreadable" });
  assert.deepEqual(owners(), ["a", "aa"]);
});

test("a slow refresh does not undo a later one", async (t) => {
  const { options, write } = sandbox(t);
  const planner = open(options);
  const slow = planner.refreshAsync();
  // Lets it read the files, but not deliver.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
  write(CONFIG, { plugins: { deny: ["browser"] } });
  planner.refresh();
  await Promise.allSettled([slow]);
  assert.ok(!starts(planner, "browser"));
});

test("Fizz and Channek answer too", (t) => {
  const fizz = open(sandbox(t, "fizz").options).plan({ kind: "context", context: "turn" });
  assert.deepEqual([fizz.host.name, fizz.pluginIds.includes("word-count")], ["fizz", true]);
  const channek = open(sandbox(t, "channek").options);
  assert.deepEqual([channek.list().host.name, channek.why("demo.say").pluginId], ["channek", "demo.say"]);
  assert.throws(() => channek.plan({ kind: "provider", provider: "a" }), { code: "bad-request" });
});

test("a gateway in the same process keeps its database's locks", { skip: !isBuiltin("node:sqlite") }, async (t) => {
  const { options, root } = sandbox(t);
  const file = join(root, "home/.openclaw/state/openclaw.sqlite");
  mkdirSync(join(file, ".."));
  const database = new (require("node:sqlite").DatabaseSync)(file);
  database.exec("PRAGMA journal_mode = WAL; CREATE TABLE config_machine_state (state_key, value_json, updated_at_ms)");
  (await openAsync(options)).refresh().tools();
  // A process that finds no other's lock takes itself for the last user, and deletes the log.
  const visit =
    "const d = new (require('node:sqlite').DatabaseSync)(process.argv[1]); d.exec('PRAGMA user_version'); d.close()";
  execFileSync(process.execPath, ["--no-warnings", "--eval", visit, file]);
  assert.ok(existsSync(`${file}-wal`));
  database.close();
});

test("a panic becomes an exception", (t) => {
  const addon = require(`../dist/${process.platform}-${process.arch}/plugplan.node`);
  const { options, root } = sandbox(t);
  const snapshot = addon.open(JSON.stringify({ ...options, cwd: root }));
  assert.throws(() => snapshot.trigger(99, "telegram", new Uint32Array(2)), /index out of bounds/);
  assert.equal(snapshot.trigger(2, "telegram", new Uint32Array(2)), 1);
});

test("a worker thread plans with its own environment", async (t) => {
  const { hostDir, env } = sandbox(t).options;
  const script = `const { parentPort, workerData: [path, hostDir] } = require("node:worker_threads");
    parentPort.postMessage(require(path).open({ hostDir }).why("weather").state);`;
  const worker = new Worker(script, { eval: true, env, workerData: [require.resolve("plugplan"), hostDir] });
  assert.equal(await new Promise((resolve, reject) => worker.on("message", resolve).on("error", reject)), "starts");
});
