// The controls. Each changes the address, and `show` makes the page agree with that.

const [search, originChoice, sortChoice, themeChoice] = ["search", "origin", "sort", "theme"].map(byId);

function showControls() {
  [search.value, originChoice.value] = [address.q, address.origin];
  [sortChoice.value, themeChoice.value] = [address.sort, address.theme];
  sortChoice.hidden = address.view !== VIEWS[0];
  document.documentElement.style.colorScheme = themeChoice.value;
  for (const { state, card } of cards) card.ariaPressed = String(address.state.includes(state));
}

function show() {
  showControls();
  const { plugins, findings } = filtered();
  for (const [at, tab] of tabs.entries()) {
    const isCurrent = VIEWS[at] === address.view;
    Object.assign(tab, { ariaSelected: String(isCurrent), tabIndex: isCurrent ? 0 : -1 });
    const number = [plugins.length, findings.length][at];
    tab.replaceChildren(VIEWS[at], number === undefined ? "" : element("span.tally", digits(number)));
  }
  const isFiltered = address.state.length > 0 || address.q !== "" || address.origin !== "";
  const matching = `${digits(plugins.length)} of ${count(report.plugins.length, "plugin")} match. `;
  byId("status").replaceChildren(...(isFiltered ? [matching, button("link", clearFilters, "Clear filters")] : []));
  const views = [() => tableView(plugins), () => findingsView(findings), () => pictureView(plugins)];
  byId("view").ariaLabel = address.view;
  byId("view").replaceChildren(views[VIEWS.indexOf(address.view)]());
}

/** How far the page is scrolled when the controls reach the top. */
const topOfView = () => byId("shares").getBoundingClientRect().bottom + scrollY;

/** @type {typeof setAddress} */
function go(changes, step) {
  Object.assign(spot, startingSpot());
  setAddress(changes, step);
  show();
  scrollTo(0, Math.min(scrollY, topOfView()));
}

function showFindings() {
  go({ ...NO_FILTERS, view: "Findings" });
  scrollTo(0, topOfView());
}

function clearFilters() {
  go(NO_FILTERS);
  search.focus();
}

/** For an address that the browser chose: on loading, by Back, or by a link. */
function followAddress() {
  // The theme is the reader's, so it outlasts Back.
  address = { ...parseAddress(location.hash), theme: address.theme };
  Object.assign(spot, history.state ?? startingSpot());
  history.replaceState(spot, "", location.hash && hashOf(address));
  show();
  scrollTo(0, spot.scrolled ?? Math.min(scrollY, topOfView()));
  const opened = /** @type {HTMLElement | null} */ (document.querySelector('.toggle[aria-expanded="true"]'));
  opened?.focus({ preventScroll: spot.scrolled !== null });
}

const cards = STATES.map(({ state, label, meaning }) => {
  const number = report.plugins.filter((plugin) => plugin.state === state).length;
  const parts = [
    element("span.number", digits(number)),
    element("strong", state === "starts" && !report.boots ? "Once fixed" : label),
    element("span.faint", meaning),
  ];
  const card = button(`card.${state}`, () => go({ state: toggled(address.state, state) }), ...parts);
  card.classList.toggle("none", number === 0);
  const share = element(`span.${state}`);
  share.style.flexGrow = String(number);
  if (number > 0) byId("shares").append(share);
  byId("summary").append(card);
  return { state, card };
});

const tabs = VIEWS.map((view, at) => {
  const tab = button("tab", () => go({ view }));
  tab.role = "tab";
  tab.onkeydown = ({ key, altKey }) => {
    const next = { ArrowRight: at + 1, ArrowLeft: at - 1 + VIEWS.length, Home: 0, End: VIEWS.length - 1 }[key];
    // With Alt, the arrows are the browser's Back and Forward.
    if (next === undefined || altKey) return;
    go({ view: VIEWS[next % VIEWS.length] });
    tabs[next % VIEWS.length].focus();
    return false;
  };
  return tab;
});

showInstallation();
showVerdict();
byId("tabs").append(...tabs);
for (const origin of new Set(report.plugins.map((plugin) => plugin.origin))) originChoice.append(new Option(origin));
for (const { key } of COLUMNS)
  sortChoice.append(new Option(`By ${key}`, key), new Option(`By ${key}, reversed`, `-${key}`));

// A search is one step for Back, however many letters it has.
search.oninput = () => go({ q: search.value }, address.q === "" ? "pushState" : "replaceState");
originChoice.onchange = () => go({ origin: originChoice.value });
sortChoice.onchange = () => go({ sort: sortChoice.value });
themeChoice.onchange = () => {
  setAddress({ theme: themeChoice.value }, "replaceState");
  showControls();
};
history.scrollRestoration = "manual";
window.addEventListener("scrollend", saveSpot);
// A link may be followed before the scrolling has ended.
document.addEventListener("click", saveSpot, { capture: true });
window.addEventListener("popstate", followAddress);
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.select();
  search.focus();
});
followAddress();
