"""What the tests of `serve` share: a real server on loopback, and a client that sends just what it is told to."""

import contextlib
import http.client
import json
import re
import signal
import tempfile
from base64 import b64decode, b64encode
from pathlib import Path
from typing import NamedTuple

from machines import need_sandbox
from projects import AMPLE, is_running

TOKEN = "a-token-of-some-length"
RUN = "/config/config/run"


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        assert self.headers["Content-Type"] == "application/json", self.body
        return json.loads(self.body)

    def refusal(self, status):
        assert (self.status, self.json.keys(), self.json["status"]) == (status, {"status", "message"}, "error"), self
        return self.json["message"]


def encoded(text):
    return b64encode(text.encode() if isinstance(text, str) else text).decode()


def posted(program, stdin="", expected="", **names):
    streams = {"test_contents": program, "stdin": stdin, "expected_output": expected}
    return json.dumps({key: encoded(text) for key, text in streams.items()} | names)


class Server:
    def __init__(self, process, log):
        self.process, self._log = process, log
        self.greeting = process.stdout.readline()
        found = re.match(r"Serving on (http://(.+):(\d+)/)", self.greeting)
        assert found, self.log
        self.url, self.host, self.port = found[1], found[2].strip("[]"), int(found[3])

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def send(self, path, body=None, method=None, **headers):
        """The connection, with its reply unread."""
        connection = http.client.HTTPConnection(self.host, self.port, timeout=AMPLE)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method or ("GET" if body is None else "POST"), path, body, headers)
        return connection

    def ask(self, *arguments, **options):
        return reply_on(self.send(*arguments, **options))

    def run(self, program, stdin="", expected="", path=RUN, **names):
        """The `results` of a posted test, with its streams decoded."""
        reply = self.ask(path, posted(program, stdin, expected, **names))
        assert reply.status == 200, (reply, self.log)
        results = reply.json["results"]
        return results | {key: b64decode(results[key]) for key in ("stdout", "stderr", "output")}

    def descendants(self):
        """Each one's name, by its id."""
        found, parents = {}, [self.process.pid]
        for parent in parents:
            for children in Path(f"/proc/{parent}/task").glob("*/children"):
                with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                    for child in map(int, children.read_text().split()):
                        found[child] = Path(f"/proc/{child}/comm").read_text().strip()
                        parents.append(child)
        return found

    def sleepers(self):
        return [pid for pid, name in self.descendants().items() if name == "sleep" and is_running(pid)]


def reply_on(connection):
    with contextlib.closing(connection):
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())


@contextlib.contextmanager
def serving(folder, *words, **options):
    need_sandbox()
    with (
        tempfile.NamedTemporaryFile() as log,
        folder.start("serve", "--port=0", *words, stderr=log, **options) as process,
    ):
        try:
            server = Server(process, log)
            yield server
            process.send_signal(signal.SIGTERM)
            process.wait(AMPLE)
            assert "Traceback" not in server.log and "panicked" not in server.log, server.log
        finally:
            process.kill()
