import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import { Code } from "./code.js";
import { DIFFERENCE, INCIDENT, SHELL_TESTS, bothAre, failHere, pullFailure } from "./incident.js";
import {
  FAILURE,
  HOSTILE,
  LOOP,
  MONEY,
  PROJECT,
  Scratch,
  TESTS,
  isServer,
  until,
} from "../shared/scratch.mjs";

const GONE = { state: "detached" };

/** Another extension, which calls the exported API. */
function addCaller(scratch) {
  const commands = [{ command: "caller.ask", title: "Ask the map" }];
  const manifest = { name: "caller", publisher: "test", version: "1.0.0", engines: { vscode: "^1.93.0" } };
  scratch.put(
    "extensions/test.caller-1.0.0/package.json",
    JSON.stringify({ ...manifest, main: "main.js", contributes: { commands } }),
  );
  scratch.put(
    "extensions/test.caller-1.0.0/main.js",
    `const vscode = require("vscode");
     exports.activate = () => vscode.commands.registerCommand("caller.ask", async () => {
       const aictx = await vscode.extensions.getExtension("aictx.aictx").activate();
       const hits = await aictx.request("aictx/mapQuery", { query: "to_csv" });
       vscode.window.showInformationMessage("Found " + hits[0].title);
     });`,
  );
}

describe("in a trusted folder", () => {
  const scratch = new Scratch();
  const code = new Code(scratch);
  let window;
  before(async () => {
    addCaller(scratch);
    window = await (await code.start()).open(scratch.repo);
    await window.edit(MONEY);
  });
  after(() => code.stop());

  test("nothing is written until the repository is enabled", async () => {
    await until("the server", () => scratch.servers().length === 1);
    await window.command("aictx: Focus on Memory View");
    const enable = window.page.getByRole("button", { name: "Enable in this repository" });
    await enable.waitFor();
    assert.equal(fs.existsSync(`${scratch.repo}/.aictx`), false);
    await enable.click();
    await window.page.getByText("Nothing is on record yet").waitFor();
  });

  test("a test that fails in the terminal becomes a lens, and passing it resolves the failure", async () => {
    scratch.loseSign();
    // The fix of an edit that was never committed leaves no lens.
    scratch.shell("git commit --quiet --all --message 'Simplify parsing'");
    await window.run(TESTS);
    await window.showsLens(`✗ 1 test fails: ${DIFFERENCE}`, "def parse_amount");
    await window.status.getByText("1 open failure").waitFor();
    scratch.restoreSign();
    await window.run(TESTS);
    await window.showsLens(`↺ fixed here: failed with ${DIFFERENCE}`, "def parse_amount");
    assert.deepEqual(scratch.records("--kind", "failure")[0].fix.symbols, ["parse_amount"]);
    await window.command("View: Toggle Panel Visibility");
  });

  test("a failure from the command line shows, and its story links to the code and resolves it", async () => {
    scratch.fail();
    await window.showsLens(`✗ 1 test fails: ${DIFFERENCE}`, "def parse_amount");
    await window.lens("✗").click();
    await window.story.getByRole("heading", { name: FAILURE }).waitFor();
    await window.story.getByRole("link", { name: "test_negative" }).click();
    await window.page.locator(".tab.active", { hasText: "test_money.py" }).waitFor();
    await window.row(FAILURE).click();
    await window.page.locator(".tab.active", { hasText: /^money\.py/ }).waitFor();
    await window.story.getByRole("link", { name: "Resolve" }).click();
    await window.answer("What fixed it?", "Put the sign back");
    await window.story.getByText("Put the sign back").waitFor();
    await window.lens("✗").waitFor(GONE);
    scratch.restoreSign();
  });

  test("a stranger's text stays text, and can be forgotten", async () => {
    scratch.aictx("memory", "add", "--text", HOSTILE, "--at", `${MONEY}:10`);
    await window.lens("[x](command:").click();
    await window.story.getByRole("heading", { name: "<img src=i.png> $(bug)" }).waitFor();
    assert.equal(await window.story.locator("img, h2 a").count(), 0);
    await window.page.locator(".view-line span span", { hasText: "format_amount" }).first().hover();
    const hover = window.page.locator(".monaco-hover", { hasText: "<img src=i.png> $(bug)" });
    await hover.waitFor();
    const markup = hover.locator(".rendered-markdown :is(a, img, .codicon)");
    assert.deepEqual(await markup.allInnerTexts(), [
      "Report.to_csv",
      "MoneyTest.test_format",
      "ReportTest.test_csv",
    ]);
    await window.page.mouse.move(0, 0);
    await hover.waitFor({ state: "hidden" });
    await window.story.getByRole("link", { name: "Forget" }).click();
    await window.page.getByRole("dialog").getByRole("button", { name: "Forget" }).click();
    await window.lens("✎").waitFor(GONE);
  });

  test("the palette resumes, searches, remembers and finalizes", async () => {
    await window.command("aictx: Resume");
    await window.answer("What are you about to do?", "Add a header to to_csv");
    await window.story.getByRole("link", { name: "report.py:11 to_csv" }).waitFor();
    await window.command("aictx: Search map");
    await window.pick("csv", "report.py:11");
    await window.page.locator(".tab.active", { hasText: "report.py" }).waitFor();
    await window.command("aictx: Remember here");
    await window.answer("whoever comes here next", "No quoting");
    await window.pick("", "decision");
    await window.showsLens("◆ decision: No quoting", "def to_csv");
    scratch.shell(`sed -i 's/return "".join/return "name,amount" + "".join/' src/ledger/report.py`);
    await window.command("aictx: Finalize");
    await window.pick("", "It worked");
    await window.answer("What was done", "Put it first");
    await window.showsLens("before: Add a header to to_csv", "def to_csv");
    scratch.aictx("task", "start", "Round half up");
    await window.status.getByText("Round half up").waitFor();
    await window.row("Round half up").click();
    await window.story.getByRole("heading", { name: "Round half up" }).waitFor();
  });

  test("another extension calls a request", async () => {
    await window.command("Ask the map");
    await window.page.locator(".notifications-toasts").getByText("Found to_csv").waitFor();
  });

  test("settings apply at once, and a crashed server comes back with the same lenses", async () => {
    scratch.put("ledger/.vscode/settings.json", JSON.stringify({ "aictx.lens.kinds": ["decision", "note"] }));
    await window.lens("before: Add a header").waitFor(GONE);
    await scratch.crash();
    scratch.aictx("memory", "add", "--text", "After the crash", "--at", "src/ledger/report.py:8");
    await window.showsLens("✎ note: After the crash", "def total");
    await window.showsLens("◆ decision: No quoting", "def to_csv");
    assert.equal(await window.lens("before:").count(), 0);
  });

  test("a second window with two folders works beside the first", async () => {
    const other = scratch.addRepo("other");
    scratch.shell("git mv src/ledger/report.py src/ledger/sums.py", other);
    scratch.aictx(
      "memory",
      "add",
      "--repo",
      other,
      "--kind",
      "decision",
      "--text",
      "Only here",
      "--at",
      `${other}/src/ledger/sums.py:8`,
    );
    const folders = [scratch.repo, other].map((path) => ({ path }));
    const second = await code.open(scratch.put("both.code-workspace", JSON.stringify({ folders })));
    await second.edit("sums.py");
    await second.lens("Only here").click();
    await second.story.getByRole("heading", { name: "Only here" }).waitFor();
    await second.command("aictx: Focus on Memory View");
    await second.row(/^other$/).waitFor();
    await window.lens("No quoting").click();
    await window.story.getByRole("heading", { name: "No quoting" }).waitFor();
  });
});

