// The status bar item. With nothing to say it is hidden.

import * as vscode from "vscode";
import type { Server } from "./server";
import { counted, label } from "./text";

const TASK_CHARACTERS = 40;

export function showStatus(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("aictx.status", vscode.StatusBarAlignment.Left);
  item.name = "aictx";
  item.command = "aictx.memory.focus";
  const update = (): void => {
    const all = [...server.statuses.values()];
    const state = server.trouble ?? (all.some((status) => status.enabled) ? "enabled" : "disabled");
    void vscode.commands.executeCommand("setContext", "aictx.state", state);

    const repo = server.repoOf(vscode.window.activeTextEditor?.document.uri.fsPath);
    const here = all.filter((status) => status.repo === repo);
    const shown = here.length > 0 ? here : all;
    const task = shown.find((status) => status.active_task)?.active_task ?? "";
    const failures = shown.reduce((sum, status) => sum + status.open_failures, 0);
    const parts = [
      task.length > TASK_CHARACTERS ? `${task.slice(0, TASK_CHARACTERS)}…` : task,
      failures > 0 ? counted(failures, "open failure") : "",
    ].filter(Boolean);
    item.text = `$(bookmark) ${label(parts.join(" · "))}`;
    item.tooltip = task ? `aictx: the active task is "${task}"` : "aictx";
    if (parts.length > 0) item.show();
    else item.hide();
  };
  return vscode.Disposable.from(
    item,
    server.onStatus(update),
    server.onChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
  );
}
