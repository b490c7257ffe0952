"""Which nodes a pod fits, read as the scheduler does and independently of the server."""

HOLDS = {"In": lambda value, values: value in values,
         "NotIn": lambda value, values: value not in values,
         "Exists": lambda value, _: value is not None,
         "DoesNotExist": lambda value, _: value is None}


def required_terms(spec):
    """None if the pod has no required node affinity."""
    required = ((spec.get("affinity") or {}).get("nodeAffinity") or {}).get(
        "requiredDuringSchedulingIgnoredDuringExecution")
    return None if required is None else required.get("nodeSelectorTerms") or []


def term_holds(term, node):
    """A term with no requirement matches no node."""
    requirements = (term.get("matchExpressions") or []) + (term.get("matchFields") or [])
    return bool(requirements) and all(
        HOLDS[each["operator"]](node.get(each["key"]), each.get("values")) for each in requirements)


def fits(spec, node):
    """`node` is its labels, with its name under metadata.name."""
    terms = required_terms(spec)
    return ((spec.get("nodeSelector") or {}).items() <= node.items()
            and spec.get("nodeName") in (None, node.get("metadata.name"))
            and (terms is None or any(term_holds(term, node) for term in terms)))
