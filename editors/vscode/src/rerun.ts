// Runs a failure's tests again, or those that a change affects, in an integrated terminal, so that
// the run is recorded exactly once.

import * as vscode from "vscode";
import { holds, isSame, real } from "./paths";
import type { Affected, Card, Rerun } from "./protocol";
import type { Server } from "./server";
import { nameOf, throughAictx } from "./shell";
import { isObserving } from "./terminal";
import * as text from "./text";

const { window, workspace } = vscode;

/** No event says that a shell has no integration. One that starts slower than this uses `aictx run`. */
const INTEGRATION_MS = 5000;

export class TestTerminal implements vscode.Disposable {
  private terminal?: vscode.Terminal;
  /** The shell that `terminal` was started with. */
  private shellPath = "";
  private isBusy = false;
  /** One at a time, so that two quick clicks do not both wait for a new terminal's shell. */
  private queue: Promise<unknown> = Promise.resolve();
  private readonly listeners = vscode.Disposable.from(
    window.onDidStartTerminalShellExecution(({ terminal }) => {
      if (terminal === this.terminal) this.isBusy = true;
    }),
    window.onDidEndTerminalShellExecution(({ terminal }) => {
      if (terminal === this.terminal) this.isBusy = false;
    }),
    window.onDidCloseTerminal((terminal) => {
      if (terminal === this.terminal) this.terminal = undefined;
    }),
  );

  constructor(private readonly server: Server) {}

  /** The command is asked of the server, so that a command link cannot supply one. */
  async rerun(repo: string, id: string): Promise<void> {
    checkTrust();
    const { cards } = await this.server.request<{ cards: Card[] }>("aictx/show", { repo, ids: [id] });
    const rerun = cards[0]?.rerun;
    if (!rerun) throw new Error("This record has no tests to run again.");
    if (!(await isAllowed(repo, rerun))) return;
    await saveFiles();
    await this.enqueue(rerun);
  }

  /** Runs the tests that are most likely to catch the uncommitted change. */
  async runAffected(repo: string): Promise<void> {
    checkTrust();
    await saveFiles();
    const { command, total, warnings } = await this.server.request<Affected>("aictx/mapAffected", { repo });
    for (const warning of warnings ?? []) void window.showWarningMessage(text.message(warning));
    if (!command) {
      void window.showInformationMessage(
        total === 0
          ? "Nothing to run: no affected tests were found."
          : `Nothing to run: no command is known for the ${text.counted(total, "affected test")}.`,
      );
      return;
    }
    // The server made this command itself, so it needs no more consent than one that has run here.
    const run = { command, folder: repo, ran_here: true };
    if (await isAllowed(repo, run)) await this.enqueue(run);
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private enqueue(run: Rerun): Promise<void> {
    const started = this.queue.then(() => this.run(run));
    this.queue = started.catch(() => undefined);
    return started;
  }

  private async run({ command, folder }: Rerun): Promise<void> {
    // A terminal that is running something is left alone.
    const terminal = this.terminal && !this.isBusy ? this.terminal : await this.create(folder);
    terminal.show(true);
    const shell = terminal.shellIntegration;
    const isObserved = shell?.cwd && isSame(shell.cwd.fsPath, folder) && isObserving(this.server);
    const line = isObserved ? command : throughAictx(this.shellPath, this.server.program, command, folder);
    if (shell) shell.executeCommand(line);
    else terminal.sendText(line);
  }

  private async create(cwd: string): Promise<vscode.Terminal> {
    // cmd.exe has no shell integration, and no quoting that keeps all text as it is.
    const shellPath = nameOf(vscode.env.shell) === "cmd" ? "powershell.exe" : undefined;
    const terminal = window.createTerminal({ name: "aictx tests", cwd, shellPath });
    this.shellPath = shellPath ?? vscode.env.shell;
    this.terminal = terminal;
    this.isBusy = false;
    terminal.show(true);
    if (workspace.getConfiguration("terminal.integrated").get<boolean>("shellIntegration.enabled", true))
      await waitForIntegration(terminal);
    return terminal;
  }
}

function checkTrust(): void {
  if (!workspace.isTrusted) throw new Error("Trust this workspace before running its tests.");
}

async function saveFiles(): Promise<void> {
  if (workspace.getConfiguration("testing").get<boolean>("saveBeforeTest", true)) await workspace.saveAll();
}

/** Asks first, unless the command has run in this work tree and the workspace's trust covers it. */
async function isAllowed(repo: string, { command, folder, ran_here }: Rerun): Promise<boolean> {
  // A shell would take these as keys, and a dialog would hide them.
  if (/[\p{Cc}\p{Cf}]/u.test(command + folder))
    throw new Error("The command or its folder has invisible characters, so it was not run.");
  if (ran_here && isInWorkspace(repo)) return true;
  const why = ran_here
    ? "Its repository is outside this workspace."
    : "It came with a record, and has not been run here.";
  const detail = `${command}\n\nin ${folder}\n\n${why}`;
  return (await window.showWarningMessage("Run this command?", { modal: true, detail }, "Run")) === "Run";
}

function isInWorkspace(repo: string): boolean {
  return (workspace.workspaceFolders ?? [])
    .map(({ uri }) => real(uri.fsPath))
    .some((folder) => holds(folder, repo) || holds(repo, folder));
}

function waitForIntegration(terminal: vscode.Terminal): Promise<void> {
  return new Promise((done) => {
    const finish = (): void => {
      clearTimeout(timer);
      listener.dispose();
      done();
    };
    const timer = setTimeout(finish, INTEGRATION_MS);
    const listener = window.onDidChangeTerminalShellIntegration((change) => {
      if (change.terminal === terminal && change.shellIntegration.cwd) finish();
    });
  });
}
