/**
 * The hosts of model providers and gateways, where `*` is any one name. Hosts on which teams deploy their own code are
 * left out, since that code may be what is under test.
 */
const HOSTS = [
  'api.openai.com',
  '*.api.openai.com',
  'api.anthropic.com',
  'generativelanguage.googleapis.com',
  'aiplatform.googleapis.com',
  '*-aiplatform.googleapis.com',
  'bedrock-runtime.*.amazonaws.com',
  'bedrock-runtime-fips.*.amazonaws.com',
  'bedrock-mantle.*.api.aws',
  '*.openai.azure.com',
  '*.cognitiveservices.azure.com',
  '*.services.ai.azure.com',

  'ai-gateway.vercel.sh',
  'gateway.ai.cloudflare.com',
  'openrouter.ai',
  'api.openrouter.ai',
  'router.huggingface.co',
  'models.github.ai',
  'api.githubcopilot.com',
  'api.portkey.ai',
  'api.braintrust.dev',
  'braintrustproxy.com',
  '*.helicone.ai',

  'api.arcee.ai',
  'api.avian.io',
  'api.cerebras.ai',
  'api.cohere.ai',
  'api.cohere.com',
  'api.deepinfra.com',
  'api.deepseek.com',
  'api.fireworks.ai',
  'api.groq.com',
  'api.jina.ai',
  'api.meta.ai',
  'api.minimax.io',
  'api.minimaxi.com',
  'api.mistral.ai',
  'api.moonshot.ai',
  'api.moonshot.cn',
  'api.novita.ai',
  'api.perplexity.ai',
  'api.sambanova.ai',
  'api.together.ai',
  'api.together.xyz',
  'api.voyageai.com',
  'api.x.ai',
  'api.z.ai',
  'dashscope.aliyuncs.com',
  'dashscope-intl.aliyuncs.com',
  'inference.baseten.co',
  'integrate.api.nvidia.com',
  'oai.endpoints.kepler.ai.cloud.ovh.net',
  'ollama.com',
  'open.bigmodel.cn',
];

const PATTERN = new RegExp(`^(${HOSTS.join('|').replaceAll('.', '\\.').replaceAll('*', '[^.]+')})$`);

export function isKnownProvider({ protocol, hostname }: URL): boolean {
  return protocol === 'https:' && PATTERN.test(hostname);
}
