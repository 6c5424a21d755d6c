"use strict";
// The list of results. Only the rows that have been scrolled to are in the document.
{
  const ROWS_AT_ONCE = 100;
  const FAILURES = ["fail", "invalid", "error"];

  const byId = (id) => document.getElementById(id);
  const copyOf = (template) => byId(template).content.firstElementChild.cloneNode(true);
  const [form, list, more] = ["filter", "list", "more"].map(byId);
  const fields = form.elements;

  function rowOf([status, marker, id, bundle, pack, reason, labels, milliseconds, time], index) {
    const words = [marker, id, bundle, reason, labels].join("\n").toLowerCase();
    return { index, status, marker, id, bundle, package: pack, reason, milliseconds, time, words };
  }

  const rows = JSON.parse(byId("rows").textContent).map(rowOf);
  let matching = [];
  let opensAll = false;

  function offerChoices(name) {
    const values = new Set(rows.map((row) => row[name]).filter(Boolean));
    for (const value of values) fields[name].add(new Option(value, value));
    fields[name].hidden = values.size < 2;
  }

  function fill(element, row) {
    if (element.children.length > 1) return;
    const detail = byId(`d${row.index}`);
    if (detail) {
      element.insertAdjacentHTML("beforeend", detail.textContent);
    } else {
      element.appendChild(copyOf("no-detail")).firstElementChild.textContent = row.reason;
    }
  }

  function rowElement(row, position) {
    const element = copyOf("row");
    const cells = element.firstElementChild.children;
    const texts = [row.marker, row.id, fields.bundle.hidden ? "" : row.bundle, row.reason, row.time];
    texts.forEach((text, at) => (cells[at].textContent = text));
    cells[0].classList.add(`g-${row.status}`);
    cells[2].hidden = !texts[2];
    element.open = opensAll || matching.length === 1 || (position === 0 && FAILURES.includes(row.status));
    if (element.open) fill(element, row);
    element.addEventListener("toggle", () => fill(element, row));
    return element;
  }

  function showMore() {
    const shown = list.children.length;
    list.append(...matching.slice(shown, shown + ROWS_AT_ONCE).map((row, at) => rowElement(row, shown + at)));
    more.hidden = list.children.length === matching.length;
  }

  function filter(wanted) {
    const words = (wanted.get("search") ?? "").toLowerCase().split(/\s+/);
    const exact = ["status", "bundle", "package"].map((name) => [name, wanted.get(name)]).filter(([, value]) => value);
    // Another script may know of results that the list has no room for.
    const unlisted = (globalThis.unlistedRows?.(wanted, rows) ?? []).map((cells) => rowOf(cells));
    matching = rows.concat(unlisted).filter(
      (row) => exact.every(([name, value]) => row[name] === value) && words.every((word) => row.words.includes(word)),
    );
    if (wanted.get("order") === "slowest") matching.sort((a, b) => b.milliseconds - a.milliseconds);
    const [found, all] = [matching, rows].map((some) => some.length.toLocaleString("en"));
    const noun = rows.length === 1 ? "result" : "results";
    byId("matches").textContent = found === all ? `${all} ${noun}` : `${found} of ${all} ${noun}`;
    list.replaceChildren();
    showMore();
  }

  // The address holds the filter, so that a link can set it and a reload keeps it.
  function readAddress() {
    const wanted = new URLSearchParams(location.hash.slice(1));
    form.reset();
    for (const [name, value] of wanted) {
      const field = fields.namedItem(name);
      if (field) field.value = value;
    }
    filter(wanted);
  }

  function readForm() {
    const wanted = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    filter(wanted);
    history.replaceState(null, "", `#${wanted}`);
  }

  function setAll(open) {
    opensAll = open;
    for (const element of list.children) element.open = open;
  }

  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const row = event.target.matches(".row > summary") && event.target.parentElement;
    let next;
    if (event.target === fields.search) {
      next = ["ArrowDown", "Enter"].includes(event.key) && list.querySelector("summary");
    } else if (event.key === "/") {
      next = fields.search;
    } else if (row && event.key === "ArrowDown") {
      if (!row.nextElementSibling) showMore();
      next = row.nextElementSibling?.firstElementChild;
    } else if (row && event.key === "ArrowUp") {
      next = row.previousElementSibling?.firstElementChild ?? fields.search;
    }
    if (next) {
      event.preventDefault();
      next.focus();
    }
  }

  function switchTheme() {
    const style = document.documentElement.style;
    const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
  }

  offerChoices("bundle");
  offerChoices("package");
  form.addEventListener("input", readForm);
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", showMore);
  byId("expand").addEventListener("click", () => setAll(true));
  byId("collapse").addEventListener("click", () => setAll(false));
  byId("theme").addEventListener("click", switchTheme);
  document.addEventListener("keydown", onKey);
  addEventListener("hashchange", () => {
    readAddress();
    form.scrollIntoView({ block: "nearest" });
  });
  new IntersectionObserver((seen) => seen.at(-1).isIntersecting && showMore(), { rootMargin: "400px" }).observe(more);

  byId("no-script").remove();
  byId("results").hidden = byId("theme").hidden = false;
  readAddress();
}
