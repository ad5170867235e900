import { chooseLanguage, type Language, language } from "../text/language";
import { Choice } from "../ui/form";
import { chooseTheme, type ThemeChoice, useThemeChoice } from "../ui/theme";
import { words } from "./words";

// Each in its own words, so that it can be found from the other.
const LANGUAGES: [Language, string][] = [
  ["en", "English"],
  ["zh", "中文"],
];
const THEMES = Object.entries(words.themes) as [ThemeChoice, string][];

/** Kept by the browser, not with the account. */
export const Preferences = () => (
  <>
    <Choice label={words.language} options={LANGUAGES} value={language} onChange={chooseLanguage} />
    <Choice label={words.theme} options={THEMES} value={useThemeChoice()} onChange={chooseTheme} />
  </>
);
