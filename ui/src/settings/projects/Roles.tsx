import { api, path } from '../../api/client';
import { useSession } from '../../session/session';
import { Chips, Nothing, Section } from '../parts';
import { Tokens } from '../Tokens';
import { PROJECTS, type Project } from './project';

export function Roles({ project: { metadata, spec }, mayUpdate }: { project: Project; mayUpdate: boolean }) {
  const { groups: own = [] } = useSession().user;
  return (
    <Section title="Roles" description="Permissions within this project, for groups and for tokens.">
      {!spec.roles?.length && (
        <Nothing>
          There are none. They go under <code>roles</code> in the project's YAML.
        </Nothing>
      )}
      {spec.roles?.map(({ name, description, policies, groups, jwtTokens = [] }) => {
        const route = path`api/v1/projects/${metadata.name}/roles/${name}/token`;
        const mayManage = mayUpdate || !!groups?.some((group) => own.includes(group));
        return (
          <div key={name} className="card stack settings-role">
            <div className="row wrap">
              <h3>{name}</h3>
              <span className="muted spacer">{description}</span>
              <Chips values={groups} none="No groups" />
            </div>
            {policies && <pre>{policies.join('\n')}</pre>}
            <Tokens
              owner={name}
              tokens={jwtTokens.map(({ id, iat, exp }) => ({ id: id ?? String(iat), issuedAt: iat, expiresAt: exp }))}
              route={route}
              revoke={({ id, issuedAt }) => api.delete(`${route}/${issuedAt}`, { id })}
              renews={PROJECTS}
              mayCreate={mayManage}
              mayRevoke={mayManage}
            />
          </div>
        );
      })}
    </Section>
  );
}
