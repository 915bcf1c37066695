import * as vscode from "vscode";
import { registerCommands } from "./commands";
import type { Status } from "./protocol";
import { TestTerminal } from "./rerun";
import { Server } from "./server";
import { showStatus } from "./status";
import { Story } from "./story";
import { observeTerminals } from "./terminal";
import { Tree } from "./tree";

/** What other extensions get from `activate()`. */
export interface Api {
  /** Sends a custom request, such as `aictx/mapQuery`. */
  request<T>(method: `aictx/${string}`, parameters?: object): Promise<T>;
  onStatus: vscode.Event<Status>;
}

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): Api {
  const server: Server = new Server(context, (subject) => story.show(subject));
  const story = new Story(server, context.extensionUri);
  const tests = new TestTerminal(server);
  context.subscriptions.push(
    server,
    story,
    tests,
    registerCommands(server, story, tests),
    showStatus(server),
    observeTerminals(server),
    vscode.window.registerTreeDataProvider("aictx.memory", new Tree(server)),
    // A server that is down has nothing new to tell.
    server.onChange(() => story.refresh().catch(() => undefined)),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("aictx.path")) server.restart();
      else if (change.affectsConfiguration("aictx")) await server.sendSettings();
    }),
  );
  server.restart();
  running = server;
  return { request: (method, parameters) => server.request(method, parameters), onStatus: server.onStatus };
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
