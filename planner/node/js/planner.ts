import { resolve } from "node:path";
import { PlugplanError } from "./errors.js";
import { addon, opened, type Snapshot } from "./native.js";
import type { Answers, HostInfo, OpenOptions, Request, Trigger } from "./protocol.js";
import { Triggers } from "./triggers.js";

export type Op = Request["op"];
/** The protocol's answer to one kind of request. */
export type Response<O extends Op> = Answers[O] & { host: HostInfo };
/** The fields of a request, other than `op` and those that a method takes by position. */
export type Fields<O extends Op, Positional extends string = never> = Omit<
  Extract<Request, { op: O }>,
  "op" | Positional
>;
/** As `OpenOptions`, which come from Rust, but `process.env` and a host's own config type fit as they are. */
export type Options = Omit<OpenOptions, "config" | "env"> & {
  /** The path of the host's config file, or the config itself. */
  config?: string | object;
  /** The host's environment, in place of `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
};

/** One installation. Its answers come from a snapshot, which only `refresh` replaces. */
export class Planner {
  #snapshot: Snapshot;
  #triggers: Triggers | undefined;
  #refreshesBegun = 0;
  #refreshShown = 0;

  /** @internal */
  constructor(snapshot: Snapshot) {
    this.#snapshot = snapshot;
  }

  /** Answers any request of the protocol. */
  request<O extends Op>(request: Request & { op: O }): Response<O> {
    const response = JSON.parse(this.#snapshot.answer(JSON.stringify(request ?? null)));
    if (response.error) throw new PlugplanError(response.error);
    return response;
  }

  /** The plugins that load for an event, with the reasons. */
  plan(trigger: Trigger, options?: Fields<"plan", "trigger">): Response<"plan"> {
    this.#triggers ??= new Triggers(this.#snapshot);
    const looked = options === undefined ? this.#triggers.plan(trigger) : undefined;
    return looked ?? this.request({ ...options, op: "plan", trigger });
  }

  /** Whether the host starts, and its problems with their fixes. */
  status(): Response<"status"> {
    return this.request({ op: "status" });
  }

  /** What each plugin adds to a start of OpenClaw's gateway. */
  cost(): Response<"cost"> {
    return this.request({ op: "cost" });
  }

  /** The plugins, what becomes of each, and the candidates that were turned down. */
  list(): Response<"list"> {
    return this.request({ op: "list" });
  }

  /** The declared tools, and whether each can be used. */
  tools(options?: Fields<"tools">): Response<"tools"> {
    return this.request({ ...options, op: "tools" });
  }

  /** The plugins that own a contract, or one id of it. */
  owners(contract: string, id?: string): Response<"owners"> {
    return this.request({ op: "owners", contract, id });
  }

  /** Why a plugin, tool, command, channel or provider is there or missing, and how to change that. */
  why(name: string, options?: Fields<"why", "name">): Response<"why"> {
    return this.request({ ...options, op: "why", name });
  }

  /** Faults in these plugin folders, or else in the whole installation. */
  check(paths: string | string[] = [], options?: Fields<"check", "paths">): Response<"check"> {
    return this.request({ ...options, op: "check", paths: [paths].flat() });
  }

  /** What another config, a new plugin or an upgrade would start and stop. Nothing is written. */
  diff(change: Fields<"diff">): Response<"diff"> {
    return this.request({ ...change, op: "diff" });
  }

  /** Catches up with the files. If they cannot be read it throws, and the answers stay as they were. */
  refresh(): this {
    return this.#show(++this.#refreshesBegun, opened(this.#snapshot.refresh()));
  }

  /** As `refresh`, off the event loop. Meanwhile the old snapshot answers. */
  async refreshAsync(): Promise<this> {
    const number = ++this.#refreshesBegun;
    return this.#show(number, opened(await this.#snapshot.refreshAsync()));
  }

  /** A slow refresh must not undo one that began after it. */
  #show(number: number, snapshot: Snapshot): this {
    if (number > this.#refreshShown) {
      this.#refreshShown = number;
      this.#snapshot = snapshot;
      this.#triggers = undefined;
    }
    return this;
  }
}

/** A worker thread or a test runner has its own `process.env`, which native code cannot see. */
function optionsJson(options: Options): string {
  if (typeof options !== "object" || options === null) {
    throw new PlugplanError({ code: "bad-options", message: "the options must be an object" });
  }
  const variables = Object.entries(options.env ?? process.env).filter(([, value]) => value != null);
  const env = Object.fromEntries(variables.map(([name, value]) => [name, String(value)]));
  const { cwd = "" } = options;
  return JSON.stringify({ ...options, env, cwd: typeof cwd === "string" ? resolve(cwd) : cwd });
}

/** Finds the installation, checks its index against the files and rebuilds what changed. */
export function open(options: Options = {}): Planner {
  return new Planner(opened(addon.open(optionsJson(options))));
}

/** As `open`, off the event loop. */
export async function openAsync(options: Options = {}): Promise<Planner> {
  return new Planner(opened(await addon.openAsync(optionsJson(options))));
}
