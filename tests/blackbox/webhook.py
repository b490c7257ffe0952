"""Calls the two webhooks in turn, as the API server does."""

import re
from typing import NamedTuple

from support.pods import ADDED, review
from support.server import Server, patched


class Outcome(NamedTuple):
    pod: dict
    mutation: dict  # the two responses
    validation: dict

    @property
    def allowed(self):
        return self.validation["allowed"]

    @property
    def changed(self):
        return "patch" in self.mutation

    @property
    def message(self):
        return self.validation.get("status", {}).get("message", "")

    @property
    def refusals(self):
        """The rule of each violation that the refusal lists. Empty only if it is allowed."""
        rules = re.findall(r"^- (\w+): ", self.message, re.MULTILINE)
        assert bool(rules) != self.allowed, self.validation
        return rules

    @property
    def warnings(self):
        return self.mutation.get("warnings", []) + self.validation.get("warnings", [])

    @property
    def audit(self):
        return {**self.mutation.get("auditAnnotations", {}),
                **self.validation.get("auditAnnotations", {})}

    @property
    def annotations(self):
        return self.pod["metadata"].get("annotations") or {}

    @property
    def unrecorded(self):
        """The annotations but for the record."""
        return {key: value for key, value in self.annotations.items() if key != ADDED}

    @property
    def profiles(self):
        return re.findall(r"[^,]+", self.annotations.get("gpugate.io/profiles", ""))

    @property
    def spec(self):
        return self.pod["spec"]

    @property
    def account(self):
        return self.spec.get("serviceAccountName", "default")

    @property
    def first(self):
        return self.spec["containers"][0]


class Webhook(Server):
    def validate(self, manifest, namespace="team", **request):
        """/validate alone."""
        return Outcome(manifest, {},
                       self.review("/validate", review(manifest, namespace, **request)))

    def admit(self, manifest, namespace="team", **request):
        """/mutate and then /validate. Fails unless a second mutation changes nothing."""
        mutation = self.review("/mutate", review(manifest, namespace, **request))
        assert mutation["allowed"], mutation
        result = patched(manifest, mutation)
        if "patch" in mutation:
            again = self.review("/mutate", review(result, namespace, **request))
            assert "patch" not in again, f"{result}\nbecame\n{patched(result, again)}"
        return self.validate(result, namespace, **request)._replace(mutation=mutation)
