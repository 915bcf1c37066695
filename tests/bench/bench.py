"""Times whole processes of both tools in one run. `run` beside this file sets it up."""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
import urllib.request
from pathlib import Path

from client import Client
from shells import measure
from year import simulate

OURS, THEIRS, SDIST, *PARTS = sys.argv[1:]
SCRATCH = Path(tempfile.mkdtemp()).resolve()
ENVIRONMENT = {"PATH": os.environ["PATH"], "HOME": str(SCRATCH / "home"), "LANG": "C.UTF-8"}
TASK = "Fix redirect after login in LoginView"
EDITED = "django/contrib/auth/views.py"
LONG_FILE = "django/db/models/query.py"
QUERY = ["map", "query", TASK, "--json"]
RESUME = ["resume", "--task", TASK, "--json"]
FINALIZE = ["finalize", "--status", "success", "--summary", "Done", "--task", TASK, "--json"]


def run(folder, *command):
    """Gives the wall time in seconds and the peak memory in MiB."""
    start = time.perf_counter()
    child = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def commit(folder):
    run(folder, "git", "add", "-A")
    run(folder, "git", "-c", "user.name=b", "-c", "user.email=b@example.com", "-c", "gc.auto=0", "commit", "-qm", "All")


def checkout(name, program):
    folder = SCRATCH / name
    if not folder.exists():
        run(SCRATCH, "git", "clone", "-q", "--shared", "Django-5.1.4", name)
        if program == THEIRS:
            run(folder, program, "install", "--yes", "--with-repomap")
        run(folder, program, "init", "--yes")
        run(folder, program, "map", "refresh", "--full")
    return folder


def median(folder, program, arguments, times):
    """Before each `finalize` one function is edited, so that there is a diff to read."""
    samples = []
    for _ in range(times):
        if arguments is FINALIZE:
            file = folder / EDITED
            file.write_text(
                file.read_text().replace("        return resolve_url(", "        x = 1\n        return resolve_url(", 1)
            )
        samples.append(run(folder, program, *arguments)[0])
    return statistics.median(samples)


def compare(label, arguments, times):
    ours = median(checkout("ours", OURS), OURS, arguments, times[0])
    theirs = median(checkout("theirs", THEIRS), THEIRS, arguments, times[1])
    print(f"{label:34}{theirs * 1000:9.0f} ms{ours * 1000:9.1f} ms{theirs / ours:8.1f} x", flush=True)


