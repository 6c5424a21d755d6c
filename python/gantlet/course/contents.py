"""A commit's files, with what Git LFS and submodules keep apart from them."""

from __future__ import annotations

import hashlib
import io
import os
import re
from pathlib import Path

from . import git
from .folders import CHUNK, LONGEST_PATH, SafeFolder, entries, is_inside

POINTER = re.compile(
    rb"version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n(?:ext-.*\n)*"
    rb"oid sha256:([0-9a-f]{64})\r?\nsize \d+\s*"
)
DEEPEST_SUBMODULE = 8


class CommitFiles:
    """The bytes that were committed. `git archive` would let the student's attributes drop or change files."""

    def __init__(self, repository: git.Repository, commit: git.Commit, folder: Path) -> None:
        self._top, self._commit, self._safe_folder = repository, commit, SafeFolder(folder)
        self.absent: list[git.Unsettled] = []
        """What the clone lacks of this commit."""
        self._add(repository, commit.id, "", 0)
        self.notes = self._safe_folder.finish()

    def _add(self, repository: git.Repository, commit: str, under: str, depth: int) -> None:
        with repository.files(commit, self._safe_folder) as files:
            for path, mode, target, content in files:
                name = under + path
                if mode == git.LINK:
                    self._safe_folder.add_link(name, os.fsdecode(content[: LONGEST_PATH + 1]))
                elif mode in (git.FOLDER, git.SUBMODULE):
                    self._safe_folder.add_folder(name)
                    if mode == git.SUBMODULE:
                        self._add_submodule(name, target, depth + 1)
                else:
                    self._add_file(repository, name, content, mode == git.PROGRAM)

    def _add_file(self, repository: git.Repository, name: str, content: bytes, is_program: bool) -> None:
        if len(content) <= 1024 and (pointer := POINTER.fullmatch(content)):
            wanted = pointer[1].decode()
            stored = repository.git_folder / "lfs/objects" / wanted[:2] / wanted[2:4] / wanted
            if is_inside(stored, self._top.git_folder.parent) and os.path.isfile(stored) and hashed(stored) == wanted:
                with open(stored, "rb") as file:
                    self._safe_folder.add_file(name, file, is_program=is_program)
                return
            self._safe_folder.leave_out(name, "only its Git LFS pointer is here")
            reason = f"{name[:100]} is a Git LFS pointer, and the clone lacks its content"
            self.absent.append(git.Unsettled(reason, "incomplete", "run `git lfs fetch --all` in the clone"))
        self._safe_folder.add_file(name, io.BytesIO(content), is_program=is_program)

    def _add_submodule(self, name: str, commit: str, depth: int) -> None:
        for store in self._stores(name) if depth <= DEEPEST_SUBMODULE else ():
            with git.opened(store.parent, store.name) as repository:
                if repository.resolve(commit):
                    self._add(repository, commit, f"{name}/", depth)
                    return
        self._safe_folder.leave_out(name, "a submodule")
        fix = f"in the clone, check out {self._commit.short} and run `git submodule update --init --recursive`"
        self.absent.append(
            git.Unsettled(f"the clone lacks the content of the submodule {name[:100]}", "incomplete", fix)
        )

    def _stores(self, name: str) -> list[Path]:
        """The repositories within this one. A commit's id fixes its content, so any that has the commit will do."""
        folder, modules = self._top.git_folder.parent, self._top.git_folder / "modules"
        found = [folder / name / ".git"]
        if os.path.isdir(modules) and is_inside(modules, folder):
            found += [(modules / path).parent for path, entry in entries(modules) if entry.name == "HEAD"]
        return [store for store in found if os.path.isdir(store / "objects") and is_inside(store, folder)]


def hashed(path: Path) -> str:
    content = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(CHUNK):
            content.update(chunk)
    return content.hexdigest()
