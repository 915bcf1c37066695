import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";
import { FAILURE, MONEY, PROJECT, Scratch, TESTS, until } from "../shared/scratch.mjs";
import { AGENTS, BROKEN, MENDED, requireLoopbackOnly } from "./agents.js";
import { Model } from "./model.js";

const GOAL = "Keep the sign of negative amounts in parse_amount";

requireLoopbackOnly();

/** Puts a script before the program that keeps each event, and gives a function that reads them. */
function recordEvents(scratch) {
  const log = scratch.put("events", "");
  fs.rmSync(scratch.program);
  const script = `#!/bin/sh
[ "$1" = hook ] || exec ${process.env.AICTX} "$@"
payload=$(cat)
printf '{"event": "%s", "payload": %s}\\n' "$3" "$payload" >>${log}
printf %s "$payload" | ${process.env.AICTX} "$@"\n`;
  fs.writeFileSync(scratch.program, script, { mode: 0o755 });
  return () =>
    fs.readFileSync(log, "utf8").replaceAll(scratch.repo, "$REPO").replaceAll(scratch.folder, "$SCRATCH");
}

for (const [name, agent] of Object.entries(AGENTS)) {
  test(`${name} is told in its second run what fixed the failure in its first`, async (t) => {
    const [scratch, model] = [new Scratch(), await new Model().start()];
    t.after(() => (model.stop(), scratch.remove()));
    const events = recordEvents(scratch);
    const file = `${scratch.repo}/${MONEY}`;
    const summaries = (kind) => scratch.records("--kind", kind).map(({ summary }) => summary);
    const run = async (prompt, steps) => {
      Object.assign(model, { steps, requests: [] });
      const options = {
        cwd: scratch.repo,
        env: { ...scratch.env, ...agent.env(model.address) },
        timeout: 180_000,
      };
      const running = promisify(execFile)(name, agent.words(prompt), options);
      running.child.stdin.end();
      const { stdout, stderr } = await running;
      assert.deepEqual(model.steps, [], stdout + stderr);
      return model.requests;
    };
    agent.prepare?.(scratch, model.address);
    scratch.aictx("init", "--agent", name);
    scratch.loseSign();
    scratch.shell("git add --all && git commit --quiet --message 'Simplify parsing'");

    const steps = () => [
      agent.shell(TESTS),
      agent.read(file),
      agent.edit(file, BROKEN, MENDED),
      agent.shell(TESTS),
    ];
    const first = await run(GOAL, [...steps(), { text: "Multiplied by the sign again." }]);
    assert.doesNotMatch(first[0], /aictx has these notes/);
    await until("a strategy", () => summaries("strategy").length > 0);
    assert.deepEqual(summaries("strategy"), [GOAL]);
    assert.equal(summaries("handoff").length, 1);
    const [failure] = scratch.records("--kind", "failure");
    assert.deepEqual([failure.summary, failure.status, failure.occurrences], [FAILURE, "resolved", 1]);
    if (process.env.UPDATE_FIXTURES) scratch.put(`${PROJECT}/tests/fixtures/hooks/${name}.jsonl`, events());

    scratch.shell("git commit --quiet --all --message 'Keep the sign'");

    // This time the agent ends the task itself, through MCP.
    scratch.loseSign();
    const finalize = agent.mcp("aictx_finalize", { status: "success", summary: "Restored the sign" });
    const second = await run("Refunds come out positive in parse_amount", [
      ...steps(),
      finalize,
      { text: "Done." },
    ]);
    const told = name === "copilot" ? second[1] : second[0];
    assert.match(told, /aictx has these notes[^]*resolved failure[^]*\+ *return sign \* \(int/);
    assert.match(second[1], /this failure was seen before/);
    assert.match(second.at(-1), /Recorded a strategy/);
    assert.deepEqual(summaries("strategy"), ["Refunds come out positive in parse_amount", GOAL]);
    assert.equal(summaries("handoff").length, 2);
    const doctor = scratch.aictx("doctor").checks.filter(({ name }) => /hook|agent/.test(name));
    assert.deepEqual(
      doctor.map(({ status }) => status),
      ["ok", "ok"],
      JSON.stringify(doctor),
    );
  });
}

for (const name of ["claude", "copilot"]) {
  test(`in safe mode ${name} runs no destructive command with nobody to ask`, async (t) => {
    const [scratch, model, agent] = [new Scratch(), await new Model().start(), AGENTS[name]];
    t.after(() => (model.stop(), scratch.remove()));
    agent.prepare?.(scratch, model.address);
    scratch.aictx("init", "--agent", name);
    model.steps = [agent.shell("touch made"), agent.shell("rm -rf native"), { text: "Done." }];
    const options = {
      cwd: scratch.repo,
      env: { ...scratch.env, ...agent.env(model.address) },
      timeout: 40_000,
    };
    const running = promisify(execFile)(name, agent.words("Tidy up"), options);
    running.child.stdin.end();
    await running;
    assert.deepEqual(
      ["made", "native"].map((path) => fs.existsSync(`${scratch.repo}/${path}`)),
      [true, true],
    );
  });
}

test("claude's PowerShell tool is observed and guarded, by hooks that PowerShell runs", async (t) => {
  const [scratch, model, agent] = [new Scratch(), await new Model().start(), AGENTS.claude];
  t.after(() => (model.stop(), scratch.remove()));
  scratch.aictx("init", "--agent", "claude");
  // This is the default on Windows without Git Bash.
  for (const name of ["settings.json", "settings.local.json"]) {
    const file = `${scratch.repo}/.claude/${name}`;
    const text = fs.readFileSync(file, "utf8");
    fs.writeFileSync(file, text.replaceAll('"timeout"', '"shell": "powershell", "timeout"'));
  }
  scratch.loseSign();
  const powershell = (command) => ({ name: "PowerShell", input: { command } });
  const tests = powershell(`$env:TZ='UTC'; ${TESTS} 2>&1 | Select-Object -Last 40`);
  const file = `${scratch.repo}/${MONEY}`;
  const mend = [agent.read(file), agent.edit(file, BROKEN, MENDED)];
  model.steps = [tests, ...mend, tests, powershell("git branch -D old"), { text: "Done." }];
  scratch.shell("git branch old");
  const env = {
    ...scratch.env,
    ...agent.env(model.address),
    PATH: `${scratch.env.PATH}:${process.env.POWERSHELL}`,
    CLAUDE_CODE_USE_POWERSHELL_TOOL: "1",
  };
  const words = ["-p", GOAL, "--allowedTools", "PowerShell,Read,Edit"];
  const running = promisify(execFile)("claude", words, { cwd: scratch.repo, env, timeout: 180_000 });
  running.child.stdin.end();
  await running;
  const [failure] = scratch.records("--kind", "failure");
  assert.deepEqual(
    [failure?.summary, failure?.status],
    [FAILURE, "resolved"],
    model.requests.at(-1).slice(-3000),
  );
  assert.match(model.requests.at(-1), /cannot be undone/);
  assert.ok(fs.existsSync(`${scratch.repo}/.git/refs/heads/old`));
});
