// Where a profile has waits: how it divides into running and each kind of wait. A click keeps only that state.
import { NONE } from "../model/profile.js";
import { percent, spellShort } from "../model/quantity.js";
import { weighStates } from "../model/weights.js";
import { stateColour } from "./colours.js";
import { button, element, make, pressed, refill, swatch } from "./dom.js";

export class States {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    element("states").hidden = !page.profile.states.length;
  }

  draw() {
    const { page } = this;
    const { profile, sight, state } = page;
    if (!profile.states.length) return;
    const sums = weighStates(profile, sight.rows("wait"), sight.values(), () => 0).get(0) || [];
    const buttons = [...sums.entries()].filter(([, sum]) => sum > 0).map(([index, sum]) => {
      const name = profile.states[index];
      const pick = () => page.change({ wait: state.wait === index ? NONE : index });
      const figures = [make("b", spellShort(sum, sight.valueType())), " ", make("small", percent(sum, sight.total("wait")))];
      const made = button(name, "Show only this state", pick, swatch(stateColour(profile, index)), `${name} `, ...figures);
      return pressed(made, state.wait === index);
    });
    refill(element("states"), buttons);
  }
}
