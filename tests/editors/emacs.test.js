import assert from "node:assert/strict";
import { after, test } from "node:test";
import { HOSTILE, LOOP, MONEY, PROJECT, Scratch, TESTS, until } from "../shared/scratch.mjs";
import { DIFFERENCE, INCIDENT, bothAre, pullFailure } from "./incident.js";
import { emacs } from "./terminal.js";

const scratch = new Scratch();
scratch.loseSign();
const editor = emacs(scratch, { columns: 140 });
after(() => scratch.remove());

const LENS = new RegExp(`def parse_amount\\(text\\): +✗ 1 test fails: ${DIFFERENCE}`);
const hasStatus = (status) => until(status, () => scratch.records("--kind", "failure")[0]?.status === status);

function evaluate(form, terminal = editor) {
  terminal.press("M-:");
  terminal.enter(form);
}

test("the client compiles with no warning", () => {
  const compile = `(progn (package-initialize) (setq byte-compile-error-on-warn t) (kill-emacs (if (byte-compile-file "aictx.el") 0 1)))`;
  scratch.shell(`cp ${PROJECT}/editors/emacs/aictx.el . && emacs --batch --eval '${compile}'`, scratch.home);
  assert.equal(scratch.shell("ls aictx.elc", scratch.home), "aictx.elc\n");
});

test("a failure from the command line shows on its function, beside ty", async () => {
  await editor.shows(/LSP(\[(ty|aictx):\d+\]){2}/);
  scratch.fail();
  await editor.shows(LENS);
  await editor.shows(/✗ 1-/);
});

test("a lens opens the story, which resolves the failure", async () => {
  const click = "(get-text-property 0 'action (overlay-get (car lsp-lens--overlays) 'lsp--lens-contents))";
  evaluate(`(funcall ${click})`);
  await editor.shows(`code        ${MONEY}:4 parse_amount`);
  editor.press("M->", "BTab", "BTab", "Enter");
  await editor.shows("What fixed it?");
  editor.enter("Put the sign back");
  await hasStatus("resolved");
  await editor.shows(/failure, resolved[^]*Resolved 1 record/);
  await editor.lacks("✗");
  editor.press("q");
});

test("what `compile' runs is learnt from", async () => {
  evaluate(`(let ((default-directory "${scratch.repo}/")) (compile "${TESTS}"))`);
  await editor.shows(LENS);
  scratch.restoreSign();
  evaluate("(with-current-buffer compilation-last-buffer (recompile))");
  await hasStatus("resolved");
  editor.press("C-x", "1");
});

test("each round of a loop is learnt from while it runs", async () => {
  evaluate(`(let ((default-directory "${scratch.repo}/")) (compile "${LOOP}"))`);
  scratch.loseSign();
  await hasStatus("open");
  scratch.restoreSign();
  await hasStatus("resolved");
  evaluate("(progn (kill-compilation) (delete-other-windows))");
});

test("the commands search, resume, remember and finalize", async () => {
  evaluate('(aictx-search-map "to_csv")');
  await editor.shows(/report\.py\n *11: *to_csv/);
  editor.press("q");
  evaluate('(aictx-resume "Explain format_amount")');
  await editor.shows("*aictx*");
  editor.press("q");
  evaluate('(progn (goto-line 10) (aictx-remember "Cents only"))');
  await editor.shows(/def format_amount\(cents\): +✎ note: Cents only/);
  evaluate('(aictx-finalize "success" "Left a note")');
  await until("a handoff", () => scratch.records("--kind", "handoff").length === 1);
});

test("settings apply at once, and a crashed server comes back", async () => {
  evaluate("(customize-set-variable 'aictx-lens-kinds '(decision))");
  await editor.lacks("✎ note");
  await scratch.crash();
  scratch.aictx("memory", "add", "--kind", "decision", "--text", HOSTILE, "--at", `${MONEY}:10`);
  await editor.shows(/def format_amount\(cents\): +◆ decision: \[x\]\(command/);
  evaluate("(aictx-why)");
  await editor.shows("<img src=i.png> $(bug) %f");
});

test("a pulled incident's tests run again once allowed, and it is forgotten as a whole", async (t) => {
  const clone = new Scratch();
  t.after(() => clone.remove());
  pullFailure(clone);
  const other = emacs(clone, { columns: 140, rows: 50 });
  const push = (label) => {
    evaluate(
      `(progn (pop-to-buffer "*aictx*") (goto-char 1) (search-forward "${label}") (backward-char))`,
      other,
    );
    other.press("Enter");
  };
  await other.shows(INCIDENT);
  evaluate("(progn (setq aictx-observe-compilation nil) (aictx-failures))", other);
  await other.shows("failure, open, 2 tests");
  assert.equal(other.screen().match(/failure, open/g).length, 1);

  push("Run the failing tests again");
  await other.shows(new RegExp(`${TESTS}\\s+in ${clone.repo}\\s+This command came with a record`));
  other.enter("no");
  evaluate(`(message "compiled: %s." (get-buffer "*compilation*"))`, other);
  await other.shows("compiled: nil.");
  push("Run the failing tests again");
  await other.shows("Run it?");
  other.enter("yes");
  await bothAre(clone, "open", 2);

  // It has run here now, so nothing is asked.
  evaluate("(aictx-failures)", other);
  await other.shows("seen 2 times");
  clone.restoreSign();
  push("Run the failing tests again");
  await bothAre(clone, "resolved", 2);

  push("Forget");
  await other.shows("with the same cause?");
  other.press("y");
  await other.shows("Forgot 2 records");
  assert.deepEqual(clone.records("--kind", "failure"), []);
});