describe("with an incident", () => {
  const scratch = new Scratch();
  const code = new Code(scratch);
  let window, dialog;
  const runAgain = () => window.story.getByRole("link", { name: "Run the failing tests again" }).click();
  const terminals = () => scratch.processes().filter(({ words }) => words[0] === "/bin/bash").length;
  const says = (text) => window.page.locator(".statusbar").getByText(text).waitFor();
  before(async () => {
    pullFailure(scratch, SHELL_TESTS);
    window = await (await code.start()).open(scratch.repo, { viewport: { width: 1400, height: 900 } });
    dialog = window.page.getByRole("dialog");
    await window.edit(MONEY);
    await window.command("aictx: Focus on Memory View");
    await window.lens(INCIDENT).click();
  });
  after(() => code.stop());

  test("the side view has one item for it, which counts its tests", async () => {
    await window.row(FAILURE).getByText("2 tests · money.py:4").waitFor();
    assert.equal(await window.row(FAILURE).count(), 1);
  });

  test("a command that came with a record is shown as text, and does not run when declined", async () => {
    await runAgain();
    const detail = dialog.locator(".dialog-message-detail", { hasText: "came with a record" });
    assert.deepEqual((await detail.innerText()).split("\n\n").slice(0, 2), [
      SHELL_TESTS,
      `in ${scratch.repo}`,
    ]);
    assert.equal(await detail.locator("a").count(), 0);
    await dialog.getByRole("button", { name: "Cancel" }).click();
    await dialog.waitFor(GONE);
    assert.equal(await window.page.locator(".xterm").count(), 0);
    await bothAre(scratch, "open", 1);
  });

  test("it runs when confirmed", async () => {
    await runAgain();
    await dialog.getByRole("button", { name: "Run" }).click();
    await window.page.locator(".xterm-rows").getByText("FAILED (failures=2)").waitFor();
    await bothAre(scratch, "open", 2);
  });

  test("it then runs unasked, in the same terminal, even from another folder", async () => {
    await window.story.getByText("seen 2 times").waitFor();
    await runAgain();
    await window.story.getByText("seen 3 times").waitFor();
    await window.run("cd src");
    await window.page.locator(".terminal-command-decoration.codicon-terminal-decoration-success").waitFor();
    await runAgain();
    await window.story.getByText("seen 4 times").waitFor();
    // The shell forks for a moment while it draws its prompt.
    await until("one terminal", () => terminals() === 1);
  });

  test("an edit makes it unconfirmed, and the tests settle it, with each run recorded once", async () => {
    scratch.restoreSign();
    await window.lens(`? 2 tests failed before this edit: ${DIFFERENCE}`).waitFor();
    await window.row("Unconfirmed failures").waitFor();
    assert.equal(await window.row(/^Open failures/).count(), 0);
    await window.row(FAILURE).hover();
    await window.row(FAILURE).getByRole("button", { name: "Run the failing tests again" }).click();
    await bothAre(scratch, "resolved", 4);
  });

  test("it is resolved and forgotten as a whole", async () => {
    scratch.fail();
    await bothAre(scratch, "open", 5);
    await window.story.getByText("seen 5 times").waitFor();
    await window.story.getByRole("link", { name: "Resolve" }).click();
    await window.answer("What fixed it?", "Put the sign back");
    await says("Resolved 2 records.");
    await bothAre(scratch, "resolved", 5);
    await window.story.getByText("Put the sign back").waitFor();
    await window.story.getByRole("link", { name: "Forget" }).click();
    await dialog.getByRole("button", { name: "Forget" }).click();
    await says("Forgot 2 records.");
    assert.deepEqual(scratch.records("--kind", "failure"), []);
  });
});

