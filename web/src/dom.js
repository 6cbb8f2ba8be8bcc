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

/**
 * Updates the children of `parent` to match `content`.
 * @param {Element} parent
 * @param {Content} content
 */
export function render(parent, content) {
  const focused = document.activeElement;
  preact.render(content, parent);
  // A browser takes the focus from an element that is moved, as a row is when the ranking changes.
  if (focused instanceof HTMLElement && focused !== document.activeElement && focused.isConnected)
    focused.focus({ preventScroll: true });
}
