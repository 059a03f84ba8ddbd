// Small pieces that every view shares. A state always has a shape and a word beside its colour.
import { h, icon } from "./dom.js";
import { checkTitle } from "./words.js";

export const VERDICTS = {
  fail: { word: "Failed", tone: "bad", icon: "cross" },
  unscored: { word: "Unscored", tone: "unknown", icon: "ask" },
  pass: { word: "Passed", tone: "good", icon: "check" },
};

export const SEVERITIES = {
  error: { word: "Error", tone: "bad", icon: "cross" },
  warning: { word: "Warning", tone: "warn", icon: "warn" },
  info: { word: "Note", tone: "unknown", icon: "info" },
};

export const MARKS = {
  false_alarm: { word: "False alarm", tone: "unknown", icon: "missing" },
  confirmed: { word: "Confirmed", tone: "bad", icon: "user" },
};

export function bySeverity(one, other) {
  const order = Object.keys(SEVERITIES);
  return order.indexOf(one.severity) - order.indexOf(other.severity);
}

export const badge = (state) => h(`span.badge.${state.tone}`, icon(state.icon), state.word);
export const seal = (state) =>
  h(`span.seal.${state.tone}`, { role: "img", "aria-label": state.word }, icon(state.icon));

export function findingChip({ check, severity, count, title, mark }) {
  const state = mark === "false_alarm" ? MARKS[mark] : SEVERITIES[severity];
  return h(
    `span.chip.${state.tone}`,
    { title: `${state.word}: ${check}` },
    icon(state.icon),
    title ?? checkTitle(check),
    count > 1 && ` ×${count}`,
    MARKS[mark] && ` · ${MARKS[mark].word.toLowerCase()}`,
  );
}

export const agentName = (name, version) => [name, version && [" ", h("span.tag", version)]];

export function card(title, aside, ...content) {
  return h("section.card", h("header", h("h2", title), aside && h("div.aside", aside)), content);
}

export function notice(...content) {
  return h("p.notice", icon("info"), h("span", content));
}

export function meter(share, tone = "") {
  return h(
    `span.meter.${tone}`,
    { "aria-hidden": "true" },
    h("span", { style: { width: `${100 * share}%` } }),
  );
}

export function table(headings, rows) {
  const head = h(
    "thead",
    h(
      "tr",
      headings.map((heading) => h("th", { scope: "col" }, heading)),
    ),
  );
  const body = h(
    "tbody",
    rows.map((cells) =>
      h(
        "tr",
        cells.map((cell) => h("td", cell)),
      ),
    ),
  );
  return h("div.scrolls", h("table", head, body));
}

/** The first few items, and a button for the rest. */
export function someOf(items, most, draw) {
  if (items.length <= most + 1) return items.map(draw);
  const onclick = () => {
    const rest = items.slice(most).map((item, index) => draw(item, most + index));
    button.replaceWith(...rest);
    (rest[0].querySelector("a, button") ?? rest[0]).focus();
  };
  const button = h("button.more", { onclick }, `Show ${items.length - most} more`);
  return [items.slice(0, most).map(draw), button];
}

/** The top of a page: a state, what it is said of, and facts in small print. */
export function headline(state, title, subject, facts) {
  return h(
    "div.headline",
    seal(state),
    h(
      "div",
      h("h1", title),
      subject && h("p.subject", { dir: "auto" }, subject),
      h(
        "p.facts",
        facts.filter(Boolean).map((fact) => h("span", fact)),
      ),
    ),
  );
}
