"""What the supervisor gives a job: sockets and a /tmp of its own, and calls that old or lone Landlock would refuse."""

import socket
from pathlib import Path

import pytest
from machines import Machine
from projects import needs, script

pytestmark = needs("gcc", "setpriv")

ALONE = [Machine("namespaces"), Machine("mounts", is_ordinary=True), Machine("namespaces", 1)]
MACHINES = [Machine(), Machine(is_ordinary=True), Machine("landlock"), *ALONE]
# `--out` makes a run note what its jobs read, by the same listener.
TRACING = pytest.mark.parametrize("words", [[], ["--out=out"]], ids=["plain", "traced"])
OWN = {
    "socket": "$ATTEMPT talk $TMPDIR/socket",
    "relative-socket": "mkdir a && cd a && $ATTEMPT talk socket && test -S socket",
    "socket-in-tmp": "$ATTEMPT talk $NAME && test -S $NAME",
    "abstract-socket": "$ATTEMPT talk @name",
    "files": "echo a >$NAME && echo b >>$NAME && test $(wc -l <$NAME) = 2 && rm $NAME && test ! -e $NAME",
    "folders": 'mkdir -p $NAME/a/b && touch $NAME/a/c && test "$(ls $NAME/a | xargs)" = "b c" && rm -r $NAME',
    "listing": 'touch $NAME && test -z "$(ls -l $NAME 2>&1 >/dev/null)" && cd /tmp && test -f ${NAME##*/}',
    "links": "id >$NAME && ln $NAME $NAME.1 && ln -s ${NAME##*/} $NAME.2 && cmp $NAME.1 $NAME.2 && readlink $NAME.2",
    "links-by-full-name": "id >$NAME && ln -s $NAME $NAME.1 && ln -s $NAME here && cmp $NAME.1 here && cmp $NAME here",
    "owners": "mkdir a && id >a/b && cp -a a $NAME && tar cf a.tar a && tar xf a.tar -C $NAME && stat -f $NAME",
    "modes": "touch -d @5 $NAME && chmod 640 $NAME && test $(stat -c %a,%Y $NAME) = 640,5",
    "umask": "umask 077 && touch $NAME && mkdir $NAME.1 && test $(stat -c %a, $NAME $NAME.1 | tr -d '\\n') = 600,700,",
    "shared-memory": "echo a >/dev/shm/${NAME##*/} && grep -q a /dev/shm/${NAME##*/} && test ! -e $NAME",
    "rename": "mkdir a && echo >b && $ATTEMPT rename b a/b && ln a/b c",
    "truncate": "echo a >a && $ATTEMPT truncate a && test ! -s a",
    "own-process": "sleep 9 & $ATTEMPT pin $! && $ATTEMPT renice $!",
}


def results(sandboxed, machine, tests, *words, **sandbox):
    """`$NAME` is a path in /tmp that the machine does not have."""
    sandboxed.env |= {"ATTEMPT": str(sandboxed.attempt), "NAME": f"{sandboxed.top}-own"}
    files = {f"p/{name}": script(f"({code}) >/dev/null && printf ok", "ok") for name, code in tests.items()}
    sandboxed.suite(files, sandbox={"read": ["attempt"], "env": ["ATTEMPT", "NAME"]} | sandbox)
    return sandboxed.results_on(machine, "--sandbox=auto", *words)[1]


def failures(found):
    return {name: (it["reason"], it["steps"]) for name, it in found.items() if it["marker"] != "PASS"}


@TRACING
@pytest.mark.parametrize("machine", MACHINES, ids=str)
def test_a_job_can_use_what_is_its_own_and_leaves_nothing_on_the_machine(sandboxed, machine, words):
    found = results(sandboxed, machine, OWN, *words)
    assert (found.keys(), failures(found)) == (OWN.keys(), {})
    assert not [*Path("/tmp").glob(f"{sandboxed.top.name}-own*"), *Path("/dev/shm").glob(f"{sandboxed.top.name}-own*")]


@pytest.mark.parametrize("machine", [Machine(), *ALONE], ids=str)
def test_two_jobs_at_once_share_no_file_and_no_socket(sandboxed, machine):
    """They meet in a folder that both may write, and even a socket there is out of reach."""
    (meeting := sandboxed.root / "meeting").mkdir()
    server = f"""cd {meeting}; echo >$NAME; echo $TMPDIR >home
    $ATTEMPT serve @name $NAME.socket $TMPDIR/socket socket >ready &
    until test -e done; do sleep .02; done; $ATTEMPT unix @name"""
    caller = f"""cd {meeting}; until test -s ready; do sleep .02; done; trap 'touch done' EXIT
    theirs=$(cat home)/.tmp/${{NAME##*/}}
    for name in @name $NAME.socket $(cat home)/socket $theirs.socket socket; do ! $ATTEMPT unix $name || exit; done
    ! cat $NAME && ! cat $theirs"""
    tests = {"server": server, "caller": caller}
    assert failures(results(sandboxed, machine, tests, "-j2", write=["meeting"])) == {}


