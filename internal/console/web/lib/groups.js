import { get } from "./api.js";

/** Returns the access rules, and every group that they or a person name, as {name, members, schedule}. Letter case does not tell groups apart. */
export async function loadGroups(signal) {
  const [rules, members] = await Promise.all([get("/v1/access", signal), get("/v1/groups", signal)]);
  const groups = new Map();
  const named = (name) => groups.get(name.toLowerCase()) ?? groups.set(name.toLowerCase(), { name, members: 0 }).get(name.toLowerCase());
  for (const [name, schedule] of Object.entries(rules.groups ?? {})) if (name !== "*") named(name).schedule = schedule;
  for (const [name, n] of Object.entries(members ?? {})) if (name !== "*") named(name).members += n;
  return { rules, groups: [...groups.values()].sort((a, b) => a.name.localeCompare(b.name)) };
}

export const groupNames = async (signal) => (await loadGroups(signal)).groups.map((group) => group.name);
