// Editors that run in a terminal, driven through tmux.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { MONEY, PROJECT, until } from "../shared/scratch.mjs";

export class Terminal {
  constructor(scratch, command, { columns = 120, rows = 32 } = {}) {
    Object.assign(this, { scratch, columns, rows });
    const options = scratch.put("tmux.conf", "set -g status off\nset -g default-terminal tmux-256color\n");
    this.tmux("-f", options, "new-session", "-d", "-x", String(columns), "-y", String(rows), command);
  }

  tmux(...words) {
    const { folder, repo, env } = this.scratch;
    return execFileSync("tmux", ["-u", "-S", join(folder, "tmux"), ...words], {
      cwd: repo,
      env,
      encoding: "utf8",
    });
  }

  press(...keys) {
    this.tmux("send-keys", ...keys);
  }

  enter(text) {
    this.tmux("send-keys", "-l", text);
    this.press("Enter");
  }

  screen(...flags) {
    return this.tmux("capture-pane", "-p", ...flags);
  }

  shows(wanted) {
    const holds = () =>
      typeof wanted === "string" ? this.screen().includes(wanted) : wanted.test(this.screen());
    return until(wanted, holds, () => this.screen());
  }

  lacks(text) {
    return until(
      `${text} go`,
      () => !this.screen().includes(text),
      () => this.screen(),
    );
  }
}

const TY_IN_NEOVIM = `
vim.lsp.config('ty', { cmd = { 'ty', 'server' }, filetypes = { 'python' }, root_markers = { '.git' } })
vim.lsp.enable('ty')`;

/** Installs the plugin with its README's line, from the branch that `.ci/release` makes. */
export function neovim(scratch, size, options) {
  const origin = join(scratch.folder, "origin");
  for (const part of ["editors/nvim", ".ci"])
    fs.cpSync(join(PROJECT, part), join(origin, part), { recursive: true });
  scratch.shell("git init --quiet && git add --all && git commit --quiet --message Start", origin);
  scratch.shell(".ci/release nvim", origin);
  const readme = fs.readFileSync(join(origin, "editors/nvim/README.md"), "utf8");
  const install = /vim\.pack\.add\(.*?\)/.exec(readme)[0].replace("URL", origin);
  const setup = options ? `\nrequire('aictx').setup(${options})` : "";
  const quiet = install.replace("} })", "} }, { confirm = false })") + setup;
  const line = `vim.o.statusline = "%f%=%{%v:lua.require'aictx'.statusline()%} "`;
  scratch.put(
    "home/.config/nvim/init.lua",
    `${quiet}\n${line}\nvim.o.messagesopt = 'wait:0,history:500'${TY_IN_NEOVIM}`,
  );
  return new Terminal(scratch, `nvim -n ${MONEY}`, size);
}

export function helix(scratch, size) {
  fs.cpSync(join(PROJECT, "editors/helix"), join(scratch.home, ".config/helix"), { recursive: true });
  return new Terminal(scratch, `hx ${MONEY}`, size);
}

export function emacs(scratch, size) {
  const init = scratch.put(
    "init.el",
    `(package-initialize)
     (setq lsp-auto-guess-root t lsp-lens-enable t lsp-enable-snippet nil lsp-client-packages nil
           lsp-headerline-breadcrumb-enable nil lsp-completion-provider :none lsp-modeline-code-actions-enable nil
           native-comp-deferred-compilation nil inhibit-startup-screen t make-backup-files nil
           auto-revert-verbose nil frame-background-mode 'dark warning-minimum-level :error)
     (menu-bar-mode -1)
     (global-auto-revert-mode)
     (mapc #'require '(lsp-mode lsp-lens lsp-diagnostics lsp-modeline lsp-completion lsp-headerline))
     (lsp-register-client (make-lsp-client :server-id 'ty :major-modes '(python-mode)
                                           :new-connection (lsp-stdio-connection '("ty" "server"))))
     (add-to-list 'load-path "${PROJECT}/editors/emacs")
     (require 'aictx)
     (add-hook 'python-mode-hook #'lsp)`,
  );
  return new Terminal(scratch, `emacs -nw -q -l ${init} ${MONEY}`, size);
}
