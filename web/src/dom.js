// Views describe the page, and patch() changes only what differs. So a live update leaves focus, scrolling and
// selected text alone. A string only ever becomes a text node or an attribute's value.

/**
 * @param {string} selector a tag's name and its classes: "p.note.wide"
 * @param {Record<string, unknown>} props
 * @param {Content[]} content
 * @returns {Tag}
 */
export function h(selector, props = {}, ...content) {
  const [name, ...classes] = selector.split(".");
  const all = [...classes, props.class].filter(Boolean).join(" ");
  return { name, props: { ...props, class: all || undefined }, children: flatten(content) };
}

/**
 * @param {Content} content
 * @returns {(Tag | string)[]}
 */
function flatten(content) {
  if (Array.isArray(content)) return content.flatMap(flatten);
  if (typeof content === "number") return [String(content)];
  return content ? [content] : [];
}

/** @type {WeakMap<Node, Tag>} */
const described = new WeakMap();

/**
 * @param {Element} element
 * @param {string} name
 * @param {unknown} value
 */
function setProp(element, name, value) {
  if (name.startsWith("on") || ["value", "checked", "config", "text"].includes(name)) {
    if (Reflect.get(element, name) !== value) Reflect.set(element, name, value ?? null);
  } else if (value === undefined) {
    element.removeAttribute(name);
  } else if (element.getAttribute(name) !== String(value)) {
    element.setAttribute(name, String(value));
  }
}

/**
 * @param {Element} element
 * @param {Tag} tag
 */
function update(element, tag) {
  // A custom element looks after its own children.
  if (!tag.name.includes("-")) patchChildren(element, tag.children);
  for (const name in { ...described.get(element)?.props, ...tag.props })
    setProp(element, name, tag.props[name]);
  described.set(element, tag);
}

/**
 * @param {Node} node
 * @param {Tag | string} wanted
 */
function canBecome(node, wanted) {
  if (typeof wanted === "string") return node instanceof Text;
  const was = described.get(node);
  return was?.name === wanted.name && was.props.id === wanted.props.id;
}

/**
 * @param {Element} parent
 * @param {(Tag | string)[]} children
 */
function patchChildren(parent, children) {
  const old = [...parent.childNodes];
  children.forEach((wanted, index) => {
    let node = old[index];
    if (!node || !canBecome(node, wanted)) {
      node = typeof wanted === "string" ? new Text() : document.createElement(wanted.name);
      if (old[index]) old[index].replaceWith(node);
      else parent.append(node);
    }
    if (typeof wanted !== "string") update(/** @type {Element} */ (node), wanted);
    else if (node.nodeValue !== wanted) node.nodeValue = wanted;
  });
  for (const node of old.slice(children.length)) node.remove();
}

/**
 * @param {Element} parent
 * @param {Content} content
 */
export function patch(parent, content) {
  patchChildren(parent, flatten(content));
}
