import react from '@vitejs/plugin-react';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { defineConfig, type Plugin } from 'vite';

/** The server sends `name.gz` in place of `name` to browsers that take it. */
const compress: Plugin = {
  name: 'compress',
  writeBundle({ dir = '' }, bundle) {
    for (const file of Object.values(bundle).filter(({ fileName }) => /\.(js|css)$/.test(fileName))) {
      writeFileSync(
        join(dir, `${file.fileName}.gz`),
        gzipSync(file.type === 'chunk' ? file.code : file.source, { level: 9 }),
      );
    }
  },
};

const server = { target: process.env.HEADWAY_SERVER ?? 'http://127.0.0.1:8080', secure: false };

export default defineConfig({
  // Relative to the page's <base>, which the server sets to its root path.
  base: './',
  plugins: [react(), compress],
  // The Content-Security-Policy allows no data: URLs.
  build: {
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // The first with light-dark(), which must not be rewritten: the top bar has a colour scheme of its own.
    cssTarget: ['chrome123', 'firefox124', 'safari17.5'],
  },
  server: { proxy: { '/api': server, '/auth': server } },
});
