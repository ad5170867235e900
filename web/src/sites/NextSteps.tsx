import { href } from "../shell/route";
import { words } from "./words";

export function NextSteps({ site }: { site: string }) {
  const { title, terminal, ground, team } = words.steps;
  const steps = [
    [href(site, "new-device"), ...terminal],
    [href(site, "map", "layers"), ...ground],
    [href(site, "settings", "users"), ...team],
  ];
  return (
    <nav className="steps" aria-label={title}>
      {steps.map(([to, name, detail]) => (
        <a key={to} href={to} className="panel">
          <strong>{name}</strong>
          <span className="quiet">{detail}</span>
        </a>
      ))}
    </nav>
  );
}
