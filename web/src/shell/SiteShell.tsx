import { lazy, Suspense, useLayoutEffect, useMemo, useState } from "react";
import { AlarmsView } from "../alarms/AlarmsView";
import { AlarmCount, Announcer } from "../alarms/Announcer";
import type { LimitSet, Site } from "../api/types";
import { DevicePage } from "../devices/DevicePage";
import { DevicesView } from "../devices/DevicesView";
import { NewDevice } from "../devices/NewDevice";
import { SiteContext, useLive, useSite } from "../live/context";
import { Feed } from "../live/feed";
import { BREATHING_HEIGHT_M } from "../map/bands";
import { SiteForm } from "../sites/SiteForm";
import { t } from "../text";
import { local } from "../text/format";
import { Icon } from "../ui/Icon";
import { Boundary, Empty } from "../ui/layout";
import { WatchView } from "../watch/WatchView";
import { href, useRoute } from "./route";
import { TopBar } from "./TopBar";

const TABS = ["map", "alarms", "devices", "handover"] as const;

const HandoverView = lazy(async () => ({ default: (await import("../handover/HandoverView")).HandoverView }));

/** Follows a site's stream in every view, so that alarms sound wherever the user is. */
export function SiteShell({ site, limits }: { site: Site; limits: LimitSet }) {
  const [feed] = useState(() => new Feed(site.id));
  const context = useMemo(() => ({ site, limits, feed }), [site, limits, feed]);
  return (
    <SiteContext value={context}>
      <Views />
    </SiteContext>
  );
}

function Views() {
  const { site, feed } = useSite();
  const { view, items } = useRoute();
  const [device] = items;
  const link = useLive((live) => live.link);
  const [heightM, setHeightM] = useState(BREATHING_HEIGHT_M);
  useLayoutEffect(() => feed.start(heightM), [feed, heightM]);

  function content() {
    if (view === "alarms") return <AlarmsView />;
    if (view === "devices") return device ? <DevicePage id={device} /> : <DevicesView />;
    if (view === "handover") return <HandoverView />;
    if (view === "new-device") return <NewDevice />;
    if (view === "new-site")
      return (
        <main className="page narrow">
          <SiteForm onCancel={() => history.back()} />
        </main>
      );
    return <WatchView heightM={heightM} onHeight={setHeightM} />;
  }

  return (
    <div className={`app link-${link}`}>
      <TopBar site={site.id}>
        <nav>
          {TABS.map((tab) => (
            <a key={tab} href={href(site.id, tab)} aria-current={tab === view ? "page" : undefined}>
              {t.shell.views[tab]}
              {tab === "alarms" && <AlarmCount />}
            </a>
          ))}
        </nav>
        <span className={`state ${link}`} role="status">
          {t.shell.link[link]}
        </span>
        <Clock />
        <Announcer />
      </TopBar>
      {link === "lost" && (
        <p className="lost-banner" role="alert">
          <Icon name="warning" />
          <span>
            <strong>{t.shell.lost}</strong> {t.shell.lostDetail}
          </span>
        </p>
      )}
      <Boundary key={`${view}/${device ?? ""}`}>
        <Suspense fallback={<Empty>{t.loading}</Empty>}>{content()}</Suspense>
      </Boundary>
    </div>
  );
}

function Clock() {
  const { site } = useSite();
  const time = useLive((live) => local(live.nowS, site.timezone).time);
  return (
    <span className="clock">
      {time}
      <small>{site.timezone}</small>
    </span>
  );
}
