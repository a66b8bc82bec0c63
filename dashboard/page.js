// The Questions tab.

import { WaitingTime } from "./chart.js";
import { Details } from "./details.js";
import { Pending } from "./later.js";
import { Filters, NO_FILTERS, Pager, Questions } from "./list.js";
import { command, duration, Problem, Section } from "./parts.js";
import { Card, h, useLive, useState } from "./sdk.js";

const REFRESH_MS = 3000;
const NO_GATEWAY =
  "No gateway serves this profile, so nothing is sent and no answer is taken. " +
  "Questions are kept until one starts: ";

export default function Page() {
  const [filters, setFilters] = useState(NO_FILTERS);
  const [trail, setTrail] = useState([]); // Where each page after the first starts.
  const [shownId, setShownId] = useState(null);
  const query = { ...filters, tag: filters.tag.trim(), after: trail.at(-1) };
  const { data, error, isStale, refresh } = useLive("/questions", query, REFRESH_MS);

  function filter(changes) {
    setFilters({ ...filters, ...changes });
    setTrail([]);
  }

  if (!data) return h("div", { className: "dq" }, error ? h(Problem, { error }) : "Loading…");
  const isNarrowed = Object.values(query).some(Boolean);
  return h(
    "div",
    { className: "dq" },
    h(Problem, { error: error && `${error} What is shown may be out of date.` }),
    !data.is_served &&
      h("p", { className: "dq-notice dq-warning" }, NO_GATEWAY, command("gateway start")),
    h(Totals, { listing: data }),
    h(
      "div",
      { className: "dq-columns" },
      h(
        Section,
        { title: "Questions" },
        h(Filters, { filters, listing: data, onChange: filter }),
        h(Questions, { listing: data, isStale, isNarrowed, shownId, onShow: setShownId }),
        h(Pager, { trail, next: data.next, isStale, onChange: setTrail }),
      ),
      h("div", { className: "dq-stack" }, h(Pending), h(WaitingTime)),
    ),
    shownId && h(Details, { id: shownId, onChange: refresh, onClose: () => setShownId(null) }),
  );
}

function Totals({ listing: { open, stuck, oldest, now } }) {
  const total = (name, value, className) =>
    h(Card, { className: "dq-total" }, h("dt", null, name), h("dd", { className }, value));
  return h(
    "dl",
    { className: "dq-totals" },
    total("Open", open.toLocaleString()),
    total("Stuck", stuck.toLocaleString(), stuck ? "dq-warning" : undefined),
    total("Oldest", oldest ? duration(now - oldest) : "–"),
  );
}
