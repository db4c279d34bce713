// Makes OpenClaw's trigger plans from the numbers that src/triggers.rs gives. No answer is kept between calls.
import type { Snapshot } from "./native.js";
import type { HostInfo, PlanAnswer, PlanEntry, Trigger } from "./protocol.js";

type Kind = "provider" | "command" | "channel" | "route" | "agentHarness" | "capability" | "cliBackend";

interface Tables {
  kinds: Record<Kind, number>;
  ids: string[];
  origins: string[];
  reasons: string[];
  host: HostInfo;
}

type Plan = PlanAnswer & { host: HostInfo };

/** Whether the trigger is just a kind and a key. The protocol refuses further fields. */
function hasTwoFields(trigger: Trigger): boolean {
  let count = 0;
  for (const _ in trigger) count++;
  return count === 2;
}

export class Triggers {
  readonly #snapshot: Snapshot;
  readonly #tables: Tables | null;
  readonly #pairs: Uint32Array;

  constructor(snapshot: Snapshot) {
    this.#snapshot = snapshot;
    this.#tables = JSON.parse(snapshot.tables());
    this.#pairs = new Uint32Array(2 * (this.#tables?.ids.length ?? 0) + 2);
  }

  /** `undefined` for all but a well-formed lookup: the protocol then answers, or says what is wrong. */
  plan(trigger: Trigger): Plan | undefined {
    const tables = this.#tables;
    if (tables === null || !hasTwoFields(trigger)) return undefined;
    switch (trigger.kind) {
      case "provider":
        return this.#plan(tables, tables.kinds.provider, trigger.provider);
      case "command":
        return this.#plan(tables, tables.kinds.command, trigger.command);
      case "channel":
        return this.#plan(tables, tables.kinds.channel, trigger.channel);
      case "route":
        return this.#plan(tables, tables.kinds.route, trigger.route);
      case "agentHarness":
        return this.#plan(tables, tables.kinds.agentHarness, trigger.runtime);
      case "capability": {
        // A word that is no capability finds nothing, too.
        const plan = this.#plan(tables, tables.kinds.capability, trigger.capability);
        return plan?.entries.length ? plan : undefined;
      }
      default:
        return undefined;
    }
  }

  #plan(tables: Tables, lookup: number, key: unknown): Plan | undefined {
    if (typeof key !== "string") return undefined;
    const entries = this.#entries(tables, lookup, key);
    const pluginIds = entries.map((entry) => entry.pluginId);
    const host = { ...tables.host };
    return lookup === tables.kinds.provider || lookup === tables.kinds.agentHarness
      ? { pluginIds, entries, fallbacks: this.#entries(tables, tables.kinds.cliBackend, key), host }
      : { pluginIds, entries, host };
  }

  #entries({ ids, origins, reasons: labels }: Tables, lookup: number, key: string): PlanEntry[] {
    const pairs = this.#pairs;
    const end = 2 * this.#snapshot.trigger(lookup, key, pairs);
    const entries: PlanEntry[] = [];
    for (let at = 0; at < end; at += 2) {
      const reasons: string[] = [];
      for (let bits = pairs[at + 1]; bits !== 0; bits &= bits - 1) reasons.push(labels[31 - Math.clz32(bits & -bits)]);
      entries.push({ pluginId: ids[pairs[at]], origin: origins[pairs[at]], reasons });
    }
    return entries;
  }
}
