// The viewer in Chromium, on the jobs of a real agent.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { Viewer } from "../editors/viewer.js";
import { MONEY, Scratch, TESTS } from "../shared/scratch.mjs";
import { AGENTS, BROKEN, MENDED, requireLoopbackOnly } from "./agents.js";
import { Model } from "./model.js";

requireLoopbackOnly();
const { claude } = AGENTS;

test("a real provider's events, findings and token figures are on the viewer's pages", async (t) => {
  const [scratch, model] = [new Scratch(), await new Model().start()];
  const viewer = new Viewer(scratch);
  t.after(() => (model.stop(), viewer.stop()));
  scratch.put("home/.claude/settings.json", JSON.stringify({ permissions: { allow: ["Bash"] } }));
  Object.assign(scratch.env, claude.env(model.address), { PYTHONDONTWRITEBYTECODE: "1" });
  scratch.loseSign();
  scratch.shell("git commit --quiet --all --message 'Simplify parsing'");
  /** Not in step, since the model answers from this process. */
  const run = (steps, ...words) =>
    new Promise((done) => {
      model.steps = steps;
      const all = ["--json", ...words, "--provider", "claude", "--wait"];
      execFile(scratch.program, all, { cwd: scratch.repo, env: scratch.env }, (_, out) =>
        done(JSON.parse(out)),
      );
    });

  const finding = { severity: "error", file: MONEY, line: 7, body: "Drops the sign" };
  const passes = [[finding], [], []].map((findings) => ({
    name: "StructuredOutput",
    input: { findings, summary: "Read it" },
  }));
  const review = await run(passes, "recipe", "run", "code-review", "HEAD");
  const inJob = () => `${scratch.aictx("job", "list").jobs[0].worktree_path}/${MONEY}`;
  const steps = [
    claude.shell(TESTS),
    () => claude.read(inJob()),
    () => claude.edit(inJob(), BROKEN, MENDED),
    { text: "Multiplied by the **sign**." },
  ];
  const solo = await run(steps, "job", "run", "Keep the sign");
  assert.deepEqual([review.status, solo.status], ["completed", "completed"], JSON.stringify([review, solo]));
  await viewer.start();

  await viewer.open("/job", { id: solo.job_id });
  const event = (type) => viewer.text(`.events [data-type=${type}] .prose`);
  assert.match(await event("command"), /unittest tests.test_money.* · exit code 1$/);
  assert.deepEqual([await event("provider"), await event("edit")], ["claude", MONEY]);
  assert.equal(await viewer.text(".answer strong"), "sign");
  // The model counts one token in and one out for each request.
  assert.equal(await viewer.fact("tokens"), "4 in, 4 out, <0.01 US dollars");

  await viewer.open("/job", { id: review.job_id });
  assert.match(await viewer.text("#findings + .cards"), /Drops the sign\s+error\s+src\/ledger\/money.py:7/);
  await viewer.follow("its record");
  assert.match(await viewer.text(".code"), /def parse_amount/);
  await viewer.follow("Overview");
  assert.deepEqual(await viewer.texts("#findings + .cards .title"), ["Drops the sign"]);

  await viewer.follow("Usage");
  assert.deepEqual((await viewer.texts("#providers td")).slice(0, 5), ["claude", "4", "7", "7", "<0.01"]);
  assert.deepEqual([await viewer.fact("Tokens in"), model.requests.length], ["7", 7]);
});
