// Light or dark: as the system has it, unless the reader chooses.

import { h, useState } from "../libraries.js";
import { Button } from "./widgets.js";

const themes = ["system", "light", "dark"];
const { dataset } = document.documentElement;
dataset.theme = localStorage.getItem("lode.theme") ?? "system";

export function ThemeButton() {
  const [theme, setTheme] = useState(dataset.theme ?? "");
  const change = () => {
    dataset.theme = themes[(themes.indexOf(theme) + 1) % themes.length];
    localStorage.setItem("lode.theme", dataset.theme);
    setTheme(dataset.theme);
  };
  return h(Button, { class: "quiet", action: change }, `Theme: ${theme}`);
}
