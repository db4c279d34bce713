// Which installation this is, and whether it starts.

function showInstallation() {
  const { title, host, madeAt, plugins, installation } = report;
  const made = new Date(madeAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  document.title = byId("title").textContent = title;
  const about = [count(plugins.length, "plugin"), host.version && `host version ${host.version}`, made];
  byId("about").textContent = about.filter(Boolean).join(" · ");
  for (const { label, path } of installation) {
    byId("installation").append(element("span", `${label} `, element("code", place(path))), " ");
  }
}

function showVerdict() {
  const { hostName, host, boots, findings, offeredToTurn } = report;
  const errors = findings.filter(({ level }) => level === "error").length;
  const verdict = element("strong", boots ? `${hostName} would start. ` : `${hostName} would refuse to start. `);
  const toneOfStart = errors > 0 ? "warning" : "starts";
  const tone = boots ? toneOfStart : "error";
  const alert = element(`div.alert.${tone}`, verdict);
  if (offeredToTurn !== null) alert.append(`A turn is offered ${count(offeredToTurn, "plugin")}. `);
  if (errors > 0) alert.append(`The files have ${count(errors, "error")}. `);
  if (errors > 0 || !boots) alert.append(button("link", showFindings, "See the findings"));
  // The faults that stop the host come first.
  if (!boots) alert.append(element("ul.plain", ...findings.slice(0, 1).map(findingItem)));
  document.body.classList.toggle("will-not-start", !boots);
  byId("alerts").append(alert);
  if (host.note) byId("alerts").append(element("p.alert.warning", host.note));
}
