// The table of plugins, whose rows open to their `why`.

const ROWS_A_PAGE = 100;

/** @type {{ key: string, title: string, sortKey: (plugin: Explained) => string }[]} */
const COLUMNS = [
  { key: "id", title: "Plugin", sortKey: (plugin) => plugin.id },
  {
    key: "state",
    title: "State",
    sortKey: (plugin) => String(STATES.findIndex(({ state }) => state === plugin.state)),
  },
  { key: "cause", title: "Why", sortKey: (plugin) => plugin.message },
  { key: "origin", title: "Origin", sortKey: (plugin) => plugin.origin },
  { key: "version", title: "Version", sortKey: (plugin) => plugin.version ?? "" },
];
const collator = new Intl.Collator("en", { numeric: true });

/** @param {Explained} plugin */
function pluginRows(plugin) {
  const cell = Object.assign(element("td"), { colSpan: COLUMNS.length });
  const detail = element("tr.detail", cell);
  const toggle = element("button.toggle", plugin.id);
  const findings = (findingsByPlugin.get(plugin.id) ?? []).filter(({ level }) => level !== "note");
  const owned = ownedKind(plugin);
  const row = element(
    "tr.plugin",
    Object.assign(element("th", toggle), { scope: "row" }),
    element("td", stateBadge(plugin.state)),
    element(
      "td",
      owned && element("span.badge.note", `owns this ${owned}`),
      prose("span", ` ${plugin.message} `),
      ...levelBadges(findings),
    ),
    element("td.faint", plugin.origin),
    element("td.faint", plugin.version),
  );
  const sync = () => {
    detail.hidden = !address.open.includes(plugin.id);
    toggle.ariaExpanded = String(!detail.hidden);
    if (!detail.hidden && !cell.firstChild) cell.append(whyPanel(plugin));
  };
  // The button's clicks bubble here, the keyboard's among them.
  row.onclick = (event) => {
    if (event.target !== toggle && getSelection()?.isCollapsed === false) return;
    setAddress({ open: toggled(address.open, plugin.id) });
    sync();
  };
  sync();
  return [row, detail];
}

/** @param {(typeof COLUMNS)[number]} column @param {number} position */
function heading({ key, title }, position) {
  const sort = () => {
    go({ sort: address.sort === key ? `-${key}` : key });
    /** @type {HTMLElement} */ (document.querySelectorAll("thead button")[position]).focus();
  };
  const ariaSort = { [key]: "ascending", [`-${key}`]: "descending" }[address.sort] ?? null;
  return Object.assign(element("th", button("sort", sort, title)), { scope: "col", ariaSort });
}

/** @param {Explained[]} plugins */
function inOrder(plugins) {
  const sign = address.sort.startsWith("-") ? -1 : 1;
  const { sortKey } = COLUMNS.find(({ key }) => key === address.sort.replace(/^-/, "")) ?? COLUMNS[1];
  const sorted = plugins.toSorted((left, right) => sign * collator.compare(sortKey(left), sortKey(right)));
  // A plugin that is asked for by its id must not be lost among those that mention it, nor an open row on a later page.
  const named = sorted.filter(({ id }) => id.toLowerCase() === address.q.trim().toLowerCase());
  const owners = sorted.filter(ownedKind);
  const openLater = sorted.slice(spot.shown.plugins ?? ROWS_A_PAGE).filter(({ id }) => address.open.includes(id));
  return [...new Set([...named, ...owners, ...openLater, ...sorted])];
}

/** @param {Explained[]} plugins */
function tableView(plugins) {
  if (plugins.length === 0) return element("p.empty", "No plugin matches.");
  const table = element("table", element("thead", element("tr", ...COLUMNS.map(heading))));
  const draw = (/** @type {Explained[]} */ page) => element("tbody", ...page.flatMap(pluginRows));
  const whole = paged("plugins", inOrder(plugins), ROWS_A_PAGE, draw, table);
  whole.prepend(element("div.panel", table));
  return whole;
}
