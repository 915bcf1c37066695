"""Times what the line of `shell-init` adds to a command that does not test, build or lint."""

import os
import pty
import shutil
import signal
import statistics
import subprocess
import time
from pathlib import Path

PROMPT = b"@ready@"
PROFILES = {
    "bash": (".bashrc", "PS1='@rea''dy@'", 'eval "$({} shell-init bash)"'),
    "zsh": (".zshrc", "PS1='@rea''dy@'", 'eval "$({} shell-init zsh)"'),
    "fish": (".config/fish/config.fish", "function fish_prompt; echo -n @rea'dy@'; end", "{} shell-init fish | source"),
}
# The second is a build tool, whose arguments have to be searched too.
LINES = ["/bin/true some words", "make -s -f /dev/null --eval=other: other"]


class Terminal:
    def __init__(self, shell: str, folder: Path, environment: dict[str, str]) -> None:
        # A line editor may draw its prompt again before it takes the line.
        self.line_taken = b"\x1b]133;C" if shell == "fish" else b"\x1b[?2004l"
        self.process, self.keys = pty.fork()
        if self.process == 0:
            os.chdir(folder)
            os.execvpe(shell, [shell], environment)
        self.wait_for(PROMPT)

    def wait_for(self, *texts: bytes) -> None:
        shown = b""
        for text in texts:
            while text not in shown:
                more = os.read(self.keys, 65536)
                # fish waits for the terminal to say what kind it is.
                os.write(self.keys, b"\x1b[?62c" * more.count(b"\x1b[0c"))
                shown += more
            shown = shown.split(text, 1)[1]

    def timed(self, line: str) -> float:
        """From Enter to the next prompt."""
        os.write(self.keys, line.encode())
        time.sleep(0.02)
        start = time.perf_counter()
        os.write(self.keys, b"\r")
        self.wait_for(self.line_taken, PROMPT)
        return time.perf_counter() - start


def measure(program: str, scratch: Path, environment: dict[str, str]) -> None:
    repo = scratch / "shells"
    subprocess.run(["git", "init", "-q", repo], env=environment, check=True)
    subprocess.run([program, "init", "--agent", "none"], cwd=repo, env=environment, check=True, capture_output=True)
    for shell, (profile, prompt, line) in PROFILES.items():
        if not shutil.which(shell):
            print(f"{shell} is not installed")
            continue
        terminals = []
        for name, text in [("without", prompt), ("with", f"{prompt}\n{line.format(program)}")]:
            file = scratch / name / profile
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{text}\n")
            terminals.append(Terminal(shell, repo, {**environment, "HOME": str(scratch / name), "TERM": "xterm"}))
        for typed in LINES:
            pairs = [[terminal.timed(typed) * 1000 for terminal in terminals] for _ in range(101)]
            without, with_line = (statistics.median(times) for times in zip(*pairs, strict=True))
            print(f"{shell}, {typed.split()[0]}: {without:.2f} ms without the line, {with_line:.2f} ms with it")
        for terminal in terminals:
            os.kill(terminal.process, signal.SIGKILL)
            os.close(terminal.keys)
            os.waitpid(terminal.process, 0)
