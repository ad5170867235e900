import { refresh, request } from "../api/client";
import { useDevice, useRole } from "../api/queries";
import type { Credentials, Device } from "../api/types";
import { useSite } from "../live/context";
import { href } from "../shell/route";
import { Ask } from "../ui/Dialog";
import { Loaded, Notice } from "../ui/layout";
import { ConnectionPanel } from "./ConnectionPanel";
import { CredentialsPanel } from "./CredentialsPanel";
import { DeviceState } from "./DeviceState";
import { GapsPanel, ProblemsPanel, ZeroCheckPanel } from "./diagnostics";
import { FirstContact } from "./FirstContact";
import { LatestPanel } from "./LatestPanel";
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
  }

  return (
    <>
      <header className="row heading">
        <a className="above" href={href(device.site, "devices")}>
          {words.title}
        </a>
        <h1>{device.id}</h1>
        <DeviceState device={device} />
        {isAdmin && (
          <Ask label={words.settings} wide submit={words.save} onSubmit={save}>
            <SettingsFields settings={device} hj212={false} />
          </Ask>
        )}
      </header>
      <FirstContact device={device} />
      <div className="columns">
        <div>
          <LatestPanel device={device} />
          <ProblemsPanel id={device.id} />
          <ZeroCheckPanel id={device.id} />
          <GapsPanel id={device.id} />
        </div>
        <div className={issued && "first"}>
          {isAdmin && <CredentialsPanel device={device} issued={issued} />}
          <ConnectionPanel id={device.id} />
        </div>
      </div>
    </>
  );
}
