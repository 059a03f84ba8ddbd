// What a step holds: text, or JSON as one row a field, with the exact places of a pick lit.
import { h } from "./dom.js";
import { isStructure, keysAlong } from "./json.js";
import { folded, markedText } from "./marked-text.js";
import { counted } from "./words.js";

const CONTEXT_ROWS = 2;
const SHORTEST_FOLD_ROWS = 2;
const WHOLE_STEP_ROWS = 8;
const DEEPEST_INDENT = 8;
const CHARACTERS_A_ROW = 50;

/** `rows` is about how many lines to show besides what is lit or can be picked. */
export function stepContent(step, { picks = [], lit = [], rows = Infinity }) {
  const pointsIntoText = step.text != null && lit.some((place) => place.path == null && place.start != null);
  const content = pointsIntoText ? step.text : step.content;
  if (content == null)
    return h("p.faint", step.kind === "call" ? "The arguments were not recorded." : "Nothing was recorded.");
  const narrow = lit.filter((place) => place.start != null || (place.path ?? "$") !== "$");
  const whole = narrow.length < lit.length ? "lit-whole" : "";
  const head = lit.length && !narrow.length ? Math.max(rows, WHOLE_STEP_ROWS) : rows;
  if (isStructure(content)) return h(`div.fields.${whole}`, fieldRows(content, picks, narrow, head));
  const marked = markedText(String(content), {
    picks,
    lit: narrow,
    head: head * CHARACTERS_A_ROW,
    isProse: step.kind === "said" || step.kind === "heard",
  });
  return h(`div.text.${whole}`, { dir: "auto" }, content === "" ? h("span.faint", "(empty)") : marked);
}

function fieldRows(content, picks, lit, head) {
  const { rows, root } = flatten(content);
  if (!rows.length) return h("span.faint", Array.isArray(content) ? "[ ] empty" : "{ } empty");
  const rowAt = (place) =>
    keysAlong(content, place.path ?? "$").reduce((row, key) => row.children.get(key), root);
  const picksOf = Map.groupBy(picks, (pick) => rowAt(pick.at));
  const litOf = Map.groupBy(lit, rowAt);
  const shown = [[0, head]];
  for (const row of [...litOf.keys(), ...picksOf.keys()]) {
    if (row !== root) shown.push(...contextOf(row).map(({ index }) => [index, index + 1]));
  }
  const draw = (start, end) =>
    rows.slice(start, end).map((row) => fieldRow(row, picksOf.get(row) ?? [], litOf.get(row) ?? []));
  return folded(rows.length, shown, SHORTEST_FOLD_ROWS, draw, (count) => `… ${counted(count, "more field")}`);
}

/** A field's neighbours, and each record that holds it with its first field, which mostly names it. */
function contextOf(row) {
  const siblings = [...row.parent.children.values()];
  const at = siblings.indexOf(row);
  const near = siblings.slice(Math.max(0, at - CONTEXT_ROWS), at + CONTEXT_ROWS + 1);
  const context = near.filter((other) => other === row || !other.children.size);
  for (let above = row.parent; above; above = above.parent) {
    if (above.parent) context.push(above);
    const [first] = above.children.values();
    if (!Array.isArray(above.value) && !first.children.size) context.push(first);
  }
  return [...context, ...[...row.children.values()].slice(0, CONTEXT_ROWS)];
}

function flatten(content) {
  const rows = [];
  const visit = (parent) => {
    parent.children = new Map();
    for (const [key, value] of isStructure(parent.value) ? Object.entries(parent.value) : []) {
      const row = { key, value, parent, depth: parent.depth + 1, index: rows.length };
      rows.push(row);
      parent.children.set(key, visit(row));
    }
    return parent;
  };
  return { root: visit({ value: content, depth: -1 }), rows };
}

function fieldRow({ key, value, parent, depth, children }, picks, lit) {
  const fault = picks.find((pick) => pick.kind === "finding");
  const shown = isStructure(value)
    ? h("span.faint", Array.isArray(value) ? counted(children.size, "item") : !children.size && "{ }")
    : markedText(value === "" ? '""' : String(value), {
        picks,
        lit,
        head: picks.length ? Infinity : lit.length ? 0 : 240,
      });
  return h(
    `div.field.${lit.length ? "lit" : ""}.${fault ? `faulty.${fault.state.tone}` : ""}`,
    { style: { "--depth": Math.min(depth, DEEPEST_INDENT) } },
    h("span.field-name", Array.isArray(parent.value) ? `[${key}]` : key),
    h("span.field-value", { dir: "auto" }, shown),
  );
}
