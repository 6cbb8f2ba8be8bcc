// The data that src/report/html/page_*.cpp write. Times are in seconds. A number that is not finite is a
// string.

type Dictionary<T> = Record<string, T | undefined>;

/** Everything that the page knows about all trials. A `row` or `rows` field holds indices into `trials`. */
interface Overview {
  title: string;
  version: string;
  time: number;
  is_tuning: boolean;
  /** The name of the objective, which is the metric that the trials are ranked by. */
  aim?: string;
  /** The names of the objectives after the first. */
  other_aims: string[];
  metrics: Metric[];
  trials: Trial[];
  cells: { rows: number[]; statistics: Dictionary<Statistic> }[];
  /** The cells that have a value for the objective, best first. Each lists its repeats, best first. */
  standings: ({ rows: number[] } & Standing)[];
  importance?: { entries: { param: string; share: number }[]; warnings: string[] };
  /** Warnings about the best cell, such as that it is not clearly ahead. */
  doubts_about_winner: string[];
  /** The indices of all trials, best first. */
  ranking: number[];
  /** The parameters that have a value of text, which may yet look like a number. */
  text_params: string[];
  speedups: Speedup[];
  /** Says so if `onward speedup` would compare another metric. It is empty otherwise. */
  speedup_note: string;
  comparison?: Comparison;
  history?: RunHistory;
  sources: Batch[];
  spans: Span[];
  services: Service[];
  domains: Domain[];
  notes: string[];
}

interface Metric {
  name: string;
  unit: string;
  goal?: "min" | "max";
  /** True if the metric depends on the machine rather than on the training, as times and memory do. */
  is_incidental?: boolean;
}

interface Trial {
  key: string;
  /** The index of the trial's source in `Overview.sources`. */
  batch: number;
  status: string;
  scenario?: string;
  repeat: number;
  attempts: number;
  evidence?: string;
  host?: string;
  accelerator_model?: string;
  exit_code?: number;
  signal?: number;
  /** Present if the trial is ok and the spec has constraints. */
  feasible?: boolean;
  params: Dictionary<string>;
  /** The parameters whose value is null, which `params` lacks. */
  null_params?: string[];
  metrics: Dictionary<number | string>;
  /** True for a member of a PBT population, whose `params` are only its latest. */
  is_member?: boolean;
  has_curves?: boolean;
  has_usage?: boolean;
  /** Present if the trial ended badly. It is equal for trials that did so in the same way. */
  likeness?: string;
}

interface Statistic {
  n: number;
  mean: number;
  /** The half-width of the 95% confidence interval. */
  margin: number;
}

/** A cell's result on the objectives. */
interface Standing extends Statistic {
  /** How many of the cell's repeats do not count, by status. */
  left_out: Record<string, number>;
  /** True if it is that of the fresh repeats of `confirm`. */
  is_confirmed?: boolean;
  /** These two are present with several objectives. */
  is_on_front?: boolean;
  other_means?: number[];
}

/** One source of results: a run folder, a file, or one dated entry of a file that holds a history. */
interface Batch {
  name: string;
  time?: number;
  is_dated: boolean;
  run?: {
    /** "orphaned" means that workers run without a coordinator, and "cut short" that the coordinator died. */
    standing: "active" | "orphaned" | "cut short" | "ended";
    /** How many trials a search has yet to sample. */
    undrawn: number;
    starts: number;
    host: string;
    commit: string;
    spec: string;
    overrides: string[];
  };
}

/**
 * One attempt on the timeline. It ran at `place`, and `lost` is the part of its duration whose work was not
 * kept.
 */
interface Span {
  row: number;
  attempt: number;
  status: string;
  place: string;
  start: number;
  duration: number;
  lost: number;
  evidence?: string;
  /** Present under PBT. It holds the steps that the attempt trained, and the trial whose checkpoint it took. */
  leg?: { from: number; to: number; donor?: string };
}

/** One start of a service, with the attempts that used it in the order of time. */
interface Service {
  name: string;
  uses: { row: number; attempt: number }[];
  log: LogTail;
}

/** A parameter that a search samples or that PBT mutates. */
interface Domain {
  name: string;
  scale: "linear" | "logarithmic" | "category";
  is_mutated?: boolean;
  choices: string[];
}

/** A value with its standard deviation. */
interface Estimate {
  value: number;
  error: number;
}

/** The speedups in `metric` of each value of the parameter `by` over its value `baseline`. */
interface Speedup {
  metric: string;
  by: string;
  baseline: string;
  key: string[];
  warnings: string[];
  history: Variant[];
}

/** The speedups of one value of `Speedup.by` in one source. */
interface Variant {
  variant: string;
  batch: number;
  is_latest: boolean;
  /** True if these are the variant's latest results, and other variants have later ones. */
  is_outdated: boolean;
  /** True for the results that the others are measured against. */
  is_baseline: boolean;
  /** True for all results of the baseline, whatever their date. */
  is_baseline_variant: boolean;
  geomean?: Estimate;
  workloads: { name: string; speedup?: Estimate; why_not: string }[];
}

