"use strict";
// The choice of theme. This runs before the page is drawn, so that the other theme never flashes.
{
  const KEY = "gantlet-theme";
  const style = document.documentElement.style;
  // A browser may be set to refuse storage. The choice then lasts until the page closes.
  const remembering = (action) => {
    try {
      return action(localStorage);
    } catch {
      return null;
    }
  };
  style.colorScheme = remembering((store) => store.getItem(KEY)) ?? "";

  addEventListener("DOMContentLoaded", () => {
    const button = document.getElementById("theme");
    button.hidden = false;
    button.addEventListener("click", () => {
      const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
      style.colorScheme = isDark ? "light" : "dark";
      remembering((store) => store.setItem(KEY, style.colorScheme));
    });
  });
}
