import { SystemMessage } from '@langchain/core/messages';
import { tool } from '@langchain/core/tools';
import { MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { ChatOpenAI } from '@langchain/openai';
import { findOrder, SYSTEM_PROMPT } from '../shop/orders.ts';

const { run, ...about } = findOrder;
const tools = [tool(run, about)];

// `ChatOpenAI` reads OPENAI_BASE_URL and OPENAI_API_KEY itself.
const model = new ChatOpenAI({ model: process.env.MODEL_ID }).bindTools(tools);
const graph = new StateGraph(MessagesAnnotation)
  .addNode('model', async ({ messages }) => ({
    messages: [await model.invoke([new SystemMessage(SYSTEM_PROMPT), ...messages])],
  }))
  .addNode('tools', new ToolNode(tools))
  .addEdge(START, 'model')
  .addConditionalEdges('model', toolsCondition)
  .addEdge('tools', 'model')
  .compile();

export async function answer(question: string): Promise<string> {
  const { messages } = await graph.invoke({ messages: [{ role: 'user', content: question }] });
  return messages.at(-1)?.text ?? '';
}
