"""Loading and linting a policy in which each team has a profile, a grant and a tenant entry."""

import yaml

from bench.timing import alternate, peak, ratio, seconds

SIZES = (500, 5000)
ROUNDS = 5


def policy(count, by_label):
    """Each team's profile mounts a host path that only its own grant allows."""
    teams = {f"team-{number}": [f"{'@' if by_label else ''}team-{number}"]
             for number in range(count)}
    return {
        "namespaceSets": {team: {"matchLabels": {"team": team}, "labelsTrusted": True}
                          for team in teams if by_label},
        "profiles": [{"name": team, "match": {"namespaces": [*where]},
                      "add": {"env": [{"name": "TEAM", "value": team}],
                              "hostMounts": [{"path": f"/data/{team}", "type": "Directory"}]}}
                     for team, where in teams.items()],
        "grants": [{"name": team, "namespaces": [*where], "serviceAccounts": ["*"],
                    "allow": ["hostPath"], "hostPaths": [{"path": f"/data/{team}"}]}
                   for team, where in teams.items()],
        "tenants": [{"namespaces": [*where], "maxGPUsPerPod": 8} for where in teams.values()]}


def measure(binary, folder):
    rows = [["Command", "Teams chosen", *(f"{size:,} teams" for size in SIZES), "Ratio",
             "Peak memory"]]
    paths = [folder / f"teams-{size}.yaml" for size in SIZES]
    for chosen, by_label in (("by name", False), ("by label", True)):
        for size, path in zip(SIZES, paths):
            path.write_text(yaml.dump(policy(size, by_label), Dumper=yaml.CSafeDumper))
        for command in "policy", "lint":
            small, large = alternate(ROUNDS, *([binary, command, "-p", "default", "-p", path]
                                               for path in paths))
            assert large[0].stdout
            rows.append([f"`{command}`", chosen, seconds(small), seconds(large),
                         ratio(large, small), peak(large)])
    return rows
