import { groupBy } from "./lists.js";
import { keyOf } from "./report.js";

/**
 * A pivot table of cells. Each row is one combination of values of the `down` axes, and each column is one
 * value of the `across` axis. Those axes together must distinguish the given cells, since a square holds only
 * one.
 */
export class Pivot {
  /**
   * @param {Page["report"]} report
   * @param {import("./report.js").Cell[]} cells
   * @param {import("./report.js").Axis[]} down
   * @param {import("./report.js").Axis} [across]
   */
  constructor(report, cells, down, across) {
    this.down = down;
    this.across = across;
    this.columns = across ? report.valuesOf(across, cells) : [undefined];
    const columnOf = positions(this.columns);
    const orders = down.map((axis) => ({ axis, positionOf: positions(report.valuesOf(axis, cells)) }));

    this.rows = [...groupBy(cells, ({ example }) => keyOf(example, down)).values()].map((inRow) => {
      /** @type {(import("./report.js").Cell | undefined)[]} */
      const placed = [];
      for (const cell of inRow) placed[columnOf(across?.of(cell.example))] = cell;
      const { example } = inRow[0];
      return {
        example,
        cells: placed,
        place: orders.map(({ axis, positionOf }) => positionOf(axis.of(example))),
      };
    });
    this.rows.sort((a, b) => a.place.map((position, index) => position - b.place[index]).find(Boolean) ?? 0);
  }
}

/**
 * Returns a function that finds the index of a value in `values`.
 * @param {(string | undefined)[]} values
 */
function positions(values) {
  const known = new Map(values.map((value, position) => [value, position]));
  return (/** @type {string | undefined} */ value) => known.get(value) ?? 0;
}
