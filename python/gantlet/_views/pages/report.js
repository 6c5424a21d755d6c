"use strict";
// The list of results. Only the rows that have been scrolled to are in the document.
{
  const ROWS_AT_ONCE = 100;
  const FAILURES = ["fail", "invalid", "error"];
  const MENUS = ["bundle", "package", "section"];
  const FILTERS = ["status", "search", "order", ...MENUS];
  // The page's own words for each count work in an address too.
  const SYNONYMS = new Map(Object.entries({ all: "", failure: "fail", failures: "fail", passed: "pass", errors: "error", skipped: "skip" }));

  const copyOf = (template) => byId(template).content.firstElementChild.cloneNode(true);
  const [form, list, more] = ["filter", "list", "more"].map(byId);
  const fields = form.elements;

  const listed = JSON.parse(byId("rows").textContent).map(
    ([status, marker, test, bundle, pack, team, labels, reason, milliseconds, time], index) =>
      ({ index, status, marker, test, bundle, package: pack, team, labels, reason, milliseconds, time }),
  );
  const choices = [...fields.status].map((radio) => {
    const count = radio.parentElement.querySelector("b");
    return { radio, count, ofRun: count.textContent };
  });
  let matching = [];
  let hasBundles = false;
  let isTyping = false;

  const wordsOf = (row) => (row.words ??= [row.marker, row.test, row.bundle, row.reason.join("`"), row.labels].join("\n").toLowerCase());

  // `fail` is every kind of failure, and `failed` only the status of that name. A marker works too.
  function hasStatus(row, status) {
    if (status === "fail") return FAILURES.includes(row.status);
    return !status || row.status === (status === "failed" ? "fail" : status) || row.marker.toLowerCase() === status;
  }

  function offer(name, value) {
    if (value && ![...fields[name].options].some((option) => option.value === value)) fields[name].add(new Option(value, value));
  }

  function offerChoices(name) {
    const values = new Set([...hooks.choices(name), ...hooks.rows(listed, {}).map((row) => row[name])].filter(Boolean));
    for (const value of [...values].sort(new Intl.Collator("en", { numeric: true }).compare)) fields[name].add(new Option(value, value));
  }

  function fill(element, row) {
    if (element.children.length > 1) return;
    const html = byId(`d${row.index}`)?.textContent;
    if (html) element.insertAdjacentHTML("beforeend", html);
    else element.appendChild(copyOf("no-detail")).firstElementChild.append(...message(row.reason));
    const detail = element.lastElementChild;
    for (const command of detail.querySelectorAll(".g-whole")) command.after(copyButton("Copy", command.textContent));
    const keys = { test: row.test, bundle: hasBundles && row.bundle };
    detail.append(make("p", { className: "actions" }, link(keys, "Link to this result"), copyLinkButton(keys)));
    hooks.decorate(detail, row);
  }

  function rowElement(row, position) {
    const element = copyOf("row");
    const cells = element.firstElementChild.children;
    [row.marker, row.test, hasBundles ? row.bundle : "", "", row.time].forEach((text, at) => (cells[at].textContent = text));
    cells[0].classList.add(`g-${row.status}`);
    cells[2].hidden = !hasBundles;
    cells[3].append(...message(row.reason).filter(Boolean));
    element.open = router.visit.opensAll || matching.length === 1 || (position === 0 && FAILURES.includes(row.status));
    element.addEventListener("toggle", () => fill(element, row));
    list.append(element);
    if (element.open) fill(element, row);
  }

  function showMore() {
    const shown = list.children.length;
    matching.slice(shown, shown + ROWS_AT_ONCE).forEach((row, at) => rowElement(row, shown + at));
    router.visit.rows = [...list.children];
    more.hidden = list.children.length === matching.length;
  }

  function setForm(wanted, status) {
    for (const { radio } of choices) radio.checked = radio.value === status;
    for (const name of MENUS) {
      offer(name, wanted[name]);
      fields[name].hidden = !wanted[name] && (fields[name].length < 3 || Boolean(name === "bundle" ? wanted.team : wanted.test));
    }
    for (const name of ["search", "order", ...MENUS]) {
      if (fields[name].value !== (wanted[name] ?? "")) fields[name].value = wanted[name] ?? "";
    }
  }

  function show(wanted, visit) {
    const typed = (wanted.status ?? "").trim().toLowerCase();
    const status = SYNONYMS.get(typed) ?? typed;
    const words = (wanted.search ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const exact = ["team", "test", ...MENUS].filter((name) => wanted[name]);
    const isNarrowed = exact.length + words.length > 0;
    const rows = hooks.rows(listed, wanted);
    const found = rows.filter((row) => exact.every((name) => row[name] === wanted[name]) && words.every((word) => wordsOf(row).includes(word)));
    matching = found.filter((row) => hasStatus(row, status));
    if (wanted.order === "slowest") matching.sort((a, b) => b.milliseconds - a.milliseconds);

    setForm(wanted, status);
    const number = (some) => some.length.toLocaleString("en");
    for (const { radio, count, ofRun } of choices) {
      count.textContent = isNarrowed ? number(found.filter((row) => hasStatus(row, radio.value))) : ofRun;
      if (radio.value === "fail") count.nextElementSibling.textContent = count.textContent === "1" ? "failure" : "failures";
    }
    const total = `${number(rows)} ${rows.length === 1 ? "result" : "results"}`;
    byId("matches").textContent = matching.length === rows.length ? total : `${number(matching)} of ${total}`;
    // In the view of a team or a test, that name is no filter.
    const kept = byId("view")?.hidden === false ? { team: wanted.team, test: wanted.test } : {};
    Object.assign(byId("clear"), { href: addressOf(kept), hidden: ![...FILTERS, ...exact].some((name) => wanted[name] && !kept[name]) });

    list.replaceChildren(...(visit.rows ?? []));
    if (!visit.rows) showMore();
    more.hidden = list.children.length === matching.length;
    return (isNarrowed || status || wanted.order) && (list.querySelector("summary") ?? byId("results-title"));
  }

  // A search is one step in the history, however many letters it has.
  function onInput({ target }) {
    const replaces = isTyping && target === fields.search;
    router.go(addressOf({ ...router.wanted, bug: "", [target.name]: target.value }), { stays: true, replaces });
    isTyping = target === fields.search;
  }

  function setAll(open) {
    router.visit.opensAll = open;
    for (const element of list.children) element.open = open;
  }

  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const row = event.target.matches(".row > summary") && event.target.parentElement;
    let next;
    if (event.target === fields.search) {
      next = ["ArrowDown", "Enter"].includes(event.key) && list.querySelector("summary");
    } else if (event.key === "/" && !event.target.matches("[type=search]")) {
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

  MENUS.forEach(offerChoices);
  hasBundles = fields.bundle.length > 2;
  form.addEventListener("input", onInput);
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", showMore);
  byId("expand").addEventListener("click", () => setAll(true));
  byId("collapse").addEventListener("click", () => setAll(false));
  document.addEventListener("keydown", onKey);
  new IntersectionObserver((seen) => seen.at(-1).isIntersecting && showMore(), { rootMargin: "400px" }).observe(more);

  byId("no-script").remove();
  byId("results").hidden = false;
  router.views.push(show, () => void (isTyping = false));
  router.start();
}
