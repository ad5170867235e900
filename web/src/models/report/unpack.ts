import type { Block, Layer, PackedLayer } from "./blocks";

function blobOf(base64: string) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Blob([bytes]);
}

async function unpackLayer(layer: PackedLayer): Promise<Layer> {
  if (layer.kind === "photo") return { ...layer, jpeg: await createImageBitmap(blobOf(layer.jpeg)) };
  if (layer.kind !== "raster") return layer;
  const inflated = blobOf(layer.cells).stream().pipeThrough(new DecompressionStream("deflate"));
  return { ...layer, cells: new Float32Array(await new Response(inflated).arrayBuffer()) };
}

export async function unpack(block: Block<PackedLayer>): Promise<Block> {
  if (block.kind !== "map") return block;
  const all = (layers: PackedLayer[]) => Promise.all(layers.map(unpackLayer));
  const [layers, under, over] = await Promise.all([all(block.layers), all(block.under), all(block.over)]);
  return { ...block, layers, under, over };
}
