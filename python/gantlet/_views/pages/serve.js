"use strict";

const byId = (id) => document.getElementById(id);
// Each of these has the id of the field that it fills in a request.
const BOXES = ["test_contents", "stdin", "expected_output"].map(byId);
const NAMES = ["exe_name", "toolchain_name", "target"].map(byId);
const [program, input, expected] = BOXES;
const [executable, toolchain, target] = NAMES;
const [config, example] = ["config", "example"].map(byId);

// A browser may be set to refuse storage.
const store = (() => {
  try {
    return sessionStorage;
  } catch {
    return {};
  }
})();
let configs = [];
// The chosen example. A text box changes line endings and stray bytes, so one that is not edited is sent as it came.
let loaded = {};
let running = null;

const toBase64 = (text) => btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(""));
const fromBase64 = (code) => new TextDecoder().decode(Uint8Array.from(atob(code), (character) => character.charCodeAt(0)));
const named = (items, select) => items.find((item) => item.name === select.value);
const route = (name) => `_page/${encodeURIComponent(config.value)}/${name}`;

async function ask(path, options = {}) {
  const headers = store.token ? { Authorization: `Bearer ${store.token}` } : {};
  const reply = await fetch(path, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("the server cannot be reached");
  });
  if (reply.status === 401) askForToken();
  // A proxy's errors are not JSON.
  const answer = await reply.json().catch(() => null);
  if (reply.ok && answer) return answer;
  throw Object.assign(new Error(answer?.message ?? `the server answered ${reply.status}`), { status: reply.status });
}

function askForToken() {
  byId("trouble").textContent = store.token ? "That token is wrong." : "";
  delete store.token;
  document.querySelector("main").hidden = true;
  byId("gate").hidden = false;
  byId("token").select();
  byId("token").focus();
}

function useToken(typed) {
  // No header can carry other characters, and no token has them.
  store.token = typed.trim().replace(/[^!-~]/g, "?");
}

const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}${text.endsWith("?") ? "" : "."}`;

function sayError({ message }) {
  const pieces = sentence(message).split("`");
  say(pieces.length % 2 ? pieces : sentence(message), "notice");
}

// `text` is a string, or plain text and code by turns.
function say(text, kind = "") {
  const paragraph = Object.assign(document.createElement("p"), { className: kind });
  const code = (textContent) => Object.assign(document.createElement("code"), { textContent });
  paragraph.append(...[text].flat().map((piece, at) => (at % 2 ? code(piece) : piece)));
  byId("status").replaceChildren(paragraph);
  byId("result").replaceChildren();
  byId("answer").className = "";
}

function fill(select, names, wanted = select.value) {
  select.replaceChildren(...names.map((name) => new Option(name || "Choose one", name)));
  if (names.includes(wanted)) select.value = wanted;
  select.parentElement.hidden = names.length < (select === toolchain ? 1 : 2);
}

function arrange(wanted = {}) {
  const names = (items) => items.map((item) => item.name);
  fill(config, names(configs), wanted.config);
  const project = named(configs, config);
  fill(executable, project.executables, wanted.exe_name);
  fill(toolchain, names(project.toolchains), wanted.toolchain_name);
  const { targets } = named(project.toolchains, toolchain);
  fill(target, names(targets), wanted.target);
  fill(example, ["", ...names(project.examples.filter((one) => one.target === target.value))]);
  const { comment, readsInput } = named(targets, target);
  byId("about").textContent = project.name;
  input.parentElement.hidden = !readsInput;
  input.placeholder = comment ? `Optional. If empty, the program's ${comment}INPUT: lines count.` : "Optional.";
  expected.placeholder = comment ? `Optional. If empty, the program's ${comment}CHECK: lines count.` : "Optional.";
}

function numberLines() {
  const count = program.value.split("\n").length;
  // The spare lines let it scroll as far as a box with a scroll bar can.
  byId("lines").textContent = `${Array.from({ length: count }, (_, index) => index + 1).join("\n")}\n\n\n`;
  byId("lines").scrollTop = program.scrollTop;
}

const draft = () => JSON.stringify(Object.fromEntries([config, ...NAMES, ...BOXES].map((field) => [field.id, field.value])));

