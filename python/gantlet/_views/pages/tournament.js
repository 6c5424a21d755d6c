"use strict";
// The heat map's captions, and the failures of a cell that the list has no room for.
{
  const STATUSES = { FAIL: "fail", "E-FAIL": "fail", TIMEOUT: "fail", LEAK: "fail", INVALID: "invalid", ERROR: "error" };
  const source = document.getElementById("grid");
  let grid;

  globalThis.unlistedRows = (wanted, rows) => {
    const [bundle, pack] = [wanted.get("bundle"), wanted.get("package")];
    if (!source || !bundle || !pack) return [];
    grid ??= JSON.parse(source.textContent);
    if (!Object.hasOwn(grid.bundles, bundle) || !Object.hasOwn(grid.packages, pack)) return [];
    const listed = new Set(rows.filter((row) => row.bundle === bundle).map((row) => row.id));
    const [excluded, [first, end]] = [new Set(grid.excluded), grid.packages[pack]];
    return grid.tests.slice(first, end).flatMap((id, at) => {
      const marker = grid.markers[grid.bundles[bundle][first + at]];
      const reason = excluded.has(first + at) ? "not counted" : "";
      return STATUSES[marker] && !listed.has(id) ? [[STATUSES[marker], marker, id, bundle, pack, reason, "", 0, ""]] : [];
    });
  };

  for (const table of document.querySelectorAll(".g-heat")) {
    table.addEventListener("click", ({ target }) => target.closest("a") && document.getElementById("results").scrollIntoView());
    table.addEventListener("pointerover", ({ target }) => {
      const cell = target.closest("tbody td");
      if (!cell) return;
      const [team, pack] = [cell.parentElement.cells[0], table.rows[0].cells[cell.cellIndex]];
      cell.title = `${team.textContent} on the tests of ${pack.textContent}: ${cell.textContent}`;
    });
  }
}
