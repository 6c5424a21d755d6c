"""Whom the server answers, how much it takes on, and how it ends."""

import json
import signal
import socket
import sys

import pytest
from machines import Machine
from projects import AMPLE, PASSING, Folder, eventually, is_running, script
from serving import RUN, TOKEN, posted, reply_on, serving

SITE = "https://course.example"
SLEEPING = posted("setsid sleep 600 & exec sleep 600")
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def project(folder):
    return folder.suite({"p/a.sh": PASSING})


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("project")).suite({"p/a.sh": PASSING})
    with serving(folder, f"--allow-origin={SITE.upper()}:443/") as server:
        yield server


def test_it_listens_on_loopback_alone(server):
    assert server.host == "127.0.0.1"
    # The port could not be taken on a second address if the server listened on all of them.
    socket.create_server(("127.0.0.2", server.port)).close()


def test_another_loopback_address_needs_no_token(project):
    with serving(project, "--host=127.0.0.2") as server:
        assert server.host == "127.0.0.2" and server.run(PASSING)["passed"]


@pytest.mark.parametrize("path", ["/", "/configs", "/nope"])
def test_a_foreign_host_header_is_refused(server, path):
    for host in "localhost", f"LOCALHOST:{server.port}", "127.0.0.1:8080", "[::1]:80":
        assert server.ask(path, Host=host).status != 403
    for host in "other.example", "localhost.other.example", "127.0.0.1.other.example", "a@localhost", "192.0.2.1", "":
        assert "--allow-host" in server.ask(path, Host=host, Accept="text/html").refusal(403)


def test_a_foreign_origin_runs_nothing(server):
    own, before = server.url.rstrip("/"), server.log
    for origin in (
        "https://other.example",
        "null",
        "http://127.0.0.1:1",
        f"{own}.other.example",
        "http://course.example",
    ):
        reply = server.ask(RUN, posted(PASSING), Origin=origin)
        assert "--allow-origin" in reply.refusal(403) and "Access-Control-Allow-Origin" not in reply.headers
    assert server.log == before
    assert server.ask(RUN, posted(PASSING), Origin=own).status == 200
    assert " 127.0.0.1 config " in server.log.removeprefix(before)


def test_an_allowed_origin_can_call_from_a_browser(server):
    asks = {"Access_Control_Request_Method": "POST", "Access_Control_Request_Headers": "content-type,authorization"}
    replies = [
        server.ask(RUN, method="OPTIONS", Origin=SITE, **asks),
        server.ask(RUN, posted(PASSING), Origin=SITE),
        server.ask(RUN, "{}", Origin=SITE),
    ]
    shown = [(reply.status, reply.headers["Access-Control-Allow-Origin"]) for reply in replies]
    assert shown == [(200, SITE), (200, SITE), (400, SITE)]


def test_a_token_guards_all_but_the_empty_page(project):
    with serving(project, "--allow-host=Lab.example", "--publish=p", env={"GANTLET_TOKEN": TOKEN}) as server:
        gets = [*server.ask("/", **BEARER).json["available_endpoints"][:-1], "/_page/choices"]
        requests = [(path, None) for path in [*gets, "/_page/config/example?name=p/a.sh"]]
        for request in [*requests, (RUN, posted(PASSING)), ("/_page/config/run", posted(PASSING))]:
            assert "needs a token" in server.ask(*request).refusal(401)
            for wrong in f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é":
                assert "wrong" in server.ask(*request, Authorization=wrong).refusal(401)
            assert server.ask(*request, Host="lab.example:80", **BEARER).status == 200
        server.ask("/config/other").refusal(401)
        server.ask("/configs", Host="other.example", **BEARER).refusal(403)
        assert server.ask("/", Accept="text/html").status == 200
        assert TOKEN not in server.greeting + server.log


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--host=0.0.0.0", "needs a token"),
        ("--host=::", "needs a token"),
        ("--allow-host=lab.example", "needs a token"),
        ("--token=short", "16 or more"),
        ("--token=", "16 or more"),
        ("--host=lab.example", "not an IP address"),
        ("--allow-origin=*", "not an origin"),
        ("--sandbox=off", "always requires the sandbox"),
        ("--sandbox=auto", "always requires the sandbox"),
        ("--port=65536", "from 0 to 65535"),
        ("--queue=-1", "from 0 to 500"),
    ],
)
def test_it_does_not_start_unsafely(folder, words, message):
    # With no config, a check that had been lost could still start no server.
    assert message in folder.refused("serve", "absent.json", words)


