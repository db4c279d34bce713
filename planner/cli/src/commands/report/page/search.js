// Which plugins and findings the address's search and filters leave.

/** @param {Finding} finding */
const wordsOfFinding = ({ pluginId, level, code, message, path, help }) => [pluginId, level, code, message, path, help];

/** @param {Explained} plugin */
function wordsOfPlugin(plugin) {
  const { id, name, description, version, origin, state, code, message, reasons, keys, why } = plugin;
  const events = why.events.map(({ kind, key }) => `${kind} ${key}`);
  const tools = plugin.doubtfulTools.map((tool) => `tool ${tool.name}`);
  const findings = (findingsByPlugin.get(id) ?? []).flatMap(wordsOfFinding);
  const causes = why.chain.map((cause) => cause.key);
  const facts = [id, name, description, version, origin, state, code, message];
  return [facts, reasons, keys, causes, events, tools, findings].flat();
}

/**
 * What the search names, such as "tool", if the plugin owns that.
 * @param {Explained} plugin
 */
function ownedKind({ why, doubtfulTools }) {
  const owned = [...why.events, ...doubtfulTools.map(({ name }) => ({ kind: "tool", key: name }))];
  return owned.find(({ key }) => key.toLowerCase() === address.q.trim().toLowerCase())?.kind;
}

/** @type {(words: (string | null | undefined)[]) => string} */
const searchText = (words) => words.join("\n").toLowerCase();

const pluginTexts = new Map(report.plugins.map((plugin) => [plugin, searchText(wordsOfPlugin(plugin))]));

function filtered() {
  // Whoever pastes a list or a part of a message brings its commas and quotes along.
  const words = address.q.toLowerCase().split(/[\s,"'`]+/);
  const matches = (text = "") => words.every((word) => text.includes(word));
  const chosen = report.plugins.filter(
    ({ state, origin }) =>
      (address.state.length === 0 || address.state.includes(state)) && ["", origin].includes(address.origin),
  );
  const ids = new Set(chosen.map(({ id }) => id));
  const findings = report.findings.filter(
    (finding) =>
      (chosen.length === report.plugins.length || ids.has(finding.pluginId ?? "")) &&
      matches(searchText(wordsOfFinding(finding))),
  );
  return { plugins: chosen.filter((plugin) => matches(pluginTexts.get(plugin))), findings };
}
