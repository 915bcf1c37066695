// Compares paths as the system does. On Windows VS Code writes `c:\a` where the server writes `C:\a`.

import { realpathSync } from "node:fs";
import { isAbsolute, relative, sep } from "node:path";

/** Whether `inner` is `outer`, or lies below it. */
export function holds(outer: string, inner: string): boolean {
  const way = relative(outer, inner);
  return !isAbsolute(way) && way.split(sep)[0] !== "..";
}

export function isSame(first: string, second: string): boolean {
  return relative(first, second) === "";
}

/** A path as the server names it, without links or short names. One that does not exist stays as it is. */
export function real(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}
