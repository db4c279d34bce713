// Acts as `plugplan --host-dir DIR batch`, by way of a `serve` of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { binary } from "../support.mjs";

const socket = join(tmpdir(), `plugplan-${process.pid}.sock`);
const args = [...process.argv.slice(2, -1), "serve", "--socket", socket];
const server = spawn(binary, args, { stdio: ["ignore", "ignore", "pipe"] });
try {
  for await (const line of createInterface(server.stderr)) {
    if (line.includes("listening on")) break;
    console.error(line);
  }
  await pipeline(process.stdin, connect(socket), process.stdout);
} finally {
  if (server.kill()) await once(server, "exit");
}
