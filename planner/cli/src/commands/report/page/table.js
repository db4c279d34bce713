// The table of plugins, whose rows open to their `why`.

const ROWS_A_PAGE = 100;

/** @type {{ title: string, sortKey: (plugin: Explained) => string }[]} */
const COLUMNS = [
  { title: "Plugin", sortKey: (plugin) => plugin.id },
  { title: "State", sortKey: (plugin) => String(STATES.findIndex(({ state }) => state === plugin.state)) },
  { title: "Why", sortKey: (plugin) => plugin.message },
  { title: "Origin", sortKey: (plugin) => plugin.origin },
  { title: "Version", sortKey: (plugin) => plugin.version ?? "" },
];
const collator = new Intl.Collator("en", { numeric: true });
const order = { column: COLUMNS[1], sign: 1 };
/** @type {Set<Explained>} */
const openRows = new Set();

/** @param {Explained} plugin */
function pluginRows(plugin) {
  const cell = Object.assign(element("td"), { colSpan: COLUMNS.length });
  const detail = element("tr.detail", cell);
  const toggle = element("button.toggle", plugin.id);
  const findings = (findingsByPlugin.get(plugin.id) ?? []).filter(({ level }) => level !== "note");
  const row = element(
    "tr.plugin",
    Object.assign(element("th", toggle), { scope: "row" }),
    element("td", stateBadge(plugin.state)),
    element("td", prose("span", `${plugin.message} `), ...levelBadges(findings)),
    element("td.faint", plugin.origin),
    element("td.faint", plugin.version),
  );
  const sync = () => {
    detail.hidden = !openRows.has(plugin);
    toggle.ariaExpanded = String(!detail.hidden);
    if (!detail.hidden && !cell.firstChild) cell.append(whyPanel(plugin));
  };
  // The button's clicks bubble here, the keyboard's among them.
  row.onclick = (event) => {
    if (event.target !== toggle && getSelection()?.isCollapsed === false) return;
    if (!openRows.delete(plugin)) openRows.add(plugin);
    sync();
  };
  sync();
  return [row, detail];
}

/** @param {(typeof COLUMNS)[number]} column @param {number} position */
function heading(column, position) {
  const sort = () => {
    Object.assign(order, { column, sign: order.column === column ? -order.sign : 1 });
    show();
    /** @type {HTMLElement} */ (document.querySelectorAll("thead button")[position]).focus();
  };
  const ariaSort = order.column === column ? (order.sign > 0 ? "ascending" : "descending") : null;
  return Object.assign(element("th", button("sort", sort, column.title)), { scope: "col", ariaSort });
}

/**
 * @param {Explained[]} plugins
 * @param {Explained[]} first Those of them that go on top, whatever the order.
 */
function tableView(plugins, first) {
  if (plugins.length === 0) return element("p.empty", "No plugin matches.");
  const { column, sign } = order;
  const sorted = plugins.toSorted(
    (left, right) => sign * collator.compare(column.sortKey(left), column.sortKey(right)),
  );
  return paged([...new Set([...first, ...sorted])], ROWS_A_PAGE, (shown) => {
    const head = element("thead", element("tr", ...COLUMNS.map(heading)));
    return element("div.panel", element("table", head, element("tbody", ...shown.flatMap(pluginRows))));
  });
}
