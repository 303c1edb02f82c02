// Keeps the bearer token for the life of the tab, and asks for it.

const key = `lode.token ${location.pathname}`;
const dialog = document.getElementById("token");
const form = dialog.querySelector("form");
let asking = null;

export const token = () => sessionStorage.getItem(key);

// replaceToken resolves once the reader has given a token after the refused one.
export async function replaceToken(refused) {
  if (token() !== refused) return;
  asking ??= new Promise((resolve) => {
    dialog.querySelector("[role=alert]").textContent = refused ? "The server refused that token." : "";
    dialog.onclose = () => asking && !dialog.open && dialog.showModal(); // nothing works without it
    form.onsubmit = () => {
      sessionStorage.setItem(key, form.elements.token.value.trim());
      form.reset();
      asking = null;
      resolve();
    };
    dialog.showModal();
  });
  await asking;
}
