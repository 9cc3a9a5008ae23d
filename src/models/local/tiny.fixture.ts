// A made-up one-layer Llama for tests, with a token for each byte. Its weights are set so that the
// likeliest reply to anything is SAYS: each token's feed-forward output is the token that follows it.

export const SAYS = 'oké!';
export const TEMPLATE = '{{ messages }}';
export const WIDTH = 288;
export const HEAD_ROWS = 32;
export const WINDOW = 512;

const SPECIAL = ['<|im_start|>', '<|im_end|>'];
const START = 256;
const END = 257;

/** GPT-2's vocabulary spells each unprintable byte as a letter from U+0100 on. */
function byteTokens(): string[] {
  let next = 256;
  const printable = /[!-~¡-¬®-ÿ]/;
  return Array.from({ length: 256 }, (_, byte) =>
    String.fromCharCode(printable.test(String.fromCharCode(byte)) ? byte : next++),
  );
}

type Weights = [shape: number[], valueAt: (row: number, column: number) => number];

function safetensors(tensors: Record<string, Weights>): Buffer {
  const index: Record<string, unknown> = { __metadata__: { format: 'pt' } };
  let data = Buffer.alloc(0);
  for (const [name, [shape, valueAt]] of Object.entries(tensors)) {
    const length = shape.reduce((product, size) => product * size);
    const values = Float32Array.from({ length }, (_, i) => valueAt(Math.floor(i / WIDTH), i % WIDTH));
    const halves = Uint16Array.from(new Uint32Array(values.buffer), (bits) => bits >>> 16);
    index[`model.${name}.weight`] = {
      dtype: 'BF16',
      shape,
      data_offsets: [data.length, data.length + length * 2],
    };
    data = Buffer.concat([data, Buffer.from(halves.buffer)]);
  }
  const header = Buffer.from(JSON.stringify(index));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer), header, data]);
}

export function tinyCheckpoint(): Record<string, string | Buffer> {
  const tokens = [...byteTokens(), ...SPECIAL];
  const chain = [...Buffer.from(`\n${SAYS}`), END];
  const follows = (next: number, token: number): boolean =>
    chain.includes(token) && chain[chain.indexOf(token) + 1] === next;
  const identity = (rows: number): Weights => [[rows, WIDTH], (row, column) => Number(row === column)];
  return {
    'config.json': JSON.stringify({
      hidden_size: WIDTH,
      intermediate_size: WIDTH,
      max_position_embeddings: WINDOW,
      num_attention_heads: WIDTH / HEAD_ROWS,
      num_key_value_heads: 3,
      num_hidden_layers: 1,
      rms_norm_eps: 1e-5,
      rope_theta: 100_000,
      bos_token_id: START,
      eos_token_id: END,
    }),
    'tokenizer_config.json': JSON.stringify({ chat_template: TEMPLATE }),
    'tokenizer.json': JSON.stringify({
      added_tokens: [{ id: START }, { id: END }],
      model: { vocab: Object.fromEntries(tokens.map((token, id) => [token, id])), merges: ['~ ~'] },
    }),
    'model.safetensors': safetensors({
      embed_tokens: identity(tokens.length),
      'layers.0.input_layernorm': [[WIDTH], () => 1],
      'layers.0.self_attn.q_proj': identity(WIDTH),
      'layers.0.self_attn.k_proj': identity(3 * HEAD_ROWS),
      'layers.0.self_attn.v_proj': identity(3 * HEAD_ROWS),
      'layers.0.self_attn.o_proj': [[WIDTH, WIDTH], () => 0],
      'layers.0.post_attention_layernorm': [[WIDTH], () => 1],
      'layers.0.mlp.gate_proj': identity(WIDTH),
      'layers.0.mlp.up_proj': identity(WIDTH),
      'layers.0.mlp.down_proj': [[WIDTH, WIDTH], (row, column) => Number(follows(row, column))],
      norm: [[WIDTH], () => 0.25],
    }),
  };
}
