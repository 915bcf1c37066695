// What the palette, the side view and the story's links run. The ids begin with `aictx.ui.`,
// because the server owns `aictx.resume` and its like.

import { basename, join } from "node:path";
import * as vscode from "vscode";
import { holds } from "./paths";
import type { Capsule, Card, Chosen, Hit, Link, Task } from "./protocol";
import type { TestTerminal } from "./rerun";
import type { Server } from "./server";
import type { Story } from "./story";
import * as text from "./text";

const { window } = vscode;

export function registerCommands(server: Server, story: Story, tests: TestTerminal): vscode.Disposable {
  const inRepo = (run: (repo: string) => Promise<void>) => async (): Promise<void> => {
    const repo = await chooseRepo(server);
    if (repo) await run(repo);
  };
  const commands: Record<string, (...given: never[]) => unknown> = {
    resume: inRepo((repo) => resume(server, story, repo)),
    finalize: inRepo((repo) => finalize(server, repo)),
    searchMap: inRepo((repo) => searchMap(server, story, repo)),
    runAffected: inRepo((repo) => tests.runAffected(repo)),
    enable: inRepo(async (repo) => {
      await server.request("aictx/init", { repo });
      tell(`aictx is enabled in ${basename(repo)}.`);
    }),
    remember: () => remember(server),
    restart: () => server.restart(),
    open: (place: Link) => story.open(place),
    story: ({ repo, id }: Chosen) => story.show({ repo, ids: [id] }),
    task: (repo: string, id: string) => showTask(server, story, repo, id),
    rerun: ({ repo, id }: Chosen) => tests.rerun(repo, id),
    resolve: (chosen: Chosen) => resolve(server, chosen),
    forget: (chosen: Chosen) => forget(server, chosen),
  };
  const register = ([name, run]: [string, (...given: never[]) => unknown]): vscode.Disposable =>
    vscode.commands.registerCommand(`aictx.ui.${name}`, async (...given: never[]) => {
      try {
        await run(...given);
      } catch (error) {
        void window.showErrorMessage(text.message(error instanceof Error ? error.message : String(error)));
      }
    });
  return vscode.Disposable.from(...Object.entries(commands).map(register));
}

function tell(message: string): void {
  if (message) window.setStatusBarMessage(text.label(message), 6000);
}

/** The repository of the file in front, else the only one, else the one that is picked. */
async function chooseRepo(server: Server): Promise<string | undefined> {
  const repos = [...server.statuses.keys()].sort().reverse();
  if (repos.length === 0)
    throw new Error(server.trouble ? "aictx is not running; see the aictx view." : "Open a folder first.");
  const known = repos.length === 1 ? repos[0] : server.repoOf(window.activeTextEditor?.document.uri.fsPath);
  return known ?? window.showQuickPick(repos, { title: "Which repository?" });
}

async function resolve(server: Server, { repo, id, incident }: Chosen): Promise<void> {
  const summary = await window.showInputBox({
    title: "Resolve",
    prompt: "What fixed it? This may stay empty.",
  });
  if (summary === undefined) return;
  const ids = [incident ?? id];
  const { records } = await server.request<{ records: unknown[] }>("aictx/memoryResolve", {
    repo,
    ids,
    summary,
  });
  tell(`Resolved ${text.counted(records.length, "record")}.`);
}

async function forget(server: Server, { repo, id, incident, title }: Chosen): Promise<void> {
  const agreed = await window.showWarningMessage(
    incident ? "Forget this failure and any others with the same cause?" : "Forget this record?",
    { modal: true, detail: text.message(title) },
    "Forget",
  );
  if (!agreed) return;
  const ids = [incident ?? id];
  const { records } = await server.request<{ records: unknown[] }>("aictx/memoryForget", { repo, ids });
  tell(`Forgot ${text.counted(records.length, "record")}.`);
}

function linkOf(repo: string, { path, title, metadata: { line } }: Hit): Link {
  return {
    label: title === path ? path : `${path}:${line} ${title}`,
    file: join(repo, path),
    line: Math.max(line, 1),
  };
}

function stated(facts: Card["facts"]): Card["facts"] {
  return facts.filter(([, value]) => value);
}

