// The plugin on a stand-in for OpenClaw's API, with the real command and the demo installation.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { binary, CONFIG, sandbox } from "../../node/test/support.mjs";
import plugin from "../dist/index.js";

function load(t, pluginConfig) {
  const box = sandbox(t);
  const seen = { lines: [], tools: {} };
  const health = Promise.withResolvers();
  box.write("host/openclaw.mjs", "");
  process.argv[1] = join(box.root, "host/openclaw.mjs");
  const api = {
    source: fileURLToPath(new URL("../dist/index.js", import.meta.url)),
    pluginConfig,
    logger: { warn: (line) => seen.lines.push(`warn ${line}`), error: (line) => seen.lines.push(`error ${line}`) },
    runtime: {
      system: {
        async runCommandWithTimeout([program, ...args], { input, env }) {
          const ended = spawnSync(program, args, { input, env: { ...box.options.env, ...env }, encoding: "utf8" });
          return { ...ended, code: ended.status };
        },
      },
    },
    on: (_, handler) => Object.assign(seen, { handler }),
    registerService: ({ start }) =>
      start({
        serviceHealth: { reportFailure: (error) => health.resolve(error.message), clearFailure: health.resolve },
      }),
    registerTool: (factory, { name }) => Object.assign(seen.tools, { [name]: factory }),
    registerCommand: ({ handler }) => Object.assign(seen, { chat: handler }),
    registerCli() {},
  };
  plugin.register(api);
  const start = () => {
    seen.handler();
    return health.promise;
  };
  const call = async (tool, params, context = {}) =>
    (await seen.tools[tool](context).execute("1", params)).content[0].text;
  return { ...box, api, seen, start, call };
}

test("it passes plugplan's own check", () => {
  const folder = fileURLToPath(new URL("..", import.meta.url));
  const { status, stdout } = spawnSync(binary, ["check", folder, "--deny-warnings", "--release", "all"]);
  assert.equal(status, 0, String(stdout));
});

test("a start logs one line for each plugin that should run and does not", async (t) => {
  const { seen, start } = load(t);
  assert.equal(await start(), undefined);
  assert.equal(seen.lines.length, 1, seen.lines.join("\n"));
  assert.match(seen.lines[0], /^warn plugplan: spend-guard does not start: .* Or run: openclaw config set plugins/);
});

test("a required plugin that does not start fails the health check", async (t) => {
  const { seen, start } = load(t, { require: ["Telegram", "canvas", "no\nsuch"] });
  assert.match(
    await start(),
    /^the required plugin canvas does not start: the denylist .*; the required plugin no such /,
  );
  assert.equal(seen.lines.filter((line) => line.startsWith("error")).length, 2);
});

test("a config that cannot be read, or a command that cannot run, is said and not thrown", async (t) => {
  const { api, start, call, write } = load(t, { require: ["telegram"] });
  write(CONFIG, "{ gateway: ");
  assert.match(await start(), /^cannot check the plugins: .*invalid JSON5/);
  assert.match(await call("plugplan_status", {}), /invalid JSON5/);
  api.runtime.system.runCommandWithTimeout = () => Promise.reject(new Error("no such program"));
  assert.equal(await call("plugplan_why", { name: "a" }), "plugplan could not run: no such program");
});

test("the tools and the chat command answer anyone who is not known to be a stranger", async (t) => {
  const { seen, call } = load(t);
  assert.match(await call("plugplan_why", { name: "canvas" }, { senderIsOwner: true }), /^canvas: disabled/);
  assert.match(await call("plugplan_why", { name: "--help" }), /^--help: unknown/);
  assert.match(await call("plugplan_status", {}, { senderIsOwner: false }), /^Only the owner/);
  assert.match((await seen.chat({})).text, /^```\nOpenClaw 2026/);
  assert.match((await seen.chat({ args: " WHY  a```b" })).text, /^```\na`b: unknown/);
  assert.match((await seen.chat({ args: "why canvas", senderIsOwner: false })).text, /Only the owner/);
  assert.match((await seen.chat({ args: "history prune" })).text, /^Usage/);
});
