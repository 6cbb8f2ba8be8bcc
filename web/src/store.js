/** The details of the trials that views have asked for. What is out of date is shown until the new has come. */
export class Store {
  /** @type {Map<string, {edition: string, details?: Details | null}>} */
  #entries = new Map();
  #tick = 0;
  /** @type {Set<Promise<void>>} */
  #loading = new Set();

  /**
   * @param {Source} source
   * @param {(error?: Error) => void} onLoaded
   */
  constructor(source, onLoaded) {
    this.source = source;
    this.onLoaded = onLoaded;
  }

  get isLoading() {
    return this.#loading.size > 0;
  }

  /** Outdates the trials that are running. */
  tick() {
    this.#tick++;
  }

  settled() {
    return Promise.all(this.#loading);
  }

  /**
   * Undefined while they are on their way, and null where a file had no room for them.
   * @param {Trial[]} trials
   * @param {Depth} depth
   */
  details(trials, depth) {
    const entries = trials.map((trial) => {
      const key = `${depth} ${trial.key}`;
      const entry = this.#entries.get(key) ?? { edition: "" };
      this.#entries.set(key, entry);
      return { trial, entry };
    });
    const outdated = entries.filter(({ trial, entry }) => entry.edition !== this.#editionOf(trial));
    if (outdated.length > 0) this.#load(outdated, depth);
    return entries.map(({ entry }) => entry.details);
  }

  /** @param {Trial} trial */
  #editionOf({ status, attempts }) {
    return `${status} ${attempts} ${status === "running" ? this.#tick : ""}`;
  }

  /**
   * @param {{trial: Trial, entry: {edition: string, details?: Details | null}}[]} wanted
   * @param {Depth} depth
   */
  #load(wanted, depth) {
    for (const { trial, entry } of wanted) entry.edition = this.#editionOf(trial);
    const trials = wanted.map(({ trial }) => trial);
    const loading = this.source.details(trials, depth).then(
      (found) => {
        wanted.forEach(({ entry }, index) => (entry.details = found[index]));
        this.#loading.delete(loading);
        this.onLoaded();
      },
      (error) => {
        this.#loading.delete(loading);
        this.onLoaded(error);
        // After the redraw, which would otherwise ask again at once.
        for (const { entry } of wanted) entry.edition = "";
      },
    );
    this.#loading.add(loading);
  }
}
