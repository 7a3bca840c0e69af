// Writes the page as it is shown: shadow roots in their hosts, and the present values of fields.

const VOID = new Set('area base br col embed hr img input link meta source track wbr'.split(' '));
const RAW = new Set('script style xmp iframe noembed noframes'.split(' '));
const EATS_NEWLINE = new Set(['pre', 'textarea', 'listing']);
const ESCAPES = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', '\r': '&#13;' };
const escape = text => text.replace(/[&<>"\r]/g, mark => ESCAPES[mark]);
const withoutFragment = url => url.split('#')[0];
const loadedFrom = withoutFragment(location.href);

// A form's fields hide its properties of the same name, so these are read from the prototypes.
const getter = (type, name) => {
  const { get } = Object.getOwnPropertyDescriptor(type.prototype, name);
  return node => get.call(node);
};
const [nodeType, childNodes] = ['nodeType', 'childNodes'].map(name => getter(Node, name));
const [localName, attributes, shadowRoot] =
  ['localName', 'attributes', 'shadowRoot'].map(name => getter(Element, name));
const isElement = node => nodeType(node) == 1;

// The children in the flat tree. Data that no slot takes is kept, though it is not shown.
function childrenOf(element) {
  const root = shadowRoot(element);
  const all = [...childNodes(root ?? element)];
  if (root) {
    const isData = node => isElement(node) && !node.assignedSlot && /^(script|meta|link)$/.test(localName(node));
    const isStyle = node => node instanceof HTMLStyleElement;
    return all.filter(node => !isStyle(node)).concat([...childNodes(element)].filter(isData));
  }
  if (element instanceof HTMLSlotElement && element.assignedNodes().length) return element.assignedNodes();
  return element instanceof HTMLTemplateElement ? [...element.content.childNodes] : all;
}

// The attributes that would give an element its present state. `null` stands for none.
function stateOf(element, hasMoved) {
  if (element instanceof HTMLInputElement) {
    if (/^(checkbox|radio)$/.test(element.type)) return { checked: element.checked ? '' : null };
    // A password that a step has typed is not shown, and would end up in archives and jobs.
    const isShown = !['file', 'password'].includes(element.type);
    if (isShown && element.value != element.defaultValue) return { value: element.value };
  }
  if (element instanceof HTMLOptionElement) return { selected: element.selected ? '' : null };
  if (hasMoved && element instanceof HTMLBaseElement) return { href: document.baseURI };
}

// `numbered` gets each element, which is then written with its place there. `lost` has the
// children of lists that have dropped rows, with those rows as markup.
function markupOf(top, numbered, lost) {
  const hasMoved = withoutFragment(location.href) != loadedFrom;
  let html = '';
  for (const stack = [top]; stack.length; ) {
    const node = stack.pop();
    if (typeof node == 'string') html += node;
    else if (node instanceof Text) html += escape(node.data);
    else if (node instanceof Comment) html += `<!--${node.data.replace(/^(-?)>|(--!?)>/g, '$1$2 >')}-->`;
    else if (isElement(node) && localName(node) != 'noscript') {
      const name = localName(node);
      const children = lost?.get(node) ?? childrenOf(node);
      if (!(node instanceof HTMLSlotElement && node.getRootNode() instanceof ShadowRoot)) {
        const state = stateOf(node, hasMoved);
        html += '<' + name;
        if (numbered) html += ` data-typed-spider="${numbered.push(node) - 1}"`;
        for (const { name, value } of attributes(node)) {
          if (!(state && Object.hasOwn(state, name))) html += ` ${name}="${escape(value)}"`;
        }
        for (const [name, value] of state ? Object.entries(state) : []) {
          if (value != null) html += ` ${name}="${escape(value)}"`;
        }
        html += '>';
        const isHtml = node instanceof HTMLElement;
        if (isHtml && VOID.has(name)) continue;
        if (name == 'head' && hasMoved && !document.querySelector('base[href]')) {
          html += `<base href="${escape(withoutFragment(location.href))}">`;
        }
        stack.push(`</${name}>`);
        if (isHtml && EATS_NEWLINE.has(name)) html += '\n';
        if (isHtml && (RAW.has(name) || name == 'textarea')) {
          const raw = () => node.textContent.replace(new RegExp(`</(?=${name})`, 'gi'), '<\\/');
          html += name == 'textarea' ? escape(node.value) : raw();
          continue;
        }
      }
      for (let at = children.length; at--; ) stack.push(children[at]);
    }
  }
  return html;
}