def fill(folder, count):
    """Replaces the store's records with strategies, handoffs and failures in the Python tool's format."""
    choose = random.Random(count)
    files = sorted(str(path.relative_to(folder)) for path in folder.glob("django/**/*.py"))
    words = sorted(
        {word.lower() for word in (folder / "docs/topics/auth/default.txt").read_text().split() if word.isalpha()}
    )
    logs = {
        "strategy_memory/strategies.jsonl": [],
        "continuity/handoffs.jsonl": [],
        "failure_memory/failure_patterns.jsonl": [],
    }
    strategies, handoffs, failures = logs.values()
    for n in range(count):
        text, paths = "Fix " + " ".join(choose.sample(words, 6)), choose.sample(files, 2)
        row = {"task_type": "bug_fixing", "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1.7e9 + n * 60))}
        if n % 10 < 5:
            strategies.append(
                {**row, "task_id": f"t{n}", "task_text": text, "files_used": paths, "entry_points": paths}
            )
        elif n % 10 < 9:
            handoffs.append({**row, "execution_id": f"t{n}", "summary": text, "recommended_starting_points": paths})
        else:
            failures.append(
                {**row, "failure_id": f"failure::{n}", "signature": str(n), "error_text": text, "related_paths": paths}
            )
    shutil.rmtree(folder / ".git/aictx", ignore_errors=True)
    for name, rows in logs.items():
        (folder / ".aictx" / name).parent.mkdir(exist_ok=True)
        (folder / ".aictx" / name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def commands():
    compare("full index", ["map", "refresh", "--full"], (3, 1))
    print(f"  peak memory {run(checkout('ours', OURS), OURS, 'map', 'refresh', '--full')[1]:.0f} MiB")
    for label, arguments in [("map query", QUERY), ("resume", RESUME), ("finalize", FINALIZE)]:
        compare(label, arguments, (21, 3))


def in_turn(folder, commands, times=41):
    """The median of each command. They take turns, so that a busy moment slows them all."""
    samples = [[run(folder, *command)[0] for command in commands] for _ in range(times)]
    return [statistics.median(column) for column in zip(*samples)]


def references():
    folder = checkout("ours", OURS)
    run(folder, "git", "checkout", "-q", ".")
    for clean in (True, False):
        file = folder / EDITED
        if not clean:
            file.write_text(file.read_text().replace("if url_is_safe else", "if not url_is_safe else"))
        time.sleep(1.1)
        commands = [QUERY, RESUME, ["map", "refs", "resolve_url", "--json"], ["map", "context", TASK, "--json"]]
        commands = commands if clean else [["map", "affected", "--json"], RESUME]
        git, *ours = in_turn(folder, [["git", "status", "-uno"], *([OURS, *it] for it in commands)])
        print(f"git status -uno, {'a clean tree' if clean else 'one function edited'}: {git * 1000:.1f} ms")
        for command, seconds in zip(commands, ours):
            print(f"  {' '.join(command[:2]):16}{seconds * 1000:6.1f} ms{seconds / git:6.2f} x", flush=True)
    run(folder, "git", "checkout", "-q", ".")

    indexes = [run(folder, OURS, "map", "refresh", "--full") for _ in range(3)]
    index = statistics.median(seconds for seconds, _ in indexes)
    print(f"full index {index:.2f} s, {max(memory for _, memory in indexes):.0f} MiB")
    firsts = []
    for n in range(3):
        run(folder, "git", "worktree", "add", "-q", "--detach", SCRATCH / f"worktree-{n}")
        time.sleep(1.1)
        run(SCRATCH / f"worktree-{n}", "git", "status", "-uno")
        firsts.append(run(SCRATCH / f"worktree-{n}", OURS, *RESUME)[0])
    first = statistics.median(firsts)
    print(f"first resume in a new worktree {first:.2f} s, {first / index:.2f} of that", flush=True)

    run(SCRATCH, "git", "clone", "-q", "--shared", "Django-5.1.4", "codegraph")
    program = ["env", "DO_NOT_TRACK=1", "CODEGRAPH_NO_DAEMON=1", "CODEGRAPH_NO_DOWNLOAD=1", "codegraph"]
    seconds, memory = run(SCRATCH / "codegraph", *program, "init")
    (answer,) = in_turn(SCRATCH / "codegraph", [[*program, "callers", "resolve_url"]], times=5)
    print(f"CodeGraph: index {seconds:.1f} s, {seconds / index:.1f} x ours, {memory:.0f} MiB; callers {answer:.2f} s")


def records():
    for count in (1_000, 100_000):
        fill(checkout("ours", OURS), count)
        fill(checkout("theirs", THEIRS), count)
        print(f"  building the cache of {count:,} records: {run(checkout('ours', OURS), OURS, *RESUME)[0]:.2f} s")
        compare(f"resume, {count:,} records", RESUME, (21, 1))
        compare(f"finalize, {count:,} records", FINALIZE, (21, 1))
        seconds, memory = run(checkout("ours", OURS), OURS, "doctor")
        print(f"  doctor: {seconds:.1f} s, {memory:.0f} MiB")


def server():
    folder = checkout("ours", OURS)
    fill(folder, 10_000)
    lines = (folder / LONG_FILE).read_text().splitlines()
    lines += ["", ""] * ((3000 - len(lines)) // 2)
    methods = [n for n, line in enumerate(lines) if line.startswith("    def ")]
    client = Client(OURS, folder, ENVIRONMENT)
    for line in methods[::4]:
        client.request("aictx/memoryAdd", {"text": f"Note {line}", "at": f"{LONG_FILE}:{line + 1}"})
    document = {"uri": (folder / LONG_FILE).as_uri()}
    opened = {**document, "languageId": "python", "version": 1, "text": "\n".join(lines)}
    client.notify("textDocument/didOpen", {"textDocument": opened})
    lens = ("textDocument/codeLens", {"textDocument": document})
    hover = ("textDocument/hover", {"textDocument": document, "position": {"line": methods[40], "character": 9}})
    assert client.request(*lens) and client.request(*hover)

    typed, samples = "x = self.f(a, b=[1])", []
    for blank in [line - 1 for line in methods if not lines[line - 1]][:50]:
        client.edit(document["uri"], blank, 0, 0, " " * 8)
        for column, key in enumerate(typed, 8):
            client.edit(document["uri"], blank, column, 0, key)
            samples.append(client.timed(*(lens if column % 2 else hover)))
    cuts = statistics.quantiles(samples, n=100)
    print(f"lens or hover after a keystroke: median {cuts[49] * 1000:.2f} ms, 99th percentile {cuts[98] * 1000:.2f} ms")
    for method, key in [("aictx/mapQuery", "query"), ("aictx/resume", "task")]:
        print(
            f"{method}: median {statistics.median(client.timed(method, {key: TASK}) for _ in range(51)) * 1000:.2f} ms"
        )

    before = client.resident_mib()
    for n in range(100_000):
        client.edit(document["uri"], 0, 0, n % 2, "" if n % 2 else "#")
        if n % 200 == 0:
            client.request(*lens)
    client.request(*lens)
    ticks = client.cpu_ticks()
    time.sleep(3)
    print(
        f"memory {before:.0f} MiB, {client.resident_mib():.0f} after 100,000 edits; {client.cpu_ticks() - ticks} ticks in 3 idle seconds"
    )

    for file in folder.glob("tests/**/*.py"):
        file.write_text(file.read_text() + "# changed\n")
    end, slowest = time.monotonic() + 3, [0, 0]
    while time.monotonic() < end:
        slowest = [
            max(slowest[0], client.timed(*lens)),
            max(slowest[1], client.timed("aictx/mapQuery", {"query": TASK})),
        ]
    print(
        f"while 1,900 files change: slowest lens {slowest[0] * 1000:.0f} ms, slowest query {slowest[1] * 1000:.0f} ms"
    )
    client.close()


def hooks():
    folder = checkout("ours", OURS)
    fill(folder, 10_000)
    # No record is about these.
    files = sorted(folder.glob("tests/**/*.py"))
    passed = "...\n" + "-" * 70 + "\nRan 3 tests in 0.001s\n\nOK\n"

    def tool(name, stdout="", **given):
        return {"tool_name": name, "tool_input": given, "tool_response": {"stdout": stdout}}

    def timed(event, payload, n):
        payload = {"session_id": "s", "cwd": str(folder), "tool_use_id": str(n), **payload}
        start = time.perf_counter()
        command = [OURS, "hook", "claude", event]
        subprocess.run(command, input=json.dumps(payload).encode(), env=ENVIRONMENT, stdout=subprocess.PIPE, check=True)
        return time.perf_counter() - start

    run(folder, OURS, *RESUME)
    prompts, resumes = [], []
    for n in range(41):
        prompts.append(timed("UserPromptSubmit", {"prompt": TASK, "session_id": f"p{n}"}, n))
        resumes.append(run(folder, OURS, *RESUME, "--session-id", f"r{n}")[0])
    print(f"prompt hook {statistics.median(prompts) * 1000:.1f} ms; resume {statistics.median(resumes) * 1000:.1f} ms")
    for label, event, payload in [
        ("before a command", "PreToolUse", lambda n: tool("Bash", command="ls")),
        ("ls", "PostToolUse", lambda n: tool("Bash", "django\ndocs\n", command="ls")),
        ("passing tests", "PostToolUse", lambda n: tool("Bash", passed, command="python -m unittest")),
        ("a read", "PostToolUse", lambda n: tool("Read", file_path=str(files[n]))),
        ("an edit", "PostToolUse", lambda n: tool("Edit", file_path=str(files[n]), new_string="import")),
    ]:
        print(f"tool hook, {label}: {statistics.median(timed(event, payload(n), n) for n in range(101)) * 1000:.1f} ms")
    assert not (folder / ".aictx/local/hooks.log").exists()


def viewer():
    folder = checkout("ours", OURS)
    fill(folder, 10_000)
    run(folder, OURS, *RESUME)
    command = [OURS, "serve", "--port", "0"]
    with subprocess.Popen(
        command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        served = json.loads(child.stdout.readline())
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.addheaders = [("Authorization", f"Bearer {served['token']}")]
        pages = f"/ /map /timeline /search?q=login+redirect /record?id=failure::9999 /file?path={EDITED} /file?path={LONG_FILE} /runs /usage"
        try:
            for page in pages.split():
                times = timeit.repeat(lambda page=page: direct.open(served["url"] + page).read(), number=1, repeat=11)
                print(f"viewer {page}: first {times[0] * 1000:.0f} ms, median {statistics.median(times) * 1000:.0f} ms")
        finally:
            child.kill()


def shells():
    measure(OURS, SCRATCH, ENVIRONMENT)


def year():
    simulate(OURS, SCRATCH / "year", ENVIRONMENT, commit, breaking=2)


def bad_year():
    simulate(OURS, SCRATCH / "bad-year", ENVIRONMENT, commit, breaking=5)


def scale():
    folder = SCRATCH / "tenfold"
    for n in range(10):
        shutil.copytree(
            SCRATCH / "Django-5.1.4", folder / str(n), copy_function=os.link, ignore=shutil.ignore_patterns(".git")
        )
    run(folder, "git", "init", "-q")
    commit(folder)
    print(f"ten times Django: first resume {run(folder, OURS, *RESUME)[0]:.1f} s", end="")
    seconds, memory = run(folder, OURS, "map", "refresh", "--full")
    print(f"; full index {seconds:.1f} s, {memory:.0f} MiB; map query {median(folder, OURS, QUERY, 5) * 1000:.0f} ms")


try:
    (SCRATCH / "home").mkdir()
    shutil.unpack_archive(SDIST, SCRATCH, filter="data")
    run(SCRATCH / "Django-5.1.4", "git", "init", "-q")
    commit(SCRATCH / "Django-5.1.4")
    print(f"{'':34}{'Python':>12}{'ours':>12}{'ratio':>10}")
    for part in (commands, references, records, hooks, server, viewer, shells, year, bad_year, scale):
        if part.__name__ in PARTS or not PARTS:
            part()
finally:
    shutil.rmtree(SCRATCH)
