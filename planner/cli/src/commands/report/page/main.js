// The heading, the summary and the filters, which choose what the current view shows.

const VIEWS = ["Plugins", "Findings", "Picture"];
const [search, originChoice] = [byId("search"), byId("origin")];
/** @type {Set<State>} */
const chosenStates = new Set();
let currentView = VIEWS.find((view) => `#${view.toLowerCase()}` === location.hash) ?? VIEWS[0];

/** @param {Explained} plugin */
const wordsOf = ({ id, name, description, origin, code, message, reasons, keys, why }) => [
  id,
  name,
  description,
  origin,
  code,
  message,
  ...reasons,
  ...keys,
  ...why.events.map(({ key }) => key),
];
const searchTexts = new Map(report.plugins.map((plugin) => [plugin, wordsOf(plugin).join("\n").toLowerCase()]));

function filtered() {
  const words = search.value.toLowerCase().split(/\s+/);
  const matches = (text = "") => words.every((word) => text.includes(word));
  const chosen = report.plugins.filter(
    ({ state, origin }) =>
      (chosenStates.size === 0 || chosenStates.has(state)) && ["", origin].includes(originChoice.value),
  );
  const plugins = chosen.filter((plugin) => matches(searchTexts.get(plugin)));
  // A plugin that is asked for by its id must not be lost among those that only mention it.
  const named = plugins.filter(({ id }) => id.toLowerCase() === search.value.trim().toLowerCase());
  const ids = new Set(chosen.map(({ id }) => id));
  const findings = report.findings.filter(
    ({ pluginId, level, code, message, path }) =>
      (chosen.length === report.plugins.length || ids.has(pluginId ?? "")) &&
      matches([pluginId, level, code, message, path].join("\n").toLowerCase()),
  );
  return { plugins, named, findings };
}

function show() {
  const { plugins, named, findings } = filtered();
  for (const { state, card } of cards) card.ariaPressed = String(chosenStates.has(state));
  for (const [at, tab] of tabs.entries()) {
    const isCurrent = VIEWS[at] === currentView;
    Object.assign(tab, { ariaSelected: String(isCurrent), tabIndex: isCurrent ? 0 : -1 });
    const number = [plugins.length, findings.length][at];
    tab.replaceChildren(VIEWS[at], number === undefined ? "" : element("span.tally", digits(number)));
  }
  const isFiltered = chosenStates.size > 0 || search.value !== "" || originChoice.value !== "";
  const matching = `${digits(plugins.length)} of ${count(report.plugins.length, "plugin")} match. `;
  byId("status").replaceChildren(
    ...(isFiltered ? [matching, button("link", () => setFilter(""), "Clear filters")] : []),
  );
  const views = [() => tableView(plugins, named), () => findingsView(findings), () => pictureView(plugins)];
  byId("view").ariaLabel = currentView;
  byId("view").replaceChildren(views[VIEWS.indexOf(currentView)]());
}

/** @param {string} text */
function setFilter(text) {
  chosenStates.clear();
  [search.value, originChoice.value] = [text, ""];
  show();
  search.focus();
}

/** @param {string} view */
function setView(view) {
  currentView = view;
  history.replaceState(null, "", `#${view.toLowerCase()}`);
  show();
}

/**
 * Goes to the plugin's row, and opens it.
 * @param {Explained} plugin
 */
function reveal(plugin) {
  openRows.add(plugin);
  setView(VIEWS[0]);
  setFilter(plugin.id);
  /** @type {HTMLElement | null} */ (document.querySelector(".toggle"))?.focus();
}

const cards = STATES.map(({ state, label, meaning }) => {
  const number = report.plugins.filter((plugin) => plugin.state === state).length;
  const choose = () => {
    if (!chosenStates.delete(state)) chosenStates.add(state);
    show();
  };
  const parts = [element("span.number", digits(number)), element("strong", label), element("span.faint", meaning)];
  const card = button(`card.${state}`, choose, ...parts);
  card.classList.toggle("none", number === 0);
  const share = element(`span.${state}`);
  share.style.flexGrow = String(number);
  if (number > 0) byId("shares").append(share);
  byId("summary").append(card);
  return { state, card };
});

const tabs = VIEWS.map((view, at) => {
  const tab = button("tab", () => setView(view));
  tab.role = "tab";
  tab.onkeydown = ({ key }) => {
    const next = { ArrowRight: at + 1, ArrowLeft: at - 1 + VIEWS.length, Home: 0, End: VIEWS.length - 1 }[key];
    if (next === undefined) return;
    setView(VIEWS[next % VIEWS.length]);
    tabs[next % VIEWS.length].focus();
    return false;
  };
  return tab;
});

function showAllFindings() {
  setView("Findings");
  setFilter("");
}

function introduce() {
  const { title, host, madeAt, plugins, boots, findings } = report;
  const made = new Date(madeAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  document.title = byId("title").textContent = title;
  const about = [count(plugins.length, "plugin"), host.version && `host version ${host.version}`, made];
  byId("about").textContent = about.filter(Boolean).join(" · ");
  const errors = findings.filter(({ level }) => level === "error").length;
  const verdict = boots ? `The files have ${count(errors, "error")}. ` : "The host would refuse to start. ";
  const see = button("link", showAllFindings, "See the findings");
  if (errors > 0 || !boots) byId("alerts").append(element("p.alert.error", element("strong", verdict), see));
  if (host.note) byId("alerts").append(element("p.alert.warning", host.note));
  for (const origin of new Set(plugins.map((plugin) => plugin.origin))) originChoice.append(new Option(origin));
}

introduce();
byId("tabs").append(...tabs);
search.oninput = originChoice.onchange = show;
byId("theme").onchange = () => document.documentElement.style.setProperty("color-scheme", byId("theme").value);
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.select();
  search.focus();
});
show();
