"use strict";
// What a report's other scripts share. The address says all that the page shows, so any view can be sent as a link.

const byId = (id) => document.getElementById(id);

// A string among `children` becomes text, never markup. Empty ones are left out.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

// A message is a string, or plain text and code by turns.
const message = (pieces) => [pieces].flat().map((piece, at) => (at % 2 ? make("code", {}, piece) : piece));
const addressOf = (keys) => `#${new URLSearchParams(Object.entries(keys).filter(([, value]) => value))}`;
const link = (keys, ...children) => make("a", { href: addressOf(keys) }, ...children);

// A page that a plain HTTP server sends has no `navigator.clipboard`.
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const [focused, box] = [document.activeElement, make("textarea", { value: text, style: "position:fixed;top:0" })];
    document.body.appendChild(box).select();
    const isCopied = document.execCommand("copy");
    box.remove();
    focused.focus();
    return isCopied;
  }
}

function copyButton(label, text) {
  const button = make("button", { className: "copy", type: "button" }, label);
  button.addEventListener("click", async () => {
    button.textContent = byId("announcer").textContent = (await copy(text)) ? "Copied" : "Could not copy";
    setTimeout(() => ([button.textContent, byId("announcer").textContent] = [label, ""]), 1500);
  });
  return button;
}

const copyLinkButton = (keys) => copyButton("Copy link", new URL(addressOf(keys), location.href).href);

const router = {
  // Each is called with the address's keys and with the visit, in which it may keep what Back should bring back.
  // It returns the element that a link to this address leads to, if it has one. The first such element is used.
  views: [],
  wanted: {},
  // By the random number that each step of the history has as its state.
  visits: new Map(),
  visit: null,
  focused: null,

  // `stays` leaves the focus and the scrolling as they are. `replaces` adds no step to the history.
  go(address, { stays = false, replaces = false } = {}) {
    const isSame = address === (location.hash || "#");
    if (replaces || isSame) this.visits.delete(history.state);
    history[replaces || isSame ? "replaceState" : "pushState"](Math.random(), "", address);
    this.show(stays);
  },

  show(stays) {
    if (this.visit) Object.assign(this.visit, { top: scrollY, focused: this.focused });
    const earlier = this.visits.get(history.state);
    if (history.state === null) history.replaceState(Math.random(), "");
    if (!earlier) this.visits.set(history.state, {});
    const isFirst = !this.visit;
    this.visit = this.visits.get(history.state);
    const keys = [...new URLSearchParams(location.hash.slice(1))];
    this.wanted = Object.fromEntries(keys.map(([key, value]) => [key.toLowerCase(), value]));
    const target = this.views.map((view) => view(this.wanted, this.visit)).find(Boolean);
    if (earlier) {
      earlier.focused?.focus({ preventScroll: true });
      scrollTo(0, earlier.top);
    } else if (!stays && (target || !isFirst)) {
      (target ?? byId("theme")).focus({ preventScroll: true });
      if (!target || target.closest("#view")) scrollTo(0, 0);
      else target.closest("#results, .g-bug").scrollIntoView();
    }
  },

  start() {
    // The browser would scroll before the earlier view is back.
    history.scrollRestoration = "manual";
    addEventListener("popstate", () => this.show());
    document.addEventListener("focusin", ({ target }) => (this.focused = target));
    document.addEventListener("click", (event) => {
      const anchor = event.target.closest("a[href^='#']");
      if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      this.go(anchor.getAttribute("href"));
    });
    this.show();
  },
};

router.views.push(({ bug }) => {
  const found = bug && byId(`bug-${bug}`);
  return found && Object.assign(found, { open: true }).firstElementChild;
});

// The class's report replaces these.
const hooks = {
  // Gives the listed rows with any others that the address calls for.
  rows: (listed) => listed,
  // Gives more values for a menu.
  choices: () => [],
  // Adds to a row's open details, and to the links at their end.
  decorate() {},
};
