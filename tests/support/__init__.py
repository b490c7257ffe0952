"""What the Python suites share: tools, processes, and real Kubernetes clusters."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
