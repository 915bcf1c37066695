// The viewer in Chromium, on the jobs of a real agent.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { Viewer } from "../editors/viewer.js";
import { MONEY, Scratch, TESTS } from "../shared/scratch.mjs";
import { AGENTS, BROKEN, MENDED, requireLoopbackOnly } from "./agents.js";
import { Model } from "./model.js";

requireLoopbackOnly();
const { codex } = AGENTS;

test("a real provider's events, findings and token figures are on the viewer's pages", async (t) => {
  const [scratch, model] = [new Scratch(), await new Model().start()];
  const viewer = new Viewer(scratch);
  t.after(() => (model.stop(), viewer.stop()));
  codex.prepare(scratch, model.address);
  Object.assign(scratch.env, codex.env(), { PYTHONDONTWRITEBYTECODE: "1" });
  scratch.loseSign();
  scratch.shell("git commit --quiet --all --message 'Simplify parsing'");
  /** Not in step, since the model answers from this process. */
  const run = (steps, ...words) =>
    new Promise((done) => {
      model.steps = steps;
      const all = ["--json", ...words, "--provider", "codex", "--wait"];
      execFile(scratch.program, all, { cwd: scratch.repo, env: scratch.env }, (_, out) =>
        done(JSON.parse(out)),
      );
    });

  const finding = { severity: "error", file: MONEY, line: 7, body: "Drops the sign" };
  const passes = [[finding], [], []].map((findings) => ({
    text: JSON.stringify({ findings, summary: "Read it" }),
  }));
  const review = await run(passes, "recipe", "run", "code-review", "HEAD");
  const steps = [
    codex.shell(TESTS),
    codex.edit(MONEY, BROKEN, MENDED),
    { text: "Multiplied by the **sign**." },
  ];
  // The agent's sandbox cannot nest in the test's namespace.
  const solo = await run(steps, "job", "run", "--sandbox", "danger-full-access", "Keep the sign");
  await viewer.start();

  await viewer.open("/job", { id: solo.job_id });
  const event = (type) => viewer.text(`.events [data-type=${type}] .prose`);
  assert.match(await event("command"), /unittest tests.test_money.* · exit code 1$/);
  assert.deepEqual([await event("provider"), await event("edit")], ["codex", MONEY]);
  assert.equal(await viewer.text(".answer strong"), "sign");
  // The model counts one token in and one out for each request.
  assert.equal(await viewer.fact("tokens"), "3 in, 3 out");

  await viewer.open("/job", { id: review.job_id });
  assert.match(await viewer.text("#findings + .cards"), /Drops the sign\s+error\s+src\/ledger\/money.py:7/);
  await viewer.follow("its record");
  assert.match(await viewer.text(".code"), /def parse_amount/);
  await viewer.follow("Overview");
  assert.deepEqual(await viewer.texts("#findings + .cards .title"), ["Drops the sign"]);

  await viewer.follow("Usage");
  assert.deepEqual((await viewer.texts("#providers td")).slice(0, 5), ["codex", "4", "6", "6", "–"]);
  assert.deepEqual([await viewer.fact("Tokens in"), model.count], ["6", 6]);
});
