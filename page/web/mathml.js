// Sets the LaTeX that odewire writes, and no other, as the browser's own mathematics.

const greek = "αalpha βbeta γgamma δdelta ϵepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu " +
  "νnu ξxi πpi ρrho σsigma τtau υupsilon ϕphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi " +
  "ΠPi ΣSigma ΦPhi ΨPsi ΩOmega ΥUpsilon εvarepsilon ϑvartheta ϖvarpi ϱvarrho ςvarsigma " +
  "φvarphi ℓell ℏhbar ∞infty";
const signs = "⋅cdot ×times ≠ne ≥ge ≤le ∧land ∨lor ←leftarrow →rightarrow ≈approx ∅emptyset " +
  "⇒Rightarrow ⇌rightleftharpoons \\backslash ^wedge ~sim";

/** @param {string} pairs each a character and then its command */
const table = (pairs) => new Map(pairs.split(" ").map((pair) => [`\\${pair.slice(1)}`, pair[0]]));
const letters = table(greek);
const operators = new Map([...table(signs), ["-", "−"], ["'", "′"]]);
const spaces = new Map([["\\,", "0.17em"], ["\\!", "0"], ["\\quad", "1em"]]);

/**
 * @param {string} tag
 * @param {(Node | string)[]} children
 * @param {Record<string, string>} attributes
 */
function node(tag, children, attributes = {}) {
  const element = document.createElementNS("http://www.w3.org/1998/Math/MathML", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  children.forEach((child) => element.append(child));
  return element;
}

class Reader {
  /** @param {string} latex */
  constructor(latex) {
    this.tokens = (latex.match(/\\(?:begin|end)\{\w+\}|\\[a-zA-Z]+|\\.|\d+(?:\.\d+)?|[^]/gu) || [])
      .reverse();
  }

  /**
   * Takes the next token if it is this one.
   * @param {string} token
   */
  takes(token) {
    return this.tokens[this.tokens.length - 1] === token && Boolean(this.tokens.pop());
  }

  /** Up to a token that closes something, which is left. */
  row() {
    /** @type {Element[]} */
    const items = [];
    while (
      this.tokens.length &&
      !/^(\}|&|\\\\|\\right|\\end.*)$/.test(this.tokens[this.tokens.length - 1])
    ) {
      const token = this.tokens.pop() || "";
      if (token === "_" || token === "^") {
        items.push(
          node(token === "_" ? "msub" : "msup", [items.pop() || node("mrow", []), this.group()]),
        );
      } else if (token.trim()) {
        items.push(this.item(token));
      }
    }
    return node("mrow", items);
  }

  group() {
    this.takes("{");
    const row = this.row();
    this.takes("}");
    return row;
  }

  /** A group as plain text. */
  text() {
    let text = "";
    let depth = 0;
    do {
      const token = this.tokens.pop() || "}";
      depth += token === "{" ? 1 : token === "}" ? -1 : 0;
      if (token === "_") {
        text += "₀₁₂₃₄₅₆₇₈₉"[Number(this.tokens.pop())];
      } else if (token.startsWith("\\") && token !== "\\text") {
        text += letters.get(token) || operators.get(token) || token.slice(1);
      } else if (!["{", "}", "\\text"].includes(token)) {
        text += token;
      }
    } while (depth > 0);
    return text.replace(/ /g, "\u00a0");
  }

  /** Up to the end of an environment. */
  table() {
    const rows = [];
    do {
      const cells = [];
      do {
        cells.push(node("mtd", [this.row()]));
      } while (this.takes("&"));
      rows.push(node("mtr", cells));
    } while (this.takes("\\\\"));
    this.tokens.pop();
    return rows;
  }

  /**
   * @param {string} token
   * @returns {Element}
   */
  item(token) {
    const fence = () => node("mo", [this.tokens.pop() || ""], { lspace: "0", rspace: "0" });
    switch (token) {
      case "{":
        this.tokens.push(token);
        return this.group();
      case "\\frac":
        return node("mfrac", [this.group(), this.group()]);
      case "\\sqrt":
        return node("msqrt", [this.group()]);
      case "\\mathrm":
        return node("mi", [this.text()], { mathvariant: "normal" });
      case "\\text":
        return node("mtext", [this.text()]);
      case "\\left":
        return node("mrow", [fence(), this.row(), this.takes("\\right") ? fence() : ""]);
      case "\\begin{cases}":
        return node("mrow", [node("mo", ["{"]), node("mtable", this.table(), { class: "cases" })]);
    }
    if (spaces.has(token)) {
      return node("mspace", [], { width: spaces.get(token) || "" });
    }
    if (letters.has(token) || /^\p{L}$/u.test(token)) {
      return node("mi", [letters.get(token) || token]);
    }
    if (/^\\[a-zA-Z]/.test(token) && !operators.has(token)) {
      return node("merror", [node("mtext", [token])]);
    }
    return /^\d/.test(token)
      ? node("mn", [token])
      : node("mo", [operators.get(token) || token], { stretchy: "false" });
  }
}

/**
 * The equations of an `aligned` environment, which has one on each line.
 * @param {string} latex
 */
export function equationsIn(latex) {
  return latex.split("\n").filter((line) => line.startsWith("  "));
}

/** @param {string[]} equations */
export function typeset(equations) {
  const rows = equations.flatMap((line) => new Reader(line.replace(/\\\\$/, "")).table());
  return node("math", [node("mtable", rows, { class: "aligned", displaystyle: "true" })], {
    display: "block",
  });
}
