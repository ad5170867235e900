import type { Device } from "../api/types";
import { t } from "../text";

export const DeviceState = ({ device }: { device: Device }) => (
  <span className="row">
    <span className={`state ${device.state}`}>{t.devices.states[device.state]}</span>
    {device.revoked && <span className="tag open">{t.devices.revoked}</span>}
    {device.simulated && <span className="tag simulated">{t.simulated}</span>}
    {device.position && <span className="tag">{t.devices.fixed}</span>}
  </span>
);
