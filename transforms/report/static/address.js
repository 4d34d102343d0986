// The view is in the address, after its "#". So a link, a reload, Back and Forward all restore it.

const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
let address = readAddress();
let lastGesture;
let drawAddress;

/** Call `draw` with the address, now and whenever it changes. */
function followAddress(draw) {
  drawAddress = () => {
    const box = byId("search");
    if (box.value.trim() !== (address.q ?? "")) box.value = address.q ?? "";
    draw(address);
  };
  addEventListener("hashchange", () => {
    [address, lastGesture] = [readAddress(), undefined];
    drawAddress();
  });
  drawAddress();
}

const hashOf = (view) => `#${String(new URLSearchParams(view)).replaceAll("%3A", ":")}`;

/** Change parts of the view. Changes in a row by one `gesture`, such as typing, are one step Back. */
function go(changes, gesture) {
  const next = Object.fromEntries(Object.entries({ ...address, ...changes }).filter(([, value]) => value));
  if (hashOf(next) === hashOf(address)) return;
  try {
    history[gesture && gesture === lastGesture ? "replaceState" : "pushState"](null, "", hashOf(next));
  } catch {
    // A notebook's frame has no address, and a browser refuses too many changes a second.
  }
  [address, lastGesture] = [next, gesture];
  drawAddress();
}

/** `viewFor` gives the view for a query, from the view before typing began. "/" goes to the box. */
function onSearch(viewFor) {
  const box = byId("search");
  let before;
  box.addEventListener("input", () => {
    if (lastGesture !== "typing") before = address;
    const cleared = Object.fromEntries(Object.keys(address).map((name) => [name, undefined]));
    go({ ...cleared, ...viewFor(box.value.trim(), before) }, "typing");
  });
  box.addEventListener("change", () => (lastGesture = undefined));
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === box) return;
    event.preventDefault();
    box.focus();
  });
}
