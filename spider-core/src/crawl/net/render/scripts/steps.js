// Scrolls and clicks, and tells whether the page has grown by it.

const pause = milliseconds => new Promise(done => later(done, milliseconds));
// Scroll events and intersections are told of in the frame after a move.
const frame = () => Promise.race([pause(1000), new Promise(done => nextFrame(() => later(done)))]);
const frames = () => frame().then(frame);

function* flatTree(top) {
  for (const stack = [top]; stack.length; ) {
    const node = stack.pop();
    yield node;
    if (isElement(node)) for (const child of childrenOf(node)) stack.push(child);
  }
}

const isShown = element => element.checkVisibility({ visibilityProperty: true });
const rangeOf = scroller => scroller.scrollHeight - scroller.clientHeight;
const scrollTo = (scroller, top) => scroller.scrollTo({ top, behavior: 'instant' });

// The page, and each box in it that is made to scroll. Inner ones come first.
function scrollers() {
  const page = document.scrollingElement ?? document.documentElement;
  const overflowOf = node => getComputedStyle(node).overflowY;
  const scrolls = node => node instanceof HTMLElement && node != page && node.clientHeight >= 50 &&
    !/^(textarea|select|html)$/.test(localName(node)) && /auto|scroll/.test(overflowOf(node)) &&
    (node != document.body || overflowOf(document.documentElement) != 'visible');
  return [...flatTree(document.documentElement)].filter(scrolls).reverse().concat(page);
}

// How far each scroller has been taken. A box that a script moves back is not gone through again.
let reached = new WeakMap();

// Moves the first scroller that is not at its end by most of a screen. False if there is none.
async function scroll() {
  for (const scroller of scrollers()) {
    if (!reached.has(scroller)) {
      reached.set(scroller, 0);
      if (scroller.scrollTop) return scrollTo(scroller, 0), await frames(), true;
    }
    const from = reached.get(scroller);
    if (from || rangeOf(scroller) > 1) rememberRows(scroller);
    if (from >= rangeOf(scroller) - 1) continue;
    const box = scroller.getBoundingClientRect();
    if (!isDocument(scroller) && (box.top < 0 || box.bottom > innerHeight)) {
      scroller.scrollIntoView({ block: 'end', behavior: 'instant' });
    }
    const to = Math.min(from + Math.max(screenOf(scroller) * 0.8, 1), rangeOf(scroller));
    reached.set(scroller, to);
    scrollTo(scroller, to);
    await frames();
    // Such lists often wait for the scrolling to stop before they fill their rows.
    if (dropsRows(scroller)) await pause(150);
    return true;
  }
  return false;
}

// Takes the end of each list out of view and back. A page without its images may be too short
// to scroll, and a marker that has never left the view asks for nothing more.
async function nudge() {
  const all = scrollers();
  const pushes = all.filter(scroller => rangeOf(scroller) < 2 * screenOf(scroller)).map(scroller => {
    const first = isDocument(scroller) ? document.body : elementsIn(scroller)[0];
    return first?.animate({ marginTop: ['400vh', '400vh'] }, 60000);
  });
  all.forEach(scroller => scrollTo(scroller, (reached.get(scroller) ?? 0) - 2 * screenOf(scroller)));
  await frames();
  pushes.forEach(push => push?.cancel());
  all.forEach(scroller => scrollTo(scroller, reached.get(scroller) ?? 0));
  await frames();
  for (const scroller of all.filter(scroller => rangeOf(scroller) <= 1)) {
    (isDocument(scroller) ? document : scroller).dispatchEvent(new Event('scroll', { bubbles: isDocument(scroller) }));
  }
}

// What the page shows: its texts, and a measure that rises with them, its elements and its height.
function survey() {
  const texts = new Set();
  let size = scrollers().reduce((sum, scroller) => sum + scroller.scrollHeight, 0);
  for (const node of flatTree(document.documentElement)) {
    if (isElement(node)) size += isShown(node);
    else if (node instanceof Text && (!node.parentElement || isShown(node.parentElement))) {
      size += node.data.length;
      texts.add(node.data.trim());
    }
  }
  return { texts, size };
}

// A few texts change with any click, such as a count and the button's label.
const FEW_TEXTS = 4;
let before;
// The greatest size and all the texts of this step so far. A spinner is new only the first time.
let known = { size: 0, texts: new Set() };

