// Commands that end in the integrated terminal go to the server, which decides what they mean.

import * as vscode from "vscode";
import type { Server } from "./server";

/** How much of each end of a long output is kept. */
const END_CHARACTERS = 2 << 20;

export function isObserving(server: Server): boolean {
  return (
    vscode.workspace.getConfiguration("aictx").get<boolean>("terminal.observe", true) &&
    [...server.statuses.values()].some((status) => status.enabled)
  );
}

export function observeTerminals(server: Server): vscode.Disposable {
  const outputs = new WeakMap<vscode.TerminalShellExecution, Promise<string>>();
  // In order, so that a pass is never learnt before the failure that it ends.
  let sent: Promise<unknown> = Promise.resolve();
  return vscode.Disposable.from(
    vscode.window.onDidStartTerminalShellExecution(({ execution }) => {
      if (isObserving(server)) outputs.set(execution, read(execution));
    }),
    vscode.window.onDidEndTerminalShellExecution(({ execution, exitCode }) => {
      const [output, repo, command] = [
        outputs.get(execution),
        execution.cwd?.fsPath,
        execution.commandLine.value,
      ];
      if (!output || !repo || exitCode === undefined || !command.trim()) return;
      const send = async (): Promise<unknown> =>
        server.request("aictx/observe", { repo, command, exit_code: exitCode, output: await output });
      // Nobody asked for this, so a refusal is no reason to interrupt.
      sent = sent.then(send).catch(() => undefined);
    }),
  );
}

async function read(execution: vscode.TerminalShellExecution): Promise<string> {
  let [head, tail] = ["", ""];
  for await (const chunk of execution.read()) {
    if (head.length < END_CHARACTERS) head += chunk;
    else tail += chunk;
    if (tail.length > 2 * END_CHARACTERS) tail = `\n${tail.slice(-END_CHARACTERS)}`;
  }
  return head + tail;
}
