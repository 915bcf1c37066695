// What commands print in the integrated terminal goes to the server, which decides what it means.

import * as vscode from "vscode";
import type { Server } from "./server";

export function isObserving(server: Server): boolean {
  return (
    vscode.workspace.getConfiguration("aictx").get<boolean>("terminal.observe", true) &&
    [...server.statuses.values()].some((status) => status.enabled)
  );
}

export function observeTerminals(server: Server): vscode.Disposable {
  /** For each terminal's command, its id once all its output has been sent. */
  const running = new WeakMap<vscode.Terminal, Promise<string>>();
  let count = 0;
  const end = (terminal: vscode.Terminal, exitCode?: number): void => {
    void running.get(terminal)?.then((id) => send(server, { id, ended: true, exit_code: exitCode }));
    running.delete(terminal);
  };
  return vscode.Disposable.from(
    vscode.window.onDidStartTerminalShellExecution(({ terminal, execution }) => {
      end(terminal);
      if (isObserving(server) && execution.cwd) {
        running.set(terminal, stream(server, String(++count), execution));
      }
    }),
    vscode.window.onDidEndTerminalShellExecution(({ terminal, exitCode }) => end(terminal, exitCode)),
    vscode.window.onDidCloseTerminal((terminal) => end(terminal)),
  );
}

async function stream(server: Server, id: string, execution: vscode.TerminalShellExecution): Promise<string> {
  send(server, { id, repo: execution.cwd?.fsPath, command: execution.commandLine.value });
  for await (const output of execution.read()) send(server, { id, output });
  return id;
}

function send(server: Server, message: object): void {
  // Nobody asked for this, so a refusal is no reason to interrupt.
  server.notify("aictx/output", message).catch(() => undefined);
}
