import assert from "node:assert/strict";
import { after, test } from "node:test";
import { FAILURE, HOSTILE, LOOP, MONEY, Scratch, TESTS, until } from "../shared/scratch.mjs";
import { DIFFERENCE, INCIDENT, SHELL_TESTS, bothAre, failHere, pullFailure } from "./incident.js";
import { neovim } from "./terminal.js";

const scratch = new Scratch();
const nvim = neovim(scratch);
after(() => scratch.remove());

const LENS = new RegExp(`✗ 1 test fails: ${DIFFERENCE}.*\\n *def parse_amount`);
const hasStatus = (status) => until(status, () => scratch.records("--kind", "failure")[0]?.status === status);

test("a failure from the command line shows on its function, beside ty", async () => {
  await nvim.shows("def parse_amount");
  scratch.loseSign();
  nvim.enter(":edit");
  await nvim.lacks("sign * (");
  scratch.fail();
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

test("each round of a loop is learnt from while it runs", async () => {
  nvim.enter(`:Aictx run ${LOOP}`);
  scratch.loseSign();
  await hasStatus("open");
  scratch.restoreSign();
  await hasStatus("resolved");
  nvim.enter(":execute 'bwipeout!' winbufnr(2) | edit");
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
  await nvim.shows("run the failing tests again");
  nvim.enter(":checkhealth aictx");
  await nvim.shows("The server runs in");
  assert.doesNotMatch(nvim.screen(), /ERROR/);
});

/** Starts another Neovim on a repository with an incident. */
async function withIncident(t, arrange) {
  const own = new Scratch();
  t.after(() => own.remove());
  arrange(own);
  const editor = neovim(own, { rows: 40 });
  await editor.shows(INCIDENT);
  return [own, editor];
}

async function openStory(editor) {
  editor.press("4G", "grx");
  await editor.shows("q close");
}

test("tests that ran here run again unasked, in their folder, and are recorded once", async (t) => {
  const [own, editor] = await withIncident(t, (it) => failHere(it, SHELL_TESTS));
  editor.enter(":cd src/ledger");
  await openStory(editor);
  await editor.shows("t run the failing tests again");
  editor.press("t");
  await editor.shows("FAILED (failures=2)");
  await bothAre(own, "open", 2);

  editor.enter(":call setline(7, substitute(getline(7), 'return ', 'return sign * ', '')) | write");
  await editor.shows(`? 2 tests failed before this edit: ${DIFFERENCE}`);
  editor.enter(":Aictx failures");
  await editor.shows("aictx open failures: none");
  await openStory(editor);
  editor.press("t");
  await editor.shows(`↺ fixed here: failed with ${DIFFERENCE}`);
  await bothAre(own, "resolved", 2);
  editor.enter(
    ":echo 'windows:' winnr('$') 'terminals:' len(filter(getbufinfo(), 'v:val.name =~ \"^term\"'))",
  );
  await editor.shows("windows: 2 terminals: 1");
});

test("a command that came with a record is shown, and runs only once it is allowed", async (t) => {
  const [own, editor] = await withIncident(t, pullFailure);
  // The other tests skip the pauses after messages, which would also hide a question's first lines.
  editor.enter(":set messagesopt&");
  const question = new RegExp(`^${TESTS}\\s+in ${own.repo}\\s+This command came with a record`, "m");
  await openStory(editor);
  editor.press("t");
  await editor.shows(question);
  editor.press("Enter", "q");
  editor.enter(":echo 'windows:' winnr('$')");
  await editor.shows("windows: 1");
  await bothAre(own, "open", 1);

  await openStory(editor);
  editor.press("t");
  await editor.shows(question);
  editor.press("y");
  await editor.shows("FAILED (failures=2)");
  await bothAre(own, "open", 2);
});

test("the count of open failures follows the buffer's edits", async (t) => {
  const [, editor] = await withIncident(t, failHere);
  await editor.shows(/✗ 2 *$/m);
  editor.enter(":call setline(7, '    return 0') | write");
  await editor.shows("? 2 tests failed before this edit");
  await editor.lacks("✗");
  editor.press("u");
  await editor.shows(/✗ 2 *$/m);
});

test("an incident is listed, resolved and forgotten as one", async (t) => {
  const [own, editor] = await withIncident(t, failHere);
  editor.enter(":Aictx failures");
  await editor.shows(`${MONEY}|4| ${FAILURE} (failure, open, 2 tests`);
  assert.equal(editor.screen().match(/\(failure, /g).length, 1);
  editor.enter(":cclose");
  await openStory(editor);
  editor.press("r");
  editor.enter("Put the sign back");
  await editor.shows("Resolved 2 records.");
  await bothAre(own, "resolved", 1);

  editor.enter(":Aictx");
  await editor.shows("failure, resolved, 2 tests");
  editor.press("d", "y");
  await editor.shows("Forgot 2 records.");
  assert.deepEqual(own.records("--kind", "failure"), []);
});

test("the affected tests run after saving, and their run is recorded", async (t) => {
  const own = new Scratch();
  t.after(() => own.remove());
  own.aictx("init", "--agent", "none");
  const editor = neovim(own, { rows: 40 });
  await editor.shows("def parse_amount");
  editor.enter(":Aictx affected");
  await editor.shows("Nothing to run: no affected tests were found.");
  editor.enter(":cd src/ledger");
  editor.enter(":call setline(7, substitute(getline(7), 'sign . ', '', ''))");
  editor.enter(":Aictx affected");
  await editor.shows(LENS);
  assert.equal(own.records("--kind", "failure")[0].occurrences, 1);
  editor.press("u");
  editor.enter(":Aictx affected %#parse_amount");
  await until("resolved", () => own.records("--kind", "failure")[0].status === "resolved");
});

test("a hover shows callers, and a setting turns the workspace's symbols on", async (t) => {
  const own = new Scratch();
  t.after(() => own.remove());
  own.aictx("init", "--agent", "none");
  const editor = neovim(own, { rows: 40 }, "{ settings = { symbols = true } }");
  await editor.shows("def parse_amount");
  const offers = "#vim.lsp.get_clients({ name = 'aictx', method = 'workspace/symbol' }) > 0";
  editor.enter(
    `:lua vim.wait(20000, function() return ${offers} end) vim.lsp.buf.workspace_symbol('two_bytes')`,
  );
  await editor.shows(/native\/src\/lib.rs\|11 .*two_bytes/);
  editor.enter(":cclose");
  editor.press("10G", "w", "K");
  await editor.shows(/Callers[^]*Report.to_csv[^]*Tests[^]*test_format/);
});

test("a missing program gets one message", async (t) => {
  const bare = new Scratch();
  t.after(() => bare.remove());
  const lost = neovim(bare, { columns: 200 }, "{ cmd = 'nowhere' }");
  await lost.shows("def parse_amount");
  lost.enter(":edit README.md");
  lost.enter(":put =execute('messages')");
  await lost.shows(/# ledger[^]*nowhere was not found[^]*A toy expense ledger/);
  assert.equal(lost.screen().match(/nowhere was not found. Install it as/g).length, 1);
});
