import js from '@eslint/js';
import jupyter from '@jupyter/eslint-plugin';
import reactHooks from 'eslint-plugin-react-hooks';
import { defineConfig, globalIgnores } from 'eslint/config';
import typescript from 'typescript-eslint';

import noImportCycle from './no-import-cycle.mjs';
import noUntranslatedText from './no-untranslated-text.mjs';

const MARKUP = 'Stored text must stay text. Render it with React, or with <Rendered>.';

export default defineConfig(
  globalIgnores(['lib', 'labextension', 'src/api/generated.ts']),
  {
    files: ['{src,test}/**/*.{ts,tsx}'],
    extends: [
      js.configs.recommended,
      typescript.configs.recommendedTypeChecked,
      jupyter.configs.recommended
    ],
    plugins: {
      'react-hooks': reactHooks,
      local: {
        rules: { 'no-import-cycle': noImportCycle, 'no-untranslated-text': noUntranslatedText }
      }
    },
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      curly: 'error',
      eqeqeq: 'error',
      // The whole bundle is smaller than a further request would be worth.
      'jupyter/prefer-lazy-imports': 'off',
      'local/no-import-cycle': 'error',
      'max-lines': ['error', 300],
      'no-restricted-syntax': [
        'error',
        { selector: 'JSXAttribute[name.name="dangerouslySetInnerHTML"]', message: MARKUP },
        {
          selector: 'Identifier[name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]',
          message: MARKUP
        }
      ],
      '@typescript-eslint/no-restricted-imports': [
        'error',
        {
          name: '@jupyter/chat',
          allowTypeImports: true,
          message:
            'A static import stops every plugin from loading where jupyterlab-chat is absent.'
        }
      ],
      'react-hooks/exhaustive-deps': 'error',
      'react-hooks/rules-of-hooks': 'error'
    }
  },
  { files: ['src/**/*.{ts,tsx}'], rules: { 'local/no-untranslated-text': 'error' } }
);
