// Light or dark: as the system has it, unless the reader chooses.

const themes = ["system", "light", "dark"];
const button = document.getElementById("theme");

function apply(theme) {
  document.documentElement.dataset.theme = theme;
  button.textContent = `Theme: ${theme}`;
}

button.addEventListener("click", () => {
  const next = themes[(themes.indexOf(document.documentElement.dataset.theme) + 1) % themes.length];
  localStorage.setItem("lode.theme", next);
  apply(next);
});
apply(localStorage.getItem("lode.theme") ?? "system");
