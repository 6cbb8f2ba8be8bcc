import { h } from "../dom.js";
import { bytes, countOf } from "../format.js";
import { card, note, select, toolbar } from "../widgets.js";

/** Stays at the end of a growing text, unless its reader has scrolled up. */
class LogElement extends HTMLElement {
  #latest = "";

  connectedCallback() {
    this.onscroll = () => this.#show();
  }

  /** @param {string} text */
  set text(text) {
    this.#latest = text;
    this.#show();
  }

  #show() {
    const text = this.#latest;
    const isAtEnd = this.scrollHeight - this.scrollTop - this.clientHeight < 24;
    const shown = this.textContent ?? "";
    if (text === shown) return;
    // Appending leaves a selection alone. A log whose start has moved on waits for its reader to come back down.
    if (text.startsWith(shown)) this.append(text.slice(shown.length));
    else if (isAtEnd) this.replaceChildren(text);
    if (isAtEnd) this.scrollTop = this.scrollHeight;
  }
}
customElements.define("onward-log", LogElement);

/**
 * @param {Page} page
 * @param {Trial} trial
 * @param {Details} details
 */
export function logCard({ route, store }, trial, { logs = [], logs_left_out = 0, history = [] }) {
  if (history.length === 0) return null;
  if (logs.length === 0)
    return card(
      "Log",
      note(trial.status === "running" ? "It has written nothing yet." : "It wrote nothing."),
    );
  const hasRanks = history.some(({ world_size }) => world_size > 1);
  const names = logs.map(
    ({ stream, attempt, rank }) => `${stream}, attempt ${attempt}${hasRanks ? `, rank ${rank}` : ""}`,
  );
  const name = route.oneOf("log", names);
  const log = logs[names.indexOf(name)];
  const omissions = [
    log.bytes_left_out > 0 && `the first ${bytes(log.bytes_left_out)} of this one`,
    logs_left_out > 0 && countOf(logs_left_out, "other log"),
  ].filter(Boolean);
  const isFollowing = store.source.is_live && trial.status === "running" && log.attempt === trial.attempts;
  return card(
    "Log",
    toolbar(select(route, "Output", "log", names, name), isFollowing && h("span.note.push", {}, "Following")),
    h("onward-log", {
      id: `log-${name.replace(/\W+/g, "-")}`,
      role: "log",
      "aria-live": "off",
      "aria-label": name,
      tabindex: 0,
      text: log.text,
    }),
    omissions.length > 0 &&
      note(`Left out: ${omissions.join(", and ")}. The command 'onward logs' has everything.`),
  );
}
