// Cards as HTML. The page has no script: its links are commands from a fixed list.

import type { Card, Chosen, Link } from "./protocol";
import { html } from "./text";

export const PAGE_COMMANDS = ["aictx.ui.open", "aictx.ui.rerun", "aictx.ui.resolve", "aictx.ui.forget"];

export function page(repo: string, cards: Card[], styles: string, source: string): string {
  const body = cards.map((card) => section(repo, card)).join("");
  return `<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${source}">
<link rel="stylesheet" href="${html(styles)}"></head><body>${body}</body></html>`;
}

function section(repo: string, card: Card): string {
  const rows = [
    ...card.facts.map(([label, text]) => `<dt>${html(label)}</dt><dd>${html(text)}</dd>`),
    ...card.places.map((place, index) => `<dt>${index === 0 ? "code" : ""}</dt><dd>${placeLink(place)}</dd>`),
  ];
  const record: Chosen = { repo, id: card.id ?? "", incident: card.incident, title: card.title };
  const actions = [
    card.rerun ? link("Run the failing tests again", "aictx.ui.rerun", record) : "",
    card.can_resolve ? link("Resolve", "aictx.ui.resolve", record) : "",
    link("Forget", "aictx.ui.forget", record),
  ];
  return `<section><h2>${html(card.title)}</h2><p class="caption">${html(card.caption)}</p><dl>${rows.join("")}</dl>
${card.diff ? `<pre>${card.diff.split("\n").map(diffLine).join("")}</pre>` : ""}
${card.id ? `<p class="actions">${actions.join("")}</p>` : ""}</section>`;
}

function placeLink(place: Link): string {
  return place.file ? link(place.label, "aictx.ui.open", place) : html(place.label);
}

/** VS Code decodes the query twice. */
function link(label: string, command: string, argument: object): string {
  const query = encodeURIComponent(JSON.stringify([argument]).replaceAll("%", "\\u0025"));
  return `<a href="command:${command}?${html(query)}">${html(label)}</a>`;
}

function diffLine(line: string): string {
  const look = { "+": "added", "-": "removed" }[line.charAt(0)] ?? "";
  return `<span class="${look}">${html(line) || " "}</span>`;
}
