// A page's requests to the API. They wait out an ended session, and make a record once however often they are repeated.
import { element } from "./element.js";

const NO_ANSWER = "Tenure did not answer. Nothing here is lost: try again.";
const IN_PROGRESS_MILLISECONDS = 1000;
const page = document.getElementById("logout-form").dataset;

// Says "ended" when a request begins to wait for the person to sign in.
export const session = Object.assign(new EventTarget(), { hasEnded: false });

const prompt = element(
  "div",
  { className: "t t-notice", role: "alert" },
  element("p", {}, element("b", {}, "Your session has ended. "), `Sign in as ${page.userName} in another tab, and what you typed here will be saved. Keep this page open.`),
  element("a", { className: "t-button t-primary", href: page.signIn, target: "_blank" }, "Sign in"),
);

// Signing in changes the token, so the one that came with the page will not do.
function csrfToken() {
  const start = `${page.csrfCookie}=`;
  return document.cookie.split("; ").find((cookie) => cookie.startsWith(start))?.slice(start.length) ?? "";
}

function renewTokens() {
  for (const input of document.querySelectorAll("[name=csrfmiddlewaretoken]")) input.value = csrfToken();
}

function request(method, address, body, headers = {}) {
  const all = { ...headers, "X-CSRFToken": csrfToken(), "Tenure-Page-User": page.user };
  if (body instanceof FormData) return fetch(address, { method, headers: all, body });
  return fetch(address, { method, headers: { ...all, "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

// Every page tells the other tabs when it opens. Polling would keep alive the session of whoever else signed in.
function signedIn() {
  if (session.hasEnded) return session.resumed;
  session.hasEnded = true;
  document.querySelector("main").append(prompt);
  session.dispatchEvent(new Event("ended"));
  session.resumed = new Promise((resume) => {
    const tabs = new BroadcastChannel("tenure-page-opened");
    const look = async () => {
      const response = await request("HEAD", page.api).catch(() => null);
      if (!response?.ok || !session.hasEnded) return;
      tabs.close();
      removeEventListener("focus", look);
      renewTokens();
      prompt.remove();
      session.hasEnded = false;
      resume();
    };
    tabs.addEventListener("message", look);
    addEventListener("focus", look);
  });
  return session.resumed;
}

// Gives { ok, status, data }. There is no status if no answer came, and then the request may or may not have been saved.
export async function send(method, address, body, headers) {
  for (;;) {
    try {
      const response = await request(method, address, body, headers);
      if (response.status === 401) {
        await signedIn();
        continue;
      }
      const data = await response.json();
      if (data.code !== "in_progress") return { ok: response.ok, status: response.status, data };
      await new Promise((resume) => setTimeout(resume, IN_PROGRESS_MILLISECONDS));
    } catch {
      return { ok: false, data: { detail: NO_ANSWER } };
    }
  }
}

// For a form that the browser posts itself. Resolves once the page's own person is signed in, or nothing answers.
export async function readyToPost() {
  await send("HEAD", page.api);
  renewTokens();
}

// The making of one record. Keep it until `send` succeeds, and call that as often as need be.
export class Creation {
  // crypto.randomUUID needs HTTPS.
  #key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  #sent = null;
  #sending = null;

  constructor(address) {
    this.address = address;
  }

  // Whether the record may exist. To remove it, call `send` first and learn its id.
  get wasSent() {
    return this.#sent !== null;
  }

  // A repeat sends the first body again, since the key is only good for that. The answer's `outdated` then names the
  // fields of `body` that the record was not made with, which the caller saves as a change.
  async send(body) {
    this.#sent ??= body;
    const sent = this.#sent;
    this.#sending ??= send("POST", this.address, sent, { "Idempotency-Key": this.#key });
    const answer = await this.#sending;
    this.#sending = null;
    const outdated = Object.keys(body).filter((field) => body[field] !== sent[field]);
    const isRefused = !answer.ok && answer.status < 500;
    if (isRefused) this.#sent = null;
    return isRefused && outdated.length ? this.send(body) : { ...answer, outdated };
  }
}
