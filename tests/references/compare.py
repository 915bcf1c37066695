"""Compares the callers that `aictx map refs` gives with a language server's references.

Usage: compare.py AICTX PROJECT EXTENSION SEED SERVER [ARGUMENT...]

PROJECT is a git checkout that the server can build. A caller is the innermost symbol around a use.
Each disagreement goes to standard error.
"""

import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlparse

AICTX, PROJECT, EXTENSION, SEED, *SERVER = sys.argv[1:]
ROOT = Path(PROJECT).resolve()
SAMPLE = 50
LANGUAGES = {"py": "python", "ts": "typescript", "rs": "rust", "go": "go"}


class Server:
    def __init__(self):
        self.process = subprocess.Popen(SERVER, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.last_id = 0
        self.is_ready = EXTENSION != "rs"
        options = {"cargo": {"features": "all"}, "checkOnSave": False, "tsserver": {"useSyntaxServer": "never"}}
        self.request(
            "initialize",
            processId=None,
            rootUri=ROOT.as_uri(),
            workspaceFolders=[{"uri": ROOT.as_uri(), "name": ROOT.name}],
            capabilities={"experimental": {"serverStatusNotification": True}},
            initializationOptions=options,
        )
        self.send(method="initialized", params={})
        while not self.is_ready:
            self.read()

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def read(self):
        headers = dict(line.decode().lower().split(":") for line in iter(self.process.stdout.readline, b"\r\n"))
        message = json.loads(self.process.stdout.read(int(headers["content-length"])))
        if message.get("method") == "experimental/serverStatus":
            self.is_ready = message["params"]["quiescent"]
        if "method" in message and "id" in message:
            self.send(id=message["id"], result=None)
        return message

    def request(self, method, **parameters):
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=parameters)
        while "method" in (message := self.read()) or message["id"] != self.last_id:
            pass
        return message.get("result")

    def references(self, path, line, name):
        uri, text = (ROOT / path).as_uri(), (ROOT / path).read_text()
        opened = {"uri": uri, "languageId": LANGUAGES[EXTENSION], "version": 1, "text": text}
        self.send(method="textDocument/didOpen", params={"textDocument": opened})
        time.sleep(0.2)
        column = re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", lines(path)[line - 1]).start()
        found = self.request(
            "textDocument/references",
            textDocument={"uri": uri},
            position={"line": line - 1, "character": column},
            context={"includeDeclaration": False},
        )
        self.send(method="textDocument/didClose", params={"textDocument": {"uri": uri}})
        places = [(Path(unquote(urlparse(it["uri"]).path)), it["range"]["start"]["line"] + 1) for it in found or []]
        return [(str(file.relative_to(ROOT)), line) for file, line in places if file.is_relative_to(ROOT)]


def aictx(*arguments):
    command = [AICTX, "map", *arguments, "--json", "--limit", "100000"]
    return json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)


@cache
def lines(path):
    return (ROOT / path).read_text().split("\n")


@cache
def outline(path):
    return aictx("outline", path)["symbols"]


def caller(path, line, name):
    """None for another definition of the name, a comment, a line outside every symbol, or a folder that Go ignores."""
    if EXTENSION == "go" and path.startswith("_"):
        return None
    around = [it for it in outline(path) if it["line"] <= line <= it["end_line"]]
    text = lines(path)[line - 1].strip()
    is_definition = around and (around[-1]["line"], around[-1]["name"]) == (line, name)
    if not around or is_definition or text.startswith(("//", "*", "use ", "from ", "import ", "@")):
        return None
    return path, around[-1]["symbol"]


def main():
    tracked = subprocess.run(["git", "ls-files"], cwd=ROOT, capture_output=True, text=True, check=True).stdout.split()
    files = [it for it in tracked if it.endswith(f".{EXTENSION}") and not re.search("test|bench|example|docs|fuzz", it)]
    functions = [(path, it) for path in files for it in outline(path) if it["kind"] in ("function", "method")]
    random.Random(SEED).shuffle(functions)
    server, counts = Server(), Counter()
    for path, function in functions:
        name = function["name"]
        if counts["functions"] == SAMPLE:
            break
        if not re.fullmatch(r"[\w$]+", name) or name in ("constructor", "__init__") or "tests." in function["symbol"]:
            continue
        theirs = {
            caller(*place, name) for place in server.references(path, function["line"], name) if place[0] in tracked
        }
        found = aictx("refs", f"{path}:{function['line']}")["callers"]
        ours = {caller(it["path"], it["line"], name): it["confidence"] for it in reversed(found)}
        theirs.discard(None)
        ours.pop(None, None)
        counts["functions"] += bool(theirs or ours)
        counts["theirs"] += len(theirs)
        for place, confidence in ours.items():
            counts[confidence] += 1
            counts[f"{confidence} agreed"] += place in theirs
            if place not in theirs:
                print("extra", confidence, f"{path}#{function['symbol']}", *place, file=sys.stderr)
        for place in sorted(theirs - set(ours)):
            print("missed", f"{path}#{function['symbol']}", *place, file=sys.stderr)
    server.process.kill()
    levels = ("high", "medium", "low")
    agreed = "; ".join(f"{level} {counts[f'{level} agreed']} of {counts[level]}" for level in levels)
    total = sum(counts[f"{level} agreed"] for level in levels)
    print(f"{counts['functions']} functions. Agreed: {agreed}. Found {total} of the server's {counts['theirs']}.")


main()