describe("with nothing on record", () => {
  const scratch = new Scratch();
  const code = new Code(scratch);
  let window;
  before(async () => {
    scratch.aictx("init", "--agent", "none");
    code.configure({ "files.autoSave": "off", "aictx.symbols": true });
    window = await (await code.start()).open(scratch.repo);
    await window.edit(MONEY);
    await until("the server", () => scratch.servers().length === 1);
  });
  after(() => code.stop());

  test("there are no affected tests before a change", async () => {
    await window.command("aictx: Run affected tests");
    await window.page.locator(".notification-toast", { hasText: "Nothing to run" }).waitFor();
    assert.equal(await window.page.locator(".xterm").count(), 0);
  });

  test("a hover links to a caller, and the picker finds the map's symbols", async () => {
    await window.page.locator(".view-line span span", { hasText: "format_amount" }).first().hover();
    await window.page.locator(".monaco-hover a", { hasText: "Report.to_csv" }).click();
    await window.page.locator(".tab.active", { hasText: "report.py" }).waitFor();
    await window.page.locator(".statusbar").getByText("Ln 12,").waitFor();
    await window.page.keyboard.press("F1");
    await window.pick("#parse_am", "parse_amount");
    await window.page.locator(".tab.active", { hasText: /^money\.py/ }).waitFor();
  });

  test("the tests that an unsaved edit affects run after saving, and are recorded once", async () => {
    await window.edit(MONEY, 6);
    await window.page.keyboard.press("End");
    await window.page.keyboard.type("; sign = 1");
    await window.page.locator(".tab.active.dirty").waitFor();
    await window.command("aictx: Run affected tests");
    await window.showsLens(`✗ 1 test fails: ${DIFFERENCE}`, "def parse_amount");
    assert.equal(scratch.records("--kind", "failure")[0].occurrences, 1);
  });
});

/** Opens the story of an incident in a new window, and clicks the link that runs its tests. */
async function rerunInNewWindow(t, settings, options) {
  const scratch = new Scratch();
  const code = new Code(scratch);
  t.after(() => code.stop());
  failHere(scratch, SHELL_TESTS);
  code.configure(settings);
  const window = await (await code.start(options)).open(scratch.repo);
  const link = window.story.getByRole("link", { name: "Run the failing tests again" });
  await window.edit(MONEY);
  await window.lens(INCIDENT).click();
  await link.click();
  return { scratch, window, link };
}

test("tests do not run again in a folder that is not trusted", async (t) => {
  const settings = { "extensions.supportUntrustedWorkspaces": { "aictx.aictx": { supported: true } } };
  const { scratch, window } = await rerunInNewWindow(t, settings, { asksTrust: true });
  await window.page.locator(".notification-toast", { hasText: "Trust this workspace before" }).waitFor();
  await bothAre(scratch, "open", 1);
});

