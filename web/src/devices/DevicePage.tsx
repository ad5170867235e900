import { useState } from "react";
import { refresh, request } from "../api/client";
import { useDevice, useRole } from "../api/queries";
import { type Credentials, type Device, GASES } from "../api/types";
import { useSite } from "../live/context";
import { href } from "../shell/route";
import { t } from "../text";
import { height, position } from "../text/format";
import { Concentration } from "../ui/Concentration";
import { Form } from "../ui/form";
import { ReadingGrade } from "../ui/ReadingGrade";
import { Empty, Fact, Loaded, Notice, Panel } from "../ui/layout";
import { TimeAndAge } from "../ui/time";
import { ReadingNotes } from "../watch/LatestReadings";
import { ConnectionPanel } from "./ConnectionPanel";
import { CredentialsPanel } from "./CredentialsPanel";
import { DeviceState } from "./DeviceState";
import { GapsPanel, ProblemsPanel, ZeroCheckPanel } from "./diagnostics";
import { readSettings, SettingsFields } from "./SettingsFields";
import { words } from "./words";

export function DevicePage({ id, issued }: { id: string; issued?: Credentials }) {
  const { site } = useSite();
  const device = useDevice(id);
  return (
    <main className="page">
      <Loaded query={device}>
        {(data) =>
          data.site === site.id ? (
            <Details device={data} issued={issued} />
          ) : (
            <Notice tone="error">{words.missing(id)}</Notice>
          )
        }
      </Loaded>
    </main>
  );
}

/** A patch merges objects, so an entry is dropped only by naming it as null. */
const replacing = (before: object, after: object) => ({
  ...Object.fromEntries(Object.keys(before).map((key) => [key, null])),
  ...after,
});

function Details({ device, issued }: { device: Device; issued?: Credentials }) {
  const { site } = useSite();
  const { isAdmin } = useRole();
  const [editing, setEditing] = useState(false);

  async function save(form: FormData) {
    const settings = readSettings(form, site.timezone);
    await request("PATCH", `/devices/${device.id}`, {
      ...settings,
      keys: replacing(device.keys, settings.keys),
      channels: {
        ...replacing(device.channels, {}),
        ...Object.fromEntries(
          Object.entries(settings.channels).map(([gas, channel]) => [
            gas,
            { ...channel, t90_s: channel.t90_s ?? null },
          ]),
        ),
      },
    });
    await refresh("devices");
    setEditing(false);
  }

  return (
    <>
      <header className="row heading">
        <a href={href(device.site, "devices")}>{words.title}</a>
        <h1>{device.id}</h1>
        <DeviceState device={device} />
        {isAdmin && (
          <button aria-expanded={editing} onClick={() => setEditing(!editing)}>
            {words.settings}
          </button>
        )}
      </header>
      {editing && (
        <Panel title={words.settings}>
          <div className="body">
            <Form submit={words.save} onSubmit={save} onCancel={() => setEditing(false)}>
              <SettingsFields settings={device} hj212={false} />
            </Form>
          </div>
        </Panel>
      )}
      <div className="columns">
        <div>
          <Latest device={device} />
          <ProblemsPanel id={device.id} />
          <ZeroCheckPanel id={device.id} />
        </div>
        <div className={issued && "first"}>
          {isAdmin && <CredentialsPanel device={device} issued={issued} />}
          <ConnectionPanel id={device.id} />
          <GapsPanel id={device.id} />
        </div>
      </div>
    </>
  );
}

function Latest({ device: { latest, heard_at } }: { device: Device }) {
  return (
    <Panel title={words.latest}>
      {latest ? (
        <div className="body">
          <p className="row">
            <strong>
              <ReadingGrade reading={latest} />
            </strong>
            <ReadingNotes reading={latest} />
          </p>
          <dl className="stacked values">
            {GASES.map((gas) => (
              <Fact key={gas} label={t.withUnit(t.gases[gas], t.units.ppm)}>
                <Concentration gas={gas} of={latest} />
              </Fact>
            ))}
          </dl>
          <dl>
            <Fact label={words.measured}>
              <TimeAndAge time={latest.time} />
            </Fact>
            <Fact label={words.heard}>
              <TimeAndAge time={heard_at} />
            </Fact>
            <Fact label={t.columns.position}>{position(latest)}</Fact>
            <Fact label={t.columns.height}>{height(latest.height_m)}</Fact>
          </dl>
        </div>
      ) : (
        <Empty>{words.waiting}</Empty>
      )}
    </Panel>
  );
}
