import { API, cache, get, refresh } from "../api/client";
import type { Gas, List, Reading, Track } from "../api/types";
import { unixS } from "../text/format";
import { paced } from "./paced";
import { type Link, Stream } from "./stream";
import { Tracks } from "./tracks";
import { type Setback, type Unplaced, type Zone, type ZoneChanges, type ZoneFacts, Zones } from "./zones";

const TICK_MS = 500;
const LATEST_READINGS = 30;
const AHEAD_S = 120;

export interface Snapshot {
  link: Link;
  /** When the zones' green runs out, by the page's clock. */
  vouchedUntilMs: number;
  /** By the server's clock. */
  nowS: number;
  /** Rises whenever events may have been missed, so that history must be fetched again. */
  epoch: number;
  readings: Reading[];
  zones: Zone[];
  worst: ZoneFacts[];
  unplaced: Unplaced[];
  setbacks: Setback[];
  tracks: Tracks["list"];
}

export const readingKey = (reading: Reading) =>
  [reading.device, unixS(reading.time), reading.seq, reading.grade].join();

/** All that is live about a site. Events change it at any rate; views hear of it twice a second. */
export class Feed {
  readonly tracks = new Tracks();
  private readonly zones = new Zones();
  private gas: Gas | null = null;
  private isStarted = false;
  private readonly stream = new Stream(
    {
      zones: (changes: ZoneChanges) => {
        this.zones.apply(changes);
        if (changes.reset) this.catchUp();
      },
      readings: ({ items }: List<Reading>) => this.receive(items),
      alarms: paced(() => refresh("alarms"), 500),
      devices: paced(() => refresh("devices"), 1000),
      site: paced(() => refresh("site"), 500),
      estimate: paced(() => refresh("estimate"), 500),
      reset: () => this.catchUp(),
    },
    () => {
      if (this.stream.link !== this.snapshot.link) this.publish();
    },
    // EventSource does not say why it failed, and the cause may be an ended session.
    () => void cache.invalidateQueries({ queryKey: ["session"] }, { cancelRefetch: false }),
  );
  private epoch = 0;
  private latest: Reading[] = [];
  private snapshot = this.take();
  private readonly views = new Set<() => void>();
  private readonly readers = new Set<(readings: Reading[]) => void>();

  constructor(private readonly site: string) {}

  readonly current = () => this.snapshot;

  readonly subscribe = (view: () => void) => {
    this.views.add(view);
    return () => void this.views.delete(view);
  };

  onReadings(reader: (readings: Reading[]) => void) {
    this.readers.add(reader);
    return () => void this.readers.delete(reader);
  }

  /** Follows the site until the returned function is called. */
  start() {
    this.isStarted = true;
    this.connect();
    const ticker = setInterval(() => this.publish(), TICK_MS);
    return () => {
      this.isStarted = false;
      this.stream.close();
      clearInterval(ticker);
    };
  }

  /** From now on zones are this gas's, or with null those of all gases. */
  showGas(gas: Gas | null) {
    if (gas === this.gas) return;
    this.gas = gas;
    this.zones.widen();
    if (this.isStarted) this.connect();
    this.publish();
  }

  private connect() {
    this.stream.follow(`${API}/sites/${this.site}/stream${this.gas ? `?gas=${this.gas}` : ""}`);
  }

  private catchUp() {
    this.epoch += 1;
    this.publish();
    for (const topic of ["alarms", "devices", "site"]) void refresh(topic);
    // A failure leaves the table and the tracks shorter, and the stream fills both again.
    void Promise.allSettled([
      get<List<Reading>>(`/sites/${this.site}/readings?limit=${LATEST_READINGS}`).then(({ items }) =>
        this.receive(items),
      ),
      get<List<Track>>(`/sites/${this.site}/tracks`).then(({ items }) =>
        items.forEach((track) => this.tracks.addTrack(track)),
      ),
    ]);
  }

  private receive(sent: Reading[]) {
    // A file may date its readings in the future, where they would outrank every real one for good.
    const horizonS = this.stream.nowS + AHEAD_S;
    const readings = sent.filter(({ time }) => unixS(time) <= horizonS);
    for (const reading of readings) this.tracks.addReading(reading);
    for (const reader of this.readers) reader(readings);
    const newest = [...readings, ...this.latest]
      .map((reading) => ({ reading, timeS: unixS(reading.time) }))
      .sort((a, b) => b.timeS - a.timeS)
      .slice(0, 2 * LATEST_READINGS);
    const unique = new Map(newest.map(({ reading }) => [readingKey(reading), reading]));
    this.latest = [...unique.values()].slice(0, LATEST_READINGS);
  }

  private take(): Snapshot {
    const { epoch, zones, tracks } = this;
    const { link, vouchedUntilMs, nowS } = this.stream;
    return {
      link,
      vouchedUntilMs,
      nowS,
      epoch,
      readings: this.latest,
      zones: zones.list,
      worst: zones.worst,
      unplaced: zones.unplaced,
      setbacks: zones.setbacks,
      tracks: tracks.list,
    };
  }

  private publish() {
    this.tracks.trim(this.stream.nowS);
    this.zones.forgetOldSetbacks();
    this.snapshot = this.take();
    for (const view of this.views) view();
  }
}
