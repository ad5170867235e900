import type { ComponentProps } from "react";
import { Icon } from "./Icon";

export function save(href: string, name = "") {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

export const Download = ({ children, ...link }: ComponentProps<"a">) => (
  <a className="button" download {...link}>
    <Icon name="download" />
    {children}
  </a>
);
