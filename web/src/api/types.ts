export const GASES = ["so2", "co", "no2", "h2s", "nh3", "hcn"] as const;
export const UNITS = ["ppm", "ppb", "mg_m3", "ug_m3"] as const;
export const CHANNEL_UNITS = [...UNITS, "ng_m3"] as const;
export const HAZARDS = ["light", "moderate", "severe"] as const;
/** From best to worst. */
export const GRADES = ["safe", "unknown", ...HAZARDS] as const;

export type Gas = (typeof GASES)[number];
export type Unit = (typeof UNITS)[number];
export type Role = "viewer" | "operator" | "admin";
export type Hazard = (typeof HAZARDS)[number];
export type Grade = (typeof GRADES)[number];
export type Status = "ok" | "over_range" | "fault" | "warming" | "calibrating" | "frozen" | "unvouched";
/** Values as they were sent, whatever their status. Peaks over many readings come with no statuses. */
export type Concentrations = Record<`${Gas}_ppm`, number | null> & Partial<Record<`${Gas}_status`, Status>>;

/** A channel in such a state sends numbers that are no gas. */
export const isOutOfOrder = (status?: Status | null) =>
  status === "fault" || status === "warming" || status === "calibrating";

export const rank = (grade: Grade) => GRADES.indexOf(grade);

export interface List<Item> {
  items: Item[];
}

export interface Session {
  name: string;
  role: Role;
  /** Signed in with a password, not with a token or link. */
  is_user: boolean;
}

export type GasLimits = Record<`${Hazard}_ppm`, number> & { source: string; checked: string };

export interface LimitSet {
  id: string;
  title: string;
  meanings: Record<Grade, string>;
  gases: Record<Gas, GasLimits>;
  /** Only a user’s own set has one. It is what gas-train takes. */
  definition?: object;
}

export interface Site {
  id: string;
  name: string;
  limits: string;
  timezone: string;
  language: "en" | "zh";
  gases: Gas[];
  cell_m: number;
  band_edges_m: number[];
  fresh_s: number;
  alarms: Record<"severe_readings" | "moderate_readings" | "light_mean_s" | "silent_s", number>;
  boundary: [number, number][] | null;
}

/** `height_m` is above ground. */
export interface Heights {
  height_m: number | null;
  height_above_takeoff_m: number | null;
}

export const hasHeight = (of: Heights) => (of.height_m ?? of.height_above_takeoff_m) !== null;

export interface Reading extends Concentrations, Heights {
  device: string;
  time: string;
  seq: number | null;
  lat: number | null;
  lon: number | null;
  grade: Grade;
  reason: string;
  not_measured: string;
  flags: string;
}

export interface Series
  extends Record<`${Gas}_ppm`, (number | null)[]>, Record<`${Gas}_status`, (Status | null)[]> {
  step_s: number;
  time: number[];
}

export interface Track {
  device: string;
  time: number[];
  lat: number[];
  lon: number[];
  height_m: (number | null)[];
  height_above_takeoff_m: (number | null)[];
}

type Handling = Record<`${"acknowledged" | "closed"}_${"by" | "at" | "reason"}`, string | null>;

export interface Alarm extends Handling {
  id: number;
  site: string;
  revision: number;
  kind: "gas" | "silent" | "sensor";
  grade: Grade;
  state: "open" | "acknowledged" | "closed";
  gas: Gas | null;
  device: string;
  simulated: boolean;
  reason: string;
  lat: number | null;
  lon: number | null;
  height_m: number | null;
  measured_at: string;
  received_at: string;
  opened_at: string;
  last_seen_at: string;
  first_value_ppm: number | null;
  first_measured_at: string | null;
  first_device: string | null;
  worst_value_ppm: number | null;
  worst_measured_at: string | null;
  worst_device: string | null;
  worst_lat: number | null;
  worst_lon: number | null;
  acknowledgements: { at: string; by: string; reason: string }[];
}

interface Channel {
  unit: (typeof CHANNEL_UNITS)[number] | null;
  range_ppm: number | null;
  noise_ppm: number | null;
  t90_s?: number;
}

type ByGas<Value> = Partial<Record<Gas, Value>>;

export interface Calibration {
  applies_from: string | null;
  zero_ppm: ByGas<number>;
  span: ByGas<number>;
  cross_sensitivity: ByGas<ByGas<number>>;
}

export interface DeviceSettings {
  timezone: string | null;
  channels: ByGas<Channel>;
  calibrations: Calibration[];
  keys: Record<string, string>;
  position: { lat: number; lon: number; height_m: number | null } | null;
}

export interface Device extends DeviceSettings {
  id: string;
  site: string;
  simulated: boolean;
  revoked: boolean;
  state: "never" | "live" | "silent" | "landed";
  heard_at: string | null;
  latest: Reading | null;
}

export interface Credentials {
  token: string;
  hj212_password: string;
}

export interface Problem {
  time: string;
  way: string;
  reason: string;
  message: string;
  stored: boolean;
  count: number;
}

export interface Gaps extends List<{
  after_seq: number;
  before_seq: number;
  missing: number;
  from: string;
  to: string;
}> {
  missing: number;
  restarts: number;
}

export interface ZeroCheck extends List<{
  gas: Gas;
  readings: number;
  mean_ppm: number | null;
  noise_ppm: number | null;
  limit_ppm: number;
  warning: string | null;
}> {
  ok: boolean;
  summary: string;
}

export interface Connection {
  host: string;
  http_port: number;
  mqtt_port: number;
  hj212_port: number;
  tls: boolean;
  warning: string | null;
}
