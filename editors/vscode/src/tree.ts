// The side view: tasks and records, by kind.

import { basename } from "node:path";
import * as vscode from "vscode";
import type { Card, Task } from "./protocol";
import type { Server } from "./server";

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
const MOST_LISTED = 50;
const GROUPS = [
  { name: "Open failures", icon: "error", filter: { kind: "failure", status: "open" }, state: Expanded },
  { name: "Flaky tests", icon: "warning", filter: { kind: "failure", status: "flaky" }, state: Expanded },
  { name: "Findings", icon: "report", filter: { kind: "finding", status: "open" }, state: Expanded },
  { name: "Strategies", icon: "check", filter: { kind: "strategy" }, state: Expanded },
  { name: "Decisions", icon: "law", filter: { kind: "decision" }, state: Expanded },
  { name: "Notes", icon: "note", filter: { kind: "note" }, state: Collapsed },
  {
    name: "Fixed failures",
    icon: "history",
    filter: { kind: "failure", status: "resolved" },
    state: Collapsed,
  },
];

/** What the commands on a record take. */
export interface Chosen {
  repo: string;
  id: string;
  title: string;
}

export interface Node {
  item: vscode.TreeItem;
  children?: () => Node[] | Promise<Node[]>;
}

export class Tree implements vscode.TreeDataProvider<Node> {
  readonly onDidChangeTreeData: vscode.Event<void>;

  constructor(private readonly server: Server) {
    this.onDidChangeTreeData = server.onChange;
  }

  getTreeItem(node: Node): vscode.TreeItem {
    return node.item;
  }

  async getChildren(parent?: Node): Promise<Node[]> {
    if (parent) return parent.children?.() ?? [];
    const repos = [...this.server.statuses.values()]
      .filter((status) => status.enabled)
      .map(({ repo }) => repo);
    if (repos.length === 1 && repos[0]) return this.groups(repos[0]);
    return repos.sort().map((repo) => ({
      item: Object.assign(new vscode.TreeItem(basename(repo), Expanded), {
        id: repo,
        iconPath: new vscode.ThemeIcon("repo"),
      }),
      children: () => this.groups(repo),
    }));
  }

  /** An empty group is left out. */
  private async groups(repo: string): Promise<Node[]> {
    const heading = (
      label: string,
      total: number,
      collapsibleState: vscode.TreeItemCollapsibleState,
    ): vscode.TreeItem =>
      Object.assign(new vscode.TreeItem(label, collapsibleState), {
        id: `${repo} ${label}`,
        description: total > MOST_LISTED ? `latest ${MOST_LISTED} of ${total}` : String(total),
      });
    const groups: Node[] = [];
    const { tasks, total } = await this.server.request<{ tasks: Task[]; total: number }>("aictx/taskList", {
      repo,
      limit: MOST_LISTED,
    });
    if (total > 0)
      groups.push({
        item: heading("Tasks", total, Expanded),
        children: () => tasks.map((task) => taskNode(repo, task)),
      });
    for (const { name, icon, filter, state } of GROUPS) {
      const wanted = { repo, limit: MOST_LISTED, ...filter };
      const { records, total } = await this.server.request<{ records: { id: string }[]; total: number }>(
        "aictx/memoryList",
        wanted,
      );
      const children = async (): Promise<Node[]> => {
        const { cards } = await this.server.request<{ cards: Card[] }>("aictx/show", {
          repo,
          ids: records.map(({ id }) => id),
        });
        return cards.map((card) => recordNode(repo, card, icon));
      };
      if (total > 0) groups.push({ item: heading(name, total, state), children });
    }
    return groups;
  }
}

function taskNode(repo: string, task: Task): Node {
  const item = new vscode.TreeItem(task.goal, None);
  item.description = task.active ? "active" : task.status.replace("_", " ");
  item.iconPath = new vscode.ThemeIcon(task.active ? "target" : "circle-large-outline");
  item.command = { title: "Show", command: "aictx.ui.task", arguments: [repo, task.task_id] };
  return { item };
}

function recordNode(repo: string, card: Card, icon: string): Node & Chosen {
  const chosen = { repo, id: card.id ?? "", title: card.title };
  const place = card.places.find(({ file }) => file);
  const item = new vscode.TreeItem(card.title, None);
  item.description = place?.file ? `${basename(place.file)}:${place.line}` : "";
  item.tooltip = `${card.title}\n${card.caption}`;
  item.iconPath = new vscode.ThemeIcon(
    icon,
    icon === "error" ? new vscode.ThemeColor("testing.iconFailed") : undefined,
  );
  item.contextValue = card.can_resolve ? "record.open" : "record";
  item.command = {
    title: "Open",
    command: place ? "aictx.ui.open" : "aictx.ui.story",
    arguments: [place ?? chosen],
  };
  return { item, ...chosen };
}
