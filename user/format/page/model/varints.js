// Reads what numbers.c writes.

export class Varints {
  /** @param {string} base64 */
  constructor(base64) {
    this.bytes = atob(base64);
    this.at = 0;
  }

  next() {
    let byte = this.bytes.charCodeAt(this.at++);
    let value = byte & 0x7f;
    for (let weight = 0x80; byte >= 0x80; weight *= 0x80) {
      byte = this.bytes.charCodeAt(this.at++);
      value += (byte & 0x7f) * weight;
    }
    return value;
  }
}
