import { watch } from "./api.js";
import { h } from "./dom.js";
import { screen } from "./screen.js";

/** What the kiosk shows now. */
export function kioskPreview(signal, onState) {
  const display = screen();
  watch("/kiosk/view", {
    signal,
    onUpdate(update) {
      display.update(update);
      onState?.(update.state);
    },
    onLost: () => display.lose(),
  });
  return h(".preview", display.element);
}
