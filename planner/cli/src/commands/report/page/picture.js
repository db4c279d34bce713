// Config keys and events on the left, plugins on the right. The nodes are HTML on a grid; only the lines are SVG.

const SVG = "http://www.w3.org/2000/svg";
const PLUGINS_A_PICTURE = 40;

/** @type {Map<Explained, Source[]>} */
const sourcesOf = new Map(report.plugins.map((plugin) => [plugin, []]));
for (const source of report.sources) {
  for (const position of source.plugins) sourcesOf.get(report.plugins[position])?.push(source);
}

/**
 * Gives each plugin a band of rows. A source sits in the band of the middle one of its plugins, which keeps lines short.
 * @param {Explained[]} plugins
 * @param {(plugin: Explained) => Source[]} leads
 */
function layOut(plugins, leads) {
  const pairs = plugins.flatMap((plugin) => leads(plugin).map((source) => ({ source, plugin })));
  const fans = [...Map.groupBy(pairs, ({ source }) => source).values()];
  const bands = Map.groupBy(fans, (fan) => fan[(fan.length - 1) >> 1].plugin);
  /** @type {Map<Explained | Source, { top: number, height: number }>} */
  const places = new Map();
  let rows = 0;
  for (const plugin of plugins) {
    const band = bands.get(plugin) ?? [];
    for (const [at, [{ source }]] of band.entries()) places.set(source, { top: rows + at, height: 1 });
    places.set(plugin, { top: rows, height: Math.max(1, band.length) });
    rows += Math.max(1, band.length);
  }
  return { pairs, places, rows };
}

/** @param {Source} source */
const label = ({ kind, keys }) => [element("span.faint", `${kind} `), joined(keys, 2)];

/** @param {Explained | Source} item */
function pictureNode(item) {
  if ("id" in item) {
    const node = pluginLink(`node.target.${item.state}`, item.id, item.id);
    return Object.assign(node, { title: `${item.id}: ${item.message}` });
  }
  const node = element(`div.node.source.${item.role}`, ...label(item));
  return Object.assign(node, { title: `${item.kind} ${joined(item.keys, 50)}` });
}

/** @type {(plugins: Explained[], leads: (plugin: Explained) => Source[]) => HTMLElement} */
function picture(plugins, leads) {
  const { pairs, places, rows } = layOut(plugins, leads);
  const [canvas, whole] = [document.createElementNS(SVG, "svg"), element("div.picture")];
  canvas.setAttribute("viewBox", `0 0 2 ${rows}`);
  canvas.setAttribute("preserveAspectRatio", "none");
  canvas.ariaHidden = "true";
  canvas.style.gridRow = `1 / span ${rows}`;
  const nodes = new Map(
    [...places].map(([item, { top, height }]) => {
      const node = pictureNode(item);
      node.style.gridRow = `${top + 1} / span ${height}`;
      return [item, { node, middle: top + height / 2, neighbours: /** @type {Element[]} */ ([node]) }];
    }),
  );
  for (const { source, plugin } of pairs) {
    const [from, to, line] = [nodes.get(source), nodes.get(plugin), document.createElementNS(SVG, "path")];
    if (!from || !to) continue;
    line.setAttribute("d", `M0 ${from.middle}C1 ${from.middle} 1 ${to.middle} 2 ${to.middle}`);
    line.classList.add(plugin.state, `from-${source.role}`);
    canvas.append(line);
    from.neighbours.push(line, to.node);
    to.neighbours.push(line, from.node);
    to.node.ariaDescription = `${to.node.ariaDescription ?? "Led to by"} ${from.node.textContent};`;
  }
  for (const { node, neighbours } of nodes.values()) {
    const light = (/** @type {boolean} */ isLit) => () => {
      for (const part of [whole, ...neighbours]) part.classList.toggle("lit", isLit);
    };
    Object.assign(node, {
      onpointerenter: light(true),
      onfocus: light(true),
      onpointerleave: light(false),
      onblur: light(false),
    });
  }
  for (const [item, { node }] of nodes) {
    whole.append(node);
    // A narrow screen has no room for lines, so there each plugin is followed by a list.
    if ("id" in item)
      whole.append(element("ul.leads", ...leads(item).map((source) => element("li", ...label(source)))));
  }
  whole.append(canvas);
  return whole;
}

/**
 * @param {string} title
 * @param {string} caption
 * @param {Explained[]} plugins
 * @param {(source: Source) => boolean} isDrawn
 */
function pictureSection(title, caption, plugins, isDrawn) {
  const leads = (/** @type {Explained} */ plugin) => sourcesOf.get(plugin)?.filter(isDrawn) ?? [];
  const reached = plugins.filter((plugin) => leads(plugin).length > 0);
  // What the user's own config calls for comes first.
  const isConfigured = (/** @type {Explained} */ plugin) => Number(leads(plugin).some(({ role }) => role === "config"));
  reached.sort((left, right) => isConfigured(right) - isConfigured(left));
  if (reached.length === 0) return null;
  const draw = (/** @type {Explained[]} */ shown) => {
    // Plugins that share their first source stand together.
    const grouped = Map.groupBy(shown, (plugin) => leads(plugin)[0]);
    return picture([...grouped.values()].flat(), leads);
  };
  const heading = element("h2", `${title} `, element("span.faint", caption));
  return element("section.panel.padded", heading, paged("picture", reached, PLUGINS_A_PICTURE, draw));
}

/** @param {Source} source */
const isCauseOfStart = ({ role }) => role === "startup" || role === "config";

/** @param {Explained[]} plugins */
function pictureView(plugins) {
  const [starting, others] = [true, false].map((starts) =>
    plugins.filter(({ state }) => (state === "starts") === starts),
  );
  const sections = [
    pictureSection("At startup", "The config keys and manifest hints that start each plugin", starting, isCauseOfStart),
    pictureSection(
      "Later",
      "The events that call for each plugin, and the plugins that require it",
      [...others, ...starting],
      (source) => !isCauseOfStart(source),
    ),
  ];
  return sections.some(Boolean) ? element("div", ...sections) : element("p.empty", "Nothing leads to these plugins.");
}
