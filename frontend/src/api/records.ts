/**
 * Types for the server's records. They come from `generated.ts`, which `npm run types` makes from
 * the server's OpenAPI document. An unknown figure is null, never 0.
 */

import type { ReadonlyJSONObject, ReadonlyJSONValue } from '@lumino/coreutils';

import type { components } from './generated';

type Schemas = components['schemas'];

/**
 * A generated type as the front end reads it. Free-form JSON has Lumino's types. Roles, statuses
 * and finish reasons are plain strings, because a newer server may add values, as it may add fields.
 */
type Served<T> = unknown extends T
  ? ReadonlyJSONValue
  : T extends string
    ? string
    : string extends keyof T
      ? ReadonlyJSONObject
      : { [Field in keyof T]: Served<T[Field]> };

export type IAttachment = Served<Schemas['Attachment']>;
export type IConversation = Served<Schemas['Conversation']>;
export type IFeedback = Served<Schemas['Feedback']>;
export type IGeneration = Served<Schemas['Generation']>;
export type IMessage = Served<Schemas['Message']>;
export type IOffer = Served<Schemas['Offer']>;
export type IRecallState = Served<Schemas['RecallState']>;
export type IReply = Served<Schemas['Reply']>;
export type IReplyPage = Served<Schemas['ReplyPage']>;
export type IRevision = Served<Schemas['Revision']>;
export type ISearchResult = Served<Schemas['SearchResult']>;
export type ITagCount = Served<Schemas['TagCount']>;
export type IToolCall = Served<Schemas['ToolCall']>;
export type IUndoReport = Served<Schemas['UndoReport']>;
export type IUsage = Served<Schemas['Usage']>;
export type IUsageReport = Served<Schemas['UsageReport']>;
export type IUsageRow = Served<Schemas['UsageRow']>;

/**
 * What an import did. After an upgrade, an older server runs until it is restarted, and it sends
 * only the fields that are picked here.
 */
export type IImportReport = Partial<Schemas['ImportReport']> &
  Pick<Schemas['ImportReport'], 'imported' | 'updated' | 'unchanged' | 'skipped'>;

/** What an import has to say about one of its files: why it was skipped, or a warning. */
export type IRemark = Schemas['Skipped'] & Partial<Schemas['Warned']>;
