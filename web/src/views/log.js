import { h } from "../dom.js";
import { bytes, countOf } from "../format.js";
import { card, note, select, toolbar } from "../widgets.js";

/**
 * A component that shows a log, with `controls` above it. It stays scrolled to the end, however its text or its
 * width changes, until the reader scrolls up.
 * @extends {preact.Component<{name: string, log: LogTail, isLive: boolean, isGrowing: boolean, controls: Content}>}
 */
class LogText extends preact.Component {
  #element = preact.createRef();
  #text = new Text();
  #resizing = new ResizeObserver(() => this.#show());
  #isFollowing = true;
  /** Where in the log the text starts, and how far it was scrolled when it was last at its end. */
  #start = 0;
  #endTop = 0;

  componentDidMount() {
    this.#element.current.append(this.#text);
    this.#resizing.observe(this.#element.current);
    this.#show();
  }

  /** @param {{name: string}} previous */
  componentDidUpdate(previous) {
    // Another log opens at its end too. The component stays, so that its controls keep the focus.
    if (previous.name !== this.props.name) {
      this.#endTop = 0;
      this.#setFollowing(true);
    }
    this.#show();
  }

  componentWillUnmount() {
    this.#resizing.disconnect();
  }

  /** @param {boolean} isFollowing */
  #setFollowing(isFollowing) {
    if (isFollowing !== this.#isFollowing) this.forceUpdate();
    this.#isFollowing = isFollowing;
  }

  /** Replaces only the end that differs, since Preact would replace all and so clear the reader's selection. */
  #writeText() {
    const { text, bytes_left_out } = this.props.log;
    const shown = this.#text.data;
    let same = 0;
    while (same < shown.length && shown[same] === text[same]) same++;
    if (text !== shown) this.#text.replaceData(same, shown.length - same, text.slice(same));
    this.#start = bytes_left_out;
  }

  #show() {
    /** @type {HTMLElement} */
    const element = this.#element.current;
    if (element.scrollHeight - element.scrollTop - element.clientHeight < 4) this.#setFollowing(true);
    else if (element.scrollTop < this.#endTop - 1) this.#setFollowing(false);
    // The server sends only the end of a long log. Once the start of that has moved, the text would slip away
    // under a reader who has scrolled up.
    if (this.#isFollowing || this.#start === this.props.log.bytes_left_out) this.#writeText();
    if (!this.#isFollowing) return;
    element.scrollTop = element.scrollHeight;
    this.#endTop = element.scrollTop;
  }

  render() {
    const { name, isLive, isGrowing, controls } = this.props;
    const follow = () => {
      this.#element.current.scrollTop = this.#element.current.scrollHeight;
      this.#element.current.focus();
    };
    const state = this.#isFollowing
      ? h("span.note.push", {}, "Following")
      : h("button.push", { type: "button", onclick: follow }, "Follow");
    return [
      toolbar(controls, isLive && isGrowing && state),
      h("onward-log", {
        class: isLive && "anchor",
        ref: this.#element,
        role: "log",
        "aria-live": "off",
        "aria-label": name,
        tabindex: 0,
        onscroll: () => this.#show(),
      }),
    ];
  }
}

/**
 * Returns the end of a log, and a note on what is left out.
 * @param {Page} page
 * @param {object} shown
 * @param {string} shown.name
 * @param {LogTail} shown.log
 * @param {boolean} shown.isGrowing
 * @param {Content} shown.controls
 * @param {string} command prints the whole log
 */
export function logWithNote({ detailsCache }, shown, command, otherLogs = 0) {
  const omissions = [
    shown.log.bytes_left_out > 0 && `the first ${bytes(shown.log.bytes_left_out)} of this one`,
    shown.log.has_redraws && "the earlier states of progress bars",
    otherLogs > 0 && countOf(otherLogs, "other log"),
  ].filter(Boolean);
  return [
    preact.h(LogText, { ...shown, isLive: detailsCache.source.is_live }),
    omissions.length > 0 &&
      note(`Left out: ${omissions.join(", and ")}. The command '${command}' has everything.`),
  ];
}

/**
 * Returns the card that shows one of a trial's logs, or null if the trial has not started.
 * @param {Page} page
 * @param {Trial} trial
 * @param {Details} details
 */
export function logCard(page, trial, { logs = [], logs_left_out = 0, history = [] }) {
  const { route } = page;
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
  const isGrowing = trial.status === "running" && log.attempt === trial.attempts;
  const controls = select(route, "Output", "log", names, name);
  return card("Log", logWithNote(page, { name, log, isGrowing, controls }, "onward logs", logs_left_out));
}
