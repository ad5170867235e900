import type { Device, Gas } from "../api/types";

export const FIGURES = ["range_ppm", "noise_ppm", "t90_s"] as const;

export type Figures = Record<(typeof FIGURES)[number], number | null>;

export interface EarlierChannels {
  until: string;
  channels: Partial<Record<Gas, Figures>>;
}

/** All that the server says of a device. */
export type DeviceRecord = Device & {
  earlier_channels: EarlierChannels[];
  set_aside: string[];
  clock_lag_ms: number;
};

/** What a change does to the grades of stored readings. Unless it is `complete`, not all were compared. */
export interface Effect {
  readings: number;
  complete: boolean;
  milder: number;
  worse: number;
  newly_safe: number;
}
