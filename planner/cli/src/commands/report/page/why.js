// A plugin's `why`, as its row shows it once opened.

/** @type {(title: string, items: HTMLElement[], list?: string) => Child} */
const section = (title, items, list = "ul.plain") =>
  items.length > 0 && element("section", element("h3", title), element(list, ...items));

/** @param {Cause} cause @param {string | null} root Files in this folder go by their short names. */
function causeItem({ message, path, line, key, field }, root) {
  const file = path?.startsWith(`${root}/`) ? path.slice(`${root}/`.length) : path;
  const where = [key ?? field, file && place(file, line)].filter(Boolean).join(" in ");
  return element("li", prose("p", message), where && element("code.faint", where));
}

/**
 * As one word for a POSIX shell.
 * @param {string} id
 */
const shellWord = (id) => (/^\w[\w@./-]*$/.test(id) ? id : `-- '${id.replaceAll("'", "'\\''")}'`);

/** @param {Explained} plugin */
function eventItems({ why, doubtfulTools }) {
  const doubtful = new Set(doubtfulTools.map(({ name }) => name));
  const events = why.events.filter(({ kind, key }) => kind !== "tool" || !doubtful.has(key));
  return [...Map.groupBy(events, (event) => event.kind)].map(([kind, alike]) => {
    const keys = alike.map((event) => event.key);
    return element("li", element("span.faint", `${kind} `), element("code", keys.join(", ")));
  });
}

/** @param {Explained["doubtfulTools"]} tools */
function toolItems(tools) {
  return [...Map.groupBy(tools, (tool) => tool.message)].map(([message, alike]) =>
    element("li", element("code", alike.map((tool) => tool.name).join(", ")), prose("p.faint", message)),
  );
}

/** @param {Explained} plugin */
function whyPanel(plugin) {
  const { id, name, description, state, why, hasAllFixes, doubtfulTools } = plugin;
  const needs = why.dependencies.map(({ pluginId, status, inCycle }) =>
    element(
      "li",
      pluginIds.has(pluginId) ? pluginLink("link", pluginId, pluginId) : pluginId,
      ` ${status.replace("-", " ")}${inCycle ? ", in a cycle" : ""}`,
    ),
  );
  const fixes = hasAllFixes
    ? why.fixes.map((fix) => fixItem(fix, id))
    : [element("li", "Run ", element("code", `plugplan why ${shellWord(id)}`), " for the edits.")];
  const item = (/** @type {Cause} */ cause) => causeItem(cause, why.rootDir);
  // The first step says where the plugin is.
  const chain = why.chain.map((cause, at) => (at === 0 ? causeItem(cause, null) : item(cause)));
  const findings = findingsByPlugin.get(id) ?? [];
  const isReported = (/** @type {Cause} */ cause) =>
    findings.some((it) => it.path === cause.path && it.line === cause.line);
  const isInChain = (/** @type {Cause} */ cause) =>
    why.chain.some((it) => it.message === cause.message && it.key === cause.key);
  return element(
    "div.why",
    (name || description) && element("p.blurb", name && element("strong", `${name} `), description),
    element(
      "div",
      section("How it is decided", chain, "ol.chain"),
      section("Auto-enabled by", why.autoEnabledBy.filter((cause) => !isInChain(cause)).map(item)),
      section("Other copies", why.copies.map(item)),
      section("Dropped from the manifest", why.dropped.filter((cause) => !isReported(cause)).map(item)),
    ),
    element(
      "div",
      section(state === "blocked" ? "To fix it" : "To start it", fixes, "ul.plain.choices"),
      section(state === "disabled" ? "Once enabled, loads for" : "Loads for", eventItems(plugin)),
      section("Tools that cannot be used", toolItems(doubtfulTools.filter((tool) => tool.isUnusable))),
      section("Tools that may not be usable", toolItems(doubtfulTools.filter((tool) => !tool.isUnusable))),
      section("Requires", needs),
      section("Findings", findings.map(findingItem)),
    ),
    element("p.blurb.faint", `${why.caveats.join(" ")} `, pluginLink("link", id, "Link to this plugin")),
  );
}
