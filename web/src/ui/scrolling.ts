/** For the `ref` of the current tab, since on a phone a row of tabs scrolls sideways. */
export function bringIntoView(tab: HTMLElement | null) {
  tab?.scrollIntoView({ block: "nearest", inline: "nearest" });
}
