import { call } from "../lib/api.js";
import { commandButton } from "../lib/commands.js";
import { h, redraw } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { journal } from "../lib/journal.js";
import { onStatus, refreshStatus } from "../lib/status.js";
import { card, heading, link, notice, tile } from "../lib/ui.js";
import { doorWords, number, phrase, sentence } from "../lib/words.js";

const offered = { lockdown: ["release"], hold_open: ["release", "lockdown"] };
const activities = { idle: "Ready", card: "Ready", looking: "Reading an eye", checking: "Reading an eye", wait: "Pausing" };

export default function door(signal) {
  async function send(command) {
    await call("POST", "/v1/door", command);
    await refreshStatus();
  }
  const [state, controls, alarms, tiles] = [h(".door-state", { role: "status" }), h(".actions"), h(".stack"), h(".tiles")];
  const drawState = redraw(state, ([tone, symbol, title, note, open]) =>
    [h(`.disc.${tone}`, icon(symbol)), h("div", h("strong", title), h("p.muted", note, open && " The door stands open."))]);
  const drawControls = redraw(controls, ([id, actions]) => actions.map((action) => commandButton(action, id, send)));
  const drawAlarms = redraw(alarms, (list) => list.map((alarm) => notice("warn", h("strong", phrase(alarm.code)), " · ", sentence(alarm.message))));
  const drawTiles = redraw(tiles, (list) => list.map((values) => tile(...values)));

  onStatus(signal, ({ id, door: lock, mode, alarms: raised, terminal: { phase }, people }) => {
    drawState([...doorWords(lock, mode), lock.open]);
    drawControls([id, offered[lock.override] ?? (mode === "checkpoint" ? ["lockdown"] : ["unlock", "hold_open", "lockdown"])]);
    drawAlarms(raised);
    drawTiles([
      ["Terminal", activities[phase] ?? phrase(phase), phase === "out_of_service" ? "bad" : "plain"],
      ["Mode", phrase(mode)],
      ["People", number(people)],
      ["Alarms", raised.length || "None", raised.length ? "warn" : "plain"],
    ]);
  });
  return [
    heading("Door"), alarms, h("section.card.door", state, controls), tiles,
    card(["Latest at the door", link("quiet", "#/events", null, "See all")], journal(signal, { filter: { type: ["decision", "door", "alarm", "alarm_cleared"] }, size: 7 })),
  ];
}
