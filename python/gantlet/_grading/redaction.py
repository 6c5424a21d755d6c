"""What is taken out of text before a team reads it: its classmates' names, and the marker's paths."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from hashlib import sha256

from .._core import GradedTest, JobIndex, Result
from .._util.text import safe
from .names import Names
from .paths import Paths
from .scoring import Scoring

SHORT = 1000


class Redactor:
    def __init__(self, scoring: Scoring) -> None:
        self.scoring = scoring
        prepared, config = scoring.terms.prepared, scoring.run.config
        self.paths = Paths([*prepared.configs, config or ""], config if scoring.submissions else None)
        self._names: dict[str, Names] = {}
        # Many teams fail the same test, and are shown the same name, source and answer.
        self._anonymise_short = lru_cache(maxsize=10_000)(self._anonymise)

    @cached_property
    def aliases(self) -> dict[str, str]:
        """Each author's alias. The order comes from a hash of all the tests, so no team can work it out."""
        if not self.scoring.policy.anonymise:
            return {}
        secret = sha256(repr([(test.id, test.hash) for test in self.scoring.tests]).encode()).hexdigest()
        authors = [package.name for package in self.scoring.packages if not package.is_solutions]
        authors.sort(key=lambda name: sha256(f"{secret}{name}".encode()).digest())
        return {name: f"anon{number:0{len(str(len(authors)))}}" for number, name in enumerate(authors, 1)}

    def anonymised(self, text: str, test: GradedTest | Result, reader: str) -> str:
        """Text that comes from this test, as `reader` may see it."""
        if not text or test.package == reader or test.package not in self.aliases:
            return text
        anonymise = self._anonymise_short if len(text) <= SHORT else self._anonymise
        return anonymise(text, test.package, test.id, test.path)

    def _anonymise(self, text: str, author: str, test_id: str, path: str) -> str:
        # A name as short as `x` is hidden only in paths. Replacing every `x` would garble the test and reveal it.
        home = os.path.basename(path.removesuffix(f"/{test_id}"))
        text = re.sub(rf"(?<={re.escape(home)}/){re.escape(safe(author))}(?=/)", self.aliases[author], text)
        if author not in self._names:
            self._names[author] = Names(author, self.scoring.submissions.get(author), self.aliases[author])
        names = self._names[author]
        for part in test_id.split("/")[1:]:
            text = text.replace(part, names.out_of_file_name(part))
        return names.out_of_text(text)

    def local(self, text: str, reader: str) -> str:
        return self.paths.removed(text, reader)

    def shown(self, text: str, test: GradedTest | Result, reader: str) -> str:
        return self.local(self.anonymised(text, test, reader), reader)

    def in_order(self, jobs: list[JobIndex], reader: str) -> list[JobIndex]:
        """Sorts by the names that the reader sees, since the order of the real names would reveal the authors."""
        tests = self.scoring.tests
        return sorted(jobs, key=lambda job: (self._name(tests[job.test].package, reader), job.test, job.toolchain))

    def test_name(self, test: GradedTest, reader: str) -> str:
        if not test.id.startswith(f"{test.package}/"):
            return test.id
        return self._name(test.package, reader) + self.anonymised(test.id.removeprefix(test.package), test, reader)

    def _name(self, package: str, reader: str) -> str:
        return package if package == reader else self.aliases.get(package, package)


def on_bytes(change: Callable[[str], str]) -> Callable[[bytes], bytes]:
    return lambda data: change(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
