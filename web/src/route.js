/**
 * The current view and its settings. They are kept in the fragment of the address, as in
 * `#trials?sort=status`, so that a link or a reload shows the same thing.
 */
export class Route {
  /** @param {() => void} onChange */
  constructor(onChange) {
    const [view, ...query] = location.hash.slice(1).split("?");
    this.view = view || "overview";
    this.settings = new URLSearchParams(query.join("?"));
    this.onChange = onChange;
  }

  /** @param {string} name */
  get(name) {
    return this.settings.get(name) ?? "";
  }

  /**
   * Returns the setting if it is one of the choices, and otherwise the first choice.
   * @param {string} name
   * @param {string[]} choices
   */
  oneOf(name, choices) {
    return choices.find((choice) => choice === this.settings.get(name)) ?? choices[0];
  }

  /**
   * Changes settings and redraws, without adding to the browser's history. An empty value removes a setting.
   * @param {Record<string, string>} changes
   */
  set(changes) {
    for (const [name, value] of Object.entries(changes)) {
      if (value) this.settings.set(name, value);
      else this.settings.delete(name);
    }
    history.replaceState(history.state, "", linkTo(this.view, this.settings));
    this.onChange();
  }
}

/**
 * @param {string} view
 * @param {Record<string, string> | URLSearchParams} settings
 */
export function linkTo(view, settings = {}) {
  const query = new URLSearchParams(settings).toString();
  return `#${view}${query && "?"}${query}`;
}

/** @param {{key: string}} trial */
export const linkToTrial = ({ key }) => linkTo("trial", { id: key });
