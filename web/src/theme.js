const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;

export const isDark = () => root.dataset.theme === "dark";

/** @param {boolean} dark */
export function setDark(dark) {
  root.dataset.theme = dark ? "dark" : "light";
}

/**
 * Makes the page follow the system's light or dark theme, and print in the light one.
 * @param {() => void} redraw
 */
export function followSystemTheme(redraw) {
  let wasDark = false;
  /** @param {boolean} dark */
  const change = (dark) => {
    setDark(dark);
    redraw();
  };
  setDark(prefersDark.matches);
  prefersDark.addEventListener("change", () => change(prefersDark.matches));
  addEventListener("beforeprint", () => {
    wasDark = isDark();
    change(false);
  });
  addEventListener("afterprint", () => change(wasDark));
}

/** @type {Dictionary<string>} */
const colours = {};

/**
 * Returns the value of a colour of colours.css in the current theme. A canvas cannot use CSS variables.
 * @param {string} name
 */
export function colour(name) {
  return (colours[`${root.dataset.theme} ${name}`] ??= getComputedStyle(root)
    .getPropertyValue(`--${name}`)
    .trim());
}

export const SERIES_COLOURS = 8;

/** @param {number} index */
export const seriesColour = (index) => colour(`series-${index % SERIES_COLOURS}`);
