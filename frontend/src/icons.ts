import { LabIcon } from '@jupyterlab/ui-components';

/**
 * Make an outline icon from an SVG path on a 24 by 24 grid. The class `jp-icon3` gives the icon the
 * theme's colour.
 */
function outline(name: string, path: string): LabIcon {
  return new LabIcon({
    name: `jupyter-chat-store:${name}`,
    svgstr:
      '<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24" fill="none">' +
      `<path class="jp-icon3 jp-icon-selectable" stroke="#616161" stroke-width="2" stroke-linecap="round" stroke-linejoin="round" d="${path}"/></svg>`
  });
}

export const archiveIcon = outline('archive', 'M3 4h18v5H3zM5 9v11h14V9M10 13h4');
export const chatHistoryIcon = outline('history', 'M3 3h18v15H8l-5 4zM12 7v4l3 2');
export const commentIcon = outline('comment', 'M4 4h16v13H9l-5 4zM8 9h8M8 12.5h5');
export const detailsIcon = outline(
  'details',
  'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 11v6M12 7.4v.2'
);
export const forkIcon = outline('fork', 'M12 21v-8L5 5M12 13l7-8M4 9V4h5M20 9V4h-5');
export const labelIcon = outline('label', 'M3 3h8l10 10-8 8L3 11zM7.5 7.4v.2');
export const pinIcon = outline('pin', 'M8 3h8M9 3v7l-3 5h12l-3-5V3M12 15v6');
export const thumbDownIcon = outline('thumb-down', 'M3 4v9h4V4zM7 13l5 8 2-1-1-6h7l1-2-3-8H7');
export const thumbUpIcon = outline('thumb-up', 'M3 20v-9h4v9zM7 11l5-8 2 1-1 6h7l1 2-3 8H7');
export const toEndIcon = outline('to-end', 'M6 6l6 6 6-6M6 13l6 6 6-6');
export const toStartIcon = outline('to-start', 'M6 18l6-6 6 6M6 11l6-6 6 6');
export const usageIcon = outline('usage', 'M3 21h18M6 17v-6M12 17V4M18 17V8');
export const warningIcon = outline('warning', 'M12 3 2 20h20zM12 10v4M12 16.9v.2');
