// The viewer's pages of tasks, incidents, attempts, rules, functions and jobs, also at a phone's width.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { FAILURE, MONEY, Scratch } from "../shared/scratch.mjs";
import { failHere } from "./incident.js";
import { Viewer, setProvider } from "./viewer.js";

const scratch = new Scratch();
const viewer = new Viewer(scratch);
before(() => viewer.start({ TZ: "JST-9" }));
after(() => viewer.stop());

test("the overview has all of the active task, and every task has a page", async () => {
  scratch.aictx("task", "start", "Round totals");
  scratch.aictx("task", "close");
  scratch.aictx("task", "start", "Simplify parsing");
  const patch = {
    current_hypothesis: "The sign is dropped",
    next_action: "Read the parser",
    active_files: [MONEY],
    verified: ["Thousands work"],
    unverified: ["Zero works"],
    discarded_paths: ["Using a float"],
    discarded_hypotheses: ["It is the locale"],
    uncertainties: ["Banks may send a plus"],
    risks: ["Old exports change"],
    recommended_commands: ["make check"],
  };
  scratch.aictx("task", "update", "--json-patch", JSON.stringify(patch));
  const values = Object.values(patch).flat();
  const missing = (text) => values.filter((value) => !text.includes(value));
  await viewer.open();
  assert.deepEqual(missing(await viewer.text()), []);
  await viewer.follow("Tasks");
  assert.deepEqual(await viewer.texts(".title"), ["Simplify parsing", "Round totals"]);
  await viewer.follow("Simplify parsing");
  assert.deepEqual(missing(await viewer.text()), []);
  await viewer.follow(MONEY);
  assert.equal(await viewer.text("h1"), "money.py");
});

test("an incident is one card, and its page has its failures, attempt and fix", async () => {
  failHere(scratch);
  scratch.runTests();
  await viewer.open();
  assert.deepEqual(await viewer.texts("#open + .cards .title"), [FAILURE]);
  scratch.shell(`sed -i 's/return (int/return abs(int/' ${MONEY}`);
  scratch.runTests();
  scratch.shell(`git checkout --quiet ${MONEY}`);
  scratch.restoreSign();
  assert.equal(scratch.runTests(), 0);
  scratch.shell("git commit --quiet --all --message 'Keep the sign'");
  scratch.records();

  await viewer.open("/timeline");
  await viewer.follow("Attempts");
  assert.match(await viewer.text(".card"), /tried and taken back: .*return abs/);
  await viewer.follow("one of 2 failures in an incident");
  assert.equal(await viewer.text("h1"), "Incident in parse_amount");
  for (const name of ["test_negative", "test_refund"])
    assert.ok((await viewer.text(".cards")).includes(name));
  assert.match(await viewer.text(), /What fixed it\nKeep the sign[^]*Tried and taken back[^]*\+ return abs/);
});

test("pinned rules are on the overview, and have a list of their own", async () => {
  scratch.aictx("memory", "add", "--pin", "--text", "Amounts are whole cents");
  scratch.aictx("memory", "add", "--text", "Not a rule");
  await viewer.open();
  assert.deepEqual(await viewer.texts("#rules + .cards .title"), ["Amounts are whole cents"]);
  await viewer.follow("Timeline");
  await viewer.follow("Pinned rules");
  assert.deepEqual(await viewer.texts(".title"), ["Amounts are whole cents"]);
});

test("a function's page has its callers, tests and commits", async () => {
  await viewer.open("/file", { path: MONEY });
  await viewer.follow("About format_amount");
  assert.deepEqual(await viewer.texts("#callers + .rows a"), ["src/ledger/report.py:12 Report.to_csv"]);
  assert.match(await viewer.text("#tests + .rows"), /test_format[^]*test_csv/);
  assert.match(await viewer.text("#commits + .rows"), /Start/);
  await viewer.follow("Report.to_csv");
  assert.match(await viewer.text(":target"), /format_amount\(cents\)/);
});

