// What the list can be narrowed by. The names are those of the server's API.
import { h, icon } from "./dom.js";
import { moment } from "./words.js";

export const LABEL = "label.";
const SLICES = ["agent", "version", "model", "conversation_id", "since", "until"];
const OF_OUTCOME = ["q", "verdict", "problem", "check", "severity", "mark"];

const isSlice = (name) => SLICES.includes(name) || name.startsWith(LABEL);
const only = (filter, keeps) =>
  Object.fromEntries(Object.entries(filter).filter(([name, value]) => value && keeps(name)));

export const filterIn = (query) => only(query, (name) => isSlice(name) || OF_OUTCOME.includes(name));

/** Which runs are meant, whatever became of them. A problem's rate is taken among these. */
export const sliceOf = (filter) => only(filter, isSlice);

/** The filter's name for a key such as `version` or `user`. */
export const filterName = (key) =>
  ["agent", "version", "model"].includes(key) || key.startsWith(LABEL) ? key : LABEL + key;

export function filterPills(filter, narrow) {
  return Object.entries(only(filter, (name) => name !== "q")).map(([name, given]) => {
    const value = name === "since" || name === "until" ? moment(Date.parse(given) * 1e6, 1) : given;
    const attributes = {
      onclick: () => narrow({ [name]: "" }),
      "aria-label": `Remove the filter ${name} ${value}`,
    };
    const shown = name.replace(LABEL, "").replace("conversation_id", "conversation");
    return h("button.pill", attributes, h("span.faint", shown), value, icon("cross"));
  });
}
