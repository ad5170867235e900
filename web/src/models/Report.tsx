import "../styles/runs.css";
import { useQuery } from "@tanstack/react-query";
import { createElement, type ReactNode, useState } from "react";
import { getText } from "../api/client";
import { jobFile } from "../api/jobs";
import { said } from "../text/said";
import { Dialog } from "../ui/Dialog";
import { Loaded } from "../ui/layout";
import { words } from "./words";

// A plugin writes the report, and users' files feed it. So none of its markup enters the page: it is drawn
// anew from these elements, their text, and pictures that are inline.
const ELEMENTS = new Set(
  "p b pre dl div dt dd figure figcaption table caption thead tbody tr th td".split(" "),
);
const CLASSES: Partial<Record<string, string>> = {
  number: "number",
  note: "quiet",
  warning: "warned",
  generated: "generated",
};
const INLINE_PICTURE = /^data:image\/(png|webp);base64,/;

function drawn(node: Node, key: number): ReactNode {
  if (!(node instanceof Element)) {
    const text = node instanceof Text ? node.data : "";
    return text.trim() ? text.replace(text.trim(), said) : null;
  }
  const { localName: name, className } = node;
  const children = [...node.childNodes].map(drawn);
  if (name === "h2") return <h3 key={key}>{children}</h3>;
  if (name === "img") {
    const source = node.getAttribute("src") ?? "";
    return (
      INLINE_PICTURE.test(source) && (
        <Picture
          key={key}
          source={source}
          caption={said(node.getAttribute("alt") ?? "")}
          isMoving={className === "moving"}
        />
      )
    );
  }
  if (!ELEMENTS.has(name)) return null;
  if (className === "table")
    return (
      <div key={key} className="scroll" tabIndex={0}>
        {children}
      </div>
    );
  // The corner of a table has no heading.
  return createElement(
    name === "th" && !node.textContent.trim() ? "td" : name,
    { key, className: CLASSES[className] },
    children,
  );
}

function Picture({ source, caption, isMoving }: { source: string; caption: string; isMoving: boolean }) {
  const [isLarge, setLarge] = useState(false);
  const picture = <img src={source} alt={caption} />;
  return (
    <>
      <button
        className={isMoving ? "picture moving" : "picture"}
        title={words.enlarge}
        onClick={() => setLarge(true)}
      >
        {picture}
      </button>
      {isLarge && (
        <Dialog title={caption} className="enlarged" onClose={() => setLarge(false)}>
          {picture}
        </Dialog>
      )}
    </>
  );
}

function redraw(html: string) {
  const main = new DOMParser().parseFromString(html, "text/html").querySelector("main");
  return [...(main?.childNodes ?? [])].map(drawn);
}

/** A run's figures, maps, charts and tables, in the page's own theme and language. */
export function Report({ job }: { job: string }) {
  const report = useQuery({
    queryKey: ["report", job],
    queryFn: async () => redraw(await getText(jobFile(job, "report.html"))),
    structuralSharing: false,
    staleTime: Infinity,
  });
  return <Loaded query={report}>{(parts) => <div className="report">{parts}</div>}</Loaded>;
}
