// What the real agents do beyond a plain turn: long runs, subagents, work trees, plugins and transcripts.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { FAILURE, MONEY, PROJECT, Scratch, TESTS } from "../shared/scratch.mjs";
import { AGENTS, BROKEN, MENDED, requireLoopbackOnly } from "./agents.js";
import { Model } from "./model.js";

requireLoopbackOnly();
const { claude, codex, copilot } = AGENTS;
const GOAL = "Keep the sign of negative amounts in parse_amount";
const RULE = "Always pass --strict";
const count = (text, part) => text.split(part).length - 1;

/** A repository with a committed bug, and a function that runs one turn and gives the model's requests. */
async function setUp(t, name) {
  const [scratch, model, agent] = [new Scratch(), await new Model().start(), AGENTS[name]];
  t.after(() => (model.stop(), scratch.remove()));
  agent.prepare?.(scratch, model.address);
  scratch.loseSign();
  scratch.shell("git commit --quiet --all --message 'Simplify parsing'");
  const program = async (words, folder = "") => {
    const env = { ...scratch.env, ...agent.env(model.address) };
    const running = promisify(execFile)(name, words, {
      cwd: join(scratch.repo, folder),
      env,
      timeout: 180_000,
    });
    running.child.stdin.end();
    return await running;
  };
  const run = async (steps, folder) => {
    Object.assign(model, { steps, requests: [] });
    const { stdout, stderr } = await program(agent.words(GOAL), folder);
    assert.deepEqual(model.steps, [], stdout + stderr);
    return model.requests;
  };
  const failures = () =>
    scratch
      .records("--kind", "failure")
      .map(({ summary, status, occurrences }) => [summary, status, occurrences]);
  return { scratch, run, program, failures, file: join(scratch.repo, MONEY) };
}

for (const [name, theirs, agents] of [
  ["claude", "AGENTS.md", ["claude"]],
  ["opencode", "CLAUDE.md", ["opencode"]],
  ["opencode", "CLAUDE.md", ["opencode", "codex"]],
]) {
  test(`${name} still reads ${theirs} after init for ${agents.join(" and ")}`, async (t) => {
    const { scratch, run } = await setUp(t, name);
    scratch.put(`ledger/${theirs}`, `${RULE}.\n`);
    scratch.aictx("init", "--agent", ...agents);
    const [request] = await run([{ text: "Done." }]);
    assert.ok(request.includes(RULE) && request.includes("aictx memory add"));
  });
}

test("claude's background run is recorded when it ends, and so is output that went to a file", async (t) => {
  const { scratch, run, failures, file } = await setUp(t, "claude");
  scratch.aictx("init", "--agent", "claude");
  // The second command returns once the first has ended and its output is whole.
  const wait = claude.shell(`until grep -qr FAILED ${scratch.folder}/tmp; do sleep 0.1; done`);
  scratch.env.CLAUDE_CODE_TMPDIR = `${scratch.folder}/tmp`;
  scratch.put("home/.claude/settings.json", JSON.stringify({ permissions: { allow: ["Bash(*)"] } }));
  await run([{ name: "Bash", input: { command: TESTS, run_in_background: true } }, wait, { text: "Red." }]);
  assert.deepEqual(failures(), [[FAILURE, "open", 1]]);
  await run([
    claude.read(file),
    claude.edit(file, BROKEN, MENDED),
    claude.shell(`seq 20000; ${TESTS} 2>&1 | cat`),
  ]);
  assert.deepEqual(failures(), [[FAILURE, "resolved", 1]]);
});

test("codex's run is recorded whole though it reports in chunks", async (t) => {
  const { scratch, run, failures } = await setUp(t, "codex");
  scratch.aictx("init", "--agent", "codex");
  // The command goes on only when it gets a line, which is after its first report.
  const cmd = `${TESTS}; read line; exit 1`;
  const start = { name: "exec_command", input: { cmd, login: false, tty: true, yield_time_ms: 5000 } };
  const answer = (request) => ({
    name: "write_stdin",
    input: { session_id: Number(request.match(/session ID (\d+)/)[1]), chars: "\n", yield_time_ms: 20_000 },
  });
  await run([start, answer]);
  assert.deepEqual(failures(), [[FAILURE, "open", 1]]);
});

test("copilot's saved output and its background command are recorded", async (t) => {
  const { scratch, run, failures, file } = await setUp(t, "copilot");
  scratch.aictx("init", "--agent", "copilot");
  await run([copilot.shell(`seq 30000; ${TESTS}`)]);
  assert.deepEqual(failures(), [[FAILURE, "open", 1]]);
  await run([
    copilot.edit(file, BROKEN, MENDED),
    { name: "bash", input: { command: TESTS, description: "Run it", mode: "async" } },
    { name: "read_bash", input: { shellId: "0", delay: 30 } },
  ]);
  assert.deepEqual(failures(), [[FAILURE, "resolved", 1]]);
});

