// The viewer cuts nothing without a mark and a way to the rest, and an item's own page has all of it.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { FAILURE, MONEY, Scratch } from "../shared/scratch.mjs";
import { Viewer, numbered, setProvider } from "./viewer.js";

const scratch = new Scratch();
const viewer = new Viewer(scratch);
const LONG = numbered(30, (line) => `Line ${line} of a text that is far too long for a list`).join("\n");
before(() => viewer.start());
after(() => viewer.stop());

test("a fix's page and `memory show` have its whole diff, and the page has all its code", async () => {
  scratch.loseSign();
  scratch.shell("git commit --quiet --all --message 'Simplify parsing'");
  scratch.runTests();
  const steps = numbered(40, (step) => `    step_${step} = len(text) + ${step}`);
  scratch.restoreSign();
  scratch.shell(`sed -i '4r ${scratch.put("steps", `${steps.join("\n")}\n`)}' ${MONEY}`);
  assert.equal(scratch.runTests(), 0);
  scratch.shell("git commit --quiet --all --message 'Keep the sign'");

  const [{ id }] = scratch.records("--kind", "failure");
  await viewer.open("/record", { id });
  const added = (await viewer.texts(".added")).map((line) => line.trimEnd());
  assert.deepEqual(
    added.slice(0, -1),
    steps.map((step) => `+ ${step}`),
  );
  assert.match(added.at(-1), /return sign \*/);
  assert.match(await viewer.text(".code"), /def parse_amount[^]*step_40[^]*return sign \*/);
  for (const shown of [
    scratch.shell(`aictx memory show ${id}`),
    scratch.aictx("memory", "show", id).fix_diff,
  ])
    assert.ok(
      added.every((line) => shown.includes(line)),
      shown,
    );
});

test("a pasted log of 47 KB finds its failure, and Back returns to the results", async () => {
  const noise = numbered(800, (line) => `[12:00:${line}] {"worker": "#${line}", "state": "=> idle…"} %`);
  const log = `${noise.join("\n").slice(0, 47_000)}\n${FAILURE}`;
  await viewer.open();
  await viewer.search(log);
  await viewer.follow(FAILURE);
  await viewer.page.goBack();
  assert.deepEqual(await viewer.texts("#records + .cards .title"), [FAILURE]);
  await viewer.search(log.repeat(2));
  assert.match(await viewer.text(), /over the limit of 64 KiB/);
});

for (const [name, list, add] of [
  ["note", "/timeline", () => scratch.aictx("memory", "add", "--text", LONG)],
  ["task", "/tasks", () => scratch.aictx("task", "start", LONG)],
  ["job's task", "/runs", () => scratch.aictx("job", "run", "--provider", "script", "--wait", LONG)],
]) {
  test(`a long ${name} is marked in its list, and whole on its page with its line breaks`, async () => {
    setProvider(scratch, "seq 2500 >numbers.txt; echo Done");
    add();
    await viewer.open(list);
    assert.match(await viewer.text(".title"), /^Line 1 .*…$/);
    await viewer.follow("Line 1 of");
    assert.equal(await viewer.text(".whole"), LONG);
  });
}

test("a long patch goes on to its last line", async () => {
  await viewer.open("/runs");
  await viewer.follow("Line 1 of");
  assert.match(await viewer.text(".pages"), /1–2000 of 25\d\d/);
  await viewer.follow("Next");
  assert.match(await viewer.text(".diff"), /\+2500\s*$/);
});

test("a file leads to every record of a function, and to those whose code is gone", async () => {
  const remember = (text, at) => scratch.aictx("memory", "add", "--text", text, "--at", at);
  const notes = numbered(7, (number) => `Remark ${number}`);
  for (const note of notes) remember(note, "src/ledger/report.py#Report.total");
  remember("Quote the names", "src/ledger/report.py#Report.to_csv");
  scratch.shell("sed -i '/def to_csv/,$d' src/ledger/report.py");
  await viewer.open("/file", { path: "src/ledger/report.py" });
  await viewer.follow("4 more records");
  assert.deepEqual((await viewer.texts(".title")).sort(), notes);
  await viewer.page.goBack();
  await viewer.follow("8 records");
  assert.match(await viewer.text(), /Quote the names\n.*code gone/);
});

test("the picture has a tile for the files that have none, and the table has them all", async () => {
  const names = numbered(70, (number) => `part_${number}.py`);
  for (const name of names) scratch.put(`ledger/many/${name}`, "x = 1\n");
  await viewer.open("/map", { path: "many" });
  assert.equal((await viewer.texts(".tile")).at(-1), "40 more");
  const first = await viewer.texts("td a");
  await viewer.follow("Next");
  assert.deepEqual([...first, ...(await viewer.texts("td a"))].sort(), names.sort());
});

test("paging the sessions keeps the jobs, and usage goes on past 50 rows", async () => {
  setProvider(scratch, "echo Done");
  numbered(51, (number) =>
    scratch.aictx("session", "run", "--provider", "script", "--name", `Talk ${number}`, "Hello"),
  );
  await viewer.open("/runs");
  await viewer.follow("Next");
  assert.deepEqual(await viewer.texts("#sessions ~ .cards .title"), ["Talk 1"]);
  assert.match(await viewer.text("#jobs ~ .cards"), /Line 1 of/);

  await viewer.open("/usage");
  const first = await viewer.texts("#runs a");
  assert.match(await viewer.text("#runs + .pages"), /1–50 of 52/);
  await viewer.follow("Next");
  assert.equal(new Set([...first, ...(await viewer.texts("#runs a"))]).size, 52);
  assert.equal(await viewer.text("#providers td"), "script");
});
