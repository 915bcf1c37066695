// Makes the pictures in docs/images from the real editors.

import fs from "node:fs";
import { join } from "node:path";
import { Code, launchChromium } from "./code.js";
import { FAILURE, MONEY, PROJECT, Scratch, TESTS } from "../shared/scratch.mjs";
import { DIFFERENCE } from "./incident.js";
import { Terminal, emacs, helix, neovim } from "./terminal.js";
import { Viewer } from "./viewer.js";

const IMAGES = join(PROJECT, "docs/images");
const XTERM = join(import.meta.dirname, "node_modules/@xterm/xterm");
/** xterm's own red, blue and magenta are hard to read on a dark background. */
const COLOURS = {
  red: "#ff7b78",
  green: "#6fd08a",
  yellow: "#e3b341",
  blue: "#79b4ff",
  magenta: "#cfa6ff",
  cyan: "#56d4dd",
};

/** A week's work: a task, a decision, a failure that was fixed, and the same failure again today. */
function withHistory() {
  const scratch = new Scratch();
  const daysAgo = (days) => (scratch.env.AICTX_NOW = new Date(Date.now() - days * 86_400_000).toISOString());
  scratch.shell(`GIT_COMMITTER_DATE=${daysAgo(12)} git commit --quiet --amend --message 'Parse amounts'`);
  daysAgo(9);
  scratch.aictx(
    "memory",
    "add",
    "--kind",
    "decision",
    "--text",
    "Never format through a float",
    "--at",
    `${MONEY}:10`,
  );
  daysAgo(6);
  scratch.aictx("resume", "--task", "Add a total that skips refunds");
  scratch.shell(
    "sed -i 's/for _, cents in self.rows)/for _, cents in self.rows if cents > 0)/' src/ledger/report.py",
  );
  scratch.aictx("finalize", "--status", "success", "--summary", "Filtered the rows");
  scratch.shell("git commit --quiet --all --message 'Skip refunds'");
  daysAgo(3);
  scratch.fail();
  scratch.restoreSign();
  scratch.runTests();
  const [{ id }] = scratch.records("--kind", "failure");
  // A moment later, so that these words replace those of the run.
  daysAgo(3);
  scratch.aictx("memory", "resolve", id, "--summary", "Multiply by the sign");
  delete scratch.env.AICTX_NOW;
  scratch.aictx("task", "start", "Simplify parsing");
  scratch.loseSign();
  return scratch;
}

async function shootTerminal(name, start, size, arrange) {
  const scratch = withHistory();
  const browser = await launchChromium(scratch);
  try {
    scratch.fail();
    const terminal = start(scratch, size);
    await terminal.shows(DIFFERENCE);
    await arrange(terminal);
    const page = await browser.newPage({ deviceScaleFactor: 1.5 });
    await page.setContent(
      '<div id="screen" style="display: inline-block; padding: 8px; background: #14161b"></div>',
    );
    await page.addStyleTag({ content: "body { background: #14161b }" });
    await page.addStyleTag({ path: join(XTERM, "css/xterm.css") });
    await page.addScriptTag({ path: join(XTERM, "lib/xterm.js") });
    const draw = ([text, { columns: cols, rows }, colours]) => {
      const looks = {
        fontFamily: "DejaVu Sans Mono",
        fontSize: 14,
        theme: { background: "#14161b", foreground: "#e0e2ea", ...colours },
      };
      const screen = new globalThis.Terminal({ cols, rows, convertEol: true, ...looks });
      screen.open(globalThis.document.getElementById("screen"));
      return new Promise((done) => screen.write(text, done));
    };
    await page.evaluate(draw, [terminal.screen("-e", "-N").replace(/\n$/, ""), size, COLOURS]);
    await page.getByText("150").first().waitFor();
    await page.locator("#screen").screenshot({ path: join(IMAGES, `${name}.png`) });
  } finally {
    await browser.close();
    scratch.remove();
  }
}

async function shootCode() {
  const scratch = withHistory();
  const code = new Code(scratch);
  try {
    code.configure({
      "window.commandCenter": false,
      "breadcrumbs.enabled": false,
      "terminal.integrated.stickyScroll.enabled": false,
      "editor.occurrencesHighlight": "off",
    });
    const window = await (await code.start()).open(scratch.repo, { viewport: { width: 1500, height: 600 } });
    await window.edit(MONEY, 7);
    await window.command("aictx: Focus on Memory View");
    await window.run(TESTS);
    await window.lens("✗").click();
    await window.story.getByRole("heading", { name: FAILURE }).waitFor();
    await window.row(FAILURE).waitFor();
    await window.page.mouse.move(0, 0);
    await window.page.screenshot({ path: join(IMAGES, "vscode.png") });
  } finally {
    await code.stop();
  }
}

async function shootViewer() {
  const scratch = withHistory();
  const viewer = new Viewer(scratch);
  try {
    scratch.aictx("memory", "add", "--pin", "--kind", "decision", "--text", "Amounts are whole cents");
    const plan = {
      current_hypothesis: "The sign is lost before the cents are added",
      next_action: "Parse the sign once, at the start",
      active_files: [MONEY],
      discarded_paths: ["Parsing through a float"],
    };
    scratch.aictx("task", "update", "--json-patch", JSON.stringify(plan));
    scratch.fail();
    const { page } = await viewer.start(
      {},
      { viewport: { width: 1200, height: 700 }, deviceScaleFactor: 1.5 },
    );
    await viewer.open();
    await page.screenshot({ path: join(IMAGES, "viewer.png"), fullPage: true });
    await viewer.follow(FAILURE);
    await page.emulateMedia({ colorScheme: "dark" });
    await page.screenshot({ path: join(IMAGES, "viewer-failure.png"), fullPage: true });
  } finally {
    await viewer.stop();
  }
}

fs.mkdirSync(IMAGES, { recursive: true });
await shootTerminal("nvim", neovim, { columns: 96, rows: 19 }, async (nvim) => {
  nvim.enter(":set noruler | highlight! link LspCodeLens Comment");
  nvim.press("C-l", "4G", "grx");
  await nvim.shows("q close");
});
await shootTerminal("helix", helix, { columns: 96, rows: 14 }, (hx) => hx.shows("def format_amount"));
await shootTerminal("emacs", emacs, { columns: 136, rows: 28 }, async (editor) => {
  editor.press("M-g", "g", "4", "Enter", "M-x");
  editor.enter("aictx-why");
  await editor.shows("Forget");
});
const glance = (scratch, size) => new Terminal(scratch, "echo '$ aictx'; aictx; exec bash", size);
await shootTerminal("terminal", glance, { columns: 96, rows: 38 }, async (shell) => {
  await shell.shows("all the commands");
  shell.enter(`aictx why ${MONEY}:5`);
  await shell.shows("History");
});
await shootViewer();
await shootCode();
