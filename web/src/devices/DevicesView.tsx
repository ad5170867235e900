import { useDevices, useRole } from "../api/queries";
import { useSite } from "../live/context";
import { href } from "../shell/route";
import { t } from "../text";
import { position } from "../text/format";
import { ReadingGrade } from "../ui/ReadingGrade";
import { Empty, Loaded, Panel, Table } from "../ui/layout";
import { Age } from "../ui/time";
import { DeviceState } from "./DeviceState";

export function DevicesView() {
  const { site } = useSite();
  const devices = useDevices(site.id, true);
  const add = useRole().isAdmin && (
    <a className="button primary" href={href(site.id, "new-device")}>
      {t.devices.add}
    </a>
  );
  return (
    <main className="page">
      <Panel title={t.devices.title} tools={add} className="devices">
        <Loaded query={devices}>
          {({ items }) =>
            items.length === 0 ? (
              <Empty>{t.devices.empty}</Empty>
            ) : (
              <Table
                columns={[
                  t.columns.terminal,
                  t.columns.state,
                  t.devices.heard,
                  t.devices.latest,
                  t.columns.position,
                ]}
              >
                {items.map((device) => (
                  <tr key={device.id}>
                    <td>
                      <a href={href(site.id, "devices", device.id)}>{device.id}</a>
                    </td>
                    <td>
                      <DeviceState device={device} />
                    </td>
                    <td>
                      <Age time={device.heard_at} />
                    </td>
                    <td>{device.latest ? <ReadingGrade reading={device.latest} /> : t.none}</td>
                    <td>{device.latest ? position(device.latest) : t.none}</td>
                  </tr>
                ))}
              </Table>
            )
          }
        </Loaded>
      </Panel>
    </main>
  );
}
