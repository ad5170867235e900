import { use } from "react";
import { Account } from "../accounts/Account";
import { Tokens } from "../accounts/Tokens";
import { Users } from "../accounts/Users";
import { useRole } from "../api/queries";
import { Recipients } from "../delivery/Recipients";
import { GasCatalogue } from "../gases/GasCatalogue";
import { Grading } from "../grading/Grading";
import { SiteContext } from "../live/context";
import { Sharing } from "../sharing/Sharing";
import { href, useRoute } from "../shell/route";
import { SiteSettings } from "../sites/SiteSettings";
import { Terrain } from "../terrain/Terrain";
import { bringIntoView } from "../ui/scrolling";
import { ChangeLog } from "./ChangeLog";
import { words } from "./words";

const SECTIONS = {
  site: SiteSettings,
  terrain: Terrain,
  delivery: Recipients,
  sharing: Sharing,
  grading: Grading,
  gases: GasCatalogue,
  users: Users,
  tokens: Tokens,
  log: ChangeLog,
  account: Account,
};
type Section = keyof typeof SECTIONS;
const OF_SITE: Section[] = ["site", "terrain", "delivery", "sharing", "grading"];
const OF_ADMIN: Section[] = ["users", "tokens", "log"];
const OF_ALL: Section[] = ["gases", "account"];

export function SettingsView() {
  const site = use(SiteContext)?.site.id;
  const [wanted] = useRoute().items;
  const offered = [...(site ? OF_SITE : []), ...(useRole().isAdmin ? OF_ADMIN : []), ...OF_ALL];
  const current = offered.find((section) => section === wanted) ?? offered[0] ?? "account";
  const Current = SECTIONS[current];
  return (
    <main className="page settings">
      <nav aria-label={words.title}>
        {offered.map((section) => (
          <a
            key={section}
            ref={section === current ? bringIntoView : undefined}
            href={href(site, "settings", section)}
            aria-current={section === current ? "page" : undefined}
          >
            {words.sections[section]}
          </a>
        ))}
      </nav>
      <div className="stack">
        <h1>{words.sections[current]}</h1>
        <Current />
      </div>
    </main>
  );
}
