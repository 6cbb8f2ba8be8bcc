/**
 * Loads and keeps the details (attempts, curves and logs) of the trials that views ask for. It calls
 * `onLoaded` after each load, so that the page is redrawn. Outdated details are returned until the new ones
 * have arrived.
 */
export class DetailsCache {
  /** @type {Map<string, {version: string, details?: Details | null}>} */
  #entries = new Map();
  #updateCount = 0;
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

  /** Marks the details that change by themselves as outdated, so that the next request for them reloads them. */
  expireChanging() {
    this.#updateCount++;
  }

  /** Returns a promise that resolves when the loads now in progress have ended. */
  whenLoaded() {
    return Promise.all(this.#loading);
  }

  /**
   * Returns each trial's details, and starts to load those that are missing or outdated. An item is undefined
   * until it has loaded, and null if the source does not have it, as when a report file had no room for it.
   * @param {Trial[]} trials
   * @param {DetailLevel} level
   */
  details(trials, level) {
    const entries = trials.map((trial) => {
      const key = `${level} ${trial.key}`;
      const entry = this.#entries.get(key) ?? { version: "" };
      this.#entries.set(key, entry);
      return { trial, entry };
    });
    const outdated = entries.filter(({ trial, entry }) => entry.version !== this.#versionOf(trial, level));
    if (outdated.length > 0) this.#load(outdated, level);
    return entries.map(({ entry }) => entry.details);
  }

  /**
   * Returns a string that changes whenever the trial's details may have changed. The page of one trial loads
   * them at each update, since a run may delete even a finished trial's checkpoints.
   * @param {Trial} trial
   * @param {DetailLevel} level
   */
  #versionOf({ status, attempts }, level) {
    const isChanging = status === "running" || level === "trial";
    return `${this.source.detailsEdition} ${status} ${attempts} ${isChanging ? this.#updateCount : ""}`;
  }

  /**
   * @param {{trial: Trial, entry: {version: string, details?: Details | null}}[]} wanted
   * @param {DetailLevel} level
   */
  #load(wanted, level) {
    for (const { trial, entry } of wanted) entry.version = this.#versionOf(trial, level);
    const trials = wanted.map(({ trial }) => trial);
    const loading = this.source.details(trials, level).then(
      (found) => {
        wanted.forEach(({ entry }, index) => (entry.details = found[index]));
        this.#loading.delete(loading);
        this.onLoaded();
      },
      (error) => {
        this.#loading.delete(loading);
        this.onLoaded(error);
        // This allows a retry. It must come after onLoaded(), whose redraw would otherwise retry at once.
        for (const { entry } of wanted) entry.version = "";
      },
    );
    this.#loading.add(loading);
  }
}
