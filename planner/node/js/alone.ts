import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Options, open, type Planner } from "./planner.js";

/**
 * Opens one plugin folder as if it were freshly installed and enabled in an empty home, so that a test gives the same
 * result on every machine. No host need be installed, and nothing is written. `options` override any of that.
 */
export function openPlugin(folder: string, options: Options = {}): Planner {
  const env = { HOME: join(tmpdir(), `plugplan-${randomUUID()}`), ...options.env };
  const alone: Options = { index: false, ...options, env, roots: [folder, ...(options.roots ?? [])] };
  const planner = open(alone);
  const { plugins, host } = planner.list();
  if (options.config !== undefined || host.name !== "openclaw") return planner;
  const own = plugins.filter(({ origin }) => origin === "config");
  const entries = Object.fromEntries(own.map(({ id }) => [id, { enabled: true }]));
  return open({ ...alone, config: { plugins: { entries } } });
}