function noteChange() {
  numberLines();
  if (byId("verdict")) byId("answer").className = "outdated";
  try {
    store.draft = draft();
  } catch {
    // It is too large to keep.
  }
}

async function loadExample() {
  const name = example.value;
  if (!name) return;
  const isEdited = BOXES.some((box) => box.value && isTyped(box));
  if (isEdited && !confirm("Replace what you have written with this example?")) {
    example.value = "";
    return;
  }
  try {
    const fields = await ask(`${route("example")}?name=${encodeURIComponent(name)}`);
    if (example.value !== name) return;
    for (const box of BOXES) {
      box.value = fromBase64(fields[box.id]);
      loaded[box.id] = { text: box.value, code: fields[box.id] };
    }
    noteChange();
  } catch (error) {
    sayError(error);
  }
}

const isTyped = (box) => box.value !== loaded[box.id]?.text;
// Nobody can see whether the last line in a box is ended, and programs expect that it is.
const wholeLines = (text) => (text === "" || text.endsWith("\n") ? text : `${text}\n`);

function request() {
  const code = (box) => (isTyped(box) ? toBase64(wholeLines(box.value)) : loaded[box.id].code);
  const fields = [...NAMES.map((select) => [select.id, select.value]), ...BOXES.map((box) => [box.id, code(box)])];
  return JSON.stringify(Object.fromEntries(fields));
}

async function post(signal) {
  const [path, body] = [route(isTyped(expected) ? "run?typed" : "run"), request()];
  for (;;) {
    try {
      return await ask(path, { method: "POST", body, signal });
    } catch (error) {
      if (error.status !== 429) throw error;
    }
    say("The server is busy. Waiting for a turn...");
    // At random, so that a whole class does not come back at once.
    await new Promise((resume) => {
      setTimeout(resume, 1000 + 1000 * Math.random());
      signal.onabort = resume;
    });
  }
}

function setRunning(controller) {
  running = controller;
  if (document.activeElement === byId("stop")) byId("run").focus();
  byId("stop").hidden = !running;
  byId("run").setAttribute("aria-disabled", Boolean(running));
}

async function run() {
  if (running || document.querySelector("main").hidden) return;
  if (!program.value) return say("There is no program to run yet.", "notice");
  const sent = draft();
  setRunning(new AbortController());
  say("Running...");
  try {
    byId("result").innerHTML = (await post(running.signal)).html;
    byId("status").replaceChildren(byId("verdict"));
    if (draft() !== sent) noteChange();
  } catch (error) {
    if (running.signal.aborted || error.status === 401) say("Stopped.");
    else sayError(error);
  }
  setRunning(null);
  byId("status").scrollIntoView({ block: "nearest" });
}

async function start() {
  // A browser sends no fragment to any server. It leaves the address, so that a copied link holds no token.
  const [, token] = location.hash.match(/^#token=(.+)/) ?? [];
  if (token) {
    history.replaceState(null, "", location.pathname);
    useToken(token.replace(/%([0-9a-f]{2})/gi, (_, code) => String.fromCharCode(parseInt(code, 16))));
  }
  try {
    configs = await ask("_page/choices");
  } catch (error) {
    if (error.status !== 401) byId("trouble").textContent = sentence(error.message);
    return;
  }
  const saved = JSON.parse(store.draft ?? "{}");
  for (const box of BOXES) box.value ||= saved[box.id] ?? "";
  arrange(saved);
  byId("trouble").textContent = "";
  byId("gate").hidden = true;
  document.querySelector("main").hidden = false;
  numberLines();
  program.focus();
}

byId("gate").onsubmit = (event) => {
  event.preventDefault();
  useToken(byId("token").value);
  start();
};
byId("test").onsubmit = (event) => {
  event.preventDefault();
  run();
};
byId("stop").onclick = () => running?.abort();
example.onchange = loadExample;
for (const box of BOXES) box.oninput = noteChange;
for (const select of [config, ...NAMES]) {
  select.onchange = () => {
    arrange();
    noteChange();
  };
}
program.onscroll = () => (byId("lines").scrollTop = program.scrollTop);
document.onkeydown = (event) => {
  if (event.key === "Escape") running?.abort();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    run();
  }
};
window.onhashchange = start;
start();