async function resume(server: Server, story: Story, repo: string): Promise<void> {
  const value = server.statuses.get(repo)?.active_task ?? "";
  const task = await window.showInputBox({ title: "Resume", prompt: "What are you about to do?", value });
  if (!task) return;
  const capsule = await server.request<Capsule>("aictx/resume", { repo, task });
  const ids = capsule.loaded_context.filter(({ kind }) => kind !== "work_state").map(({ id }) => id);
  const lead: Card = {
    title: capsule.request,
    caption:
      ids.length > 0
        ? "where to start, and what is on record"
        : "where to start; nothing related is on record",
    facts: stated([
      ["next", capsule.capsule.next_action],
      ["test", capsule.execution_contract.test_command.command],
    ]),
    places: capsule.structural_entry_points.map((hit) => linkOf(repo, hit)),
  };
  await story.show({ repo, ids }, [lead]);
}

async function finalize(server: Server, repo: string): Promise<void> {
  const endings = [
    { label: "$(check) It worked", status: "success" },
    { label: "$(error) It failed", status: "failure" },
  ];
  const ending = await window.showQuickPick(endings, { title: "Finalize" });
  const summary =
    ending &&
    (await window.showInputBox({
      title: "Finalize",
      prompt: "What was done, or what went wrong? Only saved edits count.",
    }));
  if (!ending || !summary) return;
  const reply = await server.request<{ agent_summary_text: string }>("aictx/finalize", {
    repo,
    status: ending.status,
    summary,
  });
  tell(reply.agent_summary_text.split("\n")[0] ?? "");
}

function searchMap(server: Server, story: Story, repo: string): Promise<void> {
  // The server's order stands, so the picker's own filter must keep and match nothing.
  const picker = Object.assign(window.createQuickPick<vscode.QuickPickItem & { place: Link }>(), {
    sortByLabel: false,
  });
  picker.title = "Search map";
  picker.placeholder = "A name, a few words, or a pasted error";
  return new Promise((done, fail) => {
    picker.onDidChangeValue((query) => {
      picker.busy = true;
      const hits = query.trim()
        ? server.request<Hit[]>("aictx/mapQuery", { repo, query, limit: 20 })
        : Promise.resolve([]);
      hits.then((found) => {
        if (query !== picker.value) return;
        picker.busy = false;
        picker.items = found.map((hit) => ({
          label: text.label(hit.title),
          description: text.label(`${hit.path}:${hit.metadata.line}`),
          alwaysShow: true,
          place: linkOf(repo, hit),
        }));
      }, fail);
    });
    picker.onDidAccept(() => {
      const [chosen] = picker.selectedItems;
      if (!chosen) return;
      done(story.open(chosen.place));
      picker.hide();
    });
    picker.onDidHide(() => {
      picker.dispose();
      done();
    });
    picker.show();
  });
}

async function remember(server: Server): Promise<void> {
  const editor = window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") throw new Error("Put the cursor in a saved file first.");
  const at = `${editor.document.uri.fsPath}:${editor.selection.active.line + 1}`;
  const said = await window.showInputBox({
    title: "Remember here",
    prompt: "What should whoever comes here next know?",
  });
  const kind = said && (await window.showQuickPick(["note", "decision"], { title: "Remember as" }));
  if (kind) await server.request("aictx/memoryAdd", { text: said, at, kind });
}

async function showTask(server: Server, story: Story, repo: string, id: string): Promise<void> {
  type Lists = Record<"active_files" | "verified" | "discarded_paths", string[]>;
  const task = await server.request<Task & Lists & Record<"current_hypothesis" | "next_action", string>>(
    "aictx/taskShow",
    { repo, id },
  );
  const card: Card = {
    title: task.goal,
    caption: `task, ${task.status.replace("_", " ")}`,
    facts: stated([
      ["hypothesis", task.current_hypothesis],
      ["next", task.next_action],
      ["verified", task.verified.join("; ")],
      ["discarded", task.discarded_paths.join("; ")],
    ]),
    places: task.active_files.map((path) => {
      const file = join(repo, path);
      return { label: path, file: holds(repo, file) ? file : null, line: 1 };
    }),
  };
  await story.show({ repo, ids: [] }, [card]);
}
