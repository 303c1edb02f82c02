// Shows the page that the address names: #/new, #/{session id}, or the list.

import { clearProblem } from "./notice.js";
import { sessionPage } from "./session.js";
import { selectSession } from "./sessions.js";
import { startPage } from "./start.js";
import "./theme.js";

const main = document.getElementById("main");
let leaving = new AbortController();

function route() {
  leaving.abort();
  leaving = new AbortController();
  const id = /^#\/(\w{32})$/.exec(location.hash)?.[1];
  document.title = "lode";
  document.body.classList.toggle("home", !id && location.hash !== "#/new");
  clearProblem();
  main.replaceChildren(id ? sessionPage(id, leaving.signal) : startPage);
  selectSession(id);
}

addEventListener("hashchange", () => {
  route();
  main.focus();
});
document.getElementById("skip").addEventListener("click", () => main.focus());
route();
