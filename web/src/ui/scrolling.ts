/** For the `ref` of an element that may lie outside what is in view, such as the current tab on a phone. */
export function bringIntoView(element: HTMLElement | null) {
  element?.scrollIntoView({ block: "nearest" });
}
