// A table of events that keeps itself up to date.
import { can, get, poll, query } from "./api.js";
import { fill, h, text } from "./dom.js";
import { badge, button, empty, failure, notice, table } from "./ui.js";
import { clock, day, phrase } from "./words.js";

const looks = new Map(Object.entries({
  granted: ["good", "yes"], denied: ["bad", "no"], alarm: ["warn", "warning"], alarm_cleared: ["plain", "yes"], door: ["plain", "door"],
  enrolled: ["plain", "enrol"], updated: ["plain", "person"], removed: ["plain", "bin"], exported: ["plain", "download"],
}));

function row(event) {
  const { terminal, ...detail } = event.detail ?? {};
  const kind = event.result || event.type;
  const [tone, symbol] = looks.get(kind) ?? ["plain", "info"];
  const notes = [
    event.score && `score ${event.score.toFixed(1)}`,
    event.latency_ms && `${Math.round(event.latency_ms)} ms`,
    ...Object.entries(can("GET /v1/fleet") ? detail : event.detail ?? {}).map(([key, value]) => (key === "message" ? value : `${key}: ${value}`)),
    event.actor && `by ${event.actor}`,
  ].filter(Boolean);
  const known = event.person_id && event.type !== "removed" && can("GET /v1/people/{id}");
  return h("tr",
    h("td.when", h("time", { dateTime: event.time }, h("span.muted.day", day(event.time)), clock(event.time))),
    can("GET /v1/fleet") && h("td.where", h("strong", text(terminal))),
    h("td.kind", badge(tone, phrase(kind), symbol)),
    h("td.who", event.person && (known ? h("a", { href: `#/people/${event.person_id}` }, text(event.person)) : text(event.person))),
    h("td.what", event.reason && event.reason !== "match" && h("span", phrase(event.reason)), notes.map((note) => h("span.muted.note", text(note)))));
}

/** Shows the newest size events that the filter selects. With more set, older ones can be added. */
export function journal(signal, { path = "/v1/events", filter = {}, size, more = false }) {
  const [element, body, footer] = [h(".journal", h("p.empty", "Searching…")), h("tbody"), h("div")];
  const list = table("events", ["Time", ...(can("GET /v1/fleet") ? ["Terminal"] : []), "Event", "Person", "Details"], body);
  const fetchPage = (range) => get(path + query({ ...filter, newest: 1, limit: size, ...range }), signal);
  let after, seqs = [], room = size, exhausted = false;

  function show() {
    fill(footer, more && !exhausted && h(".footer", button("plain", null, "Show older", older)));
    if (!list.isConnected || seqs.length === 0) fill(element, seqs.length > 0 ? [list, footer] : empty("list", "No events"));
  }

  async function older() {
    const { events } = await fetchPage({ before: seqs.at(-1) });
    seqs.push(...events.map((event) => event.seq));
    body.append(...events.map(row));
    room = Math.max(room, seqs.length);
    exhausted = events.length < size;
    show();
  }

  async function newer() {
    const { events, last } = await fetchPage({ after });
    const first = after === undefined;
    after = Math.max(last, events[0]?.seq ?? 0);
    if (events.length === 0 && !first) return;
    // After a full page there may be a gap, so what lies below it goes.
    const keep = events.length === size ? size : room;
    seqs.unshift(...events.map((event) => event.seq));
    body.prepend(...events.map(row));
    exhausted = (first || exhausted) && events.length < size && seqs.length <= keep;
    for (; seqs.length > keep; seqs.pop()) body.lastChild.remove();
    show();
  }

  poll(1000, signal, newer, (error) => after === undefined && fill(element, notice("bad", failure(error))));
  return element;
}
