import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { binary, CONFIG, sandbox } from "../support.mjs";

const MARKUP = `</script><!--<img src=x onerror="window.hit=1"><script>window.hit=1</script>&amp;/* script */'`;
const SECRET = "hunter2-0123456789";

const candidates = process.env.PATH.split(delimiter).flatMap((folder) =>
  ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
);
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? candidates.find(existsSync) });
after(() => browser.close());

/** The demo's report, opened with no network. The test fails if the page errs or asks for anything. */
async function openReport(t, prepare = () => {}, settings = {}, host = "openclaw", flags = []) {
  const box = sandbox(t, host);
  prepare(box);
  const file = join(box.root, "report.html");
  const env = { ...box.options.env, API_TOKEN: SECRET };
  const args = ["--host-dir", "host", ...flags, "report", "--output", file];
  execFileSync(binary, args, { env, cwd: box.root, stdio: "pipe" });
  const page = await browser.newPage({ offline: true, ...settings });
  page.setDefaultTimeout(10_000);
  const [url, trouble] = [pathToFileURL(file).href, []];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("request", (request) => request.url().split("#")[0] !== url && trouble.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(trouble, []);
  });
  await page.goto(url);
  return { page, html: readFileSync(file, "utf8"), ids: () => page.locator(".toggle").allTextContents() };
}

const tab = (page, name) => page.getByRole("tab", { name });
const focused = (page) => page.evaluate(() => document.activeElement.textContent);

test("the summary counts each state, and its cards filter the table", async (t) => {
  const { page, ids } = await openReport(t, ({ write }) =>
    write("home/.openclaw/extensions/bad/openclaw.plugin.json", "{"),
  );
  const numbers = (await page.locator(".number").allTextContents()).map(Number);
  assert.equal(
    numbers.reduce((sum, number) => sum + number),
    (await ids()).length,
  );
  for (const [at, number] of numbers.entries()) {
    await page.locator(".card").nth(at).click();
    assert.equal((await ids()).length, number);
    await page.getByRole("button", { name: "Clear filters" }).click();
  }
  await page.getByRole("button", { name: /Idle/ }).click();
  assert.deepEqual(await ids(), ["spend-guard"]);
});

test("search, the origin and the headings choose and order the rows", async (t) => {
  const { page, ids } = await openReport(t);
  await page.getByRole("searchbox").fill(" Weather_Forecast ");
  assert.deepEqual(await ids(), ["weather"]);
  await page.getByRole("searchbox").fill("");
  await page.getByLabel("Origin").selectOption("global");
  for (const expected of [
    ["ledger", "spend-guard", "weather"],
    ["weather", "spend-guard", "ledger"],
  ]) {
    await page.getByRole("button", { name: "Plugin", exact: true }).click();
    assert.deepEqual(await ids(), expected);
  }
  await page.getByRole("searchbox").fill("no such thing");
  assert.equal(await page.getByRole("tabpanel").innerText(), "No plugin matches.");
});

test("the keyboard reaches a why, the findings and the picture", async (t) => {
  const { page } = await openReport(t);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("/");
  await page.keyboard.type("canvas");
  for (let presses = 0; presses < 12 && (await focused(page)) !== "canvas"; presses++) await press("Tab");
  await press("Enter");
  assert.match(
    await page.locator(".why").innerText(),
    /plugins\.deny\.0 in ~\/\.openclaw\/openclaw\.json:7.*To start it/is,
  );
  await press("Space");
  assert.ok(await page.locator(".why").isHidden());

  await press("/", "Backspace", "Shift+Tab", "ArrowRight");
  assert.match(await page.getByRole("tabpanel").innerText(), /contracts\.tools/);
  await press("ArrowRight");
  await page.getByRole("link", { name: "telegram", exact: true }).first().focus();
  assert.match((await page.locator(".source.lit").allTextContents()).join(), /^config channels\.telegram/);
  assert.equal(await page.locator("path.lit").count(), 1);
  await press("Enter");
  await page.locator(".why").waitFor();
  assert.equal(await focused(page), "telegram");
  assert.match(await page.locator(".why").innerText(), /How it is decided/i);
});

