// What a recipe can need, as the real agents enforce it.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { AGENTS, requireLoopbackOnly } from "./agents.js";
import manifest from "./package.json" with { type: "json" };
import { setUp, structured } from "./providers.js";

requireLoopbackOnly();
const { claude, codex } = AGENTS;
const PACKAGES = {
  claude: "@anthropic-ai/claude-code",
  codex: "@openai/codex",
  gemini: "@google/gemini-cli",
  opencode: "opencode-ai",
};

async function setUpRecipe(t, ...flags) {
  const { scratch, model, aictx } = await setUp(t);
  scratch.aictx("recipe", "add", "it", "--prompt", "Look", ...flags);
  const run = (provider, steps, ...more) =>
    aictx(steps, "recipe", "run", "it", "--provider", provider, "--wait", ...more);
  return { scratch, model, run };
}

test("each agent's version is read, and one that is too old is refused", async (t) => {
  const { scratch, run } = await setUpRecipe(t, "--needs", "version.>=999");
  // Without the others, a refusal does not ask each of them for its version too.
  const bin = `${scratch.folder}/bin`;
  const [agents, node] = process.env.PROGRAMS.split(":");
  scratch.env.PATH = `${bin}:${node}:/usr/bin:/bin`;
  for (const [name, source] of Object.entries(PACKAGES)) {
    fs.symlinkSync(`${agents}/${name}`, `${bin}/${name}`);
    const { error } = await run(name, []);
    assert.deepEqual(error.missing_capabilities, ["version.>=999"]);
    assert.equal(error.supported_capabilities.at(-1), `version.=${manifest.devDependencies[source]}`);
    fs.unlinkSync(`${bin}/${name}`);
  }
  assert.equal(scratch.aictx("job", "list").total, 0);
});

test("Claude is stopped at a recipe's turn limit, and Codex, which has none, is refused", async (t) => {
  const { model, run } = await setUpRecipe(t, "--mode", "ask", "--needs", "max_turns.2", "version.>=2.1");
  const job = await run("claude", Array(5).fill(claude.read("README.md")));
  assert.equal(job.error, "claude failed: it reached the limit on its turns");
  assert.equal(model.requests.length, 2);
  assert.deepEqual((await run("codex", [])).error.missing_capabilities, ["max_turns.2", "version.>=2.1"]);
});

test("a recipe's schema reaches the model, and the answer is the job's output", async (t) => {
  const schema = {
    type: "object",
    properties: { is_safe: { type: "boolean" } },
    required: ["is_safe"],
    additionalProperties: false,
  };
  const { model, run } = await setUpRecipe(t, "--schema", JSON.stringify(schema));
  const first = await run("claude", [structured({ is_safe: "maybe" }), structured({ is_safe: true })]);
  assert.deepEqual(first.output, { is_safe: true }, JSON.stringify(first));
  const second = await run("codex", [{ text: '{"is_safe": false}' }]);
  assert.deepEqual(second.output, { is_safe: false }, JSON.stringify(second));
  const { format } = JSON.parse(model.requests[0]).text;
  assert.deepEqual([format.schema, format.strict], [schema, true]);
});

test("with approval.never, a step that needs approval is refused and the job goes on", async (t) => {
  const { scratch, model, run } = await setUpRecipe(t, "--mode", "diff", "--needs", "approval.never");
  const outside = `${scratch.home}/outside`;
  const command = `python3 -c "open('${outside}', 'w')"`;
  const escalated = codex.shell(command);
  Object.assign(escalated.input, { sandbox_permissions: "require_escalated", justification: "Please" });
  const settings = `${scratch.home}/.codex/config.toml`;
  fs.writeFileSync(settings, `approval_policy = "on-request"\n${fs.readFileSync(settings)}`);
  for (const [name, step, refusal] of [
    ["claude", claude.shell(command), /denied/],
    ["codex", escalated, /approval policy is Never/],
  ]) {
    const job = await run(name, [step, { text: "Refused." }]);
    assert.deepEqual([job.status, job.result], ["completed", "Refused."], JSON.stringify(job));
    const { messages, input } = JSON.parse(model.requests[1]);
    assert.match(JSON.stringify((messages ?? input).slice(-2)), refusal);
    assert.equal(fs.existsSync(outside), false);
  }
});
