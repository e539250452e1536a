/**
 * An ESLint rule: a string that reads like text for users must be an argument of the translator.
 *
 * Jupyter's own rule looks in a few known places, such as JSX and a `label`. This one looks
 * everywhere else too, such as in a notification, or in what a function returns.
 */

/** A capitalized word, followed by a space or by the end of a sentence. */
const TEXT = /^\s*[A-Z][a-z]+(,? |[.…?!:](\s|$))/;
/** The properties whose text only developers see: the descriptions of plugins and arguments. */
const FOR_DEVELOPERS = ['description'];

function needsNoTranslation({ parent }, sourceCode) {
  switch (parent.type) {
    case 'CallExpression':
      return /(\btrans\._\w+|^console\.\w+)$/.test(sourceCode.getText(parent.callee));
    case 'NewExpression':
      return ['Error', 'Token'].includes(parent.callee.name);
    case 'Property':
      return FOR_DEVELOPERS.includes(parent.key.name);
    default:
      return false;
  }
}

export default {
  meta: {
    type: 'problem',
    schema: [],
    messages: { untranslated: 'Pass text for users through `trans.__`.' }
  },
  create(context) {
    const check = (node, texts) => {
      if (texts.some(text => TEXT.test(text)) && !needsNoTranslation(node, context.sourceCode)) {
        context.report({ node, messageId: 'untranslated' });
      }
    };
    return {
      Literal: node => check(node, typeof node.value === 'string' ? [node.value] : []),
      TemplateLiteral: node =>
        check(
          node,
          node.quasis.map(({ value }) => value.raw)
        )
    };
  }
};
