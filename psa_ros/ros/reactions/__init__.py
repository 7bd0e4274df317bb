"""Carries the policy's commands out over topics and services. Nothing here blocks."""
