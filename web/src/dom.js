// Views describe the page with h(), and Preact changes only what differs from the last drawing. A live update
// therefore keeps the reader's focus, scroll position and selection. A string only ever becomes a text node
// or the value of an attribute.

/**
 * Describes an element. Preact recognises an element in the next drawing by its place among its siblings,
 * where `false` and `null` also hold a place. So give a `key` prop to each item of a list that can change
 * order or lose items, if the item can take focus.
 * @param {string} selector the tag name and its classes, such as "p.note.wide"
 * @param {Record<string, unknown>} props
 * @param {Content[]} content
 * @returns {Tag}
 */
export function h(selector, props = {}, ...content) {
  const [name, ...classes] = selector.split(".");
  const className = [...classes, props.class].filter(Boolean).join(" ");
  return preact.h(name, { ...props, class: className || undefined }, ...content);
}

/** Returns an element of the class `anchor` whose middle is on the screen. */
function anchorInView() {
  return [...document.querySelectorAll(".anchor")].find((element) => {
    const { top, height } = element.getBoundingClientRect();
    return top + height / 2 > 0 && top + height / 2 < innerHeight;
  });
}

/**
 * Updates the children of `parent` to match `content`. An element of the class `anchor` keeps its place on the
 * screen, whatever grows above it.
 * @param {Element} parent
 * @param {Content} content
 */
export function render(parent, content) {
  const focused = document.activeElement;
  const anchor = anchorInView();
  const top = anchor?.getBoundingClientRect().top ?? 0;
  preact.render(content, parent);
  const shift = anchor?.isConnected ? anchor.getBoundingClientRect().top - top : 0;
  if (shift !== 0) scrollBy(0, shift);
  // A browser takes the focus from an element that is moved, as a row is when the ranking changes.
  if (focused instanceof HTMLElement && focused !== document.activeElement && focused.isConnected)
    focused.focus({ preventScroll: true });
}
