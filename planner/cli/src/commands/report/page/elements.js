// The data, and the small parts that every view is made of. Text reaches the page only as text nodes.

/** @param {string} id */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {PlanReport} */
const report = JSON.parse(byId("data").textContent ?? "");

/** @type {{ state: State, label: string, meaning: string }[]} */
const STATES = [
  { state: "starts", label: "Starts", meaning: "Loaded when the host starts" },
  { state: "on-demand", label: "On demand", meaning: "Waits for an event" },
  { state: "idle", label: "Idle", meaning: "Enabled, yet nothing loads it" },
  { state: "fails", label: "Fails", meaning: "Planned, and it will not load" },
  { state: "disabled", label: "Disabled", meaning: "Off by config or by default" },
  { state: "blocked", label: "Blocked", meaning: "Found, and turned down" },
];

/**
 * @param {string} name A tag, then any classes, as in `p.faint`.
 * @param {...Child} children
 * @returns {HTMLElement}
 */
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const child of children) if (child) made.append(child);
  return made;
}

/**
 * @param {string} name
 * @param {() => void} onClick
 * @param {...Child} children
 */
function button(name, onClick, ...children) {
  return Object.assign(element(`button.${name}`, ...children), { type: "button", onclick: onClick });
}

/**
 * A message, with what stands between backticks set as code.
 * @param {string} name
 * @param {string} message
 */
function prose(name, message) {
  const parts = message.split(/`([^`]+)`/);
  return element(name, ...parts.map((part, at) => (at % 2 === 1 ? element("code.quoted", part) : part)));
}

/** @param {number} number */
const digits = (number) => number.toLocaleString("en");

/** @type {(number: number, noun: string) => string} */
const count = (number, noun) => `${digits(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @type {(names: string[], most: number) => string} */
const joined = (names, most) =>
  names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");

/** @type {(path: string, ...position: (number | null)[]) => string} */
const place = (path, ...position) =>
  [path.startsWith(`${report.home}/`) ? `~${path.slice(report.home.length)}` : path, ...position.filter(Boolean)].join(
    ":",
  );

/** @param {State} state */
const stateBadge = (state) => element(`span.badge.${state}`, STATES.find((known) => known.state === state)?.label);

/**
 * Draws the first `step` items, and as many more on each request: ten thousand at once would stall the browser.
 * @template Item
 * @param {string} name Tells the list from the others in its view.
 * @param {Item[]} items
 * @param {number} step
 * @param {(page: Item[]) => HTMLElement} draw
 * @param {HTMLElement} pages Takes what `draw` gives.
 */
function paged(name, items, step, draw, pages = element("div")) {
  let shown = 0;
  const more = button("more", () => {
    /** @type {HTMLElement | null} */ (addPage().querySelector("button, a"))?.focus();
    spot.shown[name] = shown;
    saveSpot();
  });
  function addPage() {
    const page = pages.appendChild(draw(items.slice(shown, shown + step)));
    shown += step;
    more.hidden = items.length <= shown;
    more.textContent = `Show more (${digits(shown)} of ${digits(items.length)} shown)`;
    return page;
  }
  do addPage();
  while (shown < Math.min(spot.shown[name] ?? 0, items.length));
  return element("div", pages, more);
}

/** @param {string} text */
function copyButton(text) {
  const copy = button("copy", async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      // A page that came over plain HTTP may not use the clipboard.
      getSelection()?.selectAllChildren(copy.previousElementSibling ?? copy);
      copy.textContent = "Selected";
    }
    setTimeout(() => Object.assign(copy, { textContent: "Copy" }), 1500);
  });
  copy.textContent = "Copy";
  return copy;
}
