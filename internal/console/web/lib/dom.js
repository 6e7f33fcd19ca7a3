// Elements are built from strings as text only. The content policy forbids every way of parsing markup.

/** Makes an element: h("a.big", {href, onclick}, "text", child, [more]). False and null children are left out. */
export function h(spec, ...content) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  const properties = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (name.includes("-") || name === "list") element.setAttribute(name, value);
    else element[name] = value;
  }
  return fill(element, content);
}

/** Replaces an element's children. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, children);
}

/** Returns a function that fills element with draw(data), unless the data is what it last drew. Focus and selections survive a poll. */
export function redraw(element, draw) {
  let drawn;
  return (data) => {
    if (drawn !== (drawn = JSON.stringify(data))) fill(element, draw(data));
  };
}

/** Somebody's text, isolated so that a right-to-left name cannot reorder its neighbours. */
export const text = (value) => h("bdi", String(value));
