/** The parts of GGUF version 3, llama.cpp's file format, that one Llama model needs. */

const ALIGNMENT = 32;
const BLOCK = 32;
/** A half-precision scale, then a signed byte for each weight. */
const BLOCK_BYTES = 2 + BLOCK;
const VALUE = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };
const TENSOR = { f32: 0, q8_0: 8 };

/** A bare number is a uint32. */
export type Value =
  string | number | boolean | { float32: number } | { strings: string[] } | { int32s: number[] };

export interface Tensor {
  name: string;
  /** Outermost dimension first, as PyTorch has it. */
  shape: number[];
}

const uint32 = (value: number): Buffer => Buffer.from(Uint32Array.of(value).buffer);
const uint64 = (value: number): Buffer => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const string = (text: string): Buffer => Buffer.concat([uint64(Buffer.byteLength(text)), Buffer.from(text)]);
const aligned = (size: number): number => Math.ceil(size / ALIGNMENT) * ALIGNMENT;

function array(type: number, items: Buffer[]): Buffer[] {
  return [uint32(VALUE.array), uint32(type), uint64(items.length), Buffer.concat(items)];
}

function encodeValue(value: Value): Buffer[] {
  if (typeof value === 'string') return [uint32(VALUE.string), string(value)];
  if (typeof value === 'number') return [uint32(VALUE.uint32), uint32(value)];
  if (typeof value === 'boolean') return [uint32(VALUE.bool), Buffer.of(Number(value))];
  if ('strings' in value) return array(VALUE.string, value.strings.map(string));
  if ('int32s' in value) return array(VALUE.int32, value.int32s.map(uint32));
  return [uint32(VALUE.float32), Buffer.from(Float32Array.of(value.float32).buffer)];
}

/** Matrices are quantized. Vectors are small and sensitive, so they stay whole. */
function tensorLayout({ shape }: Tensor): { type: number; bytes: number } {
  const count = shape.reduce((product, size) => product * size);
  return shape.length > 1
    ? { type: TENSOR.q8_0, bytes: aligned((count / BLOCK) * BLOCK_BYTES) }
    : { type: TENSOR.f32, bytes: aligned(count * 4) };
}

/** All that comes before the tensors' data, which must follow in the same order. */
export function encodeHeader(metadata: Record<string, Value>, tensors: Tensor[]): Buffer {
  const entries = Object.entries(metadata);
  const parts = [Buffer.from('GGUF'), uint32(3), uint64(tensors.length), uint64(entries.length)];
  for (const [key, value] of entries) parts.push(string(key), ...encodeValue(value));
  let offset = 0;
  for (const tensor of tensors) {
    const { type, bytes } = tensorLayout(tensor);
    const dimensions = tensor.shape.toReversed().map(uint64);
    parts.push(string(tensor.name), uint32(dimensions.length), ...dimensions, uint32(type), uint64(offset));
    offset += bytes;
  }
  return Buffer.concat(parts, aligned(parts.reduce((size, part) => size + part.length, 0)));
}

/** The bits of the half-precision number nearest to a finite, non-negative one. */
function toHalf(value: number): number {
  const exponent = Math.max(-14, Math.floor(Math.log2(value)));
  // The leading 1 of a normal number carries into the exponent's field, as does rounding up.
  return ((exponent + 14) << 10) + Math.round(value * 2 ** (10 - exponent));
}

export function encodeTensor(tensor: Tensor, weights: Float32Array): Buffer {
  const { type, bytes } = tensorLayout(tensor);
  const data = Buffer.alloc(bytes);
  if (type === TENSOR.f32) {
    new Float32Array(data.buffer).set(weights);
    return data;
  }
  for (let start = 0, at = 0; start < weights.length; start += BLOCK) {
    let peak = 0;
    for (let i = start; i < start + BLOCK; i++) peak = Math.max(peak, Math.abs(weights[i] ?? 0));
    at = data.writeUInt16LE(toHalf(peak / 127), at);
    const steps = peak && 127 / peak;
    // Not Math.round, which branches: over hundreds of millions of weights it is several times slower.
    for (let i = start; i < start + BLOCK; i++) data[at++] = Math.floor((weights[i] ?? 0) * steps + 0.5);
  }
  return data;
}
