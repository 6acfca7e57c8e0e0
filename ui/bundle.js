// node bundle.js WORK OUT [--with-tests]
//
// Builds the UI into the folder OUT. It works on a copy in WORK and writes nothing beside the sources, which may be
// read-only. WORK keeps the libraries for the next time.

import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import process from 'node:process';
import { fileURLToPath } from 'node:url';

const source = path.dirname(fileURLToPath(import.meta.url));
const [work, out] = process.argv.slice(2, 4).map((folder) => path.resolve(folder));
const hasTests = process.argv.includes('--with-tests');

const sourcesIn = (folder) =>
  fs.readdirSync(folder).filter((name) => !['node_modules', 'dist', 'test-results'].includes(name));

// The npm that belongs to this Node comes first.
const env = {
  ...process.env,
  PATH: path.dirname(process.execPath) + path.delimiter + process.env.PATH,
  NODE_ENV: 'production',
};

function run(program, ...words) {
  try {
    execFileSync(program, words, { cwd: work, env, stdio: 'inherit' });
  } catch (error) {
    process.stderr.write(`${error.message}\n`);
    process.exit(1);
  }
}

// Not `cpSync`, which would keep a read-only source's modes.
function copy(from, to) {
  if (!fs.statSync(from).isDirectory()) return fs.writeFileSync(to, fs.readFileSync(from));
  fs.mkdirSync(to);
  for (const name of fs.readdirSync(from)) copy(path.join(from, name), path.join(to, name));
}

fs.mkdirSync(work, { recursive: true });
for (const name of sourcesIn(work)) fs.rmSync(path.join(work, name), { recursive: true });
for (const name of sourcesIn(source)) copy(path.join(source, name), path.join(work, name));

const stamp = path.join(work, 'node_modules', '.installed');
const wanted = `${hasTests} ${fs.readFileSync(path.join(work, 'package-lock.json'), 'utf8')}`;
if (!fs.existsSync(stamp) || fs.readFileSync(stamp, 'utf8') !== wanted) {
  run(
    'npm',
    'ci',
    hasTests ? '--include=dev' : '--omit=dev',
    '--ignore-scripts',
    '--prefer-offline',
    '--no-audit',
    '--no-fund',
  );
  fs.writeFileSync(stamp, wanted);
}
run(process.execPath, 'node_modules/vite/bin/vite.js', 'build', '--outDir', out, '--emptyOutDir', '--logLevel', 'warn');
