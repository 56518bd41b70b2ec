// Holds the state. Every part changes it through here, which keeps the address in step and draws all parts again.
import { Address } from "../model/address.js";
import { NONE } from "../model/profile.js";
import { Sight } from "../model/sight.js";
import { firstState } from "../model/state.js";
import { Details } from "./details.js";
import { element } from "./dom.js";
import { Filters } from "./filters.js";
import { Finder } from "./finder.js";
import { Graph } from "./graph.js";
import { Heading } from "./heading.js";
import { States } from "./states.js";
import { Strip } from "./strip.js";
import { Table } from "./table.js";
import { Toolbar } from "./toolbar.js";

export class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.address = new Address(profile, firstState(profile));
    this.sight = new Sight(profile, this.address.first);
    this.prefersDark = matchMedia("(prefers-color-scheme: dark)");
    this.toolbar = new Toolbar(this);
    this.finder = new Finder(this);
    this.strip = profile.times && new Strip(this, profile.times);
    this.table = new Table(this);
    this.graph = new Graph(this);
    element("strip").hidden = !this.strip;
    /** @type {({draw: () => void} | undefined)[]} What measures the document comes after what fills it. */
    this.parts = [
      new Heading(this), this.toolbar, this.finder, new States(this), new Filters(this),
      this.table, new Details(this), this.strip, this.graph,
    ];
    this.prefersDark.onchange = () => this.show(this.state);
    window.onpopstate = () => this.showAddress();
  }

  get state() {
    return this.sight.state;
  }

  showAddress() {
    this.show(this.address.read(location.hash.slice(1)));
  }

  /** @param {State} state */
  show(state) {
    const hadFocus = document.activeElement !== document.body;
    // A sandwich needs its filling.
    this.sight.state = state.graph === "sandwich" && state.selected === NONE ? { ...state, graph: "down" } : state;
    document.documentElement.classList.toggle("dark", state.theme ? state.theme === "dark" : this.prefersDark.matches);
    for (const part of this.parts) if (part) part.draw();
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    if (hadFocus && (focused === document.body || !focused.getClientRects().length)) element("graph").focus({ preventScroll: true });
  }

  /** @param {Partial<State>} changes @param {{replaces?: boolean}} options With `replaces`, Back does not undo it alone. */
  change(changes, { replaces } = {}) {
    const before = this.address.write(this.state);
    this.show({ ...this.state, ...changes });
    const fragment = this.address.write(this.state);
    if (fragment === before) return;
    try {
      history[replaces ? "replaceState" : "pushState"](null, "", `#${fragment}`);
    } catch (error) {
      // A page in a sandboxed frame, as a mail program previews it, has no address to change.
      if (!(error instanceof DOMException)) throw error;
    }
  }

  /** @param {number} selected A function, or NONE. */
  select(selected) {
    this.change({ selected });
    this.graph.revealAny((func) => func === selected);
    // In a narrow window they are above the table.
    element("details").scrollIntoView({ block: "nearest" });
  }
}
