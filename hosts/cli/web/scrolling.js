// A view starts at its top, and Back returns to where the person was. A browser cannot do that for what is drawn later.
history.scrollRestoration = "manual";

/** How far down each entry of the tab's history was left. @type {Map<number, number>} */
const tops = new Map();
/** @type {number | undefined} */
let shownEntry;

/** Draws a view, and scrolls if the person has come to it. @param {() => void} draw */
export function keepPlace(draw) {
  if (history.state?.entry === undefined) history.replaceState({ entry: Math.random() }, "");
  const { entry } = history.state;
  if (entry === shownEntry) return draw();
  if (shownEntry !== undefined) tops.set(shownEntry, scrollY);
  shownEntry = entry;
  draw();
  scrollTo(0, tops.get(entry) ?? 0);
}
