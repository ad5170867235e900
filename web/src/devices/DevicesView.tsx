import { useDevices, useRole } from "../api/queries";
import { useSite } from "../live/context";
import { href } from "../shell/route";
import { t } from "../text";
import { position } from "../text/format";
import { ReadingGrade } from "../ui/ReadingGrade";
import { Empty, Loaded, Panel, Table } from "../ui/layout";
import { Age } from "../ui/time";
import { DeviceState } from "./DeviceState";
import { words } from "./words";

export function DevicesView() {
  const { site } = useSite();
  const devices = useDevices(site.id, true);
  const add = useRole().isAdmin && (
    <a className="button primary" href={href(site.id, "new-device")}>
      {words.add}
    </a>
  );
  return (
    <main className="page">
      <h1 className="unseen">{words.title}</h1>
      <Panel title={words.title} tools={add} className="devices listing">
        <Loaded query={devices}>
          {({ items }) =>
            items.length === 0 ? (
              <Empty>{words.empty}</Empty>
            ) : (
              <Table
                columns={[t.columns.terminal, t.columns.state, words.heard, words.latest, t.columns.position]}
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
