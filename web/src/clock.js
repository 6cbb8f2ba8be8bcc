import { duration } from "./format.js";
import { sum } from "./lists.js";

/**
 * Converts wall-clock times to the seconds since the first attempt began, for the time axis of a chart. It
 * leaves out long gaps in which nothing ran, such as the night before a resume.
 */
export class RunClock {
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
    this.idleGaps = gaps.filter(({ length }) => length > Math.max(5, busy / 10));
    this.length = this.at(this.end);
  }

  /**
   * Returns the seconds from the start of the run to `time`, without the idle gaps.
   * @param {number} time in seconds since 1970
   */
  at(time) {
    return (
      time -
      this.origin -
      sum(this.idleGaps.map(({ from, length }) => (from + length / 2 < time ? length : 0)))
    );
  }

  /** Returns a labelled vertical line for each idle gap, to show where a chart leaves time out. */
  rules() {
    return this.idleGaps.map(({ from, length }) => ({
      x: this.at(from),
      label: `idle for ${duration(length)}`,
    }));
  }
}
