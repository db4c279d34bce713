#!/usr/bin/env node
// What `npx plugplan` runs. It starts the native command, and ends as that does.
import { spawn } from "node:child_process";
import { PlugplanError } from "./errors.js";
import { commandPath, unusable } from "./platform.js";

const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

function fail(cause: unknown): never {
  const error = cause instanceof PlugplanError ? cause : unusable(cause);
  console.error(`error: ${error.message}\nhelp: ${error.help}`);
  process.exit(2);
}

function run(): void {
  const child = spawn(commandPath(), process.argv.slice(2), { stdio: "inherit" });
  for (const signal of FORWARDED_SIGNALS) {
    process.on(signal, () => {
      // On Windows the console tells the child itself, and `kill` would end it before it could tidy up.
      if (process.platform !== "win32") child.kill(signal);
    });
  }
  child.on("error", fail);
  child.on("exit", (status, signal) => {
    process.exitCode = status ?? 1;
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  });
}

try {
  run();
} catch (error) {
  fail(error);
}