test("claude's subagent is told the rules and the decision that its parent has had", async (t) => {
  const { scratch, run, file } = await setUp(t, "claude");
  scratch.aictx("init", "--agent", "claude");
  scratch.aictx("memory", "add", "--pin", "--text", RULE);
  scratch.aictx("memory", "add", "--kind", "decision", "--text", "Whole cents", "--at", `${MONEY}:4`);
  const input = {
    description: "Look",
    prompt: "Look",
    subagent_type: "general-purpose",
    run_in_background: false,
  };
  const requests = await run([
    { name: "Agent", input },
    claude.read(file),
    { text: "Seen." },
    claude.read(file),
  ]);
  const told = requests.map((request) => [count(request, RULE), count(request, "Whole cents")]);
  assert.deepEqual(told, [
    [1, 1],
    [1, 0],
    [1, 1],
    [1, 1],
    [1, 1],
  ]);
});

test("claude in a subfolder runs the hooks, and its MCP calls follow it into a work tree", async (t) => {
  const { scratch, run, failures } = await setUp(t, "claude");
  scratch.aictx("init", "--agent", "claude");
  scratch.shell("git add --all && git commit --quiet --message 'Set up aictx'");
  await run([claude.shell(`cd .. && ${TESTS}`)], "src");
  assert.deepEqual(failures(), [[FAILURE, "open", 1]]);

  const file = join(scratch.repo, ".claude/worktrees/w", MONEY);
  const requests = await run([
    claude.mcp("aictx_resume", { task: GOAL }),
    { name: "EnterWorktree", input: { name: "w" } },
    claude.read(file),
    claude.edit(file, BROKEN, MENDED),
    claude.mcp("aictx_finalize", { status: "success", summary: "Multiplied by the sign" }),
  ]);
  const [strategy] = scratch.records("--kind", "strategy");
  assert.deepEqual([strategy.summary, strategy.files, strategy.branch], [GOAL, [MONEY], "worktree-w"]);
  assert.ok(requests[1].includes("Start here") && !requests[1].includes("execution_contract"));
});

test("claude's plugin installs from git, and beside init's hooks nothing is recorded or told twice", async (t) => {
  const { scratch, run, program, failures } = await setUp(t, "claude");
  const published = join(scratch.folder, "published.git");
  for (const folder of [".claude-plugin", "editors/claude-code"])
    fs.cpSync(join(PROJECT, folder), join(published, folder), { recursive: true });
  const url = "https://example.invalid/aictx.git";
  scratch.shell(
    `git init -q && git add --all && git commit -qm Plugin && git config --global url.${published}.insteadOf ${url}`,
    published,
  );
  await program(["plugin", "marketplace", "add", url]);
  await program(["plugin", "install", "aictx@aictx"]);
  scratch.aictx("memory", "add", "--pin", "--text", RULE);
  const [first] = await run([claude.shell(`cd .. && ${TESTS}`)], "src");
  assert.ok(first.includes("mcp__plugin_aictx_aictx__aictx_resume"));
  assert.deepEqual([failures(), count(first, RULE)], [[[FAILURE, "open", 1]], 1]);

  scratch.aictx("init", "--agent", "claude");
  const requests = await run([claude.shell(TESTS)]);
  assert.deepEqual([failures(), count(requests.at(-1), RULE)], [[[FAILURE, "open", 2]], 1]);
});

for (const [name, agent] of Object.entries({ claude, codex })) {
  test(`import finds in ${name}'s own transcript what its hooks would have recorded`, async (t) => {
    const { scratch, run, failures, file } = await setUp(t, name);
    // The fix must be new to the history, as the first commit may be of the same second.
    scratch.shell("git checkout --quiet --orphan fresh && git commit --quiet --message Start");
    const steps = [
      agent.shell(TESTS),
      agent.read(file),
      agent.edit(file, BROKEN, MENDED),
      agent.shell(TESTS),
    ];
    await run([...steps, { text: "Multiplied by the sign." }]);
    scratch.shell("git commit --quiet --all --message 'Keep the sign'");
    assert.match(scratch.aictx("init", "--agent", "none").recommendations.join(), /aictx import/);
    assert.match(scratch.aictx("import", "--yes").commands.join(), /unittest tests.test_money/);
    assert.deepEqual(failures(), [[FAILURE, "resolved", 1]]);
    assert.equal(scratch.records("--kind", "failure")[0].fix.summary, "Keep the sign");
    const [{ summary, detail }] = scratch.records("--kind", "strategy");
    assert.deepEqual([summary, detail], [GOAL, "Multiplied by the sign."]);
  });
}
