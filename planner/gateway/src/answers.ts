// The answers for the agent's tools and for the chat command.
import { messageOf, runInGateway } from "./command.js";
import type { PluginApi, Sender, Tool } from "./openclaw.js";

const MAX_NAME_LENGTH = 200;
const NOT_THE_OWNER = "Only the owner of this gateway may ask plugplan.";
const CHAT_USAGE = "Usage: /plugplan, /plugplan why NAME or /plugplan cost";
const FENCE = "```";

/** Never rejects. */
async function answer(api: PluginApi, sender: Sender, words: string[]): Promise<string> {
  if (sender.senderIsOwner === false) return NOT_THE_OWNER;
  try {
    const { stdout, stderr } = await runInGateway(api, words);
    return `${stdout}${stderr}`.trim() || "plugplan gave no answer.";
  } catch (error) {
    return `plugplan could not run: ${messageOf(error)}`;
  }
}

/** After `--`, no name is taken for a flag. */
function whyWords(name: unknown, agentId?: string): string[] {
  const agent = agentId ? [`--agent=${agentId}`] : [];
  return ["why", ...agent, "--", String(name ?? "").slice(0, MAX_NAME_LENGTH)];
}

function toolResult(text: string) {
  return { content: [{ type: "text", text }], details: {} };
}

export function whyTool(api: PluginApi, context: Sender & { agentId?: string }): Tool {
  const name = { type: "string", description: "A plugin, tool, /command, channel, provider, model or skill" };
  return {
    name: "plugplan_why",
    label: "Why is it missing?",
    description:
      "Explains why a tool, plugin, channel, model, command or skill of this gateway is missing or does not work, " +
      "and gives the commands that would fix it. It changes nothing.",
    parameters: { type: "object", properties: { name }, required: ["name"], additionalProperties: false },
    execute: async (_, params) => toolResult(await answer(api, context, whyWords(params?.name, context.agentId))),
  };
}

export function statusTool(api: PluginApi, context: Sender): Tool {
  return {
    name: "plugplan_status",
    label: "Plugin status",
    description:
      "Lists the problems of this gateway's plugins and config, worst first, with fixes. It changes nothing.",
    parameters: { type: "object", properties: {}, additionalProperties: false },
    execute: async () => toolResult(await answer(api, context, ["status"])),
  };
}

export async function chatReply(api: PluginApi, context: Sender & { args?: string }): Promise<{ text: string }> {
  const [first, ...rest] = (context.args ?? "").trim().split(/\s+/);
  const question = first.toLowerCase() || "status";
  const isWhole = question === "why" ? rest.length > 0 : ["status", "cost"].includes(question) && rest.length === 0;
  if (!isWhole) return { text: CHAT_USAGE };
  const text = await answer(api, context, question === "why" ? whyWords(rest.join(" ")) : [question]);
  // Within a fence, a chat app keeps the columns and takes nothing for markup. No text may close the fence.
  return { text: [FENCE, text.replace(/`{3,}/g, "`"), FENCE].join("\n") };
}
