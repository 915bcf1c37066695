// A record's text comes from strangers. Each surface has its own way to keep it text.

export function html(text: string): string {
  return text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

/** For lenses, the status bar and pickers, where `$(name)` is an icon. */
export function label(text: string): string {
  return text.replaceAll("$(", "\\$(");
}

/** For notifications, where `[text](command:…)` is a link. */
export function message(text: string): string {
  return text.replaceAll("](", "] (");
}

/** For example `1 test` or `2 tests`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
