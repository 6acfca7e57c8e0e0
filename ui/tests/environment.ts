/** Which Headway the tests use. `cargo xtask test` starts one and sets these; CONTRIBUTING.md says how to use the demo's. */

export function setting(name: 'HEADWAY_URL' | 'HEADWAY_TEST_KUBECONFIG'): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; run \`cargo xtask test --test e2e ui::\`, or see CONTRIBUTING.md.`);
  return value;
}

/** Where the Applications and the settings live. */
export const HOME = process.env.HEADWAY_NAMESPACE ?? 'argocd';

export const baseURL = `${setting('HEADWAY_URL').replace(/\/$/, '')}/`;
