"use strict";(self.rspackChunkjupyter_chat_store=self.rspackChunkjupyter_chat_store||[]).push([[1],{26(t,r,e){var o=e(24),a=e.n(o),p=e(25),i=(e.n(p))()(a());i.push([t.id,`.jp-ChatStore {
  display: flex;
  flex-direction: column;
  outline: none;
  background: var(--jp-layout-color1);
  color: var(--jp-ui-font-color1);
  font-size: var(--jp-ui-font-size1);
}

/* The themes' own secondary text has too little contrast on a prompt or on a hovered row. */
.jp-ChatStore,
.jp-ChatStore-footer {
  --jp-ui-font-color2: color-mix(in srgb, var(--jp-ui-font-color1) 75%, transparent);
}

/* Colour alone doesn't set a link apart from the text around it. */
.jp-ChatStore .jp-RenderedHTMLCommon a[href] {
  text-decoration: underline;
}

.jp-ChatStore :is(button, a, select, summary, [tabindex='0']):focus-visible,
.jp-ChatStore-footer button:focus-visible {
  outline: 2px solid var(--jp-focus-outline-color, var(--jp-brand-color1));
  outline-offset: -2px;
}

.jp-ChatStore-bar {
  display: flex;
  align-items: center;
  gap: 2px;
}

.jp-ChatStore-header {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 8px;
  padding: 8px 16px;
  border-bottom: var(--jp-border-width) solid var(--jp-border-color2);
}

.jp-ChatStore-header > :first-child {
  flex: 1 1 200px;
  min-width: 0;
}

.jp-ChatStore-header h2 {
  overflow: hidden;
  margin: 0 0 2px;
  font-size: var(--jp-ui-font-size2);
  font-weight: 600;
  text-overflow: ellipsis;
  white-space: nowrap;
}

/* JupyterLab 4.0 leaves this out, and the caret then strays from its select. */
.jp-ChatStore .jp-HTMLSelect {
  position: relative;
}

.jp-ChatStore-icon,
.jp-ChatStore-icon > span {
  display: inline-flex;
  flex: none;
}

.jp-ChatStore-icon svg {
  width: 16px;
  height: 16px;
}

.jp-Button.jp-mod-small.jp-ChatStore-iconButton {
  flex: none;
  padding: 0;
}

.jp-ChatStore-iconButton:disabled {
  opacity: 0.4;
}

.jp-Button.jp-ChatStore-iconButton[aria-pressed='true'] {
  background: var(--jp-layout-color2);
  box-shadow: inset 0 0 0 var(--jp-border-width) var(--jp-brand-color1);
}

.jp-ChatStore-iconButton:is([aria-pressed='true'], .jp-mod-active) .jp-icon3[stroke] {
  stroke: var(--jp-content-link-color);
}

.jp-Button.jp-ChatStore-primary {
  background: var(--jp-brand-color1);
  color: var(--jp-ui-inverse-font-color1);
}

.jp-Button.jp-ChatStore-primary:hover {
  background: var(--jp-brand-color0);
}

.jp-ChatStore .jp-ChatStore-primary:focus-visible {
  outline-offset: 1px;
}

.jp-ChatStore-facts {
  color: var(--jp-ui-font-color2);
  font-size: calc(var(--jp-ui-font-size1) - 1px);
  font-weight: normal;
  overflow-wrap: anywhere;
}

.jp-ChatStore-facts:empty {
  display: none;
}

.jp-ChatStore-tags {
  display: flex;
  flex-wrap: wrap;
  gap: 4px;
  margin-top: 3px;
}

.jp-ChatStore-tags > span {
  overflow: hidden;
  padding: 0 6px;
  border: var(--jp-border-width) solid var(--jp-border-color1);
  border-radius: 8px;
  font-size: var(--jp-ui-font-size0);
  line-height: 15px;
  text-overflow: ellipsis;
  white-space: nowrap;
}

.jp-ChatStore-notice {
  margin: 0;
  padding: 24px 16px;
  color: var(--jp-ui-font-color2);
  text-align: center;
}

.jp-ChatStore-failure {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  justify-content: space-between;
  gap: 4px;
  padding: 8px 12px;
  background: var(--jp-rendermime-error-background);
  overflow-wrap: anywhere;
}

.jp-ChatStore-failure .jp-Button {
  color: inherit;
  text-decoration: underline;
}

.jp-ChatStore-more {
  padding: 8px;
  text-align: center;
}

.jp-ChatStore-fold {
  margin: 4px 0;
}

.jp-ChatStore-fold > summary {
  color: var(--jp-ui-font-color2);
  cursor: pointer;
  overflow-wrap: anywhere;
}

.jp-ChatStore-fold > div {
  margin: 4px 0 8px 4px;
  padding-left: 12px;
  border-left: 2px solid var(--jp-border-color2);
}

pre.jp-ChatStore-code {
  overflow: auto;
  max-height: 320px;
  margin: 2px 0 6px;
  padding: 8px;
  border: var(--jp-border-width) solid var(--jp-cell-editor-border-color);
  background: var(--jp-cell-editor-background);
  font-family: var(--jp-code-font-family);
  font-size: var(--jp-code-font-size);
  overflow-wrap: anywhere;
  white-space: pre-wrap;
}

/* For screen readers only. */
.jp-ChatStore-unseen {
  position: absolute;
  overflow: hidden;
  width: 1px;
  height: 1px;
  clip-path: inset(50%);
}
`,""]),e.d(r,{},{A:i})},27(t,r,e){var o=e(24),a=e.n(o),p=e(25),i=(e.n(p))()(a());i.push([t.id,`.jp-Dialog-body.jp-ChatStore-form {
  gap: 8px;
  width: min(640px, 100vw - 80px);
  min-width: 100%;
  overflow-wrap: anywhere;
}

.jp-ChatStore-form p {
  margin: 0;
}

.jp-ChatStore-form > label {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 4px;
}

.jp-ChatStore-form > label.jp-ChatStore-checkbox {
  display: flex;
  align-items: center;
}

.jp-ChatStore-checkbox > input.jp-mod-styled {
  flex: none;
  height: auto;
  appearance: auto;
}

.jp-ChatStore-submitting,
.jp-ChatStore-submitting button {
  cursor: progress;
}

.jp-ChatStore-submitting .jp-mod-accept {
  opacity: 0.6;
}

.jp-ChatStore-suggestions {
  display: flex;
  flex-wrap: wrap;
  gap: 6px;
  min-height: 24px;
}

.jp-ChatStore-suggestions > button.jp-mod-styled {
  overflow: hidden;
  max-width: 100%;
  height: 24px;
  padding: 0 10px;
  border: var(--jp-border-width) solid var(--jp-border-color1);
  border-radius: 12px;
  background: none;
  color: inherit;
  line-height: 1;
  letter-spacing: normal;
  text-overflow: ellipsis;
  white-space: nowrap;
  cursor: pointer;
}

.jp-ChatStore-suggestions > button.jp-mod-styled:focus-visible,
.jp-ChatStore-importReport:focus-visible {
  outline: 2px solid var(--jp-focus-outline-color, var(--jp-brand-color1));
  outline-offset: -2px;
}

.jp-ChatStore-importReport {
  overflow: auto;
  max-width: 640px;
  overflow-wrap: anywhere;
}

.jp-ChatStore-importReport h2 {
  margin: 12px 0 4px;
  font-size: inherit;
}

.jp-ChatStore-importReport :is(p, ul) {
  margin: 4px 0;
}
`,""]),e.d(r,{},{A:i})},28(t,r,e){var o=e(24),a=e.n(o),p=e(25),i=(e.n(p))()(a());i.push([t.id,`.jp-ChatStore-footer {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 2px 8px;
  min-width: 0;
  margin-top: 4px;
}

.jp-ChatStore-slot {
  display: flow-root;
  min-width: 0;
}

/* The panel scrolls to the end of its last message's text. Bring the footer into view too. */
.jp-chat-message:last-child:has(.jp-ChatStore-footer) .jp-chat-message-container {
  scroll-margin-bottom: 96px;
}

/* The footer of an empty reply leaves its prompt's bubble. \`slot.tsx\` makes room for it. */
.jp-chat-messages-container:has(.jp-ChatStore-slot.jp-mod-apart) {
  position: relative;
}

.jp-ChatStore-slot.jp-mod-apart {
  position: absolute;
  padding-top: 24px;
  color: var(--jp-ui-font-color1);
  font-size: var(--jp-ui-font-size1);
}

.jp-ChatStore-slot.jp-mod-apart > p {
  margin: 0;
  overflow-wrap: anywhere;
}

.jp-ChatStore-slot.jp-mod-apart > p > i {
  margin-left: 8px;
  color: var(--jp-ui-font-color2);
}

.jp-ChatStore-warning {
  display: inline-flex;
  align-items: center;
  gap: 4px;
  padding: 2px 6px;
  border: var(--jp-border-width) solid var(--jp-warn-color1);
  border-radius: var(--jp-border-radius);
  background: color-mix(in srgb, var(--jp-warn-color1) 15%, transparent);
  color: var(--jp-ui-font-color1);
  font-size: calc(var(--jp-ui-font-size1) - 1px);
}

.jp-ChatStore-warning .jp-icon3[stroke] {
  stroke: var(--jp-warn-color0);
}

.jp-ChatStore-recalled {
  display: flex;
  flex-basis: 100%;
  gap: 6px;
  min-width: 0;
  color: var(--jp-ui-font-color2);
  font-size: calc(var(--jp-ui-font-size1) - 1px);
  line-height: 20px;
  white-space: nowrap;
}

.jp-ChatStore-recalled ul {
  display: flex;
  flex-wrap: wrap;
  gap: 0 12px;
  min-width: 0;
  margin: 0;
  padding: 0;
  list-style: none;
}

.jp-ChatStore-recalled li {
  display: flex;
  min-width: 0;
}

.jp-ChatStore-recalled button {
  overflow: hidden;
  padding: 0;
  border: none;
  background: none;
  color: var(--jp-content-link-color);
  font: inherit;
  text-decoration: underline;
  text-overflow: ellipsis;
  cursor: pointer;
}

.jp-ChatStore-details {
  width: min(560px, 80vw);
}

.jp-ChatStore-details > pre.jp-ChatStore-code {
  max-height: none;
}

.jp-ChatStore-details h3 {
  margin: 12px 0 4px;
  font-size: inherit;
}

.jp-ChatStore-details dl {
  display: grid;
  grid-template-columns: max-content 1fr;
  gap: 2px 16px;
  margin: 0;
}

.jp-ChatStore-details dt {
  color: var(--jp-ui-font-color2);
}

.jp-ChatStore-details dd {
  margin: 0;
  overflow-wrap: anywhere;
}
`,""]),e.d(r,{},{A:i})},29(t,r,e){var o=e(24),a=e.n(o),p=e(25),i=(e.n(p))()(a());i.push([t.id,`.jp-ChatStore-history {
  min-width: var(--jp-sidebar-min-width);
}

.jp-ChatStore-historyHeader {
  padding: 2px 8px 2px 12px;
  border-bottom: var(--jp-border-width) solid var(--jp-border-color2);
}

.jp-ChatStore-historyHeader h2 {
  flex: 1;
  margin: 0;
  font-size: var(--jp-ui-font-size0);
  font-weight: 600;
  letter-spacing: 1px;
  text-transform: uppercase;
}

.jp-ChatStore-warnings {
  display: flex;
  align-items: start;
  gap: 8px;
  padding: 8px 12px;
  border-bottom: var(--jp-border-width) solid var(--jp-border-color2);
  background: color-mix(in srgb, var(--jp-warn-color1) 12%, transparent);
  font-size: calc(var(--jp-ui-font-size1) - 1px);
  line-height: 16px;
  overflow-wrap: anywhere;
}

.jp-ChatStore-warnings .jp-icon3[stroke] {
  stroke: var(--jp-warn-color0);
}

.jp-ChatStore-warnings p {
  margin: 0;
}

.jp-ChatStore-warnings p + p {
  margin-top: 6px;
}

.jp-ChatStore-filters {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 4px;
  padding: 8px 8px 4px;
  border-bottom: var(--jp-border-width) solid var(--jp-border-color2);
}

.jp-ChatStore-filters .jp-InputGroup input {
  font-family: inherit;
  font-size: var(--jp-ui-font-size1);
}

.jp-ChatStore-filters .jp-HTMLSelect {
  min-width: 0;
  margin-right: auto;
}

.jp-ChatStore-filters select {
  max-width: 100%;
  text-overflow: ellipsis;
}

.jp-ChatStore-rows {
  overflow-y: auto;
  flex: 1;
}

.jp-ChatStore-rows > h3 {
  margin: 0;
  padding: 12px 12px 2px;
  color: var(--jp-ui-font-color2);
  font-size: var(--jp-ui-font-size0);
  font-weight: 600;
  letter-spacing: 0.5px;
  text-transform: uppercase;
}

.jp-ChatStore-row {
  display: flex;
  align-items: start;
}

.jp-ChatStore-row:hover {
  background: var(--jp-layout-color2);
}

.jp-ChatStore-row > .jp-ChatStore-iconButton {
  margin: 4px 8px 0 0;
}

.jp-ChatStore-row > .jp-ChatStore-toOriginal {
  margin-right: 0;
}

/* The usual grey has too little contrast on the background of a row under the pointer. */
.jp-ChatStore-row:hover .jp-ChatStore-facts {
  color: var(--jp-ui-font-color1);
}

@media (hover: hover) {
  .jp-ChatStore-row:not(:hover, :focus-within) > [aria-haspopup] {
    opacity: 0;
  }
}

.jp-ChatStore-rowOpener {
  display: grid;
  flex: 1;
  grid-template-columns: minmax(0, 1fr);
  gap: 1px;
  min-width: 0;
  padding: 6px 4px 6px 12px;
  border: none;
  background: none;
  color: inherit;
  font: inherit;
  text-align: start;
  cursor: pointer;
}

.jp-ChatStore-rowTitle,
.jp-ChatStore-rowOpener > .jp-ChatStore-facts {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}

.jp-ChatStore-rowTitle {
  color: var(--jp-ui-font-color0);
  font-weight: 500;
}

.jp-ChatStore-snippet {
  font-size: calc(var(--jp-ui-font-size1) - 1px);
  overflow-wrap: anywhere;
}

.jp-ChatStore-row mark {
  background: var(--jp-search-selected-match-background-color);
  color: var(--jp-search-selected-match-color);
}

.jp-ChatStore-bestMatches {
  margin: 6px 12px;
}
`,""]),e.d(r,{},{A:i})},23(t,r,e){var o=e(24),a=e.n(o),p=e(25),i=e.n(p),n=e(26),l=e(27),s=e(28),d=e(29),h=e(30),c=e(31),j=e(32),f=e(33),u=i()(a());u.i(n.A),u.i(l.A),u.i(s.A),u.i(d.A),u.i(h.A),u.i(c.A),u.i(j.A),u.i(f.A),u.push([t.id,`
`,""]),e.d(r,{},{A:u})},31(t,r,e){var o=e(24),a=e.n(o),p=e(25),i=(e.n(p))()(a());i.push([t.id,`.jp-ChatStore-offer {
  padding: 8px 12px;
  border-bottom: var(--jp-border-width) solid var(--jp-border-color2);
  background: color-mix(in srgb, var(--jp-brand-color1) 10%, transparent);
}

.jp-ChatStore-offer p {
  margin: 0 0 8px;
}

.jp-ChatStore-offerButtons {
  display: flex;
  flex-wrap: wrap;
  gap: 8px;
}
`,""]),e.d(r,{},{A:i})},30(t,r,e){var o=e(24),a=e.n(o),p=e(25),i=(e.n(p))()(a());i.push([t.id,`.jp-ChatStore-recall {
  padding: 8px 12px;
  border-top: var(--jp-border-width) solid var(--jp-border-color2);
}

.jp-ChatStore-recall label {
  display: flex;
  align-items: center;
  gap: 6px;
  cursor: pointer;
}

.jp-ChatStore-recall input {
  margin: 0;
  accent-color: var(--jp-brand-color1);
}

.jp-ChatStore-recall p {
  margin: 4px 0 0;
  color: var(--jp-ui-font-color2);
  font-size: var(--jp-ui-font-size0);
  line-height: 1.35;
  overflow-wrap: anywhere;
}
`,""]),e.d(r,{},{A:i})},32(t,r,e){var o=e(24),a=e.n(o),p=e(25),i=(e.n(p))()(a());i.push([t.id,`/* ScrollKeeper does the anchoring, and measures messages from here. */
.jp-ChatStore-scroller {
  position: relative;
  overflow-anchor: none;
  overflow-y: auto;
  flex: 1;
}

.jp-ChatStore-messages {
  max-width: 860px;
  margin: 0 auto;
  padding: 8px;
}

.jp-ChatStore-message {
  margin-bottom: 8px;
  padding: 6px 12px 10px;
  border: var(--jp-border-width) solid transparent;
  border-radius: 4px;
  outline: none;
}

.jp-ChatStore-message.jp-mod-user {
  border-color: var(--jp-border-color2);
  background: var(--jp-cell-editor-background);
}

.jp-ChatStore-message[aria-current] {
  border-color: var(--jp-brand-color1);
  box-shadow: inset 3px 0 0 var(--jp-brand-color1);
}

.jp-ChatStore-byline {
  position: relative;
  min-height: 24px;
  padding-right: 80px;
  flex-wrap: wrap;
  gap: 0 8px;
  margin-bottom: 2px;
  overflow-wrap: anywhere;
}

.jp-ChatStore-byline .jp-Button {
  gap: 4px;
  max-width: 100%;
}

.jp-ChatStore-byline .jp-Button > [title] {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}

.jp-ChatStore-messageActions {
  position: absolute;
  top: 0;
  right: 0;
}

/* Whatever classes or styles a message's markup has, it can't draw outside its own box. */
.jp-ChatStore-rendered {
  overflow-x: auto;
  contain: paint;
}

.jp-ChatStore-rendered > .jp-RenderedHTMLCommon {
  padding-right: 0;
  overflow-wrap: anywhere;
}

.jp-ChatStore-rendered > .jp-RenderedHTMLCommon > :last-child {
  margin-bottom: 0;
}

.jp-ChatStore-typed,
pre.jp-ChatStore-raw {
  margin: 0;
  color: var(--jp-content-font-color1);
  overflow-wrap: anywhere;
  tab-size: 4;
  white-space: pre-wrap;
}

.jp-ChatStore-typed {
  font-family: var(--jp-content-font-family);
  font-size: var(--jp-content-font-size1);
  line-height: var(--jp-content-line-height);
}

.jp-ChatStore-rendered ~ .jp-ChatStore-typed {
  margin-top: 8px;
}

.jp-ChatStore-codeBlock {
  margin: 8px 0;
  border: var(--jp-border-width) solid var(--jp-cell-editor-border-color);
  background: var(--jp-cell-editor-background);
}

.jp-ChatStore-fold .jp-ChatStore-facts + .jp-ChatStore-codeBlock {
  margin-top: 2px;
}

.jp-ChatStore-codeActions {
  display: flex;
  justify-content: end;
  gap: 2px;
  height: 24px;
  border-bottom: var(--jp-border-width) solid var(--jp-border-color2);
}

.jp-ChatStore .jp-ChatStore-message .jp-ChatStore-codeBlock > pre {
  margin: 0;
  padding: 8px;
  border: none;
  background: none;
}

.jp-ChatStore .jp-ChatStore-message .jp-ChatStore-codeBlock > pre > code {
  background: none;
}

/* A wide table scrolls in its own box, rather than breaking its words to fit. */
.jp-ChatStore-tableBox {
  overflow-x: auto;
  margin-bottom: 1em;
  overflow-wrap: normal;
}

.jp-ChatStore-rendered .jp-ChatStore-tableBox > table {
  margin-bottom: 0;
}

.jp-ChatStore-rendered mjx-container[display='true'] {
  overflow: auto hidden;
  padding: 2px 0;
}

.jp-ChatStore-message ::highlight(jp-ChatStore-match) {
  background-color: var(--jp-search-unselected-match-background-color);
  color: var(--jp-search-unselected-match-color);
}

.jp-ChatStore-message ::highlight(jp-ChatStore-bestMatch) {
  background-color: var(--jp-search-selected-match-background-color);
  color: var(--jp-search-selected-match-color);
}

.jp-ChatStore-attachments {
  display: flex;
  flex-wrap: wrap;
  align-items: end;
  gap: 8px;
  margin: 8px 0 0;
  padding: 0;
  list-style: none;
}

.jp-ChatStore-attachments > li {
  max-width: calc(100% - 14px);
  padding: 4px 6px;
  border: var(--jp-border-width) solid var(--jp-border-color2);
  border-radius: var(--jp-border-radius);
  overflow-wrap: anywhere;
}

.jp-ChatStore-attachments .jp-ChatStore-bar {
  gap: 6px;
}

.jp-ChatStore-attachments a {
  display: block;
}

.jp-ChatStore-attachments img {
  display: block;
  max-width: 100%;
  max-height: 280px;
  margin: 2px 0 4px;
}

.jp-ChatStore-origin {
  display: flex;
  align-items: center;
  gap: 4px;
  min-height: 24px;
}

.jp-ChatStore-origin > .jp-ChatStore-facts {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}

.jp-ChatStore-origin > .jp-Button {
  flex: none;
  color: var(--jp-content-link-color);
  text-decoration: underline;
}
`,""]),e.d(r,{},{A:i})},33(t,r,e){var o=e(24),a=e.n(o),p=e(25),i=(e.n(p))()(a());i.push([t.id,`/* Mid tones of JupyterLab's palette, which stand out on light and dark themes alike. */
.jp-ChatStore-usage {
  --jp-chat-store-series-0: var(--md-blue-500, #2196f3);
  --jp-chat-store-series-1: var(--md-orange-500, #ff9800);
  --jp-chat-store-series-2: var(--md-teal-500, #009688);
  --jp-chat-store-series-3: var(--md-purple-300, #ba68c8);
  --jp-chat-store-series-4: var(--md-red-400, #ef5350);
  --jp-chat-store-series-5: var(--md-lime-600, #c0ca33);
  --jp-chat-store-series-other: var(--md-grey-500, #9e9e9e);
}

.jp-ChatStore-report {
  overflow: auto;
  flex: 1;
  padding: 0 max(16px, 50% - 480px) 16px;
}

.jp-ChatStore-report[aria-busy='true'] {
  cursor: progress;
}

.jp-ChatStore-report h3 {
  margin: 16px 0;
  font-size: inherit;
  font-weight: 600;
}

.jp-ChatStore-chart > div {
  display: flex;
  gap: 8px;
  height: 150px;
  margin: 0 16px 32px 0;
  color: var(--jp-ui-font-color2);
  font-size: var(--jp-ui-font-size0);
}

.jp-ChatStore-scale {
  display: flex;
  flex-direction: column;
  justify-content: space-between;
  min-width: 56px;
  line-height: 0;
  text-align: right;
}

.jp-ChatStore-plot {
  container-type: inline-size;
  display: flex;
  flex: 1;
  min-width: 0;
  border-bottom: var(--jp-border-width) solid var(--jp-border-color1);
  background: linear-gradient(var(--jp-border-color2) 1px, transparent 1px) top / 100% 50%;
}

.jp-ChatStore-column {
  position: relative;
  display: flex;
  flex: 1;
  flex-direction: column-reverse;
  align-items: center;
  min-width: 0;
}

.jp-ChatStore-column > div {
  width: 76%;
  min-width: 1px;
  max-width: 64px;
  min-height: 1px;
  forced-color-adjust: none;
}

.jp-ChatStore-column > div:hover {
  opacity: 0.75;
}

.jp-ChatStore-column > span {
  position: absolute;
  top: calc(100% + 6px);
  white-space: nowrap;
}

@container (width < 360px) {
  .jp-ChatStore-column > .jp-mod-minor {
    display: none;
  }
}

.jp-ChatStore-usageTable {
  container-type: inline-size;
}

.jp-ChatStore-table {
  width: 100%;
  margin: 8px 0;
  border-collapse: collapse;
  font-variant-numeric: tabular-nums;
}

.jp-ChatStore-table :is(th, td) {
  padding: 5px 8px;
  border-bottom: var(--jp-border-width) solid var(--jp-border-color2);
  text-align: right;
}

.jp-ChatStore-table th:first-child {
  min-width: 120px;
  text-align: left;
  overflow-wrap: anywhere;
}

.jp-ChatStore-table tbody th {
  font-weight: normal;
}

.jp-ChatStore-table tfoot {
  font-weight: bold;
}

/* Too narrow for seven columns: put each row's figures under its name, with their labels. */
@container (width < 600px) {
  .jp-ChatStore-table thead {
    display: none;
  }

  .jp-ChatStore-table tr {
    display: grid;
    grid-template-columns: repeat(3, minmax(0, 1fr));
    padding: 6px 0;
    border-top: var(--jp-border-width) solid var(--jp-border-color2);
  }

  .jp-ChatStore-table tr > :is(th, td) {
    padding: 1px 4px 1px 0;
    border: none;
    text-align: left;
    overflow-wrap: anywhere;
  }

  .jp-ChatStore-table tr > th[scope='row'] {
    grid-column: 1 / -1;
    font-weight: 600;
  }

  .jp-ChatStore-table tr > td {
    font-size: calc(var(--jp-ui-font-size1) - 1px);
    font-weight: normal;
  }

  .jp-ChatStore-table td::before {
    content: attr(data-label);
    display: block;
    color: var(--jp-ui-font-color2);
    font-size: var(--jp-ui-font-size0);
  }
}

.jp-ChatStore-groupLink {
  padding: 0;
  border: none;
  background: none;
  color: var(--jp-content-link-color);
  font: inherit;
  text-align: start;
  cursor: pointer;
}

.jp-ChatStore-groupLink:hover {
  text-decoration: underline;
}

.jp-ChatStore-usage .jp-ChatStore-groupLink:focus-visible {
  outline-offset: 1px;
}

.jp-ChatStore-controls {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 4px 12px;
}

.jp-ChatStore-report .jp-ChatStore-controls {
  margin: 24px 0 8px;
}

.jp-ChatStore-controls > h3 {
  margin: 0 auto 0 0;
}

.jp-ChatStore-control {
  display: flex;
  align-items: center;
  gap: 6px;
}

.jp-ChatStore-control > input,
.jp-ChatStore-control > .jp-HTMLSelect,
.jp-Button.jp-ChatStore-outlined {
  border: var(--jp-border-width) solid var(--jp-border-color1);
  border-radius: var(--jp-border-radius);
  color: inherit;
}

.jp-ChatStore-control > input {
  height: 24px;
  padding: 0 4px;
  background: none;
  font: inherit;
}

/* This gives the browser's calendar, and its icon, the colours of the theme. */
[data-jp-theme-light='false'] .jp-ChatStore-control > input {
  color-scheme: dark;
}

.jp-ChatStore-replies,
.jp-ChatStore-legend {
  margin: 0;
  padding: 0;
  list-style: none;
}

.jp-ChatStore-replies button {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 1px;
  width: 100%;
  padding: 6px 8px;
  border: none;
  border-top: var(--jp-border-width) solid var(--jp-border-color2);
  background: none;
  color: inherit;
  font: inherit;
  text-align: start;
  cursor: pointer;
}

.jp-ChatStore-replies button:hover {
  background: var(--jp-layout-color2);
}

.jp-ChatStore-replies button > :not(.jp-ChatStore-facts) {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}

.jp-ChatStore-legend {
  display: flex;
  flex-wrap: wrap;
  gap: 2px 16px;
  margin-bottom: 8px;
  overflow-wrap: anywhere;
}

.jp-ChatStore-swatch {
  display: inline-block;
  width: 10px;
  height: 10px;
  margin-right: 6px;
  forced-color-adjust: none;
}
`,""]),e.d(r,{},{A:i})},25(t){t.exports=function(t){var r=[];return r.toString=function(){return this.map(function(r){var e="",o=void 0!==r[5];return r[4]&&(e+="@supports (".concat(r[4],") {")),r[2]&&(e+="@media ".concat(r[2]," {")),o&&(e+="@layer".concat(r[5].length>0?" ".concat(r[5]):""," {")),e+=t(r),o&&(e+="}"),r[2]&&(e+="}"),r[4]&&(e+="}"),e}).join("")},r.i=function(t,e,o,a,p){"string"==typeof t&&(t=[[null,t,void 0]]);var i={};if(o)for(var n=0;n<this.length;n++){var l=this[n][0];null!=l&&(i[l]=!0)}for(var s=0;s<t.length;s++){var d=[].concat(t[s]);o&&i[d[0]]||(void 0!==p&&(void 0===d[5]||(d[1]="@layer".concat(d[5].length>0?" ".concat(d[5]):""," {").concat(d[1],"}")),d[5]=p),e&&(d[2]&&(d[1]="@media ".concat(d[2]," {").concat(d[1],"}")),d[2]=e),a&&(d[4]?(d[1]="@supports (".concat(d[4],") {").concat(d[1],"}"),d[4]=a):d[4]="".concat(a)),r.push(d))}},r}},24(t){t.exports=function(t){return t[1]}},16(t,r,e){e.r(r);var o=e(17),a=e.n(o),p=e(18),i=e.n(p),n=e(19),l=e.n(n),s=e(20),d=e.n(s),h=e(21),c=e.n(h),j=e(22),f=e.n(j),u=e(23),g={};g.styleTagTransform=f(),g.setAttributes=d(),g.insert=l().bind(null,"head"),g.domAPI=i(),g.insertStyleElement=c(),a()(u.A,g);let x=u.A&&u.A.locals?u.A.locals:void 0;e.d(r,{},{default:x})},17(t){var r=[];function e(t){for(var e=-1,o=0;o<r.length;o++)if(r[o].identifier===t){e=o;break}return e}function o(t,o){for(var a={},p=[],i=0;i<t.length;i++){var n=t[i],l=o.base?n[0]+o.base:n[0],s=a[l]||0,d="".concat(l," ").concat(s);a[l]=s+1;var h=e(d),c={css:n[1],media:n[2],sourceMap:n[3],supports:n[4],layer:n[5]};if(-1!==h)r[h].references++,r[h].updater(c);else{var j=function(t,r){var e=r.domAPI(r);return e.update(t),function(r){r?(r.css!==t.css||r.media!==t.media||r.sourceMap!==t.sourceMap||r.supports!==t.supports||r.layer!==t.layer)&&e.update(t=r):e.remove()}}(c,o);o.byIndex=i,r.splice(i,0,{identifier:d,updater:j,references:1})}p.push(d)}return p}t.exports=function(t,a){var p=o(t=t||[],a=a||{});return function(t){t=t||[];for(var i=0;i<p.length;i++){var n=e(p[i]);r[n].references--}for(var l=o(t,a),s=0;s<p.length;s++){var d=e(p[s]);0===r[d].references&&(r[d].updater(),r.splice(d,1))}p=l}}},19(t){var r={};t.exports=function(t,e){var o=function(t){if(void 0===r[t]){var e=document.querySelector(t);if(window.HTMLIFrameElement&&e instanceof window.HTMLIFrameElement)try{e=e.contentDocument.head}catch(t){e=null}r[t]=e}return r[t]}(t);if(!o)throw Error("Couldn't find a style target. This probably means that the value for the 'insert' parameter is invalid.");o.appendChild(e)}},21(t){t.exports=function(t){var r=document.createElement("style");return t.setAttributes(r,t.attributes),t.insert(r,t.options),r}},20(t,r,e){t.exports=function(t){var r=e.nc;r&&t.setAttribute("nonce",r)}},18(t){t.exports=function(t){if("u"<typeof document)return{update:function(){},remove:function(){}};var r=t.insertStyleElement(t);return{update:function(e){var o,a,p;o="",e.supports&&(o+="@supports (".concat(e.supports,") {")),e.media&&(o+="@media ".concat(e.media," {")),(a=void 0!==e.layer)&&(o+="@layer".concat(e.layer.length>0?" ".concat(e.layer):""," {")),o+=e.css,a&&(o+="}"),e.media&&(o+="}"),e.supports&&(o+="}"),(p=e.sourceMap)&&"u">typeof btoa&&(o+="\n/*# sourceMappingURL=data:application/json;base64,".concat(btoa(unescape(encodeURIComponent(JSON.stringify(p))))," */")),t.styleTagTransform(o,r,t.options)},remove:function(){var t;null===(t=r).parentNode||t.parentNode.removeChild(t)}}}},22(t){t.exports=function(t,r){if(r.styleSheet)r.styleSheet.cssText=t;else{for(;r.firstChild;)r.removeChild(r.firstChild);r.appendChild(document.createTextNode(t))}}}}]);