import { type ReactNode, useState } from "react";
import { AlarmCount } from "../alarms/Announcer";
import { useRole, useSites } from "../api/queries";
import { OpenMark } from "../incidents/IncidentsView";
import { SharedSite } from "../sharing/Guest";
import { words as sites } from "../sites/words";
import { t } from "../text";
import { Icon, IconButton } from "../ui/Icon";
import { bringIntoView } from "../ui/scrolling";
import logo from "./logo.svg";
import { go, href, useRoute } from "./route";
import { UserMenu } from "./UserMenu";
import { words } from "./words";

type Tab = keyof typeof words.views;

const TABS = Object.keys(words.views) as Tab[];
const TABS_WITHOUT_SITE: Tab[] = ["map", "models", "settings"];
const TAB_OF_FORM: Partial<Record<string, Tab>> = { "new-device": "devices", "new-incident": "incidents" };

export const Brand = () => (
  <span className="brand">
    <img src={logo} alt="" />
    <span>{t.product}</span>
  </span>
);

export function TopBar({ site, children }: { site?: string; children?: ReactNode }) {
  const { view } = useRoute();
  const current = TAB_OF_FORM[view] ?? view;
  // On a phone the map needs the room, so there the tabs wait behind a button.
  const [isMenuOpen, setMenuOpen] = useState(false);
  const { isGuest, isHeld } = useRole();
  if (isGuest) {
    return (
      <header className="top-bar">
        <Brand />
        <SharedSite />
        {children}
        <UserMenu site={site} />
      </header>
    );
  }
  // Models run on files, which belong to no site.
  const tabs = (site ? TABS : TABS_WITHOUT_SITE).filter((tab) => !(isHeld && tab === "models"));
  return (
    <header className={isMenuOpen ? "top-bar menu-open" : "top-bar"}>
      <Brand />
      <button
        className="square menu"
        aria-label={words.sections}
        aria-expanded={isMenuOpen}
        onClick={() => setMenuOpen(!isMenuOpen)}
      >
        <Icon name="menu" />
      </button>
      <Sites site={site} />
      <nav aria-label={words.sections} onClick={() => setMenuOpen(false)}>
        {tabs.map((tab) => (
          <a
            key={tab}
            ref={tab === current ? bringIntoView : undefined}
            href={href(site, tab)}
            aria-current={tab === current ? "page" : undefined}
          >
            {words.views[tab]}
            {tab === "alarms" && <AlarmCount />}
            {tab === "incidents" && site && <OpenMark site={site} />}
          </a>
        ))}
      </nav>
      {children}
      <UserMenu site={site} />
    </header>
  );
}

function Sites({ site }: { site?: string }) {
  const all = useSites().data?.items ?? [];
  const { isAdmin } = useRole();
  const retired = all.filter(({ retired_at }) => retired_at);
  const options = (some: typeof all) =>
    some.map(({ id, name }) => (
      <option key={id} value={id}>
        {name}
      </option>
    ));
  return (
    <span className="row sites">
      {all.length > 0 && (
        <select
          aria-label={words.site}
          value={site ?? ""}
          onChange={(event) => go(event.target.value, "map")}
        >
          {!site && <option value="">{t.choose}</option>}
          {options(all.filter((each) => !retired.includes(each)))}
          {retired.length > 0 && <optgroup label={sites.retired}>{options(retired)}</optgroup>}
        </select>
      )}
      {site && isAdmin && <IconButton name="plus" label={sites.add} onClick={() => go(site, "new-site")} />}
    </span>
  );
}
