// What `check` finds, grouped by rule.

const LEVELS = ["error", "warning", "note"];
const FINDINGS_A_PAGE = 20;
const findingsByPlugin = Map.groupBy(report.findings, (finding) => finding.pluginId);
const pluginIds = new Set(report.plugins.map(({ id }) => id));

/** @param {Finding} finding */
function findingItem({ level, code, message, path, line, column, help, fixes, pluginId }) {
  return element(
    `li.finding.${level}`,
    prose("p", message),
    element("code.faint", place(path, line, column)),
    prose("p.faint.help", help ? `Help: ${help}` : `${code}: ${report.meanings[code]}`),
    fixes.length > 0 && element("ul.plain", fixItem(fixes[0], pluginId)),
  );
}

/** @param {Finding} finding */
function linkedFindingItem(finding) {
  const [item, id] = [findingItem(finding), finding.pluginId];
  if (id !== null && pluginIds.has(id)) item.prepend(pluginLink("link", id, id));
  return item;
}

/** @param {Finding[]} findings */
const findingList = (findings) => element("ul.plain", ...findings.map(linkedFindingItem));

/**
 * One badge for each level that occurs.
 * @param {Finding[]} findings
 */
function levelBadges(findings) {
  return LEVELS.map((level) => {
    const number = findings.filter((finding) => finding.level === level).length;
    return number > 0 && element(`span.badge.${level}`, count(number, level));
  });
}

/** @param {Finding[]} findings */
function findingsView(findings) {
  const rank = (/** @type {Finding[]} */ group) => LEVELS.indexOf(group[0].level);
  const alike = [...Map.groupBy(findings, ({ level, code }) => `${level} ${code}`).values()];
  alike.sort((left, right) => rank(left) - rank(right) || right.length - left.length);
  const groups = alike.map((group) => {
    const { level, code, message } = group[0];
    const title = element("summary", ...levelBadges(group), element("code", code), prose("span.faint.sample", message));
    const name = `${level} ${code}`;
    const open = spot.groups[name] ?? (findings.length <= FINDINGS_A_PAGE || (level === "error" && group.length <= 3));
    const details = Object.assign(element("details.group", title, paged(name, group, FINDINGS_A_PAGE, findingList)), {
      open,
    });
    title.onclick = () => {
      spot.groups[name] = !details.open;
      saveSpot();
    };
    return details;
  });
  const nothing = report.findings.length > 0 ? "No finding matches." : "Nothing is wrong that the files can show.";
  return groups.length > 0 ? element("div.panel", ...groups) : element("p.empty", nothing);
}
