/**
 * @template T
 * @param {Iterable<T>} items
 */
export const distinct = (items) => [...new Set(items)];

/**
 * Groups items by key. The groups are in the order in which their keys first appear.
 * @template T, K
 * @param {Iterable<T>} items
 * @param {(item: T) => K} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/**
 * Returns the lowest and the highest finite number, or [Infinity, -Infinity] if there is none.
 * @param {number[]} numbers
 */
export function extent(numbers) {
  let [low, high] = [Infinity, -Infinity];
  for (const number of numbers.filter(Number.isFinite)) {
    low = Math.min(low, number);
    high = Math.max(high, number);
  }
  return [low, high];
}

/**
 * Returns true if the numbers are positive and far enough apart that a log scale shows them better.
 * @param {number[]} numbers
 */
export function suitsLogScale(numbers) {
  const [low, high] = extent(numbers);
  return low > 0 && high / low > 50;
}

/**
 * Converts a value to a number. Unlike Number(), it returns NaN for null and for an empty string.
 * @param {unknown} value
 */
export const asNumber = (value) =>
  value === undefined || value === null || value === "" ? NaN : Number(value);

const collator = new Intl.Collator("en", { numeric: true });

/**
 * Returns a sorted copy. In either direction, numbers come first, then text, then missing values.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string | number | null | undefined} valueOf
 */
export function sortedBy(items, valueOf, descending = false) {
  const keyed = items.map((item) => {
    const value = valueOf(item);
    const number = asNumber(value);
    const kind = !Number.isNaN(number) ? 0 : value ? 1 : 2;
    return { item, kind, number, text: kind === 1 ? String(value) : "" };
  });
  const sign = descending ? -1 : 1;
  keyed.sort(
    (a, b) => a.kind - b.kind || sign * (a.kind ? collator.compare(a.text, b.text) : a.number - b.number),
  );
  return keyed.map(({ item }) => item);
}
