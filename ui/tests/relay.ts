import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** Stands between one browser and Headway, and can be cut. */
export class Relay {
  private readonly sockets = new Set<Socket>();
  private isCut = false;

  private readonly server = createServer((browser) => {
    if (this.isCut) return void browser.destroy();
    const headway = connect(Number(this.target.port), this.target.hostname);
    for (const socket of [browser, headway]) {
      this.sockets.add(socket);
      socket.on('error', () => [browser, headway].map((it) => it.destroy()));
    }
    browser.pipe(headway).pipe(browser);
  });

  private constructor(private readonly target: URL) {}

  static async start(target: string): Promise<Relay> {
    const relay = new Relay(new URL(target));
    await once(relay.server.listen(0, '127.0.0.1'), 'listening');
    return relay;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${this.target.pathname}`;
  }

  cut() {
    this.isCut = true;
    for (const socket of this.sockets) socket.destroy();
  }

  mend() {
    this.isCut = false;
  }

  close() {
    this.cut();
    this.server.close();
  }
}
