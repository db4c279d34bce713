// Runs plugplan's command on the installation of the process that has loaded this plugin.
//
// A process of its own keeps the work off the gateway's event loop, cannot crash the gateway, and on macOS cannot
// release the locks that the gateway holds on its database.
import { readFile, realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Finished, PluginApi } from "./openclaw.js";

const TIMEOUT_MS = 60_000;
/** A little more than the command gives the learner. */
const LEARNING_TIMEOUT_MS = 660_000;

/**
 * At each start OpenClaw copies and hashes a plugin with its dependencies, which for the command would take longer
 * than all else. It passes over a `node_modules` that no dependency leads into, so the command runs from where it was
 * installed.
 */
function commandPath(api: PluginApi): string {
  const name = process.platform === "win32" ? "plugplan.exe" : "plugplan";
  return join(dirname(api.source), `node_modules/@plugplan/${process.platform}-${process.arch}`, name);
}

/** The `openclaw` package that is running, which need not be the one on PATH. */
async function hostFolder(): Promise<string | undefined> {
  let folder = await realpath(process.argv[1]).catch(() => process.cwd());
  while (folder !== dirname(folder)) {
    folder = dirname(folder);
    const manifest = await readFile(join(folder, "package.json"), "utf8")
      .then(JSON.parse)
      .catch(() => undefined);
    if (manifest?.name === "openclaw") return folder;
  }
}

export async function run(api: PluginApi, words: string[], input?: string, timeoutMs = TIMEOUT_MS): Promise<Finished> {
  const host = await hostFolder();
  const argv = [commandPath(api), ...(host ? ["--host-dir", host] : []), ...words];
  const env = { PLUGPLAN_HISTORY: "off", NO_COLOR: "1" };
  return api.runtime.system.runCommandWithTimeout(argv, { timeoutMs, input, env });
}

/** For the gateway's own process, whose variables are the ones that count. */
export function runInGateway(api: PluginApi, words: string[], input?: string): Promise<Finished> {
  const ambient = process.argv.includes("--ambient-channels") ? ["--ambient-channels"] : [];
  return run(api, ["--shell-env", "--no-learn", ...ambient, ...words], input);
}

/** Any command learns a release that it does not know. This one is run after the start, so that no question waits for it. */
export function learnIfNew(api: PluginApi): Promise<Finished> {
  return run(api, ["--shell-env", "index"], undefined, LEARNING_TIMEOUT_MS);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