function note() {
  before = survey();
  known.size = Math.max(known.size, before.size);
  before.texts.forEach(text => known.texts.add(text));
}

// What has become of the page since `note`.
function change() {
  if (!before) return 'replaced';
  const now = survey();
  const lacking = (some, others) => [...some.texts].filter(text => !others.texts.has(text)).length;
  const [lost, gained] = [lacking(before, now), lacking(now, known)];
  if (lost > FEW_TEXTS && gained > 0 && lost > gained / 2 && !seenRows.size) return 'replaced';
  if (now.size > known.size || gained > FEW_TEXTS) return 'grown';
  return now.size < before.size && !gained ? 'shrunk' : 'same';
}

// Begins a step. True if that forgets rows that a virtual list has dropped.
function begin() {
  const forgetsRows = listsWithLostRows()?.size !== 0;
  seenRows.clear();
  latest = null;
  [reached, clicked, known] = [new WeakMap(), new WeakMap(), { size: 0, texts: new Set() }];
  note();
  return forgetsRows;
}

// For each element that has been clicked, its label then, or `null` once it has no more to give.
let clicked = new WeakMap();
let latest;

const isEnabled = element => !element.matches(':disabled') && !element.closest('[aria-disabled=true]');
const isUsable = element => element.isConnected && isEnabled(element) &&
  (isShown(element) || element instanceof HTMLOptionElement || elementsIn(element).some(isShown));

// Clicks the first usable one of these. With `isRepeated`, those that are new come first, and one
// that has opened something is left open.
async function click(elements, isRepeated) {
  // A page that grows late has shown that the last click was of use after all.
  if (latest && clicked.get(latest) === null && change() == 'grown') clicked.delete(latest);
  const usable = elements.filter(isUsable);
  const label = element => element.textContent.replace(/\d+/g, '');
  const isOpen = element => element.closest('[aria-expanded=true]') ||
    element.matches('details[open] > summary') || usable.length > 1 && clicked.get(element) != label(element);
  const mayRepeat = element => clicked.get(element) !== null && !isOpen(element);
  const target = isRepeated ? usable.find(element => !clicked.has(element)) ?? usable.find(mayRepeat) : usable[0];
  if (!target) return elements.some(element => !isEnabled(element) && isShown(element)) ? 'disabled' : 'none';
  if (isRepeated) clicked.set(target, label(target));
  note();
  press(latest = target);
  await frame();
  return 'clicked';
}

// The events go to the element itself, so a banner that covers it takes none of them.
function press(element) {
  const list = element instanceof HTMLOptionElement && element.closest('select');
  if (list) {
    element.selected = true;
    return ['input', 'change'].forEach(type => list.dispatchEvent(new Event(type, { bubbles: true })));
  }
  element.scrollIntoView({ block: 'center', behavior: 'instant' });
  const { left, top, width, height } = element.getBoundingClientRect();
  const [clientX, clientY] = [left + width / 2, top + height / 2];
  const inside = new Set(flatTree(element));
  let target = element.getRootNode().elementsFromPoint(clientX, clientY).find(hit => inside.has(hit)) ?? element;
  target = shadowRoot(target)?.elementsFromPoint(clientX, clientY).find(hit => inside.has(hit)) ?? target;
  const init = { bubbles: true, cancelable: true, composed: true, view: window, detail: 1, clientX, clientY };
  for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click']) {
    const Type = type.startsWith('mouse') ? MouseEvent : PointerEvent;
    target.dispatchEvent(new Type(type, { ...init, pointerType: 'mouse', isPrimary: true }));
  }
}

// Fills the first usable field that is, or is in, one of these. False if there is none.
function fill(elements, text) {
  const typeOf = node => [HTMLInputElement, HTMLTextAreaElement].find(Type => node instanceof Type);
  const field = elements.flatMap(element => [...flatTree(element)]).find(node => typeOf(node) && isUsable(node));
  if (!field) return false;
  field.focus();
  // React takes no notice of a value that is set through the element's own property.
  Object.getOwnPropertyDescriptor(typeOf(field).prototype, 'value').set.call(field, text);
  field.dispatchEvent(new InputEvent('input', { bubbles: true, composed: true, inputType: 'insertText' }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
  return true;
}

// The latest click added nothing. If it closed what an earlier one had opened, that is undone.
function retire() {
  if (!latest) return;
  clicked.set(latest, null);
  if (change() == 'shrunk' && isUsable(latest)) press(latest);
}
