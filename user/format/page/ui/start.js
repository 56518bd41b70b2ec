// The start of the page.
import { Profile } from "../model/profile.js";
import { element } from "./dom.js";
import { listenToKeys } from "./keys.js";
import { Page } from "./page.js";

function start() {
  const [data, rows, history] = ["data", "data-rows", "data-history"].map((id) => String(element(id).textContent));
  const page = new Page(new Profile(JSON.parse(data), rows, history));
  page.showAddress();
  listenToKeys(page);
}

start();
