import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const repository = fileURLToPath(new URL("../../..", import.meta.url));
/** The command, for the tests that compare with it or read its report. */
export const binary = process.env.PLUGPLAN_BINARY ?? join(repository, "target/debug/plugplan");
export const CONFIG = "home/.openclaw/openclaw.json";

/** A scratch copy of a host's demo, removed when the test ends. */
export function sandbox(test, host = "openclaw") {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "plugplan-")));
  test.after(() => rmSync(root, { recursive: true, force: true }));
  cpSync(join(repository, "fixtures", host), root, { recursive: true });
  const write = (path, contents) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), typeof contents === "string" ? contents : JSON.stringify(contents, null, 2));
  };
  const addPlugin = (folder, manifest) => {
    write(`${folder}/openclaw.plugin.json`, { configSchema: {}, ...manifest });
    write(`${folder}/index.js`, "export default (api) => globalThis.setUp(api);");
    return join(root, folder);
  };
  return { root, write, addPlugin, options: { hostDir: join(root, "host"), env: { HOME: join(root, "home") } } };
}
