// The side view: tasks and records, by kind. The failures of one incident share an item.

import { basename } from "node:path";
import * as vscode from "vscode";
import type { Card, Chosen, Listed, Task } from "./protocol";
import type { Server } from "./server";
import { counted } from "./text";

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
const MOST_LISTED = 50;
/** More, so that neither one large incident nor the unconfirmed failures crowd out the rest. */
const MOST_OPEN_FAILURES = 500;
const OPEN_FAILURES = { kind: "failure", status: "open", limit: MOST_OPEN_FAILURES };

interface Group {
  name: string;
  icon: string;
  state: vscode.TreeItemCollapsibleState;
}

const CONFIRMED: Group = { name: "Open failures", icon: "error", state: Expanded };
const UNCONFIRMED: Group = { name: "Unconfirmed failures", icon: "question", state: Expanded };
const OTHER_GROUPS: (Group & { filter: object })[] = [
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
    const groups: Node[] = [];
    const { tasks, total } = await this.server.request<{ tasks: Task[]; total: number }>("aictx/taskList", {
      repo,
      limit: MOST_LISTED,
    });
    if (total > 0)
      groups.push({
        item: heading(repo, "Tasks", Expanded, countOf(tasks.length, total)),
        children: () => tasks.map((task) => taskNode(repo, task)),
      });
    const add = (group: Group, records: Listed[], count: string): void => {
      if (records.length === 0) return;
      groups.push({
        item: heading(repo, group.name, group.state, count),
        children: () => this.recordNodes(repo, records, group.icon),
      });
    };
    const open = await this.list(repo, OPEN_FAILURES);
    const more = open.total > open.records.length ? "+" : "";
    const confirmed = open.records.filter((record) => record.confirmed !== false);
    const unconfirmed = open.records.filter((record) => record.confirmed === false);
    add(CONFIRMED, confirmed, `${confirmed.length}${more}`);
    add(UNCONFIRMED, unconfirmed, `${unconfirmed.length}${more}`);
    for (const group of OTHER_GROUPS) {
      const { records, total } = await this.list(repo, group.filter);
      add(group, records, countOf(records.length, total));
    }
    return groups;
  }

  private list(repo: string, filter: object): Promise<{ records: Listed[]; total: number }> {
    return this.server.request("aictx/memoryList", { repo, limit: MOST_LISTED, ...filter });
  }

  private async recordNodes(repo: string, records: Listed[], icon: string): Promise<Node[]> {
    const ids = records.map(({ id }) => id);
    const { cards } = await this.server.request<{ cards: Card[] }>("aictx/show", { repo, ids });
    return cards.map((card) => {
      const members = records.filter(({ incident }) => incident && incident === card.incident);
      return recordNode(repo, card, icon, members.filter(({ test }) => test).length);
    });
  }
}

function heading(
  repo: string,
  label: string,
  state: vscode.TreeItemCollapsibleState,
  count: string,
): vscode.TreeItem {
  return Object.assign(new vscode.TreeItem(label, state), { id: `${repo} ${label}`, description: count });
}

function countOf(listed: number, total: number): string {
  return total > listed ? `latest ${listed} of ${total}` : String(total);
}

function taskNode(repo: string, task: Task): Node {
  const item = new vscode.TreeItem(task.goal, None);
  item.description = task.active ? "active" : task.status.replace("_", " ");
  item.iconPath = new vscode.ThemeIcon(task.active ? "target" : "circle-large-outline");
  item.command = { title: "Show", command: "aictx.ui.task", arguments: [repo, task.task_id] };
  return { item };
}

function recordNode(repo: string, card: Card, icon: string, tests: number): Node & Chosen {
  const chosen = { repo, id: card.id ?? "", incident: card.incident, title: card.title };
  const place = card.places.find(({ file }) => file);
  const item = new vscode.TreeItem(card.title, None);
  const where = place?.file ? `${basename(place.file)}:${place.line}` : "";
  item.description = [tests > 0 ? counted(tests, "test") : "", where].filter(Boolean).join(" · ");
  item.tooltip = `${card.title}\n${card.caption}`;
  item.iconPath = new vscode.ThemeIcon(
    icon,
    icon === "error" ? new vscode.ThemeColor("testing.iconFailed") : undefined,
  );
  item.contextValue = `record${card.can_resolve ? ".open" : ""}${card.rerun ? ".rerun" : ""}`;
  item.command = {
    title: "Open",
    command: place ? "aictx.ui.open" : "aictx.ui.story",
    arguments: [place ?? chosen],
  };
  return { item, ...chosen };
}
