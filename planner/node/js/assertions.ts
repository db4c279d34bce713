// Assertions that work in any test runner: they return, or throw an `AssertionError` that holds the `why`.
import { AssertionError } from "node:assert";
import type { Fields, Planner } from "./planner.js";
import type { Assertion, Cause, WhyAnswer } from "./protocol.js";

function causeLine({ message, code, path, line }: Cause): string {
  return `${message} [${code}]${path ? ` (${path}${line ? `:${line}` : ""})` : ""}`;
}

function whyLines({ name, pluginId, state, cause, dropped, nearMatches, fixes }: WhyAnswer): string[] {
  return [
    `${pluginId ?? name} (${state}): ${causeLine(cause)}`,
    ...dropped.map(causeLine).filter((line) => line !== causeLine(cause)),
    ...(nearMatches.length > 0 ? [`did you mean: ${nearMatches.join(", ")}`] : []),
    ...fixes.map(({ description }) => `fix: ${description}`),
  ];
}

/** A manifest's text must not steer the terminal that shows a failure. */
function defused(line: string): string {
  return line.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.charCodeAt(0).toString(16)}}`);
}

export class PlanAssertionError extends AssertionError {
  /** Each expectation that does not hold. */
  readonly failures: Assertion[];
  /** The explanation of the first failure that has one. */
  readonly why: WhyAnswer | undefined;

  constructor(failures: Assertion[]) {
    const lines = failures.flatMap(({ expected, found, why }) => [
      `Expected that ${expected}, but ${found}`,
      ...(why ? whyLines(why).map((line) => `  ${line}`) : []),
    ]);
    super({ message: lines.map(defused).join("\n"), stackStartFn: PlanAssertionError });
    // Runners print an error's enumerable fields in full, which would bury the message.
    this.failures = failures;
    this.why = failures.find(({ why }) => why)?.why ?? undefined;
    Object.defineProperties(this, { failures: { enumerable: false }, why: { enumerable: false } });
  }
}

/** Throws unless the plan is as expected. It takes what `plugplan assert` reads from a file. */
export function assertPlan(planner: Planner, expectations: Fields<"assert">): void {
  const { passed, results } = planner.request({ ...expectations, op: "assert" });
  if (!passed) throw new PlanAssertionError(results.filter(({ holds }) => !holds));
}

/** Assertions about one plugin. Each returns the same object, so they chain. */
export class PluginExpectation {
  readonly #planner: Planner;
  readonly #id: string;

  constructor(planner: Planner, id: string) {
    this.#planner = planner;
    this.#id = id;
  }

  #assert(expectations: Fields<"assert">): this {
    assertPlan(this.#planner, expectations);
    return this;
  }

  /** It is in the startup plan, for at least these reasons. */
  toStart(...reasons: string[]): this {
    return this.#assert({ starts: [{ id: this.#id, reasons }] });
  }

  notToStart(): this {
    return this.#assert({ notStarts: [this.#id] });
  }

  /** It loads for an event such as `command deploy`, for at least these reasons. */
  toLoadFor(event: string, ...reasons: string[]): this {
    return this.#assert({ events: [{ event, loads: [{ id: this.#id, reasons }] }] });
  }

  notToLoadFor(event: string): this {
    return this.#assert({ events: [{ event, notLoads: [this.#id] }] });
  }

  /** The host takes it for an owner of `id` under a contract, such as `speechProviders`. */
  toOwn(contract: string, id: string): this {
    const { effective } = this.#planner.owners(contract, id);
    if (effective.includes(this.#id)) return this;
    const expected = `\`${this.#id}\` owns \`${id}\` in ${contract}`;
    const found = effective.length > 0 ? `it belongs to ${effective.join(", ")}` : "no enabled plugin does";
    // Fixes that would start the plugin are beside the point.
    const why = this.#planner.why(this.#id);
    const fixes = why.state === "disabled" || why.state === "blocked" ? why.fixes : [];
    throw new PlanAssertionError([{ expected, holds: false, found, why: { ...why, fixes } }]);
  }

  toOwnTool(name: string): this {
    return this.toOwn("tools", name);
  }
}

/**
 * As in `expectPlugin(planner, "ledger").toStart().toOwnTool("ledger_add")`. It throws if no plugin has the id, since a
 * misspelt one would pass every `not`.
 */
export function expectPlugin(planner: Planner, id: string): PluginExpectation {
  if (!planner.request({ op: "outcome" }).plugins.some((plugin) => plugin.id === id)) {
    const [expected, found] = [`a plugin has the id \`${id}\``, "none does"];
    throw new PlanAssertionError([{ expected, holds: false, found, why: planner.why(id) }]);
  }
  return new PluginExpectation(planner, id);
}
