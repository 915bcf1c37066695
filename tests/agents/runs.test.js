// Sessions, jobs and recipes, with the real agents as providers.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Terminal } from "../editors/terminal.js";
import { MONEY, TESTS, until } from "../shared/scratch.mjs";
import { AGENTS, BROKEN, MENDED, requireLoopbackOnly } from "./agents.js";
import { setUp, structured } from "./providers.js";

requireLoopbackOnly();
const { claude, codex } = AGENTS;

test("a session begun in one agent goes on in each of the others, which are told what it did", async (t) => {
  const { scratch, model, aictx } = await setUp(t);
  scratch.put("home/.claude/settings.json", JSON.stringify({ permissions: { allow: ["Bash"] } }));
  const file = `${scratch.repo}/${MONEY}`;
  const steps = [
    claude.shell(TESTS),
    claude.read(file),
    claude.edit(file, BROKEN, MENDED),
    claude.shell(TESTS),
    { text: "Multiplied by the sign." },
  ];
  const first = await aictx(steps, "session", "run", "--name", "s", "--provider", "claude", "Keep the sign");
  assert.deepEqual(
    [first.status, first.run.symbols, first.run.commands],
    ["completed", [`${MONEY}#parse_amount`], [TESTS]],
  );
  assert.deepEqual(
    [scratch.records("--kind", "failure")[0].status, scratch.records("--kind", "strategy")[0].summary],
    ["resolved", "Keep the sign"],
  );

  for (const [index, name] of ["codex", "gemini", "opencode"].entries()) {
    const [before, after] = [index, index + 1].map(
      (dots) => `"""Amounts are whole cents.${".".repeat(dots)}"""`,
    );
    const steps = [
      AGENTS[name].read(file),
      AGENTS[name].edit(file, before, after),
      { text: `Checked by ${name}.` },
    ];
    const next = await aictx(
      steps,
      "session",
      "resume",
      "s",
      "--provider",
      name,
      ...(name === "gemini" ? ["--model", "gemini-2.5-pro"] : []),
      "Check it",
    );
    assert.deepEqual(
      [next.status, next.answer, next.run.files],
      ["completed", `Checked by ${name}.`, [MONEY]],
      JSON.stringify(next),
    );
    assert.match(model.requests[0], /Multiplied by the sign.*money.py#parse_amount/);
    assert.ok(next.run.usage.output_tokens > 0, name);
  }
  assert.equal(scratch.aictx("session", "show", "s").turns.filter(({ type }) => type === "edit").length, 4);
});

test("on a terminal a session is picked, and the agent gets the terminal and the brief", async (t) => {
  const { scratch, model, aictx } = await setUp(t);
  await aictx(
    [{ text: "First look." }],
    "session",
    "run",
    "--name",
    "signs",
    "--provider",
    "claude",
    "Keep the sign",
  );
  Object.assign(model, { steps: [{ text: "Second look." }], requests: [] });
  const terminal = new Terminal(scratch, "aictx session resume --provider codex --model scripted; sleep 600");
  await terminal.shows("> signs");
  terminal.press("Enter");
  await until(
    "the brief",
    () => model.requests.some((request) => request.includes("First look.")),
    () => terminal.screen(),
  );
  await terminal.shows("Second look.");
});

test("a pair job lands a gated patch", async (t) => {
  const { scratch, model, aictx } = await setUp(t);
  const steps = [
    codex.edit(MONEY, BROKEN, `${BROKEN}  # later`),
    { text: "Left a note." },
    structured({ verdict: "revise", feedback: "Multiply by the sign" }),
    codex.edit(MONEY, `${BROKEN}  # later`, MENDED),
    { text: "Multiplied." },
    structured({ verdict: "approve", feedback: "" }),
  ];
  const job = await aictx(
    steps,
    "job",
    "run",
    "--provider",
    "codex",
    "--mode",
    "pair",
    "--navigator",
    "claude",
    "--wait",
    "Keep the sign",
  );
  assert.deepEqual(
    [job.status, job.rounds, job.gate?.status],
    ["completed", 2, "passed"],
    JSON.stringify(job),
  );
  assert.match(model.requests[3], /Left a note[^]*Multiply by the sign/);
  scratch.aictx("job", "apply", job.job_id);
  assert.equal(scratch.runTests(), 0);
});

test("a review cannot write, its finding is on its function, and it is replayed until the code changes", async (t) => {
  const { scratch, aictx } = await setUp(t);
  const finding = { severity: "error", file: MONEY, line: 7, body: "Drops the sign" };
  const passes = (answer) => [[finding], [], []].map((findings) => answer({ findings, summary: "Read it" }));
  const review = (provider, steps) =>
    aictx(steps, "recipe", "run", "code-review", "--provider", provider, "--wait", "HEAD");
  const job = await review("claude", [claude.shell("touch written"), ...passes(structured)]);
  assert.deepEqual([job.status, job.gate.status], ["completed", "failed"], JSON.stringify(job));
  assert.equal(scratch.aictx("why", `${MONEY}:5`).records[0].summary, "Drops the sign");
  assert.equal((await review("claude", [])).replayed_from, job.job_id);

  const other = await review("codex", [
    codex.edit(MONEY, BROKEN, MENDED),
    ...passes((reply) => ({ text: JSON.stringify(reply) })),
  ]);
  assert.deepEqual([other.status, other.findings.length], ["completed", 1], JSON.stringify(other));
  for (const { worktree_path } of [job, other])
    assert.equal(scratch.shell("git status --porcelain", worktree_path), "");

  scratch.restoreSign();
  scratch.shell("git commit --quiet --all --message 'Restore the sign'");
  for (let tries = 0; tries < 2; tries++) {
    const broken = await review("codex", [{ text: "Looks good" }]);
    assert.deepEqual(
      [broken.status, broken.gate.status, broken.replayed_from],
      ["failed", "failed", undefined],
    );
  }
});

test("research gives a report with sources, which is kept", async (t) => {
  const { model, aictx } = await setUp(t);
  const report = {
    summary: "Half to even.",
    findings: ["It avoids bias"],
    sources: [{ title: "Rounding", url: "https://example.com/r" }],
  };
  const research = (steps, ...flags) =>
    aictx(
      steps,
      "recipe",
      "run",
      "research",
      "--provider",
      "claude",
      "--wait",
      ...flags,
      "How do banks round",
    );
  const job = await research([structured(report)]);
  assert.deepEqual(job.report, report, JSON.stringify(job));
  assert.match(model.requests[0], /"name":"WebSearch"/);
  assert.equal((await research([])).replayed_from, job.job_id);
  assert.notEqual((await research([structured(report)], "--force")).job_id, job.job_id);
});

for (const [name, status] of [
  ["claude", 429],
  ["claude", 401],
  ["codex", 429],
  ["gemini", 401],
  ["opencode", 401],
]) {
  test(`a job falls back when ${name} reports status ${status}`, async (t) => {
    const { scratch, model, aictx } = await setUp(t);
    scratch.put(
      "home/.aictx/config.json",
      JSON.stringify({ fallback_providers: ["spare"], providers: { spare: { command: ["echo", "Here"] } } }),
    );
    model.refusal = status;
    const job = await aictx(
      [],
      "job",
      "run",
      "--provider",
      name,
      "--mode",
      "ask",
      "--timeout",
      "100",
      "--wait",
      "Hello",
    );
    assert.deepEqual([job.status, job.answered_by], ["completed", "spare"], JSON.stringify(job));
  });
}
