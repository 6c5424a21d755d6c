"""Each team's built copy, which is made again only if something that goes into it has changed.

Few builds give the same bytes twice, and a copy that differs runs all of its tests again.
"""

from __future__ import annotations

from collections.abc import Collection

from .builds import Builder
from .digests import digest, digest_of
from .layout import BUILDS, Layout


def update_copies(
    teams: list[str], again: Collection[str], builder: Builder, ingredients: str, layout: Layout
) -> tuple[dict[str, tuple[str, str]], list[str]]:
    """Each team's status and reason, and the teams whose copy is new. Their files are taken from `layout.draft`."""
    if not builder.recipe.commands:
        verdicts = {team: builder.recipe.judge(layout.draft.checkout(team)) for team in teams}
        return verdicts, [team for team in teams if layout.take_checkout(team, even_if_same=team in again)]

    keys = {team: digest([ingredients, digest_of(layout.draft.checkout(team))]) for team in teams}

    def record(team: str, copy: str) -> None:
        layout.record(BUILDS, team, {"from": keys[team], "copy": copy, "timeout": float(builder.settings.timeout)})

    built = []
    for team in teams:
        earlier = {} if team in again else layout.recall(BUILDS, team)
        # More time for one slow team changes nothing for those that needed less.
        had_time = isinstance(timeout := earlier.get("timeout"), float) and timeout <= builder.settings.timeout
        if earlier.get("from") == keys[team] and had_time and earlier.get("copy") == digest_of(layout.checkout(team)):
            record(team, earlier["copy"])
        else:
            layout.forget(BUILDS, team)
            layout.take_checkout(team, even_if_same=True)
            built.append(team)

    # Only a build that gave a program is recorded. One that failed may have lacked a library that is there now.
    places = [(layout.checkout(team), layout.log(team)) for team in built]
    made = builder.build(places, lambda number: record(built[number], digest_of(places[number][0])))
    return dict.fromkeys(teams, ("ready", "")) | dict(zip(built, made, strict=True)), built