test("markup in a manifest stays text in every view", async (t) => {
  const { page, ids } = await openReport(t, ({ addPlugin, write }) => {
    const texts = { name: MARKUP, description: `${MARKUP}\u202e`, version: MARKUP, contracts: { tools: [MARKUP] } };
    const activation = { onStartup: true, [MARKUP]: true };
    addPlugin("home/.openclaw/extensions/<b>odd", { id: MARKUP, ...texts, activation });
    write(CONFIG, { plugins: { entries: { [MARKUP]: { enabled: true } } } });
  });
  assert.ok((await ids()).includes(MARKUP));
  await page.getByRole("button", { name: MARKUP }).click();
  assert.equal(await page.locator(".blurb").first().textContent(), `${MARKUP} ${MARKUP}\\u{202e}`);
  for (const view of ["Plugins", "Findings", "Picture"]) {
    await tab(page, view).click();
    assert.ok((await page.getByRole("tabpanel").textContent()).includes("<img src=x"), view);
    assert.deepEqual(await page.evaluate(() => [window.hit, document.querySelectorAll("img, b, script").length]), [
      undefined,
      2,
    ]);
  }
});

test("no secret is in the file, and a config that stops the host is announced", async (t) => {
  const { page, html } = await openReport(t, ({ write }) => {
    write("home/.openclaw/.env", `OTHER_TOKEN=${SECRET}\n`);
    const entries = {
      weather: { enabled: true, config: { city: [SECRET] } },
      canvas: { enabled: false, config: { key: SECRET } },
    };
    write(CONFIG, { env: { KEY: SECRET }, channels: { telegram: { botToken: SECRET } }, plugins: { entries } });
  });
  assert.ok(!html.includes(SECRET));
  assert.match(await page.locator(".alert").innerText(), /would refuse to start/);
  await page.getByRole("button", { name: "See the findings" }).click();
  assert.match(await page.getByRole("tabpanel").innerText(), /city/);
});

test("it follows the system's theme unless told otherwise", async (t) => {
  const { page } = await openReport(t, undefined, { colorScheme: "dark" });
  const isDark = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)) < 128);
  assert.equal(await isDark(), true);
  await page.getByLabel("Theme").selectOption("Light");
  assert.equal(await isDark(), false);
});

test("many plugins come a page at a time, and a phone needs no sideways scrolling", async (t) => {
  const addMany = ({ addPlugin }) => {
    for (let at = 0; at < 250; at++)
      addPlugin(`home/.openclaw/extensions/p${at}`, { id: `p${at}`, commandAliases: [`c${at}`] });
  };
  const { page, ids } = await openReport(t, addMany, { viewport: { width: 375, height: 700 } });
  assert.equal((await ids()).length, 100);
  await page.getByRole("button", { name: /Show more/ }).click();
  assert.equal(await focused(page), (await ids())[100]);
  await page.keyboard.press("Enter");
  assert.equal((await ids()).length, 200);
  const opened = await focused(page);
  await page.reload();
  assert.deepEqual([await focused(page), (await ids()).length], [opened, 200]);
  for (const view of ["Plugins", "Findings", "Picture"]) {
    await tab(page, view).click();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375, view);
  }
});

test("on a phone no label is cut off, and the table can be sorted", async (t) => {
  const { page, ids } = await openReport(t, undefined, { viewport: { width: 320, height: 700 } });
  await page.getByLabel("Order").selectOption("By id, reversed");
  assert.deepEqual(await ids(), (await ids()).toSorted().reverse());
  for (const view of ["Plugins", "Findings", "Picture"]) {
    await tab(page, view).click();
    const cutOff = await page.evaluate(() =>
      [...document.querySelectorAll("main *")]
        .filter((part) => part.clientWidth > 0 && part.scrollWidth > part.clientWidth + 1)
        .map((part) => part.textContent),
    );
    assert.deepEqual(cutOff, [], view);
  }
  assert.match(await page.getByRole("tabpanel").innerText(), /telegram\s+config channels\.telegram/);
});

