// What the crawler calls in a page. This runs before the page's own scripts, which may replace
// the timers.

const [later, nextFrame] = [setTimeout, requestAnimationFrame].map(timer => timer.bind(window));

// A dialog would stop the page, and a new window would outlive it.
window.alert = window.print = window.open = window.prompt = () => null;
window.confirm = () => true;

const isReady = () => location.protocol.startsWith('http') && document.readyState != 'loading';
let numbered = [];
let looked;

function markup(numbers, lost) {
  const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : '';
  return (doctype + markupOf(document.documentElement, numbers, lost)).toWellFormed();
}

// Ends at the next change of the document. Changes in shadow roots and fields are not told of.
function nextChange() {
  let observer;
  return new Promise(done => {
    observer = new MutationObserver(() => later(done));
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    document.addEventListener('readystatechange', () => later(done), { once: true });
    later(done, 100);
  }).then(() => observer.disconnect());
}

const calls = {
  isReady,
  awaitTimers,
  checksStyles: () => !!document.querySelector('link[integrity]'),
  // The markup if it is not as it was at the last look, after a short wait for that.
  async look() {
    if (!isReady() || looked) await nextChange();
    const html = isReady() ? markup() : looked;
    return html == looked ? null : (looked = html);
  },
  drawn() {
    hasFired = false;
    const lost = isReady() && listsWithLostRows();
    return lost === false ? null : { html: markup(null, lost), is_whole: !!lost };
  },
  numbered: () => (isReady() ? markup((numbered = [])) : null),
  click: (numbers, isRepeated) => click(numbers.map(number => numbered[number]).filter(Boolean), isRepeated),
  fill: (numbers, text) => fill(numbers.map(number => numbered[number]).filter(Boolean), text),
  storage: () => [localStorage, sessionStorage].map(store =>
    Array.from({ length: store.length }, (_, at) => [store.key(at), store.getItem(store.key(at))])),
  begin,
  note,
  change,
  retire,
  scroll,
  nudge,
  // These are the last listeners, so they clear what the page's own have left for its successor.
  leave() {
    const clear = () => ((window.name = ''), sessionStorage.clear(), localStorage.clear());
    clear();
    ['pagehide', 'visibilitychange', 'unload'].forEach(type => addEventListener(type, clear));
    return true;
  },
};
Object.defineProperty(window, Symbol.for('typed-spider'), { value: calls });
