import { PlugplanError } from "./errors.js";
import { addonPath, unusable } from "./platform.js";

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
  const path = addonPath();
  try {
    return require(path);
  } catch (cause) {
    throw unusable(cause);
  }
}

export const addon = load();

export function opened(opening: Opening): Snapshot {
  if (typeof opening === "string") throw new PlugplanError(JSON.parse(opening).error);
  return opening;
}
