import { useState } from "react";
import { refresh, request } from "../api/client";
import type { Credentials, Device } from "../api/types";
import { Copyable } from "../ui/Copyable";
import { Form } from "../ui/form";
import { Notice, Panel } from "../ui/layout";
import { words as devices } from "./words";

const words = devices.credentials;

export function CredentialsPanel({ device, issued }: { device: Device; issued?: Credentials }) {
  const [shown, setShown] = useState(issued);
  const [action, setAction] = useState<"rotate" | "revoke" | null>(null);

  async function confirm() {
    const path = `/devices/${device.id}/credentials`;
    if (action === "rotate") setShown(await request<Credentials>("POST", path));
    else await request("DELETE", path);
    await refresh("devices");
    setAction(null);
  }

  function content() {
    if (shown) {
      return (
        <>
          <Notice tone="info">{words.once}</Notice>
          <dl>
            <Copyable label={words.token} value={shown.token} />
            <Copyable label={words.password} value={shown.hj212_password} />
          </dl>
          <div className="row">
            <button className="primary" onClick={() => setShown(undefined)}>
              {words.done}
            </button>
          </div>
        </>
      );
    }
    if (action) {
      return (
        <Form submit={words.confirm[action]} onSubmit={confirm} onCancel={() => setAction(null)}>
          <Notice tone="warning">{words.warnings[action]}</Notice>
        </Form>
      );
    }
    return (
      <>
        <p className="quiet">{device.revoked ? words.revoked : words.hidden}</p>
        <div className="row">
          <button onClick={() => setAction("rotate")}>{words.actions.rotate}</button>
          {!device.revoked && <button onClick={() => setAction("revoke")}>{words.actions.revoke}</button>}
        </div>
      </>
    );
  }

  return (
    <Panel title={words.title}>
      <div className="body">{content()}</div>
    </Panel>
  );
}
