// Commands to copy. A run's id comes from a trace, so each word is quoted for the shell.
import { fill, h, icon, visible } from "./dom.js";

const shellWord = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

export function shellLine(command, operands, options) {
  const looksLikeOption = operands.some((word) => word.startsWith("-"));
  const words = looksLikeOption ? [...options, "--", ...operands] : [...operands, ...options];
  return visible(["groundspan", command, ...words.map(shellWord)].join(" ")).replace(/[\r\n\t]/g, " ");
}

export function copyButton(text, label, otherwise) {
  const onclick = async ({ currentTarget: button }) => {
    const copied = await navigator.clipboard?.writeText(text()).then(
      () => true,
      () => false,
    );
    fill(button, icon(copied ? "check" : "link"), copied ? "Copied" : otherwise);
  };
  return h("button.quiet", { type: "button", onclick }, icon("link"), label);
}

export function commandBox(line) {
  return h(
    "div.command",
    h("code", line),
    copyButton(() => line, "Copy", "Select it to copy"),
  );
}
