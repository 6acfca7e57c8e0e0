import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

const server = { target: process.env.HEADWAY_URL ?? 'http://127.0.0.1:8080', secure: false };

export default defineConfig({
  // Relative to the page's <base>, which the server sets to its root path.
  base: './',
  plugins: [react()],
  // The Content-Security-Policy allows no data: URLs.
  build: {
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // The first with light-dark(), which must not be rewritten: the top bar has a colour scheme of its own.
    cssTarget: ['chrome123', 'firefox124', 'safari17.5'],
  },
  server: { proxy: { '/api': server, '/auth': server } },
});
