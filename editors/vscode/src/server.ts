// One language server for the whole window, so that its command ids are registered once.

import { homedir } from "node:os";
import * as vscode from "vscode";
import { LanguageClient, RevealOutputChannelOn, State } from "vscode-languageclient/node";
import { holds, real } from "./paths";
import { chooseProgram } from "./program";
import type { Status, Subject } from "./protocol";
import * as text from "./text";

export class Server implements vscode.Disposable {
  /** By repository. */
  readonly statuses = new Map<string, Status>();
  private readonly statusChanged = new vscode.EventEmitter<Status>();
  readonly onStatus = this.statusChanged.event;
  private readonly changed = new vscode.EventEmitter<void>();
  /** Records, tasks or the list of repositories have changed. */
  readonly onChange = this.changed.event;
  /** Why no server runs, if none does. */
  trouble?: "missing" | "stopped";
  /** The path of the program that was last started. */
  program = "aictx";
  private readonly log = vscode.window.createOutputChannel("aictx", { log: true });
  private client: Promise<LanguageClient | undefined> = Promise.resolve(undefined);

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly show: (subject: Subject) => Promise<void>,
  ) {}

  /** Starts the server, in place of one that runs. */
  restart(): void {
    this.client = this.stop().then(() => this.start());
  }

  async request<T>(method: string, parameters: object = {}): Promise<T> {
    const client = await this.client;
    if (!client) throw new Error("the aictx server is not running; see the aictx view");
    return client.sendRequest<T>(method, parameters);
  }

  async notify(method: string, parameters: object): Promise<void> {
    await (await this.client)?.sendNotification(method, parameters);
  }

  async sendSettings(): Promise<void> {
    await this.notify("workspace/didChangeConfiguration", { settings: settings() });
  }

  /** The innermost repository that holds a file. The server names each by its real path. */
  repoOf(file: string | undefined): string | undefined {
    if (!file) return undefined;
    const path = real(file);
    return [...this.statuses.keys()]
      .sort()
      .reverse()
      .find((repo) => holds(repo, path));
  }

  async stop(): Promise<void> {
    await (await this.client)?.dispose().catch(() => undefined);
  }

  dispose(): void {
    for (const part of [this.statusChanged, this.changed, this.log]) part.dispose();
  }

  private async start(): Promise<LanguageClient | undefined> {
    const choice = await chooseProgram(this.context);
    this.trouble = choice.fault ? "missing" : undefined;
    this.changed.fire();
    if (choice.fault !== undefined) {
      void explain(choice.fault);
      return undefined;
    }
    this.program = choice.program;
    this.log.info(`Starting ${this.program}`);
    const client = this.create(this.program);
    // The client has shown the cause itself.
    return client.start().then(
      () => client,
      () => undefined,
    );
  }

  private create(command: string): LanguageClient {
    const client = new LanguageClient(
      "aictx",
      "aictx",
      { command, args: ["lsp"], options: { cwd: homedir() } },
      {
        documentSelector: [{ scheme: "file" }],
        initializationOptions: settings,
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        middleware: {
          executeCommand: (id, given, next): unknown =>
            id === "aictx.show" ? this.show(given[0] as Subject) : next(id, given),
          provideCodeLenses: async (document, token, next) => {
            const lenses = await next(document, token);
            for (const { command } of lenses ?? []) if (command) command.title = text.label(command.title);
            return lenses;
          },
        },
      },
    );
    client.onNotification("aictx/status", (status: Status) => {
      const before = this.statuses.get(status.repo);
      this.statuses.set(status.repo, status);
      this.statusChanged.fire(status);
      if (before?.enabled !== status.enabled) this.changed.fire();
    });
    client.onNotification("aictx/changed", () => this.changed.fire());
    client.onNotification("aictx/closed", ({ repo }: { repo: string }) => {
      this.statuses.delete(repo);
      this.changed.fire();
    });
    client.onDidChangeState(({ newState }) => {
      const runs = newState === State.Running || newState === State.Starting;
      this.trouble = runs ? undefined : "stopped";
      if (!runs) this.statuses.clear();
      this.changed.fire();
    });
    return client;
  }
}

function settings(): object {
  const all = vscode.workspace.getConfiguration("aictx");
  return Object.fromEntries(["lens", "diagnostics", "history", "symbols"].map((key) => [key, all.get(key)]));
}

async function explain(fault: string): Promise<void> {
  const advice = `${fault}. Install aictx, or the .vsix for this platform, which holds it. Or correct aictx.path.`;
  if (await vscode.window.showWarningMessage(text.message(advice), "Set the path")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "aictx.path");
  }
}
