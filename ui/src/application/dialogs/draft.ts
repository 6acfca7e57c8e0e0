/** An Application that is being written, in a form or as YAML. */

import { useState } from 'react';
import type { Metadata, Spec } from '../../api/application';
import { fromYaml, isRecord, toYaml } from '../object/manifest';

export interface Draft {
  metadata: Partial<Metadata>;
  spec: Spec;
}

function read(text: string): Draft {
  const object = fromYaml(text);
  const { metadata, spec } = object;
  if (!isRecord(metadata) || !isRecord(spec) || !isRecord(spec.destination))
    throw new Error('The YAML needs metadata, spec and spec.destination.');
  const policy = isRecord(spec.syncPolicy) ? spec.syncPolicy : {};
  const [sources, options] = [spec.sources ?? [], policy.syncOptions ?? []];
  if (!Array.isArray(sources) || !sources.every(isRecord)) throw new Error('spec.sources must be a list of sources.');
  if (!Array.isArray(options) || options.some((option) => typeof option !== 'string'))
    throw new Error('syncOptions must be a list of texts.');
  return object as unknown as Draft;
}

export function useDraft(first: Draft) {
  const [form, setForm] = useState(first);
  const [text, setText] = useState<string>();
  let draft: Draft | undefined;
  let mistake: unknown;
  try {
    draft = text === undefined ? form : read(text);
  } catch (error) {
    mistake = error;
  }
  const setMode = (mode: 'form' | 'yaml') => {
    if (!draft) return;
    setForm(draft);
    setText(mode === 'yaml' ? toYaml(draft) : undefined);
  };
  return { draft, mistake, form, setForm, text, setText, setMode };
}
