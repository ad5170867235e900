import { t } from "../text";
import { Options, Select } from "../ui/form";
import { words } from "./words";

export const RoleSelect = () => (
  <Select label={words.role} hint={words.roleHint} name="role">
    <Options names={t.roles} />
  </Select>
);