def test_it_says_why_it_cannot_start(project, server):
    assert "already in use" in project.refused("serve", f"--port={server.port}")
    assert "nothing" in project.refused("serve", "--port=0", "--publish=nothing", status=5)
    project.suite({}, testedExecutablePaths={"mine": "bin/unbuilt"})
    assert "unbuilt" in project.refused("serve", "--port=0")


@pytest.mark.parametrize("lacks", ["namespaces", "seccomp"])
def test_it_needs_the_whole_sandbox_whatever_the_config_says(sandboxed, lacks):
    done = sandboxed.suite({"p/a.sh": PASSING}, sandbox={"mode": "off"}).on(
        Machine(lacks), "serve", "config.json", "--port=0"
    )
    assert (done.returncode, done.stdout) == (2, "") and "the sandbox is incomplete" in done.stderr


def test_a_full_queue_is_a_429_and_a_client_that_leaves_frees_its_place(project):
    with serving(project, "-j2", "--queue=1") as server:
        running = [server.send(RUN, SLEEPING) for _ in range(2)]
        eventually(lambda: len(server.sleepers()) == 4)
        sleepers, waiting = server.sleepers(), server.send(RUN, posted(PASSING))
        # A bad request needs a place too, and does not wait in it.
        refused = eventually(lambda: (reply := server.ask(RUN, "{}")).status != 400 and reply)
        assert "busy" in refused.refusal(429) and refused.headers["Retry-After"] == "1"
        assert server.ask("/configs").status == 200
        running.pop().close()
        assert reply_on(waiting).json["results"]["passed"]
        running.pop().close()
        eventually(lambda: not any(map(is_running, sleepers)))
        assert server.run(PASSING)["passed"]


def test_a_posted_test_cannot_extend_its_time(project):
    with serving(project, "--timeout=0.2") as server:
        results = server.run(script("printf begun; setsid sleep 600 & sleep 600\n#//TIMEOUT:600"))
        assert (results["marker"], results["stdout"], server.sleepers()) == ("TIMEOUT", b"begun", [])


def test_a_body_that_breaks_off_frees_its_place(project):
    with serving(project, "-j1", "--queue=0") as server:
        unfinished = server.send(RUN, "{", Content_Length="100")
        eventually(lambda: server.ask(RUN, "{}").status == 429)
        unfinished.close()
        eventually(lambda: server.ask(RUN, posted(PASSING)).status == 200)


IMPATIENT = f"""#!{sys.executable}
from gantlet import cli
from gantlet.serve import _messages, _server
_messages.BODY_SECONDS = _server.IDLE_SECONDS = 1
cli.gantlet()
"""


def test_a_client_that_stalls_is_dropped_but_not_one_that_waits_for_its_answer(project):
    with serving(project.write({"impatient": IMPATIENT}), program=project.root / "impatient") as server:
        waiting, no_body = server.send(RUN, posted("sleep 2")), server.send(RUN, "{", Content_Length="100")
        silent, no_head = (socket.create_connection((server.host, server.port), AMPLE) for _ in range(2))
        no_head.sendall(b"GET / HT")
        for client in silent, no_head:
            with client:
                assert client.recv(1) == b""
        assert "did not arrive" in reply_on(no_body).refusal(408)
        assert reply_on(waiting).json["results"]["passed"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_it_leaves_nothing_when_it_is_stopped(project, scratch, number):
    with serving(project, "-j1") as server:
        clients = [server.send(RUN, SLEEPING) for _ in range(2)]
        eventually(lambda: len(server.sleepers()) == 2)
        stalled, processes = server.send(RUN, "{", Content_Length="100"), server.descendants()
        assert server.ask("/configs").status == 200 and list(scratch.glob("gantlet-*"))

        def is_clean():
            return not any(map(is_running, processes)) and not list(scratch.glob("gantlet-*"))

        server.process.send_signal(number)
        status = server.process.wait(AMPLE)
        if number == signal.SIGKILL:
            eventually(is_clean)
        else:
            assert status == 0 and is_clean()
            assert all("stopping" in reply_on(client).refusal(503) for client in clients)
        for client in *clients, stalled:
            client.close()


@pytest.mark.parametrize(("words", "offered"), [([], ["ref"]), (["--executable=team1"], ["team1"])])
def test_a_class_offers_only_its_solution_unless_a_team_is_named(classroom, words, offered):
    classroom.hand_in({"team1/prog": "#!/bin/sh\n"})
    classroom.prepare()
    with serving(classroom, classroom.prepared.config, *words) as server:
        assert json.load(server.send("/config/config").getresponse())["executables"] == offered
