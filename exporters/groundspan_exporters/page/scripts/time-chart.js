// Verdicts over time as stacked bars, with the mean score as a line above them.
import { h, svg } from "./dom.js";
import { VERDICTS } from "./parts.js";
import { counted, decimal, figure, moment } from "./words.js";

const MOST_COLUMNS = 40;

export function timeChart({ by_time, bucket_seconds }, narrow) {
  const { columns, seconds } = columnsOf(by_time, bucket_seconds);
  const most = Math.max(...columns.map((column) => column.runs));
  const isScored = columns.some((column) => column.weight);
  const bar = (column) => {
    if (!column.runs) return h("span");
    const [since, until] = [column.start, column.start + seconds].map((time) =>
      new Date(time * 1e3).toISOString(),
    );
    const title =
      `${moment(column.start * 1e9, seconds)}: ${figure(column.fail)} of ${counted(column.runs, "run")} failed` +
      (column.weight ? `, mean score ${decimal(column.total / column.weight)}` : "");
    const shares = ["pass", "unscored", "fail"].map((verdict) =>
      h(`span.share.${verdict}`, { style: { height: `${(100 * column[verdict]) / most}%` } }),
    );
    return h("button", { title, "aria-label": title, onclick: () => narrow({ since, until }) }, shares);
  };
  const key = Object.entries(VERDICTS).map(([verdict, { word }]) => h("span", h(`i.share.${verdict}`), word));
  return h(
    "div.time-chart",
    isScored && h("div.plot", h("span.scale", h("span", "1"), h("span", "0")), scoreLine(columns)),
    h(
      "div.plot",
      h("span.scale", h("span", figure(most)), h("span", "0")),
      h("div.columns", columns.map(bar)),
    ),
    h(
      "div.axis",
      [columns[0], columns.at(-1)].map(({ start }) => h("span", moment(start * 1e9, seconds))),
    ),
    h("div.key", key, isScored && h("span", h("i.stroke"), "Mean score")),
  );
}

/** Neighbouring buckets are merged until the bars are wide enough to point at. */
function columnsOf(buckets, bucketSeconds) {
  const starts = buckets.map((bucket) => Math.round(bucket.time_ns / 1e9));
  const [first, last] = [Math.min(...starts), Math.max(...starts)];
  const seconds = bucketSeconds * Math.ceil(((last - first) / bucketSeconds + 1) / MOST_COLUMNS);
  const columns = Array.from({ length: Math.floor((last - first) / seconds) + 1 }, (_, index) => ({
    start: first + index * seconds,
    ...{ runs: 0, pass: 0, fail: 0, unscored: 0, weight: 0, total: 0 },
  }));
  buckets.forEach((bucket, index) => {
    const column = columns[Math.floor((starts[index] - first) / seconds)];
    for (const name of ["runs", "pass", "fail", "unscored"]) column[name] += bucket[name];
    if (bucket.score != null) column.weight += bucket.runs;
    column.total += bucket.runs * bucket.score;
  });
  return { columns, seconds };
}

function scoreLine(columns) {
  const points = columns.flatMap(({ weight, total }, index) =>
    weight ? [`${index + 0.5},${1 - total / weight}`] : [],
  );
  return svg(
    "svg.score-line",
    { viewBox: `0 0 ${columns.length} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("polyline", { points: points.join(" ") }),
    svg("path", { d: points.map((point) => `M${point}h0`).join("") }),
  );
}
