// The parts of docs/lsp.md that the extension reads.

export interface Status {
  repo: string;
  state: "indexing" | "idle";
  enabled: boolean;
  open_failures: number;
  active_task: string | null;
}

/** A place in the code. One whose code is gone has no `file`. */
export interface Link {
  label: string;
  file: string | null;
  line: number;
}

/** A record, or anything else that is told as one, in the server's words. */
export interface Card {
  id?: string;
  title: string;
  caption: string;
  facts: [label: string, text: string][];
  places: Link[];
  diff?: string;
  can_resolve?: boolean;
  /** The id that resolves or forgets all the failures that the card stands for. */
  incident?: string | null;
  rerun?: Rerun | null;
}

/** The command that runs a failure's tests again. */
export interface Rerun {
  command: string;
  folder: string;
  /** False for a command that came with a record, which the user must see before it runs. */
  ran_here: boolean;
}

/** The reply of `aictx/mapAffected`. */
export interface Affected {
  /** A shell line for the repository's root. */
  command: string | null;
  total: number;
  warnings?: string[];
}

/** A record in the reply of `aictx/memoryList`. */
export interface Listed {
  id: string;
  test?: string | null;
  incident?: string | null;
  confirmed?: boolean | null;
}

/** What the commands on a card take. */
export interface Chosen {
  repo: string;
  id: string;
  incident?: string | null;
  title: string;
}

/** The argument of a lens. */
export interface Subject {
  repo: string;
  ids: string[];
  history?: string | null;
}

export interface Hit {
  path: string;
  title: string;
  reasons: string[];
  metadata: { line: number };
}

export interface Task {
  task_id: string;
  goal: string;
  status: string;
  active: boolean;
}

export interface Capsule {
  request: string;
  capsule: { next_action: string };
  loaded_context: { kind: string; id: string }[];
  structural_entry_points: Hit[];
  execution_contract: { test_command: { command: string } };
}
