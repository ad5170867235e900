import { useSyncExternalStore } from "react";

const dark = matchMedia("(prefers-color-scheme: dark)");

function subscribe(onChange: () => void) {
  dark.addEventListener("change", onChange);
  return () => dark.removeEventListener("change", onChange);
}

/** Canvases do not follow CSS, so whatever draws on one starts again when this changes. */
export const useTheme = () => useSyncExternalStore(subscribe, () => (dark.matches ? "dark" : "light"));

export const cssVariable = (name: string) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
