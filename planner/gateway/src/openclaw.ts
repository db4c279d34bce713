// The part of OpenClaw's plugin API that this plugin uses. It imports nothing from the host, so it suits any release.

export interface Finished {
  stdout: string;
  stderr: string;
  code: number | null;
}

export interface Sender {
  /** Absent where the host does not know, as in a scheduled run. */
  senderIsOwner?: boolean;
}

export interface Tool {
  name: string;
  label: string;
  description: string;
  parameters: object;
  execute(callId: string, params: Record<string, unknown>): Promise<{ content: object[]; details: object }>;
}

export interface ServiceHealth {
  reportFailure(error: Error): void;
  clearFailure(): void;
}

/** Of the `commander` package. */
export interface CliCommand {
  command(name: string): CliCommand;
  description(text: string): CliCommand;
  argument(name: string): CliCommand;
  allowUnknownOption(): CliCommand;
  helpOption(isOn: boolean): CliCommand;
  action(run: (words: string[]) => Promise<void>): CliCommand;
}

export interface PluginApi {
  /** The entry file, where it is installed. */
  source: string;
  pluginConfig?: { require?: string[] };
  logger: Record<"warn" | "error", (line: string) => void>;
  runtime: {
    system: {
      runCommandWithTimeout(
        argv: string[],
        options: { timeoutMs: number; input?: string; env: NodeJS.ProcessEnv },
      ): Promise<Finished>;
    };
  };
  on(hook: "gateway_start", handler: () => void): void;
  registerService(service: { id: string; start(context: { serviceHealth?: ServiceHealth }): void }): void;
  registerTool(factory: (context: Sender & { agentId?: string }) => Tool, options: { name: string }): void;
  registerCommand(command: {
    name: string;
    description: string;
    acceptsArgs: boolean;
    requireAuth: boolean;
    requiredScopes: string[];
    handler(context: Sender & { args?: string }): Promise<{ text: string }>;
  }): void;
  registerCli(
    register: (context: { program: CliCommand }) => void,
    options: { descriptors: { name: string; description: string; hasSubcommands: boolean }[] },
  ): void;
}
