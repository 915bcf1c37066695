"""Enough of an editor to time a language server."""

import json
import subprocess
import time
from pathlib import Path


class Client:
    def __init__(self, program, root, environment):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([program, "lsp"], stdin=pipe, stdout=pipe, cwd=root, env=environment)
        self.last_id = 0
        self.is_idle = False
        self.request("initialize", {"rootUri": root.as_uri(), "capabilities": {"textDocument": {"codeLens": {}}}})
        self.notify("initialized", {})
        while not self.is_idle:
            self.read()

    def notify(self, method, parameters, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": parameters, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def read(self):
        length = int(self.process.stdout.readline().split(b":")[1])
        message = json.loads(self.process.stdout.read(length + 2))
        if message.get("method") == "aictx/status":
            self.is_idle = message["params"]["state"] == "idle"
        return message

    def request(self, method, parameters):
        self.last_id += 1
        self.notify(method, parameters, id=self.last_id)
        while (message := self.read()).get("id") != self.last_id:
            pass
        return message["result"]

    def timed(self, method, parameters):
        start = time.perf_counter()
        self.request(method, parameters)
        return time.perf_counter() - start

    def edit(self, uri, line, column, removed, text):
        span = {"start": {"line": line, "character": column}, "end": {"line": line, "character": column + removed}}
        change = {"textDocument": {"uri": uri, "version": 2}, "contentChanges": [{"range": span, "text": text}]}
        self.notify("textDocument/didChange", change)

    def resident_mib(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) / 1024

    def cpu_ticks(self):
        return sum(map(int, Path(f"/proc/{self.process.pid}/stat").read_text().split()[13:15]))

    def close(self):
        self.process.stdin.close()
        self.process.wait()