test("tests that run again without shell integration are recorded once", async (t) => {
  const settings = { "terminal.integrated.shellIntegration.enabled": false };
  const { scratch, window, link } = await rerunInNewWindow(t, settings);
  await window.story.getByText("seen 2 times").waitFor();
  scratch.restoreSign();
  await window.lens("? 2 tests failed").waitFor();
  await link.click();
  await bothAre(scratch, "resolved", 2);
});

test("nothing runs until the folder is trusted, and a missing program then gets one message", async (t) => {
  const scratch = new Scratch();
  const code = new Code(scratch);
  t.after(() => code.stop());
  // A remote window, as code-server's is, drops a machine's setting from the user's file once it knows it as one.
  scratch.put("code/Machine/settings.json", JSON.stringify({ "aictx.path": "nowhere" }));
  const window = await (await code.start({ asksTrust: true })).open(scratch.repo);
  const { page } = window;
  const trust = await window.trustButton();
  assert.equal(await page.locator('.activitybar [aria-label="aictx"]').count(), 0);
  await trust.click();
  const message = page.locator(".notification-toast", {
    hasText: '"nowhere" was not found. Install aictx',
  });
  await message.waitFor();
  assert.equal(await page.locator(".notification-toast", { hasText: "aictx" }).count(), 1);
  fs.symlinkSync(scratch.program, `${scratch.folder}/bin/nowhere`);
  await window.command("aictx: Restart server");
  await until("the server", () => scratch.servers().length === 1);
});

/** Packs the program under test as a release does. Its symbols are left out, to spare time. */
function packWithProgram(scratch) {
  const platform = `${execFileSync("uname", ["-m"], { encoding: "utf8" }).trim()}-linux`;
  const program = scratch.put(`programs/${platform}/aictx`, "");
  execFileSync("strip", ["-o", program, process.env.AICTX]);
  const folders = ["--programs", `${scratch.folder}/programs`, "--out", `${scratch.folder}/dist`];
  const made = execFileSync(`${PROJECT}/.ci/release`, ["pack", "--only", "vsix", ...folders]);
  return String(made).split("\n")[0];
}

test("the .vsix alone shows a lens, and a program on PATH is preferred if it can serve", async (t) => {
  const scratch = new Scratch();
  fs.rmSync(scratch.program);
  assert.throws(() => scratch.shell("command -v aictx"));
  const code = new Code(scratch);
  t.after(() => code.stop());
  const window = await (await code.start({ vsix: packWithProgram(scratch) })).open(scratch.repo);
  await window.edit(MONEY);
  const serves = (folder, old) =>
    until(`a server in ${folder}`, () =>
      scratch
        .processes()
        .find(({ id, words }) => isServer(words) && words[0].startsWith(folder) && id !== old?.id),
    );
  const first = await serves(`${scratch.folder}/extensions/`);
  await window.command("aictx: Focus on Memory View");
  await window.page.getByRole("button", { name: "Enable in this repository" }).waitFor();
  scratch.loseSign();
  await window.run(`aictx init --agent none; aictx run -- ${TESTS}; aictx upgrade apply 2>../refusal`);
  await window.showsLens(`✗ 1 test fails: ${DIFFERENCE}`, "def parse_amount");
  const refusal = `${scratch.folder}/refusal`;
  await until("a refusal", () => fs.existsSync(refusal) && fs.readFileSync(refusal).includes("VS Code"));

  // As the Python tool does, this refuses `lsp` with status 2.
  fs.writeFileSync(scratch.program, "#!/bin/sh\nexit 2\n", { mode: 0o755 });
  await window.command("aictx: Restart server");
  await serves(`${scratch.folder}/extensions/`, first);
  await window.status.getByText("1 open failure").waitFor();
  fs.rmSync(scratch.program);
  fs.symlinkSync(process.env.AICTX, scratch.program);
  await window.command("aictx: Restart server");
  await serves(scratch.program);
});

test("each round of a loop in the terminal is recorded once, beside the shell's own line", async (t) => {
  const scratch = new Scratch();
  scratch.aictx("init", "--agent", "none");
  const code = new Code(scratch);
  t.after(() => code.stop());
  const window = await (await code.start()).open(scratch.repo);
  await window.edit(MONEY);
  await until("the server", () => scratch.servers().length === 1);
  await window.run(LOOP);
  const is = (status) => until(status, () => scratch.records("--kind", "failure")[0]?.status === status);
  scratch.loseSign();
  await window.showsLens(`✗ 1 test fails: ${DIFFERENCE}`, "def parse_amount");
  scratch.restoreSign();
  await is("resolved");
  await window.page.keyboard.press("Control+C");
  await window.run('eval "$(aictx shell-init bash)"');
  scratch.loseSign();
  await window.run(TESTS);
  await is("open");
  scratch.restoreSign();
  await window.run(TESTS);
  await is("resolved");
  assert.equal(scratch.records("--kind", "failure")[0].occurrences, 2);
});