test("a job's code is not called lost before it is applied, and its page says how to apply it", async () => {
  setProvider(scratch, `printf '\\n\\ndef negate(cents):\\n    return -cents\\n' >>${MONEY}; echo Added`);
  const { job_id } = scratch.aictx("job", "run", "--provider", "script", "--wait", "Add a way to negate");
  const { id } = scratch.records().find(({ anchors }) => anchors[0]?.symbol === "negate");
  for (const [path, query] of [["/"], ["/timeline"], ["/record", { id }]]) {
    await viewer.open(path, query);
    assert.match(await viewer.text(), /in a job that is not applied yet[^]*negate/);
    assert.doesNotMatch(await viewer.text(), /lost|gone/);
  }
  await viewer.follow("in a job that is not applied yet");
  assert.equal(await viewer.fact("id"), job_id);
  const command = await viewer.text(".notice code");
  assert.equal(command, `aictx job apply ${job_id}`);

  scratch.shell(command);
  await viewer.page.reload();
  assert.match(await viewer.text(".caption"), /completed and applied/);
  assert.doesNotMatch(await viewer.text(), /job apply/);
  await viewer.open("/record", { id });
  assert.match(await viewer.text(".code"), /return -cents/);
  assert.doesNotMatch(await viewer.text(), /not applied/);
});

test("times are in the reader's zone, and name it", async () => {
  scratch.env.AICTX_NOW = "2020-03-04T20:30:00Z";
  const { id } = scratch.aictx("memory", "add", "--text", "An evening in London");
  scratch.aictx("session", "run", "--provider", "script", "--name", "Evening", "Add another");
  delete scratch.env.AICTX_NOW;
  await viewer.open("/record", { id });
  assert.match(await viewer.fact("recorded"), /^2020-03-05 05:30 JST, /);
  await viewer.open("/timeline");
  assert.equal((await viewer.texts(".day")).at(-1), "Thursday, 5 March 2020 (JST)");
  await viewer.open("/session", { id: "Evening" });
  assert.match(await viewer.text(), /2020-03-05 05:30 JST[^]*5 March 2020 \(JST\)\s+05:30:00/);
  await viewer.open("/usage");
  assert.match(await viewer.text("#days"), /Day \(UTC\)[^]*2020-03-04/);
});

/** Runs in the page. Whatever is wider than the screen, too small to read, or broken within a number. */
function unreadable() {
  const { document, getComputedStyle, innerWidth } = globalThis;
  const faults = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
  for (const element of document.querySelectorAll("main :not(:has(*))")) {
    const range = document.createRange();
    range.selectNodeContents(element);
    const lines = [...range.getClientRects()];
    const isSmall =
      lines.some(({ height }) => height < 12) || parseFloat(getComputedStyle(element).fontSize) < 12;
    const isBroken = element.matches("td.number, th") && new Set(lines.map(({ top }) => top)).size > 1;
    if (lines.length > 0 && (isSmall || isBroken)) faults.push(element.textContent);
  }
  return faults;
}

test("every page can be read at a phone's width, in both themes", async () => {
  const { page } = viewer;
  scratch.aictx("memory", "add", "--text", `An_unbroken_word_${"x".repeat(150)}`, "--at", `${MONEY}:4`);
  await page.setViewportSize({ width: 360, height: 740 });
  const pages = new Map([["/", `${viewer.url}/?token=${viewer.token}`]]);
  pages.set("/search", `${viewer.url}/search?token=${viewer.token}&q=amount`);
  for (const [path, url] of pages) {
    await page.goto(url);
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      assert.deepEqual(await page.evaluate(unreadable), [], path);
    }
    for (const link of await page.locator("a").evaluateAll((all) => all.map(({ href }) => href)))
      if (!pages.has(new URL(link).pathname)) pages.set(new URL(link).pathname, link);
  }
  assert.equal(pages.size, 14, [...pages.keys()].join(" "));

  await viewer.open("/map");
  assert.match(await viewer.text(".tile:has-text('src/')"), /src\/\n✗ \d/);
  await viewer.open("/usage");
  const label = (cell) => globalThis.getComputedStyle(cell, "::before").content;
  assert.equal(await page.locator("td.number").first().evaluate(label), '"Calls"');
});
