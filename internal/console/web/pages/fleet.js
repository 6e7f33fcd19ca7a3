// Only `limbus fleet console` offers this page's routes.
import { call, get, poll } from "../lib/api.js";
import { commandButton } from "../lib/commands.js";
import { fill, h, redraw, text } from "../lib/dom.js";
import { journal } from "../lib/journal.js";
import { badge, card, check, empty, failure, heading, notice, pager, search, table, tile, toast } from "../lib/ui.js";
import { count, doorWords, moment, number, phrase, sentence } from "../lib/words.js";

const PAGE = 50;

/** What a row shows, and nothing that changes with every report. */
function summary({ id, groups, online, well, drift, health }) {
  const door = online && health && doorWords({ fire: health.override === "fire", override: health.override, unlocked: health.door === "unlocked" });
  return {
    id, online, well, door: door && door.slice(0, 3), groups: groups ?? [], people: health?.people, version: health?.version,
    override: online && health?.override, alarms: (online && health?.alarms) || [],
    notes: [...(online ? [] : [health ? `Last seen ${moment(health.time)}` : "Never seen"]), ...(health ? drift ?? [] : [])],
  };
}

function report(results) {
  const failed = results.filter((result) => result.error);
  const done = `Done at ${number(results.length - failed.length)} of ${count(results.length, "terminal")}.`;
  if (failed.length === 0) return toast("good", done);
  return notice("bad", h("strong", done), [...Map.groupBy(failed, (result) => result.error)].map(([error, list]) =>
    h("div", text(list.map((result) => result.terminal).join(", ")), ": ", text(error))));
}

export default function fleet(signal) {
  const [tiles, lost, outcome, orders, list] = [h(".tiles"), h(".stack"), h(".stack", { role: "alert" }), h(".actions.orders"), h("div")];
  const [box, troubled] = [search("Terminal or group"), check({ name: "troubled" }, "Only those that need attention")];
  const picked = new Set();
  let all = [], shown = [], offset = 0;

  const pick = (ids, label, checked) => h("input", {
    type: "checkbox", "aria-label": label, checked,
    onchange(event) {
      for (const id of ids()) picked[event.target.checked ? "add" : "delete"](id);
      show();
    },
  });
  const row = ([t, checked]) => h("tr",
    h("td.pick", pick(() => [t.id], t.id, checked)),
    h("td.who", h("strong", text(t.id)), " ", t.groups.map((group) => h("span.tag", text(group)))),
    h("td", t.online ? badge("good", "Online") : badge("bad", "Offline", "off")),
    h("td", t.door && badge(t.door[0], t.door[2], t.door[1])),
    h("td.wide", t.people !== undefined && number(t.people)),
    h("td.wide", text(t.version ?? "")),
    h("td.trouble", t.alarms.map((alarm) => h("span", { title: alarm.message }, badge("warn", phrase(alarm.code), "warning"))),
      t.notes.map((note) => h("small.muted", text(sentence(note))))));

  const drawTiles = redraw(tiles, (values) => values.map((value) => tile(...value)));
  const drawList = redraw(list, ({ rows, total, every }) => total === 0 ? empty("fleet", "No terminals") : [
    table("terminals", [pick(() => shown.map((t) => t.id), "All that match", every), "Terminal", "Link", "Door", "People", "Version", "Needs attention"],
      h("tbody", rows.map(row))),
    pager(offset, PAGE, total, show),
  ]);
  const drawOrders = redraw(orders, (terminals) => {
    const target = terminals.length === 1 ? terminals[0] : count(terminals.length, "terminal");
    async function send(order) {
      fill(outcome, report(await call("POST", "/v1/fleet/door", { ...order, terminals })));
      await refresh();
    }
    const buttons = ["unlock", "hold_open", "lockdown", "release"].map((action) => commandButton(action, target, send, true));
    for (const button of buttons) button.disabled = terminals.length === 0;
    return [buttons, h("span.muted", terminals.length > 0 ? `${number(terminals.length)} selected` : "Select terminals to give an order.")];
  });

  function show(from = offset) {
    const wanted = box.value.trim().toLowerCase();
    shown = all.filter((t) => (!troubled.control.checked || !t.well) && [t.id, ...t.groups].some((name) => name.toLowerCase().includes(wanted)));
    offset = from < shown.length ? from : 0;
    const counted = (label, tone, test) => [label, number(all.filter(test).length), all.some(test) ? tone : "plain"];
    drawTiles([
      counted("Online", "plain", (t) => t.online),
      counted("Offline", "bad", (t) => !t.online),
      counted("With alarms", "warn", (t) => t.alarms.length > 0),
      counted("Locked down", "bad", (t) => t.override === "lockdown"),
    ]);
    drawList({ rows: shown.slice(offset, offset + PAGE).map((t) => [t, picked.has(t.id)]), total: shown.length, every: shown.every((t) => picked.has(t.id)) });
    drawOrders(shown.filter((t) => picked.has(t.id)).map((t) => t.id)); // an order never goes to a terminal that the filter hides
  }

  async function refresh() {
    all = (await get("/v1/fleet", signal)).terminals.map(summary);
    fill(lost);
    show();
  }
  poll(2000, signal, refresh, (error) => fill(lost, notice("bad", h("strong", "What you see may be out of date. "), failure(error))));
  return [
    heading("Fleet", ["For people and settings, use ", h("code", "limbus fleet"), "."]), lost, tiles, outcome,
    card(null, h(".toolbar", { oninput: () => show(0) }, box, troubled), orders, list),
    card("Events since this console started", journal(signal, { path: "/v1/fleet/events", size: 20 })),
  ];
}