test("the heading names the installation, and says that it starts", async (t) => {
  const { page } = await openReport(t);
  assert.match(await page.locator("header").innerText(), /config ~\/\.openclaw\/openclaw\.json/);
  assert.match(await page.locator(".alert").innerText(), /^OpenClaw would start\./);
});

test("for a Fizz project it counts what a turn is offered", async (t) => {
  const { page } = await openReport(t, undefined, {}, "fizz", ["--workspace", "home/projects/notes"]);
  assert.match(await page.locator("header").innerText(), /workspace ~\/projects\/notes/);
  assert.match(await page.locator(".alert").innerText(), /A turn is offered 4 plugins/);
});

test("each view has an address, which Back, a reload and a link bring back", async (t) => {
  const { page, ids } = await openReport(t);
  const seen = async () => ({
    rows: await ids(),
    open: await page.locator('.toggle[aria-expanded="true"]').allTextContents(),
    controls: await page.locator("input, select").evaluateAll((all) => all.map((control) => control.value)),
    pressed: await page.locator('.card[aria-pressed="true"] strong').allTextContents(),
  });
  await page.getByLabel("Theme").selectOption("Dark");
  await page.getByRole("button", { name: /^\d+ Starts/ }).click();
  await page.getByLabel("Origin").selectOption("global");
  await page.getByRole("button", { name: "Plugin", exact: true }).click();
  const beforeSearch = await seen();
  await page.getByRole("searchbox").pressSequentially("weather");
  const closed = await seen();
  await page.getByRole("button", { name: "weather", exact: true }).click();
  const [opened, shared] = [await seen(), page.url()];
  assert.deepEqual([opened.rows, opened.open], [["weather"], ["weather"]]);

  await page.reload();
  assert.deepEqual(await seen(), opened);
  assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), "dark");
  for (const earlier of [closed, beforeSearch]) {
    await page.goBack();
    assert.deepEqual(await seen(), earlier);
  }
  await page.goto(shared);
  assert.deepEqual(await seen(), opened);
  await page.goto(shared.replace(/#.*/, "#nowhere?sort=constructor&open=%&theme=x"));
  assert.equal((await ids()).length, 12);
});

test("a finding explains itself and leads to its plugin, whose fix names its file and can be copied", async (t) => {
  const { page } = await openReport(t, undefined, { permissions: ["clipboard-read", "clipboard-write"] });
  await tab(page, "Findings").click();
  const helps = await page.locator(".finding .help").allTextContents();
  assert.equal(
    helps.filter((help) => /: \S/.test(help) && !/undefined/.test(help)).length,
    await page.locator(".finding").count(),
  );
  await page.getByRole("link", { name: "spend-guard" }).first().click();
  const copied = async (at) => {
    const button = page.locator("button.copy").nth(at);
    await button.click();
    await button.filter({ hasText: "Copied" }).waitFor();
    return page.evaluate(() => navigator.clipboard.readText());
  };
  assert.match(await copied(0), /onStartup.*\nin ~\/\.openclaw\/extensions\/spend-guard\/openclaw\.plugin\.json$/);
  assert.match(await copied(1), /^openclaw config set plugins\.entries\.spend-guard\..* --strict-json$/);
  await page.getByRole("button", { name: "Copied" }).first().waitFor({ state: "detached" });
  const between = await page
    .locator(".choices > li + li")
    .evaluate((item) => getComputedStyle(item, "::before").content);
  assert.equal(between, '"or"');
  assert.match(await page.getByRole("link", { name: "Link to this plugin" }).getAttribute("href"), /open=spend-guard/);
  await page.goBack();
  assert.equal(await tab(page, "Findings").getAttribute("aria-selected"), "true");
});

