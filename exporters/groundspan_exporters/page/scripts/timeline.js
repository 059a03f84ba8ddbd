// The run from left to right, with a lane for the user and one for each agent.
import { h, icon } from "./dom.js";
import { brief } from "./json.js";
import { stepIcon, stepTitle } from "./run-model.js";
import { clip, counted, duration } from "./words.js";

const USER_LANE = Symbol("user");
const ROOMY_STOPS = 12;

export function timeline(run) {
  const stops = stopsOf(run);
  if (!stops.length) return h("p.empty", "No steps were recorded.");
  const named = stops.flatMap((stop) => stop.lanes).filter((lane) => lane !== null);
  const agents = [...new Set(named)].filter((lane) => lane !== USER_LANE);
  // Steps that name no agent belong to the only one, if there is only one.
  if (agents.length !== 1 && stops.some((stop) => stop.lanes.includes(null))) agents.unshift(null);
  const lanes = [...(named.includes(USER_LANE) ? [USER_LANE] : []), ...agents];
  const rowOf = (lane) => lanes.indexOf(lane === null ? agents[0] : lane) + 1;
  const labels = lanes.map((lane, index) => {
    const name =
      lane === USER_LANE ? "User" : (lane ?? (agents.length === 1 && run.name ? run.name : "Agent"));
    const style = { "grid-row": index + 1 };
    return [h("span.track", { style }), h("span.lane", { style, title: name }, h("span", name))];
  });
  const cells = stops.map((stop, index) => {
    const rows = stop.lanes.length ? stop.lanes.map(rowOf) : [1, lanes.length || 1];
    const style = { "grid-column": index + 2, "grid-row": `${Math.min(...rows)} / ${Math.max(...rows) + 1}` };
    const heading = rows[0] === rows.at(-1) ? "level" : rows[0] < rows.at(-1) ? "down" : "up";
    const classes = stop.type === "handoff" ? `crossing.${heading}` : `${stop.type}-stop`;
    return h(`div.stop.${classes}`, { style }, stopContent(stop, run, stops.length <= ROOMY_STOPS));
  });
  const style = { "grid-template-columns": `max-content repeat(${stops.length}, max-content) 1fr` };
  const element = h(
    "div.timeline.scrolls",
    { onscroll: () => markOverflow(element) },
    h("div.lanes", { style }, labels, cells),
  );
  new ResizeObserver(() => markOverflow(element)).observe(element);
  return element;
}

/** Scrolls the lanes, and not the page, to the first such stop. */
export function bringIntoView(lanes, selector = ".absent, .event.bad, .event.warn") {
  const stop = lanes.querySelector(selector);
  if (!stop) return;
  const left = stop.getBoundingClientRect().left - lanes.getBoundingClientRect().left;
  lanes.scrollLeft += left - (lanes.clientWidth - stop.offsetWidth) / 2;
}

/** Many systems hide scroll bars, so an edge fades where more lies beyond it. */
function markOverflow({ classList, scrollLeft, scrollWidth, clientWidth }) {
  classList.toggle("more-before", scrollLeft > 1);
  classList.toggle("more-after", scrollLeft + clientWidth < scrollWidth - 1);
}

/** Calls made together share a stop, and so do documents. Results show on their calls. */
function stopsOf(run) {
  const stops = [];
  let previous;
  for (const event of run.events) {
    const { type, step, handoff } = event;
    if (type === "gap") stops.push({ ...event, lanes: [] });
    else if (type === "missing") stops.push({ ...event, lanes: [event.agent ?? null] });
    else if (type === "handoff")
      stops.push({ ...event, lanes: [handoff.source, handoff.target].filter(Boolean) });
    else if (
      ["call", "document"].includes(step.kind) &&
      previous?.kind === step.kind &&
      previous.agent === step.agent
    ) {
      stops.at(-1).steps.push(step);
    } else if (step.kind === "user") {
      const isRepeat = stops.some(
        (stop) => stop.steps?.[0].text === step.text && stop.steps[0].agent !== step.agent,
      );
      if (!isRepeat) stops.push({ type, steps: [step], lanes: [USER_LANE] });
    } else if (["call", "document", "said"].includes(step.kind))
      stops.push({ type, steps: [step], lanes: [step.agent] });
    previous = step;
  }
  if (run.error) stops.push({ type: "raised", lanes: [run.steps.at(-1)?.agent ?? null] });
  return stops;
}

function stopContent(stop, run, isRoomy) {
  if (stop.type === "gap") return h("span.gap-band", { title: stop.gap.message }, icon("gap"), "gap");
  if (stop.type === "raised") return h("span.event.bad", { title: run.error }, icon("warn"), "raised");
  if (stop.type === "handoff") {
    const title = `Handoff${stop.handoff.source ? ` from ${stop.handoff.source}` : ""} to ${stop.handoff.target}`;
    return h("span.arrow", { role: "img", title, "aria-label": title }, h("span", "handoff"));
  }
  if (stop.type === "missing") {
    return h(
      "button.event.absent",
      { "data-pick": stop.pick.key, title: stop.pick.finding.message },
      icon("missing"),
      h("span", h("code", stop.name), h("small", "missing")),
    );
  }
  const [first] = stop.steps;
  if (first.kind === "document")
    return stepButton(first, run, counted(stop.steps.length, "document"), stop.steps);
  if (first.kind === "call")
    return stop.steps.map((step) => stepButton(step, run, h("code", step.call.name)));
  return stepButton(
    first,
    run,
    first === run.answer ? "answer" : isRoomy && (first.kind === "user" ? "asks" : "says"),
  );
}

function stepButton(step, run, label, covered = [step]) {
  const call = step.kind === "call" ? step.call : null;
  const worst = run.picksIn(step).find((pick) => pick.kind === "finding")?.state;
  const note =
    call &&
    (call.outcome === "prevented"
      ? "prevented"
      : call.error
        ? "failed"
        : duration(call.start_ns, call.end_ns));
  const steps = call ? run.stepsOfCall.get(call) : covered;
  const title = `Step ${step.index}. ${stepTitle(step)}: ${clip(brief(step.content ?? ""), 160)}`;
  return h(
    `button.event.${worst?.tone ?? ""}.${call?.error ? "errored" : ""}.${step.earlier ? "earlier" : ""}`,
    {
      title,
      "aria-label": !label && title,
      "data-go": step.index,
      "data-steps": steps.map((each) => each.index).join(" "),
    },
    icon(call?.error ? "warn" : stepIcon(step)),
    label && h("span", label, note && h("small", note)),
    worst && h("span.corner", { role: "img", "aria-label": worst.word }, icon(worst.icon)),
  );
}
