import { dateAndTime, parameter } from "./format.js";
import { asNumber, distinct, sortedBy } from "./lists.js";
import { tally } from "./status.js";

/**
 * Something in which trials differ: a parameter, the scenario, the source.
 * @typedef {{name: string, of: (trial: Trial) => string | undefined}} Axis
 */

/** The repeats of one combination of parameters. */
export class Cell {
  /**
   * @param {Trial[]} trials
   * @param {Dictionary<Statistic>} statistics
   */
  constructor(trials, statistics) {
    this.trials = trials;
    this.statistics = statistics;
    this.example = trials.find(({ attempts }) => attempts > 0) ?? trials[0];
  }

  /**
   * @param {Metric} metric
   * @returns {Statistic | undefined}
   */
  statistic({ name }) {
    if (Object.hasOwn(this.statistics, name)) return this.statistics[name];
    const values = this.trials.map((trial) => trial.status === "ok" && trial.metrics[name]);
    const mean = values.find((value) => typeof value === "number");
    return mean === undefined ? undefined : { n: 1, mean, margin: 0 };
  }

  /** The statuses other than ok. */
  mishaps() {
    return tally(this.trials.map(({ status }) => status).filter((status) => status !== "ok"));
  }
}

/** The overview, with what several views need worked out once. */
export class Report {
  /** @param {Overview} overview */
  constructor(overview) {
    for (const { params, metrics } of overview.trials) {
      // A parameter may be called "constructor".
      Object.setPrototypeOf(params, null);
      Object.setPrototypeOf(metrics, null);
    }
    this.overview = overview;
    this.trials = overview.trials;
    this.ranked = overview.ranking.map((row) => overview.trials[row]);
    this.byKey = new Map(overview.trials.map((trial) => [trial.key, trial]));
    this.cells = overview.cells.map(
      ({ rows, statistics }) =>
        new Cell(
          rows.map((row) => overview.trials[row]),
          statistics,
        ),
    );
    this.aim = overview.metrics.find(({ name }) => name === overview.aim);
    this.measures = overview.metrics.filter(({ name }) =>
      overview.trials.some(({ metrics }) => typeof metrics[name] === "number"),
    );
    this.runs = overview.sources.flatMap(({ run }) => run ?? []);
    this.axes = this.#findAxes();
  }

  #findAxes() {
    const examples = this.cells.map(({ example }) => example);
    const names = distinct(examples.flatMap(({ params }) => Object.keys(params)));
    /** @type {(name: string) => string} */
    const free = (name) => (names.includes(name) ? `(${name})` : name);
    /** @type {Axis[]} */
    const candidates = [
      { name: free("scenario"), of: (trial) => trial.scenario },
      ...names.map((name) => ({ name, of: (/** @type {Trial} */ trial) => trial.params[name] })),
    ];
    const axes = candidates.filter((axis) =>
      examples.some((trial) => axis.of(trial) !== axis.of(examples[0])),
    );
    const countWith = (/** @type {Axis[]} */ some) =>
      distinct(examples.map((trial) => keyOf(trial, some))).length;

    // These count only where they tell cells apart, which the shards of one run do not need.
    /** @type {Axis[]} */
    const circumstances = [
      { name: free("source"), of: (trial) => this.sourceOf(trial) },
      { name: free("accelerator_model"), of: (trial) => trial.accelerator_model },
    ];
    for (const axis of circumstances) {
      const count = countWith(axes);
      if (count < examples.length && countWith([...axes, axis]) > count) axes.push(axis);
    }
    return axes;
  }

  /** @param {Trial} trial */
  sourceOf({ batch }) {
    const { name, time, is_dated } = this.overview.sources[batch];
    return is_dated && time ? `${name}, ${dateAndTime(time)}` : name;
  }

  /**
   * @param {string} name
   * @returns {Metric}
   */
  metric(name) {
    return this.overview.metrics.find((metric) => metric.name === name) ?? { name, unit: "" };
  }

  /**
   * "model=bert batch=8"
   * @param {Trial} trial
   */
  label(trial, axes = this.axes) {
    const known = axes.filter((axis) => axis.of(trial) !== undefined);
    return known.map((axis) => `${axis.name}=${parameter(axis.of(trial))}`).join(" ");
  }

  /** The `ok` trials that have a value for the aim, best first. */
  winners() {
    return this.ranked.filter((trial) => trial.status === "ok" && Number.isFinite(this.scoreOf(trial)));
  }

  /** @param {Trial} trial */
  scoreOf(trial) {
    return asNumber(this.aim && trial.metrics[this.aim.name]);
  }

  /**
   * In the spec's order, or by size if all are numbers.
   * @param {Axis} axis
   */
  valuesOf(axis, cells = this.cells) {
    const values = distinct(cells.map(({ example }) => axis.of(example)));
    const areNumbers = values.every((value) => value === undefined || !Number.isNaN(asNumber(value)));
    return areNumbers ? sortedBy(values, (value) => value) : values;
  }
}

/**
 * @param {Trial} trial
 * @param {Axis[]} axes
 */
export const keyOf = (trial, axes) => JSON.stringify(axes.map((axis) => axis.of(trial)));

/** @param {{key: string}} trial */
export const shortId = ({ key }) => key.slice(0, 8);
