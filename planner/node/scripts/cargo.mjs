// Runs `cargo build`, and says where it put things.
import { execFileSync } from "node:child_process";

/**
 * @param {string[]} args
 * @param {"build" | "zigbuild"} verb
 * @returns {{library: string, command: string}}
 */
export function cargoBuild(args, verb = "build") {
  const output = execFileSync("cargo", [verb, "--message-format=json-render-diagnostics", ...args], {
    encoding: "utf8",
    maxBuffer: 1 << 26,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const lines = output.trim().split("\n");
  const messages = lines.map((line) => JSON.parse(line));
  return {
    library: messages.findLast(({ target }) => target?.kind.includes("cdylib"))?.filenames[0],
    command: messages.findLast(({ executable }) => executable)?.executable,
  };
}
