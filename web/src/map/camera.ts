import { LngLat, type Map as MapLibre } from "maplibre-gl";
import { type Extent, type LonLat, nearTo } from "./geometry";

const FIT = { padding: { top: 48, right: 60, bottom: 64, left: 32 }, maxZoom: 17.5 };
const SOLID = { pitch: 55, bearing: -25 };
// Further from its origin, a grid would slide as the map's scale changes with latitude.
const GRID_REACH_M = 10_000;
// The width that a card over the map covers.
const CARD_PX = 320;

/** Where the map looks. The view widens with the survey until the user moves it. */
export class Camera {
  /** Where the grid's lines cross. */
  origin: LonLat = [0, 0];
  private extent: Extent | null = null;
  private isFollowing = true;
  private hasFitted = false;

  constructor(private readonly map: MapLibre) {
    map.on("resize", () => {
      if (this.isFollowing) this.fit();
    });
    map.on("movestart", ({ originalEvent }) => {
      if (originalEvent) this.hold();
    });
  }

  follow(extent: Extent | null) {
    if (!extent) return;
    const [west, south, east, north] = (this.extent = extent);
    const view = this.map.getBounds();
    const contains = (lon: number, lat: number) => view.contains([nearTo(view.getCenter().lng, lon), lat]);
    const isInView = contains(west, south) && contains(east, north);
    if (this.isFollowing && !(isInView && this.hasFitted)) this.fit();
  }

  hold() {
    this.isFollowing = false;
  }

  fit() {
    this.isFollowing = true;
    if (!this.extent) return;
    this.hasFitted = true;
    this.show(this.extent);
  }

  /** Somewhere to look while the site has nothing of its own to show. */
  suggest(extent: Extent) {
    if (!this.extent && this.isFollowing) this.show(extent);
  }

  goTo(extent: Extent) {
    this.hold();
    this.show(extent);
  }

  /** Brings a place out from under the card, or from beyond the edge. */
  reveal([lon, lat]: LonLat) {
    const at: LonLat = [nearTo(this.map.getCenter().lng, lon), lat];
    if (this.map.project(at).x > CARD_PX && this.map.getBounds().contains(at)) return;
    this.hold();
    this.map.easeTo({ center: at, offset: [CARD_PX / 2, 0], duration: 300 });
  }

  zoomBy(levels: number) {
    this.hold();
    this.map.zoomTo(this.map.getZoom() + levels, { duration: 200 });
  }

  turnNorth() {
    this.map.rotateTo(0, { duration: 200 });
  }

  /** Only the solid view tilts and turns. In the flat one north is always up. */
  setSolid(isSolid: boolean) {
    const { map } = this;
    for (const handler of [map.dragRotate, map.touchPitch]) handler[isSolid ? "enable" : "disable"]();
    for (const handler of [map.touchZoomRotate, map.keyboard])
      handler[isSolid ? "enableRotation" : "disableRotation"]();
    map.jumpTo(isSolid ? SOLID : { pitch: 0, bearing: 0 });
    if (this.isFollowing) this.fit();
  }

  private show(extent: Extent) {
    const { map } = this;
    const corner: LonLat = [extent[0], extent[1]];
    if (LngLat.convert(corner).distanceTo(LngLat.convert(this.origin)) > GRID_REACH_M) this.origin = corner;
    map.fitBounds(extent, { ...FIT, bearing: map.getBearing(), animate: false });
    // MapLibre fits as if from straight above, and tilted ground takes less room.
    if (map.getPitch() > 0) map.setZoom(map.getZoom() + 0.3);
  }
}
