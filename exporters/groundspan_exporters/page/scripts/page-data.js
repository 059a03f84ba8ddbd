// What the page was built with: its mode, the checks' titles, and for a file its runs.
import { parseJson } from "./json.js";

export const pageData = parseJson(document.getElementById("data").textContent);
