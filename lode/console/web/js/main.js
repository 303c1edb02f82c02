// Starts the page. The modules in data/ know the server and the browser's storage, and those in views/ draw what they hold.

import { Account } from "./data/account.js";
import { h, render } from "./libraries.js";
import { App } from "./views/app.js";

document.body.replaceChildren();
render(h(App, { account: new Account() }), document.body);
