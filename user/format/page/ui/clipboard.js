// Copying text, also from a page that is served over plain HTTP and so has no navigator.clipboard.
import { element } from "./dom.js";

/** @param {string} text */
function copyByCommand(text) {
  document.oncopy = (event) => {
    if (event.clipboardData) event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  const isCopied = document.execCommand("copy");
  document.oncopy = null;
  return isCopied;
}

/** @param {string} text */
function copyByClipboard(text) {
  return navigator.clipboard && navigator.clipboard.writeText(text).then(() => true, () => false);
}

/** @param {string} text @param {string} what For the status line. */
export async function copyText(text, what) {
  const isCopied = copyByCommand(text) || (await copyByClipboard(text));
  element("status").textContent = isCopied ? `Copied ${what}` : "The browser does not let this page copy";
}
