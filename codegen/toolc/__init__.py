"""Compile LLM tool specs into validators, typed handlers and provider definitions."""
