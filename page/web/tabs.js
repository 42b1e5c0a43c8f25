import { byId } from "dom";

/** The tabs of the views, which the arrow keys move between. */
export class Tabs {
  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    this.tabs = [...byId("tabs").querySelectorAll("button")];
    this.current = "";
    this.tabs.forEach((tab, k) => {
      tab.onclick = () => this.select(tab.name);
      tab.onkeydown = ({ key }) => {
        const step = { ArrowLeft: this.tabs.length - 1, ArrowRight: 1 }[key];
        if (step) {
          const next = this.tabs[(k + step) % this.tabs.length];
          next.focus();
          next.click();
        }
      };
    });
  }

  /** @param {string} name */
  select(name) {
    this.current = name;
    for (const tab of this.tabs) {
      tab.setAttribute("aria-selected", String(tab.name === name));
      tab.tabIndex = tab.name === name ? 0 : -1;
      byId(tab.name).hidden = tab.name !== name;
    }
    this.onChange();
  }
}
