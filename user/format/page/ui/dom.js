// Small tools for the document. Names only ever enter it as text nodes.

/** @param {string} id */
export function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function field(id) {
  return /** @type {HTMLInputElement} */ (element(id));
}

/** @param {string} kind A tag, and any classes after dots. @param {(string | Node)[]} content */
export function make(kind, ...content) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes.filter(Boolean));
  made.append(...content);
  return made;
}

/**
 * @param {string} key Tells it from its neighbours: see refill.
 * @param {string} title @param {() => void} action @param {(string | Node)[]} content
 */
export function button(key, title, action, ...content) {
  const made = make("button", ...content);
  made.dataset.key = key;
  made.title = title;
  made.onclick = action;
  return made;
}

/** @param {HTMLElement} control @param {boolean} isPressed */
export function pressed(control, isPressed) {
  control.setAttribute("aria-pressed", String(isPressed));
  return control;
}

/** @param {string} colour */
export function swatch(colour) {
  const made = make("span.swatch");
  made.style.background = colour;
  return made;
}

/**
 * Replaces the content. If that had the focus, the new element with the same key gets it, or else the first.
 * @param {HTMLElement} parent @param {(string | Node)[]} content
 */
export function refill(parent, content) {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const hadFocus = parent !== focused && parent.contains(focused);
  parent.replaceChildren(...content);
  if (!hadFocus) return;
  const keyed = /** @type {HTMLElement[]} */ ([...parent.querySelectorAll("[data-key]")]);
  const heir = keyed.find(({ dataset }) => dataset.key === focused.dataset.key) || keyed[0];
  if (heir) heir.focus({ preventScroll: true });
}

/**
 * Sizes and clears a canvas, for drawing in CSS pixels.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 */
export function startDrawing(canvas, width, height) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  // Setting a size makes a new bitmap, even if it is the same.
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width + 1, height + 1);
  return context;
}

/** @param {string} name One of the style sheet's colours. */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
