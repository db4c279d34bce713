import { PlugplanError } from "./errors.js";

/** One installation as it was when opened. See src/lib.rs. */
export interface Snapshot {
  answer(request: string): string;
  refresh(): Opening;
  refreshAsync(): Promise<Opening>;
  tables(): string;
  trigger(kind: number, key: string, pairs: Uint32Array): number;
}

/** The text is the protocol's error response. */
type Opening = Snapshot | string;

interface Addon {
  open(options: string): Opening;
  openAsync(options: string): Promise<Opening>;
}

function load(): Addon {
  const platform = `${process.platform}-${process.arch}`;
  try {
    return require(`./plugplan.${platform}.node`);
  } catch (cause) {
    const help = "run `npm pack` in planner/node on this kind of machine, and install that package";
    throw new PlugplanError({ code: "addon-unloadable", message: `no usable addon for ${platform}`, help }, { cause });
  }
}

export const addon = load();

export function opened(opening: Opening): Snapshot {
  if (typeof opening === "string") throw new PlugplanError(JSON.parse(opening).error);
  return opening;
}
