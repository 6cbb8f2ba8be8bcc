// Moves the scroll position and the focus when the address changes. A browser cannot restore them by itself,
// because a view is drawn only after the address has changed.

/** @typedef {{top: number, lefts: number[], link?: string | null}} Place */

/** Returns the number of the current entry of the browser's history, and gives a new entry one. */
function currentEntry() {
  if (!history.state?.entry) history.replaceState({ entry: Math.random() }, "");
  return Number(history.state.entry);
}

const scrollers = () => [...document.querySelectorAll(".scroller")];

/** @returns {Place} */
const currentPlace = () => ({
  top: scrollY,
  lefts: scrollers().map(({ scrollLeft }) => scrollLeft),
  link: document.activeElement?.closest("main a")?.getAttribute("href"),
});

/**
 * Calls `redraw` whenever the address changes. A new view starts at its top, and Back and Forward return to
 * where the reader was.
 * @param {() => void} redraw
 */
export function followAddress(redraw) {
  /** @type {Map<number, Place>} */
  const places = new Map();
  let entry = currentEntry();
  history.scrollRestoration = "manual";
  addEventListener("hashchange", () => {
    const wasInNavigation = document.activeElement?.closest("nav");
    places.set(entry, currentPlace());
    entry = currentEntry();
    redraw();
    const { top, lefts, link } = places.get(entry) ?? { top: 0, lefts: [] };
    scrollTo(0, top);
    scrollers().forEach((scroller, index) => (scroller.scrollLeft = lefts[index] ?? 0));
    const main = document.querySelector("main");
    const followed = [...(main?.querySelectorAll("a") ?? [])].find((a) => a.getAttribute("href") === link);
    if (followed || !wasInNavigation) (followed ?? main)?.focus({ preventScroll: true });
  });
}
