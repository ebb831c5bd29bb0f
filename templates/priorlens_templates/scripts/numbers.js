// Formats a row's numbers by the rules of report/filters/numbers.py and context/estimates.py.
// A browser test compares the two.

const MAX_EXTRA_DIGITS = 6;
const MAX_WIDTH_RATIO = 3;

const expit = (logOdds) => 1 / (1 + Math.exp(-logOdds));
const logit = (probability) => Math.log(probability / (1 - probability));
const clamp = (value, lowest, highest) => Math.min(Math.max(value, lowest), highest);
const formatCount = (count) => count.toLocaleString("en");

// The decimal places that show `digitCount` significant digits of `value`.
function getDecimalPlaces(value, digitCount = 2) {
  return digitCount - 1 - Number(value.toExponential(digitCount - 1).split("e")[1]);
}

// Ties go to the even digit.
function roundToPlaces(value, places) {
  const scaled = Number((value * 10 ** places).toPrecision(14));
  const rounded = Math.abs(scaled % 1) === 0.5 ? 2 * Math.round(scaled / 2) : Math.round(scaled);
  return Number(`${BigInt(rounded)}e${-places}`);
}

// `places`, or more where rounding would reach or cross one of `limits`.
function getSafePlaces(value, places, limits) {
  const crosses = (rounded) => limits.some((x) => Math.sign(rounded - x) !== Math.sign(value - x));
  let extra = 0;
  while (extra < MAX_EXTRA_DIGITS && crosses(roundToPlaces(value, places + extra))) extra++;
  return places + extra;
}

function formatFixed(value, minPlaces, limits = []) {
  const places = getSafePlaces(value, minPlaces, limits);
  const rounded = roundToPlaces(value, places) + 0;
  const magnitude = Math.abs(rounded);
  if (magnitude && (magnitude < 1e-5 || magnitude >= 1e7)) {
    const [mantissa, exponent] = rounded
      .toExponential(clamp(places - getDecimalPlaces(rounded, 1), 0, 20))
      .split("e");
    const power = [...String(Number(exponent))].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit] ?? "⁻").join("");
    return `${mantissa.replace("-", "−")}\u00a0×\u00a010${power}`;
  }
  const digits = clamp(places, 0, 20);
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return rounded.toLocaleString("en", options).replace("-", "−");
}

function formatSignificant(value, limits = []) {
  const places = getDecimalPlaces(value);
  return formatFixed(value, value < 1e7 ? Math.max(places, 0) : places, limits);
}

function formatExactPercent(probability) {
  return `${Number((100 * probability).toPrecision(10))}%`;
}

// Never 0% or 100%, and never rounded across `level`. `resolution` is the smallest tail in draws.
function formatProbability(value, { level = null, resolution = 0, isFine = false }) {
  const getTail = (limit, distance) => {
    const tail = Math.max(Math.min(limit, distance / 10), resolution);
    const scale = 10 ** getDecimalPlaces(tail, 1);
    return Math.ceil(tail * scale - 1e-9) / scale;
  };
  const lowest = getTail(isFine ? 1e-6 : 1e-4, level ?? 0.5);
  const highest = 1 - getTail(1e-4, 1 - (level ?? 0.5));
  if (value < lowest * (1 - 1e-5) || value <= resolution) return `<${formatExactPercent(lowest)}`;
  if (value > highest || 1 - value <= resolution) return `>${formatExactPercent(highest)}`;
  let places = value > 0.9 ? 3 : value >= 0.1 ? 2 : getDecimalPlaces(value);
  if (isFine && value >= 0.01 && value < 0.1) places++;
  places = getSafePlaces(value, places, [1, level ?? 1]);
  return `${formatFixed(100 * value, places - 2)}%`;
}

function formatPValue(value, level) {
  if (value < 1e-300) return "<10⁻³⁰⁰";
  return value > 0.99 ? ">0.99" : formatSignificant(value, [level]);
}

function formatLikelihoodRatio(logRatio) {
  if (Math.abs(logRatio) > 690) return logRatio > 0 ? ">10³⁰⁰" : "<10⁻³⁰⁰";
  const ratio = Math.exp(logRatio);
  return formatSignificant(ratio < 1000 ? ratio : Number(ratio.toPrecision(2)), [1]);
}

// `interval` is [centre, lower, upper].
function getHalfWidth(interval, isRatio) {
  const known = interval.filter((value) => value !== null);
  const halfWidth = known.length ? (Math.max(...known) - Math.min(...known)) / 2 : 0;
  return isRatio && interval[0] ? Math.min(halfWidth, interval[0]) : halfWidth;
}

// Such as "0.53 (0.17 to 0.89)": two digits of the half-width, or of the posterior's if alike.
function formatInterval(interval, posterior, table) {
  if (interval.every((value) => value === null)) return "";
  const isRatio = table.scale === "log";
  const [own, shared] = [interval, posterior].map((one) => getHalfWidth(one, isRatio));
  const isAlike = Math.abs(Math.log(own / shared)) < Math.log(MAX_WIDTH_RATIO);
  let places = getDecimalPlaces(isAlike ? shared : own || shared || 0.1);
  if (places >= -4) places = Math.max(places, 0);
  const [centre, lower, upper] = interval.map((value, index) => {
    if (value === null) return index ? "unknown" : "";
    const bounds = isRatio ? [1] : table.isProportion ? [0, 1] : index ? [0] : [];
    const valuePlaces = isRatio
      ? Math.max(Math.min(places, getDecimalPlaces(value, 3)), getDecimalPlaces(value), 0)
      : places;
    return formatFixed(value, valuePlaces, [...table.thresholds, ...bounds]);
  });
  return `${centre} (${lower} to ${upper})`.trim();
}

function formatShare(share) {
  if (share < 0.01) return "<1%";
  return share > 0.99 ? ">99%" : `${Math.round(100 * share)}%`;
}
