// `aictx chat` on a terminal, with the real agents as providers.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { Terminal } from "../editors/terminal.js";
import { FAILURE, MONEY, TESTS, until } from "../shared/scratch.mjs";
import { AGENTS, BROKEN, MENDED, requireLoopbackOnly } from "./agents.js";
import { setUp } from "./providers.js";

requireLoopbackOnly();
const { claude } = AGENTS;

/** A shell in a terminal, in a repository whose test fails. */
async function openShell(t) {
  const { scratch, model } = await setUp(t);
  const terminal = new Terminal(scratch, "bash", { rows: 100 });
  const lines = () => terminal.screen("-J", "-S", "-").trimEnd().split("\n");
  /** Waits until the last line is a prompt, and a line before it has the text. */
  const answers = (text, prompt = /^\w+>$/) =>
    until(
      `${text} and then ${prompt}`,
      () => lines().join("\n").includes(text) && prompt.test(lines().at(-1).trim()),
      () => terminal.screen(),
    );
  const say = (line, ...steps) => {
    Object.assign(model, { steps, requests: [] });
    terminal.enter(line);
  };
  return { scratch, model, terminal, answers, say };
}

const QUESTION = /\[y\/N.*\]$/;

test("a chat saves a task, runs it, asks before rm -r, quits, and is resumed by its id", async (t) => {
  const { scratch, model, terminal, answers, say } = await openShell(t);
  say("aictx chat --provider claude");
  await answers("in safe mode");

  say("/tasks explain a function to a newcomer", { text: "Explain $1 in $2 to a newcomer." });
  await answers("/tasks task-1 ARG1 ARG2 runs it");
  say(`/tasks task-1 parse_amount "${MONEY}"`, { text: "## Amounts\n\nIt gives **cents**, zebra." });
  await answers("It gives cents, zebra.");
  assert.ok(model.requests[0].includes(`Explain parse_amount in ${MONEY} to a newcomer.`));

  say("\\rm -r tests");
  await answers("`rm` here cannot be undone", QUESTION);
  say("n");
  await answers("It was not run");
  say(`\\${TESTS}`);
  await answers("It exited with status 1");
  assert.equal(scratch.records("--kind", "failure")[0].summary, FAILURE);

  terminal.press("C-d");
  await answers("Resume this chat", /\$$/);
  const [, id] = /aictx chat (sess_\w+)/.exec(terminal.screen());
  say(`clear; aictx chat ${id}`);
  await answers("after 1 turn");
  await terminal.shows("It gives cents, zebra.");
  terminal.press("Up");
  await terminal.shows(`claude> \\${TESTS}`);
  terminal.press("C-u");
  say("And the sign?", { text: "It is lost." });
  await answers("It is lost.");
  const { messages } = JSON.parse(model.requests[0]);
  assert.match(JSON.stringify(messages.filter(({ role }) => role === "assistant")), /zebra/);

  say("/insights");
  await answers("this session");
  await terminal.shows(/this session +2 /);
  say("/tasks delete task-1");
  await answers("Deleted the recipe task-1");

  // Claude Code deletes old conversations, and the session then goes on from its brief.
  fs.rmSync(`${scratch.home}/.claude/projects`, { recursive: true });
  say("What did you say first?", { text: "Cents." });
  await answers("Cents.");
  assert.match(model.requests[0], /# Session sess_.*zebra/);
});

test("Claude Code's questions reach the person, Tab unfolds, and Ctrl-C stops only the turn", async (t) => {
  const { scratch, model, terminal, answers, say } = await openShell(t);
  const file = `${scratch.repo}/${MONEY}`;
  say("aictx chat --provider claude");
  await answers("in safe mode");
  say(
    "Keep the sign of an amount",
    claude.shell(TESTS),
    claude.read(file),
    claude.edit(file, BROKEN, MENDED),
    claude.shell(TESTS),
    claude.shell("rm -r tests"),
    { text: "Multiplied by the sign." },
  );
  await answers(`$ ${TESTS}`, QUESTION);
  terminal.enter("a");
  await answers("`rm` here cannot be undone", QUESTION);
  terminal.enter("a");
  await answers(`changed ${MONEY}`);
  assert.match(model.requests.at(-1), /The user did not allow this/);
  assert.ok(fs.existsSync(`${scratch.repo}/tests`));
  assert.equal(scratch.records("--kind", "failure")[0].status, "resolved");
  await terminal.shows(`✓ Read ${MONEY}`);
  await terminal.lacks(`│ ${FAILURE}`);
  terminal.press("Tab");
  await answers(`│ ${FAILURE}`);
  await terminal.shows(`+ ${MENDED}`);

  say("/standard");
  await answers("Standard mode");
  const isSleeping = () => scratch.processes().some(({ words }) => words[1] === "613");
  say("Wait a while", claude.shell("python3 -c 'import os; os.system(\"sleep 613\")'"));
  await until("the command", isSleeping, () => terminal.screen());
  terminal.press("Tab", "n", "e", "x", "t");
  await terminal.shows("Tool calls are folded");
  await terminal.shows("next: next");
  terminal.press("C-c");
  await answers("Stopped; the session is kept", /^claude> next$/);
  assert.equal(isSleeping(), false);

  const { promise: endsAfter, resolve: end } = Promise.withResolvers();
  say(" please", { text: "Here:\n\n```python\ndef streamed():\n    return 1\n", endsAfter });
  await terminal.shows(/def streamed\(\):\n +return 1\n. \d+s claude is working/);
  assert.ok(terminal.screen("-e").includes("\x1b[35mdef"), "the keyword has a colour");
  end();
  await until(
    "the turn's end",
    () => scratch.aictx("session", "list").sessions[0].latest_status === "completed",
  );
  assert.equal(scratch.aictx("session", "list").sessions[0].runs, 3);
});

test("a chat goes on with each other agent, which keeps its own conversation", async (t) => {
  const { scratch, model, terminal, answers, say } = await openShell(t);
  say("aictx chat --provider claude");
  await answers("in safe mode");
  let said = "";
  for (const [index, name] of ["codex", "gemini", "opencode"].entries()) {
    const [before, after] = [index, index + 1].map(
      (dots) => `"""Amounts are whole cents.${".".repeat(dots)}"""`,
    );
    say(`/provider ${name} ${name === "gemini" ? "gemini-2.5-pro" : ""}`);
    await answers(`goes to ${name}`);
    const file = `${scratch.repo}/${MONEY}`;
    say("Add a dot", AGENTS[name].read(file), AGENTS[name].edit(file, before, after), {
      text: `Dot by ${name}.`,
    });
    await answers(`Dot by ${name}.`);
    assert.ok(model.requests[0].includes(said), "the brief tells of the agent before");
    await terminal.shows(new RegExp(`✓ (edit|replace) ${MONEY}.*\\n\\nDot by ${name}`));
    said = `Again by ${name}.`;
    say("yes, go on", { text: said });
    await answers(said);
    assert.match(model.requests[0], new RegExp(`Dot by ${name}.*## Message`));
  }
});
