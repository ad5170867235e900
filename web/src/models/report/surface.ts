import { type RefObject, useCallback, useEffect, useState } from "react";
import { useTheme } from "../../ui/theme";
import type { Colour, Point } from "./blocks";

export type Tone = (colour: Colour) => string;

/** Picks the colour for the theme. It is a new function in each, so that canvases start again. */
export function useTone(): Tone {
  const theme = useTheme();
  return useCallback(([light, dark]) => (theme === "dark" ? dark : light), [theme]);
}

export function useSize(box: RefObject<HTMLElement | null>) {
  const [size, setSize] = useState<Point>([0, 0]);
  useEffect(() => {
    const element = box.current as HTMLElement;
    const observer = new ResizeObserver(() => setSize([element.clientWidth, element.clientHeight]));
    observer.observe(element);
    return () => observer.disconnect();
  }, [box]);
  return size;
}
