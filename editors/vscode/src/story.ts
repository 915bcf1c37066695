// The panel that tells records in full. There is one, and it follows the store.

import * as vscode from "vscode";
import { PAGE_COMMANDS, page } from "./page";
import type { Card, Link, Subject } from "./protocol";
import type { Server } from "./server";

export class Story implements vscode.Disposable {
  private panel?: vscode.WebviewPanel;
  private told?: { subject: Subject; lead: Card[] };
  /** Counts requests, because the server may answer them out of order. */
  private generation = 0;
  private readonly media: vscode.Uri;

  constructor(
    private readonly server: Server,
    extension: vscode.Uri,
  ) {
    this.media = vscode.Uri.joinPath(extension, "media");
  }

  /** `lead` stands before the records. */
  async show(subject: Subject, lead: Card[] = []): Promise<void> {
    this.told = { subject, lead };
    if (!this.panel) {
      const where = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      const rights = {
        enableCommandUris: PAGE_COMMANDS,
        localResourceRoots: [this.media],
        enableFindWidget: true,
      };
      this.panel = vscode.window.createWebviewPanel("aictx.story", "aictx", where, rights);
      this.panel.onDidDispose(() => (this.panel = undefined));
    }
    this.panel.reveal(undefined, true);
    await this.refresh();
  }

  /** Closes the panel once all that it told has been forgotten. */
  async refresh(): Promise<void> {
    const { told, panel } = this;
    if (!told || !panel) return;
    const generation = ++this.generation;
    const story = await this.server.request<{ cards: Card[] }>("aictx/show", told.subject);
    if (generation !== this.generation || panel !== this.panel) return;
    const cards = [...told.lead, ...story.cards];
    if (cards.length === 0) {
      this.dispose();
      return;
    }
    const styles = panel.webview.asWebviewUri(vscode.Uri.joinPath(this.media, "story.css"));
    panel.webview.html = page(told.subject.repo, cards, styles.toString(), panel.webview.cspSource);
  }

  /** Goes to code, without covering the panel. */
  async open({ file, line }: Link): Promise<void> {
    if (!file) return;
    const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
    const viewColumn = editors.find((editor) => editor?.viewColumn)?.viewColumn ?? vscode.ViewColumn.One;
    const selection = new vscode.Range(line - 1, 0, line - 1, 0);
    await vscode.window.showTextDocument(vscode.Uri.file(file), { viewColumn, selection });
  }

  dispose(): void {
    this.panel?.dispose();
  }
}
