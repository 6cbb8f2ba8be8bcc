import { h } from "../dom.js";
import { bytes, countOf } from "../format.js";
import { card, note, select, toolbar } from "../widgets.js";

/**
 * A component that shows a growing log. It stays scrolled to the end, unless the reader has scrolled up.
 * @extends {preact.Component<{name: string, text: string}>}
 */
class LogText extends preact.Component {
  #element = preact.createRef();

  componentDidMount() {
    this.#showText();
  }

  componentDidUpdate() {
    this.#showText();
  }

  /** Writes the text itself, because Preact would replace all of it and so clear the reader's selection. */
  #showText() {
    /** @type {HTMLElement} */
    const element = this.#element.current;
    const { text } = this.props;
    const isAtEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 24;
    const shown = element.textContent ?? "";
    if (text === shown) return;
    // The server sends only the end of a long log. Once the start of that has moved, the text is replaced,
    // but not until the reader has scrolled back to the end.
    if (text.startsWith(shown)) element.append(text.slice(shown.length));
    else if (isAtEnd) element.replaceChildren(text);
    if (isAtEnd) element.scrollTop = element.scrollHeight;
  }

  render() {
    return h("onward-log", {
      ref: this.#element,
      role: "log",
      "aria-live": "off",
      "aria-label": this.props.name,
      tabindex: 0,
      onscroll: () => this.#showText(),
    });
  }
}

/**
 * Returns the card that shows one of a trial's logs, or null if the trial has not started.
 * @param {Page} page
 * @param {Trial} trial
 * @param {Details} details
 */
export function logCard({ route, detailsCache }, trial, { logs = [], logs_left_out = 0, history = [] }) {
  if (history.length === 0) return null;
  if (logs.length === 0)
    return card(
      "Log",
      note(trial.status === "running" ? "The trial has written nothing yet." : "The trial wrote nothing."),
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
  const isFollowing =
    detailsCache.source.is_live && trial.status === "running" && log.attempt === trial.attempts;
  return card(
    "Log",
    toolbar(select(route, "Output", "log", names, name), isFollowing && h("span.note.push", {}, "Following")),
    preact.h(LogText, { key: name, name, text: log.text }),
    omissions.length > 0 &&
      note(`Left out: ${omissions.join(", and ")}. The command 'onward logs' has everything.`),
  );
}
