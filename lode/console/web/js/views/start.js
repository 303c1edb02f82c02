// The form that starts a session. It keeps its settings for the next one.

import * as orders from "../data/orders.js";
import { creationOf, newSession } from "../data/settings.js";
import { h, useRef } from "../libraries.js";
import { checkFields, group, SettingsFields, textField } from "./fields.js";
import { useDraft, useForm, useOrders, useUser } from "./hooks.js";
import { useAttaching } from "./images.js";
import { OrderView } from "./unsent.js";
import { Button, submitting } from "./widgets.js";

const verifications = [["check", "It passes its check"], ["published", "It is published"], ["lun", "lun builds it"]];

export function StartPage() {
  const { me, outbox } = useUser();
  const [form, edit] = useForm("start", newSession(me));
  const draft = useDraft("");
  const task = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const attaching = useAttaching(draft, () => task.current?.focus());
  const placed = useOrders().filter((order) => order.kind === "start");
  const starting = placed.some((order) => !order.refusal);
  const start = () => {
    outbox.place(orders.start(draft.value, creationOf(form), draft.name));
    location.hash = "#/new"; // a wide window shows the form beside the list too
  };
  const onInput = (/** @type {{currentTarget: HTMLTextAreaElement}} */ event) => draft.edit({ text: event.currentTarget.value });

  return h("form", { class: "start form", onSubmit: submitting(start) },
    h("header", null,
      h("a", { class: "back", href: "#/" }, "Sessions"),
      h("h1", null, "Start a session"),
      h("p", { class: "note" }, "The agent works in a private checkout. The branch changes only when it publishes."),
    ),
    h("fieldset", { class: "form", disabled: starting },
      h("label", null, "Task",
        h("textarea", { ref: task, rows: 4, placeholder: "What should it do?", required: draft.value.pictures.length > 0, value: draft.value.text, onInput, onPaste: attaching.onPaste }),
      ),
      h("div", { class: "attaching" }, attaching.button, attaching.list),
      textField("Repository", form.url, (url) => edit({ url }), { required: true, placeholder: "https://github.com/acme/shop" }),
      h("div", { class: "row" },
        textField("Branch", form.branch, (branch) => edit({ branch }), { required: true }),
        textField("Project directory", form.path, (path) => edit({ path }), { placeholder: "The root" }),
        textField("Ask before these tools", form.approve, (approve) => edit({ approve }), { placeholder: "Such as bash, publish" }),
      ),
      group("Before it may finish, verify that", checkFields(form.verify, (verify) => edit({ verify }), verifications)),
      h(SettingsFields, { form, edit, tools: me.tools, model: me.defaultModel || "provider/name", goals: true }),
    ),
    h("footer", { class: "form" },
      placed.map((order) => h(OrderView, { key: order.key, order })),
      h("div", { class: "actions" }, h(Button, { class: "primary", off: starting }, "Start")),
    ),
  );
}
