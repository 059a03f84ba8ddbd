// Reads JSON without rounding long identifiers, and follows the paths that results use.

/** An integer that a double can't hold. It prints as it was written. */
class LongInteger {
  constructor(digits) {
    this.digits = digits;
  }
  valueOf() {
    return Number(this.digits);
  }
  toString() {
    return this.digits;
  }
}

const PATH_PART = /\.([^.[]+)|\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\]|\['([^']*)'\]/g;

export function parseJson(text) {
  return JSON.parse(text, (_key, value, context) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source)
      ? new LongInteger(context.source)
      : value,
  );
}

export function isStructure(value) {
  return value !== null && typeof value === "object" && !(value instanceof LongInteger);
}

/** The object or list that a text spells, else the text. */
export function structureOr(text) {
  try {
    return /^\s*[[{]/.test(text) ? parseJson(text) : text;
  } catch {
    return text;
  }
}

/** The keys along a path such as `$.items[0]["unit price"]`, as far as they lead into the value. */
export function keysAlong(value, path) {
  const keys = [];
  for (const [, name, index, quoted, singleQuoted] of path.matchAll(PATH_PART)) {
    const key = name ?? index ?? singleQuoted ?? JSON.parse(quoted);
    if (!isStructure(value) || !Object.hasOwn(value, key)) break;
    keys.push(key);
    value = value[key];
  }
  return keys;
}

/** A value on one line, for a glance. */
export function brief(value, depth = 0) {
  if (!isStructure(value)) return typeof value === "string" && depth ? `"${value}"` : String(value);
  if (depth > 3) return "…";
  if (Array.isArray(value)) return `[${value.map((item) => brief(item, depth + 1)).join(", ")}]`;
  const fields = Object.entries(value).map(([key, item]) => `${key}: ${brief(item, depth + 1)}`);
  return depth ? `{${fields.join(", ")}}` : fields.join(", ");
}
