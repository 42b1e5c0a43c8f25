// Questions to the server.

/** How long an answer is awaited, in milliseconds, before a newer question cancels it. */
const patience = 100;

/**
 * @param {Question} question
 * @returns {Promise<Reply>}
 */
export async function ask(question, keepalive = false) {
  try {
    const response = await fetch(`ask${location.search}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(question),
      keepalive,
    });
    return response.status <= 400
      ? await response.json()
      : { error: (await response.text()) || response.statusText };
  } catch {
    return { error: "odewire has stopped. This page keeps its last plot." };
  }
}

/** Questions of which only the latest matters. */
export class Lane {
  constructor() {
    this.id = crypto.getRandomValues(new Uint32Array(1))[0];
    this.serial = 0;
    this.answered = 0;
    this.unanswered = 0;
    this.sentAt = 0;
    /** @type {{question: Question, show: (reply: Reply) => void} | null} */
    this.waiting = null;
    addEventListener("pagehide", () => this.cancel());
  }

  get busy() {
    return this.unanswered > 0 || this.waiting !== null;
  }

  /** Whether there is a question after the last one shown. Earlier ones may still be at work. */
  get behind() {
    return this.answered !== this.serial || this.waiting !== null;
  }

  /**
   * @param {Question} question
   * @param {(reply: Reply) => void} show
   */
  put(question, show) {
    this.waiting = { question, show };
    this.send();
    if (this.waiting) {
      setTimeout(() => this.send(), patience);
    }
  }

  cancel() {
    this.waiting = null;
    if (this.unanswered > 0) {
      ask({ ask: "cancel", lane: this.id, serial: ++this.serial }, true);
    }
  }

  /**
   * A quick answer is let through, or a moving slider would show none. Some work cannot be
   * cancelled, and must not pile up.
   * @private
   */
  async send() {
    const overdue = this.unanswered === 1 && performance.now() - this.sentAt >= patience - 1;
    if (!this.waiting || !(this.unanswered === 0 || overdue)) {
      return;
    }
    const { question, show } = this.waiting;
    const serial = ++this.serial;
    this.waiting = null;
    this.sentAt = performance.now();
    ++this.unanswered;
    const reply = await ask({ ...question, lane: this.id, serial });
    --this.unanswered;
    const isLatest = serial === this.serial;
    this.send(); // The server works on the next while this one is drawn.
    if (this.waiting) {
      setTimeout(() => this.send(), patience);
    }
    if (isLatest && !reply.cancelled) {
      this.answered = serial;
      show(reply);
    }
  }
}
