// Pending reminders and claims.

import { duration, moment, Problem, Section, Trouble } from "./parts.js";
import { Badge, h, useLive } from "./sdk.js";

const REFRESH_MS = 10000;

const STAGES = {
  approving: "Waiting for approval",
  running: "Running its evidence",
  judging: "With the agent",
  sent: "In the chat",
};

export function Pending() {
  const { data, error } = useLive("/later", {}, REFRESH_MS);
  const more = data ? data.total - data.entries.length : 0;
  return h(
    Section,
    { title: "Reminders and claims" },
    h(Problem, { error }),
    data?.total === 0 && h("p", { className: "dq-quiet" }, "None is pending."),
    data?.total > 0 &&
      h(
        "ul",
        { className: "dq-pending", tabIndex: 0 },
        data.entries.map((entry) => h(Entry, { key: entry.id, entry, now: data.now })),
      ),
    more > 0 && h("p", { className: "dq-quiet" }, `And ${more.toLocaleString()} more after these.`),
  );
}

function Entry({ entry: { id, kind, text, due, state, platform, trouble }, now }) {
  const when = due > now ? `Due in ${duration(due - now)}` : `Due ${duration(now - due)} ago`;
  return h(
    "li",
    { className: "dq-entry" },
    h("span", { className: "dq-text dq-title", dir: "auto" }, text),
    h(Badge, { tone: "outline", className: "dq-badge" }, kind),
    h("span", { className: "dq-line" }, [when, STAGES[state]].filter(Boolean).join(" · ")),
    h(Trouble, { trouble }),
    h("span", { className: "dq-line dq-facts" }, [id, platform, moment(due)].filter(Boolean).join(" · ")),
  );
}