test("a tool that cannot be used says so, and the search finds a blocked plugin's", async (t) => {
  const { page, ids } = await openReport(t, ({ addPlugin, write }) => {
    addPlugin("home/.openclaw/extensions/shed", { id: "shed", configSchema: null, contracts: { tools: ["saw_wood"] } });
    write(CONFIG, { tools: { deny: ["weather_forecast"] }, plugins: { entries: { weather: { enabled: true } } } });
  });
  for (const [query, found] of [
    ["saw_wood", ["shed"]],
    ["blocked tool wood", ["shed"]],
    ['"global", idle', ["ledger", "spend-guard"]],
    ["weather forecast", ["weather"]],
  ]) {
    await page.getByRole("searchbox").fill(query);
    assert.deepEqual(await ids(), found, query);
  }
  await page.getByRole("button", { name: "weather", exact: true }).click();
  const mentions = await page.locator(".why section", { hasText: "weather_forecast" }).locator("h3").allTextContents();
  assert.ok(mentions.includes("Tools that cannot be used") && !mentions.includes("Loads for"), mentions.join());
  await tab(page, "Picture").click();
  assert.doesNotMatch(await page.getByRole("tabpanel").textContent(), /weather_forecast/);
});

const addIdlePlugins = ({ addPlugin }) => {
  for (let at = 0; at < 250; at++)
    addPlugin(`home/.openclaw/extensions/p${at}`, { id: `p${at}`, activation: { x: 1 } });
};
const isOnScreen = (locator) =>
  locator.evaluate((part) => {
    const { left, top, width, height } = part.getBoundingClientRect();
    return part.contains(document.elementFromPoint(left + width / 2, top + height / 2));
  });

test("Back and a reload bring back the open groups, the rows and the place", async (t) => {
  const { page } = await openReport(t, addIdlePlugins);
  await tab(page, "Findings").click();
  const group = page.locator("details.group").first();
  await group.locator("summary").click();
  await group.getByRole("button", { name: /Show more/ }).click();
  const link = group.getByRole("link").nth(30);
  await link.click();
  await page.locator(".why").waitFor();
  await page.goBack();
  assert.ok(await isOnScreen(link));

  await tab(page, "Plugins").click();
  await page.getByRole("button", { name: /Show more/ }).click();
  const row = page.locator(".toggle").nth(150);
  await row.click();
  await page.reload();
  assert.deepEqual([await row.getAttribute("aria-expanded"), await isOnScreen(row)], ["true", true]);
  await page.getByRole("searchbox").fill("p");
  assert.ok(await isOnScreen(page.locator(".toggle").first()));
});

test("on a phone the banner has the first boot fault and its fix, and nothing is green", async (t) => {
  const breakIt = ({ write }) => write(CONFIG, { plugins: { alow: ["weather"] } });
  const { page } = await openReport(t, breakIt, { viewport: { width: 390, height: 720 } });
  assert.match(await page.locator(".alert.error").innerText(), /plugins\.alow.*rename plugins\.alow/s);
  assert.match(await page.locator(".card").first().innerText(), /Once fixed/);
  await page.getByRole("button", { name: "See the findings" }).click();
  assert.ok(await isOnScreen(page.locator("details.group summary").first()));
});

test("a host that starts with errors has no red banner, and Back keeps the theme", async (t) => {
  const { page } = await openReport(t, ({ write }) => write("home/.openclaw/extensions/bad/openclaw.plugin.json", "{"));
  assert.match(await page.locator(".alert.warning").innerText(), /^OpenClaw would start.*error/);
  await tab(page, "Findings").click();
  await page.getByLabel("Theme").selectOption("Dark");
  await page.goBack();
  assert.equal(await page.getByLabel("Theme").inputValue(), "dark");
});

test("the search finds a key that a row shows, and puts the owner of a name first", async (t) => {
  const { page, ids } = await openReport(t, ({ addPlugin }) =>
    addPlugin("home/.openclaw/workspace/.openclaw/extensions/a", { id: "a", description: "Works with claude-cli." }),
  );
  await page.getByRole("searchbox").fill("plugins.deny");
  assert.deepEqual(await ids(), ["canvas"]);
  await page.getByRole("button", { name: "Plugin", exact: true }).click();
  await page.getByRole("searchbox").fill("claude-cli");
  assert.deepEqual(await ids(), ["anthropic", "a"]);
  assert.match(await page.locator("tr.plugin").first().innerText(), /owns this provider/);
});
