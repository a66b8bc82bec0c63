// The list of questions, its filters and its pages.

import { command, moment, progress, Status, Trouble } from "./parts.js";
import { step, useKeptPlace } from "./place.js";
import { Button, h, Input, Label, Select, SelectOption } from "./sdk.js";

export const NO_FILTERS = { state: "", platform: "", tag: "" };

const STATES = Object.entries({
  "": "All",
  open: "Open",
  stuck: "Stuck",
  queued: "Queued",
  sending: "Sending",
  sent: "Waiting",
  unknown: "Unconfirmed",
  answered: "Answered",
  expired: "Expired",
  cancelled: "Cancelled",
});

export function Filters({ filters, listing, onChange }) {
  const choice = (title, name, options) =>
    h(
      Label,
      // Or a click on an option would count as one on the label, and open the menu again.
      { onClick: (event) => event.preventDefault() },
      title,
      h(
        Select,
        { value: filters[name], onValueChange: (value) => onChange({ [name]: value }) },
        options.map(([value, label]) => h(SelectOption, { key: value, value }, label)),
      ),
    );
  return h(
    "div",
    { role: "search", className: "dq-filters" },
    choice("State", "state", STATES),
    choice("Platform", "platform", [["", "All"], ...listing.platforms.map((name) => [name, name])]),
    h(
      Label,
      null,
      "Tag",
      h(Input, {
        list: "dq-tags",
        placeholder: "Any",
        autoCapitalize: "none",
        value: filters.tag,
        onChange: (event) => onChange({ tag: event.target.value }),
      }),
    ),
    h("datalist", { id: "dq-tags" }, listing.tags.map((value) => h("option", { key: value, value }))),
  );
}

export function Questions({ listing, isStale, isNarrowed, shownId, onShow }) {
  const { questions, now, searched_to: searchedTo } = listing;
  const list = useKeptPlace(shownId);
  return h(
    "div",
    { ref: list, tabIndex: -1, "aria-busy": isStale, className: "dq-list", onKeyDown: step },
    h(
      "ul",
      null,
      // A question that closes becomes a new row, so the reader is not carried off with it.
      questions.map((question) =>
        h(Row, { key: `${question.id} ${question.outcome}`, question, now, onShow }),
      ),
    ),
    searchedTo
      ? h("p", { className: "dq-empty" }, `Searched back to ${moment(searchedTo)}. Next goes on.`)
      : !questions.length && h(Nothing, { isNarrowed }),
  );
}

function Row({ question, now, onShow }) {
  const { id, code, outcome, platform, tag, trouble } = question;
  const facts = [code, platform, tag && `#${tag}`].filter(Boolean).join(" · ");
  return h(
    "li",
    null,
    h(
      "button",
      { type: "button", className: "dq-row", "aria-haspopup": "dialog", onClick: () => onShow(id) },
      h("span", { className: "dq-text dq-title", dir: "auto" }, question.question),
      h(Status, { question }),
      h("span", { className: "dq-line dq-text" }, progress(question, now)),
      h(Trouble, { trouble, isClosed: Boolean(outcome) }),
      h("span", { className: "dq-line dq-facts" }, facts),
    ),
  );
}

function Nothing({ isNarrowed }) {
  if (isNarrowed) return h("p", { className: "dq-empty" }, "No question matches.");
  return h(
    "p",
    { className: "dq-empty" },
    "No questions yet. Ask one from a terminal:",
    command('deferred-questions ask "Deploy?" Yes No'),
  );
}

export function Pager({ trail, next, isStale, onChange }) {
  if (!trail.length && !next) return null;
  // Not `disabled`, which would drop the focus on reaching the last page.
  const turn = (label, to) =>
    h(
      Button,
      {
        size: "sm",
        outlined: true,
        "aria-disabled": !to || isStale,
        onClick(event) {
          if (!to || isStale) return;
          onChange(to);
          event.currentTarget.closest(".dq-card").scrollIntoView();
        },
      },
      label,
    );
  return h(
    "nav",
    { "aria-label": "Pages", className: "dq-actions dq-pager" },
    turn("Previous", trail.length > 0 && trail.slice(0, -1)),
    h("span", { role: "status", className: "dq-quiet" }, `Page ${trail.length + 1}`),
    turn("Next", next && [...trail, next]),
  );
}
