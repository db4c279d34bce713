// What the page shows, and its address. The address is the one record of it, so Back, a reload and a link all work.

const VIEWS = ["Plugins", "Findings", "Picture"];

/** @type {Record<string, string>} Each setting with its usual value, which the address leaves out. */
const USUAL_SETTINGS = { q: "", origin: "", sort: "state", theme: "" };

/**
 * As in `#plugins?q=weather&state=idle&open=ledger`.
 * @param {string} hash
 * @returns {Address}
 */
function parseAddress(hash) {
  const [, name, query] = /^#?([^?]*)(.*)/.exec(hash) ?? [];
  const parameters = new URLSearchParams(query);
  const setting = (/** @type {string} */ key) => parameters.get(key) ?? USUAL_SETTINGS[key];
  return {
    view: VIEWS.find((view) => view.toLowerCase() === name) ?? VIEWS[0],
    q: setting("q"),
    origin: setting("origin"),
    sort: setting("sort"),
    theme: setting("theme"),
    state: parameters.getAll("state"),
    open: parameters.getAll("open"),
  };
}

/** @param {Address} parts */
function hashOf({ view, ...settings }) {
  const parameters = new URLSearchParams();
  for (const [key, value] of Object.entries(settings)) {
    for (const each of [value].flat()) if (each !== USUAL_SETTINGS[key]) parameters.append(key, each);
  }
  return `#${view.toLowerCase()}${parameters.size > 0 ? "?" : ""}${parameters}`;
}

let address = parseAddress(location.hash);

/** @type {Partial<Address>} */
const NO_FILTERS = { q: "", origin: "", state: [] };

/**
 * Changes the address, and draws nothing.
 * @param {Partial<Address>} changes
 * @param {"pushState" | "replaceState"} step The second makes no new step for Back.
 */
function setAddress(changes, step = "pushState") {
  const before = hashOf(address);
  address = { ...address, ...changes };
  if (hashOf(address) !== before) history[step](spot, "", hashOf(address));
}

/**
 * Where the reader is in the view. Each step of the history has its own, and a link has none.
 * @returns {Spot}
 */
const startingSpot = () => ({ scrolled: null, groups: {}, shown: {} });

const spot = startingSpot();

function saveSpot() {
  spot.scrolled = scrollY;
  history.replaceState(spot, "");
}

/** @type {(list: string[], item: string) => string[]} */
const toggled = (list, item) => (list.includes(item) ? list.filter((other) => other !== item) : [...list, item]);

/**
 * A link to the plugin's row, opened.
 * @param {string} name
 * @param {string} id
 * @param {...Child} children
 */
function pluginLink(name, id, ...children) {
  const href = hashOf({ ...address, ...NO_FILTERS, view: VIEWS[0], q: id, open: [id] });
  return Object.assign(element(`a.${name}`, ...children), { href });
}