/** The result of comparing with the older results that `--against` names. */
interface Comparison {
  against: string;
  method: string;
  threshold: number;
  /** Reasons why the verdicts say little of the change, even if all are good. */
  alerts: string[];
  /** A sentence on each metric's geometric mean. */
  overall: string[];
  warnings: string[];
  differences: Difference[];
}

/** The change in one metric of one cell. */
interface Difference {
  key: Dictionary<string>;
  metric: string;
  old: number | null;
  new: number | null;
  change: number | string | null;
  verdict: string;
  old_n: number;
  new_n: number;
  p_value: number | null;
  reason: string | null;
}

/** Each cell's results over several runs, as `onward history` finds them. A `position` is an index into `runs`. */
interface RunHistory {
  summary: string;
  runs: { run: string; source: string; timestamp: string | null }[];
  /** The unconfirmed changes, whose verdict is "inconclusive", and then the others. Both have the latest first. */
  changes: LevelChange[];
  series: Series[];
  warnings: string[];
}

/** One metric of one cell, with a point for each run that has the cell. */
interface Series {
  key: Dictionary<string>;
  metric: string;
  goal: "min" | "max";
  unit: string | null;
  points: {
    position: number;
    commit: string | null;
    value: number | null;
    level: number | null;
    n: number;
    status: string;
  }[];
}

/** A step in `RunHistory.series[series]`. Its `position`, `run` and `commit` are the first with the new level. */
interface LevelChange {
  series: number;
  position: number;
  run: string;
  commit: string | null;
  previous_commit: string | null;
  before: number;
  after: number;
  change: number | string;
  verdict: string;
  p_value: number;
  lasted: number;
}

/** The data about one trial that is loaded only when a view needs it. */
interface Details {
  command?: string;
  checkpoint?: string;
  history?: Attempt[];
  /** The code of the latest attempt, if it ran in a git repository. `diff` and `snapshot` are paths. */
  code?: { commit: string; is_dirty: boolean; diff?: string; snapshot?: string };
  schedule?: { from_step: number; trial: string; params: Dictionary<string> }[];
  logs?: Log[];
  logs_left_out?: number;
  traces: Trace[];
  traces_left_out: number;
}

interface Attempt {
  attempt: number;
  status: string;
  started_at: string;
  duration_s: number;
  lost_s: number;
  start_step: number;
  end_step?: number;
  world_size: number;
  cloned_from?: string;
  superseded: boolean;
  exit_code?: number;
  signal?: number;
  evidence?: string;
  cause?: string;
  note?: string;
  warnings: string[];
  host?: string;
  job?: string;
  gpus: string[];
}

/** The end of a log. */
interface LogTail {
  bytes_left_out: number;
  /** True if some line was drawn again, as a progress bar is. The text has only its last state. */
  has_redraws: boolean;
  text: string;
}

interface Log extends LogTail {
  attempt: number;
  rank: number;
  stream: string;
}

/** One curve of a trial: a metric by step or by sample, or the use of a resource by seconds. */
interface Trace {
  name: string;
  axis: "step" | "sample" | "seconds";
  /** The number of points before the curve was thinned. */
  samples: number;
  /** How many samples are left out, because only the others have a step. */
  without_step?: number;
  superseded_attempt?: number;
  device?: string;
  /** Present for the telemetry of a trial on several nodes. It is counted from 0. */
  node?: number;
  x: number[];
  y: (number | string)[];
}

// The remaining types belong to the page itself.

type Tag = import("preact").VNode<any>;
type Content = Tag | string | number | false | null | undefined | Content[];

/** The state that every view is drawn from. */
interface Page {
  report: import("./report.js").Report;
  route: import("./route.js").Route;
  detailsCache: import("./details_cache.js").DetailsCache;
}

/**
 * Which details to load. A view of many trials asks only for "curves", since attempts and logs are costly.
 */
type DetailLevel = "trial" | "curves";

/** Provides the page's data. source.js has one for a report file and one for `onward serve`. */
interface Source {
  is_live: boolean;
  /** Changes whenever the details of a trial that is not running may have changed. */
  detailsEdition: string;
  /** Resolves to null if nothing has changed since the last call. */
  overview(): Promise<Overview | null>;
  details(trials: Trial[], level: DetailLevel): Promise<(Details | null)[]>;
}

// The build puts Preact and Chart.js in scripts of their own, which define these globals.
declare const preact: typeof import("preact");
declare const Chart: typeof import("chart.js").Chart;
type AnyChart = import("chart.js").Chart;
/** Chart.js's own types cannot describe options that are put together from parts. */
type ChartPart = Record<string, any>;
