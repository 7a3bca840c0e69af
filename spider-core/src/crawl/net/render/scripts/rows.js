// Remembers the rows that pass through view, since a virtual list drops or reuses them.

// For each scroller, its rows. `y` is that of a row's middle, within all that scrolls.
const seenRows = new Map();

const elementsIn = element => childrenOf(element).filter(isElement);
const isDocument = scroller => scroller == document.scrollingElement;
const screenOf = scroller => Math.min(scroller.clientHeight, innerHeight);
const originOf = scroller =>
  (isDocument(scroller) ? 0 : scroller.getBoundingClientRect().top) - scroller.scrollTop;

// What a row says, which a spacer or an emptied shell does not.
function contentOf(row) {
  const links = [row, ...row.querySelectorAll('a, img')].map(link => link.href || link.src || '');
  return (row.textContent + (shadowRoot(row)?.textContent ?? '') + links.join('')).trim();
}

function placeOf(node, origin) {
  const { top, height, left } = node.getBoundingClientRect();
  return { y: top + height / 2 - origin, x: left, height };
}

const isIntact = row => row.node.isConnected && contentOf(row.node) == row.content;

// A row is an element in view that is less than a screen high, and whose parent is not.
function rememberRows(scroller) {
  const origin = originOf(scroller);
  const [from, screen] = [scroller.scrollTop, screenOf(scroller)];
  const to = from + scroller.clientHeight;
  const rows = (seenRows.get(scroller) ?? []).filter(row => {
    // A list moves its rows as it learns their heights.
    const isNear = Math.abs(row.y - from) < 2 * screen;
    if (isNear && isIntact(row)) Object.assign(row, placeOf(row.node, origin));
    return row.y < from;
  });
  for (const stack = [[scroller, []]]; stack.length; ) {
    const [parent, path] = stack.pop();
    elementsIn(parent).forEach((node, index) => {
      const place = placeOf(node, origin);
      const isList = Math.max(place.height, node.scrollHeight) >= screen || !place.height;
      const isInView = place.y >= from && place.y < to;
      if (seenRows.has(node) || isList && place.height && place.y + place.height / 2 < from) return;
      if (isList) return void stack.push([node, [...path, index]]);
      if (!isInView || /fixed|sticky/.test(getComputedStyle(node).position)) return;
      const content = contentOf(node);
      if (content) rows.push({ node, parent, path, content, html: markupOf(node), ...place });
    });
  }
  seenRows.set(scroller, rows);
}

const dropsRows = scroller => seenRows.get(scroller).slice(-200).some(row => !isIntact(row));

// The children of each list that has dropped rows, with those rows back in their places. `null`
// if such a list is itself gone.
function listsWithLostRows() {
  const lists = new Map();
  for (const [scroller, rows] of seenRows) {
    if (!scroller.isConnected) continue;
    const lostOf = new Map();
    for (const row of rows.filter(row => !isIntact(row))) {
      const redrawn = () => row.path.reduce((parent, at) => parent && elementsIn(parent)[at], scroller);
      const parent = row.parent.isConnected ? row.parent : redrawn();
      if (!parent) return null;
      (lostOf.get(parent) ?? lostOf.set(parent, []).get(parent)).push(row);
    }
    const origin = originOf(scroller);
    for (const [parent, candidates] of lostOf) {
      const present = elementsIn(parent).map(node => ({ node, content: contentOf(node), ...placeOf(node, origin) }));
      const drawn = present.filter(row => row.content && row.height);
      // A row whose place another has taken has only changed.
      const takesPlace = (other, row) =>
        Math.abs(other.y - row.y) <= (other.node == row.node ? screenOf(scroller) : other.height) / 2;
      const lost = candidates.filter(row => !drawn.some(other => takesPlace(other, row)));
      if (!lost.length) continue;
      const inOrder = [...lost, ...present].sort((a, b) => a.y - b.y || a.x - b.x);
      lists.set(parent, inOrder.map(row => row.html ?? row.node));
    }
  }
  return lists;
}
