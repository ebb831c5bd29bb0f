// The figure of an opened row: prior, data and posterior on one axis.

const FIGURE = { width: 340, left: 12, right: 328, rowHeight: 36, axisHeight: 42 };
const PROBABILITY_TICKS = [0.5, 0.01, 0.99, 0.1, 0.9, 0.0001, 0.9999];
const MAX_LOG_ODDS = 12;
const MIN_TICK_GAP = 46;
const MARKER_PATHS = {
  prior: "m-5.5 0 5.5-5.5 5.5 5.5-5.5 5.5z",
  data: "m-4-4h8v8h-8z",
  posterior: "m-4.5 0a4.5 4.5 0 1 0 9 0 4.5 4.5 0 1 0-9 0z",
};

function addSvgElement(parent, tag, attributes, text = "") {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

function listRoundValues(lowest, highest) {
  const power = 10 ** Math.floor(Math.log10((highest - lowest) / 5));
  const step = power * [1, 2, 5, 10].find((factor) => 5 * factor * power >= highest - lowest);
  const first = Math.ceil(lowest / step);
  const length = Math.floor(highest / step) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(12)));
}

// Pairs of a position and a label, in order of preference.
function listTicks(table, lowest, highest) {
  if (!table.isContinuous) {
    return [table.level, ...PROBABILITY_TICKS].map((p) => [logit(p), formatExactPercent(p)]);
  }
  const format = (value) => String(value).replace("-", "−");
  if (table.scale === "linear") return listRoundValues(lowest, highest).map((x) => [x, format(x)]);
  const ratios =
    highest - lowest < 1.7
      ? listRoundValues(Math.exp(lowest), Math.exp(highest))
      : [1, 5, 2].flatMap((factor) => [0, 1, -1, 2, -2, 3, -3, 6, -6].map((n) => +`${factor}e${n}`));
  return ratios.map((ratio) => [Math.log(ratio), format(ratio)]);
}

// `views` maps each view to its label. Intervals are [centre, lower, upper] on the axis's scale.
function drawRowFigure(container, table, row, views) {
  const toAxis = (value) => (value !== null && table.scale === "log" ? Math.log(value) : value);
  const getPoints = (view) => {
    if (table.isContinuous) return getInterval(table, view, row).map(toAxis);
    const logOdds = table.get(`${view}_probability`, row);
    return [logOdds && clamp(logOdds, -MAX_LOG_ODDS, MAX_LOG_ODDS), null, null];
  };
  const thresholds = table.isContinuous ? table.thresholds.map(toAxis) : [logit(table.level)];
  const intervals = Object.keys(views).map((view) => [view, getPoints(view)]);
  // A vague prior's interval is clipped, or it would compress the others.
  const visible = intervals.flatMap(([view, points]) => (view === "prior" ? points[0] : points));
  const extent = [...thresholds, ...visible].filter(Number.isFinite);
  const padding = 0.08 * (Math.max(...extent) - Math.min(...extent)) || 1;
  const [lowest, highest] = [Math.min(...extent) - padding, Math.max(...extent) + padding];
  const { width, left, right, rowHeight, axisHeight } = FIGURE;
  const mapX = (x) => left + (right - left) * clamp((x - lowest) / (highest - lowest), 0, 1);

  const axisY = intervals.length * rowHeight + 4;
  const svg = addSvgElement(container, "svg", {
    viewBox: `0 0 ${width} ${axisY + axisHeight}`,
    role: "img",
    "aria-label": Object.values(views).join("; "),
  });
  for (const x of thresholds.map(mapX)) {
    addSvgElement(svg, "path", { class: "threshold", d: `M${x} 0V${axisY}` });
  }
  intervals.forEach(([view, [centre, lower, upper]], index) => {
    const y = (index + 1) * rowHeight - 10;
    addSvgElement(svg, "text", { x: left, y: y - 11, class: "view" }, views[view]);
    if (lower !== null || upper !== null) {
      const d = `M${mapX(lower ?? centre)} ${y}H${mapX(upper ?? centre)}`;
      addSvgElement(svg, "path", { class: view, d });
      // An end that the draws do not reach is unknown.
      if (lower === null || upper === null) {
        const d = `M${mapX(centre)} ${y}H${lower === null ? left : right}`;
        addSvgElement(svg, "path", { class: `${view} unknown`, d });
      }
    }
    if (centre !== null) {
      addSvgElement(svg, "path", { class: `${view} marker`, d: `M${mapX(centre)} ${y}${MARKER_PATHS[view]}` });
    }
  });
  const tickPositions = [];
  for (const [value, label] of listTicks(table, lowest, highest)) {
    const x = mapX(value);
    const isFree = tickPositions.every((other) => Math.abs(x - other) > MIN_TICK_GAP);
    if (value < lowest || value > highest || !isFree) continue;
    tickPositions.push(x);
    addSvgElement(svg, "text", { x, y: axisY + 17 }, label);
  }
  const tickMarks = tickPositions.map((x) => `M${x} ${axisY}v4`).join("");
  addSvgElement(svg, "path", { class: "axis", d: `M${left} ${axisY}H${right}${tickMarks}` });
  addSvgElement(svg, "text", { x: width / 2, y: axisY + 35 }, table.axis);
}
