import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { FAILURE, HOSTILE, MONEY, Scratch } from "../shared/scratch.mjs";
import { launchChromium } from "./code.js";
import { addRuns, serve } from "./viewer.js";

const scratch = new Scratch();
const [requested, complaints] = [[], []];
let browser, page, home;
const follow = (name) => page.getByRole("link", { name }).first().click();
const shows = (text) => page.getByText(text).first().waitFor();

before(async () => {
  [browser, home] = [await launchChromium(scratch), await serve(scratch)];
  page = await browser.newPage();
  page.on("request", (request) => requested.push(request.url()));
  page.on("console", (message) => complaints.push(message.text()));
});
after(() => browser.close().then(() => scratch.remove()));

test("each page of an empty repository says so", async () => {
  await page.goto(home);
  await shows("Nothing is on record yet");
  for (const [link, text] of Object.entries({
    Map: "pyproject.toml",
    Timeline: "No records.",
    "Sessions and jobs": "aictx job run",
    Usage: "No session or job",
  })) {
    await follow(link);
    await page.locator(":is(p, td)", { hasText: text }).first().waitFor();
  }
});

test("a failure leads to its fix and to its highlighted code, by keyboard alone", async () => {
  scratch.fail();
  scratch.restoreSign();
  scratch.runTests();
  scratch.fail();
  await page.goto(home);
  for (const wanted of [FAILURE, `${MONEY}:4 parse_amount`]) {
    for (let tabs = 0; (await page.locator("a:focus", { hasText: wanted }).count()) === 0; tabs++) {
      assert.ok(tabs < 30, wanted);
      await page.keyboard.press("Tab");
    }
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
    if (wanted === FAILURE) await page.locator(".added", { hasText: "return sign *" }).waitFor();
  }
  assert.equal(await page.locator(".cards + #L4 .function").textContent(), "parse_amount");
});

test("search, the picture, sessions, jobs and usage lead somewhere", async () => {
  addRuns(scratch);
  await page.getByRole("searchbox").fill("to_csv");
  await page.keyboard.press("Enter");
  await follow("report.py Report.to_csv");
  await follow("Map");
  await page.locator(".picture .heat4").click();
  await page.getByRole("cell", { name: "ledger/" }).waitFor();
  await follow("Sessions and jobs");
  await follow("Keep the sign");
  await page.locator(".added", { hasText: "return sign *" }).waitFor();
  await page.goBack();
  await follow("Signs");
  await shows("money.py#parse_amount");
  await follow("Usage");
  await page.getByRole("cell", { name: "script" }).waitFor();
});

test("a stranger's text stays text, there are two themes, and nothing comes from elsewhere", async () => {
  scratch.aictx("memory", "add", "--text", HOSTILE, "--at", `${MONEY}:10`);
  await follow("Timeline");
  await follow("<img src=i.png>");
  assert.equal(await page.locator("img, script").count(), 0);
  const backgrounds = [];
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    backgrounds.push(
      await page.locator("body").evaluate((body) => globalThis.getComputedStyle(body).backgroundColor),
    );
  }
  assert.deepEqual(backgrounds, ["rgb(255, 255, 255)", "rgb(20, 23, 28)"]);
  assert.deepEqual(
    [requested.filter((url) => new URL(url).origin !== new URL(home).origin), complaints],
    [[], []],
  );
});
