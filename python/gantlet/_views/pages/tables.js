"use strict";
// Sorting the grades, and moving through the heat map by keyboard.
{
  const grades = document.querySelector("#grades table");
  if (grades) {
    const [heads, rows] = [[...grades.tHead.rows[0].cells], [...grades.tBodies[0].rows]];
    const names = heads.map((head) => head.textContent);
    const byWords = new Intl.Collator("en", { numeric: true }).compare;
    let shown = "team";

    // The rows come in the order of their names. Equal cells keep that order, and empty ones go last.
    function sorted(column, sign) {
      if (column === 0) return sign > 0 ? rows : rows.toReversed();
      const text = (row) => row.cells[column].textContent;
      const compare = heads[column].matches(".g-notes") ? byWords : (a, b) => a - b;
      return rows.toSorted((a, b) => !text(a) - !text(b) || sign * compare(text(a), text(b)));
    }

    router.views.push(({ sort = "team" }) => {
      const isDown = !names.includes(sort) && sort.startsWith("-");
      const column = Math.max(names.indexOf(isDown ? sort.slice(1) : sort), 0);
      heads.forEach((head, at) => (head.ariaSort = at !== column ? null : isDown ? "descending" : "ascending"));
      if (sort !== shown) grades.tBodies[0].append(...sorted(column, isDown ? -1 : 1));
      shown = sort;
    });

    heads.forEach((head, at) => {
      const onclick = () => {
        const isFigure = at > 0 && !head.matches(".g-notes");
        const isDown = head.ariaSort ? head.ariaSort === "ascending" : isFigure;
        router.go(addressOf({ ...router.wanted, sort: `${isDown ? "-" : ""}${names[at]}` }), { stays: true });
      };
      head.replaceChildren(make("button", { className: "sort", title: "Sort by this column", onclick }, names[at]));
    });

    const find = byId("find-team");
    if (find) {
      find.hidden = false;
      find.oninput = () => {
        const words = find.value.toLowerCase().split(/\s+/);
        for (const row of rows) row.hidden = !words.every((word) => row.cells[0].textContent.toLowerCase().includes(word));
      };
    }
  }

  const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

  // A heat map is one stop for the Tab key, however many cells it has. The arrows move within it.
  for (const table of document.querySelectorAll(".g-heat")) {
    const links = table.querySelectorAll("a");
    let current = links[0];
    for (const one of links) one.tabIndex = one === current ? 0 : -1;

    function describe({ target }) {
      const cell = target.closest("tbody td");
      if (!cell) return;
      const [team, pack] = [cell.parentElement.cells[0], table.rows[0].cells[cell.cellIndex]];
      cell.title = `${team.textContent} on the tests of ${pack.textContent}: ${cell.textContent}`;
      if (cell.firstElementChild) cell.firstElementChild.ariaLabel = cell.title;
    }

    function neighbour(cell, key) {
      const inRow = cell.parentElement.querySelectorAll("a");
      if (key === "Home" || key === "End") return inRow[key === "Home" ? 0 : inRow.length - 1];
      const [down, across] = STEPS[key];
      do cell = table.rows[cell.parentElement.rowIndex + down]?.cells[cell.cellIndex + across];
      while (cell && !cell.querySelector("a"));
      return cell?.querySelector("a");
    }

    table.addEventListener("pointerover", describe);
    table.addEventListener("focusin", (event) => {
      describe(event);
      current.tabIndex = -1;
      (current = event.target).tabIndex = 0;
    });
    table.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !/^(Arrow|Home$|End$)/.test(event.key)) return;
      event.preventDefault();
      neighbour(event.target.closest("td, th"), event.key)?.focus();
    });
  }
}
