// One analysis's rows: decoding, formatting, searching, filtering, sorting and CSV.

const CENTRE_COLUMNS = { prior: "prior_mean", data: "data_estimate", posterior: "posterior_mean" };
const FORMULA_START = /^(\s*[=+\-@]|[\t\r])/;

// `description` is one value of the JSON that report/writers/explorer_data.py writes.
async function loadTable(description) {
  const bytes = Uint8Array.from(atob(description.columns), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const columns = await new Response(stream).json();
  const rows = Array.from(columns.item ?? [], (_, row) => row);
  const get = (name, row) => columns[name]?.[row] ?? null;
  const names = rows.map((row) => [get("item", row), get("label", row) ?? ""].map(normalizeName));
  return { ...description, columns, rows, names, get };
}

function getInterval(table, view, row) {
  return [CENTRE_COLUMNS[view], `${view}_lower`, `${view}_upper`].map((name) => table.get(name, row));
}

function isSupportedAt(table, row, weightIndex) {
  return Boolean((table.get("support_bitmask", row) >> weightIndex) & 1);
}

// Each column has `source`, the payload column that it needs, and a sort key and a text for a row.
function defineColumns(table) {
  const define = (source, format) => ({
    source,
    isNumber: true,
    getKey: (row) => table.get(source, row),
    getText: (row) => (table.get(source, row) === null ? "" : format(table.get(source, row))),
  });
  const defineEstimate = (view) => ({
    ...define(CENTRE_COLUMNS[view]),
    getText: (row) =>
      formatInterval(getInterval(table, view, row), getInterval(table, "posterior", row), table),
  });
  const options = { ...table, isFine: !table.isContinuous };
  const defineProbability = (view) =>
    define(`${view}_probability`, (logOdds) => formatProbability(expit(logOdds), options));
  const outcomes = Object.keys(table.outcomes);
  const getName = (row) => table.get("label", row) || table.get("item", row);
  return {
    name: { source: "item", getKey: (row) => normalizeName(getName(row)), getText: getName },
    prior: defineEstimate("prior"),
    data: defineEstimate("data"),
    posterior: defineEstimate("posterior"),
    priorProbability: defineProbability("prior"),
    likelihoodRatio: define("log_likelihood_ratio", formatLikelihoodRatio),
    // Beside a known prevalence, a probability at even odds would teach the base-rate fallacy.
    dataProbability: table.isPriorKnown ? define(null) : defineProbability("data"),
    posteriorProbability: defineProbability("posterior"),
    q: define("data_q", (value) => formatPValue(value, table.falseDiscoveryRate)),
    share: {
      ...define(table.isPriorKnown ? null : "data_share", (share) => formatShare(1 - share)),
      getKey: (row) => (table.get("data_share", row) === null ? null : -table.get("data_share", row)),
    },
    outcome: {
      source: "outcome",
      getKey: (row) => outcomes.indexOf(table.get("outcome", row)),
      getText: (row) => table.outcomes[table.get("outcome", row)].label,
    },
  };
}

function normalizeName(text) {
  return text.toLowerCase().replaceAll(/[−–—]/g, "-").trim();
}

// The spellings of one search term: for an edge, its two nodes in either order.
function expandTerm(term, isPair) {
  const separator = [/\s+-+\s+/, /\s+/, /[-_|:]+/].find((one) => term.split(one).length === 2);
  if (!isPair || !separator) return [term];
  const nodes = term.split(separator);
  return [term, nodes.join(" - "), nodes.toReversed().join(" - ")];
}

// A function that ranks a row: 0 is an exact match, and null is no match.
function createMatcher(table, query) {
  const whole = normalizeName(query);
  const terms = [whole, ...whole.split(/[,;]/)].map(normalizeName).filter(Boolean);
  const spellings = [...new Set(terms.flatMap((term) => expandTerm(term, table.isPair)))];
  const rankName = (name, term) => {
    if (!name.includes(term)) return 4;
    if (name === term || name.replace(/\.\d+$/, "") === term) return 0;
    if (name.split(" - ").includes(term)) return 1;
    return name.startsWith(term) ? 2 : 3;
  };
  return (row) => {
    let rank = spellings.length ? 4 : 0;
    for (const term of spellings) {
      for (const name of table.names[row]) rank = Math.min(rank, rankName(name, term));
    }
    return rank < 4 ? rank : null;
  };
}

// The filters other than outcomes, each as a test of one row.
const FLAGS = {
  conflict: (table, row) => table.get("conflict", row),
  borderline: (table, row) => table.get("borderline", row),
  fallback: (table, row) => table.get("prior_source", row) === "fallback",
  weight: (table, row, weightIndex) => isSupportedAt(table, row, weightIndex),
};

function isReported(table, state, row) {
  return !table.hasSelection || state.all || table.get("selected", row);
}

function passesFilter(table, state, row) {
  return (
    isReported(table, state, row) &&
    (!state.outcomes.length || state.outcomes.includes(table.get("outcome", row))) &&
    (!state.flag || FLAGS[state.flag](table, row, state.weight))
  );
}

// Probabilities that a double stores as 1 are ordered by the estimate over its interval's width.
function getStrength(table, row) {
  const toAxis = table.scale === "log" ? Math.log : Number;
  const [centre, lower, upper] = getInterval(table, "posterior", row).map((value) => toAxis(value));
  return Math.abs(centre / (upper - lower)) || 0;
}

// Rows without a value go last in both directions. Ties have the most probable claim first.
function sortRows(table, column, direction) {
  const keys = table.rows.map(column.getKey);
  const logOdds = table.rows.map((row) => table.get("posterior_probability", row) ?? 0);
  const strengths = table.rows.map((row) => getStrength(table, row));
  const tieDirection = column.source === "posterior_probability" ? direction : -1;
  return table.rows.toSorted(
    (a, b) =>
      (keys[a] === null) - (keys[b] === null) ||
      direction * ((keys[a] > keys[b]) - (keys[a] < keys[b])) ||
      tieDirection * (logOdds[a] - logOdds[b] || strengths[a] - strengths[b]),
  );
}

// `hiddenMatch` is the best match for the search, if only the filter excludes it.
function selectRows(table, state, sortedRows) {
  const ranks = table.rows.map(createMatcher(table, state.query));
  const matches = sortedRows.filter((row) => ranks[row] !== null);
  if (state.query) {
    // An explicit sort order yields only to exact matches.
    const getRank = (row) => (state.sort ? Math.sign(ranks[row]) : ranks[row]);
    matches.sort((a, b) => getRank(a) - getRank(b));
  }
  const rows = matches.filter((row) => passesFilter(table, state, row));
  const isHidden = (row) => !passesFilter(table, state, row) && (!rows.length || ranks[row] === 0);
  return { rows, hiddenMatch: state.query.trim() ? matches.find(isHidden) : undefined };
}

function formatCsvField(value) {
  if (typeof value !== "string") return value ?? "";
  const text = value.replace(FORMULA_START, "'$1");
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// The columns have the names of results.csv.
function buildCsv(table, rows) {
  const names = Object.keys(table.columns).filter((name) => name !== "support_bitmask");
  const getValue = (name, row) => {
    const value = table.get(name, row);
    if (value === null || !name.endsWith("_probability")) return value;
    const tail = Number(expit(-Math.abs(value)).toPrecision(5));
    return value > 0 ? Number((1 - tail).toFixed(15)) : tail;
  };
  const lines = rows.map((row) => [table.name, ...names.map((name) => getValue(name, row))]);
  return [["analysis", ...names], ...lines].map((line) => `${line.map(formatCsvField)}\n`).join("");
}
