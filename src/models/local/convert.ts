import { type FileHandle, open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { encodeHeader, encodeTensor, type Tensor, type Value } from './gguf.ts';

// The files are checked against pinned hashes before they get here, so their shapes are known.
interface Config {
  hidden_size: number;
  intermediate_size: number;
  max_position_embeddings: number;
  num_attention_heads: number;
  num_hidden_layers: number;
  num_key_value_heads: number;
  rms_norm_eps: number;
  rope_theta: number;
  bos_token_id: number;
  eos_token_id: number;
}

interface Tokenizer {
  added_tokens: { id: number }[];
  model: { vocab: Record<string, number>; merges: string[] };
}

interface StoredTensor extends Tensor {
  position: number;
  length: number;
}

const MOSTLY_Q8_0 = 7;
const TOKEN = { normal: 1, control: 3 };

const GGUF_NAMES = {
  'model.embed_tokens': 'token_embd',
  'model.norm': 'output_norm',
  'model.layers': 'blk',
  input_layernorm: 'attn_norm',
  'self_attn.q_proj': 'attn_q',
  'self_attn.k_proj': 'attn_k',
  'self_attn.v_proj': 'attn_v',
  'self_attn.o_proj': 'attn_output',
  post_attention_layernorm: 'ffn_norm',
  'mlp.gate_proj': 'ffn_gate',
  'mlp.up_proj': 'ffn_up',
  'mlp.down_proj': 'ffn_down',
};

function buildMetadata(config: Config, tokenizer: Tokenizer, chatTemplate: string): Record<string, Value> {
  const tokens: string[] = [];
  for (const [token, id] of Object.entries(tokenizer.model.vocab)) tokens[id] = token;
  const special = new Set(tokenizer.added_tokens.map(({ id }) => id));
  return {
    'general.architecture': 'llama',
    'general.file_type': MOSTLY_Q8_0,
    'general.quantization_version': 2,
    'llama.block_count': config.num_hidden_layers,
    'llama.context_length': config.max_position_embeddings,
    'llama.embedding_length': config.hidden_size,
    'llama.feed_forward_length': config.intermediate_size,
    'llama.attention.head_count': config.num_attention_heads,
    'llama.attention.head_count_kv': config.num_key_value_heads,
    'llama.attention.layer_norm_rms_epsilon': { float32: config.rms_norm_eps },
    'llama.rope.freq_base': { float32: config.rope_theta },
    'tokenizer.ggml.model': 'gpt2',
    'tokenizer.ggml.pre': 'smollm',
    'tokenizer.ggml.tokens': { strings: tokens },
    'tokenizer.ggml.token_type': {
      int32s: tokens.map((_, id) => (special.has(id) ? TOKEN.control : TOKEN.normal)),
    },
    'tokenizer.ggml.merges': { strings: tokenizer.model.merges },
    'tokenizer.ggml.bos_token_id': config.bos_token_id,
    'tokenizer.ggml.eos_token_id': config.eos_token_id,
    'tokenizer.ggml.add_bos_token': false,
    'tokenizer.chat_template': chatTemplate,
  };
}

async function bytesAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  return (await file.read(Buffer.alloc(length), 0, length, position)).buffer;
}

/** A safetensors file is the length of a JSON index, the index, then the data. */
async function listTensors(file: FileHandle): Promise<StoredTensor[]> {
  const size = Number((await bytesAt(file, 0, 8)).readBigUInt64LE());
  const { __metadata__, ...index }: Record<string, { shape: number[]; data_offsets: [number, number] }> =
    JSON.parse((await bytesAt(file, 8, size)).toString());
  return Object.entries(index).map(([name, { shape, data_offsets: offsets }]) => ({
    name: Object.entries(GGUF_NAMES).reduce((renamed, [from, to]) => renamed.replace(from, to), name),
    shape,
    position: 8 + size + offsets[0],
    length: offsets[1] - offsets[0],
  }));
}

/** A bfloat16 is the upper half of a float32. */
function widen(bytes: Buffer): Float32Array {
  const halves = new Uint16Array(bytes.buffer);
  const words = new Uint32Array(halves.length);
  for (let i = 0; i < halves.length; i++) words[i] = (halves[i] ?? 0) << 16;
  return new Float32Array(words.buffer);
}

/** Transformers rotates row i of a head with row i + half. llama.cpp rotates neighbours. */
function interleaveHeads(weights: Float32Array, config: Config): Float32Array {
  const width = config.hidden_size;
  const headRows = width / config.num_attention_heads;
  const result = new Float32Array(weights.length);
  for (let row = 0; row < weights.length / width; row++) {
    const inHead = row % headRows;
    const source = row - inHead + (inHead >> 1) + (inHead % 2) * (headRows / 2);
    result.set(weights.subarray(source * width, (source + 1) * width), row * width);
  }
  return result;
}

/** The bytes of a Q8_0 GGUF file for the bfloat16 Llama checkpoint in `folder`, one tensor at a time. */
export async function* convert(folder: string, onProgress: (share: number) => void): AsyncGenerator<Buffer> {
  const json = async <T>(name: string): Promise<T> => JSON.parse(await readFile(join(folder, name), 'utf8'));
  const config = await json<Config>('config.json');
  const tokenizer = await json<Tokenizer>('tokenizer.json');
  const { chat_template } = await json<{ chat_template: string }>('tokenizer_config.json');
  const file = await open(join(folder, 'model.safetensors'));
  try {
    const tensors = await listTensors(file);
    yield encodeHeader(buildMetadata(config, tokenizer, chat_template), tensors);
    for (const [index, tensor] of tensors.entries()) {
      onProgress(index / tensors.length);
      const weights = widen(await bytesAt(file, tensor.position, tensor.length));
      yield encodeTensor(
        tensor,
        /attn_[qk]\./.test(tensor.name) ? interleaveHeads(weights, config) : weights,
      );
    }
  } finally {
    await file.close();
  }
}
