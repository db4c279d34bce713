// A fix, of a plugin or of a finding.

const MAX_NAMES_SHOWN = 12;

/** @param {Protocol["why"]["fixes"][number]} fix @param {string | null} id The plugin that it is for. */
function fixItem({ description, edits, commands, starts, stops }, id) {
  const others = starts.filter((other) => other !== id);
  const files = edits.map(({ path, line }) => `in ${place(path, line ?? null)}`);
  const words = [prose("p", description), ...files.map((file) => element("p", element("code.faint", file)))];
  const hasCommands = commands.length > 0;
  const copied = hasCommands ? commands.map((line) => element("p", element("code", line))) : words;
  const text = (hasCommands ? commands : [description, ...files]).join("\n");
  return element(
    "li",
    ...(hasCommands ? words : []),
    element("div.copyable", element("div", ...copied), copyButton(text)),
    others.length > 0 && element("p.faint", `Also starts ${joined(others, MAX_NAMES_SHOWN)}`),
    stops.length > 0 && element("p.stops", `Stops ${joined(stops, MAX_NAMES_SHOWN)}`),
  );
}
