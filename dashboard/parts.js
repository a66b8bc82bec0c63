// Wording and small pieces that several sections share.

import { Badge, Card, h, selectedProfile } from "./sdk.js";

const UNITS = [["d", 86400], ["h", 3600], ["m", 60], ["s", 1]];

/** The largest two units, as in "3h 20m". Seconds count only within the first minute. */
export function duration(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  const at = UNITS.findIndex(([, size]) => whole >= size);
  if (at < 0) return "0s";
  const [[name, size], [nextName, nextSize] = []] = UNITS.slice(at);
  const rest = size > 60 && Math.floor((whole % size) / nextSize);
  return `${Math.floor(whole / size).toLocaleString()}${name}${rest ? ` ${rest}${nextName}` : ""}`;
}

export function moment(at, precision = {}) {
  const date = new Date(at * 1000);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const parts = { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
  return date.toLocaleString([], { ...parts, ...precision });
}

/** A `hermes` command for the selected profile. */
export function command(words) {
  const profile = selectedProfile();
  return h("code", null, `hermes ${profile ? `-p ${profile} ` : ""}${words}`);
}

const STATUSES = {
  queued: ["Queued", "outline"],
  sending: ["Sending", "outline"],
  sent: ["Waiting", "secondary"],
  unknown: ["Unconfirmed", "warning"],
  answered: ["Answered", "success"],
  defaulted: ["Defaulted", "outline"],
  expired: ["Expired", "outline"],
  cancelled: ["Cancelled", "outline"],
  undelivered: ["Undelivered", "destructive"],
  unconfirmed: ["Unconfirmed", "destructive"],
};

export function Status({ question: { state, outcome, trouble } }) {
  const name = outcome ?? state;
  const isStuck = !outcome && trouble?.is_stuck;
  const [label, tone] = isStuck ? ["Stuck", "warning"] : (STATUSES[name] ?? [name, "outline"]);
  return h(Badge, { tone, className: "dq-badge" }, label);
}

/** Who is waited for and for how long, or how it ended. */
export function progress(question, now, mostNames = 3) {
  const { awaited, answer, closed, outcome, quorum, sent, votes } = question;
  if (outcome) {
    const ago = `${duration(now - closed)} ago`;
    if (answer) return `“${answer.value}”${answer.user_id ? ` from ${answer.user_id}` : ""}, ${ago}`;
    if (outcome === "defaulted") return `Nobody answered; “${question.default}” applied ${ago}`;
    return `Closed ${ago}`;
  }
  const more = awaited.length - mostNames;
  const names = awaited.slice(0, mostNames).join(", ") + (more > 0 ? ` and ${more} more` : "");
  const who = names || (votes ? "the voters to agree" : "whoever the gateway finds");
  return [
    sent
      ? `Waiting ${duration(now - sent)} for ${who}`
      : `Asked ${duration(now - question.created)} ago, for ${who}`,
    quorum > 1 && `${votes} voted, ${quorum} must agree`,
    `closes in ${duration(question.expires_at - now)}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** Our own sentences mark a command with backticks. */
function withCommands(sentence) {
  return sentence.split("`").map((part, n) => (n % 2 ? h("code", { key: n }, part) : part));
}

export function Trouble({ trouble, isClosed = false }) {
  if (!trouble) return null;
  const className = trouble.is_stuck && !isClosed ? "dq-warning" : "dq-quiet";
  // A fix such as "it is tried again" no longer holds once a question has closed.
  const text = isClosed ? trouble.cause : `${trouble.cause} ${trouble.fix}`;
  return h("span", { className: `dq-line ${className}` }, withCommands(text));
}

export function Problem({ error }) {
  return error && h("p", { role: "alert", className: "dq-notice dq-failure" }, withCommands(error));
}

export function Section({ title, children }) {
  return h(
    Card,
    { role: "region", "aria-label": title, className: "dq-card" },
    h("h2", { className: "dq-heading" }, title),
    children,
  );
}