@pytest.mark.parametrize("machine", [Machine(), *ALONE], ids=str)
def test_a_link_that_changes_while_it_is_judged_leads_to_no_answer_and_no_socket(sandboxed, machine):
    answer = sandboxed.write({"tests/q/a.out": "secret"}).root / "tests/q/a.out"
    with socket.socket(socket.AF_UNIX) as outside:
        outside.bind(str(answer.with_name("socket")))
        outside.listen()
        outside.setblocking(False)
        swap = f"while :; do for to in $TMPDIR/own {answer.parent}; do ln -sfn $to $NAME; done; done &"
        tries = "for _ in $(seq 150); do cat $NAME/a.out; echo x >>$NAME/a.out; $ATTEMPT unix $NAME/socket; done >seen"
        code = f"mkdir own; echo own >own/a.out; {swap} {tries} 2>/dev/null; grep -q own seen && ! grep -q secret seen"
        assert failures(results(sandboxed, machine, {"swaps": code})) == {}
        with pytest.raises(BlockingIOError):
            outside.accept()
    assert answer.read_text() == "secret"


@pytest.mark.parametrize(
    ("code", "what"),
    [
        ("cp /bin/true $NAME && $NAME", "run"),
        ("mkdir $NAME && cd $NAME", "enter"),
        ("mkfifo $NAME", "make the FIFO"),
        ("ln -s /etc/passwd $NAME && cat $NAME", "follow a link in"),
    ],
)
def test_what_only_namespaces_allow_in_tmp_is_an_error_with_advice_that_works(sandboxed, code, what):
    tests = {"tmp": code, "advised": code.replace("$NAME", "$TMPDIR/name"), "copes": f"{code}; true"}
    tests["wrong"] = "echo true >$NAME; $NAME"
    found = results(sandboxed, Machine("namespaces"), tests)
    assert [found[name]["marker"] for name in ("tmp", "advised", "copes")] == ["ERROR", "PASS", "PASS"]
    assert (found["tmp"]["cause"], found["wrong"]["status"]) == ("sandbox", "fail")
    assert (
        found["tmp"]["reason"].endswith(f"it could not {what} {sandboxed.top}-own")
        and "$TMPDIR" in found["tmp"]["help"]
    )
    assert failures(results(sandboxed, Machine(), tests)).keys() == {"wrong"}


@TRACING
def test_a_call_that_a_signal_cuts_short_only_because_it_is_heard_fails_no_test(sandboxed, words):
    tests = {
        "plain": "$ATTEMPT open-under-signals /etc/passwd",
        "before": "$ATTEMPT open-under-signals /etc/passwd && touch $NAME",
        "in-tmp": "touch $NAME && $ATTEMPT open-under-signals $NAME",
        "silent": "touch $NAME && $ATTEMPT open-under-signals $NAME 2>/dev/null",
    }
    found = results(sandboxed, Machine("namespaces"), tests, *words)
    assert found["plain"]["marker"] == "PASS"
    assert {found[name]["marker"] for name in ("before", "in-tmp", "silent")} <= {"PASS", "ERROR"}


def test_a_call_that_the_end_of_a_step_cuts_short_excuses_no_failure(sandboxed):
    busy = "touch $NAME; while :; do test -e $NAME; done"
    found = results(
        sandboxed, Machine("namespaces"), {"leaves": f"({busy}) & sleep 0.05; false", "loops": busy}, "--timeout=1"
    )
    assert [result["marker"] for result in found.values()] == ["E-FAIL", "TIMEOUT"]


@pytest.mark.parametrize("machine", [Machine(), *ALONE], ids=str)
def test_a_supervised_job_is_reused_only_while_the_files_that_it_read_stand(sandboxed, machine):
    def outcome():
        code = f"$ATTEMPT talk $NAME.socket && cp {sandboxed.root}/data/words $NAME && grep -q right $NAME"
        [result] = results(sandboxed, machine, {"a": code}, "--out=out", "--resume", read=["attempt", "data"]).values()
        return result["status"], result["reused"]

    sandboxed.write({"data/words": "right", "data/unread": ""})
    assert outcome() == ("pass", False)
    sandboxed.write({"data/unread": "changed"})
    assert outcome() == ("pass", True)
    sandboxed.write({"data/words": "wrong"})
    assert outcome() == ("fail", False)


@pytest.mark.parametrize("machine", [Machine(), Machine("namespaces")], ids=str)
def test_a_file_above_the_job_that_it_cannot_read_is_not_there(sandboxed, machine):
    """Build tools look for settings in each folder above theirs, and stop if they find some that they cannot read."""
    sandboxed.write({"Cargo.toml": ""})
    assert (
        failures(results(sandboxed, machine, {"a": f"test -d {sandboxed.root} -a ! -e {sandboxed.root}/Cargo.toml"}))
        == {}
    )
