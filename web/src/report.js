import { dateAndTime, parameter } from "./format.js";
import { asNumber, distinct, sortedBy } from "./lists.js";
import { tally } from "./status.js";

/**
 * Something in which trials differ: a parameter, the scenario, the source.
 * @typedef {{name: string, of: (trial: Trial) => string | undefined}} Axis
 */

const FEW_AXES = 4;

/**
 * Without the folders that all share. The dates of one file's history go by the date alone.
 * @param {Batch[]} sources
 */
function briefNames(sources) {
  const paths = distinct(sources.map(({ name }) => name)).map((name) => name.split("/"));
  const shared = paths[0]?.findIndex((part, depth) =>
    paths.some((path) => path[depth] !== part || depth === path.length - 1),
  );
  return sources.map(({ name, time, is_dated }) => {
    const brief = name.split("/").slice(shared).join("/");
    return !is_dated || !time
      ? brief
      : paths.length > 1
        ? `${brief}, ${dateAndTime(time)}`
        : dateAndTime(time);
  });
}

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
    this.standings = overview.standings.map(({ rows, ...statistic }) => ({
      trials: rows.map((row) => overview.trials[row]),
      statistic,
    }));
    /** The trials that count towards a standing, best first. */
    this.contenders = new Set(this.standings.flatMap(({ trials }) => trials));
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
    this.sourceNames = briefNames(overview.sources);
    /** All in which trials differ. */
    this.everyAxis = this.#findAxes();
    /** Enough of them to name a cell. */
    this.axes = overview.is_tuning ? this.everyAxis : this.#withoutRedundant(this.everyAxis);
  }

  /**
   * How many of the cells these tell apart.
   * @param {Axis[]} axes
   */
  countWith(axes) {
    return new Set(this.cells.map(({ example }) => keyOf(example, axes))).size;
  }

  /**
   * Where there are many, some tend to follow from the others, as a computed parameter does.
   * @param {Axis[]} all
   */
  #withoutRedundant(all) {
    return all.reduceRight((axes, axis) => {
      const rest = axes.filter((other) => other !== axis);
      return axes.length > FEW_AXES && this.countWith(rest) === this.countWith(axes) ? rest : axes;
    }, all);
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

    // These count only where they tell cells apart, which the shards of one run do not need.
    /** @type {Axis[]} */
    const circumstances = [
      { name: free("source"), of: (trial) => this.sourceOf(trial) },
      { name: free("accelerator_model"), of: (trial) => trial.accelerator_model },
    ];
    for (const axis of circumstances) {
      const count = this.countWith(axes);
      if (count < examples.length && this.countWith([...axes, axis]) > count) axes.push(axis);
    }
    return axes;
  }

  /** @param {Trial} trial */
  sourceOf({ batch }) {
    return this.sourceNames[batch];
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

  /**
   * "9f2c41d0 model=bert batch=8"
   * @param {Trial} trial
   */
  title(trial) {
    return `${shortId(trial)} ${this.label(trial)}`;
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
