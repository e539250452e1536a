import type { IToolCall } from '../api/records';

/** How every answer of the recall tools begins. The server has it in `recall/quoting.py`. */
// eslint-disable-next-line local/no-untranslated-text -- Users never see this text.
const NOTICE = 'Quoted history from the user';

/** A conversation that an assistant read, and the position of the message that it asked for. */
export interface IRecalled {
  id: string;
  seq: number;
}

/** The conversations that these tool calls read with `read_chat`, each once. */
export function recalledBy(calls: IToolCall[]): IRecalled[] {
  const all = calls.flatMap(call => answersIn(call.result));
  return all.filter(({ id }, index) => all.findIndex(other => other.id === id) === index);
}

/**
 * Find the answers of `read_chat` in a tool's result. Each agent renames the tool and wraps its
 * answer in a way of its own, so this looks through the whole result.
 */
function answersIn(value: unknown): IRecalled[] {
  if (typeof value === 'string') {
    return value.includes(NOTICE) ? answersIn(jsonIn(value)) : [];
  }
  if (typeof value !== 'object' || value === null) {
    return [];
  }
  const { notice, conversation_id: id, seq } = value as Record<string, unknown>;
  if (typeof notice === 'string' && notice.startsWith(NOTICE)) {
    // Look no further in: an answer's text may quote anything.
    return typeof id === 'string' && typeof seq === 'number' ? [{ id, seq }] : [];
  }
  return Object.values(value).flatMap(answersIn);
}

/** The JSON object that is in `text`, or null. */
function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1));
  } catch {
    return null;
  }
}
