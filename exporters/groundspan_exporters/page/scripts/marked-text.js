// Text with its claims, values and citations marked, and the stretches that a pick lights up.
import { h, icon } from "./dom.js";
import { markdownIn } from "./markdown.js";

const CONTEXT_CHARACTERS = 140;
const SHORTEST_FOLD = 120;
const LONGEST_UNBROKEN = 24;

/**
 * Offsets count code points, as Python does. With `head`, only that many characters and the
 * surroundings of what is lit are shown, and the rest is folded behind buttons.
 */
export function markedText(text, { picks = [], lit = [], head = Infinity, isProse = false }) {
  const characters = Array.from(text);
  const stretch = ({ start, end }) => ({
    start: start ?? 0,
    end: Math.min(end ?? Infinity, characters.length),
  });
  const ranges = (kinds) =>
    picks.filter((pick) => kinds.includes(pick.kind)).map((pick) => ({ ...stretch(pick.at), pick }));
  const faults = [
    ...ranges(["finding"]).filter(({ pick }) => pick.at.start != null),
    ...ranges(["claim"]).flatMap(({ pick }) =>
      (pick.claim?.marks ?? []).map(([start, end]) => ({ start, end, pick })),
    ),
  ];
  const { strong = [], code = [], hidden = [], tables = [] } = isProse ? markdownIn(text) : {};
  const isLastPiece = (range, to) => /^[\s|*`]*$/.test(characters.slice(to, range.end).join(""));
  const layers = [
    [ranges(["claim"]), (range, inner, to) => claimMark(range.pick, inner, isLastPiece(range, to))],
    [lit.map(stretch), (_range, inner) => h("mark", inner)],
    [ranges(["citation", "value"]), tokenMark],
    [faults, ({ pick }, inner) => h(`span.fault.${pick.state.tone}`, inner)],
    [strong, (_range, inner) => h("strong", inner)],
    [code, (_range, inner) => h("code", inner)],
    [hidden, () => null],
  ].map(([found, wrap]) => [found.sort((a, b) => a.start - b.start || b.end - a.end), wrap]);

  const draw = (start, end, depth = 0) => {
    if (depth === layers.length) return characters.slice(start, end).join("");
    const [found, wrap] = layers[depth];
    const nodes = [];
    for (const range of found) {
      const [from, to] = [Math.max(range.start, start), Math.min(range.end, end)];
      if (from >= to) continue;
      nodes.push(draw(start, from, depth + 1), wrap(range, draw(from, to, depth + 1), to));
      start = to;
    }
    return [nodes, draw(start, end, depth + 1)];
  };

  /** A table that a fold cuts keeps its headings, and the rows that reach into the stretch. */
  const drawBlocks = (start, end) => {
    const nodes = [];
    for (const table of tables.filter((each) => each.start < end && start < each.end)) {
      const [headings, ...rows] = table.rows;
      const row = (tag, cells) =>
        h(
          "tr",
          cells.map((cell, column) =>
            h(`${tag}.${table.toTheRight[column] ? "right" : ""}`, draw(cell.start, cell.end)),
          ),
        );
      const within = rows.filter((cells) => cells.some((cell) => cell.start < end && start <= cell.end));
      const element = h(
        "table",
        h("thead", row("th", headings)),
        h(
          "tbody",
          within.map((cells) => row("td", cells)),
        ),
      );
      nodes.push(start < table.start && draw(start, table.start), h("div.scrolls", element));
      start = table.end;
    }
    return [nodes, start < end && draw(start, end)];
  };

  const surroundings = lit
    .map(stretch)
    .map(({ start, end }) => [start - CONTEXT_CHARACTERS, end + CONTEXT_CHARACTERS]);
  const atWordEdges = ([start, end]) => [wordEdge(characters, start), wordEdge(characters, end)];
  const shown = [[0, head], ...surroundings].map(atWordEdges);
  const lead = picks.length || lit.length ? 0 : /^[\r\n]*/.exec(text)[0].length;
  return folded(
    characters.length,
    shown,
    SHORTEST_FOLD,
    (start, end) => drawBlocks(Math.max(start, lead), end),
    () => "…",
  );
}

/** Draws the `shown` stretches of 0 to `length`, and for each long one between them a button that unfolds it. */
export function folded(length, shown, shortest, draw, label) {
  const nodes = [];
  let [from, to] = [0, 0];
  for (const [start, end] of [...shown.sort((a, b) => a[0] - b[0]), [length, length]]) {
    const next = Math.min(start, length);
    if (next - to >= shortest) {
      const hidden = [to, next];
      const onclick = () => {
        const unfolded = h("span.unfolded", { tabindex: -1 }, draw(...hidden));
        button.replaceWith(unfolded);
        unfolded.focus({ preventScroll: true });
      };
      const button = h("button.fold", { onclick, title: "Show what is folded here" }, label(next - to));
      nodes.push(draw(from, to), button);
      from = next;
    }
    to = Math.max(to, Math.min(end, length));
  }
  return [nodes, draw(from, length)];
}

function wordEdge(characters, offset) {
  if (offset <= 0 || offset >= characters.length) return offset;
  const ahead = characters.slice(offset, offset + 20).findIndex((character) => /\s/.test(character));
  return offset + Math.max(ahead, 0);
}

/** Makes any element select a pick, by pointer or by keyboard. */
export function pickable(pick) {
  return { role: "button", tabindex: 0, title: pick.title, "data-pick": pick.key };
}

function tokenMark({ pick, start, end }, inner) {
  const { tone } = pick.state;
  const flag = (tone === "bad" || tone === "warn") && icon(pick.state.icon);
  return h(
    `span.token.${tone}.${end - start <= LONGEST_UNBROKEN ? "tied" : ""}`,
    pickable(pick),
    inner,
    flag,
  );
}

/** Its values are buttons, so the claim's own button is the sign at its end. */
function claimMark(pick, inner, withSign) {
  const label = `${pick.title}. ${pick.at.quote ?? ""}`;
  const sign = h("span.sign", { ...pickable(pick), "aria-label": label }, icon(pick.state.icon));
  return h(
    `span.claim.${pick.state.tone}`,
    { "data-pick": pick.key },
    inner,
    withSign && h("span.tied", "\u00a0", sign),
  );
}
