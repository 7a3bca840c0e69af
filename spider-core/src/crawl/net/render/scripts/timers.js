// Keeps track of the page's timers, since a page may draw from one with no request.

// By id. An interval gets a new entry each time that it fires.
const timers = new Map();
// Since the page was last read.
let hasFired = false;

for (const name of ['setTimeout', 'setInterval']) {
  const set = window[name].bind(window);
  window[name] = (work, delay, ...rest) => {
    if (typeof work != 'function') return set(work, delay, ...rest);
    const id = set(() => {
      name == 'setInterval' ? timers.set(id, { delay }) : timers.delete(id);
      hasFired = true;
      work.apply(window, rest);
    }, delay);
    timers.set(id, { delay });
    return id;
  };
}

for (const name of ['clearTimeout', 'clearInterval']) {
  const clear = window[name].bind(window);
  window[name] = id => (timers.delete(Number(id)), clear(id));
}

// Waits until each timer of at most `longest` milliseconds has fired. False if none has since
// the page was read, and none was due.
async function awaitTimers(longest) {
  const pending = [...timers].filter(([, { delay }]) => !(delay > longest));
  while (pending.some(([id, timer]) => timers.get(id) == timer)) await new Promise(done => later(done, 25));
  return hasFired || pending.length > 0;
}
