/**
 * Types for the server's records, with only the fields that the front end reads.
 *
 * Roles, statuses and finish reasons are plain strings, because a newer server may add values, as
 * it may add fields. An unknown figure is null, never 0.
 */

import type { ReadonlyJSONObject, ReadonlyJSONValue } from '@lumino/coreutils';

/** Tokens and cost, summed over model calls, and how many of the calls lacked each figure. */
export interface IUsage {
  input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
  calls: number;
  calls_without_usage: number;
  calls_without_cost: number;
}

export interface IConversation {
  id: string;
  title: string | null;
  tags: string[];
  pinned: boolean;
  archived: boolean;
  source: string;
  /** The chat's id in the program that it came from, such as Jupyter AI. */
  host_id: string | null;
  path: string | null;
  forked_from: { conversation_id: string } | null;
  created_at: string;
  last_message_at: string | null;
  version: number;
  message_count: number;
  last_model: string | null;
  usage: IUsage;
}

/** The record of one call to a model. A reply that uses tools takes several calls. */
export interface IGeneration {
  id: string;
  provider: string | null;
  model: string | null;
  finish_reason: string | null;
  response_id: string | null;
  request_id: string | null;
  input_tokens: number | null;
  output_tokens: number | null;
  cached_input_tokens: number | null;
  reasoning_tokens: number | null;
  cost_usd: number | null;
  duration_ms: number | null;
  first_token_ms: number | null;
  raw: ReadonlyJSONValue;
}

export interface IToolCall {
  name: string;
  arguments: ReadonlyJSONValue;
  result: ReadonlyJSONValue;
}

export interface IAttachment {
  id: string;
  name: string;
  mime_type: string;
  size: number;
  metadata: ReadonlyJSONObject;
}

export interface IFeedback {
  rating: 1 | -1;
  comment: string | null;
}

export interface IMessage {
  id: string;
  /** The message's id in the program that it came from, such as Jupyter AI. */
  host_id: string | null;
  conversation_id: string;
  /** The message's position in its conversation, counted from 1. */
  seq: number;
  role: string;
  body: string;
  author: { name: string | null } | null;
  status: string;
  reply_to: string | null;
  metadata: ReadonlyJSONObject;
  generations: IGeneration[];
  usage: IUsage;
  tool_calls: IToolCall[];
  attachments: IAttachment[];
  /** The files and cells that the chat attached to the message, whether or not a copy was kept. */
  references: ReadonlyJSONObject[];
  cell: { path: string | null; id: string | null } | null;
  feedback: IFeedback | null;
  reasoning: string | null;
  mime_model: ReadonlyJSONObject | null;
  edited: boolean;
  deleted: boolean;
  version: number;
  created_at: string;
}

export interface IRevision {
  body: string;
  version: number;
  replaced_at: string;
}

export interface ISearchResult {
  conversation_id: string;
  /** The position of the message that matched, or null if the conversation's title matched. */
  seq: number | null;
  title: string | null;
  created_at: string;
  snippet: string;
  /** Where each match starts and ends in `snippet`, counted in Unicode code points. */
  matches: [number, number][];
}

/** One group of a usage report. `key` is its value for `by`, and `subkey` for `then_by`. */
export interface IUsageRow extends IUsage {
  key: string | null;
  subkey: string | null;
  thumbs_up: number;
  thumbs_down: number;
}

export interface IUsageReport {
  rows: IUsageRow[];
  total: IUsageRow;
}

/** Whether assistants may read earlier conversations, and whether any here can. */
export interface IRecallState {
  enabled: boolean;
  allowed: boolean;
  adapter: { state: string; reason: string | null };
}

export interface IImportReport {
  imported: number;
  updated: number;
  unchanged: number;
  skipped: IRemark[];
  // After an upgrade, an older server that sends none of the rest runs until it is restarted.
  /** `skipped` and `warnings` may be cut short. These two count everything. */
  skipped_count?: number;
  warning_count?: number;
  warnings?: IRemark[];
  id?: string | null;
  /** Whether the search for chat files ran out of time. */
  timed_out?: boolean;
}

/** What an import has to say about one of its files, and how often the file gave cause. */
export interface IRemark {
  name: string;
  reason: string;
  count?: number;
}

export interface IUndoReport {
  removed: number;
  reverted: number;
  /** The conversations that were left, because they have gone on since the import. */
  kept: { id: string; title: string | null }[];
}

/** How many chat files the server offers to import. With `timed_out`, there may be more. */
export interface IOffer {
  count: number;
  timed_out: boolean;
}
