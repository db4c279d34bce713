// plugplan as an OpenClaw plugin. docs/gateway.md says what it does.
import { chatReply, statusTool, whyTool } from "./answers.js";
import { messageOf, run } from "./command.js";
import type { PluginApi, ServiceHealth } from "./openclaw.js";
import { reportStart } from "./startup.js";

const DESCRIPTION = "Say which plugins load, and why";

async function runForTerminal(api: PluginApi, words: string[]): Promise<void> {
  const failed = (error: unknown) => ({ stdout: "", stderr: `error: ${messageOf(error)}\n`, code: 2 });
  const { stdout, stderr, code } = await run(api, words).catch(failed);
  process.stdout.write(stdout);
  process.stderr.write(stderr);
  process.exitCode = code ?? 2;
}

export const id = "plugplan";

export function register(api: PluginApi): void {
  // Only a service can report to health checks.
  let health: ServiceHealth | undefined;
  api.registerService({
    id: "plugplan",
    start(context) {
      health = context.serviceHealth;
    },
  });
  // The gateway does not wait for the report, and a logger that has been retired must not make it fail.
  api.on("gateway_start", () => void reportStart(api, () => health).catch(() => {}));

  api.registerTool((context) => whyTool(api, context), { name: "plugplan_why" });
  api.registerTool((context) => statusTool(api, context), { name: "plugplan_status" });
  api.registerCommand({
    name: "plugplan",
    description: DESCRIPTION,
    acceptsArgs: true,
    requireAuth: true,
    // A chat has no scopes, so there this admits the owner alone.
    requiredScopes: ["operator.write"],
    handler: (context) => chatReply(api, context),
  });
  api.registerCli(
    ({ program }) => {
      const command = program.command("plugplan").description(DESCRIPTION).argument("[words...]");
      command
        .allowUnknownOption()
        .helpOption(false)
        .action((words) => runForTerminal(api, words));
    },
    { descriptors: [{ name: "plugplan", description: DESCRIPTION, hasSubcommands: true }] },
  );
}
