import { CommandIDs } from '../commands';
import type { IChatStore } from '../tokens';
import type { ChatPanels } from './chat-panels';

/**
 * Fork a conversation from a message, by default its last, and open the fork.
 *
 * A model answers only a prompt that is sent to it. So a chat that is forked from a prompt ends
 * before that prompt, and has the prompt in its input box.
 */
export async function forkFrom(
  { client, commands }: IChatStore,
  chats: ChatPanels,
  id: string,
  messageId: string | undefined
): Promise<void> {
  if (!chats.isAvailable) {
    const fork = await client.fork(id, { through: messageId });
    await commands.execute(CommandIDs.open, { id: fork.id });
    return;
  }
  const message = messageId === undefined ? undefined : await client.message(id, messageId);
  const prompt = message?.role === 'user' ? message : undefined;
  const fork = await client.fork(id, prompt ? { before: prompt.id } : { through: messageId });
  await chats.open(fork.id, prompt);
}
