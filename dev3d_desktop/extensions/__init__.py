"""Plugins, skills and MCP servers: what users add to the app."""
