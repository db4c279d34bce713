// Times each request through the command, `batch`, the socket and the npm package, just after an edit of the config.
// HOME must be one of the benchmarks' homes, as its config is rewritten.
// usage: HOME=<a benchmark's home> node interfaces.mjs <the openclaw package folder>
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { open } from "../../planner/node/dist/index.mjs";

const MILLISECONDS_EACH = 400;
const MIN_RUNS = 5;

/** @typedef {import("../../planner/node/dist/index.mjs").Request} Request */
/** @type {[string, Request][]} */
const REQUESTS = [
  ["plan provider openai", { op: "plan", trigger: { kind: "provider", provider: "openai" } }],
  ["plan startup", { op: "plan", trigger: { kind: "startup" } }],
  ["list", { op: "list" }],
  ["status", { op: "status" }],
  ["check", { op: "check" }],
  ["why canvas", { op: "why", name: "canvas" }],
  ["show canvas", { op: "show", name: "canvas" }],
  ["tools", { op: "tools" }],
  ["owners tools", { op: "owners", contract: "tools" }],
  ["assert --starts memory-core", { op: "assert", starts: ["memory-core"] }],
  ["allowlist", { op: "allowlist" }],
  ["diff --set plugins.enabled=false", { op: "diff", set: { "plugins.enabled": false } }],
  ["cost", { op: "cost" }],
];

const hostDir = process.argv[2];
const native = `../../planner/node/dist/${process.platform}-${process.arch}/plugplan`;
const binary = fileURLToPath(new URL(native, import.meta.url));

const configFile = join(homedir(), ".openclaw/openclaw.json");
const config = JSON.parse(readFileSync(configFile, "utf8"));
assert.equal(config.channels?.telegram?.botToken, "1:sample", "HOME is not one of the benchmarks' homes");

function editConfig() {
  config.gateway.port = 1024 + ((config.gateway.port ?? 0) % 60_000);
  writeFileSync(configFile, JSON.stringify(config));
}

/**
 * The median in milliseconds.
 * @param {() => unknown} ask
 */
async function time(ask) {
  const times = [];
  for (const end = performance.now() + MILLISECONDS_EACH; times.length < MIN_RUNS || performance.now() < end; ) {
    editConfig();
    const start = performance.now();
    await ask();
    times.push(performance.now() - start);
  }
  return times.sort((left, right) => left - right)[times.length >> 1];
}

/**
 * An interface that takes one request a line. `index` makes it look at the files again.
 * @param {NodeJS.WritableStream} input
 * @param {NodeJS.ReadableStream} output
 */
function byLines(input, output) {
  const lines = createInterface(output)[Symbol.asyncIterator]();
  return async (/** @type {Request} */ request) => {
    input.write(`{"op":"index"}\n${JSON.stringify(request)}\n`);
    await lines.next();
    const { error, stale } = JSON.parse((await lines.next()).value);
    assert.equal(error ?? stale, undefined);
  };
}

/** @param {string} words */
function byCommand(words) {
  const { status } = spawnSync(binary, ["--host-dir", hostDir, "--json", ...words.split(" ")], { stdio: "ignore" });
  assert.ok(status === 0 || status === 1, `${words} ended with ${status}`);
}

const folder = mkdtempSync(join(tmpdir(), "plugplan-interfaces-"));
const socketPath = join(folder, "socket");
const batch = spawn(binary, ["--host-dir", hostDir, "batch"]);
const server = spawn(binary, ["--host-dir", hostDir, "serve", "--socket", socketPath]);
try {
  // Its first words say that it listens.
  await once(server.stderr, "data");
  const socket = connect(socketPath);
  const planner = open({ hostDir });
  const [byBatch, bySocket] = [byLines(batch.stdin, batch.stdout), byLines(socket, socket)];
  console.log("| Request | Command | `batch` | Socket | Node |\n| --- | ---: | ---: | ---: | ---: |");
  for (const [words, request] of REQUESTS) {
    const times = [
      await time(() => byCommand(words)),
      await time(() => byBatch(request)),
      await time(() => bySocket(request)),
      await time(() => planner.refresh().request(request)),
    ];
    console.log(`| \`${words}\` | ${times.map((median) => Number(median.toPrecision(2))).join(" | ")} |`);
  }
  socket.destroy();
} finally {
  batch.kill();
  server.kill();
  await once(server, "exit");
  rmSync(folder, { recursive: true });
}
