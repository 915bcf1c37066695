// The viewer's main paths, as one story that begins in an empty repository.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { FAILURE, HOSTILE, MONEY, Scratch } from "../shared/scratch.mjs";
import { Viewer, addRuns } from "./viewer.js";

const scratch = new Scratch();
const viewer = new Viewer(scratch);
before(() => viewer.start());
after(() => viewer.stop());

test("each page of an empty repository says so", async () => {
  await viewer.open();
  assert.match(await viewer.text(), /Nothing is on record yet/);
  for (const [link, text] of Object.entries({
    Tasks: /aictx task start/,
    Map: /pyproject.toml/,
    Timeline: /No records/,
    "Sessions and jobs": /aictx job run/,
    Usage: /No session or job/,
  })) {
    await viewer.follow(link);
    assert.match(await viewer.text(), text);
  }
});

test("a failure leads to its fix and to its highlighted code, by keyboard alone", async () => {
  const { page } = viewer;
  scratch.fail();
  scratch.restoreSign();
  scratch.runTests();
  scratch.fail();
  await viewer.open();
  for (const wanted of [FAILURE, `${MONEY}:4 parse_amount`]) {
    for (let tabs = 0; (await page.locator("a:focus", { hasText: wanted }).count()) === 0; tabs++) {
      assert.ok(tabs < 30, wanted);
      await page.keyboard.press("Tab");
    }
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
    if (wanted === FAILURE) assert.match(await viewer.text(".added"), /return sign \*/);
  }
  assert.equal(await viewer.text(".cards + #L4 .function"), "parse_amount");
});

test("search, the picture, sessions, jobs and usage lead somewhere", async () => {
  const { page } = viewer;
  addRuns(scratch, HOSTILE);
  await viewer.search("to_csv");
  await viewer.follow("report.py Report.to_csv");
  await viewer.follow("Map");
  await page.locator(".picture .heat4").click();
  await page.getByRole("cell", { name: "ledger/" }).waitFor();
  await viewer.follow("Sessions and jobs");
  await viewer.follow("Keep the sign");
  assert.match(await viewer.text(".added"), /return sign \*/);
  assert.match(await viewer.text(".answer"), /Put the sign back.*<img src=i.png>/);
  assert.equal(await page.locator("img, .answer a").count(), 0);
  await page.goBack();
  await viewer.follow("Signs");
  assert.match(await viewer.fact("changed"), /money.py#parse_amount/);
  await viewer.follow("Usage");
  await page.getByRole("cell", { name: "script" }).waitFor();
  await viewer.follow("Signs");
  assert.equal(await viewer.text("h1"), "Signs");
});

test("a stranger's text stays text, there are two themes, and nothing comes from elsewhere", async () => {
  const { page } = viewer;
  scratch.aictx("memory", "add", "--text", HOSTILE, "--at", `${MONEY}:10`);
  await viewer.follow("Timeline");
  await viewer.follow("<img src=i.png>");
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
    [viewer.requested.filter((url) => new URL(url).origin !== viewer.url), viewer.complaints],
    [[], []],
  );
});

test("an old or wrong link gives a page, and a program still gets JSON", async () => {
  const { page } = viewer;
  const old = await viewer.open("/timeline", { token: "of-an-earlier-run" });
  assert.deepEqual([old.status(), await viewer.text("h1")], [401, "This cannot be shown"]);
  assert.match(await viewer.text(), /earlier run of the viewer[^]*aictx view --open/);
  assert.equal(await page.locator("h1").evaluate((it) => globalThis.getComputedStyle(it).fontSize), "23px");
  assert.doesNotMatch(await page.content(), new RegExp(`${viewer.token}|ledger`));
  for (const [path, query, status] of [
    ["/record", { id: "note::forgotten" }, 404],
    ["/incident", { id: "incident::gone" }, 404],
    ["/task", { id: "gone" }, 404],
    ["/job", { id: "gone" }, 404],
    ["/session", { id: "gone" }, 404],
    ["/file", { path: "gone.py" }, 404],
    ["/symbol", { path: MONEY, name: "gone" }, 404],
    ["/search", { pasted: "gone" }, 404],
    ["/nothing", {}, 404],
  ]) {
    const response = await viewer.open(path, query);
    assert.deepEqual([response.status(), await viewer.text("h1")], [status, "This cannot be shown"], path);
  }
  const asProgram = await fetch(`${viewer.url}/timeline`);
  assert.deepEqual([asProgram.status, (await asProgram.json()).error.kind], [401, "invalid"]);
  const likeJava = await fetch(`${viewer.url}/v1/resume`, { headers: { accept: "text/html, */*" } });
  assert.deepEqual([likeJava.status, (await likeJava.json()).error.kind], [401, "invalid"]);
});
