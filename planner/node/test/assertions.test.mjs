import assert from "node:assert/strict";
import { test } from "node:test";
import { assertPlan, expectPlugin, open, openPlugin, PlanAssertionError } from "plugplan";
import { sandbox } from "./support.mjs";

const SOUND = {
  id: "mine",
  activation: { onStartup: true },
  contracts: { tools: ["mine_add"] },
  commandAliases: ["mine"],
};

test("a plugin's own suite can say that it starts and owns its tool", (t) => {
  const planner = openPlugin(sandbox(t).addPlugin("mine", SOUND));
  assert.deepEqual(planner.plan({ kind: "startup" }).pluginIds, ["mine"]);
  expectPlugin(planner, "mine")
    .toStart("activation-startup-hint")
    .toOwnTool("mine_add")
    .toLoadFor("command mine", "manifest-command-alias")
    .notToLoadFor("command other");
});

test("each assertion fails when it should", (t) => {
  const folder = sandbox(t).addPlugin("mine", SOUND);
  const mine = expectPlugin(openPlugin(folder), "mine");
  const denied = expectPlugin(openPlugin(folder, { config: { plugins: { deny: ["mine"] } } }), "mine").notToStart();
  for (const claim of [
    () => expectPlugin(openPlugin(folder), "mien").notToStart(),
    () => mine.notToStart(),
    () => mine.toStart("memory-slot"),
    () => mine.toOwnTool("other"),
    () => mine.toLoadFor("command other"),
    () => mine.notToLoadFor("command mine"),
    () => denied.toStart(),
    () => denied.toOwnTool("mine_add"),
  ]) {
    assert.throws(claim, (error) => error instanceof PlanAssertionError && error instanceof assert.AssertionError);
  }
});

test("a failure holds the why", (t) => {
  const manifest = { id: "mine", activation: { onStartUp: true }, contracts: { tool: ["mine_add"] } };
  const mine = expectPlugin(openPlugin(sandbox(t).addPlugin("mine", manifest)), "mine");
  assert.throws(
    () => mine.toStart(),
    ({ message, why }) =>
      why.state === "idle" && /onStartUp.*openclaw\.plugin\.json:5\)/.test(message) && /\n {2}fix: /.test(message),
  );
  assert.throws(() => mine.toOwnTool("mine_add"), /owns `mine_add` in tools.*ignores `contracts\.tool`/s);
});

test("a manifest's text cannot steer the terminal from a failure", (t) => {
  const planner = openPlugin(sandbox(t).addPlugin("mine", { id: "mine", activation: { "\x1b[2J": true } }));
  assert.throws(
    () => expectPlugin(planner, "mine").toStart(),
    ({ message }) => message.includes("\\u{1b}[2J") && !message.includes("\x1b"),
  );
});

test("assertPlan reports every expectation that fails", (t) => {
  const planner = open(sandbox(t).options);
  assertPlan(planner, { starts: ["telegram"], notStarts: ["canvas"] });
  assert.throws(
    () => assertPlan(planner, { starts: ["telegram", "canvas"], usable: ["weather_forecast"] }),
    ({ failures, why }) => failures.length === 2 && why.cause.code === "denied",
  );
});
