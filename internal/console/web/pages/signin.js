import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { failure, field, form, notice } from "../lib/ui.js";

/** The fields for choosing a password, and a function that reads it. */
export function newPassword() {
  const input = (name) => h("input", { name, type: "password", required: true, minLength: 12, maxLength: 256, autocomplete: "new-password" });
  const [first, second] = [input("chosen"), input("again")];
  const read = () => {
    if (first.value !== second.value) throw new Error("The two passwords differ.");
    return first.value;
  };
  return [[field("New password", first, "At least 12 characters. A few words make a good one."), field("New password again", second)], read];
}

export default function signIn(link, problem, enter) {
  const invited = link.has("invite");
  const name = field("Name", h("input", {
    name: "name", required: true, autocomplete: "username", autocapitalize: "none", dir: "auto", value: link.get("name") ?? "", readOnly: invited,
  }));
  const submit = async (credentials) => enter(await call("POST", "/session", credentials));
  const [fields, chosen] = newPassword();
  const content = invited
    ? [h("h1", "Choose a password"), form([name, fields], "Save and sign in", () => submit({ token: link.get("invite"), new_password: chosen() }))]
    : [
      h("h1", "Sign in"),
      problem && notice("bad", failure(problem)),
      form([name, field("Password", h("input", { name: "password", type: "password", required: true, autocomplete: "current-password" }))],
        "Sign in", (typed) => submit({ name: typed.name.value, password: typed.password.value })),
      h("small.muted", "No password yet, or lost it? On the terminal, run ", h("code", "limbus console invite"),
        ". For the demo or a fleet, open the link that its command prints."),
    ];
  return h("main.gate", h(".brand", h("img", { src: "/web/icon.svg", alt: "" }), "Limbus"), h(".card.stack", content));
}
