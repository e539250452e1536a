/** Runs a real Jupyter server, with only this project's extension, while the tests run. */

import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  export interface ProvidedContext {
    server: { baseUrl: string; token: string };
  }
}

export default async function start(project: TestProject): Promise<() => Promise<void>> {
  const folder = mkdtempSync(join(tmpdir(), 'chat-store-'));
  const token = randomUUID();
  const options = ['--ip=127.0.0.1', '--port=0', '--allow-root', '--log-level=ERROR'];
  const extension = '--ServerApp.jpserver_extensions=jupyter_chat_store=True';
  const server = spawn('python', ['-m', 'jupyter_server', extension, ...options], {
    cwd: folder,
    stdio: ['ignore', 'ignore', 'inherit'],
    env: {
      ...process.env,
      JUPYTER_NO_CONFIG: '1',
      JUPYTER_DATA_DIR: folder,
      JUPYTER_RUNTIME_DIR: folder,
      JUPYTER_CHAT_STORE_DB_URL: '',
      JUPYTER_TOKEN: token
    }
  });
  const exited = once(server, 'exit');
  const stop = async () => {
    server.kill();
    await exited;
    rmSync(folder, { recursive: true });
  };

  // The server writes its URL to a file once it has chosen a port.
  for (let tries = 0; tries < 1200 && server.exitCode === null; tries++) {
    try {
      const file = join(folder, `jpserver-${server.pid}.json`);
      const { url } = JSON.parse(readFileSync(file, 'utf8')) as { url: string };
      project.provide('server', { baseUrl: url, token });
      return stop;
    } catch {
      await setTimeout(100);
    }
  }
  await stop();
  throw new Error('The Jupyter server did not start. Is the development environment active?');
}
