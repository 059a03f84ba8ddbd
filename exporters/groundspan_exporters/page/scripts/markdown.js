// The Markdown that models write most, found by offset, so that findings still point at the right words.
// Links and images stay text.

const FENCED = /^ {0,3}(```|~~~)[^]*?(?:^ {0,3}\1.*$|(?![^]))/gm;
const INLINE =
  /(?<!`)`(?<code>[^`\n]{1,300})`(?!`)|\*\*(?<strong>[^\s*](?:[^*\n]|\*(?!\*)){0,500}?)(?<!\s)\*\*/g;
const HEADING = /^(#{1,6} +).+$/gm;
const TABLE_RULE = /^[ |:-]+$/;

/** For a line that only quotes. A quotation may have cut a pair of stars apart. */
export const withoutMarkup = (text) =>
  text.replace(/(?<![\w/*])\*\*(?=[^\s/*])|(?<=[^\s/*])\*\*(?![\w/*])/g, "");

/** Offsets count code points. `hidden` are the signs themselves. */
export function markdownIn(original) {
  const text = original
    .replace(/[\u{10000}-\u{10ffff}]/gu, "_")
    .replace(FENCED, (block) => block.replace(/[^\n]/g, "_"));
  const found = { strong: [], code: [], hidden: [], tables: tablesIn(text) };
  for (const { 0: line, 1: signs, index } of text.matchAll(HEADING)) {
    found.strong.push({ start: index, end: index + line.length });
    found.hidden.push({ start: index, end: index + signs.length });
  }
  for (const { 0: whole, index: start, groups } of text.matchAll(INLINE)) {
    const [end, width] = [start + whole.length, groups.code ? 1 : 2];
    found[groups.code ? "code" : "strong"].push({ start, end });
    found.hidden.push({ start, end: start + width }, { start: end - width, end });
  }
  return found;
}

/** Each has its `start` and `end`, and `rows` of cells, the headings first. */
function tablesIn(text) {
  const lines = [...text.matchAll(/^.*$/gm)];
  const tables = [];
  for (let at = 1; at < lines.length; at++) {
    const [head, rule] = [lines[at - 1], lines[at]];
    if (!TABLE_RULE.test(rule[0]) || !rule[0].includes("|") || !rule[0].includes("-")) continue;
    const rows = [cellsOf(head)];
    if (!head[0].includes("|") || rows[0].length !== cellsOf(rule).length) continue;
    while (lines[at + 1]?.[0].includes("|")) rows.push(cellsOf(lines[++at]));
    const toTheRight = cellsOf(rule).map(({ start, end }) => text[end - 1] === ":" && text[start] !== ":");
    tables.push({ start: head.index, end: lines[at].index + lines[at][0].length + 1, rows, toTheRight });
    at++;
  }
  return tables;
}

function cellsOf({ 0: line, index }) {
  const edge = /^ *\|?/.exec(line)[0].length;
  return [
    ...line
      .slice(edge)
      .trimEnd()
      .matchAll(/(?!$)((?:\\.?|[^|\\])*)\|?/g),
  ].map(({ 1: cell, index: offset }) => {
    const start = index + edge + offset + cell.length - cell.trimStart().length;
    return { start, end: start + cell.trim().length };
  });
}
