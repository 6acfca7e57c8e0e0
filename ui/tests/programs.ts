import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { setting } from './environment';

async function run(program: string, words: string[], input = '', env: NodeJS.ProcessEnv = {}): Promise<string> {
  const running = promisify(execFile)(program, words, { env: { ...process.env, ...env }, maxBuffer: 64 << 20 });
  // A program that ends without reading is judged by its status.
  running.child.stdin?.on('error', () => undefined).end(input);
  return (await running).stdout.trim();
}

export function kubectl(words: string[], input?: string): Promise<string> {
  const kubeconfig = setting('HEADWAY_TEST_KUBECONFIG');
  const own = [`--kubeconfig=${kubeconfig}`, `--cache-dir=${kubeconfig}.cache`];
  return run('kubectl', [...own, ...words], input, { NO_PROXY: '127.0.0.1', no_proxy: '127.0.0.1' });
}

export function git(folder: string, words: string[]): Promise<string> {
  const own = ['-C', folder, '-c', 'user.name=Test Author', '-c', 'user.email=author@example.com'];
  return run('git', [...own, ...words], '', { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' });
}
