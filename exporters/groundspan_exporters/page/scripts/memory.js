// What outlasts a reload. A browser may refuse storage, as in a mail's preview, and the page then forgets.

function memoryIn(storageName, scope) {
  const held = new Map();
  return {
    get(name) {
      try {
        return held.get(name) ?? JSON.parse(window[storageName].getItem(`groundspan ${scope} ${name}`));
      } catch {
        return null;
      }
    },
    set(name, value) {
      held.set(name, value);
      try {
        window[storageName].setItem(`groundspan ${scope} ${name}`, JSON.stringify(value));
      } catch {
        // It is still held until the page is left.
      }
    },
  };
}

export const tabMemory = memoryIn("sessionStorage", location.pathname);
export const lastingMemory = memoryIn("localStorage", "");
