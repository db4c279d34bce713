import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { PlugplanError } from "./errors.js";

const PLATFORM = `${process.platform}-${process.arch}`;

/**
 * The folder of the addon and the command. A package that was packed on this kind of machine holds them itself. A
 * released one has an optional dependency for each platform, of which npm installs the one that fits.
 */
function nativeFolder(): string {
  const own = join(__dirname, PLATFORM);
  if (existsSync(own)) return own;
  try {
    return dirname(require.resolve(`@plugplan/${PLATFORM}/package.json`));
  } catch (cause) {
    throw unusable(cause);
  }
}

/** The error for native files that are missing, or that this system cannot run. */
export function unusable(cause: unknown): PlugplanError {
  const help =
    `install @plugplan/${PLATFORM} beside it, or run \`npm pack\` in planner/node on this kind of machine. ` +
    "On Alpine, the released command runs, but the library needs such a build";
  return new PlugplanError({ code: "addon-unloadable", message: `no usable build for ${PLATFORM}`, help }, { cause });
}

export function addonPath(): string {
  return join(nativeFolder(), "plugplan.node");
}

/** The `plugplan` command that comes with this package, for a program that would rather start it than load the addon. */
export function commandPath(): string {
  return join(nativeFolder(), process.platform === "win32" ? "plugplan.exe" : "plugplan");
}
