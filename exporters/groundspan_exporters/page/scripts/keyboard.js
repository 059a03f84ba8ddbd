// Shortcuts. An element claims a key with `data-key`, and `j` and `k` walk those with `data-stop`.

export function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape") return leave(target);
  if (target.matches("input, select")) return;
  const claimed = [...document.querySelectorAll("[data-key]")].find((element) => element.dataset.key === key);
  if ((key === "Enter" || key === " ") && target.matches("[role=button]")) target.click();
  else if (key === "j" || key === "k") walk(target, key === "j" ? 1 : -1);
  else if (claimed?.matches("input, section")) claimed.focus();
  else if (claimed) claimed.click();
  else return;
  event.preventDefault();
}

function leave(target) {
  const cancel = target.closest(".marking")?.querySelector("[data-cancel]");
  if (cancel) cancel.click();
  else if (target.matches("input")) target.blur();
  else document.querySelector("[data-close]")?.click();
}

function walk(from, offset) {
  const stops = [...document.querySelectorAll("[data-stop]")];
  const next =
    stops[
      Math.max(
        0,
        stops.indexOf(from.closest(".inspector") ? document.querySelector(".picked[data-stop]") : from) +
          offset,
      )
    ];
  next?.focus();
  if (next?.matches(".run button")) next.click();
}
