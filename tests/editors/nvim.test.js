import assert from "node:assert/strict";
import { after, test } from "node:test";
import { FAILURE, HOSTILE, MONEY, Scratch, TESTS, until } from "../shared/scratch.mjs";
import { neovim } from "./terminal.js";

const scratch = new Scratch();
const nvim = neovim(scratch);
after(() => scratch.remove());

const LENS = new RegExp(`✗ \\d failures?: ${FAILURE}.*\\n *def parse_amount`);
const hasStatus = (status) => until(status, () => scratch.records("--kind", "failure")[0]?.status === status);

test("a failure from the command line shows on its function, beside ty", async () => {
  await nvim.shows("def parse_amount");
  scratch.fail();
  nvim.enter(":edit");
  await nvim.shows(LENS);
  await nvim.shows(/✗ 1 *$/m);
  nvim.press("4G", "w", "K");
  await nvim.shows(/# ty[^]*# aictx|# aictx[^]*# ty/);
  nvim.press("0");
});

test("a lens opens the story, which resolves the failure", async () => {
  nvim.press("grx");
  await nvim.shows(`code        ${MONEY}:4 parse_amount`);
  nvim.press("r");
  nvim.enter("Put the sign back");
  await hasStatus("resolved");
  await nvim.lacks("✗");
});

test(":make and :Aictx run are learnt from", async () => {
  nvim.enter(`:let &makeprg = '${TESTS}' | silent make!`);
  await nvim.shows(LENS);
  assert.deepEqual(scratch.records("--kind", "failure")[0].commands, [TESTS]);
  nvim.enter(":echo 'pipe=' . &shellpipe . &makeef . '.'");
  await nvim.shows("pipe=2>&1| tee.");
  scratch.restoreSign();
  nvim.enter(`:Aictx run ${TESTS}`);
  await hasStatus("resolved");
  nvim.enter(":only | edit");
});

test("a task is resumed and finalized, and its lens follows unsaved edits", async () => {
  nvim.enter(":Aictx resume Accept spaces around an amount");
  await nvim.shows("q close");
  nvim.press("q");
  nvim.enter(":call append(4, '    text = text.strip()') | write");
  nvim.enter(":Aictx finalize success Stripped the text first");
  await nvim.shows(/before: Accept spaces around an amount.*\n *def parse_amount/);
  nvim.enter(":call append(2, ['def typed_just_now():', '    pass'])");
  await nvim.shows(/pass\n+.*before: Accept spaces.*\n *def parse_amount/);
  nvim.enter(":Aictx search typed_just_now");
  await nvim.shows(`${MONEY}|3| typed_just_now`);
  nvim.enter(":cclose | edit!");
});

test("a stranger's text stays text, and can be forgotten", async () => {
  scratch.aictx("memory", "add", "--text", HOSTILE, "--at", `${MONEY}:12`);
  await nvim.shows("✎ note");
  nvim.press("12G");
  nvim.enter(":Aictx");
  await nvim.shows("│[x](command:workbench.action.quit) ![](i.png) <img src=i.png> $(bug) %f");
  nvim.press("d", "y");
  await nvim.lacks("✎ note");
});

test("settings apply at once, and a crashed server comes back with them", async () => {
  nvim.enter(":Aictx remember Cents only");
  await nvim.shows("✎ note: Cents only");
  nvim.enter(":lua require('aictx').setup({ settings = { lens = { kinds = { 'note' } } } })");
  await nvim.lacks("before: Accept");
  await scratch.crash();
  scratch.aictx("memory", "add", "--text", "After the crash", "--at", `${MONEY}:4`);
  await nvim.shows(/✎ note: After the crash\n *def parse_amount[^]*✎ note: Cents only\n *def format_amount/);
  assert.equal(nvim.screen().match(/note: Cents only/g).length, 1);
});

test("there is completion, a list, help and a health check", async () => {
  nvim.enter(":echo getcompletion('Aictx f', 'cmdline') getcompletion('Aictx finalize s', 'cmdline')");
  await nvim.shows("['failures', 'finalize'] ['success']");
  nvim.enter(":Aictx list note");
  await nvim.shows(`${MONEY}|11| Cents only`);
  nvim.enter(":help aictx-story");
  await nvim.shows("resolve the record under the cursor");
  nvim.enter(":checkhealth aictx");
  await nvim.shows("The server runs in");
  assert.doesNotMatch(nvim.screen(), /ERROR/);
});

test("a missing program gets one message", async (t) => {
  const bare = new Scratch();
  t.after(() => bare.remove());
  const lost = neovim(bare, { columns: 200 }, "{ cmd = 'nowhere' }");
  await lost.shows("def parse_amount");
  lost.enter(":edit README.md");
  lost.enter(":put =execute('messages')");
  await lost.shows(/# ledger[^]*nowhere was not found[^]*A toy expense ledger/);
  assert.equal(lost.screen().match(/nowhere was not found. Install it with/g).length, 1);
});
