// What the page calls things, and how it writes numbers and times.
import { pageData } from "./page-data.js";

const CHECKS = new Map(Object.entries(pageData.checks));

const HALF_A_YEAR_MS = 183 * 86_400_000;

export const HIGHER_IS_WORSE = new Set(["hallucination_severity", "hallucination_probability"]);

export function sentenceCase(name) {
  const words = name.replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** A message may begin with a tool's name, whose case matters. */
export function sentenceStart(message) {
  return message.replace(/^(?:the|an?|no|prevented)\b/, sentenceCase);
}

export function gapSentences({ message, remedy }) {
  const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1).replace(/\.$/, "")}.`;
  return [message, remedy].filter(Boolean).map(sentence).join(" ");
}

export const checkTitle = (check) => CHECKS.get(check)?.title ?? sentenceCase(check);
export const checkExplanation = (check) => CHECKS.has(check) && `The agent ${CHECKS.get(check).explanation}.`;
export const scoreTitle = (name) => sentenceCase(name.replace(/_score$/, ""));
export const figure = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
export const decimal = (score) => (score == null ? "–" : score.toFixed(2));
export const clip = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

/** Never 0% or 100% unless that is exact. */
export function percent(part, whole) {
  if (!whole) return "–";
  const share = (100 * part) / whole;
  if (share > 0 && share < 10) return share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
  return share > 99 && share < 100 ? ">99%" : `${Math.round(share)}%`;
}

/** A pass says nothing of what could not be checked. */
export function statementWords({ verified = 0, unverified = 0, faulty = 0 }) {
  const total = verified + unverified + faulty;
  const rest = unverified ? `, ${figure(unverified)} could not be checked` : "";
  return total > 0 && `${figure(verified)} of ${counted(total, "statement")} verified${rest}`;
}

export function duration(start, end) {
  if (start == null || end == null) return null;
  const ms = (end - start) / 1e6;
  if (ms < 999.5) return ms < 1 ? "<1 ms" : `${Math.round(ms)} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

/** In the reader's time zone. `grain` is the seconds that still matter. */
export function moment(ns, grain = 60) {
  if (ns == null) return null;
  const date = new Date(ns / 1e6);
  const year = Math.abs(Date.now() - date) < HALF_A_YEAR_MS ? undefined : "numeric";
  const clock = { hour: "2-digit", minute: "2-digit", second: grain < 60 ? "2-digit" : undefined };
  const time = grain < 86_400 ? { ...clock, hourCycle: "h23" } : { timeZone: "UTC" };
  return date.toLocaleString("en", { year, month: "short", day: "numeric", ...time });
}
