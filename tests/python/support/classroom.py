"""Small classes: repositories with dated commits, archives, and a course whose programs print who they are."""

import io
import os
import subprocess
import tarfile
import zipfile

from projects import AMPLE, Folder

import gantlet

DEADLINE = "2025-10-03 23:59 -06:00"
ON_TIME, DAY_LATE = "2025-10-03T20:00:00-06:00", "2025-10-04T20:00:00-06:00"
COURSE = {
    "course/gantlet.toml": f"""solution = "ref"
timeout = {AMPLE}
executables = {{ ref = "ref" }}
toolchains = {{ run = [{{ command = ["$EXE", "$INPUT"] }}] }}
test.all.dir = "tests"
sandbox.allow_unconfined = true
""",
    "course/ref": "#!/bin/sh\nprintf ok\n",
    "course/tests/ref/one": "//CHECK:ok\n",
}


def program(says):
    return f"#!/bin/sh\nprintf '{says}'\n"


def git(folder, *words, date=ON_TIME, typed=None):
    who = {"NAME": "student1", "EMAIL": "student1@example.org", "DATE": date}
    env = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in who.items()}
    env |= {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(["git", "-C", folder, *words], env=env, input=typed, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(folder, files, date=ON_TIME):
    Folder(folder).write(files)
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "--template=", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Work", date=date)
    return git(folder, "rev-parse", "HEAD")


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(entries, mode="w:gz"):
    """Each entry is a name with its text, or with the kind and target of a link."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=mode) as archive:
        for name, content in entries:
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content.encode()))
            else:
                entry.type, entry.linkname = content
                archive.addfile(entry)
    return data.getvalue()


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Classroom(Folder):
    def __init__(self, root):
        super().__init__(root)
        self.repos, self.out = root / "repos", root / "out"
        self.write(COURSE).repos.mkdir()

    def hand_in(self, files):
        self.write({f"repos/{name}": content for name, content in files.items()})

    def prepare(self, roster="team\nteam1\n", **options):
        """Each team's submission, by its name."""
        self.write({"roster.csv": roster})
        usual = {"roster": self.root / "roster.csv", "submissions": self.repos, "executable": "prog", "out": self.out}
        self.prepared = gantlet.prepare_class(self.root / "course", **usual | options)
        return {one.team: one for one in self.prepared.submissions}

    def said(self):
        """What the program that the config gives each team prints, or None if there is none."""
        paths = gantlet.load(self.prepared.config).executables
        del paths["ref"]
        return {
            team: subprocess.check_output(path, text=True) if os.path.exists(path) else None
            for team, path in paths.items()
        }
