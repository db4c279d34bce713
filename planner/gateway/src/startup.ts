// Says, once the gateway is up, which of the plugins that should run do not.
import { learnIfNew, messageOf, runInGateway } from "./command.js";
import type { PluginApi, ServiceHealth } from "./openclaw.js";

// These are parts of the answers in docs/protocol.md.
interface Problem {
  level: string;
  code: string;
  message: string;
  help: string | null;
  pluginId: string | null;
}

interface Why {
  pluginId: string | null;
  state: string;
  cause: { message: string };
  fixes: { description: string; commands: string[] }[];
}

/** Each `why` searches for fixes, and nobody reads more lines than this. */
const MAX_PLUGINS = 50;
/** A plugin in one of these states never runs. */
const DEAD_STATES = ["idle", "fails", "blocked"];
/** With any other state, only these findings say that the user wanted more of it. */
const UNMET_WISHES = ["enabled-but-off", "owner-off", "not-started"];

async function ask<Answer>(api: PluginApi, requests: object[]): Promise<Answer[]> {
  if (requests.length === 0) return [];
  const input = requests.map((request) => `${JSON.stringify(request)}\n`).join("");
  const { stdout, stderr } = await runInGateway(api, ["batch"], input);
  const lines = stdout.split("\n").filter(Boolean);
  const answers = lines.map((line) => JSON.parse(line));
  const failure = answers.find((answer) => answer.error)?.error.message;
  if (failure || answers.length !== requests.length) throw new Error(failure ?? stderr);
  return answers;
}

/** `undefined` for a plugin that runs as it should. */
function complaint(id: string, why: Why, problems: Problem[], isRequired: boolean): string | undefined {
  const own = problems.filter((problem) => problem.pluginId === why.pluginId);
  const logged = own.find(({ code, level }) => code === "load-failed" && level === "error");
  if (logged) return `${id} did not load: ${logged.message}. Fix: ${logged.help}`;
  if (why.state === "starts") return;
  if (!isRequired && !DEAD_STATES.includes(why.state) && !own.some(({ code }) => UNMET_WISHES.includes(code))) return;
  // The best fix may have no command, and a log is read far from the files.
  const [best, ...others] = why.fixes;
  const byCommand = best?.commands.length ? undefined : others.find((fix) => fix.commands.length > 0);
  const workaround = byCommand ? `. Or run: ${byCommand.commands.join(" && ")}` : "";
  const remedy = best ? `. Fix: ${best.commands.join(" && ") || best.description}${workaround}` : "";
  return `${id} does not start: ${why.cause.message}${remedy}`;
}

/** A manifest's text must not add lines to the log, or steer a terminal. */
function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]+/gu, " ").trim();
}

/** Logs the lines about plugins that are not required, and gives those about the others. */
async function logComplaints(api: PluginApi, required: string[]): Promise<string[]> {
  const [{ problems }] = await ask<{ problems: Problem[] }>(api, [{ op: "status" }]);
  const suspects = [...new Set(problems.flatMap((problem) => problem.pluginId ?? []))];
  const isRequired = (id: string) => required.some((name) => name.toLowerCase() === id.toLowerCase());
  const others = suspects.filter((id) => !isRequired(id));
  const ids = [...required, ...others.slice(0, MAX_PLUGINS)];
  const requests = ids.map((name) => ({ op: "why", name }));
  const errors = [];
  for (const [at, why] of (await ask<Why>(api, requests)).entries()) {
    const line = complaint(ids[at], why, problems, isRequired(ids[at]));
    if (line === undefined) continue;
    if (isRequired(ids[at])) errors.push(oneLine(`the required plugin ${line}`));
    else api.logger.warn(oneLine(`plugplan: ${line}`));
  }
  if (others.length > MAX_PLUGINS)
    api.logger.warn("plugplan: more plugins have problems; see `openclaw plugplan check`");
  return errors;
}

/** `health` is asked late, as the gateway may start services after its hooks. */
export async function reportStart(api: PluginApi, health: () => ServiceHealth | undefined): Promise<void> {
  const required = [...new Set((api.pluginConfig?.require ?? []).map((id) => id.trim()))];
  let errors: string[] = [];
  try {
    await learnIfNew(api);
    errors = await logComplaints(api, required);
  } catch (error) {
    const line = oneLine(`cannot check the plugins: ${messageOf(error)}`);
    // A health check must not pass for want of an answer.
    if (required.length > 0) errors = [line];
    else api.logger.warn(`plugplan: ${line}`);
  }
  for (const line of errors) api.logger.error(`plugplan: ${line}`);
  if (errors.length > 0) health()?.reportFailure(new Error(errors.join("; ")));
  else health()?.clearFailure();
}
