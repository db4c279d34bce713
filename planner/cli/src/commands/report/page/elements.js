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
 * Draws the first `step` items, and more on request: ten thousand at once would stall the browser.
 * @template Item
 * @param {Item[]} items
 * @param {number} step
 * @param {(shown: Item[]) => HTMLElement} draw
 */
function paged(items, step, draw) {
  let shown = step;
  let drawn = element("div");
  const more = button("more", () => {
    const known = drawn.querySelectorAll("button").length;
    shown *= 4;
    redraw();
    /** @type {HTMLElement | undefined} */ (drawn.querySelectorAll("button")[known])?.focus();
  });
  const whole = element("div", drawn, more);
  function redraw() {
    const next = draw(items.slice(0, shown));
    drawn.replaceWith(next);
    drawn = next;
    more.hidden = items.length <= shown;
    more.textContent = `Show more (${digits(shown)} of ${digits(items.length)} shown)`;
  }
  redraw();
  return whole;
}
