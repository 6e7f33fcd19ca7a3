// A table of events that keeps itself up to date.
import { can, get, poll, query } from "./api.js";
import { fill, h, text } from "./dom.js";
import { badge, button, empty, failure, notice, table } from "./ui.js";
import { clock, day, phrase } from "./words.js";

const FIRST_STRETCH = 20_000;

const searching = () => h("p.empty", "Searching…");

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
  const [element, body, footer] = [h(".journal", searching()), h("tbody"), h("div")];
  const list = table("events", ["Time", ...(can("GET /v1/fleet") ? ["Terminal"] : []), "Event", "Person", "Details"], body);
  const fetchPage = (range) => get(path + query({ ...filter, newest: 1, ...range }), signal);
  // The rows are all that match from the number floor up to the number ceiling.
  let floor, ceiling, seqs = [], room = size, queue = Promise.resolve();
  const inTurn = (step) => () => (queue = queue.then(step, step));

  function show(busy) {
    fill(footer, busy ? searching() : more && floor > 1 && h(".footer", button("plain", null, "Show older", inTurn(older))));
    if (seqs.length === 0) fill(element, busy ? footer : empty("list", "No events"));
    else if (!list.isConnected) fill(element, list, footer);
  }

  // It searches in growing stretches, so that recent matches show at once and an abandoned search stops.
  async function older() {
    try {
      for (let limit = size, stretch = FIRST_STRETCH; limit > 0 && floor > 1; stretch *= 2) {
        const after = Math.max(0, floor - stretch);
        const { events } = await fetchPage({ after, before: floor, limit });
        seqs.push(...events.map((event) => event.seq));
        body.append(...events.map(row));
        limit -= events.length;
        floor = limit > 0 ? after + 1 : seqs.at(-1);
        room = Math.max(room, seqs.length);
        show(true);
      }
    } finally {
      show(false);
    }
  }

  async function newer() {
    if (ceiling === undefined) {
      ceiling = (await get(`${path}?newest&limit=1`, signal)).last;
      floor = ceiling + 1;
      return older();
    }
    const { events, last } = await fetchPage({ after: ceiling, limit: size });
    ceiling = Math.max(last, events[0]?.seq ?? 0);
    if (events.length === 0) return;
    seqs.unshift(...events.map((event) => event.seq));
    body.prepend(...events.map(row));
    // After a full page there may be a gap, so what lies below it goes.
    const keep = events.length === size ? size : room;
    if (seqs.length >= keep) floor = seqs[keep - 1];
    for (; seqs.length > keep; seqs.pop()) body.lastChild.remove();
    show(false);
  }

  poll(1000, signal, inTurn(newer), (error) => seqs.length === 0 && fill(element, notice("bad", failure(error))));
  return element;
}
