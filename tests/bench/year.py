"""A year of an agent's work through the hooks, in a small project with real tests."""

import json
import random
import statistics
import subprocess
import sys
import time
from collections import defaultdict

DAYS, TASKS_IN_A_DAY, MODULES, FUNCTIONS = 250, 5, 40, 12


def function(number, body):
    return f"def rate_{number}(amount):\n    total = amount * {number + 2}\n    return {body}\n\n\n"


def write_project(folder):
    for package in ("shop", "tests"):
        (folder / package).mkdir(parents=True)
        (folder / package / "__init__.py").touch()
    (folder / ".gitignore").write_text("__pycache__\n")
    for module in range(MODULES):
        (folder / f"shop/part{module}.py").write_text("".join(function(n, "total + 0") for n in range(FUNCTIONS)))
        tests = "".join(
            f"    def test_rate_{n}_of_{k}(self):\n        self.assertEqual(part.rate_{n}({k}), {k * (n + 2)})\n\n"
            for n in range(FUNCTIONS)
            for k in (1, 2, 3)
        )
        header = f"import unittest\n\nfrom shop import part{module} as part\n\n\nclass Rates(unittest.TestCase):\n"
        (folder / f"tests/test_part{module}.py").write_text(header + tests)


class Agent:
    """Each task is 40 hook events and 6 test runs. In one that breaks something, 4 runs have three new failures."""

    def __init__(self, program, folder, environment):
        self.program, self.folder, self.environment = program, folder, environment
        self.events, self.outputs, self.times = 0, {}, defaultdict(list)
        self.session, self.now = "", 0.0

    def hook(self, label, event, **payload):
        self.events, self.now = self.events + 1, self.now + 60
        payload = {"session_id": self.session, "cwd": str(self.folder), "tool_use_id": str(self.events), **payload}
        environment = {**self.environment, "AICTX_NOW": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.now))}
        command, start = [self.program, "hook", "claude", event], time.perf_counter()
        subprocess.run(command, input=json.dumps(payload).encode(), env=environment, capture_output=True, check=True)
        self.times[label].append(time.perf_counter() - start)

    def tool(self, label, name, stdout="", **given):
        self.hook(label, "PostToolUse", tool_name=name, tool_input=given, tool_response={"stdout": stdout})

    def test(self, module, broken):
        """The runner's output is kept for each broken function, since it would be the same again."""
        command, key = f"python3 -m unittest tests.test_part{module}", (module, broken)
        if key not in self.outputs:
            words = [sys.executable, "-B", *command.split()[1:]]
            done = subprocess.run(words, cwd=self.folder, capture_output=True, check=False)
            self.outputs[key] = done.stderr.decode()
        self.tool("passing tests" if broken is None else "failing tests", "Bash", self.outputs[key], command=command)

    def task(self, number, module, rate, breaks):
        path = self.folder / f"shop/part{module}.py"

        def edit(body):
            parts = path.read_text().split("\n\n\n")
            parts[rate] = function(rate, body).rstrip()
            path.write_text("\n\n\n".join(parts))
            self.tool("an edit", "Edit", file_path=str(path), new_string=body)

        self.hook(
            "a prompt", "UserPromptSubmit", prompt=f"Change how rate_{rate} in part{module} rounds, case {number}"
        )
        for n in range(11):
            self.tool("a read", "Read", file_path=str(self.folder / f"shop/part{(module + n) % MODULES}.py"))
            self.hook("before a command", "PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
            self.tool("ls", "Bash", "shop\ntests\n", command="ls")
        self.test(module, None)
        for attempt in range(4):
            edit(f"total + {int(breaks)} + {attempt} * 0")
            self.test(module, rate if breaks else None)
        edit(f"total + {number} * 0")
        self.test(module, None)
        self.hook("the end of a turn", "Stop", last_assistant_message=f"Changed rate_{rate}, and its tests pass.")


def simulate(program, folder, environment, commit, breaking):
    """`commit` commits all of a folder, and `breaking` tasks of each day break something."""
    write_project(folder)
    subprocess.run(["git", "init", "-q"], cwd=folder, env=environment, check=True)
    commit(folder)
    subprocess.run([program, "init", "--agent", "none"], cwd=folder, env=environment, capture_output=True, check=True)
    agent, choose, medians = Agent(program, folder, environment), random.Random(1), []
    for day in range(DAYS):
        agent.session, agent.now = f"day{day}", time.time() + day * 86400
        for task in range(TASKS_IN_A_DAY):
            module, rate = choose.randrange(MODULES), choose.randrange(FUNCTIONS)
            agent.task(day * TASKS_IN_A_DAY + task + 1, module, rate, task < breaking)
            commit(folder)
        medians.append({label: statistics.median(times) for label, times in agent.times.items()})
        agent.times.clear()

    files = [path for store in (".aictx", ".git/aictx") for path in (folder / store).rglob("*") if path.is_file()]
    sizes = [sum(path.stat().st_size for path in files if ("cache" in path.parts) == kind) for kind in (False, True)]
    print(f"a year of {agent.events:,} events: {sizes[0] / 1e6:.1f} MB, and {sizes[1] / 1e6:.1f} MB of cache")
    for label in medians[0]:
        first, last = (statistics.median(day[label] for day in days) for days in (medians[:5], medians[-5:]))
        print(f"  {label}: {first * 1000:.1f} ms in the first week, {last * 1000:.1f} ms in the last")
    assert not (folder / ".aictx/local/hooks.log").exists()
