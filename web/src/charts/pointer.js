// What pointing at a chart does. A mouse shows a point's tooltip by hovering, and opens its link by a click. A
// finger cannot hover, so its first tap shows the tooltip, and a second one opens the link.

let isTouch = false;
/** The point that the last tap was on. It outlasts the chart's options, which each drawing replaces. */
let tapped = "";

addEventListener("pointerdown", ({ pointerType, target }) => {
  isTouch = pointerType === "touch";
  if (!(target instanceof HTMLCanvasElement)) tapped = "";
});

/**
 * Returns the Chart.js options for the tooltips and the links of these datasets.
 * @param {ChartPart[]} datasets
 */
export function pointerOptions(datasets) {
  /** @typedef {{datasetIndex: number, index: number}} Found */
  /** @type {(found: Found[]) => string | undefined} */
  const linkOf = ([first]) => {
    const dataset = first && datasets[first.datasetIndex];
    return dataset && (dataset.data[first.index]?.link ?? dataset.link);
  };
  /** @param {ChartPart} item */
  const tipOf = ({ raw, dataset }) => (raw.tip ?? dataset.tip)?.(raw) ?? [];
  return {
    /** @type {(event: unknown, found: Found[], target: AnyChart) => void} */
    onHover: (_, found, { canvas }) => void (canvas.style.cursor = linkOf(found) ? "pointer" : ""),
    /** @type {(event: unknown, found: Found[], target: AnyChart) => void} */
    onClick: (_, found, { id }) => {
      const link = linkOf(found);
      const previous = tapped;
      tapped = `${id} ${link}`;
      if (link && (!isTouch || tapped === previous)) location.assign(link);
    },
    tooltip: {
      displayColors: false,
      filter: (/** @type {ChartPart} */ item, /** @type {number} */ index) =>
        index < 3 && tipOf(item).length > 0,
      callbacks: {
        title: () => "",
        label: tipOf,
        footer: (/** @type {ChartPart[]} */ [item]) =>
          isTouch && (item?.raw.link ?? item?.dataset.link) ? "Tap again to open" : "",
      },
    },
  };
}
