import assert from "node:assert/strict";
import { after, test } from "node:test";
import { FAILURE, Scratch } from "../shared/scratch.mjs";
import { DIFFERENCE } from "./incident.js";
import { helix } from "./terminal.js";

const scratch = new Scratch();
scratch.loseSign();
const hx = helix(scratch);
after(() => scratch.remove());

test("a failure from the command line shows on its function, beside ty", async () => {
  await hx.shows("def parse_amount");
  scratch.fail();
  await hx.shows(new RegExp(`def parse_amount\\(text\\): +✗ 1 test fails: ${DIFFERENCE}`));
  hx.press("4gg", "w", "l", "Space", "k");
  await hx.shows("[1/2] ty");
  hx.press("M-n");
  await hx.shows(/\[2\/2\] aictx[^]*test_negative/);
  hx.press("C-c");
  await hx.lacks("[2/2]");
});

async function act(title, below) {
  hx.press("4gg", "Space", "a");
  await hx.shows(title);
  hx.press(...Array(below).fill("Down"), "Enter");
}

test("a code action opens the story with no plugin", async () => {
  await act("aictx: Show", 0);
  await hx.shows(`**${FAILURE}**`);
  hx.enter(":buffer-close");
  await hx.shows("def format_amount");
});

test("a code action resolves the failure", async () => {
  await act("aictx: Resolve", 1);
  await hx.lacks("✗");
  assert.equal(scratch.records("--kind", "failure")[0].status, "resolved");
});
