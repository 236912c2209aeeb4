"""Local stand-ins for the Hub and for ZeroGPU's scheduler."""

import base64
import contextlib
import hashlib
import json
import urllib.parse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

COMMIT = "c0ffee" + "0" * 34


class Handler(BaseHTTPRequestHandler):
    def reply(self, body=b"", status=200, length=None, **headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": length or len(content)} | headers
        ).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class Hub(Handler):
    """Holds one repository, org/repo. `server.fault` spoils the tensors that it sends."""

    def do_GET(self):
        files, (repository, _, place) = self.server.files, self.path.partition("/resolve/")
        revision, _, name = place.partition("/")
        if repository != "/org/repo":
            return self.reply(status=401, X_Error_Code="RepoNotFound")
        if revision not in ("main", COMMIT) or name not in files:
            return self.reply(status=404, X_Error_Code="EntryNotFound" if name not in files else "RevisionNotFound")
        content, fault = files[name], name.endswith(".safetensors") and self.server.fault
        sent = {"corrupt": content[::-1], "cut": content[: len(content) // 2]}.get(fault, content)
        return self.reply(sent, length=len(content), X_Repo_Commit=COMMIT, ETag=hashlib.sha256(content).hexdigest())

    def do_HEAD(self):
        self.do_GET()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.endswith("/repos/create"):
            self.server.created = json.loads(body)
        if "/preupload/" in self.path:
            return self.reply(
                {"files": [f | {"uploadMode": "regular", "shouldIgnore": False} for f in json.loads(body)["files"]]}
            )
        if "/commit/" in self.path:
            for entry in (line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"):
                self.server.files[entry["path"]] = base64.b64decode(entry["content"])
        url = f"http://127.0.0.1:{self.server.server_port}/org/repo"
        return self.reply({"url": url, "commitOid": COMMIT, "commitUrl": f"{url}/commit/{COMMIT}"})


class Scheduler(Handler):
    """Grants every request, and notes its path and query in `server.files`."""

    def do_POST(self):
        path, _, query = self.path.partition("?")
        self.server.files[path] = dict(urllib.parse.parse_qsl(query))
        self.reply({"idle": False, "nvidiaIndex": 0, "nvidiaUUID": "GPU-0", "allowToken": "token"})

    def do_GET(self):
        self.reply(0)


@contextlib.contextmanager
def standing_in(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.files, server.fault, server.url = {}, None, f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
