import type { CommandRegistry } from '@lumino/commands';

export const CommandIDs = {
  showHistory: 'chat-store:show-history',
  showUsage: 'chat-store:show-usage',
  import: 'chat-store:import',
  open: 'chat-store:open',
  openCell: 'chat-store:open-cell',
  continue: 'chat-store:continue',
  fork: 'chat-store:fork',
  rename: 'chat-store:rename',
  tag: 'chat-store:tag',
  pin: 'chat-store:pin',
  unpin: 'chat-store:unpin',
  archive: 'chat-store:archive',
  unarchive: 'chat-store:unarchive',
  export: 'chat-store:export',
  delete: 'chat-store:delete'
} as const;

const ARGUMENTS = {
  id: { type: 'string', description: "A conversation's id." },
  seq: { type: ['integer', 'null'], description: 'The position of the message to show.' },
  hit: { type: 'object', description: "A search result's snippet and matches, to highlight." },
  through: { type: 'string', description: 'The id of the message to fork from.' },
  format: { type: 'string', description: 'One of json, markdown, ipynb, chat and openai.' },
  path: { type: 'string', description: "A notebook's path." },
  cellId: { type: ['string', 'null'], description: "A cell's id." },
  isPalette: { type: 'boolean', description: 'Whether the command is shown in the palette.' }
};

/** Build a command's `describedBy`, which tells JupyterLab what arguments the command takes. */
export function taking(...names: (keyof typeof ARGUMENTS)[]): CommandRegistry.Description {
  const properties = Object.fromEntries(names.map(name => [name, ARGUMENTS[name]]));
  return { args: { type: 'object', properties } };
}
