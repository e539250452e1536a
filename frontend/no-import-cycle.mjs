/**
 * An ESLint rule that reports each import that leads back to the file that makes it.
 *
 * The `no-cycle` rule of eslint-plugin-import skips `import type`. This rule counts it, because a
 * circle of types ties files together for a reader just as a circle of values does.
 */

import { relative } from 'node:path';
import ts from 'typescript';

/** The project's own files that `file` imports, each with the position of its name in the text. */
function importsOf(file, program) {
  const { importedFiles } = ts.preProcessFile(program.getSourceFile(file).text);
  return importedFiles.flatMap(({ fileName, pos }) => {
    const options = program.getCompilerOptions();
    const found = ts.resolveModuleName(fileName, file, options, ts.sys).resolvedModule;
    return found && !found.isExternalLibraryImport ? [{ file: found.resolvedFileName, pos }] : [];
  });
}

/** The shortest chain of imports from `start` to `goal`, or undefined if there is none. */
function chainOfImports(start, goal, importsIn) {
  const chains = new Map([[start, [start]]]);
  // The loop also visits the entries that it adds, which makes it a breadth-first search.
  for (const [file, chain] of chains) {
    for (const imported of importsIn(file)) {
      if (!chains.has(imported.file)) {
        chains.set(imported.file, [...chain, imported.file]);
      }
    }
  }
  return chains.get(goal);
}

export default {
  meta: { type: 'problem', messages: { cycle: 'These files import each other: {{files}}.' } },
  create: context => ({
    Program(node) {
      const { program, esTreeNodeToTSNodeMap } = context.sourceCode.parserServices;
      const thisFile = esTreeNodeToTSNodeMap.get(node).fileName;
      const cache = new Map();
      const importsIn = file => {
        cache.set(file, cache.get(file) ?? importsOf(file, program));
        return cache.get(file);
      };
      for (const { file, pos } of importsIn(thisFile)) {
        const chain = chainOfImports(file, thisFile, importsIn);
        if (chain) {
          const files = [thisFile, ...chain].map(path => relative(context.cwd, path)).join(' → ');
          const loc = context.sourceCode.getLocFromIndex(pos);
          context.report({ loc, messageId: 'cycle', data: { files } });
        }
      }
    }
  })
};
