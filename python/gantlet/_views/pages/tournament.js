"use strict";
// The views of one team and of one test. Every figure comes from the scorer as text, and is only laid out here.
{
  const data = JSON.parse(byId("class").textContent);
  const teams = new Map(data.teams.map((team) => [team.name, team]));
  const packages = new Set(data.tests.map((test) => test.package));
  // Two sections may run one file, which is then a test of each.
  const testsById = Map.groupBy(data.tests, (test) => test.id);
  data.tests.forEach((test, at) => (test.at = at));
  const title = document.title;
  let listedByJob;

  const jobKey = (team, toolchain, test) => `${toolchain} ${test.at} ${team.name}`;
  const bundleOf = (team, toolchain, test) => `${team.name}/${data.toolchains[toolchain] || test.id.split("/")[0]}`;

  // Gives a listed row the package and the section that the scorer has for its test.
  function placed(row) {
    const team = teams.get(row.team);
    const toolchain = Math.max(data.toolchains.indexOf(row.bundle.slice(row.team.length + 1)), 0);
    const test = team && testsById.get(row.test)?.find((one) => team.verdicts[toolchain][one.at] !== "-");
    if (test) Object.assign(row, { facts: test, package: test.package, section: test.section });
    return [test && jobKey(team, toolchain, test), row];
  }

  // A row for a verdict that the list has no room for.
  function unlisted(team, toolchain, test) {
    const [marker, status] = data.markers[parseInt(team.verdicts[toolchain][test.at], 16)];
    const names = { test: test.id, bundle: bundleOf(team, toolchain, test), team: team.name, package: test.package, section: test.section };
    return { ...names, status, marker, facts: test, labels: "", reason: [test.excluded ? "not counted" : ""], milliseconds: 0, time: "" };
  }

  hooks.rows = (listed, wanted) => {
    listedByJob ??= new Map(listed.map(placed));
    if (!(wanted.team || wanted.test || wanted.bundle || wanted.package || wanted.section)) return listed;
    const isWanted = (team) => (wanted.team ? team.name === wanted.team : !wanted.bundle || wanted.bundle.startsWith(`${team.name}/`));
    const isNamed = wanted.team || wanted.bundle;
    const inGroup = (test) => isNamed || ["package", "section"].every((name) => !wanted[name] || test[name] === wanted[name]);
    const tests = wanted.test ? (testsById.get(wanted.test) ?? []) : data.tests.filter(inGroup);
    const rows = [];
    for (const team of data.teams.filter(isWanted)) {
      team.verdicts.forEach((verdicts, toolchain) => {
        for (const test of tests.filter((one) => verdicts[one.at] !== "-")) {
          rows.push(listedByJob.get(jobKey(team, toolchain, test)) ?? unlisted(team, toolchain, test));
        }
      });
    }
    // Failures that count come first, and the instructor's tests before the teams'.
    const rank = (row) => (["pass", "skip"].includes(row.status) ? 4 : 0) + (row.facts.excluded ? 2 : 0) + (row.package !== data.ownPackage);
    return rows.sort((a, b) => rank(a) - rank(b));
  };

  hooks.choices = (name) => {
    if (name !== "bundle") return name === "package" ? packages : data.sections;
    return data.teams.flatMap((team) => data.toolchains.filter(Boolean).map((toolchain) => `${team.name}/${toolchain}`));
  };

  function fileElement([place, named]) {
    const { name, html, notes } = data.files[place];
    // Users' text in `html` is escaped already.
    const lines = html.split("\n").map((line, at) => make("span", { innerHTML: `${line}\n`, className: at + 1 === named ? "named" : "" }));
    const caption = [named ? `${name}:${named}` : name, ...notes.map((note) => make("b", {}, note))];
    return make("figure", { className: "source" }, make("figcaption", {}, "Source: ", caption), make("pre", { tabIndex: 0 }, lines));
  }

  const sourceOf = ({ source }) => (Array.isArray(source) ? source.map(fileElement) : [make("p", { className: "absent" }, make("em", {}, source))]);

  function showNamedLines(parent) {
    for (const line of parent.querySelectorAll(".named")) line.parentElement.scrollTop = line.offsetTop - 40;
  }

  hooks.decorate = (detail, { facts, team }) => {
    if (!facts) return;
    const [actions, { wanted }] = [detail.lastElementChild, router];
    if (!wanted.test) actions.before(...sourceOf(facts));
    if (!wanted.test || wanted.bundle) actions.append(link({ test: facts.id }, "All teams on this test"));
    if (!wanted.team || wanted.test) actions.append(link({ team }, `More on ${team}`));
    showNamedLines(detail);
  };

  // Where the name that starts a row of the team's working leads, if anywhere.
  function leadsTo(names, name, team) {
    if (names === "package") return { team, package: name };
    if (names === "team") return { team: name, package: team };
    if (names === "part" && data.sections.includes(name)) return { team, section: name };
    return names === "part" && name === "solution_tests" && { team, package: data.ownPackage };
  }

  function blockElement({ lines, messages, head, rows, names }, team) {
    if (lines) return make("pre", { tabIndex: 0 }, lines.join("\n"));
    if (messages) return messages.map((one) => make("p", {}, message(one)));
    const rowElement = ([name, ...cells]) => {
      const keys = leadsTo(names, name, team);
      const first = make("th", { scope: "row" }, keys ? link(keys, name) : name);
      const className = names === "part" && name === "mark" ? "total" : "";
      return make("tr", { className }, first, cells.map((cell) => make("td", {}, message(cell))));
    };
    const top = head.length > 0 && make("tr", {}, head.map((name) => make("th", { scope: "col" }, name)));
    return make("div", { className: "g-scroll" }, make("table", {}, top, rows.map(rowElement)));
  }

  const titleElement = (heading, beside) => make("div", { className: "title" }, make("h2", { tabIndex: -1 }, heading), beside);

  function teamView({ name, people, mark, note, parts, folded }) {
    const partElement = (tag, headingTag) => ([heading, blocks]) =>
      make(tag, {}, make(headingTag, {}, message(heading)), blocks.flatMap((block) => blockElement(block, name)));
    const figure = mark && make("p", { className: "mark" }, make("b", {}, mark[0]), ` ${mark[1]}`);
    return [
      titleElement([name, " ", people && make("small", {}, people)], figure),
      note && make("p", {}, message(note)),
      make("div", { className: "parts" }, parts.map(partElement("section", "h3")), folded.map(partElement("details", "summary"))),
    ];
  }

  function testView([test, ...others]) {
    const sections = [test, ...others].filter((one) => one.section).flatMap(({ section }, at) => [at > 0 && ", ", link({ section }, section)]);
    const facts = {
      title: test.title,
      package: packages.size > 1 && link({ package: test.package }, test.package),
      section: sections.length > 0 && sections,
      points: test.points,
      hint: test.hint,
      feedback: test.isWithheld && "This test is hidden from students.",
      "not counted": test.excluded && message(test.excluded),
    };
    const entries = Object.entries(facts).filter(([, value]) => value);
    const list = make("dl", {}, entries.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]));
    return [titleElement(make("code", {}, test.id)), list, ...sourceOf(test)];
  }

  function viewOf({ team, test }) {
    const found = test ? testsById.get(test) : teams.get(team);
    const missing = () => [titleElement(`This report has no ${test ? "test" : "team"} called ${test || team}`)];
    const back = make("p", { className: "actions" }, link({}, "\u2190 The whole class"), copyLinkButton(router.wanted));
    return [back, ...(found ? (test ? testView : teamView)(found) : missing())].filter(Boolean);
  }

  router.views.push((wanted, visit) => {
    const [view, name] = [byId("view"), wanted.test || wanted.team];
    view.hidden = !name;
    byId("overview").hidden = Boolean(name);
    document.title = name ? `${name} - ${title}` : title;
    view.replaceChildren(...(name ? (visit.view ??= viewOf(wanted)) : []));
    showNamedLines(view);
    // A link that picks some of a team's results leads past its mark, to those results.
    const isOfResults = !wanted.test && (wanted.package || wanted.section || wanted.status);
    return !isOfResults && view.querySelector("h2");
  });
}
