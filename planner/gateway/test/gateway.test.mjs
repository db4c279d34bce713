// The packed plugin in a real gateway. `npm run test:gateway` runs this with no network; OPENCLAW_PACKAGE is the host.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { on, once } from "node:events";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { CONFIG, sandbox } from "../../node/test/support.mjs";

const TOKEN = "scratch-token-0123456789";
const PATIENCE_MS = 90_000;
const entry = join(process.env.OPENCLAW_PACKAGE, "openclaw.mjs");
const { version } = JSON.parse(readFileSync(join(process.env.OPENCLAW_PACKAGE, "package.json"), "utf8"));
const isBefore2026_8 = version.localeCompare("2026.8", "en", { numeric: true }) < 0;

/** The arguments with which docs/gateway.md installs the plugin in this release. */
function documentedInstall() {
  const row = isBefore2026_8 ? "Before" : "From";
  const page = readFileSync(new URL("../../../docs/gateway.md", import.meta.url), "utf8");
  return page.match(new RegExp(`\\| ${row} 2026\\.8 \\| \`openclaw (.+)\` \\|`))[1].split(" ");
}

async function eventually(what, read, pattern) {
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline && !pattern.test(await read())) await sleep(250);
  assert.match(await read(), pattern, `${what}: ${await read()}`);
}

async function invoke(tool, args) {
  const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
  const body = JSON.stringify({ tool, args });
  return (await fetch("http://127.0.0.1:18789/tools/invoke", { method: "POST", headers, body })).text();
}

/** In milliseconds. It is printed for docs/performance.md, and nothing depends on it. */
async function medianTime(call) {
  const times = [];
  for (let run = 0; run < 11; run++) {
    const start = performance.now();
    await call();
    times.push(Math.round(performance.now() - start));
  }
  return times.sort((left, right) => left - right)[5];
}

/** Says something as the owner, and gives the reply. */
async function chat(message) {
  const socket = new WebSocket("ws://127.0.0.1:18789");
  const send = (method, params) => socket.send(JSON.stringify({ type: "req", id: method, method, params }));
  const client = { id: "gateway-client", version: "1", platform: "linux", mode: "backend" };
  const login = { role: "operator", scopes: ["operator.admin"], auth: { token: TOKEN } };
  try {
    for await (const [{ data }] of on(socket, "message", { signal: AbortSignal.timeout(PATIENCE_MS) })) {
      const { event, id, payload } = JSON.parse(data);
      if (event === "connect.challenge") send("connect", { minProtocol: 1, maxProtocol: 9, client, ...login });
      if (id === "connect") send("chat.send", { sessionKey: "agent:main:main", message, idempotencyKey: "one" });
      if (event === "chat" && payload.state === "final") return payload.message.content[0].text;
    }
  } finally {
    socket.close();
  }
}

test("the packed plugin installs, reports at the start, and answers whatever is damaged", async (t) => {
  assert.deepEqual(Object.keys(networkInterfaces()), ["lo"]);
  const { root, write, addPlugin } = sandbox(t);
  const home = join(root, "home");
  rmSync(home, { recursive: true });
  addPlugin("home/.openclaw/extensions/guard", { id: "guard" });
  write(CONFIG, {
    gateway: { mode: "local", auth: { mode: "token", token: TOKEN } },
    logging: { file: join(root, "gateway.log") },
    tools: { profile: "coding" },
    plugins: { entries: { guard: { enabled: true } } },
  });
  const env = {
    HOME: home,
    TMPDIR: root,
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    NO_COLOR: "1",
    OPENCLAW_DISABLE_BONJOUR: "1",
    OPENCLAW_NO_AUTO_UPDATE: "1",
    npm_config_offline: "true",
  };
  const run = (program, args, cwd = home) =>
    execFileSync(program, args, { cwd, env, encoding: "utf8", timeout: PATIENCE_MS });
  const openclaw = (...args) => run(process.execPath, [entry, ...args]);

  const folder = fileURLToPath(new URL("..", import.meta.url));
  run("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", home], folder);
  openclaw(...documentedInstall());
  openclaw("config", "set", "plugins.entries.plugplan.config.require", '["guard"]', "--strict-json");
  assert.match(openclaw("plugplan", "why", "guard", "--verbose"), /guard: idle/);

  const gateway = spawn(process.execPath, [entry, "gateway", "run"], {
    cwd: home,
    env: { ...env, OPENCLAW_GATEWAY_STARTUP_TRACE: "1" },
    detached: true,
  });
  let log = "";
  for (const stream of [gateway.stdout, gateway.stderr]) stream.on("data", (text) => (log += text));
  try {
    const line = /plugplan: the required plugin guard does not start: .* Or run: openclaw config set/;
    await eventually("the startup line", () => log, line);
    const health = () => JSON.stringify(JSON.parse(openclaw("gateway", "call", "health", "--json")).plugins.errors);
    if (!isBefore2026_8) await eventually("the health check", health, /the required plugin guard/);
    assert.match(await invoke("plugplan_why", { name: "guard" }), /guard: idle/);
    assert.match(await chat("/plugplan why guard"), /guard: idle/);

    t.diagnostic(`plugplan_why: ${await medianTime(() => invoke("plugplan_why", { name: "guard" }))} ms`);
    t.diagnostic(`plugplan_status: ${await medianTime(() => invoke("plugplan_status", {}))} ms`);

    const cache = join(home, ".cache/plugplan");
    for (const index of readdirSync(cache)) writeFileSync(join(cache, index), "damaged");
    const status = await invoke("plugplan_status", {});
    assert.match(status, /The last start, at .* loaded/);
    assert.ok(!status.includes(TOKEN));
    write(CONFIG, readFileSync(join(root, CONFIG), "utf8").slice(0, -20));
    assert.match(await invoke("plugplan_status", {}), /invalid JSON5/);
    assert.equal(gateway.exitCode, null);
    t.diagnostic(log.match(/plugin\.plugplan .*/)[0]);
  } finally {
    const ended = gateway.exitCode ?? once(gateway, "exit");
    if (gateway.exitCode === null) process.kill(-gateway.pid, "SIGKILL");
    await ended;
  }
});
