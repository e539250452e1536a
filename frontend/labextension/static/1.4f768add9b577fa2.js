"use strict";(self.rspackChunkjupyter_chat_store=self.rspackChunkjupyter_chat_store||[]).push([[1],{25(r,e,t){var o=t(23),a=t.n(o),p=t(24),i=(t.n(p))()(a());i.push([r.id,`.jp-ChatStore {
  display: flex;
  flex-direction: column;
  outline: none;
  background: var(--jp-layout-color1);
  color: var(--jp-ui-font-color1);
  font-size: var(--jp-ui-font-size1);
}

.jp-ChatStore :is(button, a, summary, [tabindex='0']):focus-visible,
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
`,""]),t.d(e,{},{A:i})},26(r,e,t){var o=t(23),a=t.n(o),p=t(24),i=(t.n(p))()(a());i.push([r.id,`.jp-ChatStore-footer {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 2px 8px;
  min-width: 0;
  margin-top: 4px;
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
`,""]),t.d(e,{},{A:i})},27(r,e,t){var o=t(23),a=t.n(o),p=t(24),i=(t.n(p))()(a());i.push([r.id,`.jp-ChatStore-history {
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

@media (hover: hover) {
  .jp-ChatStore-row:not(:hover, :focus-within) > .jp-ChatStore-iconButton {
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
`,""]),t.d(e,{},{A:i})},22(r,e,t){var o=t(23),a=t.n(o),p=t(24),i=t.n(p),n=t(25),l=t(26),d=t(27),s=t(28),c=t(29),h=t(30),j=t(31),f=i()(a());f.i(n.A),f.i(l.A),f.i(d.A),f.i(s.A),f.i(c.A),f.i(h.A),f.i(j.A),f.push([r.id,`
`,""]),t.d(e,{},{A:f})},29(r,e,t){var o=t(23),a=t.n(o),p=t(24),i=(t.n(p))()(a());i.push([r.id,`.jp-ChatStore-offer {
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
`,""]),t.d(e,{},{A:i})},28(r,e,t){var o=t(23),a=t.n(o),p=t(24),i=(t.n(p))()(a());i.push([r.id,`.jp-ChatStore-recall {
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
`,""]),t.d(e,{},{A:i})},30(r,e,t){var o=t(23),a=t.n(o),p=t(24),i=(t.n(p))()(a());i.push([r.id,`/* ScrollKeeper does the anchoring, and measures messages from here. */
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
  padding-right: 28px;
  flex-wrap: wrap;
  gap: 0 8px;
  margin-bottom: 2px;
  overflow-wrap: anywhere;
}

.jp-ChatStore-byline .jp-Button {
  gap: 4px;
}

.jp-ChatStore-byline > :last-child {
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

.jp-ChatStore .jp-ChatStore-rendered .jp-RenderedHTMLCommon pre {
  margin: 8px 0;
  padding: 8px;
  border: var(--jp-border-width) solid var(--jp-cell-editor-border-color);
  background: var(--jp-cell-editor-background);
}

.jp-ChatStore .jp-ChatStore-rendered .jp-RenderedHTMLCommon pre > code {
  background: none;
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

.jp-ChatStore-toLatest {
  position: absolute;
  right: 24px;
  bottom: 12px;
  box-shadow: var(--jp-elevation-z2);
}
`,""]),t.d(e,{},{A:i})},31(r,e,t){var o=t(23),a=t.n(o),p=t(24),i=(t.n(p))()(a());i.push([r.id,`/* Mid tones of JupyterLab's palette, which stand out on light and dark themes alike. */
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

.jp-ChatStore-chart h3 {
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

.jp-ChatStore-day {
  position: relative;
  display: flex;
  flex: 1;
  flex-direction: column-reverse;
  align-items: center;
  min-width: 0;
}

.jp-ChatStore-day > div {
  width: 76%;
  min-width: 1px;
  max-width: 64px;
  min-height: 1px;
  forced-color-adjust: none;
}

.jp-ChatStore-day > div:hover {
  opacity: 0.75;
}

.jp-ChatStore-day > span {
  position: absolute;
  top: calc(100% + 6px);
  white-space: nowrap;
}

@container (width < 360px) {
  .jp-ChatStore-day > .jp-mod-minor {
    display: none;
  }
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

.jp-ChatStore-swatch {
  display: inline-block;
  width: 10px;
  height: 10px;
  margin-right: 6px;
  forced-color-adjust: none;
}
`,""]),t.d(e,{},{A:i})},24(r){r.exports=function(r){var e=[];return e.toString=function(){return this.map(function(e){var t="",o=void 0!==e[5];return e[4]&&(t+="@supports (".concat(e[4],") {")),e[2]&&(t+="@media ".concat(e[2]," {")),o&&(t+="@layer".concat(e[5].length>0?" ".concat(e[5]):""," {")),t+=r(e),o&&(t+="}"),e[2]&&(t+="}"),e[4]&&(t+="}"),t}).join("")},e.i=function(r,t,o,a,p){"string"==typeof r&&(r=[[null,r,void 0]]);var i={};if(o)for(var n=0;n<this.length;n++){var l=this[n][0];null!=l&&(i[l]=!0)}for(var d=0;d<r.length;d++){var s=[].concat(r[d]);o&&i[s[0]]||(void 0!==p&&(void 0===s[5]||(s[1]="@layer".concat(s[5].length>0?" ".concat(s[5]):""," {").concat(s[1],"}")),s[5]=p),t&&(s[2]&&(s[1]="@media ".concat(s[2]," {").concat(s[1],"}")),s[2]=t),a&&(s[4]?(s[1]="@supports (".concat(s[4],") {").concat(s[1],"}"),s[4]=a):s[4]="".concat(a)),e.push(s))}},e}},23(r){r.exports=function(r){return r[1]}},15(r,e,t){t.r(e);var o=t(16),a=t.n(o),p=t(17),i=t.n(p),n=t(18),l=t.n(n),d=t(19),s=t.n(d),c=t(20),h=t.n(c),j=t(21),f=t.n(j),u=t(22),x={};x.styleTagTransform=f(),x.setAttributes=s(),x.insert=l().bind(null,"head"),x.domAPI=i(),x.insertStyleElement=h(),a()(u.A,x);let v=u.A&&u.A.locals?u.A.locals:void 0;t.d(e,{},{default:v})},16(r){var e=[];function t(r){for(var t=-1,o=0;o<e.length;o++)if(e[o].identifier===r){t=o;break}return t}function o(r,o){for(var a={},p=[],i=0;i<r.length;i++){var n=r[i],l=o.base?n[0]+o.base:n[0],d=a[l]||0,s="".concat(l," ").concat(d);a[l]=d+1;var c=t(s),h={css:n[1],media:n[2],sourceMap:n[3],supports:n[4],layer:n[5]};if(-1!==c)e[c].references++,e[c].updater(h);else{var j=function(r,e){var t=e.domAPI(e);return t.update(r),function(e){e?(e.css!==r.css||e.media!==r.media||e.sourceMap!==r.sourceMap||e.supports!==r.supports||e.layer!==r.layer)&&t.update(r=e):t.remove()}}(h,o);o.byIndex=i,e.splice(i,0,{identifier:s,updater:j,references:1})}p.push(s)}return p}r.exports=function(r,a){var p=o(r=r||[],a=a||{});return function(r){r=r||[];for(var i=0;i<p.length;i++){var n=t(p[i]);e[n].references--}for(var l=o(r,a),d=0;d<p.length;d++){var s=t(p[d]);0===e[s].references&&(e[s].updater(),e.splice(s,1))}p=l}}},18(r){var e={};r.exports=function(r,t){var o=function(r){if(void 0===e[r]){var t=document.querySelector(r);if(window.HTMLIFrameElement&&t instanceof window.HTMLIFrameElement)try{t=t.contentDocument.head}catch(r){t=null}e[r]=t}return e[r]}(r);if(!o)throw Error("Couldn't find a style target. This probably means that the value for the 'insert' parameter is invalid.");o.appendChild(t)}},20(r){r.exports=function(r){var e=document.createElement("style");return r.setAttributes(e,r.attributes),r.insert(e,r.options),e}},19(r,e,t){r.exports=function(r){var e=t.nc;e&&r.setAttribute("nonce",e)}},17(r){r.exports=function(r){if("u"<typeof document)return{update:function(){},remove:function(){}};var e=r.insertStyleElement(r);return{update:function(t){var o,a,p;o="",t.supports&&(o+="@supports (".concat(t.supports,") {")),t.media&&(o+="@media ".concat(t.media," {")),(a=void 0!==t.layer)&&(o+="@layer".concat(t.layer.length>0?" ".concat(t.layer):""," {")),o+=t.css,a&&(o+="}"),t.media&&(o+="}"),t.supports&&(o+="}"),(p=t.sourceMap)&&"u">typeof btoa&&(o+="\n/*# sourceMappingURL=data:application/json;base64,".concat(btoa(unescape(encodeURIComponent(JSON.stringify(p))))," */")),r.styleTagTransform(o,e,r.options)},remove:function(){var r;null===(r=e).parentNode||r.parentNode.removeChild(r)}}}},21(r){r.exports=function(r,e){if(e.styleSheet)e.styleSheet.cssText=r;else{for(;e.firstChild;)e.removeChild(e.firstChild);e.appendChild(document.createTextNode(r))}}}}]);