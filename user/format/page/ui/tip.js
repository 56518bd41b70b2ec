// The tooltip, which stays inside the window.
import { element, make } from "./dom.js";

const TIP_GAP = 14;
const TIP_MARGIN = 6;

/** @param {MouseEvent} event @param {string[]} lines The first is its title. */
export function showTip({ clientX, clientY }, [title, ...lines]) {
  const tip = element("tip");
  const { clientWidth, clientHeight } = document.documentElement;
  tip.replaceChildren(make("b", title), ...lines.map((line) => make("p", line)));
  tip.hidden = false;
  // Where it has room to take its own width.
  tip.style.left = "0";
  const { offsetWidth, offsetHeight } = tip;
  const fitsBelow = clientY + TIP_GAP + offsetHeight + TIP_MARGIN <= clientHeight;
  tip.style.left = `${Math.max(TIP_MARGIN, Math.min(clientX + TIP_GAP, clientWidth - offsetWidth - TIP_MARGIN))}px`;
  tip.style.top = `${Math.max(TIP_MARGIN, fitsBelow ? clientY + TIP_GAP : clientY - TIP_GAP - offsetHeight)}px`;
}

export function hideTip() {
  element("tip").hidden = true;
}
