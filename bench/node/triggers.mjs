// Times trigger plans from the npm package and from OpenClaw's own function, by turns, in this one process.
// usage: HOME=<an OpenClaw home> node triggers.mjs <the openclaw package folder>
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { open } from "../../planner/node/dist/index.mjs";
import { internals } from "../../registry/openclaw/learner/js/internals.mjs";

const SECONDS = 6;
const CALLS_A_ROUND = 200;
/** @type {import("../../planner/node/dist/index.mjs").Trigger[]} */
const TRIGGERS = [
  { kind: "provider", provider: "openai" },
  { kind: "command", command: "browser" },
  { kind: "channel", channel: "telegram" },
  { kind: "command", command: "absent" },
];

const hostDir = process.argv[2];
const openclaw = await internals(hostDir, [
  "loadPluginMetadataSnapshot",
  "normalizePluginsConfig",
  "resolveManifestActivationPlan",
]);
const config = JSON.parse(readFileSync(`${process.env.HOME}/.openclaw/openclaw.json`, "utf8"));
const manifestRecords = openclaw.loadPluginMetadataSnapshot({ config, env: process.env, allowCurrent: false }).plugins;
const normalizedConfig = openclaw.normalizePluginsConfig(config.plugins);
const planner = open({ hostDir });

/** @type {((trigger: (typeof TRIGGERS)[number]) => { entries: unknown[] })[]} */
const [theirs, ours] = [
  (trigger) => openclaw.resolveManifestActivationPlan({ trigger, normalizedConfig, manifestRecords }),
  (trigger) => planner.plan(trigger),
];
for (const trigger of TRIGGERS) assert.deepEqual(ours(trigger).entries, theirs(trigger).entries);

// Every answer is kept until the next round, so that none can be optimised away.
const kept = new Array(CALLS_A_ROUND);
/** @type {number[][]} */
const rounds = [[], []];
for (const end = performance.now() + SECONDS * 1000; performance.now() < end; ) {
  [theirs, ours].forEach((plan, side) => {
    const start = performance.now();
    for (let call = 0; call < CALLS_A_ROUND; call++) kept[call] = plan(TRIGGERS[call % TRIGGERS.length]);
    rounds[side].push(((performance.now() - start) * 1000) / CALLS_A_ROUND);
  });
}
const [theirTime, ourTime] = rounds.map((times) => times.sort((left, right) => left - right)[times.length >> 1]);
const figures = `OpenClaw ${theirTime.toFixed(2)} µs, plugplan ${ourTime.toFixed(2)} µs`;
process.stdout.write(`${manifestRecords.length} plugins: ${figures}, ${(theirTime / ourTime).toFixed(1)}x\n`, () =>
  process.exit(0),
);
