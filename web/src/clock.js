import { duration } from "./format.js";
import { sum } from "./lists.js";

/** Time since the first attempt began, without the long pauses in which nothing ran: a night, say. */
export class Clock {
  /** @param {Span[]} spans */
  constructor(spans) {
    const inOrder = spans.toSorted((a, b) => a.start - b.start);
    this.origin = inOrder[0]?.start ?? 0;
    this.end = this.origin;
    const gaps = [];
    for (const span of inOrder) {
      if (span.start > this.end) gaps.push({ from: this.end, length: span.start - this.end });
      this.end = Math.max(this.end, span.start + span.duration);
    }
    const busy = this.end - this.origin - sum(gaps.map(({ length }) => length));
    this.pauses = gaps.filter(({ length }) => length > Math.max(5, busy / 10));
    this.length = this.at(this.end);
  }

  /** @param {number} time in seconds since 1970 */
  at(time) {
    return (
      time - this.origin - sum(this.pauses.map(({ from, length }) => (from + length / 2 < time ? length : 0)))
    );
  }

  /** Marks for a chart, where time is left out. */
  rules() {
    return this.pauses.map(({ from, length }) => ({
      x: this.at(from),
      label: `idle for ${duration(length)}`,
    }));
  }
}
