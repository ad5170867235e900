import { useState } from "react";
import { get, request } from "../api/client";
import { t } from "../text";
import { Options, Select, text } from "../ui/form";
import { Fact } from "../ui/layout";
import { type Change, isSame, patchOf, valueAt, without } from "./changes";
import { settingName, SettingValue } from "./SettingValue";
import { words as settings } from "./words";

const words = settings.clash;
// Two people's additions to these lists can stand side by side.
const JOINABLE = ["gases", "calibrations", "set_aside"];

/** A setting that somebody else has changed too. */
interface Clash extends Change {
  theirs: unknown;
}

const fieldOf = ({ path }: Change) => `clash ${JSON.stringify(path)}`;

function joined({ was, wanted, theirs }: Clash) {
  const [before, mine, others] = [was, wanted, theirs] as [unknown[], unknown[], unknown[]];
  return [...without(others, without(before, mine)), ...without(mine, [...before, ...others])];
}

/**
 * Sends changes to the record at `path`. After a clash, the form asks whose change is to stand.
 * `defaults` has, by name, what the server fills in beside another's change, which is no change of theirs.
 */
export function useChanges(path: string, defaults: Record<string, unknown> = {}) {
  const [clashes, setClashes] = useState<Clash[]>([]);

  /** The changes, as the user has settled their clashes in the form. */
  const settled = (changes: Change[], form: FormData) =>
    changes.flatMap((change): Change[] => {
      const clash = clashes.find((one) => isSame(one.path, change.path));
      const choice = text(form, fieldOf(change));
      if (!clash) return [change];
      if (choice === "theirs") return [];
      const wanted = choice === "both" ? joined({ ...change, theirs: clash.theirs }) : change.wanted;
      return [{ ...change, was: clash.theirs, wanted }];
    });

  const isClash = ({ path, was, wanted, theirs }: Clash) =>
    [was, wanted].every(
      (value) => !isSame(theirs, value) && !isSame(theirs, value ?? defaults[path.at(-1) ?? ""]),
    );

  /** `typed` are the changes before any clash was settled. */
  async function send<Answer>(method: string, suffix: string, typed: Change[], form: FormData) {
    try {
      return await request<Answer>(method, path + suffix, patchOf(settled(typed, form)));
    } catch (error) {
      const current = await get<object>(path);
      const seen = typed.map((change) => ({ ...change, theirs: valueAt(current, change.path) }));
      setClashes(seen.filter(isClash));
      throw error;
    }
  }

  return { settled, send, clashes, forgetClashes: () => setClashes([]) };
}

export function Clashes({ clashes }: { clashes: Clash[] }) {
  return clashes.map((clash) => {
    const name = clash.path.join(".");
    const { both, ...either } = words.choices;
    return (
      // A choice that was made about one change of theirs does not hold for the next.
      <div
        key={name + JSON.stringify(clash.theirs)}
        className="inset clash"
        role="group"
        aria-label={words.title(settingName(name))}
      >
        <strong>{words.title(settingName(name))}</strong>
        <dl>
          <Fact label={words.theirs}>
            <SettingValue name={name} value={clash.theirs} />
          </Fact>
          <Fact label={words.mine}>
            <SettingValue name={name} value={clash.wanted} />
          </Fact>
        </dl>
        <Select label={words.choose} name={fieldOf(clash)} required>
          <option value="">{t.choose}</option>
          <Options names={JOINABLE.includes(name) ? { both, ...either } : either} />
        </Select>
      </div>
    );
  });
}
